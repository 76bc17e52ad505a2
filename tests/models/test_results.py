import numpy as np

from motifdask.models.examples import Labelled
from motifdask.models.results import accuracy_rows
from motifdask.models.segments import Target
from tests.helpers import seeded


def test_a_stated_error_is_never_far_under_the_true_one():
    rng, rows = seeded(), np.arange(400)
    labelled = Labelled(rows, Target((rows >= 200).astype(float), False), rows, rows % 5)
    runs = [
        accuracy_rows("", labelled, {"": rng.normal(2 * (rows >= 200) - 1)}).iloc[0]
        for _ in range(60)
    ]
    values, errors = np.array([(run["value"], run["error"]) for run in runs]).T
    assert errors.min() > 0.55 * values.std()
    assert errors.mean() < 1.5 * values.std()
