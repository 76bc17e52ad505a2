"""Compiled loops that fill tables of level pairs against label pairs.

A table has shape (L * L, 4, lanes): its class is ``L * level now + level before``, its cell is
``2 * label now + label before``, and each lane is one labelling of the rows.

For a null, a row's labels under ``LANES`` permutations are one bit vector. A class's counts are the
sums of its rows' vectors, made by carry-save adders, so the work grows with the rows in which a
word occurs and with nothing else.
"""

import numpy as np

from motifdask.compiled import GOLDEN, inlined, kernel, mix
from motifdask.compiled.counters import (
    AT_ONCE,
    LANES,
    PART,
    PLANES,
    ROW_BYTES,
    ROWS_PER_FLUSH,
    add_rows,
    flush,
)


@kernel
def draw_labels(
    rows: np.ndarray,
    bounds: np.ndarray,
    positives: np.ndarray,
    row_keys: np.ndarray,
    lane_keys: np.ndarray,
    bits: np.ndarray,
) -> None:
    """Selection sampling in each stratum ``rows[bounds[s]:bounds[s + 1]]``, in all lanes at once.

    Within a lane, the hash is a bijection of the row's random key, so each lane is uniform.
    """
    word = np.uint32
    wanted = np.empty(LANES, word)
    chosen = np.empty(LANES, np.uint8)
    wide = bits.view(np.uint64)
    for stratum in range(len(positives)):
        first = bounds[stratum]
        if bounds[stratum + 1] == first + 2 and positives[stratum] == 1:
            # A shuffle and its source, the commonest stratum, need one random bit a lane.
            state = np.uint64(row_keys[first]) << np.uint64(32) | np.uint64(row_keys[first + 1])
            for part in range(ROW_BYTES // 8):
                state += GOLDEN
                wide[rows[first], part], wide[rows[first + 1], part] = mix(state), ~mix(state)
            continue
        for lane in range(LANES):
            wanted[lane] = positives[stratum]
        for index in range(first, bounds[stratum + 1]):
            left, key = np.uint64(word(bounds[stratum + 1] - index)), row_keys[index]
            for lane in range(LANES):
                draw = word(key + lane_keys[lane])
                draw = word(word(draw ^ word(draw >> word(16))) * word(0x21F0AAAD))
                draw = word(word(draw ^ word(draw >> word(15))) * word(0x735A2D97))
                draw = word(draw ^ word(draw >> word(15)))
                take = word(np.uint64(draw) * left >> np.uint64(32)) < wanted[lane]
                wanted[lane] = word(wanted[lane] - word(take))
                chosen[lane] = take
            target = bits[rows[index]]
            for byte in range(ROW_BYTES):
                packed = np.uint8(0)
                for bit in range(8):
                    packed = np.uint8(packed | np.uint8(chosen[ROW_BYTES * bit + byte] << bit))
                target[byte] = packed


@inlined
def _list_pairs(
    rows: np.ndarray,
    levels: np.ndarray,
    first: int | np.int64,
    stop: int,
    n_levels: int,
    pairs: np.ndarray,
) -> int:
    """Put (row, class) into ``pairs`` for each step from or to a level above 0.

    The steps are those to rows ``first`` to ``stop``; ``rows`` may start with the one before them.
    """
    found, last_row, last_level = np.uint64(0), -1, 0
    for cell in range(len(rows)):
        row, level = rows[cell], levels[cell]
        adjacent = row == last_row + 1
        pairs[found, 0], pairs[found, 1] = last_row + 1, last_level
        found += np.uint64((not adjacent) & (cell > 0))
        pairs[found, 0], pairs[found, 1] = row, n_levels * level + last_level * adjacent
        found += np.uint64(row >= first)
        last_row, last_level = row, level
    pairs[found, 0], pairs[found, 1] = last_row + 1, last_level
    return int(np.int64(found)) + (0 <= last_row < stop - 1)


@inlined
def _whole(n_rows: int) -> int:
    return (n_rows + AT_ONCE - 1) & -AT_ONCE


@inlined
def _complete(table: np.ndarray, totals: np.ndarray) -> None:
    """Class 0, the commonest, is whatever the others leave."""
    for cell in range(4):
        rest = table[0, cell]
        for lane in range(len(rest)):
            rest[lane] = totals[cell, lane]
        for pair in range(1, len(table)):
            counted = table[pair, cell]
            for lane in range(len(rest)):
                rest[lane] -= counted[lane]


@kernel
def observed_tables(
    starts: np.ndarray,
    rows: np.ndarray,
    levels: np.ndarray,
    n_levels: int,
    label_pairs: np.ndarray,
    totals: np.ndarray,
    tables: np.ndarray,
) -> None:
    n_rows = len(label_pairs)
    pairs, first = np.empty((n_rows + 2, 2), np.int32), np.int64(1)
    for word in range(len(tables)):
        start, stop = starts[word], starts[word + 1]
        table = tables[word]
        for index in range(
            _list_pairs(rows[start:stop], levels[start:stop], first, n_rows, n_levels, pairs)
        ):
            table[np.uint32(pairs[index, 1]), label_pairs[np.uint32(pairs[index, 0])], 0] += 1
        _complete(table, totals)


@kernel
def permuted_tables(
    tiles: np.ndarray,
    tile_rows: int,
    rows: np.ndarray,
    levels: np.ndarray,
    n_levels: int,
    bits: np.ndarray,
    totals: np.ndarray,
    tables: np.ndarray,
) -> None:
    n_rows, n_classes = len(bits), n_levels * n_levels
    sums = np.zeros(3 * PLANES * ROW_BYTES, np.uint8)
    sizes, ends = np.empty(n_classes, np.int64), np.empty(n_classes, np.int64)
    pairs = np.empty((min(n_rows, tile_rows) + 2, 2), np.int32)
    by_class = np.empty(len(pairs) + AT_ONCE * n_classes, np.int32)
    seen = np.zeros((len(tables), n_classes), np.int64)
    # Two blank rows, for padding, and then an aligned copy of the tile and of the row before it.
    near = np.zeros((len(pairs) + 1, ROW_BYTES), np.uint8)
    for tile in range(len(tiles) - 1):
        low, high = max(tile * tile_rows, 1), min((tile + 1) * tile_rows, n_rows)
        source, target = bits[low - 1 : high].reshape(-1), near[2:].reshape(-1)
        for byte in range(len(source)):
            target[byte] = source[byte]
        for word in range(len(tables)):
            start, stop = tiles[tile, word], tiles[tile + 1, word]
            start -= start > tiles[0, word] and rows[start - 1] == low - 1
            n_pairs = _list_pairs(rows[start:stop], levels[start:stop], low, high, n_levels, pairs)
            for pair in range(n_classes):
                sizes[pair] = 0
            for index in range(n_pairs):
                sizes[np.uint32(pairs[index, 1])] += 1
            padded = 0
            for pair in range(n_classes):
                ends[pair] = padded
                for spare in range(padded + sizes[pair], padded + _whole(sizes[pair])):
                    by_class[spare] = 1
                padded += _whole(sizes[pair])
            for index in range(n_pairs):
                slot = np.uint32(pairs[index, 1])
                by_class[np.uint64(ends[slot])] = pairs[index, 0] - low + 3
                ends[slot] += 1
            for pair in range(1, n_classes):
                # Until the last tile, three of the four cells hold the three sums.
                cells = tables[word, pair].reshape(4 * LANES)
                if tile == 0:
                    for lane in range(LANES, 4 * LANES):
                        cells[lane] = 0
                last, counts = _whole(ends[pair]), cells[LANES:]
                for first in range(ends[pair] - sizes[pair], last, ROWS_PER_FLUSH):
                    for start in range(first, min(first + ROWS_PER_FLUSH, last), AT_ONCE):
                        for part in range(0, ROW_BYTES, PART):
                            add_rows(near, by_class, start, part, sums)
                    for counter in range(3):
                        for part in range(0, ROW_BYTES, PART):
                            flush(sums, counter, part, counts)
                size = seen[word, pair] = seen[word, pair] + sizes[pair]
                if high == n_rows:
                    for lane in range(LANES):
                        before, now = cells[LANES + lane], cells[2 * LANES + lane]
                        both = cells[3 * LANES + lane]
                        cells[lane] = size - now - before + both
                        cells[LANES + lane], cells[2 * LANES + lane] = before - both, now - both
            if high == n_rows:
                _complete(tables[word], totals)


@kernel
def level_totals(
    tiles: np.ndarray, rows: np.ndarray, levels: np.ndarray, weights: np.ndarray, sums: np.ndarray
) -> None:
    for tile in range(len(tiles) - 1):
        for word in range(len(sums)):
            for cell in range(np.uint64(tiles[tile, word]), np.uint64(tiles[tile + 1, word])):
                sums[word, levels[cell]] += weights[np.uint32(rows[cell])]
