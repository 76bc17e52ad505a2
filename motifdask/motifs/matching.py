"""Which known motifs a matrix or a word resembles, and how surely."""

from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from motifdask.arraytypes import Floats

Integers = NDArray[np.int64]

_STEPS_PER_UNIT = 32
_SMALL_POOL = 1000
_LETTER_ORDERS = np.array(list(permutations(range(4))))


class Match(NamedTuple):
    """``offset`` is the column of the target, on the matching strand, under the query's first."""

    target: int
    offset: int
    reverse: bool
    p: float
    p_database: float


class Database:
    """Known motifs, their columns end to end, ready to be compared with queries."""

    def __init__(self, probabilities: Sequence[Floats]) -> None:
        self._widths = np.array([len(matrix) for matrix in probabilities])
        self._columns = np.concatenate(probabilities)
        # Few motifs say little about chance columns, so their other letter orders join the pool.
        orders = _LETTER_ORDERS if len(self._columns) < _SMALL_POOL else _LETTER_ORDERS[[0, -1]]
        self._pool = self._columns[:, orders].reshape(-1, 4)

    def best_matches(self, query: Floats, count: int) -> list[Match]:
        """The ``count`` targets most like the (w, 4) probabilities, best first.

        As in Tomtom (Gupta et al. 2007), two columns score minus their Euclidean distance, centred
        on the query column's median, and an alignment scores the sum over its overlap. ``p`` is the
        chance that a target of the same width, with columns drawn at random from the database,
        scores as well at some offset and strand. ``p_database`` is the chance that any target does.
        """
        width = len(query)
        chance = _similarity(query, self._pool)
        medians = np.median(chance, axis=1, keepdims=True).astype(np.int64)
        starts = np.cumsum(self._widths + width - 1) - self._widths
        owner = np.repeat(np.arange(len(starts)), self._widths)
        places = np.arange(len(owner)) + (owner + 1) * (width - 1)

        # Laid out with w - 1 empty columns between targets, every alignment is one diagonal.
        totals = np.zeros((2, places[-1] + 1), np.int64)
        for strand, columns in enumerate((self._columns, self._columns[:, ::-1])):
            scores = np.zeros((width, places[-1] + width), np.int64)
            scores[:, places] = _similarity(query, columns) - medians
            for shift, row in enumerate(scores[::-1] if strand else scores):
                totals[strand] += row[shift : shift + totals.shape[1]]
        firsts = starts - (width - 1)
        best = np.maximum.reduceat(totals.max(axis=0), firsts)
        p = self._p_values(chance, medians[:, 0], best)

        matches = []
        for target in np.lexsort((-best, p))[:count]:
            own = totals[:, firsts[target] : starts[target] + self._widths[target]]
            reverse, place = np.unravel_index(np.argmax(own), own.shape)
            offset = self._widths[target] - 1 - place if reverse else place - (width - 1)
            anywhere = -np.expm1(len(p) * np.log1p(-min(p[target], 1 - 1e-16)))
            matches.append(Match(int(target), int(offset), bool(reverse), p[target], anywhere))
        return matches

    def _p_values(self, chance: Integers, medians: Integers, best: Integers) -> Floats:
        """Treat a target's alignments as independent, each with its overlap's exact null."""
        width = len(chance)
        lowest = chance.min(axis=1) - medians
        masses = [np.bincount(row - row.min()) / len(row) for row in chance]
        log_below = np.zeros(len(best))
        for first in range(width):
            mass = np.ones(1)
            for last in range(first, width):
                mass = np.convolve(mass, masses[last])
                overlap, room = last - first + 1, self._widths - (last - first + 1)
                # An overlap that stops short of an end of the query must reach the target's end.
                inner_ends = (first > 0) + (last < width - 1)
                alignments = (room + 1, 1, room == 0)[inner_ends] * (self._widths >= overlap)
                if alignments.any():
                    tail = np.append(np.cumsum(mass[::-1])[::-1], 0)
                    above = tail[np.clip(best - lowest[first : last + 1].sum(), 0, len(mass))]
                    log_below += alignments * np.log1p(-np.minimum(above, 1 - 1e-16))
        return -np.expm1(2 * log_below)


def _similarity(query: Floats, columns: Floats) -> Integers:
    """Minus the distance of each query column from each other column, in whole steps."""
    squares = sum(np.square(query[:, base, None] - columns[:, base]) for base in range(4))
    return -np.rint(np.sqrt(squares) * _STEPS_PER_UNIT).astype(np.int64)
