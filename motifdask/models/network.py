"""A small neural network whose first layer is a set of motifs.

Each filter sums Boltzmann weights over a sequence's windows, on both strands, with a learned
preference for places. One hidden layer then combines the filters with the sequence's composition.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from motifdask.arraytypes import Floats
from motifdask.core.alphabet import pack_words, reverse_complement, unpack_words
from motifdask.models.segments import BIN_PLACES, Segments, Singles, tents

STRONG_SITES, STRONG_GAIN = np.float32(20), np.float32(3)
"""A filter's second feature answers only to sums past this, which strong sites alone reach."""

_ZONES = tents((BIN_PLACES + 1) / 2, 7)
_MOST_FEATURE = 24


@dataclass(frozen=True)
class Network:
    """score = output . max(0, features @ hidden + biases), where the last unit is not rectified.

    Attributes
    ----------
    filters : array of shape (filters, 18, 4)
        Log odds of each base.
    profile : array of shape (129, 2 * filters)
        The weight of a window in each bin along a typical sequence: forward strand, then reverse.
    centres, scales
        Standardise the features: two for each filter, then those of ``composition_features``.
    hidden, biases, output
        The layers.
    """

    filters: Singles
    profile: Singles
    centres: Singles
    scales: Singles
    hidden: Singles
    biases: Singles
    output: Singles

    def occupancy(self, segments: Segments, typical: int) -> Singles:
        """Each filter's summed weights, of shape (segments, filters)."""
        totals, _ = pool(segments, typical, triplet_table(self.filters), self.profile)
        return np.add(*np.hsplit(totals, 2))

    def features(self, occupancy: Singles, composition: Singles) -> Singles:
        """The standardised input of the hidden layer."""
        features = np.hstack([occupancy_features(occupancy), composition])
        return np.clip((features - self.centres) * self.scales, -_MOST_FEATURE, _MOST_FEATURE)

    def scores(self, occupancy: Singles, composition: Singles) -> Floats:
        """Log odds for classes, or the signal in standard deviations."""
        from motifdask.models._network_kernels import apply_layers

        scores, features = np.empty(len(occupancy)), self.features(occupancy, composition)
        apply_layers(features, self.hidden, self.biases, self.output, scores)
        return scores

    def slopes(self, features: Singles) -> Singles:
        """The derivative of each row's score by each of its features."""
        active = features @ self.hidden + self.biases > 0
        active[:, -1] = True
        return (active * self.output) @ self.hidden.T


def triplet_table(filters: Singles) -> Singles:
    """The weight of every three letters in every three columns. An N has a column's mean score."""
    from motifdask.models._network_kernels import WIDTH, triplet_products

    lanes = np.concatenate([filters, filters[:, ::-1, ::-1]]).transpose(1, 2, 0)
    factors = np.empty((WIDTH, 5, lanes.shape[2]), np.float32)
    factors[:, :4] = lanes
    factors[:, 4] = factors[:, :4].mean(axis=1)
    table = np.empty((WIDTH // 3, 125, lanes.shape[2]), np.float32)
    triplet_products(np.exp(factors), table)
    return table


def pool(
    segments: Segments,
    typical: int,
    table: Singles,
    profile: Singles,
    uniforms: Singles | None = None,
) -> tuple[Singles, np.ndarray]:
    """Each lane's summed weights and, given a uniform number for each base, a window drawn."""
    from motifdask.models import _network_kernels as kernels

    totals = np.empty((len(segments.shifts), table.shape[2]), np.float32)
    picks = np.empty((0, 0) if uniforms is None else totals.shape, np.int32)
    uniforms = np.empty(0, np.float32) if uniforms is None else uniforms
    if len(totals):
        kernels.pool(*segments, typical, table, profile, totals, uniforms, picks)
    return totals, picks


def occupancy_features(occupancy: Singles) -> Singles:
    """For all filters log(1 + sum), and then the like for strong sites."""
    return np.hstack([np.log1p(occupancy), STRONG_GAIN * np.log1p(occupancy / STRONG_SITES)])


def composition_counts(segments: Segments, typical: int) -> Floats:
    """Counts of short words, and of weak and strong bases by zone. They add up over segments."""
    from motifdask.models._network_kernels import WORD_COLUMNS, count_composition

    counts = np.zeros((len(segments.shifts), WORD_COLUMNS + 2 * _ZONES.shape[1]))
    count_composition(*segments, typical, _ZONES, counts)
    return counts


def known_bases(counts: Floats) -> Floats:
    """From ``composition_counts``, how many of each sequence's bases are A, C, G or T."""
    return counts[:, :4].sum(axis=1)


def composition_features(counts: Floats, both_strands: bool) -> Singles:
    """Root frequencies of words of 1 to 3 bases, GC by zone and its spread, and log length."""
    mirrors = _mirror_words()
    words, (weak, strong) = counts[:, : len(mirrors)], np.hsplit(counts[:, len(mirrors) :], 2)
    known = known_bases(counts)[:, None] + 1
    # A zone that a short or masked sequence hardly reaches takes the whole sequence's GC.
    gc = (strong + (counts[:, 1:2] + counts[:, 2:3] + 0.5) / known) / (weak + strong + 1)
    spread = gc.std(axis=1, keepdims=True)
    if both_strands:
        words = (words + words[:, mirrors])[:, np.arange(len(mirrors)) <= mirrors]
        gc = (gc + gc[:, ::-1])[:, : (gc.shape[1] + 1) // 2]
    return np.hstack([np.sqrt(words / known), gc, spread, np.log(known)], dtype=np.float32)


def composition_scales(features: Singles, both_strands: bool) -> Singles:
    """What standardises ``composition_features``. The 3-mers, being many, weigh half."""
    # A feature that hardly varies in training must not be blown up when it does later.
    spreads = np.maximum(features.std(axis=0), 0.005)
    spreads[-1] = max(spreads[-1], 0.5)
    scales = 2 / spreads
    scales[slice(12, 44) if both_strands else slice(20, 84)] /= 2
    return scales


@cache
def _mirror_words() -> np.ndarray:
    """The column of each counted word's reverse complement."""
    words = (unpack_words(np.arange(4**k), k) for k in (1, 2, 3))
    ranks = (pack_words(reverse_complement(own)) for own in words)
    return np.concatenate([first + own for first, own in zip((0, 4, 20), ranks, strict=True)])
