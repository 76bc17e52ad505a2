"""Zhou's comparison of models on labelled words, as dask tasks.

``shared`` stands for the labelled words in a graph: ``once(data)``, or a handle to them.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa
from dask.delayed import Delayed

from motifdask.binding.crossvalidation import MODELS, Recipe, run_split
from motifdask.binding.dependence import PairTest, independence_test, pair_table
from motifdask.binding.experiments import Labelled
from motifdask.binding.fitting import Model, Regression, Words, wm_stderr
from motifdask.binding.theory.choice import Auto
from motifdask.binding.theory.errors import limits
from motifdask.binding.theory.models import FreeEnergyModel, WeightMatrixModel
from motifdask.binding.theory.sampling import Sampling
from motifdask.core.alphabet import BASES, decode
from motifdask.core.couplings import coupling_rows
from motifdask.core.frames import lazy_frame
from motifdask.core.lazy import once, spans, task
from motifdask.core.schemas.sites import CV
from motifdask.kmers.significance import false_discovery_rate

if TYPE_CHECKING:
    import dask.dataframe as dd

_MOST_TASKS_A_SIZE = 125  # A scheduler hands out only about 500 tasks a second.
_WORK_A_TASK = 1 << 25  # In look-ups of a block: some tens of milliseconds.
_WORDS_A_TASK = 1 << 18
_PAIRS_A_TASK = 8


def cross_validate(
    data: Labelled, train: Sequence[int], replicates: int = 100, seed: int = 0, **fitting: float
) -> dd.DataFrame:
    """Find how well a weight matrix and free energy models, given few sites, label other words.

    The design is that of Zhou (2010), section 6. Nothing is fitted until the table is computed.

    Parameters
    ----------
    data
        From ``from_pbm``, ``from_peaks`` or ``from_words`` in ``binding.experiments``.
    train
        Numbers of sites to train on.
    replicates, seed
        The number of random splits at each size, and their seed.
    fitting
        ``pseudocount`` and ``ridge``.

    Returns
    -------
    dask.dataframe.DataFrame
        The test errors, with a row for each model, training size and replicate.

    Examples
    --------
    >>> from motifdask.binding.experiments import from_words
    >>> data = from_words(["GATA", "GATT"] * 20, ["CCGG", "ACGC", "TTTG"] * 100)
    >>> cross_validate(data, [10], 5).groupby("model")["error"].mean().compute().to_dict()
    {'fe': 0.0, 'fe_mle': 0.0, 'fe_pairs': 0.0, 'wm': 0.0}
    """
    recipe, sizes = Recipe(data.kind != "pbm", **fitting), data.usable_sizes(sorted(train), False)
    return lazy_frame(CV, split_tasks(data, recipe, sizes, replicates, seed, once(data)))


def split_tasks(
    data: Labelled, recipe: Recipe, sizes: Sequence[int], replicates: int, seed: int, shared: Any
) -> list[Delayed]:
    """The ``cv`` table in parts of about equal work, to keep many workers busy to the end."""
    blocks, distinct = data.nonsites.blocks.shape
    parts = []
    for size in sizes:
        drawn = size * data.nonsites.total // data.sites.total
        fitting = blocks * (blocks + 4) * (6 * min(distinct, drawn) + 80_000)
        work = 20 * drawn + fitting + blocks * distinct
        usual = max(1, _WORK_A_TASK // work, replicates // _MOST_TASKS_A_SIZE)
        for span in spans(replicates, usual):
            parts.append(task(_cv_rows, shared, recipe, size, range(*span), seed))
    return parts


def fit_tasks(shared: Any, recipe: Recipe, seed: int) -> tuple[Delayed, Delayed, Delayed]:
    """The ``models`` fitted to all the words, their ``couplings``, and theory's ``limits``."""
    fitted = task(_fit_all, shared, recipe)
    couplings = task(lambda models: coupling_rows(models[-1].pairs, models[-1].couplings), fitted)
    models = task(_model_rows, shared, fitted, recipe)
    return models, couplings, task(_limit_rows, shared, fitted, seed)


def word_tasks(data: Labelled, shared: Any) -> list[Delayed]:
    """The ``sites`` table, in parts."""
    return [
        task(_word_rows, shared, label, start, stop)
        for label, words in ((1, data.sites), (0, data.nonsites))
        for start, stop in spans(len(words.counts), _WORDS_A_TASK)
    ]


