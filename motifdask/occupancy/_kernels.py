"""Loops over every window of every probe.

``rows`` is (probes, columns) of codes, with N after each probe's ``length`` bases. A probe's
windows are a row of float32, in which lane ``2 * (start + width - 1) + strand`` is the window that
begins at ``start``. Four bases at a time select a row of a table, which holds their factor in the
Boltzmann weight of every window that covers them. ``entries`` are those table rows, and ``places``
say where each such quartet of bases begins. A table's row is 2 to 4 times ``LANES`` long.
"""

import numpy as np
from numpy.typing import NDArray

from motifdask.arraytypes import Floats
from motifdask.compiled import kernel
from motifdask.compiled.vectors import LANES, add_lanes, copy_lanes, multiply_lanes
from motifdask.core.alphabet import OTHER, Codes

Singles = NDArray[np.float32]
Entries = NDArray[np.uint16]
Integers = NDArray[np.int64]

_TILE = 16  # Probes take turns, so that no load waits for an overlapping store.


@kernel
def index_quartets(rows: Codes, quartets: Integers) -> Entries:
    """The table row that each quartet selects: (probes, quartets).

    A quartet is its table's number and the places of its four bases.
    """
    entries = np.empty((len(rows), len(quartets)), np.uint16)
    for first in range(0, len(rows), 256):
        for quartet in range(len(quartets)):
            a, b = np.uint64(quartets[quartet, 1]), np.uint64(quartets[quartet, 2])
            c, d = np.uint64(quartets[quartet, 3]), np.uint64(quartets[quartet, 4])
            start = 625 * quartets[quartet, 0]
            for row in range(np.uint64(first), np.uint64(min(first + 256, len(rows)))):
                entry = 125 * rows[row, a] + 25 * rows[row, b] + 5 * rows[row, c] + rows[row, d]
                entries[row, quartet] = start + np.int64(entry)
    return entries


@kernel
def weigh_windows(
    entries: Entries, places: Integers, tables: Singles, bias: Singles, windows: Singles
) -> Floats:
    """Fill ``windows`` with Boltzmann weights, starting from ``bias``; return each probe's sum."""
    lanes, span = windows.shape[1], tables.shape[1]
    totals, partial = np.empty(len(entries)), np.empty((_TILE, LANES), np.float32)
    for first in range(0, len(entries), _TILE):
        size = min(_TILE, len(entries) - first)
        for row in range(size):
            for lane in range(0, lanes, LANES):
                copy_lanes(windows, (first + row) * lanes + lane, bias, lane)
        for quartet in range(len(places)):
            start = first * lanes + 2 * places[quartet]
            for row in range(size):  # Written out, as a loop over the lanes takes twice as long.
                at, entry = start + row * lanes, entries[np.uint64(first + row), quartet] * span
                multiply_lanes(windows, at, tables, entry)
                multiply_lanes(windows, at + LANES, tables, entry + LANES)
                if span > 2 * LANES:
                    multiply_lanes(windows, at + 2 * LANES, tables, entry + 2 * LANES)
                if span > 3 * LANES:
                    multiply_lanes(windows, at + 3 * LANES, tables, entry + 3 * LANES)
        partial[:] = 0
        for lane in range(0, lanes, LANES):
            for row in range(size):
                add_lanes(partial, row * LANES, windows, (first + row) * lanes + lane)
        for row in range(size):
            total = np.float32(0)
            for lane in range(LANES):
                total += partial[row, lane]
            totals[first + row] = total
    return totals


@kernel
def sum_windows(
    entries: Entries, places: Integers, windows: Singles, factors: Floats, sums: Singles
) -> Singles:
    """Add each probe's windows, times its factor, to the rows of ``sums`` that its bases select.

    This is the gradient of ``weigh_windows`` in the logs of its tables. Returns that of ``bias``.
    """
    lanes, span = windows.shape[1], sums.shape[1]
    by_lane, scaled = np.zeros(lanes, np.float32), np.empty((_TILE, lanes), np.float32)
    factor = np.empty(LANES, np.float32)
    for first in range(0, len(entries), _TILE):
        size = min(_TILE, len(entries) - first)
        for row in range(size):
            for lane in range(LANES):
                factor[lane] = factors[np.uint64(first + row)]
            for lane in range(0, lanes, LANES):
                copy_lanes(scaled, row * lanes + lane, windows, (first + row) * lanes + lane)
                multiply_lanes(scaled, row * lanes + lane, factor, 0)
                add_lanes(by_lane, lane, scaled, row * lanes + lane)
        for quartet in range(len(places)):
            start = 2 * places[quartet]
            for row in range(size):
                at, entry = start + row * lanes, entries[np.uint64(first + row), quartet] * span
                add_lanes(sums, entry, scaled, at)
                add_lanes(sums, entry + LANES, scaled, at + LANES)
                if span > 2 * LANES:
                    add_lanes(sums, entry + 2 * LANES, scaled, at + 2 * LANES)
                if span > 3 * LANES:
                    add_lanes(sums, entry + 3 * LANES, scaled, at + 3 * LANES)
    return by_lane


