"""Growing a word into a weight matrix of the width that its sites support."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit, softmax

from motifdask.arraytypes import Floats
from motifdask.motifs.sample import MAX_WIDTH, BestSites, Cut, Sample

MIN_WIDTH = 6
# A column pays for itself with this chi-square (3 degrees of freedom) and this many nats.
_COLUMN_CHI2 = 20.0
_COLUMN_NATS = 0.02
_SEED_DOUBT = 0.3
_PRIOR_SITES = 2.0
_PRIOR_SHARE = 0.01
_MIN_GAIN = 1.002
# In nats: a site this far under the threshold counts half, and one this much further, not at all.
_LENIENCE = 1.0
_NEGLIGIBLE = 5.0
_POLISH_SCANS = 12
_RIDGE = 5.0
_RIDGE_PER_SITE = 0.01


class Candidate(NamedTuple):
    """``probabilities`` has shape (w, 4). ``cut`` is a threshold for its ``weights``."""

    probabilities: Floats
    cut: Cut
    sites: BestSites

    @property
    def weights(self) -> Floats:
        return np.log(4 * self.probabilities)


def assess(sample: Sample, probabilities: Floats) -> Candidate:
    sites = sample.best_sites(np.log(4 * probabilities))
    return Candidate(probabilities, sample.best_cut(sites.scores), sites)


def sprout(sample: Sample, word: Floats) -> Candidate:
    """A seed as a matrix that forgives a mismatch."""
    return assess(sample, (1 - _SEED_DOUBT) * word + _SEED_DOUBT / 4)


def refine(sample: Sample, start: Candidate, steps: int) -> Candidate:
    """Re-estimate the matrix from its sites, while that raises the evidence."""
    best = start
    for step in range(steps):
        if not best.cut.evidence:
            break
        trial = assess(sample, _reestimate(sample, best))
        gain = trial.cut.evidence / best.cut.evidence
        if gain > 1 or step == 0:
            best = trial
        if gain < _MIN_GAIN and step:
            break
    return best


def polish(sample: Sample, start: Candidate) -> Candidate:
    """Adjust the weights to predict the label, with a ridge that holds them near the site counts.

    Some positives hold a site and the rest look like controls, so the log odds of the label are
    those of the stratum, plus a + ln(1 + exp(s - b)) for a row whose best site scores s.
    """
    weights, shares = start.weights, start.probabilities
    n_sites = 1 + sample.label[start.sites.scores >= start.cut.threshold].sum()
    ridge = _RIDGE + _RIDGE_PER_SITE * n_sites
    offset = logit(sample.prior) - 1
    # Rough curvatures put the parameters on one scale, so that a few steps are enough.
    curvature = np.r_[10 * ridge + n_sites * (shares * (1 - shares)).ravel(), n_sites, len(offset)]
    scale = np.sqrt(10 / curvature)

    def loss(scaled: Floats) -> tuple[float, Floats]:
        parameters = scaled * scale
        change = parameters[:-2].reshape(-1, 4)
        sites = sample.best_sites(weights + change)
        excess = sites.scores - start.cut.threshold + _LENIENCE + parameters[-2]
        odds = offset + parameters[-1] + np.logaddexp(0, excess)
        errors = expit(odds) - sample.label
        rows = np.flatnonzero(excess > -_NEGLIGIBLE)
        pull = errors[rows] * expit(excess[rows])
        slopes = sample.count_letters(rows, sites.places[rows], pull, len(weights)) + ridge * change
        value = np.logaddexp(0, np.where(sample.label, -odds, odds)).sum()
        value += ridge / 2 * np.square(change).sum()
        return value, np.r_[slopes.ravel(), pull.sum(), errors.sum()] * scale

    options = {"maxfun": _POLISH_SCANS}
    found = minimize(loss, np.zeros(len(scale)), jac=True, method="L-BFGS-B", options=options).x
    return assess(sample, softmax(weights + (found * scale)[:-2].reshape(-1, 4), axis=1))


def _reestimate(sample: Sample, candidate: Candidate) -> Floats:
    """The letters at the positives' sites, less those that the controls show to be chance."""
    excess = candidate.sites.scores - candidate.cut.threshold + _LENIENCE
    rows = np.flatnonzero(excess > -_NEGLIGIBLE)
    positive, belief = sample.label[rows] == 1, expit(excess[rows])
    odds = sample.control_odds[rows]
    chance, total = (odds * belief).sum(), sample.label.sum()
    unbound = (total - belief[positive].sum()) / max(total - chance, 1)
    weights = belief * np.where(positive, 1, -odds * min(unbound, 1))

    width = len(candidate.probabilities)
    margin = MAX_WIDTH - min(width, MAX_WIDTH - MIN_WIDTH)
    places = candidate.sites.places[rows] - 2 * margin
    counts = np.maximum(sample.count_letters(rows, places, weights, width + 2 * margin), 0)
    sites = counts.sum(axis=1, keepdims=True)
    prior = _PRIOR_SITES + _PRIOR_SHARE * sites
    shares = (counts + prior / 4) / (sites + prior)
    local = np.median(np.r_[shares[:margin], shares[-margin:]], axis=0)
    local = local + local[::-1]
    local /= local.sum()

    nats = (shares * np.log(shares / local)).sum(axis=1)
    chi2 = 2 * nats * sites[:, 0] * max(weights.sum(), 0) / np.square(weights).sum()
    return shares[_best_span(np.minimum(chi2 / _COLUMN_CHI2, nats / _COLUMN_NATS) - 1)]


def _best_span(gains: Floats) -> slice:
    """The run of allowed width with the largest total."""
    totals = np.r_[0, np.cumsum(gains)]
    edges = np.arange(len(totals))
    widths = edges - edges[:, None]
    allowed = (widths >= MIN_WIDTH) & (widths <= MAX_WIDTH)
    sums = np.where(allowed, totals - totals[:, None], -np.inf)
    return slice(*np.unravel_index(np.argmax(sums), sums.shape))
