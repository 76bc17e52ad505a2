"""The tables ``pairs`` and ``gaps``: spacings among a class's found and leading known motifs."""

from operator import getitem
from typing import Any

import numpy as np
import pandas as pd
from dask.delayed import Delayed

from motifdask.core.lazy import task
from motifdask.core.motif_set import MotifSet
from motifdask.core.schemas.motifs import GAPS, PAIRS
from motifdask.core.workers import Lazy
from motifdask.design.layout import Integers, Layout
from motifdask.design.rows import Block, RowTable
from motifdask.kmers.significance import LEVEL
from motifdask.motifs.finding import SIDES
from motifdask.motifs.spacing import preferred_spacings

_MOST_BASES = 1 << 22
_MOST_FOUND = 10
_MOST_KNOWN = 10


def pair_rows(
    table: RowTable, found: Lazy, known: Lazy, enrichments: list[Delayed]
) -> tuple[list[Delayed], list[Delayed]]:
    """Tasks for the parts of both tables. ``enrichments`` are the parts of the table ``known``."""
    lengths, parts = table.lengths, []
    for at, (contrast, layout) in enumerate(zip(table.contrasts, table.layouts, strict=True)):
        enrichment = enrichments[at] if enrichments else None
        for label in (1, 0) if contrast.controls == "given" else (1,):
            motifs = task(_candidates, found, known, enrichment, contrast.name, label)
            block = table.gather(task(_sample, layout, label, lengths))
            parts.append(task(_rows, block, motifs, contrast.name, label, table.both_strands))
    pairs, gaps = ([task(getitem, part, at) for part in parts] for at in (0, 1))
    return pairs, gaps


def _sample(layout: Layout, label: int, lengths: Integers) -> Integers:
    """The first unrelated rows of a class in content order, which is as good as a random one."""
    rows = layout.rows[layout.representative & (layout.label == label)]
    return rows[: np.searchsorted(np.cumsum(lengths[rows]), _MOST_BASES) + 1]


def _candidates(
    found: MotifSet, known: MotifSet, enrichment: pd.DataFrame | None, contrast: str, label: int
) -> tuple[MotifSet, MotifSet]:
    classes = zip(found.facts["contrast"], found.facts["enriched_in"], strict=True)
    own = [at for at, where in enumerate(classes) if where == (contrast, SIDES[label])]
    leading: list[str] = []
    if enrichment is not None:
        q = "q" if label else "q_depleted"
        enriched = enrichment[enrichment[q] <= LEVEL].sort_values(q, kind="stable")
        leading = enriched.drop_duplicates("family")["motif_id"].tolist()[:_MOST_KNOWN]
    places = {motif_id: at for at, motif_id in enumerate(known.ids)}
    return found[own[:_MOST_FOUND]], known[[places[motif_id] for motif_id in leading]]


def _rows(
    block: Block, candidates: tuple[MotifSet, MotifSet], contrast: str, label: int, both: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    found, known = candidates
    motifs = [*found, *known]
    pairs: list[dict[str, Any]] = []
    gaps: list[tuple[Any, ...]] = []
    histograms: dict[tuple[Any, ...], int] = {}
    for one in preferred_spacings(block.masked, motifs, both, len(found)):
        row = {"contrast": contrast, "enriched_in": SIDES[label]} | one._asdict()
        for side, at in (("a", one.first), ("b", one.second)):
            row |= {f"motif_{side}": motifs[at].id, f"known_{side}": at >= len(found)}
            row[f"name_{side}"] = motifs[at].name
        if (key := (one.first, one.second, one.orientation)) not in histograms:
            histograms[key] = len(histograms) + 1
            named = contrast, SIDES[label], histograms[key]
            gaps += [(*named, gap, count) for gap, count in enumerate(one.counts.tolist())]
        pairs.append(row | {"pair": histograms[key]})
    return (
        pd.DataFrame(pairs, columns=[column.name for column in PAIRS.columns]),
        pd.DataFrame(gaps, columns=[column.name for column in GAPS.columns]),
    )
