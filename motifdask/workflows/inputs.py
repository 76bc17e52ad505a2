"""What commands call to get their sequences."""

from collections.abc import Iterator

from motifdask.formats.records import Records
from motifdask.formats.sequences import read_batches
from motifdask.workflows.common import PathLike, SequenceSource


def sequence_batches(
    source: SequenceSource,
    notes: list[str],
    *,
    genome: PathLike | None = None,
    width: int | None = None,
    mask_lowercase: bool = False,
) -> Iterator[Records]:
    """Batches of records from sequences, or from regions of ``genome``."""
    return read_batches(source, notes, "mask" if mask_lowercase else "ignore")
