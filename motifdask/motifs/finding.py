"""Build each contrast's motifs, and count and list their sites in all rows."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from dask.delayed import Delayed
from numpy.typing import NDArray

from motifdask.arraytypes import Floats
from motifdask.core.alphabet import BASES
from motifdask.core.background import UNIFORM
from motifdask.core.lazy import long_task, task
from motifdask.core.motif import Motif
from motifdask.core.motif_set import MotifSet
from motifdask.core.places import Places
from motifdask.core.schemas.motifs import POSITIONS
from motifdask.core.site_model import SiteModel
from motifdask.core.workers import Lazy
from motifdask.design.layout import Layout
from motifdask.design.rows import Block, RowTable, read_contrasts
from motifdask.design.sampling import balanced_sample
from motifdask.design.strata import compared_strata
from motifdask.errors import check_range
from motifdask.formats.motifs import read_motifs
from motifdask.kmers.composition import composition_strata, describe
from motifdask.kmers.significance import LEVEL
from motifdask.motifs.occurrences import find_occurrences
from motifdask.motifs.positions import POSITION_BINS, centrality, sites_by_bin
from motifdask.motifs.search import MAX_BASES, Discovery, Examples, search
from motifdask.motifs.tallies import Cells, Tally, cells_of, combined, p_columns, p_of, tally
from motifdask.notes import collecting
from motifdask.scanning.search import Search, Stretch

Integers = NDArray[np.integer]

MOST_MOTIFS = 100
SIDES = ("negative", "positive")
SECOND_LEVEL = 0.01
"""The error rate for the second class's motifs, which adds to that for the first's."""

_SPARE_ROWS = 20
_SEED_LENGTH = 6
_FACTS = {
    "contrast": "str", "enriched_in": "str", "rank": "int32", "p": "float64", "log10_p": "float64",
}  # fmt: skip


class Found(NamedTuple):
    """The ``motifs``, with their facts, and the ``others``: tracts, and genomic patterns."""

    motifs: MotifSet
    others: pd.DataFrame


def find_motifs(
    positives: Any,
    negatives: Any = None,
    max_motifs: int = 10,
    *,
    de_novo: bool = False,
    **options: Any,
) -> MotifSet:
    """Find the motifs that are enriched in a set of sequences, as STREME and HOMER do.

    Enriched words are grown into weight matrices, one after another. Repeats and simple tracts are
    set aside, and sequences are compared only with unrelated ones of like composition. Where the
    classes do not differ, about 5% of calls or fewer return anything.

    Parameters
    ----------
    positives, negatives
        Anything that ``read_sequences`` takes. Without negatives or a ``genome``, shuffles stand
        in, and a motif must also be commoner than those of unbound DNA, or prefer some place.
    max_motifs : int
        The most to find in each class. Those of the negatives follow those of the positives.
    de_novo : bool
        Use words alone. Otherwise JASPAR's motifs are starting points too, in small sets.
    options
        ``strand``, ``seed``, ``labels``, and the options of ``read_sequences``.

    Returns
    -------
    MotifSet
        Strongest first, each with the threshold of its sites. Its ``table`` has the statistics of
        ``discover``'s table ``motifs``; ``match_motifs`` gives names.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> dna = ["".join(rng.choice(list("ACGT"), 60)) for _ in range(400)]
    >>> bound = [text[:n] + "TGACGTCA" + text[n + 8 :] for n, text in enumerate(dna[:50])]
    >>> (motif,) = find_motifs(bound + dna[50:200], dna[200:])
    >>> "TGACGTCA" in motif.consensus
    True
    """
    check_range("max_motifs", max_motifs, 0, MOST_MOTIFS)
    table = read_contrasts(positives, negatives, **options).prepared(_SEED_LENGTH)
    found = task(numbered, search_contrasts(table, max_motifs, de_novo))
    return task(described, found, tally_found(table, found), cells_of(table)).compute()


def examples_of(table: RowTable) -> list[Delayed]:
    """For each contrast, the ``Examples`` from which its motifs are built."""
    lengths, examples = table.lengths, []
    for layout, strata in zip(table.layouts, table.strata, strict=True):
        places = task(_sample, layout, strata[0], lengths)
        block = table.gather(task(Layout.rows_at, layout, places))
        settings = table.both_strands, table.shuffle_order
        examples.append(task(_examples, block, layout, strata[0], places, *settings))
    return examples


def search_contrasts(table: RowTable, max_motifs: int, de_novo: bool = False) -> list[Delayed]:
    """A task for each class whose motifs are sought. In one, each depends on those before it."""
    searches, table = [], replace(table)  # With blocks of its own, no other task keeps those alive.
    for contrast, examples in zip(table.contrasts, examples_of(table), strict=True):
        for label in (1, 0) if contrast.controls == "given" else (1,):
            settings = max_motifs, de_novo, table.seed
            searches.append(long_task(_search, contrast.name, examples, label, *settings))
    return searches


def numbered(searches: list[tuple[str, int, bool, list[Discovery]]]) -> Found:
    """The searches' motifs as M1, M2 and so on."""
    motifs: list[Motif] = []
    facts: list[tuple[Any, ...]] = []
    others = []
    for contrast, label, both_strands, discoveries in searches:
        for one in discoveries:
            motif = Motif(
                "", "", one.probabilities * 100, one.threshold / np.log(2), not both_strands
            )
            if one.kind != "motif":
                others.append(
                    (contrast, one.kind, motif.trimmed().consensus, *one.shares[:: 2 * label - 1])
                )
                continue
            rank = 1 + sum(fact[0] == contrast for fact in facts)
            facts.append((contrast, SIDES[label], rank, *p_columns(np.array(one.log_p)).values()))
            motifs.append(replace(motif, id=f"M{len(motifs) + 1}", name=motif.consensus))
    columns = ["contrast", "kind", "consensus", "share_positive", "share_negative"]
    table = pd.DataFrame(facts, columns=list(_FACTS)).astype(_FACTS)
    return Found(MotifSet(motifs, table), pd.DataFrame(others, columns=columns))


