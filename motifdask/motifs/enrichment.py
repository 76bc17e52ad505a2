"""Whether more positives than controls have a site, given the strata."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, log_ndtr

from motifdask.arraytypes import Floats

Integers = NDArray[np.integer]


def log_enrichment(has_site: NDArray[np.bool_], label: Integers, stratum: Integers) -> Floats:
    """ln P(at least as many positives have a site) when labels are permuted within strata.

    ``has_site`` has shape (motifs, rows), and strata are numbered from 0. The count is a sum of
    independent hypergeometric variables, so this is the one-sided exact Cochran-Mantel-Haenszel
    test, and Fisher's for one stratum. The tail comes from the saddlepoint of their exact
    generating function (Barndorff-Nielsen's form, with the second continuity correction of Daniels
    1987), which keeps its relative accuracy however small p is.
    """
    from motifdask.motifs._tail_kernels import saddlepoints

    sizes = np.bincount(stratum)
    positives = np.bincount(stratum[label == 1], minlength=len(sizes))
    log_factorial = gammaln(np.arange(sizes.max(initial=0) + 1) + 1)
    cell = 2 * stratum.astype(np.int64) + label
    z, exact = np.full((2, len(has_site)), np.nan)
    saddlepoints(np.ascontiguousarray(has_site), cell, sizes, positives, log_factorial, z, exact)
    return np.where(np.isnan(z), exact, log_ndtr(-z))


def control_weights(label: Integers, stratum: Integers) -> Floats:
    """Weights under which each stratum's controls stand for its positives; 0 for positives."""
    positives = np.bincount(stratum, label)[stratum]
    return (1 - label) * positives / np.maximum(np.bincount(stratum)[stratum] - positives, 1)


def evidence(sums: NDArray[np.floating], totals: NDArray[np.floating]) -> Floats:
    """Half the G statistic of site against label, or 0 for depletion: roughly -ln p, and quick.

    The last axis of ``sums`` holds, over the rows with a site: the positives, the positives that
    their strata predict, and the rows. ``totals`` holds the same over all rows.
    """
    seen, expected, rows = np.moveaxis(sums.astype(np.float64), -1, 0)
    unseen, unexpected, others = np.moveaxis(totals - sums, -1, 0)
    observed = np.maximum([seen, rows - seen, unseen, others - unseen], 1e-9)
    predicted = np.maximum([expected, rows - expected, unexpected, others - unexpected], 1e-3)
    return (observed * np.log(observed / predicted)).sum(axis=0) * (seen > expected)
