"""The ensemble's gapped k-mer member: a ridge regression that may favour a sequence's centre.

It has the kernel of ``models.gapped``, but divides by the root of a sequence's length, not by its
norm. So a score is a plain sum over windows, and repeats, which often tell the classes apart,
keep their weight.
"""

from math import comb
from typing import NamedTuple

import numpy as np

from motifdask.arraytypes import Floats
from motifdask.core.sequences import Sequences
from motifdask.models.gapped import GappedKernel, Table, solve_ridge, spread_to_neighbours
from motifdask.models.segments import BIN_PLACES, Segments, Target

LENGTH = GappedKernel().length
PROFILES = np.stack([np.ones_like(BIN_PLACES), np.exp(-((BIN_PLACES / 0.4) ** 2)) + 0.4])
"""The weight of a window in each bin: even, or highest at the centre. Their mean square is 1."""
PROFILES = (PROFILES / np.sqrt(np.square(PROFILES).mean(axis=1, keepdims=True))).astype(np.float32)

RIDGE = 1.0
_TOLERANCE = 0.03
_TRIAL = 9, 6, 0.1  # Length, informative letters and tolerance of the fits that choose a profile.


class WordFit(NamedTuple):
    """A fit in its dual form, which is far smaller than its table: a value for each sequence."""

    profile: int
    dual: Floats
    intercept: float


def fit_words(
    sequences: Sequences,
    target: Target,
    profile: int,
    typical: int,
    kernel: GappedKernel,
    tolerance: float = _TOLERANCE,
) -> WordFit:
    """Kernel ridge regression of the standardised target, with one of ``PROFILES``."""
    roots, segments = root_lengths(sequences), Segments.whole(sequences)

    def multiply(values: Floats) -> Floats:
        table = word_table(sequences, values / roots, profile, typical, kernel)
        return word_sums(segments, table, profile, typical) / roots

    dual, intercept = solve_ridge(multiply, target.standard, RIDGE / target.weights, tolerance)
    return WordFit(profile, dual / roots, intercept)


def choose_profile(
    sequences: Sequences, target: Target, trial: np.ndarray, typical: int, both_strands: bool
) -> int:
    """The profile whose quick fit to the other rows best predicts the ``trial`` rows."""
    kernel, rest = GappedKernel(both_strands, *_TRIAL[:2]), np.flatnonzero(~trial)
    training, testing = sequences.take(rest), sequences.take(np.flatnonzero(trial))
    errors = []
    for profile in range(len(PROFILES)):
        fit = fit_words(training, target.take(rest), profile, typical, kernel, _TRIAL[2])
        table = word_table(training, fit.dual, profile, typical, kernel)
        misfit = word_scores(testing, fit, table, typical) - target.standard[trial]
        errors.append(np.square(misfit) @ target.weights[trial])
    return int(np.argmin(errors))


def word_table(
    sequences: Sequences, dual: Floats, profile: int, typical: int, kernel: GappedKernel
) -> Table:
    """The weight of each l-mer, in alphabetical order."""
    from motifdask.models._network_kernels import spread_lmers

    table = np.zeros(4**kernel.length, np.float32)
    values = (dual / comb(kernel.length, kernel.informative)).astype(np.float32)
    shape = typical, kernel.length, kernel.both_strands, PROFILES[profile]
    spread_lmers(sequences.codes, sequences.offsets, *shape, values, table)
    return spread_to_neighbours(table, kernel)


def word_sums(segments: Segments, table: Table, profile: int, typical: int) -> Floats:
    """Each segment's sum of the weights of its l-mers."""
    from motifdask.models._network_kernels import sum_lmers

    sums, length = np.zeros(len(segments.shifts)), len(table).bit_length() // 2
    sum_lmers(*segments, typical, length, PROFILES[profile], table, sums)
    return sums


def word_scores(sequences: Sequences, fit: WordFit, table: Table, typical: int) -> Floats:
    """The estimate of the standardised target."""
    sums = word_sums(Segments.whole(sequences), table, fit.profile, typical)
    return sums / root_lengths(sequences) + fit.intercept


def root_lengths(sequences: Sequences) -> Floats:
    """The root of one more than each sequence's number of A, C, G and T."""
    others = np.flatnonzero(sequences.codes > 3)
    return np.sqrt(1 + sequences.lengths - np.diff(np.searchsorted(others, sequences.offsets)))
