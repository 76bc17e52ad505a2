"""Compiled loops that count words."""

import numpy as np

from motifdask.compiled import kernel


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
