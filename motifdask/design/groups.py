"""Find related sequences, and keep them together in cross-validation."""

import operator
from collections.abc import Callable, Iterator
from operator import getitem
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from motifdask.core.alphabet import OTHER
from motifdask.core.sequences import Sequences

_PART_BASES = 1 << 27  # Not scaled with the chunks, as a pair on the edge of the rule could tell.
_PACKED_AT_ONCE = 1 << 18
_ROUNDS = 6


class _Letters(NamedTuple):
    """The sequences as the kernels take them, with each one's number of ``known`` bases."""

    planes: NDArray[np.int64]
    offsets: NDArray[np.int64]
    known: NDArray[np.int64]
    near: NDArray[np.int64]


class _Seeds(NamedTuple):
    """Sorted seeds that occur more than once."""

    seeds: NDArray[np.uint64]
    span: int
    place_bits: int


def related_groups(sequences: Sequences) -> NDArray[np.int64]:
    """Group copies, near copies and overlapping sequences, which are not independent evidence.

    Two sequences are related if, on either strand, they align through the whole of their overlap
    with a score worth half of the shorter one. A match scores 1, a mismatch -1.5, a gap of n
    bases -2 - n, and N nothing, and the score may nowhere fall by more than 10. So an overlap of
    half must be exact, and one from end to end may differ at a fifth of its bases, as do two
    mutants that are each 90% like their parent. Short sequences must be closer (one mismatch in
    20 bases, three in 30, five in 40), and a fragment needs half of the longer sequence or 60
    bases. What over 32 otherwise unlike sequences share (an adapter, a motif, a tract, a repeat)
    is no evidence: the rest of the overlap must pass the same rule, or have one mismatch at most.
    With fewer than 20 known bases, only exact copies are related.

    Only pairs that share a sampled seed are aligned, so the time is nearly linear.

    Parameters
    ----------
    sequences
        In any order, though a pair on the very edge of the rule may be found in only some orders.

    Returns
    -------
    For each sequence, the first one that it is related to, directly or through others.

    Examples
    --------
    >>> reads = ["GATTACAGGCTTAACCGTAGCATG", "CCTGAGTTTGACGATCAAGGCTAC", "GATTACAGGCTTCACCGTAGCATG"]
    >>> related_groups(Sequences.from_strings(reads)).tolist()
    [0, 1, 0]
    """
    return find_groups(sequences, len(sequences.codes), operator.call)


def find_groups(sequences: Any, n_bases: int, call: Callable[..., Any]) -> Any:
    """``related_groups`` in steps, which ``call`` runs at once or makes into tasks.

    Only the first step reads ``sequences``. The others take them at half a byte a base, and each
    alignment task one part of a round's seeds.
    """
    packed, n_parts = call(_packed, sequences), 1 + n_bases // _PART_BASES
    letters, copies = call(getitem, packed, 0), call(getitem, packed, 1)
    rounds = [call(_shared_seeds, letters, copies, number, n_parts) for number in range(_ROUNDS)]
    marks, kept = [], []
    for part in range(n_parts):
        sifted = call(_without_elements, letters, [call(getitem, own, part) for own in rounds])
        marks.append(call(getitem, sifted, 0))
        kept += [call(getitem, sifted, 1 + number) for number in range(_ROUNDS)]
    marked = call(_marked, letters, marks)
    return call(_joined, copies, [call(_links, marked, seeds) for seeds in kept])


