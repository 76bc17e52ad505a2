"""The report of ``scan``."""

from collections.abc import Iterator

import pandas as pd

from motifdask.core.logo import information_logo
from motifdask.report.page import Section, table
from motifdask.runs.findings import scanned_matrices
from motifdask.runs.run import Run


def sections(run: Run) -> Iterator[Section]:
    scanned, matrices = run.table("scanned"), scanned_matrices(run)
    shown = scanned.iloc[list(matrices)]
    counted = "sequences with a hit" if run.parameters["best"] else "hits"
    logos = [information_logo(one, height=32) for one in matrices.values()]
    columns = {
        "motif": shown["motif_id"],
        "name": shown["name"],
        "logo": pd.Series(logos, shown.index, object),
        "least score": shown["threshold"],
        "its p": shown["threshold_p"],
        counted: shown["n_hits"],
    }
    which = "Motifs"
    if len(shown) < len(scanned):
        which = f"The first {len(shown)} of {len(scanned):,} motifs (scanned.parquet has all)"
    yield Section(
        "Motifs",
        [
            f"{which}, in order of {counted} relative to the p-value of their threshold. This is "
            "no test of enrichment, as the sequences' composition and repeats also make hits: "
            "discover tests motifs against controls.",
            table(pd.DataFrame(columns), {"least score": ".2f", "its p": ".1e"}),
        ],
    )
