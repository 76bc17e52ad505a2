"""Compiled loops of the gapped k-mer kernel. Tables have one entry for each of the 4^l l-mers."""

from functools import partial
from typing import Any

import numpy as np

from motifdask.compiled import inlined, kernel
from motifdask.compiled.bits import trailing_zeros
from motifdask.compiled.vectors import SLICED, any_lane, load_slice, store_slice

_ONE, _LOW_BITS, _OVERFLOW = np.uint64(1), np.uint64(0x0101010101010101), np.int64(64)
_WORDS = SLICED // 64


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


@kernel
def sum_weights(
    codes: np.ndarray, offsets: np.ndarray, length: int, table: np.ndarray, out: np.ndarray
) -> None:
    """``gather`` of the forward l-mers, without listing them."""
    mask = np.uint64(4**length - 1)
    for row in range(len(out)):
        word, run, total = np.uint64(0), 0, 0.0
        for code in codes[offsets[row] : offsets[row + 1]]:
            run = run + 1 if code < 4 else 0
            word = (word << np.uint64(2) | np.uint64(code & 3)) & mask
            if run >= length:
                total += table[word]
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


@kernel
def slice_segments(
    codes: np.ndarray, starts: np.ndarray, stops: np.ndarray, length: int, letters: np.ndarray,
    planes: np.ndarray, windows: np.ndarray,
) -> None:  # fmt: skip
    """Give each segment of ``codes`` a lane of ``planes``, and count their ``windows`` of ACGT.

    ``planes`` is bytes, of shape (places, 3, SLICED / 8): the bases' low bits, their high bits,
    and whether such a window ends there. ``letters``, of shape (places, 8, SLICED / 8), is zeroed.
    """
    for lane in range(len(starts)):
        own, run, count = codes[starts[lane] : stops[lane]], 0, 0
        bit, byte = np.uint64(lane & 7), np.uint64(lane >> 3)
        for place in range(len(own)):
            run = run + 1 if own[place] < 4 else 0
            letters[place, bit, byte] = own[place] & 3 | (run >= length) << 2
            count += run >= length
        windows[lane] = count
    source, target = letters.view(np.uint64), planes.view(np.uint64)
    for place in range(len(planes)):
        for plane in range(3):
            for word in range(_WORDS):
                bits = np.uint64(0)
                for shift in range(8):
                    eight = source[place, shift, word] >> np.uint64(plane) & _LOW_BITS
                    bits |= eight << np.uint64(shift)
                target[place, plane, word] = bits


@inlined
def _differ(planes: np.ndarray, i: int, j: int) -> Any:
    low = load_slice(planes, 3 * i) ^ load_slice(planes, 3 * j)
    return low | load_slice(planes, 3 * i + 1) ^ load_slice(planes, 3 * j + 1)


@inlined
def _stepped(count: Any, change: Any, down: Any) -> Any:
    """A count of four bits, one up in the lanes that ``change``, or one down if also ``down``."""
    twos = change & (count[0] ^ down)
    fours = twos & (count[1] ^ down)
    return (
        count[0] ^ change,
        count[1] ^ twos,
        count[2] ^ fours,
        count[3] ^ fours & (count[2] ^ down),
    )


@inlined
def _added(total: Any, carry: Any) -> tuple[Any, Any]:
    """A sum of three bits with one more in some lanes, and the lanes in which it overflows."""
    twos = total[0] & carry
    fours = total[1] & twos
    eights = total[2] & fours
    return (total[0] ^ carry, total[1] ^ twos, total[2] ^ fours), eights


@inlined
def _pay_rare(rare: np.ndarray, words: np.ndarray, shared: np.ndarray, totals: np.ndarray) -> None:
    """An entry of ``rare`` is five slices: the lanes owed, those that overflowed, and a count."""
    found = 0
    for at in range(len(words)):  # Listed first, the words that have a lane cost no branch each.
        words[found] = word = 5 * _WORDS * (at // _WORDS) + at % _WORDS
        found += rare[np.uint64(word)] != 0
    for word in words[:found]:
        bits = rare[np.uint64(word)]
        while bits:
            lane, kind = np.uint64(trailing_zeros(bits)), np.uint64(0)
            for bit in range(4):
                kind |= (rare[np.uint64(word + _WORDS * (1 + bit))] >> lane & _ONE) << np.uint64(
                    bit
                )
            worth = _OVERFLOW if kind & _ONE else shared[kind >> _ONE]
            totals[np.uint64(64 * (word % _WORDS)) + lane] += worth
            bits &= bits - _ONE


@partial(kernel, _nrt=False)
def sum_diagonals(
    planes: np.ndarray, diagonals: np.ndarray, length: int, shared: np.ndarray, rare: np.ndarray,
    words: np.ndarray, totals: np.ndarray,
) -> None:  # fmt: skip
    """Add to each lane's total the kernel of many pairs of its windows.

    A diagonal (i, j, n) pairs the n windows from place i on with those from j on, and ``shared[m]``
    is the kernel at m mismatches, 0 past 4. Nearly all pairs that count are worth 1 or 8, and are
    summed in all lanes at once. The others, and what overflows, are paid out lane by lane.
    ``rare`` and ``words`` are room for five slices and one, for each pair of a diagonal.
    """
    none = load_slice(planes, 0) ^ load_slice(planes, 0)
    usual = ~none if shared[4] == 1 and shared[3] == 8 else none
    ones = eights = (none, none, none)
    for diagonal in range(len(diagonals)):
        i, j, count = diagonals[diagonal, 0], diagonals[diagonal, 1], (none, none, none, none)
        for at in range(length - 1):
            count = _stepped(count, _differ(planes, i + at, j + at), none)
        leaving, kept = none, 0
        for at in range(length - 1, length - 1 + diagonals[diagonal, 2]):
            count = _stepped(count, _differ(planes, i + at, j + at) ^ leaving, leaving)
            leaving = _differ(planes, i + at + 1 - length, j + at + 1 - length)
            whole = load_slice(planes, 3 * (i + at) + 2) & load_slice(planes, 3 * (j + at) + 2)
            near = whole & ~(count[3] | count[2] & (count[0] | count[1]))
            four, three = near & usual & count[2], near & usual & count[0] & count[1]
            ones, carry = _added(ones, four)
            eights, overflow = _added(eights, carry | three)
            owed = near ^ four ^ three | overflow
            store_slice(rare, 5 * kept, owed)
            store_slice(rare, 5 * kept + 1, overflow)
            for bit in range(3):
                store_slice(rare, 5 * kept + 2 + bit, count[bit])
            kept += any_lane(owed)
        _pay_rare(rare, words[: _WORDS * kept], shared, totals)
    for bit, lanes in enumerate(ones + eights):
        store_slice(rare, 0, lanes)
        for lane in range(SLICED):
            totals[lane] += np.int64(rare[lane >> 6] >> np.uint64(lane & 63) & _ONE) << bit
