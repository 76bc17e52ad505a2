"""The gapped k-mer classifier, in time and memory linear in the input.

Two l-mers with m mismatches share C(l - m, k) gapped k-mers (Ghandi et al. 2014). That depends only
on their XOR, so the Walsh-Hadamard transform of a table of all l-mers diagonalises the kernel, and
a product with the kernel matrix needs no matrix.
"""

from collections.abc import Callable
from dataclasses import astuple, dataclass
from functools import cache
from math import comb
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from motifdask.arraytypes import Floats
from motifdask.core.alphabet import unpack_words
from motifdask.core.sequences import Sequences
from motifdask.models.self_similarity import self_similarities

Table = NDArray[np.float32]

RIDGE = 0.5
TOLERANCE = 1e-2
_MAX_STEPS = 100
_BLOCK_LETTERS = 6
# Past this many bases in one sequence, a transform is quicker than comparing all pairs.
_MAX_PAIRED = 1 << 14


@dataclass(frozen=True)
class GappedKernel:
    """Words of ``length`` letters, of which ``informative`` count and up to four are gaps.

    K(x, y) is the sum of C(length - mismatches, informative) over every window of x and every
    window of y (and of its reverse complement, with ``both_strands``), divided by the norms of x
    and y. Windows with a letter outside ACGT are skipped.
    """

    both_strands: bool = True
    length: int = 11
    informative: int = 7

    def __post_init__(self) -> None:
        if not (_BLOCK_LETTERS <= self.length <= 11 and 0 <= self.length - self.informative <= 4):
            raise ValueError(f"{self} needs a length of 6 to 11, with at most 4 gaps")


class GappedModel(NamedTuple):
    """score = intercept + (sum of ``weights`` over a sequence's forward l-mers) / its norm.

    ``weights`` has shape (4^l,), in alphabetical order.
    """

    weights: Table
    intercept: float


class _Lmers(NamedTuple):
    ranks: NDArray[np.uint32]  # (strands, windows)
    bounds: NDArray[np.int64]


def count_lmers(sequences: Sequences, kernel: GappedKernel) -> NDArray[np.int64]:
    """How many windows of each sequence the kernel reads."""
    return np.diff(_list_lmers(sequences, kernel).bounds)


def sequence_norms(sequences: Sequences, kernel: GappedKernel) -> Floats:
    """The root of each sequence's raw kernel with itself; 1 for a sequence without an l-mer."""
    squares, lengths = np.zeros(len(sequences)), sequences.lengths
    paired = np.flatnonzero((lengths >= kernel.length) & (lengths <= _MAX_PAIRED))
    squares[paired] = self_similarities(sequences, paired, *astuple(kernel))
    for row in np.flatnonzero(lengths > _MAX_PAIRED).tolist():
        alone = _list_lmers(sequences.rows(row, row + 1), kernel)
        table = _lmer_weights(alone, np.ones(1), kernel, np.empty(4**kernel.length, np.float32))
        squares[row] = _sum_weights(alone, table)[0]
    return np.sqrt(np.maximum(squares, 1))


def fit_gapped(
    sequences: Sequences,
    label: NDArray[np.integer],
    norms: Floats,
    kernel: GappedKernel,
    tolerance: float = TOLERANCE,
) -> GappedModel:
    """Kernel ridge regression of the labels, coded -1 and 1, with both classes weighing the same.

    Conjugate gradients solve (K + R) a + b = y subject to sum(a) = 0, until the residual has
    shrunk by ``tolerance``. R is diagonal: ``RIDGE`` times twice the share of the row's class.
    """
    lmers = _list_lmers(sequences, kernel)
    table = np.empty(4**kernel.length, np.float32)
    ridge = RIDGE * 2 * np.where(label == 1, label.mean(), 1 - label.mean())

    def multiply(values: Floats) -> Floats:
        return _sum_weights(lmers, _lmer_weights(lmers, values / norms, kernel, table)) / norms

    dual, intercept = solve_ridge(multiply, 2.0 * label - 1, ridge, tolerance)
    return GappedModel(_lmer_weights(lmers, dual / norms, kernel, table), intercept)