def tally_found(table: RowTable, found: Lazy) -> list[Delayed]:
    """For each block, a task for each contrast's ``Tally`` of its own motifs."""
    cells = dict(zip(table.names, cells_of(table), strict=True))
    return [task(_tally, block, found, cells, table.both_strands) for block in table.blocks]


def described(found: Found, tallies: list[dict[str, Tally]], cells: list[Cells]) -> MotifSet:
    """The motifs with their shares, odds ratios and centrality, and with their sites as counts."""
    parts = []
    for contrast, own in zip(tallies[0], cells, strict=True):
        total, sides = _summed(found, tallies, contrast)
        central = np.array([centrality(one) for one in (total.in_controls, total.in_positives)])
        log_p, width = central[sides, :, np.arange(len(sides))].T
        columns = total.shares(own) | {
            "n_sites": total.with_site[np.arange(len(sides)), sides],
            "odds_ratio": total.odds_ratio(own),
            "central_p": p_of(log_p),
            "central_width": width.astype(np.int32),
        }
        parts.append(pd.DataFrame(columns))
    facts = pd.concat(parts, ignore_index=True)
    motifs = [
        replace(motif, counts=motif.probabilities(pseudocount=0) * max(n_sites, 2))
        for motif, n_sites in zip(found.motifs, facts["n_sites"], strict=True)
    ]
    return MotifSet(motifs, found.motifs.facts | facts.to_dict("list"))


def position_rows(
    found: Found, tallies: list[dict[str, Tally]], cells: list[Cells]
) -> pd.DataFrame:
    """The table ``positions``."""
    rows, middles = [], (np.arange(POSITION_BINS) + 0.5) / POSITION_BINS
    for contrast, own in zip(tallies[0], cells, strict=True):
        total, sizes = _summed(found, tallies, contrast)[0], np.maximum(own.sizes.sum(axis=0), 1)
        profiles = (
            sites_by_bin(total.in_positives) / sizes[1],
            sites_by_bin(total.in_controls) / sizes[0],
        )
        for motif, *bins in zip(_of(found, contrast), *profiles, strict=True):
            rows += [(contrast, motif.id, *one) for one in zip(middles, *bins, strict=True)]
    return pd.DataFrame(rows, columns=[column.name for column in POSITIONS.columns])


def hit_rows(table: RowTable, found: Lazy) -> list[Delayed]:
    """Tasks for the table ``hits``: the sites that each contrast's shares count."""
    cells = dict(zip(table.names, cells_of(table), strict=True))
    searches = task(_searches, found, table.names, table.both_strands)
    return [task(_hits, block, searches, cells, table.places) for block in table.blocks]


def with_tracts(repeats: pd.DataFrame, found: Found) -> pd.DataFrame:
    """The table ``repeats``: what was masked, then the tracts that the searches still met."""
    tracts = found.others[found.others["kind"] == "tract"].assign(name="")
    return pd.concat([repeats, tracts]).sort_values("contrast", kind="stable")


def genomic_patterns(found: Found) -> dict[str, list[str]]:
    """By contrast, the consensus of what is enriched over shuffles, but as it is in any DNA."""
    genomic = found.others[found.others["kind"] == "genomic"]
    return {str(name): own["consensus"].tolist() for name, own in genomic.groupby("contrast")}


