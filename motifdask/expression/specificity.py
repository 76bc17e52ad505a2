"""Which genes are specific to a few tissues, and which are expressed broadly (Rao, IV-A1)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from motifdask.arraytypes import Floats


@dataclass(frozen=True)
class Specificity:
    """``high`` has shape (genes, tissues); the rest have one entry for each gene."""

    high: NDArray[np.bool_]
    specific: NDArray[np.bool_]
    broad: NDArray[np.bool_]
    tau: Floats


def mean_of_known(values: Floats, axis: int) -> Floats:
    """The mean of the values that are not NaN, and NaN where there are none."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis=axis) / (~np.isnan(values)).sum(axis=axis)


def average_replicates(values: Floats, tissue_of_sample: NDArray[np.integer]) -> Floats:
    """(genes, samples) to (genes, tissues). Sorting first makes the sum ignore sample order."""
    tissues = range(tissue_of_sample.max() + 1)
    means = [mean_of_known(np.sort(values[:, tissue_of_sample == t], axis=1), 1) for t in tissues]
    return np.stack(means, axis=1)


def classify_genes(
    expression: Floats, fold: float = 2.0, max_tissues: int = 3, broad_share: float = 0.88
) -> Specificity:
    """Apply Rao's rule to a (genes, tissues) array on a linear scale.

    Gene g is high in tissue t if x_gt > 0 and x_gt >= fold * median over genes of x_.t. It is broad
    if high in ``broad_share`` of the tissues or more, and otherwise specific if high in 1 to
    ``max_tissues``. NaN is unknown: a gene gets a label only if no value there could change it.
    """
    high = (expression >= fold * np.nanmedian(expression, axis=0)) & (expression > 0)
    at_least = high.sum(axis=1)
    at_most = at_least + np.isnan(expression).sum(axis=1)
    needed = np.ceil(broad_share * expression.shape[1] - 1e-9)
    specific = (at_least >= 1) & (at_most <= min(max_tissues, needed - 1))
    return Specificity(high, specific, at_least >= needed, tau(expression))


def tau(expression: Floats) -> Floats:
    """Yanai's index, sum_t (1 - x_t / max x) / (T - 1), over each gene's T known tissues.

    It is 0 for even expression, 1 for a single tissue, and NaN for a silent gene.
    """
    with np.errstate(invalid="ignore", divide="ignore"):
        shortfall = 1 - expression / np.fmax.reduce(expression, axis=1, keepdims=True)
        known = (~np.isnan(shortfall)).sum(axis=1)
        return np.where(known > 1, np.nansum(shortfall, axis=1) / (known - 1), np.nan)
