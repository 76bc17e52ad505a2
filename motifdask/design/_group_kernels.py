"""Compiled loops that find near copies: seeds, then an alignment outwards from a shared seed.

Sequences come as ``planes``: for each 64 bases, a word of their codes' low bits, one of their high
bits, one that marks the unknown bases, and one that marks those inside a shared element.
"""

from functools import partial
from typing import Any

import numpy as np

from motifdask.compiled import GOLDEN, inlined, kernel, mix
from motifdask.compiled.bits import count_bits, prefetch, reverse_bits, straddling, trailing_zeros
from motifdask.compiled.vectors import (
    BAND,
    DEAD,
    add_cells,
    all_cells,
    cells_reaching,
    choose_cells,
    from_next_cell,
    from_previous_cell,
    larger_cells,
    largest_cell,
)

Seed = tuple[int, int, int]
"""Its sequence's row, the place of its middle there, and its strand."""
Walk = tuple[int, int, int]
"""Some bases in turn: the first one's place, the step to the next, and their number."""
Side = tuple[Walk, Walk]
Pair = tuple[Side, Side]
"""Two sequences laid the same way: their bases from the seed's middle on, and back from it."""

MATCH, MISMATCH, GAP_OPEN, GAP_EXTEND = 2, -3, -6, -2
SHORTEST = 20
"""With fewer known bases, only exact copies are related."""
MAX_DROP = 20
"""An alignment ends where its score falls this far: a dozen unrelated bases, or a gap of nine."""

STRIDE = 128
MARGIN = 2
"""The planes have so many spare words before the first base, and after the last."""

_SEEDS_EACH, _SPARSEST = 16, 12  # In a round, about 16 seeds a sequence, or one in 12 windows.
_WINDOWS = 40  # Of up to 20 bases, in a word.
_NEIGHBOURS = 4
_AHEAD = 12  # The seeds for which memory is already being fetched.
_WORTH_GAPS = 44  # A chance seed seldom scores this without gaps, and a true one seldom less.
_RETRACED = 16  # A gap may lie this far before the best score without gaps.
_TRIALS = 32  # A seed is a shared element if under a quarter of so many of its pairs align.
_SHARED: Any = np.int64(-1)  # Typed, as numba compiles a function again for each literal argument.
_NOTHING: Any = np.int64(0)

# Nothing here allocates, and counting references to arrays would take a quarter of the time.
_kernel = partial(kernel, _nrt=False)


@inlined
def _words(planes: np.ndarray, walk: Walk, index: int) -> tuple[int, int, int, int]:
    """The planes of 64 bases from number ``index`` on, as the walk's strand reads them.

    Bases past the walk's end are unknown, and not shared.
    """
    place = walk[0] + walk[1] * index - 63 * (walk[1] < 0) + 64 * MARGIN
    here, after = np.uint64(place >> 6), np.uint64((place >> 6) + 1)
    low = straddling(planes[here, 0], planes[after, 0], place)
    high = straddling(planes[here, 1], planes[after, 1], place)
    unknown = straddling(planes[here, 2], planes[after, 2], place)
    shared = straddling(planes[here, 3], planes[after, 3], place)
    if walk[1] < 0:
        low, high = ~reverse_bits(low), ~reverse_bits(high)
        unknown, shared = reverse_bits(unknown), reverse_bits(shared)
    past = -1 << walk[2] - index if walk[2] - index < 64 else 0
    return low, high, unknown | past, shared & ~past


@_kernel
def describe_rows(planes: np.ndarray, offsets: np.ndarray, known: Any, keys: Any) -> None:
    """Count each sequence's ``known`` bases, and give it a key that its other strand shares."""
    for row in range(len(keys)):
        length = offsets[row + 1] - offsets[row]
        for step in (1, -1):
            walk = offsets[row] if step > 0 else offsets[row + 1] - 1, step, length
            key, known[row] = mix(np.uint64(length)), 0
            for index in range(0, length, 64):
                low, high, unknown, _ = _words(planes, walk, index)
                known[row] += count_bits(~unknown)
                for word in (low & ~unknown, high & ~unknown, unknown):
                    key = mix((key + GOLDEN) ^ np.uint64(word))
            keys[row] += key


