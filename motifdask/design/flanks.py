"""Find the constant flanks of amplicons, SELEX reads and reporter constructs, and mask them.

A flank lies at one end of many records, varies only by sequencing errors, and gives way to an
insert that varies freely. That tells it from a binding site in aligned sequences, which varies at
some positions or lies in the middle, and from a family of copies, which stay alike throughout.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from motifdask.core.alphabet import OTHER, Codes, decode, pack_words
from motifdask.core.pieces import edited, in_memory, per_row
from motifdask.core.sequence_set import SequenceSet
from motifdask.core.sequences import Sequences
from motifdask.design.shuffle import content_keys
from motifdask.errors import listing
from motifdask.notes import note

SHORTEST = 10
"""Bases in a flank that starts at the very end."""
SHORTEST_INSET, DEEPEST_INSET = 15, 12
"""The same for one that follows a barcode or a spacer, and the most bases that those may have."""
SHORTEST_PARTNER = 4
"""The same for a flank of nearly all records, once their other end has shown one."""
WIDEST_SITE = 25
"""What reaches the middle of its records is taken for a site, unless it is longer than this."""
_FEWEST_RECORDS, _LEAST_SHARE, _NEARLY_ALL = 8, 0.05, 0.8
_MISMATCHES = 0.3
_CONSTANT, _MEAN_CONSTANT, _VARIABLE = 0.8, 0.92, 0.7
_INSERT, _REACH, _SAMPLE, _BLOCK = 8, 300, 2000, 1 << 16

Rows = NDArray[np.int64]


@dataclass(frozen=True)
class Flank:
    """``bases`` are read inwards from one end, starting ``inset`` bases from it."""

    at_start: bool
    inset: int
    bases: Codes

    @property
    def depth(self) -> int:
        return self.inset + len(self.bases)

    def fits(self, ends: Codes) -> NDArray[np.bool_]:
        """Which rows of ``_ends`` have it, errors allowed."""
        wrong = (ends[:, self.inset : self.depth] != self.bases).sum(axis=1)
        return wrong <= _MISMATCHES * len(self.bases)

    def __str__(self) -> str:
        text = decode(self.bases if self.at_start else self.bases[::-1])
        return f"{text if len(text) <= 40 else text[:37] + '...'} ({5 if self.at_start else 3}')"


def mask_flanks(
    records: SequenceSet, classes: Sequence[NDArray[np.bool_]] | None = None
) -> tuple[SequenceSet, tuple[Flank, ...]]:
    """The records with N in place of their constant flanks; and the flanks, which a note names.

    ``classes`` are masks of rows that are searched apart, as one class alone may have flanks.
    Regions of a genome have none.
    """
    if records.regions is not None:
        return records, ()
    sequences = records.sequences
    keys = per_row(partial(content_keys, seed=0), sequences)
    depths = np.zeros((2, len(records)), np.int64)
    found: dict[str, Flank] = {}
    for members in classes or [np.ones(len(records), bool)]:
        rows = np.flatnonzero(members)
        # Distinct sequences in an order of their own: neither copies nor the file's order count.
        ascending = np.sort(own_keys := keys[rows])
        highest = ascending[np.diff(ascending, append=ascending[-1:] + 1) != 0][:_SAMPLE].max(
            initial=0
        )
        first = rows[own_keys <= highest]
        sample = first[np.unique(keys[first], return_index=True)[1]]
        flanks = find_flanks(in_memory(sequences.take(sample)))
        found |= {str(flank): flank for flank in flanks}
        for side, at_start in enumerate((True, False)):
            if own := [flank for flank in flanks if flank.at_start == at_start]:
                fitting = per_row(partial(_depths, own), sequences, members)[rows]
                if np.mean(fitting > 0) >= _NEARLY_ALL:  # An indel has shifted it in the others.
                    fitting[fitting == 0] = np.bincount(fitting[fitting > 0]).argmax()
                depths[side, rows] = np.maximum(depths[side, rows], fitting)
    if not found:
        return records, ()
    note(
        f"{records.source}: masked constant flanks, such as adapters, in "
        f"{np.count_nonzero(depths.any(axis=0)):,} of {len(records):,} records: {listing(found)}."
    )
    return replace(records, sequences=edited(_masked, sequences, *depths)), tuple(found.values())


def without_flanks(sequences: Sequences, flanks: Sequence[Flank]) -> Sequences:
    """Mask flanks that were found elsewhere, in each sequence that has them."""
    depths = np.zeros((2, len(sequences)), np.int64)
    for side, at_start in enumerate((True, False)):
        own = [flank for flank in flanks if flank.at_start == at_start]
        if own:
            depths[side] = _depths(own, sequences, np.ones(len(sequences), bool))
    return _masked(sequences, *depths) if depths.any() else sequences


def _masked(sequences: Sequences, at_start: Rows, at_end: Rows) -> Sequences:
    depths, codes = np.minimum([at_start, at_end], sequences.lengths), sequences.codes.copy()
    for depth in range(depths.max()):
        codes[sequences.offsets[:-1][depths[0] > depth] + depth] = OTHER
        codes[sequences.offsets[1:][depths[1] > depth] - depth - 1] = OTHER
    return Sequences(codes, sequences.offsets)


def find_flanks(sequences: Sequences) -> list[Flank]:
    """The flanks that these sequences, which should differ, have at either end."""
    if len(sequences) < _FEWEST_RECORDS:
        return []
    rows = np.arange(len(sequences))
    ends = {side: _ends(sequences, rows, side, DEEPEST_INSET + SHORTEST) for side in (True, False)}
    flanks = [flank for side in ends for flank in _search(sequences, ends[side], side)]
    if len({flank.at_start for flank in flanks}) == 1:
        side = not flanks[0].at_start
        bases, agreement = _consensus(ends[side])
        length = int(np.argmin(agreement >= _MEAN_CONSTANT))
        flanks += [Flank(side, 0, bases[:length])] * (length >= SHORTEST_PARTNER)
    return flanks


def _search(sequences: Sequences, ends: Codes, at_start: bool) -> list[Flank]:
    """Try each word that many records have at one distance from their end."""
    flanks, free, lengths = [], np.ones(len(sequences), bool), sequences.lengths
    fewest = max(_FEWEST_RECORDS, _LEAST_SHARE * len(sequences))
    for inset in range(DEEPEST_INSET + 1):
        words = ends[:, inset : inset + SHORTEST]
        known = np.flatnonzero(free & (words != OTHER).all(axis=1))
        _, firsts, counts = np.unique(pack_words(words[known]), True, return_counts=True)
        for place in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= fewest / 2)]:
            members = free & Flank(at_start, inset, words[known[firsts[place]]]).fits(ends)
            if members.sum() < fewest:
                continue
            bases, agreement = _consensus(_ends(sequences, members.nonzero()[0], at_start, _REACH))
            length = int(np.argmin(agreement[inset:] >= _CONSTANT))
            stop, typical = inset + length, np.median(lengths[members])
            if (
                length >= (SHORTEST_INSET if inset else SHORTEST)
                and agreement[inset:stop].mean() >= _MEAN_CONSTANT
                and stop + _INSERT <= typical
                and agreement[stop : stop + _INSERT].mean() < _VARIABLE
                and (2 * stop < typical or length > WIDEST_SITE)
            ):
                flanks.append(Flank(at_start, inset, bases[inset:stop]))
                free &= ~members
    return flanks


def _depths(flanks: list[Flank], sequences: Sequences, members: NDArray[np.bool_]) -> Rows:
    """How many bases to mask in the ``members``, at the one end that these flanks are of."""
    depths, rows = np.zeros(len(sequences), np.int64), np.flatnonzero(members)
    reach = max(flank.depth for flank in flanks)
    for start in range(0, len(rows) if len(sequences.codes) else 0, _BLOCK):
        some = rows[start : start + _BLOCK]
        ends = _ends(sequences, some, flanks[0].at_start, reach)
        depths[some] = np.max([flank.depth * flank.fits(ends) for flank in flanks], axis=0)
    return depths


def _ends(sequences: Sequences, rows: Rows, at_start: bool, reach: int) -> Codes:
    """A (rows, reach) array of the bases from one end inwards, filled up with N."""
    starts, stops = sequences.offsets[rows, None], sequences.offsets[rows + 1, None]
    steps = np.arange(reach)
    places = starts + steps if at_start else stops - 1 - steps
    codes = sequences.codes.take(places, mode="clip") & 7
    return np.where(steps < stops - starts, codes, np.uint8(OTHER))


def _consensus(ends: Codes) -> tuple[Codes, NDArray[np.float64]]:
    """Each position's commonest base, and the fraction of rows that have it."""
    counts = np.stack([(ends == base).sum(axis=0) for base in range(4)])
    return counts.argmax(axis=0).astype(np.uint8), counts.max(axis=0) / len(ends)