def solve_ridge(
    multiply: Callable[[Floats], Floats], goals: Floats, ridge: Floats, tolerance: float
) -> tuple[Floats, float]:
    """The a and b of (K + diag(ridge)) a + b = goals with sum(a) = 0, by conjugate gradients.

    ``multiply`` gives the product of K and a vector.
    """
    dual, misfit = np.zeros(len(goals)), goals.copy()
    direction = misfit - misfit.mean()
    error = np.square(direction).sum()
    goal = error * tolerance**2
    for _ in range(_MAX_STEPS):
        if error <= goal:
            break
        image = multiply(direction) + ridge * direction
        step = error / (direction * image).sum()
        dual += step * direction
        misfit -= step * image
        residual = misfit - misfit.mean()
        error, previous = np.square(residual).sum(), error
        direction = residual + error / previous * direction
    return dual, float(misfit.mean())


def gapped_scores(
    sequences: Sequences, norms: Floats, model: GappedModel, kernel: GappedKernel
) -> Floats:
    """The model's score for each sequence: near 1 for a positive and near -1 for a control."""
    from motifdask.models._gapped_kernels import sum_weights

    sums = np.empty(len(sequences))
    sum_weights(sequences.codes, sequences.offsets, kernel.length, model.weights, sums)
    return sums / norms + model.intercept


def _list_lmers(sequences: Sequences, kernel: GappedKernel) -> _Lmers:
    from motifdask.models._gapped_kernels import list_lmers

    ranks = np.empty((1 + kernel.both_strands, len(sequences.codes)), np.uint32)
    bounds = np.zeros(len(sequences) + 1, np.int64)
    list_lmers(sequences.codes, sequences.offsets, kernel.length, ranks, bounds)
    return _Lmers(ranks, bounds)


def _lmer_weights(lmers: _Lmers, values: Floats, kernel: GappedKernel, table: Table) -> Table:
    """Fill ``table`` with each l-mer's kernel against the sequences, weighted by ``values``."""
    from motifdask.models._gapped_kernels import scatter

    table.fill(0)
    for strand in lmers.ranks:
        scatter(strand, lmers.bounds, values.astype(np.float32), table)
    return spread_to_neighbours(table, kernel)


def spread_to_neighbours(table: Table, kernel: GappedKernel) -> Table:
    """Give each l-mer, in place, the sum of all entries times the gapped k-mers that they share."""
    from motifdask.models._gapped_kernels import convolve

    convolve(table, *_spectrum(kernel), np.empty(4**_BLOCK_LETTERS, np.float32))
    return table


def _sum_weights(lmers: _Lmers, table: Table) -> Floats:
    from motifdask.models._gapped_kernels import gather

    sums = np.empty(len(lmers.bounds) - 1)
    gather(lmers.ranks[0], lmers.bounds, table, sums)
    return sums


@cache
def _spectrum(kernel: GappedKernel) -> tuple[NDArray[np.int64], Table]:
    """The order of each block of the table, and the gains within a block of each order.

    A Walsh function's order j is the number of letters on which it depends. Its eigenvalue is
    4^(l - k) C(l - j, l - k), and two transforms multiply by 4^l.
    """
    leading = kernel.length - _BLOCK_LETTERS
    blocks, within = (
        np.count_nonzero(unpack_words(np.arange(4**letters), letters), axis=1)
        for letters in (leading, _BLOCK_LETTERS)
    )
    gaps = kernel.length - kernel.informative
    gains = np.array([comb(kernel.length - j, gaps) for j in range(kernel.length + 1)], np.float32)
    return blocks, gains[np.arange(leading + 1)[:, None] + within] / 4**kernel.informative
