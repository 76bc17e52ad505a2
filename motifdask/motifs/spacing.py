"""Preferred spacings: the gaps at which the sites of two motifs lie more often than at others.

A gap is set against the gaps around it, among the same two motifs in the same orientation. So
neither the motifs' enrichment nor their crowding at a peak's summit makes a pair.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from motifdask.arraytypes import Floats
from motifdask.core.alphabet import OTHER
from motifdask.core.logo import letter_bits
from motifdask.core.motif import Motif, informative_span
from motifdask.core.sequences import Sequences
from motifdask.design.unbound import binomial_log_tail
from motifdask.kmers.significance import LEVEL, false_discovery_rate
from motifdask.motifs.novelty import is_low_complexity
from motifdask.motifs.tallies import p_of
from motifdask.scanning.pvalues import score_thresholds
from motifdask.scanning.scanner import Scanner

Integers = NDArray[np.integer]

MAX_GAP = 50
_REACH = 10  # A gap is compared with this many on either side.
_WINDOW = 2 * _REACH + 1
_GAPS = MAX_GAP + _REACH + 1
_FIRST = np.maximum(np.arange(MAX_GAP + 1) - _REACH, 0)  # Where each gap's window starts.
_SLOPES = np.outer(np.linspace(-0.5, 0.5, 101), np.arange(_WINDOW))
# Neighbouring bases of real DNA depend on each other, which makes small bumps at short gaps.
_LEEWAY = 1.25
_SITE_P = 5e-4
_CORE_BITS, _SHORTEST_CORE = 0.8, 6
_SHARED = 2  # A motif that has so many bases in common with a site matches a part of it.
_PALINDROME = 0.9
_FLANK = 25
_COPY_IDENTITY = 0.55
_COMPARED = 300
_MOST_TESTED = 2000  # Like motifs see one strong pair in dozens of cells.


class Spacing(NamedTuple):
    """A preferred gap from motif number ``first`` to ``second``; ``pattern`` spells it out.

    ``counts`` has the sequences with the two at each gap from 0 to ``MAX_GAP``.
    """

    first: int
    second: int
    orientation: str
    gap: int
    pattern: str
    count: int  # type: ignore[assignment]
    expected: float
    p: float
    q: float
    counts: Integers


class _Sites(NamedTuple):
    """In order along the joined sequences. ``kind`` is twice the motif, plus 1 if reversed."""

    row: Integers
    start: Integers
    end: Integers
    kind: Integers


class _Pairs(NamedTuple):
    """Two sites each, by ``cell`` (of kind, kind and gap), and at most one a sequence in a cell.

    A pair that is ``flipped`` falls in its cell when read along the other strand.
    """

    cell: Integers
    left: Integers
    right: Integers
    flipped: NDArray[np.bool_]

    def between(self, first: int, last: int) -> "_Pairs":
        start, stop = np.searchsorted(self.cell, [first, last + 1])
        return _Pairs._make(values[start:stop] for values in self)


def preferred_spacings(
    sequences: Sequences, motifs: Sequence[Motif], both_strands: bool = True, preferred: int = 0
) -> list[Spacing]:
    """Find the gaps that pairs of motifs keep, at a false discovery rate of 5%, strongest first.

    A motif is read without its weak flanks, and may pair with itself. Sites that overlap are no
    pair, and copies of one stretch of DNA count once.

    Parameters
    ----------
    sequences
        With N over repeats.
    motifs
        Those of low complexity are passed over.
    both_strands
        If false, only the given strand is read.
    preferred
        Like motifs see the same pairs of sites, which are reported once: under the first so many
        motifs where possible, and else under the strongest. Two of the other motifs are no pair
        if they only match two parts of one of those motifs' sites; with 0, of any motif's.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> def dna(n): return "".join(rng.choice(list("ACGT"), n))
    >>> peaks = [dna(n) + "CAGCTG" + dna(7) + "AGATAAG" + dna(60 - n) for n in range(60)]
    >>> motifs = [Motif.from_consensus("CAGCTG"), Motif.from_consensus("AGATAAG")]
    >>> [one.pattern for one in preferred_spacings(Sequences.from_strings(peaks), motifs)]
    ['CAGCTG n7 AGATAAG']
    """
    kept = [at for at, motif in enumerate(motifs) if not is_low_complexity(motif.probabilities())]
    if not kept or not len(sequences):
        return []
    cores = [_core(motifs[at]) for at in kept]
    other_strand = _other_strand(cores) if both_strands else None
    sites = _sites(sequences, cores, other_strand)
    pairs, n_kinds = _pairs(sites, 2 * len(cores), other_strand), 2 * len(cores)
    counts = np.bincount(pairs.cell, minlength=n_kinds**2 * _GAPS).reshape(-1, _GAPS)
    before = np.pad(counts.cumsum(axis=1), ((0, 0), (1, 0)))
    totals, tested = before[:, _FIRST + _WINDOW] - before[:, _FIRST], counts[:, : MAX_GAP + 1]

    # The chance of a gap is at least an even share, so few cells need a closer look.
    n_tests = int(np.count_nonzero(totals))
    couples, gaps = np.nonzero((tested > 2) & (tested * _WINDOW > totals * _LEEWAY))
    least = p_of(binomial_log_tail(tested[couples, gaps], totals[couples, gaps], _LEEWAY / _WINDOW))
    order = np.argsort(least, kind="stable")[:_MOST_TESTED]
    order = order[_q(least[order], n_tests) <= LEVEL]
    couples, gaps = couples[order], gaps[order]
    is_preferred = np.array(kept) < preferred
    others = (~is_preferred[np.array(divmod(couples, n_kinds)) // 2]).sum(axis=0)
    wholes = is_preferred[sites.kind // 2]
    wholes |= not wholes.any()
    reach = sites.start[wholes], np.maximum.accumulate(sites.end[wholes])

    spacings: list[Spacing] = []
    partners = np.full(len(sequences.codes), -_GAPS, np.int32)
    for at in np.argsort(others, kind="stable"):
        couple, gap = int(couples[at]), int(gaps[at])
        own = pairs.between(couple * _GAPS + gap, couple * _GAPS + gap)
        if _are_claimed(partners, sites, own) or (
            others[at] == 2 and _are_parts(sites, own, *reach)
        ):
            continue
        count, expected, p = _test(sequences, sites, pairs, couple, gap)
        if p * n_tests <= LEVEL * (len(spacings) + 1):
            _claim(partners, sites, own)
            tested[couple, gap] = count
            first, second, orientation, pattern = _reading(couple, gap, cores, other_strand)
            described = kept[first], kept[second], orientation, gap, pattern
            spacings.append(Spacing(*described, count, expected, p, 1.0, tested[couple]))
    rates = _q(np.array([one.p for one in spacings]), n_tests).tolist()
    spacings = [one._replace(q=q) for one, q in zip(spacings, rates, strict=True)]
    return sorted(spacings, key=lambda one: (one.p, -one.count))


def _core(motif: Motif) -> Motif:
    """Without weak flanks, which a close partner's site may overlap."""
    if motif.width <= _SHORTEST_CORE:
        return motif
    span = informative_span(motif.probabilities(pseudocount=0), _CORE_BITS)
    if span.stop - span.start < _SHORTEST_CORE:
        bits = letter_bits(motif.probabilities(pseudocount=0)).sum(axis=1)
        start = int(np.convolve(bits, np.ones(_SHORTEST_CORE), "valid").argmax())
        span = slice(start, start + _SHORTEST_CORE)
    return Motif(motif.id, motif.name, motif.counts[span])


