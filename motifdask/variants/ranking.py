"""The strongest variants, each with the site that it breaks or makes, reduced on the workers."""

from typing import Any

import numpy as np
import pyarrow as pa
from dask.delayed import Delayed

from motifdask.core.alphabet import decode
from motifdask.core.lazy import task
from motifdask.core.workers import Lazy
from motifdask.scanning.search import Search
from motifdask.variants.effects import Chunk

_SHOWN = 20
_CONTEXT = 10
_P_BINS = 20


def strongest(
    chunks: list[Lazy], effects: list[Lazy], sites: list[Lazy], search: Lazy
) -> list[Delayed]:
    """For each chunk, a task for the facts that the summary and the report show; see ``join``.

    ``effects`` has the chunks' rows for one contrast after another, and ``sites`` has theirs of
    ``motif_effects``. Either may be empty. With a model, variants rank by the size of its delta;
    without, by how many times rarer the better allele's site is than the other's.
    """
    return [
        task(_of_chunk, chunk, effects[at :: len(chunks)], sites[at] if sites else None, search)
        for at, chunk in enumerate(chunks)
    ]


def _of_chunk(
    chunk: Chunk, effects: list[dict[str, Any]], sites: dict[str, Any] | None, search: Search
) -> dict[str, Any]:
    strengths, rarities = np.zeros(len(chunk.used)), np.empty(0)
    if sites is not None:
        rarities = np.nan_to_num(np.abs(np.log10(sites["alt_p"] / sites["ref_p"])))
        np.maximum.at(strengths, sites["row"], rarities)
    if effects:
        sizes = np.abs([one["delta"] for one in effects])
        strengths = sizes.max(axis=0)
    shown = []
    least = np.sort(strengths)[-_SHOWN:].min(initial=np.inf)
    rows = np.flatnonzero((strengths >= least) & (strengths > 0))
    for row in rows[np.argsort(-strengths[rows], kind="stable")][:_SHOWN]:
        number = chunk.used["variant"][row].as_py()
        given = chunk.rows.slice(number - chunk.rows["variant"][0].as_py(), 1).to_pylist()[0]
        facts = given | {"strength": float(strengths[row]), "site": None}
        if effects:
            facts |= _row(effects[sizes[:, row].argmax()], row, ("contrast", "delta", "p"))
        if sites is not None:
            first, stop = np.searchsorted(sites["row"], [row, row + 1])
            if rarities[first:stop].any():
                facts["site"] = _site(sites, first + rarities[first:stop].argmax(), search)
        near = chunk.haplotypes.take(np.array([row])).cropped(_CONTEXT)
        facts["flanks"] = int(near.left[0]), int(near.right[0])
        shown.append(facts | {"sequences": [decode(near.ref.codes), decode(near.alt.codes)]})
    p = np.concatenate([np.empty(0), *(one["p"] for one in effects)])
    return {
        "strongest": shown,
        "n_on_sites": 0 if sites is None else np.count_nonzero(np.bincount(sites["row"])),
        "p_counts": np.histogram(p, _P_BINS, (0, 1))[0],
    }


def _site(sites: dict[str, Any], at: int, search: Search) -> dict[str, Any]:
    names = ("motif_id", "name", "family", "strand", "ref_score", "alt_score", "ref_p", "alt_p")
    site, model = _row(sites, at, names), sites["model"][at]
    weaker, stronger = sorted([site["ref_score"], site["alt_score"]])
    verbs = (
        ("weakens", "strengthens")
        if weaker >= search.tails[model].threshold
        else ("breaks", "makes")
    )
    return site | {"verb": verbs[stronger == site["alt_score"]], "model": int(model)}


def _row(columns: dict[str, Any], at: int, names: tuple[str, ...]) -> dict[str, Any]:
    cells = {name: columns[name][at] for name in names}
    return {k: v.as_py() if isinstance(v, pa.Scalar) else v.item() for k, v in cells.items()}


def join(parts: list[dict[str, Any]], search: Search) -> dict[str, Any]:
    """The facts of all chunks together."""
    shown = [one for part in parts for one in part["strongest"]]
    shown.sort(key=lambda one: (-one["strength"], one["variant"]))
    return {
        "strongest": [_with_logo(one, search) for one in shown[:_SHOWN]],
        "n_on_sites": sum(int(part["n_on_sites"]) for part in parts),
        "p_counts": np.sum([part["p_counts"] for part in parts], axis=0).tolist(),
    }


def _with_logo(variant: dict[str, Any], search: Search) -> dict[str, Any]:
    if not (site := dict(variant["site"] or {})):
        return variant
    model = search.models[site.pop("model")]
    turned = model if site["strand"] == "+" else model.reverse_complement()
    shares = turned.site_frequencies(search.frequencies).round(3).tolist()
    return variant | {"site": site | {"logo": shares}}
