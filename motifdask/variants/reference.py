"""The stretches of sequence on which variants lie, in a form from which workers cut."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from motifdask.core.alphabet import OTHER, Codes
from motifdask.core.pieces import Pieces, crc_of
from motifdask.core.regions import spellings_among
from motifdask.core.sequences import Sequences, cut, offsets_of
from motifdask.errors import InputError, listing
from motifdask.formats.genome import (
    cut_chromosome,
    first_word,
    read_chromosomes,
    refuse_repeats,
    share_genome,
)
from motifdask.variants.alleles import encode_alleles
from motifdask.variants.haplotypes import Integers

_READ_AT_ONCE = 1 << 22


@dataclass(frozen=True)
class Stretches:
    """Where the reference's sequences come from: the stretches of each chromosome, in order.

    ``rows`` gives the first and the last-but-one row of each chromosome, as the variants spell it.
    ``starts`` has each row's place on its chromosome, and ``sizes`` the length of that.
    """

    rows: dict[str, tuple[int, int]]
    starts: Integers
    sizes: Integers

    def find(self, alleles: pa.Table) -> Integers:
        """The row that holds each variant, or -1 if the genome lacks its chromosome."""
        found, places = np.full(len(alleles), -1), alleles["pos"].to_numpy() - 1
        for name, rows in rows_by_chromosome(alleles).items():
            if name in self.rows:
                first, stop = self.rows[name]
                found[rows] = first + np.searchsorted(
                    self.starts[first + 1 : stop], places[rows], "right"
                )
        return found


def rows_by_chromosome(alleles: pa.Table) -> dict[str, Integers]:
    """The rows of each chromosome, in order of first appearance."""
    coded = alleles["chrom"].combine_chunks().dictionary_encode()
    numbers = coded.indices.to_numpy()
    groups = np.split(np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers))[:-1])
    return dict(zip(coded.dictionary.to_pylist(), groups, strict=False))


class _Cut(NamedTuple):
    """The stretches for the variants on ``name``, from a ``chromosome`` of this ``size``."""

    name: str
    chromosome: str
    size: int
    starts: Integers
    lengths: Integers
    wrong: int
    checked: int


_Wanted = dict[str, tuple[Integers, Codes]]
"""The variants' places on each chromosome, and the first base of their REF."""


def read_stretches(
    genome: Any, alleles: pa.Table, margin: int | None, source: str, pack: Callable[[Any], Any]
) -> tuple[Any, Stretches]:
    """What lies within ``margin`` of the variants, packed; with None, their whole chromosomes.

    Lower case is kept. The first base of each REF is checked on the way, so that variants of
    another assembly are refused before any work is done.
    """
    places = alleles["pos"].to_numpy() - 1
    expected = encode_alleles(pc.utf8_slice_codeunits(pc.utf8_rpad(alleles["ref"], 1), 0, 1)).codes
    wanted = {name: (places[at], expected[at]) for name, at in rows_by_chromosome(alleles).items()}
    workers, shares = share_genome(genome)
    names: list[str] = []
    cuts: list[_Cut] = []
    if len(shares) == 1:
        reference = pack(_cut_share(genome, wanted, margin, names, cuts))
    else:
        # The stretches may be most of the genome, so workers cut them again rather than hold them.
        given = workers.call(dict, wanted), margin
        surveys = workers.compute([workers.call(_survey, share, *given) for share in shares])
        own_names, own_cuts, crcs = zip(*surveys, strict=True)
        refuse_repeats(genome, names := [*chain(*own_names)])
        used, cuts = [at for at, own in enumerate(own_cuts) if own], [*chain(*own_cuts)]
        parts = [workers.call(_bases, shares[at], *given) for at in used]
        lengths = [np.concatenate([one.lengths for one in own_cuts[at]]) for at in used]
        reference = pack(Pieces.of(workers, parts, lengths, [crcs[at] for at in used]))
    if not cuts:
        raise InputError(
            f"{source} and {genome} have no chromosome name in common: the first has "
            f"{listing(wanted)}, and the genome {listing(names)}. "
            "Give the genome on which the variants were called."
        )
    bounds, rows, chosen = offsets_of([len(one.starts) for one in cuts]).tolist(), {}, {}
    for one, span in zip(cuts, pairwise(bounds), strict=True):
        if one.name == one.chromosome or one.name not in rows:  # The exact name beats an alias.
            rows[one.name], chosen[one.name] = span, (one.wrong, one.checked)
    wrong, checked = map(sum, zip(*chosen.values(), strict=True))
    check_assembly(wrong, checked, source, genome)
    sizes = np.repeat([one.size for one in cuts], np.diff(bounds))
    return reference, Stretches(rows, np.concatenate([one.starts for one in cuts]), sizes)