def dependence_task(data: Labelled, seed: int, shared: Any) -> Delayed:
    """The ``dependence`` table: each pair of positions is tested, and then all are corrected."""
    pairs = list(combinations(range(data.sites.width), 2))
    some = (pairs[start:stop] for start, stop in spans(len(pairs), _PAIRS_A_TASK))
    return task(_dependence_rows, pairs, [task(_test_pairs, shared, few, seed) for few in some])


def _cv_rows(
    data: Labelled, recipe: Recipe, size: int, numbers: range, seed: int
) -> dict[str, Any]:
    outcomes = [run_split(*data.splitters, recipe, size, seed, number) for number in numbers]
    false_positives, false_negatives, converged, n_test = map(np.ravel, zip(*outcomes, strict=True))
    n_test = n_test.repeat(len(MODELS))
    return {
        "model": MODELS * len(numbers),
        "n_sites": np.full(len(n_test), size),
        "replicate": np.repeat(numbers, len(MODELS)),
        "error": (false_positives + false_negatives) / n_test,
        "false_positives": false_positives,
        "false_negatives": false_negatives,
        "n_test": n_test,
        "converged": converged,
    }


def _word_rows(data: Labelled, label: int, start: int, stop: int) -> dict[str, Any]:
    """Some of the distinct words of one class, each as often as it occurs."""
    words = data.sites if label else data.nonsites
    counts = words.counts[start:stop]
    letters = Words(words.width, words.blocks[:, start:stop], counts).letters().repeat(counts, 0)
    texts = pa.py_buffer(decode(letters).encode())
    column = pa.Array.from_buffers(pa.binary(words.width), len(letters), [None, texts])
    return {"word": column.cast(pa.binary()), "label": np.full(len(letters), label, np.int8)}


def _test_pairs(data: Labelled, pairs: Sequence[tuple[int, int]], seed: int) -> list[PairTest]:
    return [
        independence_test(pair_table(data.sites, *pair), np.random.default_rng([seed, *pair]))
        for pair in pairs
    ]


def _dependence_rows(pairs: list[tuple[int, int]], tests: list[list[PairTest]]) -> dict[str, Any]:
    columns = dict(zip(PairTest._fields, np.concatenate(tests).T, strict=True))
    columns["position_a"], columns["position_b"] = np.array(pairs).T
    return columns | {"q": false_discovery_rate(columns["p"])}


def _fit_all(data: Labelled, recipe: Recipe) -> tuple[Model, ...]:
    return recipe.fit(data.sites, data.nonsites)


def _model_rows(data: Labelled, models: Sequence[Model], recipe: Recipe) -> pd.DataFrame:
    wm, fe_mle, fe, fe_pairs = models
    assert wm.background is not None
    sites = data.sites
    regression = Regression(sites, data.nonsites)
    errors = [
        wm_stderr(sites, wm.background, recipe.pseudocount),
        regression.stderr(fe_mle),
        regression.stderr(fe, recipe.ridge),
    ]
    errors.append(errors[-1] * (np.nan if len(fe_pairs.pairs) else 1))
    frames = [
        pd.DataFrame(
            {
                "model": name,
                "position": np.arange(sites.width).repeat(4),
                "base": list(BASES) * sites.width,
                "weight": model.weights.ravel(),
                "intercept": model.intercept,
                "stderr": stderr.ravel(),
                "converged": model.converged,
            }
        )
        for name, model, stderr in zip(MODELS, models, errors, strict=True)
    ]
    frames[0]["background"] = np.tile(wm.background.frequencies, sites.width)
    for base, chances in zip(BASES.lower(), wm.background.steps.T, strict=True):
        frames[0][f"background_to_{base}"] = np.tile(chances, sites.width)
    return pd.concat(frames, ignore_index=True)


def _limit_rows(data: Labelled, models: Sequence[Model], seed: int) -> pd.DataFrame:
    """The last column of Zhou's Tables 3 and 4. An array's truth is the FE fit; else the WM."""
    wm, _, fe, _ = models
    assert wm.background is not None
    motif, odds = data.motif, data.nonsites.total / data.sites.total
    truth = (
        FreeEnergyModel(fe.weights, fe.intercept)
        if data.kind == "pbm"
        else WeightMatrixModel(np.exp(wm.weights) * wm.background.frequencies, wm.background, odds)
    )
    case = {"motif_id": motif[0], "name": motif[1], "width": truth.width, "odds": odds}
    return pd.DataFrame([case | limits(truth, method=Auto(Sampling(seed=seed)))._asdict()])
