"""The report of ``influence``."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from motifdask.report.figures import BLUE, GREY, RED, figure, literal
from motifdask.report.page import Section, table
from motifdask.runs.run import Run

_SHOWN = 20
_NAMES = {"dti": "DTI", "transfer": "transfer"}


def sections(run: Run) -> Iterator[Section]:
    pairs = run.table("influence")
    near = pairs[pairs["transfer_q"] <= pairs["transfer_q"].nsmallest(_SHOWN).max()]
    order = ["transfer_q", "transfer_p", "transfer"]
    top = near.sort_values(order, ascending=[True, True, False], kind="stable").head(_SHOWN)
    back = pairs.loc[
        pairs["source"].isin(top["target"]) & pairs["target"].isin(top["source"]),
        ["target", "source", "transfer_p"],
    ].set_axis(["source", "target", "p backwards"], axis=1)
    top = top.merge(back, how="left")
    shown = ["source", "target", "transfer", "transfer_p", "transfer_q", "p backwards"]
    yield Section(
        "Strongest pairs",
        [
            _design(run),
            "Transfer is what the source's previous value says of the target's next, beyond the "
            "target's own previous value. Trends and short series inflate it, so read its p: a "
            "driver has a small p forwards and not backwards. A third gene that drives both, one "
            "sooner than the other, looks the same. Directed information (dti) also counts "
            "dependence at the same time, so it says less of the direction.",
            table(top[[*shown, "dti", "dti_rho", "dti_p", "dti_q"]]),
        ],
    )
    real = top.set_index(["source", "target"])
    yield Section(
        "Against the null",
        [
            figure(
                partial(_draw_nulls, null, real.loc[pair]),
                f"{pair[0]} to {pair[1]}: the cumulative distribution over {len(null):,} "
                "surrogates of the source, and the real value in red (Rao's figure 8).",
                size=(7.5, 2.4),
                columns=2,
            )
            for pair, null in run.table("top_nulls").groupby(["source", "target"], sort=False)
        ],
    )
    if len(pairs) >= 100:
        caption = "The p-values of all pairs. Independent genes would follow the dashed line."
        yield Section(
            "All pairs",
            [figure(partial(_draw_p_values, pairs), caption, size=(7.5, 2.4), columns=2)],
        )


def _design(run: Run) -> str:
    genes, replicates, times = (run.details[name] for name in ("genes", "replicates", "times"))
    if replicates == 1:
        return (
            f"One series of {times:,} times for each of {genes:,} genes. The null gives the source "
            "random phases, which keeps its autocorrelation."
        )
    return (
        f"{replicates:,} replicates of {times:,} times for each of {genes:,} genes, each less its "
        "mean. The null permutes the source's replicates, so a trend they share counts for nothing."
    )


def _draw_nulls(null: pd.DataFrame, real: pd.Series, panels: Any) -> None:
    shares = np.linspace(0, 1, min(len(null), 500))
    for axes, (column, name) in zip(panels, _NAMES.items(), strict=True):
        values = np.quantile(null[column], shares, method="inverted_cdf")
        axes.step(values, shares, where="post", color=BLUE)
        axes.axvline(real[column], color=RED)
        axes.set_title(f"p = {real[f'{column}_p']:.2g}", loc="right", color=RED, size=9)
        axes.set_xlabel(
            literal(f"{name}, {real.name[0]} \N{RIGHTWARDS ARROW} {real.name[1]} (nats)")
        )
    panels[0].set_ylabel("cumulative fraction")


def _draw_p_values(pairs: pd.DataFrame, panels: Any) -> None:
    for axes, (column, name) in zip(panels, _NAMES.items(), strict=True):
        axes.stairs(*np.histogram(pairs[f"{column}_p"], 20, (0, 1)), fill=True, color=BLUE)
        axes.axhline(len(pairs) / 20, color=GREY, linestyle="--")
        axes.set_xlabel(f"p of {name}")
    panels[0].set_ylabel("pairs")
