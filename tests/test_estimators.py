import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import motifdask
from motifdask.estimators import InformationSelector, KmerCounter
from tests.helpers import plant, random_dna, seeded

LABELS = np.repeat(["bound", "free"], 100)


def pipeline(**options):
    return make_pipeline(KmerCounter(), InformationSelector(3, **options), LogisticRegression())


@pytest.mark.parametrize("options", [{}, {"statistic": "dti"}, {"estimator": "adaptive"}])
def test_a_pipeline_finds_a_planted_word(options):
    rng = seeded()
    texts = plant(rng, random_dna(rng, 200, 80), "CACGTG", 0.5)
    assert "CACGTG" in pipeline(**options).fit(texts, LABELS)[:-1].get_feature_names_out()
    assert cross_val_score(pipeline(**options), texts, LABELS).mean() > 0.9


def test_selection_inside_the_folds_stays_at_chance():
    accuracy = cross_val_score(pipeline(), random_dna(seeded(), 200, 1000), LABELS).mean()
    assert accuracy == pytest.approx(0.5, abs=0.12)


def test_dti_ignores_the_order_of_rows():
    counts, order = (
        KmerCounter(4).fit_transform(random_dna(seeded(), 200, 50)),
        seeded().permutation(200),
    )
    selector = InformationSelector(statistic="dti")
    first = selector.fit(counts, LABELS).scores_
    np.testing.assert_array_equal(selector.fit(counts[order], LABELS[order]).scores_, first)


def test_bad_input_is_named():
    with pytest.raises(motifdask.InputError, match="whole counts"):
        InformationSelector().fit([[0.5], [1]], [0, 1])
    with pytest.raises(motifdask.InputError, match="two classes"):
        InformationSelector().fit([[0], [1], [2]], [0, 1, 2])
    with pytest.raises(motifdask.InputError, match="one string a sequence"):
        KmerCounter().fit_transform("ACGT")
