"""Oracles: SciPy's tests, simulation, and evidence built up letter by letter."""

from collections import defaultdict

import numpy as np
import pytest
from scipy import stats

from motifdask.binding.dependence import independence_test, log_bayes_factor, pair_table
from motifdask.binding.fitting import Words
from tests.helpers import seeded


def test_full_tables_equal_scipy():
    sites = seeded().integers(0, 4, (600, 5), dtype=np.uint8)
    sites[:40, 4] = sites[:40, 1]
    sites[:, 4] = sites[:, 4].clip(max=2)
    oracle = stats.chi2_contingency(stats.contingency.crosstab(sites[:, 1], sites[:, 4]).count)
    test = independence_test(pair_table(Words.tally(sites), 1, 4), seeded())
    assert test == pytest.approx((oracle.statistic, oracle.pvalue, oracle.pvalue))


def test_a_position_with_one_letter_depends_on_nothing():
    assert independence_test(np.outer([0, 1, 0, 0], [5, 6, 7, 8]), seeded()) == (0, 1, 1)


def test_a_sparse_table_gets_its_exact_p():
    # Two rare letters meet once: with these margins that happens by chance about 9 in 1,000 times.
    test = independence_test(np.array([[995, 2], [2, 1]]), seeded())
    assert test.p == pytest.approx(stats.hypergeom.sf(0, 1000, 3, 3), rel=0.3)
    assert test.p_paper < 1e-20


def test_sharp_independent_positions_keep_the_false_positive_rate():
    rng, letters = seeded(), np.array([0.985, 0.005, 0.005, 0.005])
    tables = rng.multinomial(500, np.outer(letters, letters).ravel(), 300).reshape(-1, 4, 4)
    tests = [independence_test(table, rng) for table in tables]
    assert np.mean([test.p <= 0.005 for test in tests]) <= 0.015
    assert np.mean([test.p_paper <= 0.005 for test in tests]) > 0.05


def test_the_bayes_factor_equals_the_product_of_predictions():
    words = seeded().choice(4, (60, 5), p=[0.5, 0.1, 0.1, 0.3]).astype(np.uint8)

    def evidence(context):
        seen, total = defaultdict(lambda: np.ones(4)), 0.0
        for word in words:
            for position, letter in enumerate(word):
                counts = seen[context(word, position)]
                total += np.log(counts[letter] / counts.sum())
                counts[letter] += 1
        return total

    expected = evidence(lambda word, at: word[at - 1] if at else -1) - evidence(lambda *_: 0)
    assert log_bayes_factor(Words.tally(words)) == pytest.approx(expected)
