"""Sequences that stay with the workers that read them, and what can be done to either kind."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from isal.isal_zlib import crc32, crc32_combine
from numpy.typing import NDArray

from motifdask.core.sequences import Sequences, offsets_of
from motifdask.core.workers import HERE, Lazy, Workers

Integers = NDArray[np.int64]

PIECE_BASES = 1 << 24


@dataclass(frozen=True, eq=False)
class Pieces:
    """Stands for ``Sequences``. Only their lengths are known here.

    Part ``i`` gives the rows from ``bounds[i]`` to ``bounds[i + 1]``. ``crcs`` are the parts'
    CRC-32, if they were noted on reading.
    """

    workers: Workers
    parts: list[Lazy]
    bounds: Integers
    offsets: Integers
    crcs: list[int] | None = None

    @classmethod
    def of(
        cls,
        workers: Workers,
        parts: list[Lazy],
        lengths: Sequence[Integers],
        crcs: list[int] | None = None,
    ) -> Pieces:
        """From the parts, and the lengths of each one's sequences."""
        bounds = offsets_of([len(own) for own in lengths])
        return cls(workers, parts, bounds, offsets_of(np.concatenate([bounds[:0], *lengths])), crcs)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Integers:
        return np.diff(self.offsets)

    def calls(self, function: Callable[..., Any], *by_row: NDArray[Any]) -> list[Lazy]:
        """A call of ``function`` on each part, and on its share of each array ``by_row``."""
        return [
            self.workers.call(function, part, *(values[start:stop] for values in by_row))
            for part, (start, stop) in zip(self.parts, pairwise(self.bounds), strict=True)
        ]

    def take(self, rows: NDArray[np.integer]) -> AnySequences:
        """These sequences, in this order: in memory if they are few."""
        offsets = offsets_of(self.lengths[rows])
        starts = np.searchsorted(offsets[:-1], np.arange(0, offsets[-1], PIECE_BASES))
        bounds = np.unique([0, *starts, len(rows)])
        parts = [self._picked(rows[start:stop]) for start, stop in pairwise(bounds)]
        taken = Pieces(self.workers, parts, bounds, offsets)
        return kept(taken) if len(parts) > 1 else in_memory(taken)

    def _picked(self, rows: NDArray[np.integer]) -> Lazy:
        holders = np.searchsorted(self.bounds, rows, "right").astype(np.int32) - 1
        order = np.argsort(holders, kind="stable").astype(np.int32)
        groups = np.split(rows[order], np.cumsum(np.bincount(holders)))
        picks = [
            self.workers.call(Sequences.take, part, (own - first).astype(np.int32))
            for part, first, own in zip(self.parts, self.bounds, groups, strict=False)
            if len(own)
        ]
        return self.workers.call(_in_order, picks, order)


AnySequences = Sequences | Pieces


def _in_order(picks: list[Sequences], places: NDArray[np.int32]) -> Sequences:
    return Sequences.concatenate(picks).take(np.argsort(places))


def as_pieces(sequences: AnySequences) -> Pieces:
    if isinstance(sequences, Pieces):
        return sequences
    return Pieces(HERE, [sequences], np.array([0, len(sequences)]), sequences.offsets)


def in_memory(sequences: AnySequences) -> Sequences:
    pieces = as_pieces(sequences)
    return Sequences.concatenate(pieces.workers.compute(pieces.parts))


def kept(sequences: Any) -> Any:
    """The same, held in the workers' memory and so not read again for each use."""
    if isinstance(sequences, Pieces):
        return replace(sequences, parts=sequences.workers.keep(sequences.parts))
    return sequences


def per_row(
    function: Callable[..., NDArray[Any]], sequences: AnySequences, *by_row: NDArray[Any]
) -> NDArray[Any]:
    """``function(sequences, *by_row)``, which treats each row by itself and gives a value for it.

    >>> per_row(lambda part: part.lengths, Sequences.from_strings(["ACGT", "AC"]))
    array([4, 2])
    """
    pieces = as_pieces(sequences)
    return np.concatenate(pieces.workers.compute(pieces.calls(function, *by_row)))


def edited(function: Callable[..., Sequences], sequences: Any, *by_row: NDArray[Any]) -> Any:
    """``function(sequences, *by_row)``, which treats each row by itself and keeps its length."""
    if isinstance(sequences, Pieces):
        return kept(replace(sequences, parts=sequences.calls(function, *by_row), crcs=None))
    return function(sequences, *by_row)


def concatenated(first: AnySequences, second: AnySequences) -> Any:
    """One after the other: in memory, unless workers hold both."""
    if isinstance(first, Pieces) and isinstance(second, Pieces):
        bounds = np.r_[first.bounds, len(first) + second.bounds[1:]]
        offsets = np.r_[first.offsets, first.offsets[-1] + second.offsets[1:]]
        return Pieces(first.workers, first.parts + second.parts, bounds, offsets)
    return Sequences.concatenate([in_memory(first), in_memory(second)])


def crc_of(*parts: Sequences) -> int:
    crc = 0
    for part in parts:
        crc = crc32(np.ascontiguousarray(part.codes).data, crc)
    return crc


def checksum_of(sequences: AnySequences) -> str:
    """The same for the same sequences, however they are cut into pieces."""
    pieces = as_pieces(sequences)
    crcs = pieces.crcs or pieces.workers.compute(pieces.calls(crc_of))
    return combined_checksum(crcs, np.diff(pieces.offsets[pieces.bounds]), pieces.offsets)


def combined_checksum(crcs: Iterable[int], sizes: Iterable[int], offsets: Integers) -> str:
    """From the ``crc_of`` each consecutive part, and the number of its bases."""
    whole = 0
    for crc, size in zip(crcs, sizes, strict=True):
        whole = crc32_combine(whole, crc, int(size))
    return hashlib.sha256(f"{whole:08x}".encode() + offsets.tobytes()).hexdigest()
