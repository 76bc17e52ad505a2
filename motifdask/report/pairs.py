"""The report's section on preferred spacings."""

import pandas as pd
from markupsafe import Markup

from motifdask.report.charts import Series, bars, chart
from motifdask.report.figures import BLUE, RED
from motifdask.report.page import Section, heading, p_value, side_by_side, table
from motifdask.runs.findings import named_pairs
from motifdask.runs.run import Run

_ROWS = 10
_HISTOGRAMS = 4


def pair_section(run: Run, contrast: str, classes: list[str]) -> Section | None:
    """None if no pair was found."""
    if (pairs := named_pairs(run, contrast)).empty:
        return None
    gaps = run.table("gaps", filters=[("contrast", "==", contrast)])
    blocks: list[str] = [
        "These motifs keep a fixed gap more often than the gaps around it predict, at a false "
        "discovery rate of 5%: a sign that two factors bind together, or of one longer site. "
        "In a pattern, n7 is a gap of 7 bases. The table pairs has them all."
    ]
    for side, own in pairs.groupby("enriched_in", sort=False):
        rows = [
            {
                "first": one.called_a,
                "second": one.called_b,
                "pattern": Markup("<code>{}</code>").format(one.pattern),
                "orientation": one.orientation,
                "sequences": one.count,
                "expected": one.expected,
                "q": p_value(one.q),
            }
            for one in own.head(_ROWS).itertuples()
        ]
        counts = gaps[gaps["enriched_in"] == side]
        histograms = [
            _histogram(own[own["pair"] == pair], counts[counts["pair"] == pair])
            for pair in own["pair"].unique()[:_HISTOGRAMS]
        ]
        title = heading(f"In {classes[side == 'negative']}")
        blocks += [title, table(rows, {"expected": ",.1f"}), side_by_side(*histograms)]
    return Section("Pairs", blocks)


def _histogram(preferred: pd.DataFrame, counts: pd.DataFrame) -> Markup:
    best = preferred.iloc[0]
    series = [
        Series(*bars(counts["gap"], counts["count"]), BLUE, style="solid"),
        Series(*bars(preferred["gap"], preferred["count"]), RED, "preferred", "solid"),
    ]
    caption = f"{best['called_a']}, then {best['called_b']}: {best['pattern']}."
    return chart(series, "gap (bp)", "sequences", caption, size=(460, 200))
