"""The enrichment of known motifs. One scan of the sequences serves all contrasts."""

from typing import Any

import dask
import numpy as np
import pandas as pd
from dask.delayed import Delayed

from motifdask.arraytypes import Floats
from motifdask.core.lazy import reduced, spans, task
from motifdask.core.motif_set import MotifSet
from motifdask.core.schemas.motifs import KNOWN
from motifdask.core.workers import Lazy
from motifdask.design.rows import Block, RowTable, read_contrasts
from motifdask.design.unbound import Unbound
from motifdask.formats.motifs import MotifSource, read_motifs
from motifdask.kmers.significance import LEVEL, false_discovery_rate
from motifdask.motifs.families import with_families
from motifdask.motifs.finding import examples_of
from motifdask.motifs.novelty import is_low_complexity
from motifdask.motifs.occurrences import find_occurrences, site_p
from motifdask.motifs.positions import centrality, placement_log_p
from motifdask.motifs.search import Examples
from motifdask.motifs.tallies import Cells, Tally, cells_of, combined, p_columns, p_of, tally
from motifdask.motifs.taxa import choose_known
from motifdask.scanning.pvalues import score_thresholds

_CHUNK_MOTIFS = 256
_SHORTEST_SITE = 6


def motif_enrichment(
    positives: Any, negatives: Any = None, known: MotifSource = "auto", **options: Any
) -> pd.DataFrame:
    """Test known motifs for enrichment in a set of sequences, as HOMER and SEA do.

    A site is a window at the p-value that gives a tenth of random sequences one. The test is the
    exact Cochran-Mantel-Haenszel test of having a site outside repeats, among unrelated sequences
    of like GC, length and dinucleotides.

    Parameters
    ----------
    positives, negatives
        Anything that ``read_sequences`` takes. Without negatives or a ``genome``, shuffles stand
        in, and a motif must also be commoner than those of unbound DNA, or prefer some place.
    known
        Anything that ``read_motifs`` takes. By default, JASPAR's motifs for the kind of organism
        that the sequences come from.
    options
        ``strand``, ``seed``, ``labels``, and the options of ``read_sequences``.

    Returns
    -------
    DataFrame
        ``discover``'s table ``known``, strongest first. Read it by ``family``: ``leads_family``
        marks the strongest of each.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> dna = ["".join(rng.choice(list("ACGT"), 60)) for _ in range(200)]
    >>> bound = [text[:20] + "CTTATCT" + text[27:] for text in dna[:100]]
    >>> known = motif_enrichment(bound, dna[100:], "jaspar2024:GATA2,GATA4,FOSL1,REST")
    >>> known.query("q <= 0.05 and leads_family")["family"].tolist()
    ['GATA']
    """
    table = read_contrasts(positives, negatives, **options).prepared(_SHORTEST_SITE)
    motifs = choose_known(table.reference) if is_automatic(known) else read_motifs(known)
    parts = known_rows(table, task(with_families, motifs), *tally_known(table, motifs))
    rows = pd.concat(dask.compute(*parts), ignore_index=True)
    return rows[[column.name for column in KNOWN.columns]]


def is_automatic(known: object) -> bool:
    return isinstance(known, str) and known == "auto"


def read_known(source: Any) -> MotifSet:
    """The motifs of ``--known``, which may be none."""
    is_none = source is None or (isinstance(source, str) and source == "none")
    return MotifSet([]) if is_none else read_motifs(source)


def tally_known(table: RowTable, known: MotifSet) -> tuple[list[Delayed], list[Delayed]]:
    """For each chunk of motifs: their thresholds, and each contrast's ``Tally`` over all blocks."""
    ordered, cells = _by_width(known), cells_of(table)
    p = site_p(np.diff(table.sequences.offsets), table.both_strands)
    thresholds, tallies = [], []
    for start, stop in spans(len(known), _CHUNK_MOTIFS):
        matrices = [motif.log_odds() / np.log(2) for motif in ordered[start:stop]]
        thresholds.append(task(score_thresholds, matrices, p))
        scan = matrices, thresholds[-1], cells, table.both_strands
        parts = [task(_tally, block, *scan) for block in table.blocks]
        tallies.append(reduced(_add, parts))
    return thresholds, tallies


