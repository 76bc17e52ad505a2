"""The three classifiers of ``discover``, fitted in each fold and to all rows, as dask tasks."""

from dataclasses import fields
from operator import itemgetter
from typing import Any

import dask.array as da
import numpy as np
import pandas as pd
import pyarrow as pa
import xarray as xr
from dask.delayed import Delayed
from numpy.typing import NDArray

from motifdask.arraytypes import Floats
from motifdask.core.lazy import task
from motifdask.core.places import Places
from motifdask.core.schemas.motifs import GAPPED
from motifdask.core.schemas.words import CURVE, SVM
from motifdask.core.sequences import Sequences
from motifdask.core.workers import Lazy
from motifdask.design.layout import Layout
from motifdask.design.rows import Block, RowTable
from motifdask.design.sampling import balanced_sample
from motifdask.kmers.composition import TERMS, baseline_scores, describe, fit_baseline
from motifdask.kmers.counts import Vocabulary
from motifdask.kmers.statistics import STATISTICS, best_first
from motifdask.models import gapped
from motifdask.models.svm import Svm, auroc, fit_svm, root_rates

Arrays = dict[str, NDArray[Any]]
Integers = NDArray[np.int64]

MODELS = ("gapped", "svm", "composition")
GAPPED_BASES = 10_000_000
SVM_WORDS = 50
CURVE_WORDS = (1, 3, 10, 30, 100)
# A kernel machine's time and memory are quadratic, so each class gives at most so many rows.
MODEL_ROWS = 2500
CURVE_ROWS = 400
_SPARE_ROWS = 500  # However few the positives, this many more controls are cheap enough to keep.


def gapped_norms(table: RowTable) -> list[Delayed]:
    """For each block, the ``sequence_norms`` that all contrasts and folds share."""
    kernel = gapped.GappedKernel(table.both_strands)
    return [task(_norms, block, kernel) for block in table.blocks]


def fit_gapped_models(table: RowTable, norms: list[Lazy]) -> tuple[xr.Dataset, list[Delayed]]:
    """Each contrast's model of all its rows, and the held-out scores of each of its blocks."""
    kernel, all_norms = gapped.GappedKernel(table.both_strands), table.by_row(norms)
    finals, scores = [], []
    for layout in table.layouts:
        places = task(_gapped_sample, layout, table.lengths)
        sample = table.gather(task(Layout.rows_at, layout, places))
        fits = [
            task(_fit_gapped, sample, layout, places, all_norms, kernel, fold)
            for fold in range(-1, table.folds)
        ]
        finals.append(task(_half_precision, fits[0]))
        folds = task(_folds, layout, len(table))
        pairs = zip(table.blocks, norms, strict=True)
        scores += [task(_score_gapped, *pair, folds, fits[1:], kernel) for pair in pairs]
    variables = {}
    for at, shape in enumerate(((4**kernel.length,), ())):
        name, dimensions, dtype, _ = GAPPED.variables[at]
        values = [da.from_delayed(task(itemgetter(at), one), shape, dtype) for one in finals]
        variables[name] = dimensions, da.stack(values)
    return xr.Dataset(variables, {"contrast": table.names}), scores


def fit_word_models(
    table: RowTable, vocabulary: Vocabulary, observed: list[Lazy], rank_by: str
) -> tuple[list[Delayed], list[Delayed], list[Delayed]]:
    """``svm`` and ``composition``, on the words that ``observed`` ranks best in each fold.

    Returns each contrast's models of all its rows, the held-out scores of each of its blocks, and
    the parts of the table ``curve``.
    """
    finals, scores, curves = [], [], []
    for name, layout, statistics in zip(table.names, table.layouts, observed, strict=True):
        places = task(_word_sample, layout)
        sample = table.gather(task(Layout.rows_at, layout, places)), layout, places, vocabulary
        fits = []
        for fold in range(-1, table.folds):
            rankings = task(_rankings, statistics, fold, len(vocabulary))
            fits.append(task(_fit_words, *sample, rankings, rank_by, fold))
            curves += [task(_curve, *sample, rankings, fold, name)] if fold >= 0 else []
        finals.append(fits[0])
        folds = task(_folds, layout, len(table))
        scores += [task(_score_words, block, folds, fits[1:], vocabulary) for block in table.blocks]
    return finals, scores, curves


