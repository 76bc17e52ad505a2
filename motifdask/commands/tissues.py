"""The ``tissues`` command."""

from typing import Any, Literal

from motifdask.commands.contrast_options import ContrastOptions
from motifdask.commands.options import TableSource, argument, option
from motifdask.commands.recipe import Job, command
from motifdask.errors import InputError


class TissuesOptions(ContrastOptions):
    expression: TableSource = argument(
        "A table with a row for each gene and a column for each tissue or sample."
    )
    samples: TableSource = option(
        None, "A table of sample and tissue. Replicates are averaged, and other samples left out."
    )
    label_column: str | None = option(None, "The column of tissues in --samples.")
    tissue: list[str] | None = option(
        None, "A tissue whose promoters to study. Repeat for more. [default: all]"
    )
    scale: Literal["linear", "log2", "log2+1", "log10", "log10+1", "ln", "ln+1"] | None = option(
        None,
        "The scale of the expression values; log2+1 means log2(x + 1). "
        "[default: linear, unless they look logged]",
    )
    combine: Literal["sum", "mean", "max"] | None = option(
        None, "How to merge the rows of a repeated gene."
    )
    fold_change: float = option(
        2.0, "A gene is high in a tissue at this many times that tissue's median gene.", 0, 1e6
    )
    max_tissues: int = option(
        3, "A specific gene is high in at least one tissue and at most this many.", 1
    )
    broad_share: float = option(
        0.88, "A broadly expressed gene is high in at least this fraction of the tissues.", 0.01, 1
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.tissue = sorted(set(self.tissue)) if self.tissue else None
        if self.genome is not None and self.annotation is None and self.promoters is None:
            raise InputError("--genome needs --annotation, which says where the promoters are.")


@command
def tissues(options: TissuesOptions, job: Job) -> str:
    """Find the genes that are specific to each tissue, and what marks their promoters."""
    from motifdask.core.schemas.expression import GENES
    from motifdask.expression.tissues import call_genes
    from motifdask.formats.expression import read_expression
    from motifdask.formats.labels import read_samples
    from motifdask.formats.text import name_of

    sheet = options.samples
    samples = None if sheet is None else read_samples(sheet, label_column=options.label_column)
    table = read_expression(
        options.expression, samples, options.scale, options.combine, options.id_column
    )
    named = [samples[name] for name in table.samples] if samples else table.samples
    rule = options.fold_change, options.max_tissues, options.broad_share
    genes = call_genes(name_of(options.expression), table, named, *rule)
    chosen, found = genes.chosen(options.tissue), []
    inputs: dict[str, Any] = {
        "expression": (table.genes, table.samples, table.values),
        "samples": samples and named,
    }
    if options.promoters is None and options.annotation is None:
        job.begin(**inputs, known=None, motifs=None)
    else:
        from motifdask.commands.contrast_summary import in_brief, summarise
        from motifdask.commands.contrasts import compare_classes
        from motifdask.design.promoters import read_promoters

        sources = options.promoters, options.annotation, options.genome
        window: dict[str, Any] = {"upstream": options.upstream, "downstream": options.downstream}
        promoters = read_promoters(*sources, **window, mask_lowercase=options.mask_lowercase)
        compare_classes(options, job, genes.contrasts(chosen, *promoters), **inputs)
        found = [(summarise if len(job.details["classes"]) == 1 else in_brief)(job.run)]
    job.store({GENES: genes.rows()}, ignoring=["known"])
    job.details["specific"] = genes.specific_counts()
    counted = (
        f"Of {len(genes.ids):,} genes in {len(genes.tissues):,} tissues, "
        f"{genes.calls.specific.sum():,} are specific and {genes.calls.broad.sum():,} broad."
    )
    return "\n".join([counted, *found])
