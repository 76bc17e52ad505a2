"""What DNA looks like where there is no site."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class Background:
    """Independent letters, or a stationary first-order Markov chain.

    ``frequencies`` has shape (4,) and is the chain's stationary distribution.
    ``transitions[a, b]`` is P(next letter b | letter a), and None for independent letters.
    """

    frequencies: NDArray[np.float64]
    transitions: NDArray[np.float64] | None = None

    @classmethod
    def iid(cls, weights: ArrayLike) -> Self:
        frequencies = np.asarray(weights, np.float64)
        return cls(frequencies / frequencies.sum())

    @classmethod
    def markov(cls, pair_counts: ArrayLike) -> Self:
        """The chain fitted to a (4, 4) table of adjacent letters."""
        counts = np.asarray(pair_counts, np.float64)
        transitions = counts / counts.sum(axis=1, keepdims=True)
        # The stationary vector solves x (I - T + 1) = 1.
        return cls(np.linalg.solve((np.eye(4) - transitions + 1).T, np.ones(4)), transitions)


UNIFORM = Background.iid(np.ones(4))