def _other_strand(cores: list[Motif]) -> Integers:
    """What each kind of site is when read backwards. A palindrome has only its forward kind."""
    centred = [core.probabilities() - 0.25 for core in cores]
    same = [np.vdot(one, one[::-1, ::-1]) >= _PALINDROME * np.vdot(one, one) for one in centred]
    kinds = np.arange(2 * len(cores))
    return np.where(np.repeat(same, 2), kinds & ~1, kinds ^ 1)


def _sites(sequences: Sequences, cores: list[Motif], other_strand: Integers | None) -> _Sites:
    """Of one motif's sites that overlap, only the best."""
    weights, widths = [core.weights for core in cores], np.array([core.width for core in cores])
    scanner = Scanner(weights, score_thresholds(weights, _SITE_P), other_strand is not None)
    found = scanner.sites(sequences)
    start = sequences.offsets[found.sequence] + found.start
    order = np.argsort(found.matrix.astype(np.int16), kind="stable")
    motif, score = found.matrix[order], found.score[order].round(6)
    place, beaten = motif * (len(sequences.codes) + 1) + start[order], np.zeros(len(order), bool)
    one, step = np.arange(len(order) - 1), 1
    while len(one := one[place[one + step] - place[one] < widths[motif[one]]]):
        beaten[order[np.where(score[one] < score[one + step], one, one + step)]] = True
        step += 1
        one = one[one + step < len(order)]
    kind = 2 * found.matrix
    if other_strand is not None:
        kind = np.where(found.reverse, other_strand[kind], kind)
    columns = found.sequence, start, start + widths[found.matrix], kind
    return _Sites._make(values[~beaten] for values in columns)


