"""The excess error at a finite sample size."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from motifdask.arraytypes import Floats
from motifdask.binding.theory.enumeration import Pass, score_blocks, variance_blocks
from motifdask.binding.theory.models import WeightMatrixModel
from motifdask.binding.theory.variance import fe_variance, wm_covariance

MAX_LEARNING_WIDTH = 12


def learning_curve(
    model: WeightMatrixModel, n_sites: Sequence[float], reference: str | None = None
) -> Floats:
    """The expected excess error of the WM (row 0) and FE (row 1) estimators, shape (2, sizes).

    Zhou (18): the sum over words of |P(Y = 1, x) - P(Y = 0, x)| Phi(-sqrt(n h(x)^2 / V(x))), for
    samples of n = n_sites (1 + odds) words. It takes the estimated scores to be normal, which
    holds only once every base is expected a few times at every position of the sites.
    """
    forms = wm_covariance(model), fe_variance(model, reference)
    sizes = np.asarray(n_sites, np.float64) / model.site_share
    every_word = Pass(model.width, partial(_excess, model, forms, sizes), 2 * len(sizes))
    return every_word.in_turn().reshape(2, -1)


def _excess(
    model: WeightMatrixModel, forms: Sequence[Floats], sizes: Floats, chunk: range
) -> Floats:
    from scipy.special import ndtr

    sums = np.zeros((len(forms), len(sizes)))
    blocks = [score_blocks(model.mass, chunk, True), score_blocks(model.score, chunk)]
    blocks += [variance_blocks(form, chunk) for form in forms]
    for mass, h, *variances in zip(*blocks, strict=True):
        cost = mass * np.abs(np.expm1(h))
        for which, variance in enumerate(variances):
            # The floor is for a reference word, whose variance is zero.
            distance = np.abs(h) / np.sqrt(np.maximum(variance, 1e-30))
            sums[which] += ndtr(-np.sqrt(sizes)[:, None] * distance) @ cost
    return sums.ravel()
