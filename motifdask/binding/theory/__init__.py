"""Zhou's theory of the weight matrix (WM) and free energy (FE) models of binding.

Q. Zhou, "On weight matrix and free energy models for sequence motif detection", Journal of
Computational Biology. Numbers in brackets are his equations.
"""

from motifdask.binding.theory.choice import Auto
from motifdask.binding.theory.enumeration import Enumeration
from motifdask.binding.theory.errors import Limits, excess_error, limits
from motifdask.binding.theory.exact import Exact
from motifdask.binding.theory.learning import learning_curve
from motifdask.binding.theory.models import FreeEnergyModel, WeightMatrixModel
from motifdask.binding.theory.rates import Efficiency, convergence_rate, efficiency
from motifdask.binding.theory.rules import bound_sites, fe_rule, wm_bias, wm_rule
from motifdask.binding.theory.sampling import Sampling
from motifdask.binding.theory.scores import WordScore
from motifdask.binding.theory.variance import (
    fe_covariance,
    fe_variance,
    fisher_information,
    information_loss_bound,
    wm_covariance,
    word_variance,
)

__all__ = [
    "Auto",
    "Efficiency",
    "Enumeration",
    "Exact",
    "FreeEnergyModel",
    "Limits",
    "Sampling",
    "WeightMatrixModel",
    "WordScore",
    "bound_sites",
    "convergence_rate",
    "efficiency",
    "excess_error",
    "fe_covariance",
    "fe_rule",
    "fe_variance",
    "fisher_information",
    "information_loss_bound",
    "learning_curve",
    "limits",
    "wm_bias",
    "wm_covariance",
    "wm_rule",
    "word_variance",
]
