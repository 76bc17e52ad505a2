"""Compiled loops that draw controls from a packed genome."""

import numpy as np

from motifdask.compiled import GOLDEN, inlined, kernel, mix
from motifdask.compiled.bits import count_bits

GC_BINS = 51
REPEAT_BINS = 11
TRIES = 600
GC_TOLERANCE = 0.015
REPEAT_TOLERANCE = 0.05
_LOW_BITS = np.uint64(0x5555555555555555)


@inlined
def _shares(
    words: np.ndarray, repeats: np.ndarray, blocked: np.ndarray, first: int, length: int
) -> tuple[float, float]:
    """GC and repeat share of ``length`` bases from word ``first``; negative if any is blocked."""
    if first < 0 or first + (length + 31) // 32 > len(words):
        return -1.0, -1.0
    gc = repeat = 0
    for word in range(first, first + (length + 31) // 32):
        if blocked[word]:
            return -1.0, -1.0
        spare = max(0, 32 * (word - first + 1) - length)
        bits = words[word] << np.uint64(2 * spare)
        is_gc = (bits ^ bits >> np.uint64(1)) & _LOW_BITS  # C is 01 and G is 10.
        gc += count_bits(np.int64(is_gc))
        repeat += count_bits(np.int64(repeats[word]) << 32 + spare)
    return gc / length, repeat / length


@inlined
def _bin(share: float, bins: int) -> int:
    return int(share * (bins - 1) + 0.5)


@kernel
def sort_anchors(
    words: np.ndarray,
    repeats: np.ndarray,
    blocked: np.ndarray,
    stride: int,
    length: int,
    bounds: np.ndarray,
    anchors: np.ndarray,
) -> None:
    """Counting sort of every ``stride``-th word by the composition of the window from there."""
    keys = np.full(len(anchors), -1, np.int16)
    for anchor in range(len(anchors)):
        gc, repeat = _shares(words, repeats, blocked, anchor * stride, length)
        if gc >= 0:
            keys[anchor] = _bin(gc, GC_BINS) * REPEAT_BINS + _bin(repeat, REPEAT_BINS)
            bounds[keys[anchor] + 2] += 1
    for key in range(1, len(bounds)):
        bounds[key] += bounds[key - 1]
    for anchor in range(len(anchors)):
        if keys[anchor] >= 0:
            anchors[bounds[keys[anchor] + 1]] = anchor
            bounds[keys[anchor] + 1] += 1


@kernel
def draw_windows(
    words: np.ndarray,
    repeats: np.ndarray,
    blocked: np.ndarray,
    stride: int,
    bounds: np.ndarray,
    anchors: np.ndarray,
    lengths: np.ndarray,
    wanted: np.ndarray,
    seed: np.uint64,
    firsts: np.ndarray,
    misses: np.ndarray,
) -> None:
    """For each length and wanted (GC, repeat share), block a free window and give its first word.

    The search begins among anchors of the same composition and widens. ``misses`` is the distance
    in units of the tolerance. A negative repeat share accepts any.
    """
    for row in range(len(lengths)):
        length, gc, repeat = lengths[row], wanted[row, 0], wanted[row, 1]
        state = mix(seed + np.uint64(row))
        for attempt in range(TRIES):
            state = mix(state + GOLDEN)
            bits = int(state >> np.uint64(40))
            reach = 1 + attempt // 40
            gc_bin = _bin(gc, GC_BINS) + (bits & 255) % (2 * reach + 1) - reach
            low = min(max(gc_bin, 0), GC_BINS - 1) * REPEAT_BINS
            high = low + REPEAT_BINS
            if repeat >= 0:
                near = _bin(repeat, REPEAT_BINS) + (bits >> 8 & 255) % (2 * reach - 1) - reach + 1
                low += min(max(near, 0), REPEAT_BINS - 1)
                high = low + 1
            if attempt >= TRIES - 100 and firsts[row] < 0:
                low, high = 0, GC_BINS * REPEAT_BINS
            choices = bounds[high] - bounds[low]
            if choices == 0:
                continue
            anchor = anchors[bounds[low] + int(state & np.uint64(2**40 - 1)) % choices]
            first = anchor * stride + (bits >> 16) % stride - stride // 2
            found_gc, found_repeat = _shares(words, repeats, blocked, first, length)
            if found_gc < 0:
                continue
            # A short window cannot come closer than half a base.
            miss = abs(found_gc - gc) / max(GC_TOLERANCE, 0.51 / length)
            if repeat >= 0:
                miss = max(miss, abs(found_repeat - repeat) / REPEAT_TOLERANCE)
            if miss < misses[row]:
                firsts[row], misses[row] = first, miss
                if miss <= 1:
                    break
        if firsts[row] >= 0:
            blocked[firsts[row] : firsts[row] + (length + 31) // 32] = True


@kernel
def mark_words(codes: np.ndarray, offsets: np.ndarray, seen: np.ndarray) -> None:
    """Set a bit of the hash table ``seen`` for every 32-mer of the sequences, on both strands."""
    mask = np.uint64(8 * len(seen) - 1)
    for row in range(len(offsets) - 1):
        forward = backward = np.uint64(0)
        run = 0
        for code in codes[offsets[row] : offsets[row + 1]]:
            run = run + 1 if code < 4 else 0
            forward = forward >> np.uint64(2) | np.uint64(code & 3) << np.uint64(62)
            backward = backward << np.uint64(2) | np.uint64(3 - (code & 3))
            if run >= 32:
                for word in (forward, backward):
                    slot = int(mix(word) & mask)
                    seen[slot >> 3] |= 1 << (slot & 7)


@kernel
def block_marked(words: np.ndarray, seen: np.ndarray, blocked: np.ndarray) -> None:
    """Block each word that ``mark_words`` saw, and the part-covered word on either side."""
    mask = np.uint64(8 * len(seen) - 1)
    for word in range(len(words)):
        slot = int(mix(words[word]) & mask)
        if seen[slot >> 3] >> (slot & 7) & 1:
            blocked[max(word - 1, 0) : word + 2] = True


@kernel
def pack_bases(quads: np.ndarray, packed: np.ndarray) -> None:
    """Four codes, read as a little-endian uint32, to a byte with the first in its lowest bits."""
    for index in range(len(packed)):
        bases = np.uint32(quads[index] & np.uint32(0x03030303))
        packed[index] = np.uint32(bases * np.uint32(0x01041040)) >> np.uint32(24)


@kernel
def unpack_windows(
    words: np.ndarray,
    repeats: np.ndarray,
    firsts: np.ndarray,
    offsets: np.ndarray,
    lower_case: np.uint8,
    out: np.ndarray,
) -> None:
    for row in range(len(firsts)):
        for position in range(offsets[row + 1] - offsets[row]):
            word, place = firsts[row] + (position >> 5), position & 31
            code = int(words[word] >> np.uint64(2 * place) & np.uint64(3))
            out[offsets[row] + position] = code + lower_case * (repeats[word] >> place & 1)


@kernel
def count_codes(codes: np.ndarray, offsets: np.ndarray, counts: np.ndarray) -> None:
    for row in range(len(counts)):
        for code in codes[offsets[row] : offsets[row + 1]]:
            counts[row, code] += 1
