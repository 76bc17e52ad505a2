"""Compiled loops of the gapped k-mer kernel. Tables have one entry for each of the 4^l l-mers."""

import numpy as np

from motifdask.compiled import inlined, kernel
from motifdask.compiled.bits import count_bits

MARGIN = 64
_ONE = np.uint64(1)


@kernel
def list_lmers(
    codes: np.ndarray,
    offsets: np.ndarray,
    length: int,
    lmers: np.ndarray,
    bounds: np.ndarray,
) -> None:
    """Rank every window of ACGT, with a row for each strand; ``bounds`` delimits the sequences."""
    mask = (1 << 2 * length) - 1
    filled = 0
    for row in range(len(offsets) - 1):
        word = mirror = run = 0
        for code in codes[offsets[row] : offsets[row + 1]]:
            run = run + 1 if code < 4 else 0
            word = (word << 2 | code & 3) & mask
            mirror = mirror >> 2 | (3 - (code & 3)) << 2 * length - 2
            if run >= length:
                lmers[-1, filled] = mirror
                lmers[0, filled] = word
                filled += 1
        bounds[row + 1] = filled


@kernel
def scatter(lmers: np.ndarray, bounds: np.ndarray, values: np.ndarray, table: np.ndarray) -> None:
    for row in range(len(values)):
        value = values[row]
        own = lmers[bounds[row] : bounds[row + 1]]
        for index in range(len(own)):
            table[own[index]] += value


@kernel
def gather(lmers: np.ndarray, bounds: np.ndarray, table: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(out)):
        own = lmers[bounds[row] : bounds[row + 1]]
        total = 0.0
        for index in range(len(own)):
            total += table[own[index]]
        out[row] = total


@inlined
def _butterfly(a: float, b: float, c: float, d: float) -> tuple[float, float, float, float]:
    return (a + b) + (c + d), (a - b) + (c - d), (a + b) - (c + d), (a - b) - (c - d)


@kernel
def _transform_leading(table: np.ndarray, block: int) -> None:
    """Walsh-Hadamard transform, in place, of the letters that number the blocks."""
    step = block
    while step < len(table):
        for start in range(0, len(table), 4 * step):
            a = table[start : start + step]
            b = table[start + step : start + 2 * step]
            c = table[start + 2 * step : start + 3 * step]
            d = table[start + 3 * step : start + 4 * step]
            for i in range(len(a)):
                a[i], b[i], c[i], d[i] = _butterfly(a[i], b[i], c[i], d[i])
        step *= 4


@kernel
def _rotate(source: np.ndarray, out: np.ndarray) -> None:
    """Transform the first letter and move it to the end, so that every pass reads long runs."""
    step = len(source) // 4
    b, c, d = source[step:], source[2 * step :], source[3 * step :]
    for i in range(step):
        out[4 * i], out[4 * i + 1], out[4 * i + 2], out[4 * i + 3] = _butterfly(
            source[i], b[i], c[i], d[i]
        )


@kernel
def convolve(table: np.ndarray, orders: np.ndarray, gains: np.ndarray, spare: np.ndarray) -> None:
    """Transform, scale and transform back, in blocks that fit the first-level cache.

    Block ``b`` is scaled by ``gains[orders[b]]``.
    """
    block = len(spare)
    _transform_leading(table, block)
    for number in range(len(orders)):
        here, there = table[number * block : (number + 1) * block], spare
        gain = gains[orders[number]]
        for back in range(2):
            size = 1
            while size < block:
                _rotate(here, there)
                here, there = there, here
                size *= 4
            if not back:
                for i in range(block):
                    here[i] *= gain[i]
    _transform_leading(table, block)


@inlined
def _fill_planes(codes: np.ndarray, length: int, mirrored: bool, planes: np.ndarray) -> None:
    """Bit t of ``planes[:, MARGIN + j]`` is of base j + t.

    The planes are a base's high bit, its low bit, and whether a window of ACGT starts at it.
    """
    size, run = len(codes), 0
    high = low = whole = np.uint64(0)
    for place in range(size - 1, -MARGIN - 1, -1):
        code = 4 if place < 0 else codes[np.uint64(size - 1 - place if mirrored else place)]
        run = run + 1 if code < 4 else 0
        base, at = np.uint64(code ^ 3 * mirrored), np.uint64(MARGIN + place)
        planes[0, at] = high = high << _ONE | base >> _ONE & _ONE
        planes[1, at] = low = low << _ONE | base & _ONE
        planes[2, at] = whole = whole << _ONE | np.uint64(run >= length)
    planes[2, MARGIN + size : 2 * MARGIN + size] = 0


