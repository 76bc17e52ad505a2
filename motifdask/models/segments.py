"""Sequences, or segments of them, placed by their distance from each sequence's centre."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from motifdask.core.alphabet import Codes
from motifdask.core.sequences import Sequences

Singles = NDArray[np.float32]

BIN_PLACES = np.arange(-64, 65) / 64
"""Where each bin of a profile lies: -1 and 1 are the ends of a typical sequence, and beyond."""


class Segments(NamedTuple):
    """As the kernels take them. A shift is twice a segment's start, less its sequence's length."""

    codes: Codes
    offsets: NDArray[np.int64]
    shifts: NDArray[np.int64]

    @classmethod
    def whole(cls, sequences: Sequences) -> "Segments":
        """Each sequence as one segment."""
        return cls(sequences.codes, sequences.offsets, -sequences.lengths)


class Target(NamedTuple):
    """What a model learns: ``values`` are 1 and 0 for classes, or else measurements."""

    values: NDArray[np.float64]
    is_signal: bool

    def take(self, rows: Any) -> "Target":
        """The target of some rows."""
        return Target(self.values[rows], self.is_signal)

    @property
    def weights(self) -> NDArray[np.float64]:
        """Each row's weight, of mean 1. Both classes weigh the same in all."""
        if self.is_signal:
            return np.ones(len(self.values))
        share = self.values.mean()
        return 0.5 / np.where(self.values == 1, share, 1 - share)

    @property
    def standard(self) -> NDArray[np.float64]:
        """The values with a weighted mean of 0 and variance of 1."""
        if self.is_signal:
            return (self.values - self.values.mean()) / (self.values.std() or 1)
        return 2 * self.values - 1


def tents(places: NDArray[np.float64], knots: int) -> Singles:
    """The (places, knots) weights that interpolate between knots spread evenly from 0 to 1."""
    apart = np.abs(places[:, None] * (knots - 1) - np.arange(knots))
    return np.maximum(1 - apart, 0).astype(np.float32)
