"""The report of ``variants``: the strongest variants with their sites, and what was left out."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from motifdask.core.logo import information_logo
from motifdask.report.charts import Series, chart, steps
from motifdask.report.figures import BLUE, GREY
from motifdask.report.page import Section, p_value, table
from motifdask.runs.run import Run

_LONGEST_SHOWN = 12
_FEWEST_FOR_HISTOGRAM = 100


def sections(run: Run) -> Iterator[Section]:
    details = run.details
    if shown := details["strongest"]:
        rows = pd.DataFrame(map(_cells, shown), dtype=object).dropna(axis=1, how="all")
        if "contrast" in rows and rows["contrast"].nunique() == 1:
            rows = rows.drop(columns="contrast")
        order = "the change of a site's p-value"
        if details["best_model"]:
            order = "the size of delta, the alternative's score less the reference's"
        text = (
            f"Ranked by {order}. The reference allele stands above the alternative, and each logo "
            "is turned to read as they do. Factors of one family bind the same sites."
        )
        yield Section("The strongest variants", [text, table(rows, {"delta": "+.3g", "p": ".2g"})])
    if sum(details["p_counts"]) >= _FEWEST_FOR_HISTOGRAM:
        caption = (
            "Each p sets a variant against like changes at random places nearby. Random variants "
            "would follow the line; an excess on the left shows variants that hit what the model "
            "reads. A small p is no test that a variant acts in the cell."
        )
        yield Section("All variants", [_histogram(details["p_counts"], caption)])
    if reasons := details["reasons"]:
        rows = pd.DataFrame(sorted(reasons.items()), columns=["reason", "alleles"])
        yield Section("Left out", ["The table variants gives each allele's reason.", table(rows)])


def _cells(variant: dict[str, Any]) -> dict[str, Any]:
    left, right = variant["flanks"]
    lines = []
    for text in variant["sequences"]:
        middle, end = text[left : len(text) - right] or "-", text[len(text) - right :]
        middle = middle if len(middle) <= _LONGEST_SHOWN else f"({len(middle):,} bp)"
        lines.append(Markup("{}<mark><b>{}</b></mark>{}").format(text[:left], middle, end))
    cells = {
        "variant": variant["id"],
        "alleles": Markup('<code style="white-space:nowrap">{}<br>{}</code>').format(*lines),
    }
    cells |= {name: variant.get(name) for name in ("contrast", "delta", "p")}
    if site := variant["site"]:
        family = f" ({site['family']})" if site["family"] not in (None, site["name"]) else ""
        cells["site"] = f"{site['verb']} {site['name']}{family}"
        cells["motif"] = information_logo(np.array(site["logo"]), site["name"], 36)
        cells["site's p"] = Markup(" to ").join(
            p_value(site[name]) if (site[name] or 0) > 0 else "no window"
            for name in ("ref_p", "alt_p")
        )
    return cells


def _histogram(counts: list[int], caption: str) -> Markup:
    bars = Series(*steps(counts, np.linspace(0, 1, len(counts) + 1)), BLUE, style="area")
    even = Series([0, 1], [np.mean(counts)] * 2, GREY, style="dotted")
    return chart([bars, even], "p", "variants", caption)