@kernel
def tally_windows(
    rows: Codes, shares: Singles, least: float, width: int, pairs: Integers
) -> tuple[Singles, Singles]:
    """Each probe's shares by (position, base) and by (pair, two bases), from ``least`` up."""
    letters = np.zeros((len(rows), width, 4), np.float32)
    joint = np.zeros((len(rows), len(pairs), 16), np.float32)
    word = np.empty(width, np.int64)
    for row in range(len(rows)):
        for lane in range(shares.shape[1]):
            share = shares[row, lane]
            if share < least:
                continue
            start = lane // 2 - width + 1
            for position in range(width):
                at = start + (width - 1 - position if lane & 1 else position)
                base = rows[row, at] if at >= 0 else OTHER
                word[position] = 3 - base if lane & 1 and base != OTHER else base
                if base != OTHER:
                    letters[row, position, word[position]] += share
            for pair in range(len(pairs)):
                first, second = word[pairs[pair, 0]], word[pairs[pair, 1]]
                if first != OTHER and second != OTHER:
                    joint[row, pair, 4 * first + second] += share
    return letters, joint


@kernel
def sum_weights(
    codes: Codes,
    offsets: Integers,
    letters: Floats,
    pairs: Integers,
    couplings: Floats,
    before: int,
) -> Floats:
    """Each sequence's summed weights on one strand, in double precision and at any length.

    A window lies ``before`` bases before each base; N, and what lies past an end, add nothing.
    """
    totals, word = np.zeros(len(offsets) - 1), np.empty(len(letters), np.uint8)
    for row in range(len(totals)):
        first, stop = offsets[row], offsets[row + 1]
        for start in range(first - before, stop - before):
            score = 0.0
            for position in range(len(word)):
                at = start + position
                word[position] = codes[np.uint64(at)] if first <= at < stop else OTHER
                score += letters[position, word[position]]
            for pair in range(len(pairs)):
                one, other = word[np.uint64(pairs[pair, 0])], word[np.uint64(pairs[pair, 1])]
                score += couplings[pair, one, other]
            totals[row] += np.exp(score)
    return totals


@kernel
def score_composition(rows: Codes, words: Floats, places: Floats) -> Floats:
    """Each probe's sum of ``words`` over its 4-mers and of ``places`` (length, 5) over its bases.

    A 4-mer is numbered by three bits for each base.
    """
    scores = np.empty(len(rows))
    for row in range(len(rows)):
        by_word = by_place = 0.0
        word = 64 * rows[row, 0] + 8 * rows[row, 1] + rows[row, 2]
        for at in range(len(places)):
            word = (8 * word + rows[row, at + 3]) & 4095
            by_word += words[word]
            by_place += places[at, rows[row, at]]
        scores[row] = by_word + by_place
    return scores


@kernel
def sum_composition(rows: Codes, length: int, factors: Floats) -> tuple[Floats, Floats]:
    """The gradient of sum(factors * score_composition) in its two tables."""
    words, places = np.zeros(4096), np.zeros((length, 5))
    for row in range(len(rows)):
        factor = factors[row]
        word = 64 * rows[row, 0] + 8 * rows[row, 1] + rows[row, 2]
        for at in range(length):
            word = (8 * word + rows[row, at + 3]) & 4095
            words[word] += factor
            places[at, rows[row, at]] += factor
    return words, places


@kernel
def count_composition(rows: Codes, length: int, columns: Integers) -> Singles:
    """Each probe's counts of 4-mers, in the column that is given for each."""
    counts = np.zeros((len(rows), columns.max() + 1), np.float32)
    for row in range(len(rows)):
        word = 64 * rows[row, 0] + 8 * rows[row, 1] + rows[row, 2]
        for at in range(length):
            word = (8 * word + rows[row, at + 3]) & 4095
            counts[row, columns[word]] += 1
    return counts


@kernel
def sum_by_word(rows: Codes, length: int, half: int, gap: int, values: Floats) -> Floats:
    """Sums of ``values`` (probes, 2) over the places of each word: two halves around a gap."""
    sums, halves = np.zeros((16**half, 2)), np.empty(length, np.int64)
    for row in range(len(rows)):
        word = run = 0
        for at in range(length):
            run = 0 if rows[row, at] == OTHER else run + 1
            word = (4 * word + (rows[row, at] & 3)) & ((1 << 2 * half) - 1)
            halves[at] = word if run >= half else -1
        for at in range(half + gap, length):
            left, right = halves[at - half - gap], halves[at]
            if left >= 0 and right >= 0:
                sums[left << 2 * half | right, 0] += values[row, 0]
                sums[left << 2 * half | right, 1] += values[row, 1]
    return sums
