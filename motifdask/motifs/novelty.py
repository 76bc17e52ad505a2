"""Reasons not to report an enriched matrix: it repeats another, or it is only composition."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from motifdask.arraytypes import Floats
from motifdask.motifs.sample import Sample

_DUPLICATE_COSINE = 0.82
_VARIANT_COSINE = 0.72
_STRETCH = 8
_STRETCH_COSINE = 0.88
# The product of a column that allows one letter with itself is 0.75.
_STRETCH_PRODUCT = 4.5 * 0.75
_DISTINCT_COLUMN = 0.3
# Real DNA holds many common short words up to this much more often than its shuffles do.
_SHUFFLE_BIAS = 1.65


def is_duplicate(new: Floats, old: Floats, both_strands: bool) -> bool:
    """Whether the (w, 4) probabilities ``new`` repeat ``old``.

    They do if they are a piece of it, differ from it by about a letter, or share a long piece with
    it, as a two-part motif with another spacing does.
    """
    centred, width = new - 0.25, len(new)
    strands = np.array([old, old[::-1, ::-1]][: 1 + both_strands]) - 0.25
    padded = np.pad(strands, ((0, 0), (width - 1, width - 1), (0, 0)))
    under = sliding_window_view(padded, width, axis=1)  # (strand, offset, letter, column)
    terms = np.broadcast_arrays(under * centred.T, np.square(under), np.square(centred.T))
    running = np.cumsum(np.sum(terms, axis=-2), axis=-1)
    running = np.concatenate([np.zeros_like(running[..., :1]), running], axis=-1)

    def agreement(columns: int) -> tuple[Floats, Floats]:
        """The dot product and cosine over every run of so many columns, at every offset."""
        product, theirs, ours = running[..., columns:] - running[..., :-columns]
        return product, product / np.sqrt(np.abs(theirs * ours) + 1e-9)

    product, cosine = agreement(min(_STRETCH, width))
    long_piece = np.any((product > _STRETCH_PRODUCT) & (cosine > _STRETCH_COSINE))
    product, cosine = agreement(width)
    variant = product.max() > _VARIANT_COSINE * np.linalg.norm(centred) * np.linalg.norm(old - 0.25)
    return bool(long_piece or variant or cosine.max() > _DUPLICATE_COSINE)


def is_composition(
    probabilities: Floats, enrichment: float, rest: Sample, shuffled_controls: bool
) -> bool:
    """Whether all columns ask for the same letters, or trinucleotides explain the enrichment.

    ``enrichment`` is a ``log_rate_ratio``, and ``rest`` has the matrix's sites erased. A
    second-order Markov chain is fitted to each class. They explain the enrichment if they predict
    at least half of it, or leave no more than any genome shows against its shuffles.
    """
    centred = probabilities - 0.25
    common = np.linalg.norm(centred, axis=1) @ centred
    common /= np.linalg.norm(common) + 1e-12
    own = centred - np.outer(np.maximum(centred @ common, 0), common)
    if np.linalg.norm(own, axis=1).max() < _DISTINCT_COLUMN:
        return True

    triplets, lengths = rest.quartets[: rest.starts[-1]] // 5, np.diff(rest.starts)
    rates = []
    for weights in (rest.label, rest.control_odds):
        totals = np.bincount(triplets, np.repeat(weights, lengths), 125).reshape(5, 5, 5)
        counts = totals[:4, :4, :4] + 1.0
        if rest.both_strands:
            counts = counts + counts[::-1, ::-1, ::-1].T
        rates.append(np.average(lengths, weights=weights) * _chance(probabilities, counts))
    explained = np.log(rates[0] / rates[1])
    floor = np.log(_SHUFFLE_BIAS) if shuffled_controls else 0
    return bool(enrichment - explained < max(explained, floor))


def log_rate_ratio(sample: Sample, has_site: NDArray[np.bool_]) -> float:
    """ln of the Poisson rate of sites in the positives over that in controls of their strata."""
    positives, controls = (
        np.log1p(-(weights[has_site].sum() + 0.5) / (weights.sum() + 1))
        for weights in (sample.label, sample.control_odds)
    )
    return float(np.log(positives / controls))


def _chance(probabilities: Floats, triplets: NDArray[np.floating]) -> float:
    """The mean of exp(score) over words from the chain with these (4, 4, 4) counts."""
    pairs = triplets.sum(axis=2)
    state, transitions = pairs / pairs.sum(), triplets / pairs[..., None]
    for column in probabilities:
        state = (state[..., None] * transitions).sum(axis=0) * 4 * column
    return float(state.sum())
