"""The labelled table of rows, of which words, motifs, known motifs and models are functions."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dask.delayed import Delayed
from numpy.typing import NDArray

from motifdask.core.alphabet import OTHER
from motifdask.core.lazy import Rows, Span, partition, spans, task
from motifdask.core.pieces import in_memory
from motifdask.core.places import Places
from motifdask.core.sequences import Sequences
from motifdask.core.workers import Lazy
from motifdask.design.classes import ClassArguments, Classes, Contrast, read_classes
from motifdask.design.groups import find_groups, related_groups
from motifdask.design.labelling import Labels
from motifdask.design.layout import Integers, Layout, lay_out, places_in, rank_copies
from motifdask.design.repeats import REFERENCE_BASES, RepeatLibrary, masked
from motifdask.design.shuffle import content_keys, control_shuffle, shuffle_order
from motifdask.design.strata import stratify
from motifdask.errors import InputError, check_choice, check_range
from motifdask.kmers.composition import describe
from motifdask.notes import note

FOLDS = 5
_SMALL_BASES = 2 * REFERENCE_BASES
_BLOCK_BASES = 1 << 22
_BLOCK_ROWS = 20_000  # Arrays whose rows are a power of two apart collide in the cache.
_ARRANGED = ("places", "order", "layouts", "reference", "leading", "shortages")
_ODD = np.uint64(0x9E3779B97F4A7C15)


class Block(NamedTuple):
    """Some ``rows`` of the table, ascending. ``masked`` is ``sequences`` with N over repeats."""

    rows: Integers
    sequences: Sequences
    masked: Sequences

    def take(self, places: NDArray[np.integer]) -> Block:
        return Block(self.rows[places], self.sequences.take(places), self.masked.take(places))


@dataclass(frozen=True)
class RowTable:
    """The rows are the input's and then, if there are no other controls, a shuffle of each.

    Attributes
    ----------
    contrasts
        Each has a label for every row, which tasks get from ``labels``, and one of the ``layouts``.
    places
        Each row's id and, for regions, where it lies. ``arranged`` adds those of shuffles, and
        fills in the ``layouts`` and the next four.
    order
        All rows by their seeded content key.
    reference, leading
        The first unrelated sequences in that order, against which repeats are found; and the
        input's first rows, related or not, in which they are described.
    shortages
        For each contrast, why it is too small to test, or else nothing.
    masks, strata
        For each block its repeats and any shuffles, and for each contrast the strata of its layout:
        first of all its rows, then of each fold's training rows. ``prepared`` fills them in.
    """

    contrasts: list[Contrast]
    sequences: Rows
    places: Lazy
    labels: Lazy
    both_strands: bool
    folds: int
    seed: int
    shuffle_order: int = 0
    order: Lazy = None
    layouts: list[Lazy] = field(default_factory=list)
    reference: Lazy = None
    leading: Lazy = None
    shortages: Lazy = None
    masks: list[Lazy] = field(default_factory=list)
    strata: list[list[Lazy]] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.contrasts[0].label)

    @property
    def has_shuffles(self) -> bool:
        return self.shuffle_order > 0

    @property
    def names(self) -> list[str]:
        return [contrast.name for contrast in self.contrasts]

    @cached_property
    def lengths(self) -> Delayed:
        """A task for the length of each input row."""
        return task(_lengths, self.sequences)

    @cached_property
    def spans(self) -> list[Span]:
        """The input rows of each block."""
        offsets = self.sequences.offsets
        by_bases = _BLOCK_BASES * (len(offsets) - 1) // max(int(offsets[-1]), 1)
        return spans(len(offsets) - 1, min(_BLOCK_ROWS, by_bases) // (1 + self.has_shuffles))

    @cached_property
    def blocks(self) -> list[Delayed]:
        """A task for each ``Block``: consecutive input rows, followed by any shuffles of them."""
        n_given = self.spans[-1][1]
        return [
            task(_block, partition(self.sequences, start, stop), start, mask, n_given)
            for (start, stop), mask in zip(self.spans, self.masks, strict=True)
        ]

    def gather(self, rows: Lazy) -> Delayed:
        """A task for the ``Block`` of these rows, in their order."""
        return task(_assemble, [task(_pick, block, rows) for block in self.blocks], rows)

    def pieces(self, start: int, stop: int) -> list[tuple[Delayed, int, int]]:
        """The blocks that hold these consecutive rows, each with their span within it."""
        found, n_given = [], self.spans[-1][1]
        for half in range(1 + self.has_shuffles):
            for block, (first, last) in zip(self.blocks, self.spans, strict=True):
                low, high = max(start - half * n_given, first), min(stop - half * n_given, last)
                if low < high:
                    shift = half * (last - first) - first
                    found.append((block, low + shift, high + shift))
        return found

    def by_row(self, parts: list[Lazy]) -> Delayed:
        """A task that joins each block's array of its rows into one for the table."""
        return task(_join, parts, self.has_shuffles)

    def arranged(self, call: Callable[..., Any] = task) -> RowTable:
        """The table with its rows ordered, grouped and folded: by tasks or at once by ``call``."""
        if self.order is not None:
            return self
        offsets = self.sequences.offsets
        whole = partition(self.sequences, 0, len(offsets) - 1)
        content = call(_by_content, whole, self.seed, self.places, self.has_shuffles)
        ordered = call(_in_order, whole, content)
        relatives = find_groups(ordered, int(offsets[-1]), call)
        groups = call(_groups, relatives, content)
        numbers = range(len(self.contrasts))
        return replace(
            self,
            places=call(_places, self.places, self.has_shuffles),
            order=call(operator.attrgetter("all_rows"), content),
            layouts=[call(_layout, self.labels, n, content, groups, self.folds) for n in numbers],
            reference=call(_reference, ordered, content, relatives if self.is_small else None),
            leading=call(_leading_rows, self.sequences, content),
            shortages=call(_shortages, self.names, self.labels, groups, self.folds),
        )

    @property
    def is_small(self) -> bool:
        """Whether arranging it is too quick to be worth tasks."""
        return bool(self.sequences.offsets[-1] <= _SMALL_BASES)

    def testable(self, shortages: list[str]) -> RowTable:
        """The table without the contrasts that are too small, each of which gets a note."""
        if all(shortages):
            raise InputError(f"{shortages[0]} Give more sequences, or fewer --folds.")
        for shortage in filter(None, shortages):
            note(f"{shortage} It was left out.")

        def kept(items: list[Any]) -> list[Any]:
            return [item for item, shortage in zip(items, shortages, strict=False) if not shortage]

        lists = {name: kept(getattr(self, name)) for name in ("contrasts", "layouts", "strata")}
        return replace(self, labels=None, shortages=None, **lists)  # type: ignore[arg-type]

    def prepared(self, k: int, controlled: bool = True, with_folds: bool = False) -> RowTable:
        """The table with tasks for its ``masks`` and ``strata``.

        Only rows that hold a word of ``k`` letters are tested. Unless ``controlled``, all rows of a
        contrast are one stratum, relatives included.
        """
        library = task(RepeatLibrary, self.reference, self.seed)
        parts = [partition(self.sequences, *span) for span in self.spans]
        masks = [task(_mask, library, part, self.seed, self.shuffle_order) for part in parts]
        table = replace(self, masks=masks, strata=[])
        has_word, features = table.has_word(k), None
        if controlled and not self.has_shuffles:
            features = table.by_row([task(describe, part) for part in parts])
        strata = [
            [
                task(_strata, layout, has_word, features, controlled, fold)
                for fold in range(-1, self.folds * with_folds)
            ]
            for layout in self.layouts
        ]
        table.strata.extend(strata)  # A copy would make its blocks again.
        return table

    def shared(self, store: Callable[[str, Any], Lazy]) -> RowTable:
        """The table with what ``store`` gives for each value in memory, which graphs then lack."""
        names = ("places", "labels", "order", "reference", "leading")
        values = {name: own for name in names if (own := getattr(self, name)) is not None}
        handles = {name: store(name, own) for name, own in values.items()}
        return replace(self, layouts=[store("layout", one) for one in self.layouts], **handles)

    def tasks(self) -> dict[str, Any]:
        """By name, what a ``prepared`` table has yet to compute."""
        arranging = () if self.shortages is None else _ARRANGED
        rows = {name: getattr(self, name) for name in arranging}
        return rows | {"masks": self.masks, "strata": [*chain(*self.strata)]}

    def stored_as(self, handles: dict[Any, Any]) -> RowTable:
        """The ``testable`` table, with handles in place of its ``tasks``."""
        own, each = {name: handles[name] for name in self.tasks()}, len(self.strata[0])
        own["strata"] = [own["strata"][at : at + each] for at in range(0, len(own["strata"]), each)]
        table = replace(self, **own)
        return table if table.shortages is None else table.testable(table.shortages.compute())

    def has_word(self, k: int) -> Delayed:
        """Whether each row has ``k`` bases in a row, outside repeats if those are left out."""
        return self.by_row([task(_has_word, block, k, self.has_shuffles) for block in self.blocks])


