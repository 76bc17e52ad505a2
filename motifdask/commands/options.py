"""The types and groups of options that commands share."""

from typing import Annotated, Any, Literal

from motifdask.commands.option_fields import REQUIRED, Options, argument, option
from motifdask.core.promoters import DOWNSTREAM, UPSTREAM

__all__ = ["REQUIRED", "Options", "argument", "option"]

SequenceSource = Annotated[Any, "file"]
"""A path; a list, dict or Series of strings; or a DataFrame of sequences or regions."""
TableSource = Annotated[Any, "file"]
"""A path or a DataFrame."""
PathSource = Annotated[Any, "file"]
"""The path of a file or of a run."""
MotifSource = Annotated[Any, "file or name"]
"""A path, a name such as ``jaspar:CTCF``, a run, or objects. Backgrounds are given so too."""
LookupSource = Annotated[Any, "lookup"]
"""A file, such as a genome, that reaches the results only through what is read from the others."""
OutputFile = Annotated[Any, "output"]
"""A file to write. It is refused if it would replace an input, or a part of any run."""
OutputFolder = Annotated[Any, "folder"]
Strand = Literal["both", "forward"]

MOST_WORKERS = 1024


def _running(default: Any, help: str, *bounds: float) -> Any:
    return option(default, help, *bounds, shapes_results=False)


class RunOptions(Options):
    """Where and how a command runs."""

    out: Annotated[Any, "run folder"] = _running(None, "The output folder.")
    seed: int = option(0, "The random seed.", 0, 2**32 - 1)
    scheduler: Annotated[Any, "scheduler"] = _running(
        None,
        "Where to run: threads, processes, sync, or a Dask scheduler's address or file. "
        "[default: threads]",
    )
    workers: int | None = _running(
        None, "Threads or processes to use. [default: all cores]", 1, MOST_WORKERS
    )
    chunk_scale: float | None = _running(
        None,
        "Scales the size of each task; lower it to save memory. Results do not change. "
        "[default: 1, or that of a resumed run]",
        1e-6,
        1e6,
    )
    remark: str | None = _running(
        None, "A line of your own for the top of the summary and the report."
    )
    overwrite: bool = _running(False, "Replace the run in the output folder.")
    quiet: bool = _running(False, "Show no progress or notes.")

    def __post_init__(self) -> None:
        self.seed = 0 if self.seed is None else self.seed
        super().__post_init__()


class RegionOptions(RunOptions):
    """How sequences or regions are read."""

    genome: LookupSource = option(
        None, "The genome (FASTA, 2bit or a folder of them), for input that is regions."
    )
    width: int | None = option(
        None,
        "Resize each region to this many bp around its centre or summit; 0 keeps it whole. "
        "[default: 200 for peaks with summits, else whole]",
    )
    id_column: str | None = option(None, "The column of ids, by name or 1-based number, or none.")
    sequence_column: str | None = option(None, "The column of sequences.")
    region_columns: tuple[str, ...] | None = option(
        None, "The columns of coordinates: CHROM,START,END, or one with names like chr1:100-200."
    )
    starts_from: int | None = option(
        None,
        "Whether start coordinates are 0-based or 1-based. [default: by the file's format]",
        0,
        1,
    )

    def reading(self) -> dict[str, Any]:
        """Keywords for ``read_sequences`` and ``read_batches``."""
        return {name: getattr(self, name) for name in RegionOptions.__annotations__}


class SequenceOptions(RegionOptions):
    """How sequences are read, for a command that does not take that from an earlier run."""

    strand: Strand = option(
        "both",
        "both counts a k-mer and its reverse complement as one; forward reads only the given "
        "strand, as for RNA.",
    )
    mask_lowercase: bool = option(False, "Ignore soft-masked (lower-case) bases.")

    def reading(self) -> dict[str, Any]:
        own = {"mask_lowercase": self.mask_lowercase, "stranded": self.strand == "forward"}
        return super().reading() | own


class ColumnClassOptions(Options):
    """For a command that takes classes from a table."""

    label_column: str | None = option(
        None, "The column of class labels, by name or number, or none."
    )
    signal: str | None = option(
        None, "The fold-change column of differential results. With none, measurements are ignored."
    )


class WindowOptions(Options):
    """The window around each start of transcription."""

    upstream: int = option(
        UPSTREAM, "Promoter bases upstream of the transcription start site (TSS).", 0
    )
    downstream: int = option(DOWNSTREAM, "Promoter bases downstream, counting the TSS.", 0)
