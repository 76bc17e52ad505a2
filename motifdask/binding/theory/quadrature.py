"""Logistic expectations over all words of any width, by one contour integral."""

import numpy as np

from motifdask.binding.theory.method import Moments
from motifdask.binding.theory.scores import Floats, WordScore

_TILTS = np.linspace(0, 1, 9)
_LARGEST_FREQUENCY = 12.0  # 1 / sin(pi s) has fallen to 1e-16 there.
_ALIASING_NATS = 32.0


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

    sizes = log_generating(mass, score, _TILTS)
    # A contour near a pole needs more nodes, so it must earn its place.
    best = 1 + int(np.argmin((sizes + 12 * np.abs(_TILTS - 0.5))[1:-1]))
    tilt, tops = _TILTS[best], score.weights.max(axis=1, keepdims=True)
    weights = score.weights - tops
    # The rule adds copies of the sigmoid, shifted by the period. Rare letters feel them most.
    margin = _ALIASING_NATS - weights.min() - sizes[best]
    period = max((margin + sizes[0]) / tilt, (margin + sizes[-1]) / (1 - tilt))
    spacing = 2 * np.pi / period
    nodes = tilt + 1j * np.arange(0, _LARGEST_FREQUENCY, spacing)
    rule = np.exp(nodes * (tops.sum() + score.constant) + mass.constant) / np.sin(np.pi * nodes)
    rule[0] /= 2  # Every other node stands for its conjugate too.
    moments = Moments(np.empty_like(weights), np.zeros((weights.size, weights.size)))
    parts = spacing * np.array([rule.real, rule.imag])
    kernels.contour_moments(np.exp(mass.steps), weights, tilt, spacing, parts, *moments)
    return moments