def make_table(classes: Classes, both_strands: bool, folds: int, seed: int) -> RowTable:
    """The classes as a table. A large one is yet to be ``arranged``."""
    contrasts, places, kept = classes.contrasts, Places.of(classes.ids, classes.regions), 0
    if contrasts[0].controls == "shuffles":
        note("No controls were given, so each sequence is set against a shuffle of itself.")
        kept = shuffle_order(classes.sequences)
        # A shuffle is a control wherever its source is a positive.
        contrasts = [replace(c, label=np.r_[c.label, np.minimum(c.label, 0)]) for c in contrasts]
    labels = [contrast.label for contrast in contrasts]
    table = RowTable(contrasts, classes.sequences, places, labels, both_strands, folds, seed, kept)
    return _arranged_now(table) if table.is_small else table


def _arranged_now(table: RowTable) -> RowTable:
    """A table in memory, arranged here and without the contrasts that are too small."""
    sequences: Any = table.sequences
    table = replace(table, sequences=in_memory(sequences)).arranged(operator.call)
    return table.testable(table.shortages)


def read_contrasts(
    positives: Any, negatives: Any = None, *, strand: str = "both", seed: int = 0, **options: Any
) -> RowTable:
    """The table of a library call. ``options`` are those of ``ClassArguments``."""
    check_choice("strand", strand, ("both", "forward"))
    check_range("seed", seed, 0, 2**32 - 1)
    given = ClassArguments(positives, negatives, stranded=strand == "forward", **options)
    table = make_table(read_classes(given, seed), strand == "both", FOLDS, seed)
    return table if table.is_small else _arranged_now(table)