def matrix_rows(motifs: MotifSet, known: MotifSet) -> dict[str, Any]:
    """The table ``matrices``."""
    both = [*motifs, *known]
    widths = np.array([motif.width for motif in both], int)
    columns = np.concatenate([np.empty((0, 4)), *(m.probabilities(pseudocount=0) for m in both)])
    owner = np.repeat(np.arange(len(both)), widths)
    return dict(zip(BASES, columns.T, strict=True)) | {
        "known": owner >= len(motifs),
        "motif_id": np.array([motif.id for motif in both], object)[owner],
        "position": np.arange(len(owner)) - (np.cumsum(widths) - widths)[owner],
    }


@cache
def _familiar() -> list[Floats]:
    """All of JASPAR, so that the motifs that are found do not depend on which are to name them."""
    with collecting():
        return [motif.probabilities() for motif in read_motifs("jaspar:all")]


def _sample(layout: Layout, strata: Integers, lengths: Integers) -> Integers:
    places = np.flatnonzero(strata >= 0)
    # Whatever the tests' strata, a shuffle comes with its source.
    stratum = (strata if layout.source is None else layout.source)[places]
    own = lengths[layout.rows[places] % len(lengths)]
    return places[balanced_sample(layout.label[places], stratum, own, MAX_BASES, _SPARE_ROWS)]


def _examples(
    block: Block, layout: Layout, strata: Integers, places: Integers, both: bool, shuffle_order: int
) -> Examples:
    label, stratum = layout.label[places], compared_strata(strata, layout.label)[places]
    if layout.source is None:
        by_gc = composition_strata(describe(block.sequences)[:, :2], label)
        by_gc = by_gc if strata.max(initial=0) > 0 else np.zeros_like(by_gc)
        return Examples(block.sequences, block.masked, label, stratum, by_gc, both)
    source = np.where(label, -1, np.searchsorted(places, layout.source[places]))
    rows = block.sequences, block.masked, label, stratum, stratum, both
    return Examples(*rows).with_shuffles(source, shuffle_order)


def _search(
    contrast: str, examples: Examples, label: int, max_motifs: int, de_novo: bool, seed: int
) -> tuple[str, int, bool, list[Discovery]]:
    examples = examples if label else replace(examples, label=1 - examples.label)
    level = LEVEL if label else SECOND_LEVEL
    found = search(examples, max_motifs, level, seed, list if de_novo else _familiar)
    return contrast, label, examples.both_strands, found


def _of(found: Found, contrast: str) -> MotifSet:
    return found.motifs[np.array(found.motifs.facts["contrast"], object) == contrast]


def _summed(found: Found, tallies: list[dict[str, Tally]], contrast: str) -> tuple[Tally, Integers]:
    """A contrast's tally over all blocks, and the label in which each of its motifs is enriched."""
    sides = [SIDES.index(side) for side in _of(found, contrast).facts["enriched_in"]]
    return combined([one[contrast] for one in tallies], sum), np.array(sides, int)


def _tally(block: Block, found: Found, cells: dict[str, Cells], both: bool) -> dict[str, Tally]:
    tallies = {}
    for contrast, own in cells.items():
        motifs, rows = _of(found, contrast), _members(block, own)
        weights, cuts = [one.weights for one in motifs], np.array([one.threshold for one in motifs])
        sites = find_occurrences(rows.sequences, rows.masked, weights, cuts, both)
        tallies[contrast] = tally(rows, sites, np.array(list(map(len, weights)), int), own)
    return tallies


def _members(block: Block, cells: Cells) -> Block:
    inside = cells.label[block.rows] >= 0
    return block if inside.all() else block.take(np.flatnonzero(inside))


def _searches(found: Found, names: list[str], both_strands: bool) -> dict[str, Search]:
    searches = {}
    for contrast in names:
        models = [SiteModel(m.id, m.name, m.weights, m.threshold) for m in _of(found, contrast)]
        searches[contrast] = Search(models, None, UNIFORM.frequencies, both_strands).prepared()
    return searches


def _hits(
    block: Block, searches: dict[str, Search], cells: dict[str, Cells], places: Places
) -> Any:
    """A function that yields tables, so that the writer never holds many hits."""

    def tables() -> Iterator[pa.Table]:
        for contrast, own in searches.items():
            rows = _members(block, cells[contrast])
            for sites in own.sites(Stretch(rows.sequences, len(rows.sequences.codes))):
                records = rows.rows[sites.sequence]
                hits = own.hits(sites._replace(sequence=records), places)
                more = pa.repeat(contrast, len(hits)), cells[contrast].label[records], records
                for name, values in zip(("contrast", "label", "record"), more, strict=True):
                    hits = hits.append_column(name, pa.array(values))
                yield hits

    return tables
