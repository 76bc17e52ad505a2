"""The error rates that remain with endless data (Zhou, Theorem 2)."""

from functools import partial
from math import nan
from typing import NamedTuple

import numpy as np

from motifdask.binding.theory.choice import AUTO, EXACT_LIMITS_WIDTH, Auto, solve
from motifdask.binding.theory.method import Estimate, Method
from motifdask.binding.theory.models import Model, WeightMatrixModel
from motifdask.binding.theory.rules import fe_rule, wm_bias, wm_rule
from motifdask.binding.theory.scores import WordScore
from motifdask.binding.theory.variance import TOO_SHARP
from motifdask.errors import check_range

MAX_OFFSET = 10.0


class Limits(NamedTuple):
    """A row of the ``limits`` table. ``reason`` says why a figure is NaN, or is empty."""

    method: str
    truth: str
    background: str
    ideal_error: float
    wm_excess: float
    fe_excess: float
    fe_excess_paper: float
    stderr: float
    excess_stderr: float
    reason: str


def limits(
    model: Model,
    reference: str | None = None,
    offset: float = 0.0,
    method: Method | Auto = AUTO,
) -> Limits:
    """The ideal error rate R*, and by how much each estimator's limit exceeds it.

    R* is the sum over words of min(P(Y = 0, x), P(Y = 1, x)): Zhou (16), (27) and (34). A rule's
    excess is the sum of |P(Y = 1, x) - P(Y = 0, x)| over the words where its sign is not that of
    h: his (20). The rules are:

    - ``wm_excess``: h itself under the WM model, and ``wm_rule`` under the FE model. With a
      ``reference`` word it is h + ``wm_bias``, which gives (33) and (35).
    - ``fe_excess``: ``fe_rule`` under the WM model, and h itself under the FE model.
    - ``fe_excess_paper``: the matrix's log-odds (25) under the WM model, which gives (26).

    ``offset`` is an error in the constant term (section 3.5). It shifts every rule but that of
    ``fe_excess``, whose constant is estimated.
    """
    check_range("offset", offset, -MAX_OFFSET, MAX_OFFSET)
    compute = partial(_limits, model, reference, offset)
    return solve(compute, method, model.width <= EXACT_LIMITS_WIDTH)


def excess_error(model: Model, rule: WordScore, method: Method | Auto = AUTO) -> Estimate:
    """Zhou (20) for any rule that predicts a site where rule(x) >= 0."""
    narrow = model.width <= EXACT_LIMITS_WIDTH
    return solve(lambda chosen: chosen.errors(model, [rule])[1], method, narrow)


def _limits(model: Model, reference: str | None, offset: float, method: Method) -> Limits:
    markov = model.background.transitions is not None
    # Only the rules that differ from h need a sum.
    rules: dict[str, WordScore] = {}
    if offset:
        rules["wm"] = rules["paper"] = model.score + offset
    excess = dict.fromkeys(("wm", "fe", "paper"), Estimate(0.0))
    reason = ""
    if not isinstance(model, WeightMatrixModel):
        if reference is None:
            rules["wm"] = wm_rule(model, method) + offset
        else:
            rules["wm"] = model.score + wm_bias(model, reference, method) + offset
    elif markov:
        rules["paper"] = model.as_free_energy().score + offset
        try:
            rules["fe"] = fe_rule(model, method)
        except np.linalg.LinAlgError:
            excess["fe"], reason = Estimate(nan), TOO_SHARP
    distinct = list(dict.fromkeys(rules.values()))
    ideal, *sums = method.errors(model, distinct)
    excess |= {name: sums[distinct.index(rule)] for name, rule in rules.items()}
    excess_stderr = max(estimate.stderr for estimate in excess.values())
    return Limits(
        method=method.name,
        truth="wm" if isinstance(model, WeightMatrixModel) else "fe",
        background="markov" if markov else "iid",
        ideal_error=ideal.value,
        wm_excess=excess["wm"].value,
        fe_excess=excess["fe"].value,
        fe_excess_paper=excess["paper"].value,
        stderr=max(ideal.stderr, excess_stderr),
        excess_stderr=excess_stderr,
        reason=reason,
    )
