"""Compiled loops for expectations over a chain of letters.

Complex vectors over the quadrature's nodes are held as (2, nodes) arrays, real part first, so
that the innermost loops vectorise.
"""

from functools import partial

import numpy as np

from motifdask.compiled import inlined, kernel

_LARGEST_FREQUENCY = 12.0  # 1 / sin(pi s) has fallen to 1e-16 there.
_ALIASING_NATS = 32.0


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


@inlined
def _choose_contour(mass: np.ndarray, score: np.ndarray) -> tuple[float, float]:
    """The contour's real part, and the spacing of its nodes."""
    tilts, sizes = np.empty(9), np.empty(9)
    for t in range(9):
        tilts[t] = t / 8
    log_generating(mass, score, tilts, sizes)
    best = 4
    for t in range(1, 8):
        # A contour near a pole needs more nodes, so it must earn its place.
        if sizes[t] + 1.5 * abs(t - 4) < sizes[best] + 1.5 * abs(best - 4):
            best = t
    # The rule adds copies of the sigmoid, shifted by its period. Rare letters feel them most.
    rarest = 0.0
    for i in range(len(score)):
        for a in range(4):
            for b in range(4):
                rarest = max(rarest, score[i, 0, a] - score[i, 0, b])
    margin, tilt = _ALIASING_NATS + rarest - sizes[best], tilts[best]
    return tilt, 2 * np.pi / max((margin + sizes[0]) / tilt, (margin + sizes[8]) / (1 - tilt))


@kernel
def contour_moments(
    mass: np.ndarray, score: np.ndarray, first: np.ndarray, second: np.ndarray
) -> None:
    """Fill ``Moments`` by the trapezoid rule over the nodes s = tilt + i n spacing."""
    tilt, spacing = _choose_contour(mass, score)
    width, nodes = len(score), int(_LARGEST_FREQUENCY / spacing) + 1

    # factors[i, b] = exp(s (weight - top)), which cannot overflow; the rule restores the tops.
    steps, factors, tops = np.empty((width, 4, 4)), np.empty((width, 4, 2, nodes)), 0.0
    for i in range(width):
        top = max(score[i, 0, 0], score[i, 0, 1], score[i, 0, 2], score[i, 0, 3])
        tops += top
        for b in range(4):
            for a in range(4):
                steps[i, a, b] = np.exp(mass[i, a, b])
            weight = score[i, 0, b] - top
            x, y = np.exp(tilt * weight), 0.0
            cosine, sine = np.cos(spacing * weight), np.sin(spacing * weight)
            for n in range(nodes):
                factors[i, b, 0, n], factors[i, b, 1, n] = x, y
                x, y = x * cosine - y * sine, x * sine + y * cosine

    # rest[i, b] sums over the letters from position i on, given that letter i is b.
    rest, ahead = np.empty((width + 1, 4, 2, nodes)), np.empty((width + 1, 4, 2, nodes))
    step, sums = np.empty((4, 4)), np.empty(4)
    for n in range(nodes):
        node = complex(tilt, n * spacing)
        # Every node but the first stands for its conjugate too.
        rule = (spacing if n else spacing / 2) * np.exp(node * tops) / np.sin(np.pi * node)
        for b in range(4):
            rest[width, b, 0, n], rest[width, b, 1, n] = rule.real, rule.imag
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
