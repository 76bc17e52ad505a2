"""The ``scan`` command."""

from typing import TYPE_CHECKING, Any, BinaryIO

from motifdask.commands.options import (
    MotifSource,
    OutputFile,
    SequenceOptions,
    SequenceSource,
    Strand,
    argument,
    option,
)
from motifdask.commands.recipe import Job, command
from motifdask.errors import InputError
from motifdask.runs.run import Run

if TYPE_CHECKING:
    from motifdask.scanning.search import Search

_BYTES_A_HIT = 16
_MOTIFS_IN_REPORT = 30


class ScanOptions(SequenceOptions):
    motifs: MotifSource = argument(
        "A motif file or folder, a name such as jaspar:vertebrates, or a discover, compare or"
        " affinity run."
    )
    sequences: SequenceSource = argument(
        "FASTA, FASTQ, 2bit, a table of sequences, or regions with --genome."
    )
    p: float | None = option(
        None,
        "Report sites with a p-value of at most this. "
        "[default: 0.0001, or a discovered motif's own threshold]",
        1e-300,
        1,
    )
    best: bool = option(
        False, "Store each sequence's best score for each motif, instead of the hits."
    )
    bed: OutputFile = option(None, "Also write the hits to this BED file.")
    motif: list[str] | None = option(
        None, "Scan only for the motif or model with this id or name. May be repeated."
    )
    strand: Strand = option(
        "both", "forward scans only the given strand, or a region's own strand."
    )
    background: MotifSource = option(
        "uniform",
        "Background base frequencies: uniform, zhou, human, four numbers (A,C,G,T), or a FASTA "
        "file to count.",
    )
    pseudocount: float = option(
        1.0,
        "The PWM's pseudocount at each position, split by the background frequencies.",
        1e-9,
        1e9,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.best and self.bed is not None:
            raise InputError("--best stores scores and no hits, so it cannot go with --bed.")


@command
def scan(options: ScanOptions, job: Job) -> str:
    """Find the sites of motifs, or of fitted models, in sequences."""
    from motifdask.core.lazy import task
    from motifdask.core.places import Places
    from motifdask.core.schemas.sites import BEST, HITS, SCANNED
    from motifdask.scanning.best import best_score_array, count_passing
    from motifdask.scanning.hits import hit_tasks
    from motifdask.scanning.inputs import read_search, read_targets
    from motifdask.scanning.search import Search

    job.export(options.bed, _write_bed)
    scoring = options.strand, options.background, options.pseudocount
    search = read_search(options.motifs, options.p, *scoring, only=options.motif)
    search.note_short_models()
    records = job.pack(read_targets(options.sequences, search, **options.reading(), in_pieces=True))
    bases, cells = int(records.lengths.sum()), len(records) * len(search.models)
    size = 4 * cells if options.best else _BYTES_A_HIT * search.hits_a_base * bases
    job.begin(
        motifs=search.models,
        background=search.frequencies,
        sequences=(records.sequences, records.ids, records.regions),
        expected_bytes=bases / 2 + size,
    )
    (shared,) = job.store({"search": search})
    if options.best:
        scores = best_score_array(records, search, shared).to_dataset()
        (stored,) = job.store({BEST: scores}, ignoring=("p",))
        counts: list[Any] = [count_passing(stored["score"].data, shared)]
    else:
        (places,) = job.store({"places": Places.of(records.ids, records.regions)})
        rows, counts = hit_tasks(records, search, (shared, places))
        _, counts = job.store({HITS: rows, "counts": counts})
    (table,) = job.store({SCANNED: task(Search.describe, shared, task(sum, counts))})
    return _summary(job, search, table.compute(), len(records), bases, options.best)


def _summary(job: Job, search: "Search", scanned: Any, rows: int, bases: int, best: bool) -> str:
    # A short motif has many hits only because its threshold is lax.
    lead = scanned["n_hits"] / scanned["threshold_p"]
    shown = lead.sort_values(ascending=False, kind="stable").index[:_MOTIFS_IN_REPORT].tolist()
    job.details["shown"] = [(row, _drawn(search, row).round(3)) for row in shown]
    job.details["background"] = search.frequencies
    scope = f"{len(scanned):,} motif(s) in {rows:,} sequence(s) ({bases:,} bp)"
    if best:
        return f"Scored the best site of {scope}."
    return f"Found {scanned['n_hits'].sum():,} hits of {scope} at {search.criterion}."


def _drawn(search: "Search", row: int) -> Any:
    """The weights of a model's logo. With pairs, those that its sites' bases would give."""
    import numpy as np

    model = search.models[row]
    if model.pairs is None:
        return model.weights
    return np.log2(model.site_frequencies(search.frequencies) / search.frequencies)


def _write_bed(run: Run, bed: BinaryIO) -> None:
    from motifdask.formats.hits import write_bed

    for part in run.folder.parts("hits.parquet"):
        with run.folder.open(part) as parquet:
            write_bed(parquet, bed)
