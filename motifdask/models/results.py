"""Turn a training's members into the tables and arrays that a run stores."""

from operator import itemgetter
from typing import Any

import dask.array as da
import numpy as np
import pandas as pd
import pyarrow as pa
import xarray as xr

from motifdask.arraytypes import Floats
from motifdask.core.lazy import task
from motifdask.core.schemas.models import ENSEMBLE
from motifdask.kmers.composition import TERMS
from motifdask.models.examples import Labelled
from motifdask.models.network import Network
from motifdask.models.segments import Target
from motifdask.models.svm import auroc
from motifdask.models.training import Lazy
from motifdask.models.word_ridge import LENGTH, PROFILES

_JACKKNIFE_PARTS = 20


def score_rows(
    contrast: str, ids: pa.Array, labelled: Labelled, scores: dict[str, Floats]
) -> dict[str, Any]:
    """One contrast's part of ``scores``, in input order."""
    order = np.argsort(labelled.rows)
    at, models = order.repeat(len(scores)), np.tile(np.arange(len(scores)), len(order))
    values, is_signal = labelled.target.values[at], labelled.target.is_signal
    return {
        "contrast": pa.repeat(contrast, len(at)),
        "id": ids.take(labelled.rows[at]),
        "label": pa.nulls(len(at)) if is_signal else values,
        "signal": values if is_signal else pa.nulls(len(at)),
        "group": labelled.group[at],
        "fold": labelled.fold[at],
        "model": pa.array(list(scores)).take(models),
        "score": np.column_stack(list(scores.values()))[order].ravel(),
    }


def accuracy_rows(contrast: str, labelled: Labelled, scores: dict[str, Floats]) -> pd.DataFrame:
    """Each model's measures over all held-out rows, with standard errors.

    Five folds can agree by chance, so an error is at least that of a jackknife over the groups.
    """
    rows, target = [], labelled.target
    folds = [labelled.fold == fold for fold in np.unique(labelled.fold)]
    part = pd.factorize(labelled.group)[0] % _JACKKNIFE_PARTS
    others = [part != number for number in np.unique(part)]
    for model, own in scores.items():
        by_fold, without = (
            pd.DataFrame([measures(target.take(kept), own[kept]) for kept in subsets])
            for subsets in (folds, others)
        )
        errors = np.fmax(by_fold.sem(), without.std(ddof=0) * np.sqrt(len(others) - 1))
        for name, value in measures(target, own).items():
            rows.append((contrast, model, name, value, errors[name]))
    return pd.DataFrame(rows, columns=["contrast", "model", "measure", "value", "error"])


def measures(target: Target, scores: Floats) -> dict[str, float]:
    """AUROC and Matthews' correlation at 0; or Pearson's, Spearman's and the variance explained.

    Examples
    --------
    >>> measures(Target(np.array([0.0, 0, 1, 1]), False), np.array([-2.0, -1, 3, 4]))
    {'AUROC': 1.0, 'MCC': 1.0}
    """
    values = target.values
    if not target.is_signal:
        return {
            "AUROC": auroc(values, scores),
            "MCC": _correlation(values, (scores > 0).astype(float)),
        }
    ranks = (pd.Series(one).rank().to_numpy() for one in (values, scores))
    unexplained = np.square(values - scores).mean() / (values.var() or np.nan)
    return {
        "Pearson": _correlation(values, scores),
        "Spearman": _correlation(*ranks),
        "R2": float(1 - unexplained),
    }


def ensemble_dataset(arrays: dict[str, Lazy], network: Network, count: int) -> xr.Dataset:
    """The dataset ``ensemble``, from each contrast's task. It has ``count`` such networks."""
    shapes = {name: (count, *array.shape) for name, array in vars(network).items()}
    shapes |= {"words": (len(PROFILES), 4**LENGTH), "intercept": (), "unit": ()}
    variables = {}
    for name, dimensions, dtype, _ in ENSEMBLE.variables:
        parts = (task(itemgetter(name), one) for one in arrays.values())
        stacked = da.stack([da.from_delayed(part, shapes[name], dtype) for part in parts])
        variables[name] = dimensions, stacked
    return xr.Dataset(variables, {"contrast": list(arrays)})


def baseline_rows(contrast: str, arrays: dict[str, Floats]) -> pd.DataFrame:
    """One contrast's part of ``composition``."""
    return pd.DataFrame({"contrast": contrast, "term": TERMS, "weight": arrays["baseline"]})


def _correlation(first: Floats, second: Floats) -> float:
    spread = first.std() * second.std()
    return float(np.mean((first - first.mean()) * second) / spread) if spread else 0.0
