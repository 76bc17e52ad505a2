"""Score variants, a chunk in each dask task."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from dask.delayed import Delayed

from motifdask.arraytypes import Floats
from motifdask.core.lazy import reduced, task
from motifdask.core.workers import Lazy
from motifdask.design.shuffle import content_keys
from motifdask.models.model import Model
from motifdask.scanning.search import Search
from motifdask.variants import null
from motifdask.variants.haplotypes import Haplotypes, Integers
from motifdask.variants.placing import Placer
from motifdask.variants.sites import Tails, site_changes

_NULL_PARTS = 8


class Survey(NamedTuple):
    """Of some chunks: each one's rows, the count of each reason, and the sample for the null."""

    sizes: list[int]
    reasons: dict[str, int]
    anchors: null.Anchors


class Chunk(NamedTuple):
    """The rows of ``variants``; and of the used ones, their haplotypes and a model's windows."""

    rows: pa.Table
    used: pa.Table
    haplotypes: Haplotypes
    windows: Haplotypes


@dataclass(frozen=True)
class Scoring:
    """Builds the tasks of a run, from its ``Placer``, packed reference and tables of alleles."""

    placer: Lazy
    reference: Any
    alleles: list[Lazy]
    seed: int

    def survey(self) -> Delayed:
        """A task for the ``Survey`` of all chunks."""
        parts = [task(_survey, self.placer, self.reference, one, self.seed) for one in self.alleles]
        return reduced(_join, parts)

    def nulls(self, survey: Survey, models: list[Lazy]) -> list[Delayed]:
        """For each model, a task for the sizes of its null deltas, by kind of variant."""
        where = self.placer, self.reference
        changes = task(null.draw_changes, *where, survey.anchors, self.seed)
        parts = [
            task(null.null_windows, *where, changes, n, _NULL_PARTS) for n in range(_NULL_PARTS)
        ]
        return [task(null.sorted_sizes, [task(_deltas, m, part) for part in parts]) for m in models]

    def chunks(self, survey: Survey) -> list[Delayed]:
        """A task for each ``Chunk``."""
        firsts = np.cumsum([0, *survey.sizes]).tolist()
        pairs = zip(self.alleles, firsts, strict=False)
        return [task(_chunk, self.placer, self.reference, *pair) for pair in pairs]


def allele_scores(model: Model, windows: Haplotypes) -> tuple[Floats, Floats]:
    """The scores of both haplotypes in full. A reference that variants share is scored once."""
    keys = content_keys(windows.ref, 0)
    _, firsts, copy_of = np.unique(keys, return_index=True, return_inverse=True)
    return model.scores(windows.ref.take(firsts))[copy_of], model.scores(windows.alt)


def variant_rows(chunk: Chunk) -> pa.Table:
    """A part of the table ``variants``."""
    return chunk.rows


def effect_rows(
    chunk: Chunk, contrast: str, name: str, model: Model, sizes: dict[int, Floats]
) -> dict[str, Any]:
    """A part of the table ``effects``. ``sizes`` are those of the model's null."""
    ref, alt = allele_scores(model, chunk.windows)
    return {
        "contrast": pa.repeat(contrast, len(ref)),
        "variant": chunk.used["variant"],
        "id": chunk.used["id"],
        "model": pa.repeat(name, len(ref)),
        "ref_score": ref,
        "alt_score": alt,
        "delta": alt - ref,
        "p": null.p_values(sizes, null.kinds_of(chunk.windows), alt - ref),
    }


def motif_effect_rows(
    chunk: Chunk, search: Search, tails: list[Tails], labels: dict[str, list[Any]]
) -> dict[str, Any]:
    """A part of ``motif_effects``. ``labels`` are the ``site_labels``."""
    columns = site_changes(search, tails, chunk.haplotypes)
    columns |= {k: pa.array(v, pa.string()).take(columns["model"]) for k, v in labels.items()}
    columns |= {name: chunk.used[name].take(columns["row"]) for name in ("variant", "id")}
    strand = pa.array(["+", "-"]).take(columns["reverse"])
    return columns | {"strand": strand, "delta": columns["alt_score"] - columns["ref_score"]}


def _survey(placer: Placer, reference: Any, alleles: pa.Table, seed: int) -> Survey:
    placed = placer.place(reference, alleles)
    counts = {
        one["values"]: one["counts"]
        for one in placed.reasons.drop_null().value_counts().to_pylist()
    }
    return Survey([len(alleles)], counts, null.pick_anchors(placed, seed))


def _join(parts: list[Survey]) -> Survey:
    reasons = sum((Counter(part.reasons) for part in parts), Counter[str]())
    sizes = [size for part in parts for size in part.sizes]
    return Survey(sizes, dict(reasons), null.join_anchors([part.anchors for part in parts]))


def _deltas(model: Model, windows: Haplotypes) -> tuple[Integers, Floats]:
    ref, alt = allele_scores(model, windows)
    return null.kinds_of(windows), alt - ref


def _chunk(placer: Placer, reference: Any, alleles: pa.Table, first: int) -> Chunk:
    reasons, used, changes, haplotypes = placer.place(reference, alleles)
    windows = placer.windows(reference, changes, haplotypes) if placer.window else haplotypes
    is_used = reasons.is_null().to_numpy(zero_copy_only=False)
    ends = np.zeros((2, len(alleles)), np.int64)
    ends[:, used] = windows.origin, windows.origin + windows.ref.lengths
    columns = {name: alleles[name] for name in alleles.column_names}
    columns |= {"variant": first + np.arange(len(alleles)), "used": is_used, "reason": reasons}
    for name, values in zip(("window_start", "window_end"), ends, strict=True):
        columns[name] = pa.array(values, mask=~is_used)
    rows = pa.table(columns)
    return Chunk(rows, rows.select(["variant", "id"]).take(used), haplotypes, windows)
