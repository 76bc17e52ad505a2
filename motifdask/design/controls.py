"""Draw genomic controls that match the positives in length, GC and repeat share."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifdask.core.alphabet import LOWER_CASE, OTHER, Codes
from motifdask.core.pieces import Pieces, as_pieces, edited, in_memory
from motifdask.core.regions import Integers, Regions, chromosome_key
from motifdask.core.sequence_set import SequenceSet
from motifdask.core.sequences import Sequences, offsets_of
from motifdask.core.workers import keep_apart
from motifdask.errors import InputError
from motifdask.formats.cutting import Copies, cut_and_copy
from motifdask.formats.letters import Case, apply_case
from motifdask.formats.reading import Reading
from motifdask.formats.sequences import gather, note_unused, open_sequences
from motifdask.notes import note

WORD = 32
_MOST_ANCHORS = 1 << 23
_PACKING_STEP = 1 << 20


@dataclass(frozen=True)
class Controls:
    """``matched[i]`` is the positive behind control i; ``close[i]`` says it is within tolerance."""

    regions: Regions
    matched: Integers
    close: NDArray[np.bool_]


class PackedGenome:
    """A genome in 13 bytes for each word of 32 bases: 1.2 GB for 3 Gb.

    A word holds its bases in two bits each, and a bit each for lower case. It is blocked, so that
    no control touches it, if it holds an N or part of a positive, or ends a chromosome.
    """

    def __init__(self) -> None:
        self._chromosomes: dict[str, tuple[NDArray, NDArray, NDArray]] = {}

    def add(self, name: str, codes: Codes) -> None:
        """Take in a chromosome whose codes keep the ``LOWER_CASE`` bit."""
        from motifdask.design._control_kernels import pack_bases

        size = len(codes) // WORD
        words, repeats = np.zeros(size + 1, np.uint64), np.zeros(size + 1, np.uint32)
        blocked = np.ones(size + 1, bool)
        for start in range(0, size * WORD, _PACKING_STEP):
            piece = codes[start : min(start + _PACKING_STEP, size * WORD)]
            span = slice(start // WORD, (start + len(piece)) // WORD)
            pack_bases(piece.view(np.uint32), words[span].view(np.uint8))
            repeats[span] = np.packbits(piece & LOWER_CASE, bitorder="little").view(np.uint32)
            blocked[span] = np.packbits(piece & OTHER).view(np.uint32) != 0
        self._chromosomes[name] = words, repeats, blocked

    def block(self, name: str, starts: Integers, ends: Integers) -> None:
        blocked = self._chromosomes[name][2]
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
            blocked[max(start, 0) // WORD : -(-end // WORD)] = True

    @classmethod
    def emptying(cls, parts: list["PackedGenome"]) -> "PackedGenome":
        """The chromosomes of all parts, which give them up: a genome is never held twice."""
        whole = cls()
        for part in parts:
            whole._chromosomes |= part._chromosomes
            del part._chromosomes
        return whole

    def draw(self, positives: Sequences, seed: int, located: bool) -> tuple[Controls, Sequences]:
        """One control for each positive, as far as there is room. This empties the genome.

        ``located`` positives were cut from this genome, with their case, and have been blocked.
        Others are looked for by their 32-mers, and their case is not taken for repeat masking.
        Controls overlap neither a positive nor each other, and depend on no input order.
        """
        from motifdask.design import _control_kernels as _kernels

        names = sorted(self._chromosomes, key=lambda name: (chromosome_key(name), name))
        bounds_of_names, words, repeats, blocked = self._join(names)
        if not located:
            table_bytes = 1 << int(16 * len(positives.codes)).bit_length()
            seen = np.zeros(min(table_bytes, 1 << 29), np.uint8)
            _kernels.mark_words(positives.codes & 7, positives.offsets, seen)
            _kernels.block_marked(words, seen, blocked)

        wanted = _composition(positives)
        if not located:
            wanted[:, 1] = -1
        # Long windows go first, while there is most room; the rest of the order is by content.
        order = np.lexsort((wanted[:, 1], wanted[:, 0], -positives.lengths))
        order = order[positives.lengths[order] > 0]
        lengths = positives.lengths[order]
        stride = -(-len(words) // _MOST_ANCHORS)
        anchors = np.empty(len(words) // stride, np.int32)
        bounds = np.zeros(_kernels.GC_BINS * _kernels.REPEAT_BINS + 2, np.int64)
        typical = int(min(np.median(lengths), 1024)) if len(lengths) else 1
        _kernels.sort_anchors(words, repeats, blocked, stride, typical, bounds, anchors)
        firsts, misses = np.full(len(order), -1), np.full(len(order), np.inf)
        _kernels.draw_windows(
            words, repeats, blocked, stride, bounds, anchors, lengths, wanted[order],
            np.random.SeedSequence(seed).generate_state(1, np.uint64)[0], firsts, misses,
        )  # fmt: skip

        found = np.flatnonzero(firsts >= 0)
        found = found[np.argsort(firsts[found])]
        firsts, lengths = firsts[found], lengths[found]
        chromosomes = np.searchsorted(bounds_of_names, firsts, "right") - 1
        starts = (firsts - bounds_of_names[chromosomes]) * WORD
        places = np.array(names, object)[chromosomes]
        regions = Regions(places, places, starts, starts + lengths, np.zeros(len(found), bool))
        offsets = offsets_of(lengths)
        codes = np.empty(offsets[-1], np.uint8)
        _kernels.unpack_windows(words, repeats, firsts, offsets, np.uint8(LOWER_CASE), codes)
        controls = Controls(regions.named_by_place(), order[found], misses[found] <= 1)
        return controls, Sequences(codes, offsets)

    def _join(self, names: list[str]) -> tuple[Integers, NDArray, NDArray, NDArray]:
        """Lay the chromosomes end to end, freeing each so that the genome is never held twice."""
        bounds = offsets_of([len(self._chromosomes[name][0]) for name in names])
        joined = [np.empty(bounds[-1], dtype) for dtype in (np.uint64, np.uint32, bool)]
        for start, name in zip(bounds, names, strict=False):
            for whole, part in zip(joined, self._chromosomes.pop(name), strict=True):
                whole[start : start + len(part)] = part
        return bounds, joined[0], joined[1], joined[2]


def read_with_controls(
    source: Any, seed: int, **options: Any
) -> tuple[SequenceSet, SequenceSet | None]:
    """``read_sequences``, and matched controls for them if there is a genome."""
    reading = Reading(**options)
    records, packed = read_beside_genome(source, reading)
    if packed is None:
        return records, None
    controls = draw_controls(packed, records, seed)
    return with_case(records, reading.case), with_case(controls, reading.case)


def read_beside_genome(
    source: Any, reading: Reading, labelled: bool = False
) -> tuple[SequenceSet, Copies | None]:
    """Records that keep their case, and the packed genome from which to draw their controls.

    With ``labelled``, a table that brings its own controls gets no genome.
    """
    opened = open_sequences(source, reading, "keep" if reading.genome else None, labelled)
    if not isinstance(opened, Iterator):
        copier = None if labelled and brings_controls(opened.columns) else PackedGenome
        cut, packed = cut_and_copy([opened], reading.genome, "keep", reading.in_pieces, copier)
        return gather(cut, source), packed if copier else None
    records = gather(opened, source)
    if reading.genome is None or (labelled and brings_controls(records.columns)):
        note_unused(source, genome=reading.genome, width=reading.width)
        return records, None
    note_unused(source, width=reading.width)
    _, packed = cut_and_copy([], reading.genome, "keep", copier=PackedGenome)
    # A set that was cut earlier has lost its case, so it is looked for as any sequences are.
    return replace(records, regions=None), packed


def brings_controls(columns: dict[str, NDArray[Any]]) -> bool:
    """Whether a table has several classes, or unchanged rows beside those that changed."""
    if "label" in columns:
        return len(set(columns["label"].tolist()) - {""}) > 1
    return "change" in columns and "unchanged" in columns["change"]


def draw_controls(
    packed: Copies, positives: SequenceSet, seed: int, masked_as: Case | None = None
) -> SequenceSet:
    """A control for each positive, whose row is in the column ``matched``.

    With ``masked_as``, the control of a sequence that is no region has N wherever that has, when
    read with this case. No two controls may overlap, so one task draws them all.
    """
    located, workers, given = positives.regions is not None, packed.workers, positives.sequences
    stays = isinstance(given, Pieces) and given.workers is workers
    parts = as_pieces(given if stays else in_memory(given)).parts
    both = workers.call(_draw, packed.parts, parts, seed, located, masked_as)
    facts, bases = keep_apart(workers, [both], 2)
    (controls,) = workers.compute(facts)
    pieces = Pieces.of(workers, bases, [controls.regions.lengths])
    sequences: Any = pieces if stays else in_memory(pieces)
    drawn = len(controls.matched)
    if 2 * drawn < len(positives):
        raise InputError(
            f"The genome has room for only {drawn:,} controls beside the {len(positives):,} "
            "positives. Give the whole genome, or a file of controls."
        )
    matched = "length, GC and repeat share" if located else "length and GC"
    note(f"Drew {drawn:,} controls from the genome, matched in {matched}.")
    if drawn < len(positives):
        note(f"The genome had no room for {len(positives) - drawn:,} more control(s).")
    if loose := drawn - int(controls.close.sum()):
        note(f"{loose:,} control(s) are the nearest match found, but not a close one.")
    ids = [f"{place}:control" for place in controls.regions.ids]
    return SequenceSet(ids, sequences, {"matched": controls.matched}, controls.regions)


def _draw(
    genome: list[PackedGenome], parts: list[Sequences], seed: int, located: bool, case: Case | None
) -> tuple[Controls, Sequences]:
    positives = Sequences.concatenate(parts)
    controls, sequences = PackedGenome.emptying(genome).draw(positives, seed, located)
    if case and not located:
        sequences.codes[_with_case(case, positives.take(controls.matched)).codes == OTHER] = OTHER
    return controls, sequences


def with_case(records: SequenceSet, case: Case) -> SequenceSet:
    """Records that kept their case, as if they had been read with ``case``."""
    return replace(records, sequences=edited(partial(_with_case, case), records.sequences))


def _with_case(case: Case, sequences: Sequences) -> Sequences:
    if sequences.codes.max(initial=0) < LOWER_CASE:
        return sequences
    return Sequences(apply_case(sequences.codes, case), sequences.offsets)


def _composition(sequences: Sequences) -> NDArray[np.float64]:
    """Each sequence's GC among its known bases, and its share of lower case."""
    from motifdask.design._control_kernels import count_codes

    counts = np.zeros((len(sequences), 2, LOWER_CASE), np.int64)
    count_codes(sequences.codes, sequences.offsets, counts.reshape(len(sequences), -1))
    known = np.maximum(counts[:, :, :4].sum(axis=(1, 2)), 1)
    gc, lower = counts[:, :, 1:3].sum(axis=(1, 2)), counts[:, 1, :4].sum(axis=1)
    return np.stack([gc / known, lower / known], axis=1)
