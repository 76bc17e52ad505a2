"""The motifs with which a network's filters start: known ones, and the gapped member's words."""

from collections.abc import Iterable

import numpy as np

from motifdask.arraytypes import Floats
from motifdask.core.alphabet import pack_words, reverse_complement, unpack_words
from motifdask.core.motif import Motif
from motifdask.core.sequences import Sequences
from motifdask.models.gapped import Table
from motifdask.models.segments import Singles, Target
from motifdask.scanning.scanner import Scanner

WIDTH = 18
SHARPNESS = 0.6
"""Log odds are scaled by this, since weak sites count for more in cells than a PWM says."""

_FLOOR = 0.01
_ESSENTIAL = 2  # The first picks may have no stand-in, so every network may have them.
_BEST_WORDS = 4000
_SHARED_BASES = 6
_WORD_LOSS = 4.0  # The log odds that a word's filter loses by its worst substitution.


def known_filters(motifs: Iterable[Motif]) -> Singles:
    """Each motif as (18, 4) log odds: centred, or else its most informative 18 columns."""
    filters = []
    for motif in motifs:
        shares = (motif.probabilities(pseudocount=0) + _FLOOR) / (1 + 4 * _FLOOR)
        weights = np.log(4 * shares)
        if motif.width > WIDTH:
            bits = np.convolve((shares * weights).sum(axis=1), np.ones(WIDTH), "valid")
            weights = weights[bits.argmax() :][:WIDTH]
        filters.append(_as_filter(weights))
    return np.array(filters, np.float32).reshape(-1, WIDTH, 4)


def site_strengths(sequences: Sequences, filters: Singles) -> Singles:
    """For each sequence and filter, about what a network would make of its best site."""
    spans = (np.flatnonzero(one.any(axis=1)) for one in filters)
    trimmed = [
        one[used[0] : used[-1] + 1] if len(used) else one
        for one, used in zip(filters.astype(float), spans, strict=True)
    ]
    best = np.ascontiguousarray(Scanner(trimmed).best_scores(sequences))
    return np.log1p(np.exp(best) / (6 * sequences.lengths[:, None] + 1).astype(np.float32))


def choose_filters(strengths: Singles, target: Target, count: int, sets: int) -> list[list[int]]:
    """Several sets of up to ``count`` columns of ``site_strengths`` that explain the target.

    Each set is found by forward selection on the correlation matrix. While enough columns remain,
    it avoids those of the earlier sets: networks that start from other matrices of a family err
    in other ways, which their mean gains from.
    """
    weights = (target.weights / len(strengths)).astype(np.float32)
    columns = (strengths - weights @ strengths) * np.sqrt(weights)[:, None]
    products = (columns.T @ columns).astype(float)
    spreads = np.sqrt(np.diag(products)) + 1e-6
    products /= np.outer(spreads, spreads)
    with_target = (np.sqrt(weights) * target.standard.astype(np.float32)) @ columns / spreads
    chosen: list[list[int]] = []
    for number in range(sets):
        roomy = len(products) >= 2 * count * (number + 1)
        barred = [column for earlier in chosen for column in earlier[_ESSENTIAL:]] if roomy else []
        chosen.append(_select(products, with_target.copy(), count, barred))
    return chosen


def _select(products: Floats, left: Floats, count: int, barred: list[int]) -> list[int]:
    variances, factors = np.diag(products).copy(), np.zeros((count, len(products)))
    chosen: list[int] = []
    for at in range(min(count, len(products))):
        gains = left**2 / (variances + 0.3)  # The ridges hold back near copies.
        gains[chosen + barred] = -1
        chosen.append(best := int(gains.argmax()))
        root = np.sqrt(variances[best] + 0.02)
        factors[at] = (products[best] - factors[:at, best] @ factors[:at]) / root
        left -= factors[at] * left[best] / root
        variances -= factors[at] ** 2
    return chosen


def word_filters(table: Table, count: int) -> Singles:
    """Filters for the l-mers of greatest weight, of either sign, that share no six bases.

    A base's score is the weight of the l-mer with that base put in.
    """
    length, sizes = len(table).bit_length() // 2, np.abs(table)
    ranks = np.flatnonzero(sizes >= np.quantile(sizes[::61], 1 - _BEST_WORDS / len(table)))
    ranks = ranks[np.argsort(-sizes[ranks], kind="stable")][:_BEST_WORDS]
    parts = np.lib.stride_tricks.sliding_window_view(unpack_words(ranks, length), _SHARED_BASES, 1)
    keys = np.minimum(pack_words(parts), pack_words(reverse_complement(parts)))
    shifts = np.arange(2 * length - 2, -1, -2)[:, None]
    filters, free = [], np.ones(len(ranks), bool)
    for _ in range(count):
        at = int(free.argmax())  # With none left, the best again.
        free &= ~np.isin(keys, keys[at]).any(axis=1)
        weights = table[ranks[at] & ~(3 << shifts) | np.arange(4) << shifts].astype(float)
        weights *= np.sign(table[ranks[at]])
        weights *= _WORD_LOSS / (np.ptp(weights, axis=1).max() or 1)
        filters.append(_as_filter(weights - weights.max(axis=1, keepdims=True)))
    return np.array(filters, np.float32).reshape(-1, WIDTH, 4)


def as_motif(weights: Singles, name: str) -> Motif:
    """A filter as a motif, at a PWM's usual sharpness and without its empty flanks."""
    odds = np.exp(weights.astype(float) / SHARPNESS)
    return Motif.from_probabilities(
        odds / odds.sum(axis=1, keepdims=True), name, sites=100
    ).trimmed()


def _as_filter(weights: Floats) -> Floats:
    weights = SHARPNESS * weights
    weights -= np.log(np.exp(weights).mean(axis=1, keepdims=True))
    before = (WIDTH - len(weights)) // 2
    return np.pad(weights, ((before, WIDTH - len(weights) - before), (0, 0)))