@inlined
def _seed_key(words: tuple[int, int, int, int], at: int, span: int, mask: int) -> tuple[int, bool]:
    """The same number for a window and its other strand, and whether it is read from that one."""
    back = 64 - span - at
    ahead = (words[0] >> at & mask) << 32 | words[1] >> at & mask
    behind = (words[2] >> back & mask) << 32 | words[3] >> back & mask
    return min(ahead, behind) ^ 0x2545F4914F6CDD1D, behind < ahead


@_kernel
def list_seeds(
    planes: np.ndarray, offsets: np.ndarray, known: np.ndarray, rows: np.ndarray, span: int,
    mask: int, place_bits: int, seeds: np.ndarray,
) -> int:  # fmt: skip
    """A sample of the windows, chosen by content, each as the bits (hash, place, strand).

    ``mask`` keeps the bases that count, and reads the same on both strands. Returns the number
    of seeds, which may be more than fit in ``seeds``.
    """
    found, low_bits = 0, np.uint64(place_bits + 1)
    for row in rows:
        walk: Any = offsets[row], np.int64(1), offsets[row + 1] - offsets[row]
        limit = max(256 * _SEEDS_EACH // max(known[row] - span + 1, 1), 256 // _SPARSEST)
        for index in range(0, walk[2] - span + 1, _WINDOWS):
            low, high, unknown, _ = _words(planes, walk, index)
            words, chosen = (low, high, ~reverse_bits(low), ~reverse_bits(high)), 0
            for at in range(_WINDOWS):
                draw = _seed_key(words, at, span, mask)[0] * np.int64(GOLDEN)
                is_known = unknown >> at & (1 << span) - 1 == 0
                chosen |= int((draw >> 56 & 255 < limit) & is_known) << at
            while chosen:
                at = trailing_zeros(chosen)
                key, turned = _seed_key(words, at, span, mask)
                where = np.uint64(2 * (walk[0] + index + at) + turned)
                slot = np.uint64(min(found, len(seeds) - 1))
                seeds[slot] = mix(np.uint64(key)) >> low_bits << low_bits | where
                found, chosen = found + 1, chosen & chosen - 1
    return found


@_kernel
def keep_shared(seeds: np.ndarray, place_bits: int) -> int:
    """Move the sorted seeds that occur more than once to the front, and count them."""
    kept, as_before = 0, False
    for index in range(len(seeds)):
        seed, after = seeds[index], seeds[min(index + 1, len(seeds) - 1)]
        as_after = (seed ^ after < np.uint64(2 << place_bits)) & (seed != after)
        seeds[np.uint64(kept)] = seed
        kept, as_before = kept + (as_before | as_after), as_after
    return kept


@inlined
def _overlap(side: Side) -> int:
    return min(side[0][2], side[1][2])


@inlined
def _compare(planes: np.ndarray, side: Side, index: int) -> tuple[int, int, int]:
    """Of 64 pairs of bases, those that match, those that differ, and those in shared elements."""
    one, other = _words(planes, side[0], index), _words(planes, side[1], index)
    differ, known = one[0] ^ other[0] | one[1] ^ other[1], ~(one[2] | other[2])
    inside = ~(-1 << _overlap(side) - index) if _overlap(side) - index < 64 else -1
    return known & ~differ, known & differ, (one[3] | other[3]) & inside


@inlined
def _extend_ungapped(planes: np.ndarray, side: Side, ignored: int) -> tuple[int, int, int]:
    """The score where one of the two ends, or ``DEAD``; the best on the way; and where it is.

    If ``ignored`` is ``_SHARED``, matches in shared elements score nothing.
    """
    score = best = best_at = 0
    for index in range(0, _overlap(side), 64):
        matches, mismatches, shared = _compare(planes, side, index)
        matches &= ~(shared & ignored)
        while mismatches:
            at = trailing_zeros(mismatches)
            peak = score + MATCH * count_bits(matches & ~(-1 << at))
            best, best_at = max(best, peak), index + at if peak > best else best_at
            if peak + MISMATCH < best - MAX_DROP:
                return DEAD, best, best_at
            score, mismatches = score + MISMATCH, mismatches & mismatches - 1
        score += MATCH * count_bits(matches)
    return score, max(best, score), _overlap(side) if score > best else best_at


@inlined
def _advanced(walk: Walk, by: int) -> Walk:
    return walk[0] + walk[1] * by, walk[1], walk[2] - by


@_kernel
def _extend(planes: np.ndarray, side: Side, ignored: int, skipped: int) -> int:
    """The score where one of the two ends, with gaps after the first ``skipped`` bases.

    This is Gotoh's recurrence on a band of one antidiagonal at a time, which steps down or right to
    follow the cells within ``MAX_DROP`` of the best. Cell c has used ``row`` - c bases of the first
    sequence, and ``column`` + c of the second.
    """
    start = (side[0][0], side[0][1], skipped), (side[1][0], side[1][1], skipped)
    gained, best, _ = _extend_ungapped(planes, start, ignored)
    first, second = _advanced(side[0], skipped), _advanced(side[1], skipped)
    row, column, down, dead = BAND // 2, -BAND // 2, False, all_cells(DEAD)
    above = before = gap_down = gap_right = dead
    scores = choose_cells(1 << row, all_cells(gained), dead)
    alive, were_alive, at_end, reach = 1 << row, 0, DEAD, 64 - BAND
    while True:
        one = _words(planes, (first[0] + first[1] * (row + reach - 1), -first[1], 64), 0)
        other = _words(planes, (second[0] + second[1] * (column - 1), second[1], 64), 0)
        up, along = reach, 0
        while up > 0 and along < reach:
            gap_down = larger_cells(
                add_cells(scores, all_cells(GAP_OPEN)), add_cells(gap_down, all_cells(GAP_EXTEND))
            )
            gap_right = larger_cells(
                add_cells(scores, all_cells(GAP_OPEN)), add_cells(gap_right, all_cells(GAP_EXTEND))
            )
            floor, best = all_cells(best - MAX_DROP), max(best, largest_cell(scores))
            if row >= first[2] or column + BAND > second[2]:
                going = -1 << max(row - first[2] + 1, 0) & ~(-1 << min(second[2] - column, BAND))
                at_end = max(at_end, largest_cell(choose_cells(going, dead, scores)))
                scores, alive = choose_cells(going, scores, dead), alive & going
                gap_down, gap_right = (
                    choose_cells(going, gap_down, dead),
                    choose_cells(going, gap_right, dead),
                )
            edges = alive | were_alive
            if not edges or row - first[2] >= BAND or column >= second[2]:
                return at_end
            low_edge, high_edge = edges & 3 != 0, edges >> BAND - 2 != 0
            down = not down if low_edge == high_edge else low_edge
            if down:
                row, up, diagonal = row + 1, up - 1, before
                above, before = scores, from_previous_cell(scores)
                gap_right = from_previous_cell(gap_right)
            else:
                column, along, diagonal = column + 1, along + 1, above
                above, before = from_next_cell(scores), scores
                gap_down = from_next_cell(gap_down)
            # The first is read backwards, and so on its other strand.
            same = (one[0] >> up ^ other[0] >> along) & (one[1] >> up ^ other[1] >> along)
            known = ~(one[2] >> up | other[2] >> along)
            scoring = known & ~(same & (one[3] >> up | other[3] >> along) & ignored)
            paired = choose_cells(
                scoring, choose_cells(same, all_cells(MATCH), all_cells(MISMATCH)), all_cells(0)
            )
            scores = larger_cells(add_cells(diagonal, paired), larger_cells(gap_down, gap_right))
            alive, were_alive = cells_reaching(scores, floor), alive
            scores = choose_cells(alive, scores, dead)


@inlined
def _least_score(known: int, other_known: int) -> int:
    """In matches: half of the shorter, with floors that a motif or an adapter cannot reach."""
    shorter, longer = min(known, other_known), max(known, other_known)
    return max(shorter, min(shorter + 15, 60), min(longer, 120)) * MATCH // 2


@_kernel
def _aligns(planes: np.ndarray, pair: Pair, ignored: int, least: int) -> bool:
    """Whether an alignment through the seed reaches an end each way, and the score ``least``."""
    right, best_right, right_at = _extend_ungapped(planes, pair[0], ignored)
    left, best_left, left_at = _extend_ungapped(planes, pair[1], ignored)
    if left + right >= least:
        return True
    if best_left + best_right < min(_WORTH_GAPS, least // 2):
        return False
    # The side with more still to align goes first, as it may well settle the matter.
    worse, better = (pair[0], right_at), (pair[1], left_at)
    if _overlap(pair[0]) - right_at < _overlap(pair[1]) - left_at:
        worse, better = better, worse
    score = _extend(planes, worse[0], ignored, max(worse[1] - _RETRACED, 0))
    if score + MATCH * _overlap(better[0]) < least:
        return False
    return score + _extend(planes, better[0], ignored, max(better[1] - _RETRACED, 0)) >= least


@_kernel
def _are_related(planes: np.ndarray, pair: Pair, least: int) -> bool:
    """Whether the overlap aligns, and what is left of it without its shared elements does too."""
    behind = _overlap(pair[1])
    whole = _advanced(pair[0][0], -behind), _advanced(pair[0][1], -behind)
    if MATCH * _overlap(whole) < least:
        return False
    rest = any_shared = 0
    for index in range(0, _overlap(whole), 64):
        matches, mismatches, shared = _compare(planes, whole, index)
        rest, any_shared = rest + count_bits((matches | mismatches) & ~shared), any_shared | shared
    if any_shared:
        flush = pair[0][0][2] == pair[0][1][2] and pair[1][0][2] == pair[1][1][2]
        least_of_rest = min(_least_score(rest, rest), MATCH * (rest - 1) + MISMATCH)
        if (rest < SHORTEST and not flush) or not _aligns(planes, pair, _SHARED, least_of_rest):
            return False
    return _aligns(planes, pair, _NOTHING, least)


@inlined
def _place(seed: np.uint64, place_bits: int) -> Any:
    return np.int64(seed) >> 1 & (1 << place_bits) - 1


@inlined
def _locate(
    seed: np.uint64, place_bits: int, span: int, offsets: np.ndarray, near: np.ndarray
) -> Seed:
    """``near`` has the row of every ``STRIDE``-th base."""
    place = _place(seed, place_bits)
    row = near[place // STRIDE]
    while offsets[row + 1] <= place:
        row += 1
    return row, place - offsets[row] + span // 2, int(np.int64(seed) & 1)


@inlined
def _lay(offsets: np.ndarray, span: int, seed: Seed, other: Seed) -> Pair:
    (row, at, strand), (other_row, other_at, other_strand) = seed, other
    here, there, step = offsets[row] + at, offsets[other_row] + other_at, 1
    length, other_length = (
        offsets[row + 1] - offsets[row],
        offsets[other_row + 1] - offsets[other_row],
    )
    if strand != other_strand:
        there, step, other_at = there + span % 2 - 1, -1, other_length - other_at - span % 2
    ahead = (here, np.int64(1), length - at), (there, step, other_length - other_at)
    return ahead, ((here - 1, np.int64(-1), at), (there - step, -step, other_at))  # type: ignore[return-value]


@inlined
def _bucket_end(seeds: np.ndarray, start: int, place_bits: int) -> int:
    stop, low_bits = start + 1, np.uint64(place_bits + 1)
    while stop < len(seeds) and seeds[stop] >> low_bits == seeds[start] >> low_bits:
        stop += 1
    return stop


@inlined
def _another(bucket: np.ndarray, index: int, draw: int) -> np.uint64:
    """A pseudo-random member other than number ``index``."""
    step = 1 + np.int64(mix(np.uint64(3 * index + draw + 1)) >> np.uint64(1)) % (len(bucket) - 1)
    return bucket[(index + step) % len(bucket)]


@inlined
def _mark_agreement(planes: np.ndarray, one: Side, two: Side) -> None:
    """Mark the first walk of both sides as shared, as far as it agrees with both others."""
    (start, step, _), length = one[0], min(_overlap(one), _overlap(two))
    for index in range(0, length, 64):
        agreed = _compare(planes, one, index)[0] & _compare(planes, two, index)[0]
        run, place = agreed & ~(agreed + 1), start + step * index - 63 * (step < 0) + 64 * MARGIN
        run = reverse_bits(run) if step < 0 else run
        planes[place >> 6, 3] |= run << (place & 63)
        planes[(place >> 6) + 1, 3] |= straddling(run, 0, -place) if place & 63 else 0
        if agreed != -1:
            return


@inlined
def _fetch_ahead(planes: np.ndarray, near: np.ndarray, seeds: Any, index: int, bits: int) -> int:
    """Most pairs fail at once, and would spend their time waiting for memory in turn.

    Returns about the row of a seed that comes soon.
    """
    place = _place(seeds[min(index + 2 * _AHEAD, len(seeds) - 1)], bits)
    prefetch(near, place // STRIDE)
    for shift in (-128, 0, 128):
        prefetch(planes, 4 * ((place + shift >> 6) + MARGIN))
    return near[_place(seeds[min(index + _AHEAD, len(seeds) - 1)], bits) // STRIDE]


@_kernel
def mark_shared_elements(
    planes: np.ndarray, offsets: np.ndarray, known: np.ndarray, near: np.ndarray, seeds: np.ndarray,
    span: int, place_bits: int, is_kept: np.ndarray,
) -> None:  # fmt: skip
    """Find the sorted seeds that many unlike sequences share: adapters, motifs, tracts and repeats.

    They are struck from ``is_kept``, and their bases are marked in ``planes``, as far as they agree
    with two others.
    """
    stop = 0
    while stop < len(seeds):
        start, stop = stop, _bucket_end(seeds, stop, place_bits)
        if stop - start <= _TRIALS:
            continue
        bucket, aligned, trial = seeds[start:stop], 0, 0
        while 4 * aligned < _TRIALS <= 4 * (aligned + _TRIALS - trial):
            index = trial * len(bucket) // _TRIALS
            seed = _locate(bucket[index], place_bits, span, offsets, near)
            other = _locate(_another(bucket, index, 0), place_bits, span, offsets, near)
            least = _least_score(known[seed[0]], known[other[0]])
            aligned += _are_related(planes, _lay(offsets, span, seed, other), least)
            trial += 1
        for index in range(len(bucket) if 4 * aligned < _TRIALS else 0):
            is_kept[start + index] = False
            prefetch(offsets, _fetch_ahead(planes, near, seeds, start + index, place_bits))
            middle = _place(bucket[index], place_bits) + span // 2
            if planes[(middle >> 6) + MARGIN, 3] >> (middle & 63) & 1:
                continue
            seed = _locate(bucket[index], place_bits, span, offsets, near)
            other = _locate(_another(bucket, index, 1), place_bits, span, offsets, near)
            third = _locate(_another(bucket, index, 2), place_bits, span, offsets, near)
            one, two = _lay(offsets, span, seed, other), _lay(offsets, span, seed, third)
            for side in range(2):
                _mark_agreement(planes, one[side], two[side])
                if not planes[(middle >> 6) + MARGIN, 3] >> (middle & 63) & 1:
                    break


@inlined
def _root(parents: np.ndarray, row: int) -> int:
    while parents[row] != row:
        parents[row] = parents[parents[row]]
        row = parents[row]
    return row


@_kernel
def join_relatives(
    planes: np.ndarray, offsets: np.ndarray, known: np.ndarray, near: np.ndarray, seeds: np.ndarray,
    span: int, place_bits: int, parents: np.ndarray,
) -> None:  # fmt: skip
    """Join, in the forest ``parents``, the sequences that align through one of the sorted seeds.

    Where few share a seed, all pairs are aligned. Where many do they are a family, which aligning
    each with its neighbours joins up.
    """
    start = stop = 0
    for index in range(len(seeds)):
        soon = _fetch_ahead(planes, near, seeds, index, place_bits)
        prefetch(offsets, soon)
        prefetch(known, soon)
        prefetch(parents, soon)
        if index == stop:
            start, stop = stop, _bucket_end(seeds, stop, place_bits)
            continue
        seed = _locate(seeds[index], place_bits, span, offsets, near)
        reach = _TRIALS if stop - start <= _TRIALS else _NEIGHBOURS
        for earlier in range(max(start, index - reach), index):
            other = _locate(seeds[earlier], place_bits, span, offsets, near)
            root, other_root = _root(parents, seed[0]), _root(parents, other[0])
            if root == other_root:
                continue
            pair = _lay(offsets, span, seed, other)
            if _are_related(planes, pair, _least_score(known[seed[0]], known[other[0]])):
                parents[max(root, other_root)] = min(root, other_root)


@_kernel
def join_links(links: np.ndarray, parents: np.ndarray) -> None:
    """Join each pair in the forest ``parents``, and then point every row at its root."""
    for link in range(links.shape[1]):
        root, other_root = _root(parents, links[0, link]), _root(parents, links[1, link])
        parents[max(root, other_root)] = min(root, other_root)
    for row in range(len(parents)):
        parents[row] = _root(parents, row)