@inlined
def _add_three(a: np.uint64, b: np.uint64, c: np.uint64) -> tuple[np.uint64, np.uint64]:
    """64 sums of three bits each: their ones, and their twos."""
    return a ^ b ^ c, a & b | c & (a ^ b)


@inlined
def _add_triples(bits: np.uint64, third: np.uint64) -> tuple[np.uint64, np.uint64]:
    return _add_three(bits, bits >> np.uint64(3), bits >> np.uint64(6) & third)


@kernel
def _block_similarity(
    block: tuple[np.uint64, np.uint64, np.uint64],
    planes: np.ndarray,
    first: int,
    stop: int,
    limit: int,
    length: int,
    shared: np.ndarray,
) -> int:
    """Sum the kernel of the block's window t and the planes' window j + t, where j + 2t < limit.

    j runs from ``first`` to ``stop``. A word holds one bit of the mismatches of all those windows,
    which are added up as two or three triples of bases, and the one or two that remain.
    """
    high, low, whole = block
    every, rest = ~np.uint64(0), np.uint64(length - length % 3)
    third = every if length >= 9 else np.uint64(0)
    one_more = every if length % 3 >= 1 else np.uint64(0)
    two_more = every if length % 3 == 2 else np.uint64(0)
    at_0 = at_1 = at_2 = at_3 = at_4 = np.uint64(0)
    for j in range(first, first + (stop - first + 15 & -16)):  # Whole vectors.
        at = np.uint64(MARGIN + j)
        differ = high ^ planes[0, at] | low ^ planes[1, at]
        a1, a2 = _add_three(differ, differ >> _ONE, differ >> np.uint64(2))
        (b1, b2), (c2, c4) = _add_triples(a1, third), _add_triples(a2, third)
        ones, d2 = _add_three(b1, differ >> rest & one_more, differ >> rest + _ONE & two_more)
        twos, d4 = _add_three(b2, c2, d2)
        below = (_ONE << np.uint64(min(max(limit - j + 1 >> 1, 0), 63))) - _ONE
        counted = whole & planes[2, at] & below
        few = counted & ~(c4 | d4)
        at_0 += count_bits(few & ~(ones | twos))
        at_1 += count_bits(few & ones & ~twos)
        at_2 += count_bits(few & twos & ~ones)
        at_3 += count_bits(few & twos & ones)
        at_4 += count_bits(counted & (c4 ^ d4) & ~(ones | twos))
    near = shared[0] * np.int64(at_0) + shared[1] * np.int64(at_1) + shared[2] * np.int64(at_2)
    return near + shared[3] * np.int64(at_3) + shared[4] * np.int64(at_4)


@kernel
def self_similarities(
    codes: np.ndarray,
    offsets: np.ndarray,
    length: int,
    shared: np.ndarray,
    planes: np.ndarray,
    out: np.ndarray,
) -> None:
    """Compare each sequence's l-mers pair by pair, unless it is too long for ``planes``.

    ``planes`` has shape (strands, 3, bases + 2 * MARGIN), and ``shared[m]`` is the kernel at m
    mismatches, 0 past 4. Every pair stands for its mirror image too, but for a window against
    itself or its own reverse complement.
    """
    step, letters = 65 - length, np.uint64((1 << length) - 1)
    forward, reverse = planes[0], planes[-1]
    for row in range(len(out)):
        own = codes[offsets[row] : offsets[row + 1]]
        if len(own) > planes.shape[2] - 2 * MARGIN:
            continue
        windows, total = len(own) - length + 1, 0
        _fill_planes(own, length, False, forward)
        if len(planes) == 2:
            _fill_planes(own, length, True, reverse)
        for start in range(0, windows, step):
            at, limit = MARGIN + start, windows - 1 - start
            block = forward[0, at], forward[1, at], forward[2, at] & np.uint64((1 << step) - 1)
            total += shared[0] * np.int64(count_bits(block[2]))
            total += 2 * _block_similarity(
                block, forward, start + 1, windows, 1 << 40, length, shared
            )
            if len(planes) == 2:
                first = 1 - min(step, limit + 1)
                total += 2 * _block_similarity(block, reverse, first, limit, limit, length, shared)
        for start in range(windows if len(planes) == 2 else 0):
            here, there = np.uint64(MARGIN + start), np.uint64(MARGIN + windows - 1 - start)
            differ = forward[0, here] ^ reverse[0, there] | forward[1, here] ^ reverse[1, there]
            total += shared[count_bits(differ & letters)] * np.int64(forward[2, here] & _ONE)
        out[row] = total
