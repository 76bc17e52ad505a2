"""The ``promoters`` command."""

from pathlib import Path
from typing import Literal

from motifdask.commands.options import (
    REQUIRED,
    OutputFile,
    PathSource,
    RunOptions,
    TableSource,
    WindowOptions,
    argument,
    option,
)
from motifdask.commands.recipe import command, say_done


class PromotersOptions(WindowOptions, RunOptions):
    annotation: TableSource = argument("GTF, GFF3, BED12, or a table of genes with strands.")
    out: OutputFile = option(REQUIRED, "The output FASTA file, compressed if its name ends in .gz.")
    genome: PathSource = option(
        REQUIRED, "The genome (FASTA or 2bit), of the same assembly as the annotation."
    )
    per: Literal["gene", "transcript"] = option(
        "gene",
        "One promoter for each gene, at its most upstream TSS, or for each transcript's TSS.",
    )


@command
def promoters(options: PromotersOptions) -> Path:
    """Extract promoter sequences from a genome and its annotation, as FASTA."""
    from motifdask.design.promoters import cut_promoters
    from motifdask.formats.fasta import format_fasta
    from motifdask.formats.text import writing

    window = options.upstream, options.downstream
    records = cut_promoters(options.annotation, options.genome, *window, options.per, "keep")
    with writing(options.out, options.overwrite) as stream:
        stream.writelines(format_fasta(records))
    say_done(options, f"Wrote the promoters of {len(records):,} {options.per}s.")
    return Path(options.out).expanduser()