def _cut_share(
    share: Any, wanted: _Wanted, margin: int | None, names: list[str], cuts: list[_Cut]
) -> Iterator[Sequences]:
    """The stretches of one chromosome at a time. ``names`` and ``cuts`` are filled meanwhile."""
    spellings = spellings_among(wanted)
    for header, codes in read_chromosomes(share, "keep", lambda h: bool(spellings(h)), whole=False):
        names.append(first_word(header))
        for name in spellings(header):
            assert codes is not None
            (places, expected), size = wanted[name], len(codes)
            starts, ends = _merged(places.clip(0, size), margin or size, size)
            found = cut_chromosome(codes, starts, ends, "keep")
            inside, beyond = (places >= 0) & (places < size), np.sum(places >= size)
            places, expected = places[inside], expected[inside]
            at = np.searchsorted(starts, places, "right") - 1
            bases = found.codes[found.offsets[at] + places - starts[at]] & 7
            known = (bases < OTHER) & (expected < OTHER)
            tally = int(beyond + np.sum(known & (bases != expected))), int(beyond + known.sum())
            cuts.append(_Cut(name, names[-1], size, starts, ends - starts, *tally))
            yield found


def _survey(share: Any, wanted: _Wanted, margin: int | None) -> tuple[list[str], list[_Cut], int]:
    names: list[str] = []
    cuts: list[_Cut] = []
    return names, cuts, crc_of(*_cut_share(share, wanted, margin, names, cuts))


def _bases(share: Any, wanted: _Wanted, margin: int | None) -> Sequences:
    return Sequences.concatenate(_cut_share(share, wanted, margin, [], []))


def check_assembly(wrong: int, checked: int, source: str, genome: Any) -> None:
    """Stop if too many variants disagree with the genome for that to be a few bad rows."""
    if (wrong >= 5 and wrong > checked / 5) or (wrong >= 3 and wrong > checked / 2):
        raise InputError(
            f"{source}: REF disagrees with {genome}, or lies past a chromosome's end, for "
            f"{wrong:,} of {checked:,} alleles. This looks like another assembly. Give the genome "
            "on which the variants were called, and check that pos counts from 1 and that ref is "
            "the genome's allele on the plus strand."
        )


def fetch(sequences: Any, starts: Integers, stops: Integers) -> Sequences:
    """Spans of sequences that lie end to end, in memory or packed. Near ones are read together."""
    order = np.argsort(starts, kind="stable")
    firsts, lasts = starts[order], stops[order]
    breaks = np.diff(firsts // _READ_AT_ONCE, prepend=-1) | (np.diff(firsts, prepend=0) > 1 << 18)
    parts = [Sequences.from_strings([])]
    for a, b in pairwise([*np.flatnonzero(breaks).tolist(), len(order)]):
        low, high = int(firsts[a]), int(lasts[a:b].max())
        parts.append(cut(sequences.codes[low:high], firsts[a:b] - low, lasts[a:b] - low))
    return Sequences.concatenate(parts).take(np.argsort(order))


def _merged(places: Integers, margin: int, size: int) -> tuple[Integers, Integers]:
    places = np.sort(places)
    apart = np.diff(places) > 2 * margin
    starts, ends = places[np.r_[True, apart]] - margin, places[np.r_[apart, True]] + margin
    return starts.clip(0, size), ends.clip(0, size)
