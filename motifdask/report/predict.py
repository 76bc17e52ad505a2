"""The report of ``predict``: how the scores are spread, the best sequences, and their bases."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from markupsafe import Markup

from motifdask.core.alphabet import encode
from motifdask.core.logo import track_logo
from motifdask.report.charts import Series, bin_edges, chart, steps
from motifdask.report.figures import BLUE, GREY
from motifdask.report.page import Section, side_by_side, table
from motifdask.runs.run import Run

_NAMED_SITES = 4
_TOP_ROWS = 10
_LOGO_BASES = 300


def sections(run: Run) -> Iterator[Section]:
    best, measure = run.details.get("best_model", "gapped"), run.details.get("measure", "AUROC")
    is_signal = run.details.get("is_signal", False)
    for contrast, accuracy in run.details[measure.lower()].items():
        rows = run.table("predictions", filters=[("contrast", "==", contrast)])
        models = rows["model"].unique().tolist()
        scores = pd.DataFrame(rows["score"].to_numpy().reshape(-1, len(models)), columns=models)
        scores.insert(0, "sequence", rows["id"].array[:: len(models)])
        titles = {name: f"{name} ({measure} {value:.3f})" for name, value in accuracy.items()}
        text = f"Each {measure} was measured on sequences held out when the model was made."
        if not is_signal:
            side = "Right of the line, a sequence is more like the positives than the controls."
            text = f"{side} {text}"
        charts = (_histogram(scores[name], titles.get(name, name), is_signal) for name in models)
        top = scores.nlargest(_TOP_ROWS, best)
        yield Section(
            _title(contrast, "Scores"),
            [
                text,
                side_by_side(*charts),
                f"The sequences that the {best} model scores highest:",
                table(top, dict.fromkeys(models, "+.2f")),
            ],
        )
        if "site_contributions" in run.tables:
            sites = run.table("site_contributions", filters=[("contrast", "==", contrast)])
            if len(sites):
                yield Section(_title(contrast, "Motifs that the scores rest on"), _motifs(sites))
            logos = _logos(run, contrast, scores["sequence"], top[best], sites)
            yield Section(_title(contrast, "Bases that matter"), list(logos))


def _title(contrast: str, title: str) -> str:
    return title if contrast == "positive" else f"{contrast}: {title.lower()}"


def _histogram(scores: pd.Series, title: str, is_signal: bool) -> Markup:
    spanned = scores if is_signal else np.r_[scores, -1, 1]
    counts, edges = np.histogram(scores, bin_edges(spanned, 40))
    series = [Series(*steps(counts, edges), BLUE, style="solid")]
    series += [Series([0, 0], [0, counts.max()], GREY, style="dotted")] * (not is_signal)
    return chart(series, "score", "sequences", title, size=(320, 220))


def _motifs(sites: pd.DataFrame) -> list[str]:
    rows = sites.groupby(["motif_id", "name", "family"], dropna=False).agg(
        sequences=("id", "nunique"), sites=("id", "size"), mean=("contribution", "mean")
    )
    rows = rows.iloc[np.argsort(-(rows["sites"] * rows["mean"]).abs(), kind="stable")]
    text = (
        "The run's motifs, by what their sites add up to in these sequences. A site's contribution "
        "is the sum of its letters' heights. Of sites that overlap, only the best counts."
    )
    shown = rows[:_TOP_ROWS].reset_index().rename(columns={"mean": "mean contribution"})
    return [text, table(shown, {"mean contribution": "+.2f"})]


def _named(sites: pd.DataFrame) -> str:
    strongest = sites.loc[sites["contribution"].abs().nlargest(_NAMED_SITES).index]
    named = [
        f"{name} at {start + 1} to {end} ({size:+.2f})"
        for name, start, end, size in strongest[["name", "start", "end", "contribution"]].to_numpy()
    ]
    return f". Sites like {', '.join(named)}." if named else ""


def _logos(
    run: Run, contrast: str, ids: pd.Series, top: pd.Series, sites: pd.DataFrame
) -> Iterator[str]:
    yield (
        "A letter's height is how far the score falls, on average, when that base is changed. "
        "Letters below the line lower the score. Positions count from 1."
    )
    wanted = [("contrast", "==", contrast), ("id", "in", ids[top.index].tolist())]
    rows = run.table("contributions", filters=wanted)
    # Ids may repeat, so a sequence is told by how many of its name came before it.
    copy = (rows["position"] == 0).groupby(rows["id"]).cumsum()
    for row, score in top.items():
        own = rows[(rows["id"] == ids[row]) & (copy == (ids[: row + 1] == ids[row]).sum())]
        if own.empty:
            continue
        sizes = own["contribution"].to_numpy()
        first = int(np.clip(sizes.argmax() - _LOGO_BASES // 2, 0, max(len(own) - _LOGO_BASES, 0)))
        shown = slice(first, first + _LOGO_BASES)
        logo = track_logo(encode("".join(own["base"]))[shown], sizes[shown], first + 1, ids[row])
        is_alone = (ids == ids[row]).sum() == 1
        named = _named(sites[sites["id"] == ids[row]]) if is_alone else ""
        yield Markup("<figure>{}<figcaption>{}: {:+.2f}{}</figcaption></figure>").format(
            logo, ids[row], score, named
        )
