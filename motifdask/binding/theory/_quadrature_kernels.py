"""Compiled loops for expectations over a chain of letters.

Complex vectors over the quadrature's nodes are held as (2, nodes) arrays, real part first, so
that the innermost loops vectorise.
"""

from functools import partial

import numpy as np

from motifdask.compiled import kernel


@kernel
def log_generating(mass: np.ndarray, score: np.ndarray, tilts: np.ndarray, out: np.ndarray) -> None:
    """log of the sum over words of exp(mass + tilt * score), for each tilt."""
    ahead, behind = np.empty(4), np.empty(4)
    for t in range(len(tilts)):
        out[t] = 0.0
        for a in range(4):
            ahead[a] = 1.0
        for i in range(len(mass) - 1, -1, -1):
            top = -np.inf
            for a in range(4):
                behind[a], ahead[a] = ahead[a], 0.0
                for b in range(4):
                    top = max(top, mass[i, a, b] + tilts[t] * score[i, a, b])
            for a in range(4):
                for b in range(4):
                    ahead[a] += behind[b] * np.exp(mass[i, a, b] + tilts[t] * score[i, a, b] - top)
            out[t] += top
        out[t] += np.log(ahead[0])


@partial(kernel, fastmath={"reassoc", "contract"})
def _advance(
    states: np.ndarray,
    step: np.ndarray,
    factors: np.ndarray,
    rest: np.ndarray,
    out: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add a letter b: out[b] = mixed * factors[b], and sums[b] = Re(mixed . rest[b])."""
    for b in range(4):
        p0, p1, p2, p3 = step[0, b], step[1, b], step[2, b], step[3, b]
        total = 0.0
        for n in range(states.shape[2]):
            real = p0 * states[0, 0, n] + p1 * states[1, 0, n]
            real += p2 * states[2, 0, n] + p3 * states[3, 0, n]
            imaginary = p0 * states[0, 1, n] + p1 * states[1, 1, n]
            imaginary += p2 * states[2, 1, n] + p3 * states[3, 1, n]
            total += real * rest[b, 0, n] - imaginary * rest[b, 1, n]
            x, y = factors[b, 0, n], factors[b, 1, n]
            out[b, 0, n] = real * x - imaginary * y
            out[b, 1, n] = real * y + imaginary * x
        sums[b] = total


@kernel
def contour_moments(
    steps: np.ndarray,
    weights: np.ndarray,
    tilt: float,
    spacing: float,
    rule: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
) -> None:
    """Fill ``Moments`` from the nodes s = tilt + i n spacing, whose weights are ``rule``."""
    width, nodes = len(weights), rule.shape[1]
    factors = np.empty((width, 4, 2, nodes))
    for i in range(width):
        for b in range(4):
            x, y = np.exp(tilt * weights[i, b]), 0.0
            cosine, sine = np.cos(spacing * weights[i, b]), np.sin(spacing * weights[i, b])
            for n in range(nodes):
                factors[i, b, 0, n], factors[i, b, 1, n] = x, y
                x, y = x * cosine - y * sine, x * sine + y * cosine

    # rest[i, b] sums over the letters from position i on, given that letter i is b.
    rest, ahead = np.empty((width + 1, 4, 2, nodes)), np.empty((width + 1, 4, 2, nodes))
    step, sums = np.empty((4, 4)), np.empty(4)
    for b in range(4):
        for n in range(nodes):
            rest[width, b, 0, n], rest[width, b, 1, n] = rule[0, n], rule[1, n]
    for i in range(width - 1, -1, -1):
        for a in range(4):
            for b in range(4):
                step[b, a] = steps[i + 1, a, b] if i + 1 < width else 0.25
        _advance(rest[i + 1], step, factors[i], factors[i], rest[i], sums)

    # p (1 - p) is the derivative of p, so its integrand has one more factor s.
    for derivative in range(2):
        for b in range(4):
            for n in range(nodes):
                ahead[0, b, 0, n] = 0.25 * tilt if derivative else 0.25
                ahead[0, b, 1, n] = 0.25 * n * spacing if derivative else 0.0
        for i in range(width):
            _advance(ahead[i], steps[i], factors[i], rest[i], ahead[i + 1], sums)
            for b in range(4):
                if derivative:
                    second[4 * i + b, 4 * i + b] = sums[b]
                else:
                    first[i, b] = sums[b]

    states = np.empty((2, 4, 2, nodes))
    for i in range(width - 1):
        for a in range(4):
            for other in range(4):
                for b in range(4):
                    step[other, b] = steps[i + 1, a, b] if other == a else 0.0
            for k in range(i + 1, width):
                if k == i + 1:
                    _advance(ahead[k], step, factors[k], rest[k], states[k & 1], sums)
                else:
                    _advance(states[~k & 1], steps[k], factors[k], rest[k], states[k & 1], sums)
                for b in range(4):
                    second[4 * i + a, 4 * k + b] = second[4 * k + b, 4 * i + a] = sums[b]
