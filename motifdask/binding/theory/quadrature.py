"""Logistic expectations over all words of any width, by one contour integral."""

import numpy as np

from motifdask.arraytypes import Floats
from motifdask.binding.theory.method import Moments
from motifdask.binding.theory.scores import WordScore


def log_generating(mass: WordScore, score: WordScore, tilts: Floats) -> Floats:
    """log of the sum over words of exp(mass(x) + t score(x)), for each t in ``tilts``."""
    from motifdask.binding.theory import _quadrature_kernels as kernels

    out = np.empty(len(tilts))
    kernels.log_generating(mass.steps, score.steps, tilts, out)
    return out + mass.constant + tilts * score.constant


def logistic_moments(mass: WordScore, score: WordScore) -> Moments:
    """``Moments`` of an additive score, to near rounding error.

    For 0 < c < 1, sigmoid(h) is the integral of exp(s h) pi / sin(pi s) ds / (2 pi i) along
    Re s = c, and the sum of mass(x) exp(s h(x)) over words is a product of 4 x 4 matrices. The
    trapezoid rule converges geometrically. c is put where the integrand is small, since what it
    exceeds the answer by is lost to cancellation.
    """
    from motifdask.binding.theory import _quadrature_kernels as kernels

    size = 4 * score.width
    moments = Moments(np.empty((score.width, 4)), np.zeros((size, size)))
    kernels.contour_moments(mass.table, score.table, *moments)
    return moments
