"""Cut regions from a genome in one pass, and account for every one that cannot be cut."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from motifdask.core.alphabet import Codes
from motifdask.core.pieces import Pieces, in_memory
from motifdask.core.regions import (
    Integers,
    Regions,
    group_rows,
    orient,
    spellings_among,
)
from motifdask.core.sequence_set import SequenceSet
from motifdask.core.sequences import Sequences
from motifdask.core.workers import HERE, Lazy, Workers, keep_apart
from motifdask.errors import InputError, listing
from motifdask.formats.genome import (
    Chromosome,
    cut_chromosome,
    first_word,
    read_chromosomes,
    refuse_repeats,
    share_genome,
)
from motifdask.formats.letters import Case
from motifdask.formats.shares import Share
from motifdask.formats.text import Source
from motifdask.notes import collecting, note

ABSENT = "chromosome not in the genome"
OUTSIDE = "outside the chromosome"
MOST_BASES = 4_000_000_000


@dataclass(frozen=True)
class RegionSet:
    """The ``windows`` to cut, the ``features`` that they stand for, and their other columns."""

    source: str
    features: Regions
    windows: Regions
    columns: dict[str, NDArray[Any]] = field(default_factory=dict)


class GenomeCopy(Protocol):
    """What takes in whole chromosomes on the way, and is told where the regions lie."""

    def add(self, name: str, codes: Codes) -> None: ...

    def block(self, name: str, starts: Integers, ends: Integers) -> None: ...


class Copies(NamedTuple):
    """A ``GenomeCopy`` of each part of a genome, and the workers that hold them."""

    workers: Workers
    parts: list[Lazy]


class _Wanted(NamedTuple):
    """What a set has on one chromosome. ``taken`` has the starts and ends that a copy blocks."""

    starts: Integers
    ends: Integers
    reverse: NDArray[np.bool_]
    taken: Integers | None


class _Found(NamedTuple):
    """The regions on ``name`` were cut from the genome's ``chromosome``, which has ``size``."""

    name: str
    chromosome: str
    size: int


def check_size(source: str, bases: int) -> None:
    """Refuse windows that would fill the memory."""
    if bases > MOST_BASES:
        raise InputError(
            f"{source}: the windows add up to {bases:,} bp or more, and at most {MOST_BASES:,} "
            "are cut. Use narrower windows (--width), or give the regions in parts."
        )


def cut_from_genome(
    sets: Sequence[RegionSet], genome: Source | None, case: Case, in_pieces: bool = False
) -> list[SequenceSet]:
    """The sequences of each set, in its own order. ``in_pieces`` leaves many with the workers."""
    return cut_and_copy(sets, genome, case, in_pieces)[0]


def cut_and_copy(
    sets: Sequence[RegionSet],
    genome: Source | None,
    case: Case,
    in_pieces: bool = False,
    copier: Callable[[], GenomeCopy] | None = None,
) -> tuple[list[SequenceSet], Copies]:
    """The same, and ``copier``'s copies of the genome, which need the case kept."""
    if genome is None:
        raise InputError(
            f"{sets[0].source}: this looks like a BED file or a table of regions, which holds no "
            "sequences. Add --genome with the FASTA or 2bit file of its assembly."
        )
    # Only one reader of the whole genome can tell early that clipped windows are too many.
    most = max((np.sum(one.windows.lengths, dtype=float) for one in sets), default=0)
    workers, shares = share_genome(genome) if most <= MOST_BASES else (HERE, [genome])
    accounts = [_Account(regions) for regions in sets]
    wanted = workers.call(list, [one.wanted(with_taken=bool(copier)) for one in accounts])
    results = [workers.call(_cut_share, share, wanted, case, copier) for share in shares]
    logs, copies, *parts = keep_apart(workers, results, 2 + len(sets))
    del results
    names, notes, *found = zip(*workers.compute(logs), strict=True)
    refuse_repeats(genome, chain(*names))
    for text in chain(*notes):
        note(text)
    cut_sets = []
    for account, own, own_parts in zip(accounts, found, parts, strict=True):
        pieces = Pieces.of(workers, own_parts, [account.enter(each) for each in own])
        cut_sets.append(account.finish(pieces, str(genome), [*chain(*names)], in_pieces))
    return cut_sets, Copies(workers, copies)


def _cut_share(
    share: Source | Share,
    sets: list[tuple[str, dict[str, _Wanted]]],
    case: Case,
    copier: Callable[[], GenomeCopy] | None,
) -> tuple[Any, ...]:
    """A log of the chromosomes, the notes and what was found; the copy; each set's sequences."""
    cutters = [_Cutter(*each) for each in sets]
    copy, names = copier() if copier else None, []

    def wanted(header: str) -> bool:
        return copy is not None or any(cutter.spellings(header) for cutter in cutters)

    with collecting() as notes:
        for header, codes in read_chromosomes(share, case, wanted, whole=copy is not None):
            names.append(name := first_word(header))
            if codes is None:
                continue
            if copy is not None and isinstance(codes, np.ndarray):
                copy.add(name, codes)
            for cutter in cutters:
                for own in cutter.cut(header, codes, case):
                    if copy is not None and own.taken is not None:
                        copy.block(name, *own.taken)
    log = names, notes, *(cutter.found for cutter in cutters)
    return log, copy, *(Sequences.concatenate(cutter.pieces) for cutter in cutters)


