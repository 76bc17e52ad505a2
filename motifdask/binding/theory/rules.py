"""The decision rule that each estimator ends with, given endless data from the other model."""

from math import log

import numpy as np

from motifdask.arraytypes import Floats
from motifdask.binding.theory.method import Method
from motifdask.binding.theory.models import FreeEnergyModel, WeightMatrixModel, reference_word
from motifdask.binding.theory.scores import WordScore, letter_indices
from motifdask.binding.theory.variance import EXACT

_NEWTON_STEPS = 200
_LONGEST_STEP = 4.0
# Newton's method squares the error, so the step that follows one this short is at rounding level.
_LAST_STEP = 1e-5


def bound_sites(model: FreeEnergyModel, method: Method = EXACT) -> tuple[float, Floats]:
    """q1 = P(Y = 1), and Theta_f[i, j] = P(X_i = j | Y = 1) of shape (w, 4); Zhou (29)."""
    first = np.maximum(method.moments(model.mass, model.score).first, np.finfo(float).tiny)
    return float(first[0].sum()), first / first.sum(axis=1, keepdims=True)


def wm_rule(model: FreeEnergyModel, method: Method = EXACT) -> WordScore:
    """The WM's limit under the FE model: log(q1 / q0) + log Theta_f(x) - log background(x)."""
    share, matrix = bound_sites(model, method)
    unbound = max(1 - share, np.finfo(float).eps)
    return WordScore.additive(np.log(matrix), log(share / unbound)) - model.mass


def wm_bias(model: FreeEnergyModel, reference: str, method: Method = EXACT) -> WordScore:
    """delta(x): the WM's limit less h(x), when the reference word's score is known.

    With independent letters its ``weights`` are delta_ij of Zhou (31). Under a Markov chain it is
    delta(x) of his appendix B.
    """
    bias = wm_rule(model, method) - model.score
    return WordScore(bias.steps - bias.terms(reference_word(model, reference))[:, None, None])


def fe_rule(model: WeightMatrixModel, method: Method = EXACT) -> WordScore:
    """The additive score that minimises the expected log-loss under the WM model.

    This is the limit of logistic regression. With a Markov background it is not Zhou's (25), the
    matrix's own log-odds, since the true discriminant is then not additive.
    """
    score = model.as_free_energy().score
    gradient, hessian = _loss_derivatives(model, score, method)
    for _ in range(_NEWTON_STEPS):
        step = _newton_step(gradient, hessian)
        length = np.abs(step).max()
        if length < _LAST_STEP:
            return score + WordScore.additive(step)
        step *= min(1.0, _LONGEST_STEP / length)
        descent = -gradient @ step.ravel()
        # The loss is convex, so a step has gone too far only if the slope has turned steeply up.
        while True:
            trial = score + WordScore.additive(step)
            gradient, hessian = _loss_derivatives(model, trial, method)
            if gradient @ step.ravel() <= descent / 2 or np.abs(step).max() < _LAST_STEP:
                break
            step, descent = step / 2, descent / 2
        score = trial
    raise np.linalg.LinAlgError("Newton's method did not converge.")


def _newton_step(gradient: Floats, hessian: Floats) -> Floats:
    """The change in the (w, 4) weights. Those of the first position carry the constant."""
    diagonal = hessian.diagonal()
    if not diagonal.min() > 0:
        raise np.linalg.LinAlgError("The Hessian is singular.")
    # Each later position's commonest letter stays put, which makes the step unique.
    free = np.ones(len(gradient), bool)
    free[letter_indices(diagonal.reshape(-1, 4).argmax(axis=1))[1:]] = False
    scale, step = diagonal[free] ** -0.5, np.zeros(len(gradient))
    scaled = hessian[free][:, free] * scale * scale[:, None]
    step[free] = -scale * np.linalg.solve(scaled, scale * gradient[free])
    return step.reshape(-1, 4)


def _loss_derivatives(
    model: WeightMatrixModel, score: WordScore, method: Method
) -> tuple[Floats, Floats]:
    unbound = method.moments(model.mass, score)
    bound = method.moments(model.site_mass, -score)
    return (unbound.first - bound.first).ravel(), unbound.second + bound.second