class _Content(NamedTuple):
    """Every row's key; the input's rows and ``all_rows`` in the keys' order; ``rank_copies``."""

    keys: NDArray[np.uint64]
    rows: Integers
    all_rows: Integers
    id_ranks: Integers


def _by_content(sequences: Sequences, seed: int, places: Places, has_shuffles: bool) -> _Content:
    keys = content_keys(sequences, seed)
    rows = all_rows = np.argsort(keys, kind="stable")
    id_ranks = rank_copies(keys, rows, places.ids)
    if has_shuffles:
        keys = np.r_[keys, keys * _ODD]
        all_rows = np.argsort(keys, kind="stable")
    return _Content(keys, rows, all_rows, id_ranks)


def _places(given: Places, has_shuffles: bool) -> Places:
    """A shuffle has no place in the genome."""
    if not has_shuffles:
        return given
    ending, colon = (pa.scalar(text, given.ids.type) for text in ("shuffle", ":"))
    shuffles = pc.binary_join_element_wise(given.ids, ending, colon)
    return Places(pa.concat_arrays([given.ids, shuffles]))


def _in_order(sequences: Sequences, content: _Content) -> Sequences:
    return sequences.take(content.rows)


def _groups(relatives: Integers, content: _Content) -> Integers:
    return relatives[places_in(content.rows)]


def _layout(
    labels: list[Labels], at: int, content: _Content, groups: Integers, folds: int
) -> Layout:
    return lay_out(labels[at], content.all_rows, content.keys, content.id_ranks, groups, folds)


def _lengths(sequences: Rows) -> Integers:
    return np.diff(sequences.offsets)


def _leading(sequences: Rows, rows: Integers, bases: int = REFERENCE_BASES) -> Integers:
    return rows[: np.searchsorted(np.cumsum(_lengths(sequences)[rows]), bases) + 1]


