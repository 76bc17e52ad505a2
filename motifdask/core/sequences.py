"""Many sequences in one array."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from motifdask.core.alphabet import Codes, decode, encode, reverse_complement


def offsets_of(lengths: ArrayLike) -> NDArray[np.int64]:
    """Where each sequence starts when they lie end to end, and where the last one ends."""
    return np.concatenate([np.zeros(1, np.int64), np.cumsum(lengths, dtype=np.int64)])


@dataclass(frozen=True)
class Sequences:
    """Sequences end to end: number ``i`` is ``codes[offsets[i]:offsets[i + 1]]``.

    ``offsets[0]`` is 0 and ``offsets[-1]`` is ``len(codes)``.
    """

    codes: Codes
    offsets: NDArray[np.int64]

    @classmethod
    def from_strings(cls, texts: Sequence[str]) -> Self:
        return cls(encode("".join(texts)), offsets_of([len(text) for text in texts]))

    @classmethod
    def from_rows(cls, rows: Codes) -> Self:
        """From an (n, length) array."""
        return cls(rows.flatten(), np.arange(len(rows) + 1, dtype=np.int64) * rows.shape[1])

    @classmethod
    def concatenate(cls, parts: Iterable["Sequences"]) -> Self:
        parts = list(parts) or [cls.from_strings([])]
        if len(parts) == 1:
            return cls(parts[0].codes, parts[0].offsets)
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(np.concatenate([part.codes for part in parts]), offsets_of(lengths))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> Codes:
        return self.codes[self.offsets[row] : self.offsets[row + 1]]

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def to_strings(self) -> list[str]:
        return [decode(self[row]) for row in range(len(self))]

    def rows(self, start: int, stop: int) -> "Sequences":
        """A view of consecutive sequences."""
        offsets = self.offsets[start : stop + 1]
        return Sequences(self.codes[offsets[0] : offsets[-1]], offsets - offsets[0])

    def take(self, rows: NDArray[np.integer]) -> "Sequences":
        """A copy of the given sequences, in the given order."""
        return cut(self.codes, self.offsets[:-1][rows], self.offsets[1:][rows])

    def reverse_complement(self) -> "Sequences":
        """Each sequence as the other strand reads.

        >>> Sequences.from_strings(["AAC", "GN"]).reverse_complement().to_strings()
        ['GTT', 'NC']
        """
        ends = len(self.codes) - self.offsets
        return cut(np.ascontiguousarray(reverse_complement(self.codes)), ends[1:], ends[:-1])


def cut(codes: Codes, starts: NDArray[np.integer], stops: NDArray[np.integer]) -> Sequences:
    """Copy the spans ``codes[start:stop]``, which must lie inside ``codes``."""
    from motifdask.core._kernels import copy_spans

    offsets = offsets_of(stops - starts)
    spans = np.empty(offsets[-1], np.uint8)
    copy_spans(codes, np.ascontiguousarray(starts, np.int64), offsets, spans)
    return Sequences(spans, offsets)
