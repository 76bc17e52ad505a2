"""A motif: how often each base was seen at each position of its sites."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from motifdask.dna.background import UNIFORM


@dataclass(frozen=True, eq=False)
class Motif:
    """``counts`` has shape (width, 4), in the order A, C, G, T, and may be fractional."""

    id: str
    name: str
    counts: NDArray[np.float64]

    @property
    def width(self) -> int:
        return len(self.counts)

    def probabilities(
        self, frequencies: NDArray[np.float64] = UNIFORM.frequencies, pseudocount: float = 1.0
    ) -> NDArray[np.float64]:
        """(count + a * background) / (total + a) at each position, for the pseudocount a."""
        totals = self.counts.sum(axis=1, keepdims=True)
        return (self.counts + pseudocount * frequencies) / (totals + pseudocount)

    def log_odds(
        self, frequencies: NDArray[np.float64] = UNIFORM.frequencies, pseudocount: float = 1.0
    ) -> NDArray[np.float64]:
        """Natural log of probability over background: Zhou's beta in (2)."""
        return np.log(self.probabilities(frequencies, pseudocount) / frequencies)

    def reverse_complement(self) -> "Motif":
        return replace(self, counts=self.counts[::-1, ::-1].copy())