def _pairs(sites: _Sites, n_kinds: int, other_strand: Integers | None) -> _Pairs:
    row_ends = np.searchsorted(sites.row, sites.row, "right")
    first = np.searchsorted(sites.start, sites.end)
    sizes = (np.minimum(np.searchsorted(sites.start, sites.end + _GAPS), row_ends) - first).clip(0)
    left = np.repeat(np.arange(len(sizes)), sizes)
    right = np.arange(len(left)) + np.repeat(first - np.cumsum(sizes) + sizes, sizes)
    couple = backwards = sites.kind[left] * n_kinds + sites.kind[right]
    if other_strand is not None:
        backwards = other_strand[sites.kind[right]] * n_kinds + other_strand[sites.kind[left]]
    cell = np.minimum(couple, backwards) * _GAPS + sites.start[right] - sites.end[left]
    # Sorting values is several times quicker than sorting indices.
    cell, order = np.divmod(np.sort(cell * len(cell) + np.arange(len(cell))), max(len(cell), 1))
    fresh = (np.diff(cell, prepend=-1) != 0) | (np.diff(sites.row[left[order]], prepend=-1) != 0)
    order = order[fresh]
    return _Pairs(cell[fresh], left[order], right[order], (backwards < couple)[order])


def _q(p: Floats, n_tests: int) -> Floats:
    """Benjamini and Hochberg's q, where the rest of ``n_tests`` have a p of 1."""
    return false_discovery_rate(p * n_tests / max(len(p), 1))


def _test(
    sequences: Sequences, sites: _Sites, pairs: _Pairs, couple: int, gap: int
) -> tuple[int, float, float]:
    """The count at a gap, what the gaps around it lead one to expect, and the binomial p."""
    first, own = int(_FIRST[gap]), gap - int(_FIRST[gap])
    window = pairs.between(couple * _GAPS + first, couple * _GAPS + first + _WINDOW - 1)
    counts = np.bincount(window.cell % _GAPS - first, minlength=_WINDOW)
    by_place = _by_place(sequences, sites, window, first) - counts + len(window.cell) / 2 + 5
    chance = max(1 / _WINDOW, _by_trend(counts, own), by_place[own] / by_place.sum())
    count = _unrelated(sequences, sites, window.between(couple * _GAPS + gap, couple * _GAPS + gap))
    around = counts.sum() - counts[own]
    log_p = binomial_log_tail(count, count + around, _LEEWAY * chance)
    return count, max(around, 0.5) * chance / (1 - chance), float(p_of(log_p))


def _by_trend(counts: Integers, own: int) -> float:
    """A gap's share if counts rise or fall through the window, as they do for central motifs."""
    others = np.arange(_WINDOW) != own
    smoothed, slopes = counts[others] + 0.5, _SLOPES[:, others]
    likelihoods = slopes @ smoothed - smoothed.sum() * np.log(np.exp(slopes).sum(axis=1))
    shares = np.exp(_SLOPES[likelihoods.argmax()])
    return shares[own] / shares.sum()


