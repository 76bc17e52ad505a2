"""Compiled loops over pairs of haplotypes."""

import numpy as np

from motifdask.compiled import kernel
from motifdask.compiled.bits import load_word


@kernel
def shared_ends(
    ref: np.ndarray,
    ref_offsets: np.ndarray,
    alt: np.ndarray,
    alt_offsets: np.ndarray,
    out: np.ndarray,
) -> None:
    """How many bases each pair shares from its start, ``out[0]``, and from its end, ``out[1]``."""
    for row in range(out.shape[1]):
        one = ref[ref_offsets[row] : ref_offsets[row + 1]]
        other = alt[alt_offsets[row] : alt_offsets[row + 1]]
        shorter, first, last = min(len(one), len(other)), 0, 0
        while first + 8 <= shorter and load_word(one, first) == load_word(other, first):
            first += 8
        while first < shorter and one[first] == other[first]:
            first += 1
        while last + 8 <= shorter and (
            load_word(one, len(one) - last - 8) == load_word(other, len(other) - last - 8)
        ):
            last += 8
        while last < shorter and one[len(one) - 1 - last] == other[len(other) - 1 - last]:
            last += 1
        out[0, row], out[1, row] = first, last


@kernel
def best_windows(
    codes: np.ndarray, offsets: np.ndarray, left: np.ndarray, right: np.ndarray,
    rows: np.ndarray, models: np.ndarray, terms: np.ndarray, bounds: np.ndarray,
    scores: np.ndarray, places: np.ndarray,
) -> None:  # fmt: skip
    """The best window of sequence ``rows[i]`` under ``models[i]``: the first, among equals.

    A window must reach between the flanks, or across the gap between them. ``terms`` is flat, by
    column, base before, base and strand, and ``bounds`` delimits the models' columns. A place is
    twice the start, plus 1 on the reverse strand; without a window of ACGT, the score is -inf.
    """
    for at in range(len(rows)):
        row, first = rows[at], bounds[models[at]]
        width, origin = bounds[models[at] + 1] - first, offsets[row]
        low = origin + max(left[row] - width + 1, 0)
        high = offsets[row + 1] - max(right[row] - width + 1, 0)
        best, place, run = -np.inf, 0, 0
        for end in range(low, high):
            run = run + 1 if codes[np.uint64(end)] < 4 else 0
            if run < width:
                continue
            start, forward, reverse, before = end + 1 - width, 0.0, 0.0, 0
            for column in range(width):
                code = np.int64(codes[np.uint64(start + column)])
                term = np.uint64(32 * (first + column) + 8 * before + 2 * code)
                forward += terms[term]
                reverse += terms[term + np.uint64(1)]
                before = code  # type: ignore[assignment]
            if forward > best + 1e-9:
                best, place = forward, 2 * (start - origin)
            if reverse > best + 1e-9:
                best, place = reverse, 2 * (start - origin) + 1
        scores[at], places[at] = best, place
