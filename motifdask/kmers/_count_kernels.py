"""Compiled loops that count words."""

import numpy as np

from motifdask.compiled import kernel
from motifdask.compiled.bits import trailing_zeros


@kernel
def count_rows(
    codes: np.ndarray, offsets: np.ndarray, k: int, columns: np.ndarray, counts: np.ndarray
) -> None:
    # Unsigned indices spare numba's check for negative ones.
    mask, two = np.uint64(4**k - 1), np.uint64(2)
    for row in range(len(counts)):
        letters, tally = codes[offsets[row] : offsets[row + 1]], counts[row]
        for column in range(len(tally)):
            tally[column] = 0
        highest = np.uint8(0)
        for position in range(len(letters)):
            highest = max(highest, letters[position])
        word = np.uint64(0)
        if highest < 4:
            for letter in letters[: k - 1]:
                word = (word << two) + letter
            rest = letters[k - 1 :]
            for position in range(len(rest)):
                word = (word << two) + rest[position]
                tally[columns[word & mask]] += 1
            continue
        clean = 0
        for letter in letters:
            word = (word << two) + np.uint64(letter & 3)
            clean = clean + 1 if letter < 4 else 0
            if clean >= k:
                tally[columns[word & mask]] += 1


@kernel
def values_of_rank(counts: np.ndarray, ranks: np.ndarray, cuts: np.ndarray) -> None:
    """Bisect on the value, as counting the cells up to it vectorises and sorting does not."""
    for row in range(len(counts)):
        tally = counts[row]
        largest = tally[0]
        for column in range(len(tally)):
            largest = max(largest, tally[column])
        low, reached = np.int64(0), np.int32(0)
        for cut in range(len(ranks)):
            high = low if reached >= ranks[cut] else np.int64(largest)
            while low < high:
                middle = np.uint32(low + (high - low) // 4)  # Most counts are small.
                up_to = np.int32(0)
                for column in range(len(tally)):
                    up_to = np.int32(up_to + np.int32(np.uint32(tally[column]) <= middle))
                if up_to >= ranks[cut]:
                    high, reached = np.int64(middle), up_to
                else:
                    low = np.int64(middle) + 1
            cuts[row, cut] = low


@kernel
def count_filled(counts: np.ndarray, filled: np.ndarray) -> None:
    for tally in counts:
        for column in range(len(filled)):
            filled[column] += tally[column] != 0


@kernel
def fill_columns(
    counts: np.ndarray, first: int, ends: np.ndarray, indices: np.ndarray, values: np.ndarray
) -> None:
    """Append the rows, numbered from ``first``, to sparse columns that now end at ``ends``."""
    filled: int | np.int64
    for row in range(len(counts)):
        for start in range(0, len(ends), 64):
            tally, filled = counts[row, start : start + 64], 0
            for column in range(len(tally)):
                filled |= np.int64(tally[column] != 0) << column
            while filled:
                at = np.uint64(trailing_zeros(filled))
                end = ends[np.uint64(start) + at]
                indices[end], values[end] = first + row, tally[at]
                ends[np.uint64(start) + at] = end + np.uint64(1)
                filled &= filled - 1


@kernel
def count_exceeded(
    tiles: np.ndarray, values: np.ndarray, rows: np.ndarray, cuts: np.ndarray, levels: np.ndarray
) -> None:
    for tile in range(len(tiles) - 1):
        for word in range(tiles.shape[1]):
            for cell in range(np.uint64(tiles[tile, word]), np.uint64(tiles[tile + 1, word])):
                row, level = np.uint32(rows[cell]), 0
                for cut in range(cuts.shape[1]):
                    level += values[cell] > cuts[row, cut]
                levels[cell] = level


@kernel
def add_by_class(
    tiles: np.ndarray, values: np.ndarray, rows: np.ndarray, labels: np.ndarray,
    shares: np.ndarray, sums: np.ndarray,
) -> None:  # fmt: skip
    """Add each word's count under label 1, under label 0, and weighted by the rows' ``shares``."""
    for tile in range(len(tiles) - 1):
        for word in range(tiles.shape[1]):
            ones, zeros, expected = 0, 0, sums[2, word]
            for cell in range(np.uint64(tiles[tile, word]), np.uint64(tiles[tile + 1, word])):
                row, value = np.uint32(rows[cell]), np.int64(values[cell])
                ones += value * (labels[row] == 1)
                zeros += value * (labels[row] == 0)
                expected += value * shares[row]
            sums[0, word] += ones
            sums[1, word] += zeros
            sums[2, word] = expected