def _by_place(sequences: Sequences, sites: _Sites, window: _Pairs, first: int) -> Integers:
    """The window's counts if each first site were paired with the second of every sequence.

    These peak where both motifs keep to fixed places, as in promoters, without being a pair.
    """
    row = sites.row[window.left]
    centre = (sequences.offsets[row] + sequences.offsets[row + 1]) // 2
    ends, starts = sites.end[window.left] - centre, sites.start[window.right] - centre
    # Mirrored, and set apart from the pairs that are read forwards.
    apart = 4 * len(sequences.codes)
    ends, starts = np.where(window.flipped, [apart - starts, apart - ends], [ends, starts])
    places, weights = np.unique(ends, return_counts=True)
    below = np.searchsorted(np.sort(starts), places + first + np.arange(_WINDOW + 1)[:, None])
    return np.diff(below @ weights)


def _unrelated(sequences: Sequences, sites: _Sites, pairs: _Pairs) -> int:
    """How many pairs have flanks unlike those of the pairs before them, as no repeat's do."""
    steps, row = np.arange(_FLANK), sites.row[pairs.left, None]
    left, right = sites.start[pairs.left, None] - 1 - steps, sites.end[pairs.right, None] + steps
    places = np.hstack([left[:, ::-1], right])
    inside = (places >= sequences.offsets[row]) & (places < sequences.offsets[row + 1])
    codes = np.where(inside, sequences.codes.take(places, mode="clip"), OTHER)
    letters = np.eye(OTHER + 1, 4, dtype=np.float32)[codes].reshape(len(codes), -1)
    earlier = letters[:_COMPARED].T
    matches = np.maximum(letters @ earlier, letters[:, ::-1] @ earlier)
    return int((np.tril(matches, -1).max(axis=1) < _COPY_IDENTITY * 2 * _FLANK).sum())


def _are_parts(sites: _Sites, pairs: _Pairs, starts: Integers, furthest_ends: Integers) -> bool:
    """Whether most of these pairs lie across one other site, such as the two halves of REST's."""
    last = np.searchsorted(starts, sites.end[pairs.left] - _SHARED, "right") - 1
    across = (last >= 0) & (furthest_ends[last] >= sites.start[pairs.right] + _SHARED)
    return bool(across.mean() > 0.5)


def _middles(sites: _Sites, pairs: _Pairs) -> Integers:
    both = np.array([pairs.left, pairs.right])
    return (sites.start[both] + sites.end[both]) // 2


def _are_claimed(partners: Integers, sites: _Sites, pairs: _Pairs) -> bool:
    """Whether most of these pairs have been reported, under like motifs."""
    left, right = _middles(sites, pairs)
    return bool(np.mean(np.abs(partners[left] - right) <= _REACH) > 0.5)


def _claim(partners: Integers, sites: _Sites, pairs: _Pairs) -> None:
    """Each left site's bases note where its partner is."""
    starts, width = sites.start[pairs.left], sites.end[pairs.left] - sites.start[pairs.left]
    bases = starts[:, None] + np.minimum(np.arange(width.max()), width[:, None] - 1)
    partners[bases] = _middles(sites, pairs)[1, :, None]


def _reading(
    couple: int, gap: int, cores: list[Motif], other_strand: Integers | None
) -> tuple[int, int, str, str]:
    """The two motifs, orientation and pattern, along the strand that reverses fewer of them."""
    kinds = list(divmod(couple, 2 * len(cores)))
    if other_strand is not None:
        readings = kinds, other_strand[kinds[::-1]].tolist()
        kinds = min(readings, key=lambda reading: reading[0] % 2 + reading[1] % 2)
    first, second = (cores[k // 2].reverse_complement() if k % 2 else cores[k // 2] for k in kinds)
    orientation = "divergent" if kinds[0] % 2 else "convergent" if kinds[1] % 2 else "same"
    return kinds[0] // 2, kinds[1] // 2, orientation, f"{first.consensus} n{gap} {second.consensus}"
