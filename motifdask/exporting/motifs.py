"""The motifs that each command's run is about, with the names under which they are exported."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from motifdask.arraytypes import Floats
from motifdask.core.logo import information_logo, weight_logo
from motifdask.core.motif import Motif
from motifdask.formats.motifs.stored import (
    fitted_motifs,
    has_site_models,
    motif_from_odds,
    run_motifs,
)
from motifdask.kmers.significance import LEVEL
from motifdask.runs.activity_findings import main_table, most_variable
from motifdask.runs.findings import enriched_known, read_matrices, scanned_matrices
from motifdask.runs.run import Run

MEME = "motifs.meme"
_HEIGHT = 100


class Exported(NamedTuple):
    """A motif whose name is its factor's. A fitted model also has its ``weights``, in nats."""

    motif: Motif
    weights: Floats | None = None

    @property
    def label(self) -> str:
        return label_of(self.motif.id, self.motif.name)

    def logo(self) -> str:
        if self.weights is None:
            return information_logo(self.motif.counts, self.label, _HEIGHT)
        centred = self.weights - self.weights.mean(axis=1, keepdims=True)
        return weight_logo(centred, self.label, unit="weight (nats)")


def label_of(motif_id: str, name: str) -> str:
    return motif_id if name in ("", motif_id) else f"{name}_{motif_id}"


def own_motifs(run: Run) -> list[Exported]:
    """Those that the run found or fitted. A found one is named by its match, or its consensus."""
    if has_site_models(run.record):
        return [Exported(*one) for one in fitted_motifs(run.table("models"))]
    if not (motifs := run_motifs(run)):
        return []
    rows = run.table("importance" if run.command == "train" else "motifs")
    names = rows["match_name"].fillna(rows["consensus"])
    return [Exported(replace(one, name=name)) for one, name in zip(motifs, names, strict=True)]


def known_motifs(run: Run) -> list[Exported]:
    """Those of the user's or a collection's that stand out in the run."""
    if (rows := leading_known(run)) is not None:
        matrices = read_matrices(run)
        shown = [(id_, name, matrices[True, id_]) for id_, name in rows.itertuples(index=False)]
    else:
        shown = list(_kept_for_the_report(run))
    return [Exported(motif_from_odds(*one)) for one in shown]


def leading_known(run: Run) -> pd.DataFrame | None:
    """The id and name of each enriched family's leader, or of each independent motif."""
    if "known" in run.tables:
        rows = run.table("known")
        depleted = enriched_known(rows, "q_depleted")
        leaders = rows[rows["leads_family"] & (rows["q"] <= LEVEL)]
        rows = pd.concat([leaders, depleted.drop_duplicates(["contrast", "family"])])
    elif run.command == "activity":
        rows = (
            most_variable(run) if (main := main_table(run)) is None else main[main["independent"]]
        )
    else:
        return None
    return rows[["motif_id", "name"]].drop_duplicates("motif_id")


def _kept_for_the_report(run: Run) -> Iterator[tuple[str, str, Floats]]:
    details = run.details
    if run.command == "scan":
        scanned = run.table("scanned")
        for row, odds in scanned_matrices(run).items():
            yield scanned["motif_id"][row], scanned["name"][row], odds
    elif run.command == "variants":
        sites = {one["site"]["name"]: one["site"] for one in details["strongest"] if one["site"]}
        yield from ((name, name, np.array(site["logo"])) for name, site in sites.items())
    elif run.command == "enumerate":
        yield details["motif_id"], details["name"], np.array(details["probabilities"])
