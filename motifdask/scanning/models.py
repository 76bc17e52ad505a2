"""The site models to scan with, from motifs or from an earlier run."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from motifdask.arraytypes import Floats
from motifdask.core.background import UNIFORM
from motifdask.core.motif import Motif
from motifdask.core.motif_set import MotifSet
from motifdask.core.site_model import SiteModel
from motifdask.errors import InputError, check_range, listing
from motifdask.formats.motifs import read_motifs
from motifdask.formats.motifs.stored import (
    has_site_models,
    is_run,
    model_names,
    run_record,
    run_table,
)
from motifdask.notes import note

_MEAN_FIELD_ROUNDS = 30


def read_site_models(
    source: Any,
    frequencies: Floats = UNIFORM.frequencies,
    pseudocount: float = 1.0,
    *,
    only: Sequence[str] | None = None,
    own_thresholds: bool = True,
) -> list[SiteModel]:
    """Turn motifs into log2 odds, or take the models that a run fitted.

    Parameters
    ----------
    source
        Anything that ``read_motifs`` takes, a ``compare`` or ``affinity`` run, or site models.
    frequencies
        The background's frequencies of A, C, G and T.
    pseudocount
        Added to each position's counts, shared out as the background is. A discovered motif was
        smoothed when it was fitted, and gets none.
    only
        The ids or names to keep. Of a run's fitted models, the default is its best.
    own_thresholds
        Whether a motif keeps its threshold, and with it the uniform background that it was set on.

    Examples
    --------
    >>> (model,) = read_site_models("GATA")
    >>> model.weights[0].round(2)
    array([-4.39, -4.39,  1.95, -4.39])
    """
    check_range("pseudocount", pseudocount, 1e-9, 1e9)
    given = list(source) if type(source) in (list, tuple) else [source]
    if given and all(isinstance(one, SiteModel) for one in given):
        return _chosen(given, only)
    if is_run(source) and has_site_models(record := run_record(source)):
        return _fitted_models(source, record, only)
    motifs = source if isinstance(source, MotifSet) else read_motifs(source)
    kept = set(motifs[list(only)].ids if only else motifs.ids)
    return [
        _from_motif(m, frequencies, pseudocount, own_thresholds) for m in motifs if m.id in kept
    ]


def _from_motif(motif: Motif, frequencies: Floats, pseudocount: float, own: bool) -> SiteModel:
    if own and motif.threshold is not None:
        return SiteModel(motif.id, motif.name, motif.weights, motif.threshold, motif.one_strand)
    weights = motif.log_odds(frequencies, pseudocount * (motif.threshold is None)) / np.log(2)
    return SiteModel(motif.id, motif.name, weights, None, motif.one_strand)


def _fitted_models(run: Any, record: dict[str, Any], only: Sequence[str] | None) -> list[SiteModel]:
    if not (wanted := only or list(filter(None, [record["details"]["best_model"]]))):
        raise InputError(f"The {record['command']} run in {run} found no binding to scan for.")
    letters = run_table(run, "models")
    pairs = run_table(run, "couplings") if "couplings.parquet" in record["outputs"] else None
    models, distant = [], []
    for name, rows in letters.groupby(model_names(letters), sort=False):
        weights = rows["weight"].to_numpy().reshape(-1, 4)
        weights = weights + rows["intercept"].iloc[0] / len(weights)
        adjacent = np.zeros((len(weights) - 1, 4, 4)) - _chain_terms(rows)
        far, positions = [], ["position_a", "position_b"]
        for (i, j), pair in () if pairs is None else pairs[pairs.model == name].groupby(positions):
            coupling = pair["weight"].to_numpy().reshape(4, 4)
            if j == i + 1:
                adjacent[i] += coupling
            else:
                far.append((i, j, coupling))
        bits = adjacent / np.log(2) if adjacent.any() else None
        models.append(_averaged(SiteModel(name, name, weights / np.log(2), pairs=bits), far))
        distant += [name] * (bool(far) and name in wanted)
    if distant:
        note(
            f"A scan reads adjacent pairs only, so the distant pairs of {listing(distant)} count "
            "by their mean effect on sites."
        )
    return _chosen(models, wanted)


def _chain_terms(rows: Any) -> Floats | float:
    """What a weight matrix's Markov background takes from each two bases, as in Zhou's (24)."""
    if "background_to_a" not in rows or rows["background_to_a"].isna().any():
        return 0.0
    steps = rows[[f"background_to_{base}" for base in "acgt"]].to_numpy()[:4]
    return np.log(steps / rows["background"].to_numpy()[:4])


def _averaged(model: SiteModel, distant: list[tuple[int, int, Floats]]) -> SiteModel:
    """With each distant coupling, in nats, as the two letters' weights that come nearest to it.

    Each letter gets its mean coupling with the other position's bases in sites. Those depend on
    the weights in turn, so the two are brought into agreement (a mean-field approximation).
    """
    averaged = model
    for _ in range(_MEAN_FIELD_ROUNDS if distant else 0):
        frequencies, weights = averaged.site_frequencies(UNIFORM.frequencies), model.weights.copy()
        for i, j, coupling in distant:
            mean = frequencies[i] @ coupling @ frequencies[j]
            weights[i] += (coupling @ frequencies[j] - mean / 2) / np.log(2)
            weights[j] += (frequencies[i] @ coupling - mean / 2) / np.log(2)
        averaged = replace(model, weights=(weights + averaged.weights) / 2)
    return averaged


def _chosen(models: list[SiteModel], only: Sequence[str] | None) -> list[SiteModel]:
    if unknown := set(only or ()) - {label for one in models for label in (one.id, one.name)}:
        ids = listing(one.id for one in models)
        raise InputError(f"No model has the id or name {min(unknown)!r}; the ids are {ids}.")
    return [one for one in models if not only or one.id in only or one.name in only]
