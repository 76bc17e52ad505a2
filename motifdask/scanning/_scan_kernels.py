"""Compiled loops that score one window under many matrices at once.

Each matrix has a lane of a vector. A table holds, for every three columns of the matrices and
every three letters, one such vector, so a window costs one vector addition for three letters.
For models with pairs a fourth letter, the first of the next three, takes part in the choice.
"""

from typing import Any

import numpy as np

from motifdask.compiled import inlined, kernel
from motifdask.compiled.bits import trailing_zeros
from motifdask.compiled.vectors import (
    BYTE_LANES,
    add_scores,
    better_scores,
    load_scores,
    store_scores,
    surviving,
)

_STRETCH = 1 << 12
_ONE, _TWO, _THREE = map(np.uint64, (1, 2, 3))  # Unsigned indices spare a check.


@inlined
def _four_windows(triplets: np.ndarray, at: Any, table: np.ndarray) -> tuple[Any, Any, Any, Any]:
    """The sums from ``at`` on. Four share the cost of the loop over blocks."""
    blocks, size = table.shape[:2]
    a, b = load_scores(table, triplets[at]), load_scores(table, triplets[at + _ONE])
    c, d = load_scores(table, triplets[at + _TWO]), load_scores(table, triplets[at + _THREE])
    for block in range(1, blocks):
        at, own = at + _THREE, block * size
        a = add_scores(a, load_scores(table, own + triplets[at]))
        b = add_scores(b, load_scores(table, own + triplets[at + _ONE]))
        c = add_scores(c, load_scores(table, own + triplets[at + _TWO]))
        d = add_scores(d, load_scores(table, own + triplets[at + _THREE]))
    return a, b, c, d


@inlined
def _best_of(four: tuple[Any, Any, Any, Any]) -> Any:
    return better_scores(better_scores(four[0], four[1]), better_scores(four[2], four[3]))


@kernel
def best_in_lanes(
    triplets: np.ndarray, starts: np.ndarray, stops: np.ndarray, table: np.ndarray, best: np.ndarray
) -> None:
    """Improve ``best[i]`` by the windows that start in ``starts[i]:stops[i]``.

    The table holds scores as floats, or penalties as bytes.
    """
    blocks, size = table.shape[:2]
    for row in range(len(starts)):
        top = load_scores(best, row)
        rest = stops[row] - max(stops[row] - starts[row], 0) % 4
        for start in range(starts[row], rest, 4):
            top = better_scores(top, _best_of(_four_windows(triplets, np.uint64(start), table)))
        for start in range(rest, stops[row]):
            score = load_scores(table, triplets[np.uint64(start)])
            for block in range(1, blocks):
                triplet = triplets[np.uint64(start + 3 * block)]
                score = add_scores(score, load_scores(table, block * size + triplet))
            top = better_scores(top, score)
        store_scores(best, row, top)


@kernel
def find_candidates(
    triplets: np.ndarray, first: int, stop: int, table: np.ndarray, found: np.ndarray
) -> tuple[int, int]:
    """List ``start * BYTE_LANES + lane`` wherever the penalties sum to less than ``REJECTED``.

    Returns how many were listed and the start to go on from, which is ``stop`` unless
    ``found`` filled up.
    """
    count, survivors, places = 0, np.empty(_STRETCH, np.int64), np.empty(_STRETCH, np.uint64)
    fours = np.empty(_STRETCH // 4, np.uint64)
    for low in range(first, stop, _STRETCH):
        listed = kept = np.uint64(0)
        # Few fours hold a candidate, so those are summed again. Nothing branches on a result.
        for start in range(low, min(low + _STRETCH, stop), 4):
            best = _best_of(_four_windows(triplets, np.uint64(start), table))
            fours[listed] = start
            listed += np.uint64(surviving(best) != 0)
        for place in fours[:listed]:
            for sums in _four_windows(triplets, place, table):
                survivors[kept], places[kept] = surviving(sums), place
                kept, place = kept + np.uint64(surviving(sums) != 0), place + _ONE
        for index in range(kept):
            lanes, start = survivors[index], int(np.int64(places[index]))
            if start >= stop or count + BYTE_LANES > len(found):
                return count, min(start, stop)
            while lanes:
                found[count] = start * BYTE_LANES + trailing_zeros(lanes)
                count += 1
                lanes &= lanes - 1
    return count, stop


@kernel
def score_windows(
    codes: np.ndarray, starts: np.ndarray, lanes: np.ndarray, columns: np.ndarray, out: np.ndarray
) -> None:
    """Exact scores, summed left to right; ``columns`` has shape (lanes, width, 5)."""
    for index in range(len(starts)):
        start, lane = starts[index], lanes[index]
        score = 0.0
        for position in range(columns.shape[1]):
            score += columns[lane, position, codes[np.uint64(start + position)]]
        out[index] = score


@kernel
def score_windows_with_pairs(
    codes: np.ndarray, starts: np.ndarray, lanes: np.ndarray, columns: np.ndarray, out: np.ndarray
) -> None:
    """The same for ``columns`` of shape (lanes, width, 5, 5), by a letter and the next."""
    for index in range(len(starts)):
        start, lane = starts[index], lanes[index]
        score = 0.0
        for position in range(columns.shape[1]):
            at = start + position
            score += columns[lane, position, codes[np.uint64(at)], codes[np.uint64(at + 1)]]
        out[index] = score


@kernel
def best_sites(
    quartets: np.ndarray,
    starts: np.ndarray,
    table: np.ndarray,
    scores: np.ndarray,
    places: np.ndarray,
) -> None:
    """Each row's best score, and twice that window's start plus 1 on the reverse strand.

    ``table[b, q]`` scores quartet q at columns 4b to 4b + 3, for an even number of blocks b. It
    holds the forward strand in its upper 32 bits and the reverse in its lower, so that one
    addition serves both. All entries are positive, and are lowest for an N.
    """
    sums = np.empty(1024, np.uint64)
    low_half, half = np.uint64(0xFFFFFFFF), np.uint64(32)
    for row in range(len(starts) - 1):
        best, where = np.uint64(0), 0
        for start in range(starts[row], starts[row + 1], len(sums)):
            count = min(len(sums), starts[row + 1] - start)
            for place in range(count):
                sums[place] = 0
            for block in range(0, len(table), 2):
                one, other = table[block], table[block + 1]
                here, there = quartets[start + 4 * block :], quartets[start + 4 * block + 4 :]
                for place in range(count):
                    sums[place] += one[here[place]] + other[there[place]]
            top = np.uint32(0)
            for place in range(count):
                top = max(top, np.uint32(sums[place] >> half), np.uint32(sums[place] & low_half))
            if top > best:
                best, place = np.uint64(top), 0
                while sums[place] >> half != best and sums[place] & low_half != best:
                    place += 1
                where = 2 * (start + place) + (sums[place] >> half != best)
        scores[row], places[row] = best, where
