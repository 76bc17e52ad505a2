"""What a stored run found, as its summary, its report and its export choose it."""

from typing import Any

import numpy as np
import pandas as pd

from motifdask.arraytypes import Floats
from motifdask.core.alphabet import BASES
from motifdask.kmers.significance import LEVEL
from motifdask.runs.run import Run

Matrices = dict[tuple[bool, str], Floats]
"""Each motif's (width, 4) probabilities, by whether it is a known one and its id."""


def read_matrices(run: Run) -> Matrices:
    rows = run.table("matrices")
    firsts = rows[rows["position"] == 0]  # A motif's rows lie together; groupby takes far longer.
    motifs = zip(firsts["known"].tolist(), firsts["motif_id"].tolist(), strict=True)
    return dict(zip(motifs, np.split(rows[list(BASES)].to_numpy(), firsts.index)[1:], strict=True))


def scanned_matrices(run: Run) -> dict[int, Floats]:
    """The odds of each base in the motifs that a scan kept to show, by their row of ``scanned``."""
    background = (run.parameters | run.details)["background"]  # Format 1: a parameter.
    return {row: np.exp2(weights) * background for row, weights in run.details["shown"]}


def enriched_known(known: pd.DataFrame, q: str) -> pd.DataFrame:
    """The rows of ``known`` that pass by ``q`` or by ``q_depleted``, the strongest first."""
    return known[known[q] <= LEVEL].sort_values(q, kind="stable")


def named_pairs(run: Run, contrast: str) -> pd.DataFrame:
    """A contrast's ``pairs``, with what a biologist would call each motif, such as ``called_a``."""
    chosen = [("contrast", "==", contrast)]
    pairs = run.table("pairs", filters=chosen) if "pairs" in run.tables else pd.DataFrame()
    if pairs.empty:
        return pairs
    called = {}
    for known, table in ((False, "motifs"), (True, "families")):
        rows = run.table(table, columns=["motif_id", "family"]).fillna("")
        for motif_id, family in zip(
            rows["motif_id"].tolist(), rows["family"].tolist(), strict=True
        ):
            called[known, motif_id] = family if known else f"{motif_id} {family}".strip()
    for side in "ab":
        keys = zip(pairs[f"known_{side}"], pairs[f"motif_{side}"], strict=True)
        pairs[f"called_{side}"] = [called[key] for key in keys]
    return pairs


def family_enrichment(run: Run) -> pd.DataFrame:
    """Each family's strongest member in each contrast: its ``log2_odds``, and if it ``passed``."""
    known = run.table("known", filters=[("leads_family", "==", True)])
    # A run of format 1 has only the shares.
    crude = (known["share_positive"] + 0.01) / (known["share_negative"] + 0.01)
    log2_odds = np.log2(known["odds_ratio"].fillna(crude).clip(1 / 16, 16))
    return known.assign(log2_odds=log2_odds, passed=known["q"] <= LEVEL)


def leading_families(enrichment: pd.DataFrame, by: str, most: int) -> pd.DataFrame:
    """A row for up to ``most`` families: the best that pass in each set, or else the best."""
    ranked = enrichment.sort_values("log10_p", kind="stable")
    ranked = ranked[ranked["passed"]] if ranked["passed"].any() else ranked
    each = max(1, min(10, most // ranked[by].nunique()))
    leading = ranked.groupby(by).head(each).drop_duplicates("family").head(most)
    return leading.sort_values(by, kind="stable")


def word_nulls(run: Run, contrast: str, word: str) -> tuple[Floats, Floats]:
    """In each permutation of the labels: the best score of any word, and this word's DTI."""
    arrays: dict[str, Any] = {
        name: run.array("null", name) for name in ("contrast", "kmer", "score", "dti")
    }
    own, scores = arrays["contrast"][:].tolist().index(contrast), arrays["score"]
    step = scores.chunks[-1]  # A stored chunk of words at a time.
    parts = (scores[own, :, at : at + step] for at in range(0, scores.shape[-1], step))
    maxima = np.fmax.reduce([np.fmax.reduce(part, axis=1) for part in parts])
    return maxima, arrays["dti"][own, :, arrays["kmer"][:].tolist().index(word)]


def enriched_words(words: pd.DataFrame) -> pd.DataFrame:
    """The rows of ``kmers`` that pass, and are commoner in the first class."""
    return words[(words["fwer"] <= LEVEL) & (words["enrichment"] > 0)]
