"""The report of ``enumerate``."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from motifdask.core.alphabet import encode, pack_words
from motifdask.core.logo import information_logo
from motifdask.core.schemas.theory import WMERS
from motifdask.report.figures import BLUE, GREY, ORANGE, figure
from motifdask.report.page import Section, table
from motifdask.runs.run import Run


def sections(run: Run) -> Iterator[Section]:
    details = run.details
    yield Section(
        f"{details['motif_id']} ({details['name']})",
        [
            information_logo(np.array(details["probabilities"]), details["name"]),
            figure(
                lambda axes: _draw_scores(axes, details),
                "The score h of sites and of background words. A word is predicted to be a site "
                "where h is at least 0.",
                size=(7.0, 3.0),
            ),
        ],
    )
    yield Section("Best words", [table(_words(run, details["best"]))])
    nearest = {estimator: word for estimator, word in details["nearest"].items() if word}
    if nearest:
        rows = _words(run, list(nearest.values()))
        rows.insert(0, "estimator", list(nearest))
        yield Section(
            "Words nearest the boundary",
            [
                "The word with the least h² / variance is the last that an estimator learns to "
                "classify, and so sets its rate.",
                table(rows),
            ],
        )


def _words(run: Run, words: list[str]) -> pd.DataFrame:
    ranks = pack_words(np.array([encode(word) for word in words]))
    values = {one.name: run.array(WMERS.name, one.name).oindex[ranks] for one in WMERS.variables}
    return pd.DataFrame({"word": words} | values)


def _draw_scores(axes: Any, details: dict[str, Any]) -> None:
    sites, background = details["histogram"]
    axes.stairs(
        background, details["edges"], fill=True, color=ORANGE, alpha=0.6, label="background"
    )
    axes.stairs(sites, details["edges"], fill=True, color=BLUE, alpha=0.6, label="sites")
    axes.axvline(0, color=GREY, linestyle="--", linewidth=1)
    axes.set(xlabel="h (nats)", ylabel="fraction of words")
    axes.legend()
