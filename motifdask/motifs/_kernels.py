"""Compiled loops of motif building. They read letters with an N after each sequence."""

import numpy as np

from motifdask.compiled import kernel


@kernel
def count_spaced_words(
    left: np.ndarray,
    right: np.ndarray,
    starts: np.ndarray,
    span: int,
    word_of: np.ndarray,
    moments: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add a row's three ``moments`` to ``sums`` once for each word that the row holds.

    The word at p is ``word_of[left[p] + right[p]]``; halves that hold an N index past its end.
    The fourth column of ``sums`` is scratch: one more than the last row that held the word.
    """
    for row in range(len(starts) - 1):
        first, second, third = moments[row, 0], moments[row, 1], moments[row, 2]
        mark = np.float32(row + 1)
        lefts = left[starts[row] : max(starts[row], starts[row + 1] - span)]
        rights = right[starts[row] :]
        for place in range(len(lefts)):
            index = np.uint32(lefts[place] + rights[place])
            if index < len(word_of):
                word = word_of[index]
                fresh = np.float32(sums[word, 3] != mark)
                sums[word, 0] += fresh * first
                sums[word, 1] += fresh * second
                sums[word, 2] += fresh * third
                sums[word, 3] = mark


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


@kernel
def count_letters(
    codes: np.ndarray,
    starts: np.ndarray,
    rows: np.ndarray,
    places: np.ndarray,
    weights: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Add weighted windows, given as in ``best_sites``, to ``counts[column, letter]``."""
    width = len(counts)
    for site in range(len(rows)):
        start, reverse = places[site] >> 1, places[site] & 1
        for place in range(
            max(start, starts[rows[site]]), min(start + width, starts[rows[site] + 1])
        ):
            letter = codes[place]
            if letter < 4 and reverse:
                counts[start + width - 1 - place, 3 - letter] += weights[site]
            elif letter < 4:
                counts[place - start, letter] += weights[site]
