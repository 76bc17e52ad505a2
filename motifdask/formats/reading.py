"""The choices that a user has in how sequences and regions are read."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from motifdask.errors import InputError, check_range
from motifdask.formats.letters import Case

WIDEST = 1_000_000
COLUMN_OPTIONS = (
    "id_column",
    "label_column",
    "sequence_column",
    "signal",
    "region_columns",
    "starts_from",
)


@dataclass(frozen=True, kw_only=True)
class Reading:
    """The keywords of ``read_sequences``, which says what each means.

    With ``in_pieces``, the caller can deal with sequences that stay on the workers.
    """

    genome: str | os.PathLike[str] | None = None
    width: int | None = None
    mask_lowercase: bool = False
    stranded: bool = False
    id_column: str | None = None
    label_column: str | None = None
    sequence_column: str | None = None
    signal: str | None = None
    region_columns: str | Sequence[str] | None = None
    starts_from: int | None = None
    in_pieces: bool = False

    def __post_init__(self) -> None:
        check_range("width", self.width or 0, 0, WIDEST)
        if self.starts_from not in (None, 0, 1):
            raise InputError(f"starts_from must be 0 or 1; got {self.starts_from!r}.")

    @property
    def case(self) -> Case:
        return "mask" if self.mask_lowercase else "ignore"
