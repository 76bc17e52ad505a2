"""The report of ``compare``."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from motifdask.binding.dependence import favoured_background
from motifdask.binding.verdict import TITLES, split_errors
from motifdask.core.logo import information_logo, weight_logo
from motifdask.kmers.significance import LEVEL
from motifdask.report.couplings import pair_map
from motifdask.report.figures import BLUE, GREEN, GREY, ORANGE, PURPLE, figure
from motifdask.report.page import Section, table
from motifdask.runs.run import Run

_COLOURS = {"wm": BLUE, "fe_mle": ORANGE, "fe": GREEN, "fe_pairs": PURPLE}
_LIMIT = "\N{INFINITY}"


def sections(run: Run) -> Iterator[Section]:
    yield _errors(run)
    yield _models(run)
    yield _assumptions(run)


def _errors(run: Run) -> Section:
    errors = 1000 * split_errors(run.table("cv"))
    never = 1000 * run.details["n_sites"] / (run.details["n_sites"] + run.details["n_nonsites"])
    means = errors.groupby("n_sites").mean()
    limit = run.table("limits").iloc[0]
    limits = {
        model: 1000 * (limit["ideal_error"] + limit[f"{model[:2]}_excess"])
        for model in ("wm", "fe_mle", "fe")
    }
    truth = "weight matrix" if limit["truth"] == "wm" else "free energy model"
    bias = (
        "Sites picked by a matrix favour that matrix: it decided which words count as sites, so "
        "these errors flatter wm and any model like it, and say how well a model recovers those "
        "picks, not where the factor binds."
    )
    if run.details["kind"] == "words":
        bias = (
            "Sites picked by a matrix favour that matrix. If yours were picked so, these errors "
            "flatter wm and any model like it."
        )
    elif run.details["kind"] == "pbm":
        bias = "Sites picked by a matrix favour that matrix; no matrix picked these."
    return Section(
        "Errors",
        [
            f"{run.details['origin']} {bias}",
            f"Words mislabelled in 1,000, as the mean of {run.parameters['replicates']:,} random "
            f"splits, by the number of training sites. The column {_LIMIT} is each model's limit "
            f"in theory if the {truth} fitted to all the words is the truth; a curve that levels "
            "off elsewhere shows that it is not."
            + (f" A limit is missing: {limit['reason']}." if limit["reason"] else ""),
            _error_table(run, means, limits),
            figure(
                lambda axes: _draw_curves(axes, errors, limits, never),
                "Learning curves. Bands hold the middle half of the splits.",
                size=(7.5, 3.6),
            ),
        ],
    )


def _error_table(run: Run, means: pd.DataFrame, limits: dict[str, float]) -> Markup:
    columns = means.T.rename(columns="{:,}".format).assign(**{_LIMIT: pd.Series(limits)})
    rows = {model: columns.loc[model].map("{:.2f}".format, "ignore") for model in means}
    for energy in ("fe_mle", "fe"):
        # As in Zhou's Tables 3 and 4, the model that suits the data is the reference.
        other, base = ("wm", energy) if run.details["kind"] == "pbm" else (energy, "wm")
        change = 100 * (columns.loc[other] / columns.loc[base] - 1)
        rows[f"({other} - {base}) / {base}"] = change.map(
            lambda value: f"{value:+.1f}%" if np.isfinite(value) else ""
        )
    converged = run.table("cv").query("model == 'fe_mle'").groupby("n_sites")["converged"].mean()
    rows["fe_mle fits with an optimum"] = converged.map("{:.0%}".format).rename("{:,}".format)
    frame = pd.DataFrame(rows).reindex(columns.columns).T
    return table(frame.rename_axis("training sites").reset_index())


def _draw_curves(axes: Any, errors: pd.DataFrame, limits: dict[str, float], never: float) -> None:
    for model in errors:
        colour, by_size = _COLOURS[model], errors[model].groupby("n_sites")
        means = by_size.mean()
        axes.plot(means, "o-", color=colour, label=model, markersize=4)
        low, high = by_size.quantile(0.25), by_size.quantile(0.75)
        axes.fill_between(means.index, low, high, color=colour, alpha=0.15, linewidth=0)
    axes.axhline(limits["wm"], color=BLUE, linestyle="--", linewidth=1, label="limit of wm")
    axes.axhline(
        limits["fe"], color=GREEN, linestyle="--", linewidth=1, label="limit of fe, fe_mle"
    )
    axes.axhline(never, color=GREY, linestyle=":", label="never a site")
    axes.set(xscale="log", xlabel="training sites", ylabel="errors in 1,000 words")
    axes.set_xticks(means.index, map(str, means.index))
    axes.minorticks_off()
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))


def _models(run: Run) -> Section:
    models = dict(list(run.table("models").groupby("model")))
    wm = models["wm"]
    shares = (np.exp(wm["weight"]) * wm["background"]).to_numpy().reshape(-1, 4)
    rows = [("sites", "", information_logo(shares))]
    couplings = run.table("couplings") if "fe_pairs" in models else pd.DataFrame()
    for model, title in list(TITLES.items())[:3]:
        fit = models[model]
        weights = fit["weight"].to_numpy().reshape(-1, 4)
        about = f"{title.capitalize()}. Median standard error {fit['stderr'].median():.2g}."
        if not fit["converged"].all():
            about += " It has no optimum on these words, so its largest weights are arbitrary."
        rows.append((model, about, weight_logo(weights - weights.mean(axis=1, keepdims=True))))
    paired = ["Held-out words support no pair of positions, so fe_pairs is fe."]
    if len(couplings):
        weights = models["fe_pairs"]["weight"].to_numpy().reshape(-1, 4)
        about = f"{TITLES['fe_pairs'].capitalize()}, of which it has {len(couplings) // 16}."
        rows.append(("fe_pairs", about, weight_logo(weights)))
        paired = [pair_map(couplings, len(weights))]
    return Section(
        "Models",
        [
            "Fitted to all the words. Each position's weights are drawn about their mean, in nats.",
            table(pd.DataFrame(rows, columns=["model", "fit", "logo"], dtype=object)),
            *paired * ("fe_pairs" in models),
            f"To scan with {run.details['best_model']}, which has the least error: motifdask scan "
            "RUN SEQUENCES -o HITS",
        ],
    )


def _assumptions(run: Run) -> Section:
    pairs = run.table("dependence")
    evidence = run.details["log_bayes_factor"]
    favoured = favoured_background(evidence)
    reading = f"the words favour {favoured}" if favoured else "the words do not tell the two apart"
    return Section(
        "Assumptions",
        [
            "A weight matrix takes a site's positions to be independent. At a false discovery "
            f"rate of {LEVEL:.0%}, that fails for {(pairs['q'] <= LEVEL).sum()} of {len(pairs)} "
            "pairs of positions.",
            figure(
                lambda axes: _draw_dependence(axes, pairs),
                f"Dependence between positions, numbered from 1. Dots mark q <= {LEVEL}.",
                size=(4.8, 3.9),
            ),
            "The log Bayes factor of a first-order Markov background against independent letters "
            f"is {evidence:,.1f}: {reading}.",
        ],
    )


def _draw_dependence(axes: Any, pairs: pd.DataFrame) -> None:
    grid = pairs.pivot(index="position_b", columns="position_a", values="chi2")
    edges = np.arange(len(grid) + 1) + 0.5
    mesh = axes.pcolormesh(edges, edges + 1, grid.clip(lower=1), cmap="YlOrRd", norm="log")
    marked = pairs[pairs["q"] <= LEVEL]
    axes.plot(marked["position_a"] + 1, marked["position_b"] + 1, "k.", markersize=4)
    axes.set(xlabel="position", ylabel="position", aspect="equal", ylim=(edges[-1] + 1, 1.5))
    axes.locator_params(integer=True)
    axes.figure.colorbar(mesh, label="chi-square")
