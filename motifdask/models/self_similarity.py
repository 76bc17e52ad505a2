"""A sequence's gapped k-mer kernel with itself, from comparing its windows pair by pair.

Each bit of a vector does the comparisons of one segment, or of two segments of one sequence. So
the lanes stay full, whether the sequences are many and short, or few and long.
"""

from functools import lru_cache
from math import comb

import numpy as np
from numpy.typing import NDArray

from motifdask.arraytypes import Floats
from motifdask.core.alphabet import Codes
from motifdask.core.sequences import Sequences, offsets_of

Integers = NDArray[np.int64]

_SEGMENT_WINDOWS = 512


def self_similarities(
    sequences: Sequences, rows: Integers, both_strands: bool, length: int, informative: int
) -> Floats:
    """For ``rows`` of at least ``length`` bases, under the ``GappedKernel`` of these settings."""
    firsts, ends = sequences.offsets[rows], sequences.offsets[rows + 1]
    windows = ends - firsts - length + 1
    counts = -(-windows // _SEGMENT_WINDOWS)
    owner, number = _numbered(counts)
    sizes = (-(-windows // counts))[owner]
    starts = firsts[owner] + number * sizes
    spans = np.array([starts, np.minimum(starts + sizes + length - 1, ends[owner])])
    later, before = _numbered(number)
    pairs = np.array([spans[:, later - 1 - before], spans[:, later]])

    shared = np.array([comb(length - mismatches, informative) for mismatches in range(5)])
    settings = both_strands, length, shared
    own, across = (_in_batches(sequences.codes, kind, *settings) for kind in (spans[None], pairs))
    totals = np.bincount(owner, own + 2 * np.bincount(later, across, len(own)), len(rows))
    return np.asarray(totals, np.float64)


def _numbered(counts: Integers) -> tuple[Integers, Integers]:
    """For groups of these sizes: each member's group, and its number there."""
    groups = np.repeat(np.arange(len(counts)), counts)
    return groups, np.arange(len(groups)) - offsets_of(counts)[groups]


def _in_batches(
    codes: Codes, spans: Integers, both_strands: bool, length: int, shared: Integers
) -> Integers:
    """The kernel of each segment with itself, or with a second one that is no longer.

    ``spans`` has shape (1 or 2, start and stop, lanes).
    """
    from motifdask.compiled.vectors import SLICED
    from motifdask.models._gapped_kernels import slice_segments, sum_diagonals

    sizes, alone = spans[0, 1] - spans[0, 0], len(spans) == 1
    order, found = np.argsort(-sizes, kind="stable"), np.empty(len(sizes), np.int64)
    for first in range(0, len(order), SLICED):
        lanes = order[first : first + SLICED]
        size, sums = int(sizes[lanes[0]]), np.zeros((3, SLICED), np.int64)
        planes = np.zeros((len(spans) + 1, size, 3, SLICED // 8), np.uint8)
        for (starts, stops), target in zip(spans.take(lanes, axis=2), planes, strict=False):
            letters = np.zeros((size, 8, SLICED // 8), np.uint8)
            slice_segments(codes, starts, stops, length, letters, target, sums[2])
        forward, reverse = planes[-2:]
        reverse[:, :2] = ~forward[::-1, :2]
        reverse[length - 1 :, 2] = forward[length - 1 :, 2][::-1]
        room = size * SLICED // 64
        spare = np.empty(5 * room, np.uint64), np.empty(room, np.int64)
        kinds = (_within if alone else _across)(size, both_strands, length)
        for diagonals, totals in zip(kinds, sums, strict=False):
            sum_diagonals(planes, diagonals, length, shared, *spare, totals)
        found[lanes] = ([2, 1, shared[0]] @ sums if alone else sums[0])[: len(lanes)]
    return found


@lru_cache(maxsize=4)
def _within(size: int, both_strands: bool, length: int) -> list[Integers]:
    """The pairs of windows that stand for their mirror images too, and those that are their own.

    The other strand follows the first, from place ``size`` on. A window against itself is left out.
    """
    last = size - length
    steps, windows = np.arange(1, last + 1), np.arange(last + 1)
    mirrored = [_diagonals(0, steps, last + 1 - steps)]
    if not both_strands:
        return mirrored
    mirrored.append(_diagonals(steps, size, (last + 1 - steps) // 2))
    mirrored.append(_diagonals(0, size + steps - 1, (last + 2 - steps) // 2))
    return [np.vstack(mirrored), _diagonals(windows, size + last - windows, 1)]


@lru_cache(maxsize=4)
def _across(size: int, both_strands: bool, length: int) -> list[Integers]:
    """Every window against every one of the second segment, and then of its other strand."""
    last = size - length
    shifts = np.arange(-last, last + 1)
    here, there, counts = (-shifts).clip(0), shifts.clip(0), last + 1 - np.abs(shifts)
    strands = range(1, 2 + both_strands)
    return [np.vstack([_diagonals(here, strand * size + there, counts) for strand in strands])]


def _diagonals(*columns: Integers | int) -> Integers:
    return np.column_stack(np.broadcast_arrays(*columns))