def _leading_rows(sequences: Rows, content: _Content) -> Integers:
    return _leading(sequences, content.rows).copy()


def _reference(ordered: Sequences, content: _Content, relatives: Integers | None) -> Sequences:
    """A large input's first distinct rows are grouped apart, so that masks need not wait."""
    if relatives is None:
        distinct = np.r_[0, 1 + np.flatnonzero(np.diff(content.keys[content.rows]))]
        ordered = ordered.take(_leading(ordered, distinct, _SMALL_BASES))
        relatives = related_groups(ordered)
    return ordered.take(_leading(ordered, np.flatnonzero(relatives == np.arange(len(relatives)))))


def _shortages(names: list[str], labels: list[Labels], groups: Integers, folds: int) -> list[str]:
    def shortage(contrast: str, label: Labels) -> str:
        for own, name in ((1, "positives"), (0, "controls"))[: 1 + (len(label) == len(groups))]:
            count = np.count_nonzero(np.bincount(groups[label[: len(groups)] == own]))
            if count < folds:
                few = f"{count} unrelated {name}, too few for {folds} folds"
                return f"Contrast '{contrast}' has {few}."
        return ""

    return list(map(shortage, names, labels))


def _mask(library: RepeatLibrary, given: Sequences, seed: int, order: int) -> NDArray[np.uint8]:
    """Rows of packed bits: which bases lie in repeats, and then the two bits of any shuffles."""
    hidden = library.mark(given) > 0
    planes: list[NDArray[Any]] = [hidden]
    if order:  # Repeats are shuffled apart, so that a sequence and its shuffle have one mask.
        parts = (control_shuffle(masked(given, own), seed, order) for own in (hidden, ~hidden))
        shuffled = np.minimum(*(part.codes for part in parts))
        planes += [shuffled & 1, shuffled & 2]
    return np.array([np.packbits(plane) for plane in planes])


def _block(given: Sequences, start: int, mask: NDArray[np.uint8], n_given: int) -> Block:
    hidden, *bits = (np.unpackbits(plane, count=len(given.codes)) for plane in mask)
    rows = start + np.arange(len(given))
    if bits:
        codes: NDArray[Any] = bits[0] | bits[1] * 2 | given.codes & OTHER
        shuffled = Sequences(codes, given.offsets)
        given, hidden = Sequences.concatenate([given, shuffled]), np.tile(hidden, 2)
        rows = np.r_[rows, n_given + rows]
    return Block(rows, given, masked(given, hidden.view(bool)))


def _pick(block: Block, rows: Integers) -> Block:
    return block.take(np.flatnonzero(np.isin(block.rows, rows)))


def _assemble(parts: list[Block], rows: Integers) -> Block:
    found, *sequences = zip(*parts, strict=True)
    whole = Block(np.concatenate(found), *map(Sequences.concatenate, sequences))
    ascending = np.argsort(whole.rows)
    return whole.take(ascending[np.searchsorted(whole.rows, rows, sorter=ascending)])


def _join(parts: list[NDArray[Any]], has_shuffles: bool) -> NDArray[Any]:
    halves = zip(*(np.split(part, 1 + has_shuffles) for part in parts), strict=True)
    return np.concatenate([part for half in halves for part in half])


def _has_word(block: Block, k: int, outside_repeats: bool) -> NDArray[np.bool_]:
    sequences = block.masked if outside_repeats else block.sequences
    others = np.flatnonzero(sequences.codes == OTHER)
    # A run of bases starts at a row's start or after an N, and ends at the next of either.
    starts = np.sort(np.r_[sequences.offsets[:-1], others + 1])
    ends = np.sort(np.r_[others, sequences.offsets[1:]])
    rows = np.searchsorted(sequences.offsets, starts[ends - starts >= k], "right") - 1
    return np.bincount(rows, minlength=len(sequences)) > 0


def _strata(
    layout: Layout,
    has_word: NDArray[np.bool_],
    features: NDArray[np.float32] | None,
    controlled: bool,
    held_out: int,
) -> NDArray[np.int32]:
    candidates = (layout.representative & has_word[layout.rows]) | (not controlled)
    return stratify(
        candidates & (layout.fold != held_out),
        layout.label,
        None if features is None else features[layout.rows],
        layout.source if controlled else None,
    )