def known_rows(
    table: RowTable, known: Lazy, thresholds: list[Lazy], tallies: list[Lazy]
) -> list[Delayed]:
    """Each contrast's part of the table ``known``. The motifs are ``with_families``."""
    examples = examples_of(table) if table.has_shuffles else [None] * len(table.names)
    parts = []
    for at, (name, cells) in enumerate(zip(table.names, cells_of(table), strict=True)):
        tested = [task(_test, own, at, cells) for own in tallies]
        parts.append(task(_rows, known, thresholds, tested, name, cells, examples[at]))
    return parts if tallies else []


def _by_width(known: MotifSet) -> MotifSet:
    """Matrices of like width scan fastest together."""
    return known[sorted(range(len(known)), key=lambda at: (known[at].width, known[at].id))]


def _tally(
    block: Block, matrices: list[Floats], thresholds: Floats, cells: list[Cells], both: bool
) -> list[Tally]:
    sites = find_occurrences(block.sequences, block.masked, matrices, thresholds, both)
    return [tally(block, sites, np.array(list(map(len, matrices))), own) for own in cells]


def _add(by_block: list[list[Tally]]) -> list[Tally]:
    return [combined(parts, sum) for parts in zip(*by_block, strict=True)]


def _test(tallies: list[Tally], number: int, cells: Cells) -> tuple[Tally, Floats, Floats]:
    """One contrast's tally of a chunk, with ln p of enrichment and of depletion."""
    own = tallies[number]
    return own, own.log_p(cells), own.log_p(cells, 0)


def _rows(
    known: MotifSet,
    thresholds: list[Floats],
    tested: list[tuple[Tally, Floats, Floats]],
    contrast: str,
    cells: Cells,
    shuffled: Examples | None,
) -> pd.DataFrame:
    total, log_p, depleted = (combined(own, np.concatenate) for own in zip(*tested, strict=True))
    known = _by_width(known)
    if shuffled is not None and cells.sizes.any():
        unbound = shuffled.unbound._replace(rows=int(cells.sizes[:, 1].sum()))
        log_p, depleted = _beyond_unbound(log_p, total, known, unbound), 0 * depleted
    rows = pd.DataFrame(total.shares(cells) | p_columns(log_p)).assign(
        contrast=contrast,
        motif_id=known.ids,
        name=known.names,
        family=known.facts["family"],
        threshold=np.concatenate(thresholds),
        odds_ratio=total.odds_ratio(cells),
        q=false_discovery_rate(p_of(log_p)),
        q_depleted=false_discovery_rate(p_of(depleted)),
        central_p=p_of(centrality(total.in_positives)[0]),
    )
    rows = rows.sort_values(["log10_p", "odds_ratio", "motif_id"], ascending=[True, False, True])
    return rows.assign(leads_family=~rows["family"].duplicated())


def _beyond_unbound(log_p: Floats, total: Tally, known: MotifSet, unbound: Unbound) -> Floats:
    """Against shuffles, sites must also be commoner than in unbound DNA, or prefer some place."""
    shuffled, real = total.tables.sum(axis=1).T
    placed = placement_log_p(total.in_positives)

    def beyond(familiar: bool) -> Floats:
        either = np.minimum(placed, unbound.log_p(real, shuffled, familiar)) + np.log(2)
        return np.maximum(log_p, np.minimum(either, 0))

    strict = beyond(familiar=False)
    if false_discovery_rate(p_of(strict)).min() > LEVEL:
        return strict
    lenient = beyond(familiar=True)
    for at in np.flatnonzero(lenient < strict):
        strict[at] = strict[at] if is_low_complexity(known[at].probabilities()) else lenient[at]
    return strict
