"""One fit and test of the FE model, against converged scikit-learn."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.harness import Ratio, timed
from motifdask.binding.crossvalidation import count_calls
from motifdask.binding.fitting import Model, Regression, Words, fit_chain, fit_wm

WIDTH, SITES, NONSITES = 12, 500, 100_000
"""The training set; the test set is as large."""


def measure() -> Iterator[Ratio]:
    rng = np.random.default_rng(0)
    theta = 0.03 + 0.88 * rng.dirichlet([0.4] * 4, WIDTH)
    sites = np.stack([rng.choice(4, (2, SITES), p=row) for row in theta], -1).astype(np.uint8)
    nonsites = rng.integers(0, 4, (2, NONSITES, WIDTH), dtype=np.uint8)
    labels = np.arange(SITES + NONSITES) < SITES

    # Each side encodes the words once for all of a comparison's splits, so neither is timed on it.
    training, test = ([Words.tally(sites[half]), Words.tally(nonsites[half])] for half in (0, 1))
    words = np.concatenate([sites, nonsites], axis=1)
    designs = (words[..., None] == np.arange(1, 4)).reshape(2, len(labels), -1).astype(float)

    def ours() -> tuple[Model, int]:
        start = fit_wm(training[0], fit_chain(training[1]), NONSITES / SITES)
        fit = Regression(*training).fit(start)
        return fit, SITES - count_calls(test[0], [fit])[0] + count_calls(test[1], [fit])[0]

    def peer(solver: str) -> tuple[np.ndarray, int]:
        fit = LogisticRegression(C=np.inf, tol=1e-10, solver=solver, max_iter=1000)
        fit.fit(designs[0], labels)
        return fit.coef_.reshape(WIDTH, 3), np.count_nonzero(fit.predict(designs[1]) != labels)

    seconds, (fit, errors) = timed(ours, 10)
    peers = {solver: timed(partial(peer, solver)) for solver in ("newton-cholesky", "lbfgs")}
    weights, peer_errors = peers["newton-cholesky"][1]
    np.testing.assert_allclose(fit.weights[:, 1:] - fit.weights[:, :1], weights, atol=1e-6)
    assert errors == peer_errors
    fastest = min(peers, key=lambda solver: peers[solver][0])
    yield Ratio("cross-validation", f"scikit-learn ({fastest})", peers[fastest][0], seconds, 30)
