"""Compiled loops that draw words and search among them. Random numbers come from the caller."""

import numpy as np

from motifdask.compiled import inlined, kernel

# Zhou's epsilon: lets a letter be drawn when the scores that remain possible are a single value.
_SLACK = 1e-3


@kernel
def draw_words(
    proposal: np.ndarray,
    score: np.ndarray,
    lowest: np.ndarray,
    highest: np.ndarray,
    band: tuple[float, float],
    uniforms: np.ndarray,
    words: np.ndarray,
    chances: np.ndarray,
) -> None:
    """Draw letter after letter from ``proposal`` times the overlap of Zhou (36).

    ``lowest[k]`` and ``highest[k]`` bound what the positions after k add to the score. A word that
    can no longer end in the band gets an infinite chance, and so no weight. Positions are the
    outer loop, so that the draws do not wait for each other.
    """
    so_far = np.empty(len(chances))
    for n in range(len(chances)):
        so_far[n], chances[n] = 0.0, 1.0
    shares = np.empty(4)
    for k in range(len(score)):
        for n in range(len(chances)):
            a = words[k - 1, n] if k else 0
            for b in range(4):
                h = so_far[n] + score[k, a, b]
                overlap = min(h + highest[k] + _SLACK, band[1]) - max(
                    h + lowest[k] - _SLACK, band[0]
                )
                shares[b] = proposal[k, a, b] * max(overlap, 0.0)
            two = shares[0] + shares[1]
            three = two + shares[2]
            total = three + shares[3]
            point = uniforms[k, n] * total
            drawn = np.int64(point >= shares[0]) + np.int64(point >= two) + np.int64(point >= three)
            words[k, n] = drawn
            so_far[n] += score[k, a, drawn]
            chances[n] = chances[n] * shares[drawn] / total if total > 0 else np.inf


@kernel
def score_words(table: np.ndarray, words: np.ndarray, out: np.ndarray) -> None:
    """``words`` has a row for each position."""
    for n in range(len(out)):
        out[n] = table[0, 0, words[0, n]]
    for k in range(1, len(table)):
        for n in range(len(out)):
            out[n] += table[k, words[k - 1, n], words[k, n]]


@inlined
def _log_ratio(table: np.ndarray, form: np.ndarray, rounding: float, word: np.ndarray) -> float:
    h = variance = 0.0
    for i in range(len(word)):
        h += table[i, word[i - 1], word[i]]
        for k in range(len(word)):
            variance += form[4 * i + word[i], 4 * k + word[k]]
    return np.log(h * h / variance) if abs(h) > rounding and variance > 0 else np.inf


@kernel
def anneal(
    table: np.ndarray,
    form: np.ndarray,
    rounding: float,
    starts: np.ndarray,
    uniforms: np.ndarray,
    best: np.ndarray,
) -> float:
    """Lower log(h^2 / V) by single changes, from the best of ``starts``, as the heat falls to 0."""
    least, start = np.inf, 0
    for n in range(len(starts)):
        energy = _log_ratio(table, form, rounding, starts[n])
        if energy < least:
            least, start = energy, n
    word, energy = starts[start].copy(), least
    for k in range(len(word)):
        best[k] = word[k]
    for turn in range(len(uniforms)):
        position = int(uniforms[turn, 0] * len(word))
        old = word[position]
        word[position] = (old + 1 + int(uniforms[turn, 1] * 3)) & 3
        proposed = _log_ratio(table, form, rounding, word)
        if proposed <= energy - (1 - turn / len(uniforms)) * np.log(1 - uniforms[turn, 2]):
            energy = proposed
        else:
            word[position] = old
        if energy < least:
            least = energy
            for k in range(len(word)):
                best[k] = word[k]
    return least