class _Cutter:
    """Collects one set's sequences as the chromosomes go by."""

    def __init__(self, source: str, wanted: dict[str, _Wanted]) -> None:
        self.source, self.wanted = source, wanted
        self.spellings = spellings_among(wanted)
        self.pieces: list[Sequences] = []
        self.found: list[_Found] = []
        self.bases = 0

    def cut(self, header: str, codes: Codes | Chromosome, case: Case) -> list[_Wanted]:
        """Cut what lies on a chromosome, under any of its names."""
        names = self.spellings(header)
        for name in names:
            own = self.wanted[name]
            starts, ends = own.starts.clip(0, len(codes)), own.ends.clip(0, len(codes))
            self.bases += int((ends - starts).sum())
            check_size(self.source, self.bases)
            self.pieces.append(cut_chromosome(codes, starts, ends, case))
            orient(self.pieces[-1], own.reverse)
            self.found.append(_Found(name, first_word(header), len(codes)))
        return [self.wanted[name] for name in names]


class _Account:
    """Where among all that was cut each of a set's regions is, or why it is not."""

    def __init__(self, regions: RegionSet) -> None:
        self.regions = regions
        self.rows = group_rows(regions.windows.chromosomes.tolist())
        self.found_as: dict[str, str] = {}
        self.sizes = np.full(len(regions.windows), -1)
        self.places = np.empty(len(regions.windows), np.int64)
        self.n_cut = 0

    def wanted(self, with_taken: bool) -> tuple[str, dict[str, _Wanted]]:
        windows, features = self.regions.windows, self.regions.features
        spans = np.array([[features.starts, windows.starts], [features.ends, windows.ends]])
        return self.regions.source, {
            name: _Wanted(
                windows.starts[rows],
                windows.ends[rows],
                windows.reverse[rows],
                spans[:, :, rows].reshape(2, -1) if with_taken else None,
            )
            for name, rows in self.rows.items()
        }

    def enter(self, found: list[_Found]) -> Integers:
        """Take in the next part's cuts, and give their lengths. The exact name beats an alias."""
        windows, lengths = self.regions.windows, [np.empty(0, np.int64)]
        for name, chromosome, size in found:
            rows = self.rows[name]
            if name == chromosome or name not in self.found_as:
                self.sizes[rows], self.found_as[name] = size, chromosome
                self.places[rows] = self.n_cut + np.arange(len(rows))
            self.n_cut += len(rows)
            lengths.append(windows.ends[rows].clip(0, size) - windows.starts[rows].clip(0, size))
        return np.concatenate(lengths)

    def finish(
        self, pieces: Pieces, genome: str, chromosomes: list[str], in_pieces: bool
    ) -> SequenceSet:
        source, features, windows = self.regions.source, self.regions.features, self.regions.windows
        if not self.found_as:
            raise InputError(
                f"{source} and {genome} have no chromosome name in common: the first has "
                f"{listing(self.rows)}, and the genome {listing(chromosomes)}. "
                "Give the genome on which the regions were made, or, if those are no chromosomes, "
                "name the right columns with --region-columns."
            )
        absent = self.sizes < 0
        beyond = ~absent & (features.starts >= self.sizes)
        if beyond.sum() > min(max(2, (~absent).sum() / 100), (~absent).sum() / 2):
            row = int(beyond.argmax())
            raise InputError(
                f"{source}: {beyond.sum():,} of {(~absent).sum():,} regions start past the end of "
                f"their chromosome, such as {features.take(beyond).coordinates()[0]} "
                f"({self.sizes[row]:,} bp in {genome}). This looks like the wrong assembly. "
                "Give the genome on which the regions were made."
            )
        clipped = windows.clip(np.maximum(self.sizes, 0))
        kept = ~absent & ~beyond & (clipped.ends > clipped.starts)
        if not kept.any():
            raise InputError(f"{source}: no region covers a base of {genome}. Check both files.")

        if renamed := [f"{old} as {new}" for old, new in self.found_as.items() if old != new]:
            count = sum(len(self.rows[old]) for old, new in self.found_as.items() if old != new)
            note(f"{source}: read {listing(renamed)}, for {count:,} region(s).")
        if absent.any():
            lacking = listing(name for name in self.rows if name not in self.found_as)
            note(
                f"{source}: left out {absent.sum():,} of {len(absent):,} regions, which lie on "
                f"chromosomes that the genome lacks ({lacking})."
            )
        if beyond.any():
            note(
                f"{source}: left out {beyond.sum():,} region(s) that start past their "
                f"chromosome's end, such as {features.take(beyond).coordinates()[0]} "
                f"({self.sizes[beyond][0]:,} bp), which suggests another assembly."
            )
        if outside := np.count_nonzero(~absent & ~beyond & ~kept):
            note(f"{source}: left out {outside:,} region(s) that cover no base.")
        shorter = kept & (clipped.lengths < windows.lengths)
        if shorter.any():
            note(f"{source}: clipped {shorter.sum():,} window(s) that run off a chromosome's end.")

        lazily = in_pieces and pieces.workers is not HERE
        sequences: Any = (pieces if lazily else in_memory(pieces)).take(self.places[kept])
        spelled = windows.chromosomes.copy()
        for name, in_genome in self.found_as.items():
            spelled[self.rows[name]] = in_genome
        reasons = [ABSENT if gone else OUTSIDE for gone in absent[~kept]]
        return SequenceSet(
            windows.ids[kept].tolist(),
            sequences,
            {name: values[kept] for name, values in self.regions.columns.items()},
            regions=replace(clipped, chromosomes=spelled).take(kept),
            dropped=list(zip(windows.ids[~kept], reasons, strict=True)),
        )