def score_rows(table: RowTable, *held_out: list[Lazy]) -> tuple[list[Delayed], list[Delayed]]:
    """From the two fits' held-out scores: each contrast's part of ``scores``, and its AUROCs."""
    parts, areas, n_blocks = [], [], len(table.spans)
    for at, (name, layout) in enumerate(zip(table.names, table.layouts, strict=True)):
        scores = [table.by_row(own[at * n_blocks : (at + 1) * n_blocks]) for own in held_out]
        parts.append(task(_score_table, name, table.places, layout, scores))
        areas.append(task(_areas, layout, scores))
    return parts, areas


def word_model_tables(names: list[str], models: list[Arrays]) -> tuple[xr.Dataset, dict[str, Any]]:
    """The contrasts' models as the dataset ``svm`` and the table ``composition``."""
    variables = {}
    for variable in SVM.variables:
        arrays = [np.asarray(model[variable.name]) for model in models]
        shape = np.max([array.shape for array in arrays], axis=0).astype(int)
        padded = np.full((len(arrays), *shape), -1 * (variable.name == "column"), variable.dtype)
        for number, array in enumerate(arrays):
            corner: list[Any] = [slice(size) for size in array.shape]
            padded[number, *corner] = array
        variables[variable.name] = variable.dimensions, padded
    weights = np.concatenate([model["composition"] for model in models])
    terms = {"contrast": np.repeat(names, len(TERMS)), "term": list(TERMS) * len(names)}
    return xr.Dataset(variables, {"contrast": names}), terms | {"weight": weights}


def _norms(block: Block, kernel: gapped.GappedKernel) -> Floats:
    return gapped.sequence_norms(block.sequences, kernel)


def _folds(layout: Layout, n_rows: int) -> NDArray[np.int8]:
    folds = np.full(n_rows, -1, np.int8)
    folds[layout.rows] = layout.fold
    return folds


def _gapped_sample(layout: Layout, lengths: Integers) -> Integers:
    stratum = np.zeros_like(layout.label)
    own = lengths[layout.rows % len(lengths)]  # A shuffle is as long as its source.
    return balanced_sample(layout.label, stratum, own, GAPPED_BASES, _SPARE_ROWS)


def _fit_gapped(
    sample: Block, layout: Layout, places: Integers, norms: Floats, kernel: Any, held_out: int
) -> gapped.GappedModel:
    training = np.flatnonzero(layout.fold[places] != held_out)
    sequences, label = sample.sequences.take(training), layout.label[places[training]]
    return gapped.fit_gapped(sequences, label, norms[sample.rows[training]], kernel)


def _half_precision(model: gapped.GappedModel) -> tuple[NDArray[Any], NDArray[Any]]:
    """It halves the store, and errs far less than the solver's tolerance."""
    return model.weights.astype(np.float16), np.array(model.intercept)


def _score_gapped(
    block: Block, norms: Floats, folds: NDArray[np.int8], models: list[Any], kernel: Any
) -> Floats:
    scores = np.full((len(block.rows), 1), np.nan)
    for fold, model in enumerate(models):
        rows = np.flatnonzero(folds[block.rows] == fold)
        scores[rows, 0] = gapped.gapped_scores(
            block.sequences.take(rows), norms[rows], model, kernel
        )
    return scores


def _first_of_each_class(labels: NDArray[Any], most: int) -> Integers:
    """In content order, the first rows are a random sample."""
    return np.sort(np.concatenate([np.flatnonzero(labels == label)[:most] for label in (0, 1)]))


def _word_sample(layout: Layout) -> Integers:
    n_folds = layout.fold.max() + 1
    by_fold = [np.flatnonzero(layout.fold == fold) for fold in range(n_folds)]
    most = MODEL_ROWS // n_folds
    return np.sort(
        np.concatenate([r[_first_of_each_class(layout.label[r], most)] for r in by_fold])
    )


