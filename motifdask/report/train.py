"""The report of ``train``: held-out accuracy beside composition alone, and the motifs relied on."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from motifdask.core.logo import information_logo
from motifdask.formats.motifs.stored import run_motifs
from motifdask.report.charts import Series, bin_edges, chart, roc_chart, steps
from motifdask.report.figures import BLUE, GREY, figure, literal
from motifdask.report.page import Section, side_by_side, table
from motifdask.runs.run import Run

_MODELS = {
    "ensemble": "ensemble (the model to use)",
    "network": "its motif networks",
    "gapped": "its gapped k-mers",
    "composition": "composition alone (GC, CpG, length)",
}


def sections(run: Run) -> Iterator[Section]:
    accuracy, importance = run.table("accuracy"), run.table("importance")
    motifs = run_motifs(run)
    for contrast, rows in accuracy.groupby("contrast", sort=False):
        prefix = "" if contrast == "positive" else f"{contrast}: "
        yield Section(f"{prefix}Held-out accuracy", _accuracy(run, str(contrast), rows))
        own = importance[importance["contrast"] == contrast]
        if own.empty:
            continue
        logos = [information_logo(motifs[name].counts, name, 40) for name in own["motif_id"]]
        shown = {
            "motif": own["motif_id"],
            "as learned": pd.Series(logos, own.index, object),
            "resembles": own["match_name"],
            "family": own["family"],
            "a site": own["effect"] + " the score",
            "importance": own["importance"],
            "z": own["z"],
        }
        text = (
            "Importance is how much a motif's part of the score goes with the truth in held-out "
            "rows. A motif is listed only if it clearly adds to composition and to those above it, "
            "as z says. Factors of one family bind alike, so a match names the family, "
            "not the factor."
        )
        rendered = table(pd.DataFrame(shown), {"importance": ".3f", "z": ".1f"})
        yield Section(f"{prefix}Motifs that the model relies on", [text, rendered])


def _accuracy(run: Run, contrast: str, rows: pd.DataFrame) -> list[str]:
    cells = rows["value"].map("{:.3f}".format) + rows["error"].map(" ± {:.3f}".format)
    wide = rows.assign(cell=cells).pivot(index="model", columns="measure", values="cell")
    wide = wide.loc[list(_MODELS), rows["measure"].unique()].rename(_MODELS).reset_index()
    wanted = [("contrast", "==", contrast), ("model", "in", ["ensemble", "composition"])]
    scores = run.table("scores", columns=["label", "signal", "model", "score"], filters=wanted)
    if run.details["is_signal"]:
        draw = partial(_draw_signal, scores, contrast)
        caption = "Measured against predicted; darker cells hold more sequences."
        figures = figure(draw, caption, size=(8, 3.4), columns=2)
    else:
        by_model = {
            str(name): (own["label"], own["score"])
            for name, own in scores.groupby("model", sort=False)
        }
        figures = side_by_side(roc_chart(by_model), _classes(*by_model["ensemble"]))
    text = (
        "Each sequence was scored by models that saw neither it nor its relatives. The errors are "
        "standard errors over the folds. What composition alone reaches needs no motif."
    )
    return [text, table(wide), figures]


def _classes(labels: pd.Series, scores: pd.Series) -> Markup:
    edges, series = bin_edges(scores, 40), []
    for label, name, colour in ((1, "positives", BLUE), (0, "controls", GREY)):
        side = scores[labels == label]
        outline = steps(np.histogram(side, edges)[0] / len(side), edges)
        series.append(Series(*outline, colour, name, "area"))
    caption = "The ensemble calls a score above 0 positive."
    return chart(series, "held-out score", "fraction of the class", caption)


def _draw_signal(scores: pd.DataFrame, name: str, panels: Any) -> None:
    span = scores["score"].min(), scores["score"].max()
    for axes, model in zip(panels, ("ensemble", "composition"), strict=True):
        own = scores[scores["model"] == model]
        across = bin_edges(span, 50)
        counts, _, up = np.histogram2d(own["score"], own["signal"], (across, 50))
        box = across[0], across[-1], up[0], up[-1]
        axes.imshow(np.log1p(counts.T), "Blues", origin="lower", extent=box, aspect="auto")
        axes.plot(span, span, ":", color=GREY, scalex=False, scaley=False)
        axes.set(title=model, xlabel="held-out prediction", ylabel=literal(name))