def _packed(sequences: Sequences) -> tuple[_Letters, NDArray[np.int64]]:
    """Also gives each sequence's first exact copy, on either strand."""
    from motifdask.design._group_kernels import MARGIN, STRIDE, describe_rows

    codes, offsets = sequences.codes, sequences.offsets
    planes = np.zeros((-(-len(codes) // 64) + 2 * MARGIN, 4), np.int64)
    for start in range(0, len(codes), _PACKED_AT_ONCE):
        own = codes[start : start + _PACKED_AT_ONCE]
        own = np.pad(own, (0, -len(own) % 64)) if len(own) % 64 else own
        for plane, bit in enumerate((1, 2, OTHER)):
            words = np.packbits(own & bit, bitorder="little").view("<i8")
            planes[MARGIN + start // 64 :][: len(words), plane] = words
    known, keys = np.zeros(len(sequences), np.int64), np.zeros(len(sequences), np.uint64)
    describe_rows(planes, offsets, known, keys)
    near = np.repeat(np.arange(len(sequences)), np.diff(-(-offsets // STRIDE)))
    _, firsts, copy_of = np.unique(keys, return_index=True, return_inverse=True)
    return _Letters(planes, offsets, known, near), firsts[copy_of]


def _shared_seeds(
    letters: _Letters, copies: NDArray[np.int64], number: int, n_parts: int
) -> list[_Seeds]:
    """One round's, in parts by their hash."""
    from motifdask.design._group_kernels import SHORTEST, keep_shared, list_seeds

    rows = np.flatnonzero((copies == np.arange(len(copies))) & (letters.known >= SHORTEST))
    n_bases, place_bits = int(letters.known[rows].sum()), int(letters.offsets[-1]).bit_length()
    span, mask = list(_seed_patterns(n_bases))[number]
    seeds, found = np.empty(0, np.uint64), n_bases // 8 + 20 * len(rows)
    while found >= len(seeds):
        seeds = np.empty(found + 1, np.uint64)
        found = list_seeds(*letters[:3], rows, span, mask, place_bits, seeds)
    (seeds := seeds[:found]).sort()
    seeds = seeds[: keep_shared(seeds, place_bits)]
    edges = np.array([(part << 16) // n_parts << 48 for part in range(1, n_parts)], np.uint64)
    parts = np.split(seeds, np.searchsorted(seeds, edges))
    return [_Seeds(own.copy(), span, place_bits) for own in parts]


def _without_elements(letters: _Letters, rounds: list[_Seeds]) -> tuple[Any, ...]:
    """The plane that marks shared elements, followed by each round's seeds that are none."""
    from motifdask.design._group_kernels import mark_shared_elements

    planes, kept = letters.planes.copy(), []
    for own in rounds:
        is_kept = np.ones(len(own.seeds), bool)
        mark_shared_elements(planes, *letters[1:], *own, is_kept)
        kept.append(own._replace(seeds=own.seeds[is_kept]))
    return planes[:, 3].copy(), *kept


def _marked(letters: _Letters, marks: list[NDArray[np.int64]]) -> _Letters:
    planes = letters.planes.copy()
    for own in marks:
        planes[:, 3] |= own
    return letters._replace(planes=planes)


def _links(letters: _Letters, seeds: _Seeds) -> NDArray[np.int64]:
    """Two rows of related sequences, from the pairs that share one of these seeds."""
    from motifdask.design._group_kernels import join_relatives

    parents = np.arange(len(letters.known))
    join_relatives(*letters, *seeds, parents)
    joined = np.flatnonzero(parents != np.arange(len(parents)))
    return np.array([joined, parents[joined]])


def _joined(copies: NDArray[np.int64], links: list[NDArray[np.int64]]) -> NDArray[np.int64]:
    from motifdask.design._group_kernels import join_links

    parents = copies.copy()
    join_links(np.hstack(links), parents)
    return parents


def _seed_patterns(n_bases: int) -> Iterator[tuple[int, int]]:
    """The span of each round's seeds, and a mask of a bit for each base that must match.

    The first is unbroken, to fit between gaps, and as short as keeps chance matches rare. Five
    spaced seeds then ignore four of 20 bases each, so one of them passes over any one mismatch.
    """
    span = min(max(n_bases.bit_length() // 2 + 2, 10), 20)
    yield span, 2**span - 1
    for shift in range(5):
        ignored = {shift, shift + 5, 14 - shift, 19 - shift}
        yield 20, sum(1 << base for base in range(20) if base not in ignored)


def assign_folds(units: NDArray[np.integer], labels: NDArray[Any], n_folds: int) -> NDArray[Any]:
    """A fold for each row, the same throughout a unit, with the classes spread evenly.

    Units are dealt in turn, largest first: those with only positives, then mixed ones, then those
    with only negatives.
    """
    _, unit, sizes = np.unique(units, return_inverse=True, return_counts=True)
    positives = np.bincount(unit, labels)
    kind = (positives < sizes).astype(int) + (positives == 0)
    folds = np.empty(len(sizes), np.int32)
    folds[np.lexsort([-sizes, kind])] = np.arange(len(sizes)) % n_folds
    return folds[unit]
