"""Compiled loops that find repeats. They read letters with an N before and after each sequence."""

from typing import Any

import numpy as np

from motifdask.compiled import GOLDEN, inlined, kernel
from motifdask.compiled.vectors import LETTERS_COMPARED, count_equal

SEED = 12
_DROP = 8
_BATCH = 1024
MARGIN = 48
# Of the bases around a seed, chance matches 16 in 64, and the weakest copy 31.
_PROMISING = 23


@kernel
def mark_tandems(
    codes: np.ndarray, period: int, least: int, mismatch: int, periods: np.ndarray
) -> None:
    """Write ``period`` over unmarked stretches that, shifted by it, match themselves.

    A match scores 1 and a mismatch -``mismatch``; a stretch must reach ``least``.
    """
    now, before = codes[period:], codes[: len(codes) - period]
    steps, byte = np.empty(len(now), np.int8), np.int8
    for at in range(len(now)):
        step = byte(1) if now[at] == before[at] else byte(-mismatch)
        steps[at] = step if now[at] < 4 else byte(-128)
    place = np.uint64(0)
    while place < len(steps):
        # Nearly all the time goes here, where the score is a running sum less its lowest so far.
        first, total, lowest = place, 0, 0
        while place < len(steps) and total - lowest < least:
            total += steps[place]
            lowest = min(lowest, total)
            place += np.uint64(1)
        if total - lowest < least:
            return
        start = end = np.int64(place)
        while total > lowest and start > first:
            start -= 1
            total -= steps[start]
        score = best = least
        while place < len(steps) and score > best - _DROP:
            score += steps[place]
            place += np.uint64(1)
            end, best = np.int64(place) if score > best else end, max(best, score)
        for inside in range(start, end + period):
            if periods[inside] == 0 and codes[inside] < 4:
                periods[inside] = period


@inlined
def _extend(
    ours: np.ndarray, here: int, step: int, theirs: np.ndarray, there: int, their_step: int
) -> tuple[int, int]:
    """The best score of an ungapped extension, at 1 a match and -1 a mismatch, and its length."""
    score = best = length = reach = 0
    flip = 0 if step == their_step else 3
    while ours[here] < 4 and theirs[there] < 4 and score > best - _DROP:
        score += 1 if ours[here] == theirs[there] ^ flip else -1
        length += 1
        reach = length if score > best else reach
        best = max(best, score)
        here, there = here + step, there + their_step
    return best, reach


@inlined
def _next_word(forward: int, backward: int, letter: int) -> tuple[Any, Any]:
    base = np.int64(letter & 3)
    return (forward << 2 | base) & (4**SEED - 1), backward >> 2 | (3 - base) << (2 * SEED - 2)


@inlined
def _hashed(forward: int, backward: int, table: np.ndarray) -> tuple[np.uint64, np.int64]:
    """A word's slot, and its tag: its strand, then eight more bits of its hash."""
    mixed = np.uint64(min(forward, backward)) * GOLDEN >> np.uint64(32)
    tag = np.int64(mixed & np.uint64(255)) | np.int64(backward < forward) << 8
    return mixed >> np.uint64(8) & np.uint64(len(table) - 1), tag


@kernel
def index_words(codes: np.ndarray, first: np.ndarray) -> None:
    """Fill a zeroed hash table with the place at which each word first ends, and its tag."""
    forward = backward = clean = 0
    for place in range(len(codes)):
        forward, backward = _next_word(forward, backward, codes[place])
        clean = clean + 1 if codes[place] < 4 else 0
        slot, tag = _hashed(forward, backward, first)
        entry = np.int64(first[slot])
        first[slot] = place << 9 | tag if entry == 0 and clean >= SEED else entry


@kernel
def mark_copies(
    codes: np.ndarray,
    starts: np.ndarray,
    earlier: np.ndarray,
    is_member: np.ndarray,
    both_strands: np.ndarray,
    first: np.ndarray,
    least: int,
    mark: int,
    marks: np.ndarray,
) -> None:
    """Mark what aligns, with a score of ``least``, to the reference before the row's ``earlier``.

    A row that ``is_member`` of the reference starts there, and may also copy its own beginning.
    ``both_strands`` is the reference and its reverse complement, with ``MARGIN`` Ns around each.
    """
    reference = both_strands[MARGIN:]
    entries, hits = np.empty(_BATCH, np.int64), np.empty(_BATCH, np.int64)
    window = np.empty(_BATCH + 2 * MARGIN, np.uint8)
    for row in range(len(starts) - 1):
        forward = backward = clean = marked_to = 0
        for start in range(starts[row], starts[row + 1], _BATCH):
            count = min(_BATCH, starts[row + 1] - start)
            # With no branch on what they hold, the table's slots are fetched side by side.
            for at in range(count):
                forward, backward = _next_word(forward, backward, codes[start + at])
                clean = clean + 1 if codes[start + at] < 4 else 0
                entries[at], hits[at] = forward if clean >= SEED else -1, backward
            for at in range(count):
                slot, tag = _hashed(entries[at], hits[at], first)
                entries[at], hits[at] = tag if entries[at] >= 0 else -1, slot
            for at in range(count):
                entries[at] = (np.int64(first[np.uint64(hits[at])]) ^ entries[at]) * (
                    entries[at] >= 0
                )
            found = kept = 0
            for at in range(count):
                hits[found] = at
                found += (entries[at] & 255 == 0) & (entries[at] >> 9 != 0)
            # So are the bases around each seed, which show nearly all seeds to be chance.
            for at in range(count + 2 * MARGIN):
                place = start - MARGIN + at
                window[at] = codes[place] if starts[row] <= place < starts[row + 1] else 5
            for at in hits[:found]:
                here, there = MARGIN + at, MARGIN + (entries[at] >> 9)
                there += (entries[at] >> 8 & 1) * (len(both_strands) + SEED - 2 - 2 * there)
                back = SEED + LETTERS_COMPARED - 1
                alike = count_equal(window, here - back, both_strands, there - back)
                hits[kept] = at
                kept += alike + count_equal(window, here + 1, both_strands, there + 1) >= _PROMISING
            for at in hits[:kept]:
                place, there, step = start + at, entries[at] >> 9, 1
                own = place - starts[row] if is_member[row] else 0
                if entries[at] & 256:  # A palindrome is no copy of itself.
                    there, step, own = there - SEED + 1, -1, max(own - 4 * least, 0)
                if place < marked_to or there >= earlier[row] + own:
                    continue
                left, to_left = _extend(codes, place, -1, reference, there, -step)
                right, to_right = _extend(codes, place + 1, 1, reference, there + step, step)
                if left + right >= least:
                    marked_to = place + 1 + to_right
                    marks[place + 1 - to_left : marked_to] = mark
