"""Compiled loops of the ensemble's members.

A row is a sequence or part of one. ``shifts[row]`` is twice its start less the whole sequence's
length, so a window's distance from the centre is a whole number of half bases. Inner loops run
over lanes (a filter on one strand) or hidden units, with no sum across them, so they vectorise
without changing a bit of the result.
"""

import numpy as np

from motifdask.compiled import inlined, kernel

WIDTH = 18
OVERHANG = 6  # A site at a sequence's end may leave this many of a filter's columns empty.
HALF_BINS = 64
SITE_CAP = 20.0
WORD_COLUMNS = 4 + 16 + 64
_ONE = np.float32(1)


@inlined
def _longest(offsets: np.ndarray) -> int:
    """``np.diff`` would take seconds to compile."""
    most = 0
    for row in range(len(offsets) - 1):
        most = max(most, offsets[row + 1] - offsets[row])
    return most


@inlined
def _bin(start: int, width: int, shift: int, typical: int) -> np.uint64:
    """Which of 2 * HALF_BINS + 1 bins, spread over a typical sequence, holds a window's middle."""
    middle = 2 * start + width + shift
    steps = min((abs(middle) * HALF_BINS + typical // 2) // typical, HALF_BINS)
    return np.uint64(HALF_BINS + (steps if middle > 0 else -steps))


@inlined
def _code(codes: np.ndarray, first: int, length: int, place: int) -> int:
    return codes[first + place] if 0 <= place < length else 4


@kernel
def triplet_products(factors: np.ndarray, table: np.ndarray) -> None:
    """From (WIDTH, 5, lanes) to the (WIDTH / 3, 125, lanes) products over three columns."""
    for block in range(WIDTH // 3):
        for triplet in range(125):
            a, b, c = triplet // 25, triplet // 5 % 5, triplet % 5
            for lane in range(table.shape[2]):
                table[block, triplet, lane] = (
                    factors[3 * block, a, lane]
                    * factors[3 * block + 1, b, lane]
                    * factors[3 * block + 2, c, lane]
                )


@kernel
def pool(
    codes: np.ndarray,
    offsets: np.ndarray,
    shifts: np.ndarray,
    typical: int,
    table: np.ndarray,
    profile: np.ndarray,
    totals: np.ndarray,
    uniforms: np.ndarray,
    picks: np.ndarray,
) -> None:
    """Sum each lane's capped Boltzmann weights over a row's windows, into ``totals``.

    Given ``uniforms``, one for each base, ``picks`` gets the start of a window drawn in proportion
    to its weight.
    """
    lanes, crowding = table.shape[2], np.float32(1 / SITE_CAP)
    triplets = np.empty(_longest(offsets) + 2 * OVERHANG, np.uint64)
    weights, total = np.empty(lanes, np.float32), np.empty(lanes, np.float32)
    picked = np.zeros(lanes, np.int32)
    for row in range(len(offsets) - 1):
        first, length = offsets[row], offsets[row + 1] - offsets[row]
        before = last = 4
        for place in range(2 - OVERHANG, length + OVERHANG):
            code = _code(codes, first, length, place)
            triplets[place + OVERHANG - 2] = 25 * before + 5 * last + code
            before, last = last, code
        total[:] = 0
        for at in range(length + 2 * OVERHANG - WIDTH + 1):
            a, b, c = triplets[at], triplets[at + 3], triplets[at + 6]
            d, e, f = triplets[at + 9], triplets[at + 12], triplets[at + 15]
            where = _bin(at - OVERHANG, WIDTH, shifts[row], typical)
            for lane in range(lanes):
                left = table[0, a, lane] * table[1, b, lane] * table[2, c, lane]
                right = table[3, d, lane] * table[4, e, lane] * table[5, f, lane]
                weight = left * right * profile[where, lane]
                weights[lane] = weight = weight / (_ONE + weight * crowding)
                total[lane] += weight
            if len(uniforms):
                uniform, start = uniforms[first + at], np.int32(at - OVERHANG)
                for lane in range(lanes):
                    picked[lane] = start if weights[lane] > uniform * total[lane] else picked[lane]
        for lane in range(lanes):
            totals[row, lane] = total[lane]
            if len(uniforms):
                picks[row, lane] = picked[lane]


@kernel
def back_propagate(
    codes: np.ndarray,
    offsets: np.ndarray,
    typical: int,
    table: np.ndarray,
    profile: np.ndarray,
    picks: np.ndarray,
    slopes: np.ndarray,
    by_letter: np.ndarray,
    by_bin: np.ndarray,
) -> None:
    """Add the gradient of each picked window to ``by_letter`` (lanes, WIDTH, 5) and ``by_bin``."""
    padded = np.empty(_longest(offsets) + 2 * WIDTH, np.uint64)
    for row in range(len(offsets) - 1):
        first, length = offsets[row], offsets[row + 1] - offsets[row]
        if length + 2 * OVERHANG < WIDTH:
            continue
        for place in range(-OVERHANG, length + OVERHANG):
            padded[place + OVERHANG] = _code(codes, first, length, place)
        for lane in range(slopes.shape[1]):
            start = min(picks[row, lane], length + OVERHANG - WIDTH)
            where, at = _bin(start, WIDTH, -length, typical), start + OVERHANG
            weight = profile[where, lane]
            for block in range(WIDTH // 3):
                here = np.uint64(at + 3 * block)
                a, b, c = padded[here], padded[here + np.uint64(1)], padded[here + np.uint64(2)]
                weight *= table[block, np.uint64(25) * a + np.uint64(5) * b + c, lane]
            slope = slopes[row, lane] / (_ONE + weight * np.float32(1 / SITE_CAP))
            by_bin[where, lane] += slope
            for column in range(WIDTH):
                by_letter[lane, column, padded[np.uint64(at + column)]] += slope


@kernel
def count_composition(
    codes: np.ndarray,
    offsets: np.ndarray,
    shifts: np.ndarray,
    typical: int,
    zones: np.ndarray,
    out: np.ndarray,
) -> None:
    """Count words of 1 to 3 bases; then A or T in each of the ``zones``, then G or C in each."""
    n_zones = zones.shape[1]
    for row in range(len(offsets) - 1):
        word = run = 0
        for place in range(offsets[row + 1] - offsets[row]):
            code = codes[offsets[row] + place]
            run = run + 1 if code < 4 else 0
            word = (word << 2 | code & 3) & 63
            if run:
                out[row, code] += 1
                out[row, 4 + (word & 15)] += run > 1
                out[row, 20 + word] += run > 2
                where = _bin(place, 1, shifts[row], typical)
                column = WORD_COLUMNS + n_zones * (code == 1 or code == 2)
                for zone in range(n_zones):
                    out[row, column + zone] += zones[where, zone]


@kernel
def apply_layers(
    features: np.ndarray,
    hidden: np.ndarray,
    biases: np.ndarray,
    output: np.ndarray,
    out: np.ndarray,
) -> None:
    """One hidden layer, row by row; its last unit is linear and the others are rectified."""
    units = hidden.shape[1]
    sums = np.empty(units, np.float32)
    for row in range(len(features)):
        for unit in range(len(sums)):
            sums[unit] = biases[unit]
        for column in range(features.shape[1]):
            value = features[row, column]
            for unit in range(units):
                sums[unit] += value * hidden[column, unit]
        score = float(sums[-1] * output[-1])
        for unit in range(units - 1):
            score += max(sums[unit], np.float32(0)) * output[unit]
        out[row] = score


@kernel
def adam_step(
    values: np.ndarray,
    slopes: np.ndarray,
    moments: np.ndarray,
    rate: float,
    decay: float,
    step: int,
) -> None:
    """AdamW (Loshchilov and Hutter 2019), with the decay rates 0.9 and 0.99."""
    first, second = moments[0], moments[1]
    gain, spread = np.float32(rate / (1 - 0.9**step)), np.float32(1 / (1 - 0.99**step))
    kept = np.float32(1 - rate * decay)
    for at in range(len(values)):
        first[at] = np.float32(0.9) * first[at] + np.float32(0.1) * slopes[at]
        second[at] = np.float32(0.99) * second[at] + np.float32(0.01) * slopes[at] * slopes[at]
        move = first[at] / (np.sqrt(second[at] * spread) + np.float32(1e-7))
        values[at] = values[at] * kept - gain * move


@inlined
def _weigh_lmers(
    length: int, shift: int, typical: int, profile: np.ndarray, weights: np.ndarray
) -> None:
    """The ``profile`` at the l-mer that ends at each place. Rows of one shift share it."""
    for place in range(len(weights)):
        weights[place] = profile[_bin(place + 1 - length, length, shift, typical)]


@kernel
def spread_lmers(
    codes: np.ndarray,
    offsets: np.ndarray,
    typical: int,
    length: int,
    both_strands: bool,
    profile: np.ndarray,
    values: np.ndarray,
    table: np.ndarray,
) -> None:
    """Add each sequence's value, times the ``profile``, to the entry of each of its l-mers."""
    mask, weighed = (1 << 2 * length) - 1, -1
    weights = np.empty(_longest(offsets), np.float32)
    words, amounts = np.empty((2, len(weights)), np.uint32), np.empty_like(weights)
    for row in range(len(values)):
        own = codes[offsets[row] : offsets[row + 1] if values[row] else offsets[row]]
        if len(own) != weighed:
            weighed = len(own)
            _weigh_lmers(length, -weighed, typical, profile, weights[:weighed])
        word = mirror = run = 0
        for place in range(len(own)):
            run = run + 1 if own[place] < 4 else 0
            words[0, place] = word = (word << 2 | own[place] & 3) & mask
            words[1, place] = mirror = mirror >> 2 | (3 - (own[place] & 3)) << 2 * length - 2
            amounts[place] = values[row] * weights[place] if run >= length else 0
        # The table is larger than a core's cache, and a short loop awaits many entries at once.
        for strand in range(1 + both_strands):
            for place in range(len(own)):
                table[words[strand, place]] += amounts[place]


@kernel
def sum_lmers(
    codes: np.ndarray,
    offsets: np.ndarray,
    shifts: np.ndarray,
    typical: int,
    length: int,
    profile: np.ndarray,
    table: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add to ``out`` each row's sum of its l-mers' entries, times the ``profile``."""
    mask, weighed = (1 << 2 * length) - 1, (0, -1)
    weights = np.empty(_longest(offsets), np.float32)
    words, amounts = np.empty(len(weights), np.uint32), np.empty_like(weights)
    for row in range(len(out)):
        own = codes[offsets[row] : offsets[row + 1]]
        if (shifts[row], len(own)) != weighed:
            weighed = shifts[row], len(own)
            _weigh_lmers(length, shifts[row], typical, profile, weights[: len(own)])
        word = run = 0
        for place in range(len(own)):
            run = run + 1 if own[place] < 4 else 0
            words[place] = word = (word << 2 | own[place] & 3) & mask
            amounts[place] = weights[place] if run >= length else 0
        total = 0.0
        for place in range(len(own)):
            total += table[words[place]] * amounts[place]
        out[row] += total