def _rankings(observed: Arrays, fold: int, n_kmers: int) -> Arrays:
    kept = observed["kept"][fold + 1, :n_kmers]
    ranked = (best_first(observed[name][fold + 1, :n_kmers], kept) for name in STATISTICS)
    return {name: own[: max(kept.sum(), 1)] for name, own in zip(STATISTICS, ranked, strict=True)}


def _fit_words(
    sample: Block,
    layout: Layout,
    places: Integers,
    vocabulary: Vocabulary,
    rankings: Arrays,
    rank_by: str,
    held_out: int,
) -> Arrays:
    training, columns = (
        np.flatnonzero(layout.fold[places] != held_out),
        rankings[rank_by][:SVM_WORDS],
    )
    sequences, labels = sample.sequences.take(training), layout.label[places[training]]
    machine = fit_svm(root_rates(sequences, vocabulary, columns), labels)
    baseline = fit_baseline(describe(sequences), labels)
    return vars(machine) | {"column": columns, "composition": baseline}


def _word_model_scores(model: Arrays, vocabulary: Vocabulary, sequences: Sequences) -> Floats:
    """The scores of ``svm`` and ``composition``, as two columns."""
    machine = Svm(*(model[part.name] for part in fields(Svm)))  # type: ignore[arg-type]
    by_words = machine.scores(root_rates(sequences, vocabulary, model["column"]))
    return np.column_stack([by_words, baseline_scores(model["composition"], describe(sequences))])


def _score_words(
    block: Block, folds: NDArray[np.int8], models: list[Arrays], vocabulary: Vocabulary
) -> Floats:
    scores = np.full((len(block.rows), 2), np.nan)
    for fold, model in enumerate(models):
        rows = np.flatnonzero(folds[block.rows] == fold)
        scores[rows] = _word_model_scores(model, vocabulary, block.sequences.take(rows))
    return scores


def _curve(
    sample: Block,
    layout: Layout,
    places: Integers,
    vocabulary: Vocabulary,
    rankings: Arrays,
    fold: int,
    contrast: str,
) -> pd.DataFrame:
    label, held_out = layout.label[places], layout.fold[places] == fold
    training, testing = np.flatnonzero(~held_out), np.flatnonzero(held_out)
    training = training[_first_of_each_class(label[training], CURVE_ROWS)]
    columns = np.unique(np.concatenate([own[: max(CURVE_WORDS)] for own in rankings.values()]))
    train, test = (
        root_rates(sample.sequences.take(rows), vocabulary, columns) for rows in (training, testing)
    )
    truth, share = label[testing], layout.label.mean()
    scored: dict[bytes, Floats] = {}  # Rankings often agree on their first words.
    points = []
    for ranked_by, ranking in rankings.items():
        for n_words in np.unique(np.minimum(CURVE_WORDS, len(ranking))):
            chosen = np.searchsorted(columns, np.sort(ranking[:n_words]))
            if chosen.tobytes() not in scored:
                machine = fit_svm(train[:, chosen], label[training])
                scored[chosen.tobytes()] = machine.scores(test[:, chosen])
            scores = scored[chosen.tobytes()]
            missed, false = np.mean(scores[truth == 1] <= 0), np.mean(scores[truth == 0] > 0)
            # The sample may hold the classes in other proportions than the input does.
            errors = share * missed + (1 - share) * false, (missed + false) / 2
            points.append((contrast, ranked_by, n_words, fold, *errors, auroc(truth, scores)))
    return pd.DataFrame(points, columns=[column.name for column in CURVE.columns])


def _score_table(contrast: str, places: Places, layout: Layout, scores: list[Floats]) -> pa.Table:
    by_input = np.argsort(layout.rows)
    rows = layout.rows[by_input]
    common = {
        "contrast": pa.repeat(contrast, len(rows)),
        "id": places.ids.take(rows),
        "label": layout.label[by_input],
        "fold": layout.fold[by_input],
    }
    return pa.concat_tables(
        pa.table(common | {"model": pa.repeat(model, len(rows)), "score": own[rows]})
        for model, own in zip(MODELS, np.hstack(scores).T, strict=True)
    )


def _areas(layout: Layout, scores: list[Floats]) -> dict[str, float]:
    columns = np.hstack(scores)[layout.rows].T
    return {model: auroc(layout.label, own) for model, own in zip(MODELS, columns, strict=True)}
