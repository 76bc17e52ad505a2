"""Compiled loops that meet in the middle.

A word is a pivot letter with a flank on each side. Once the pivot is fixed the flanks add to a
score independently, even under a Markov chain. A flank's letters are packed two bits each, the
one next to the pivot lowest. Its ``steps[k, inner, letter]`` run outward from the pivot.
"""

from functools import partial

import numpy as np

from motifdask.compiled import inlined, kernel

Flank = tuple[np.ndarray, np.ndarray, np.ndarray]


@kernel
def sorted_flanks(steps: np.ndarray, floors: np.ndarray) -> Flank:
    """Scores in falling order, their words, and the (4, 2) span that belongs to each pivot letter.

    The lists grow inward, each a merge of four shifted copies of the last, so nothing is sorted.
    The part of a flank from letter k outward is dropped if it scores under ``floors[k]``.
    """
    scores, words, spans = np.empty(1), np.empty(1, np.uint32), np.empty((4, 2), np.int64)
    scores[0], words[0] = 0.0, 0
    for a in range(4):
        spans[a, 0], spans[a, 1] = 0, 1
    ends, cursor, heads = np.empty((4, 4), np.int64), np.empty(4, np.int64), np.empty(4)
    for k in range(len(steps) - 1, -1, -1):
        lists = 1
        for a in range(1, 4):
            for b in range(4):
                if steps[k, a, b] != steps[k, 0, b]:
                    lists = 4
        size = 0
        for a in range(lists):
            for b in range(4):
                floor = floors[k] - steps[k, a, b]
                ends[a, b] = _first_below(scores, spans[b, 0], spans[b, 1], floor)
                size += ends[a, b] - spans[b, 0]
        merged, merged_words = np.empty(size), np.empty(size, np.uint32)
        merged_spans = np.empty((4, 2), np.int64)
        stop = 0
        for a in range(lists):
            start = stop
            for b in range(4):
                cursor[b] = spans[b, 0]
                stop += ends[a, b] - cursor[b]
                heads[b] = scores[cursor[b]] + steps[k, a, b] if cursor[b] < ends[a, b] else -np.inf
            for at in range(start, stop):
                low, high = np.int64(heads[1] > heads[0]), 2 + np.int64(heads[3] > heads[2])
                b = low + (high - low) * (max(heads[2], heads[3]) > max(heads[0], heads[1]))
                source = cursor[b]
                merged[at], merged_words[at] = heads[b], words[source] << 2 | b
                cursor[b] = source + 1
                more = source + 1 < ends[a, b]
                heads[b] = scores[source + 1] + steps[k, a, b] if more else -np.inf
            for same in range(a, 4):
                merged_spans[same, 0], merged_spans[same, 1] = start, stop
        scores, words, spans = merged, merged_words, merged_spans
    return scores, words, spans


@inlined
def _first_below(scores: np.ndarray, start: int, stop: int, floor: float) -> int:
    while start < stop:
        middle = (start + stop) >> 1
        if scores[middle] >= floor:
            start = middle + 1
        else:
            stop = middle
    return start


@inlined
def _flank_product(factors: np.ndarray, inner: int, word: int) -> float:
    product = 1.0
    for k in range(len(factors)):
        letter = word >> 2 * k & 3
        product *= factors[k, inner, letter]
        inner = letter
    return product


@partial(kernel, fastmath={"reassoc", "contract"})
def _logistic_gain(masses: np.ndarray, odds: np.ndarray, count: int, factor: float) -> float:
    total = 0.0
    for j in range(count):
        total += masses[j] * (1.0 - 2.0 / (1.0 + factor * odds[j]))
    return total


@kernel
def accepted_gain(
    centre: np.ndarray,
    left: Flank,
    right: Flank,
    mass: np.ndarray,
    odds: np.ndarray,
    n_left: int,
    logistic: bool,
    budget: float,
) -> float:
    """The sum of P(Y = 1, x) - P(Y = 0, x) over the words that a rule calls sites.

    ``mass`` and ``odds`` are factors laid out as pivot, left flank, right flank. Under the WM model
    both terms factorise and running sums serve. Under the FE model (``logistic``) every accepted
    word is visited, and the answer is NaN if they outnumber the budget.
    """
    left_scores, left_words, left_spans = left
    right_scores, right_words, right_spans = right
    split = 1 + n_left
    gain = 0.0
    for pivot in range(4):
        first, start = left_spans[pivot, 0], right_spans[pivot, 0]
        partners = np.empty(left_spans[pivot, 1] - first, np.int64)
        count, pairs = right_spans[pivot, 1] - start, 0.0
        for i in range(len(partners)):
            needed = -centre[pivot] - left_scores[first + i]
            while count > 0 and right_scores[start + count - 1] < needed:
                count -= 1
            partners[i] = count
            pairs += count
        if pairs == 0:
            continue
        if logistic and 4 * pairs > budget:
            return np.nan
        masses, others = np.empty(partners[0]), np.empty(partners[0])
        unbound = bound = 0.0
        for j in range(partners[0]):
            masses[j] = _flank_product(mass[split:], pivot, right_words[start + j])
            others[j] = _flank_product(odds[split:], pivot, right_words[start + j])
            if not logistic:
                unbound += masses[j]
                bound += masses[j] * others[j]
                masses[j], others[j] = unbound, bound
        for i in range(len(partners)):
            count, word = partners[i], left_words[first + i]
            if count == 0:
                break
            weight = mass[0, 0, pivot] * _flank_product(mass[1:split], pivot, word)
            factor = odds[0, 0, pivot] * _flank_product(odds[1:split], pivot, word)
            if logistic:
                gain += weight * _logistic_gain(masses, others, count, factor)
            else:
                gain += weight * (factor * others[count - 1] - masses[count - 1])
    return gain


@inlined
def _own_variance(form: np.ndarray, first: int, length: int, word: int) -> float:
    total = 0.0
    for i in range(length):
        row = 4 * (first + i) + (word >> 2 * i & 3)
        for k in range(length):
            total += form[row, 4 * (first + k) + (word >> 2 * k & 3)]
    return total


@inlined
def _fix_left(
    form: np.ndarray, split: int, word: int, ceilings: np.ndarray, cross: np.ndarray
) -> float:
    """Fill in what each right letter adds to V through this left part; bound what all can add."""
    for column in range(len(cross)):
        cross[column] = 0.0
    for i in range(split):
        row = 4 * i + (word >> 2 * i & 3)
        for column in range(len(cross)):
            cross[column] += 2 * form[row, 4 * split + column]
    bound = 0.0
    for k in range(0, len(cross), 4):
        most = -np.inf
        for column in range(k, k + 4):
            most = max(most, cross[column] + ceilings[column])
        bound += most
    return bound


@kernel
def least_ratio(
    centre: np.ndarray,
    left: Flank,
    right: Flank,
    form: np.ndarray,
    ceilings: np.ndarray,
    largest: float,
    rounding: float,
    budget: float,
    right_variances: np.ndarray,
) -> tuple[float, int, int]:
    """The least h^2 / V, and its word as (pivot and left flank, right flank). NaN if over budget.

    Only words with h^2 < best * V can win, and ``largest`` bounds V. ``ceilings`` bounds what a
    letter of the right flank adds to that flank's own variance. ``right_variances`` starts as
    zeros, and keeps those variances for the words that tie.
    """
    left_scores, left_words, left_spans = left
    right_scores, right_words, right_spans = right
    n_right = len(ceilings) // 4
    split = len(form) // 4 - n_right
    cross = np.empty(len(ceilings))
    best, best_left, best_right = np.inf, -1, -1
    for pivot in range(4):
        start, stop = right_spans[pivot, 0], right_spans[pivot, 1]
        boundary = stop
        for i in range(left_spans[pivot, 0], left_spans[pivot, 1]):
            partial_score = centre[pivot] + left_scores[i]
            while boundary > start and partial_score + right_scores[boundary - 1] < 0:
                boundary -= 1
            fixed, own, bound = -1, 0.0, largest
            for direction in range(-1, 2, 2):
                j = boundary if direction > 0 else boundary - 1
                while start <= j < stop:
                    h = partial_score + right_scores[j]
                    if h * h >= best * bound:
                        break
                    if fixed < 0:
                        fixed = left_words[i] << 2 | pivot
                        own = _own_variance(form, 0, split, fixed)
                        bound = own + _fix_left(form, split, fixed, ceilings, cross)
                        budget -= 30
                    word = int(np.int64(right_words[j]))
                    if right_variances[j] == 0:
                        right_variances[j] = _own_variance(form, split, n_right, word)
                    variance = own + right_variances[j]
                    for k in range(n_right):
                        variance += cross[4 * k + (word >> 2 * k & 3)]
                    if h * h < best * variance and abs(h) > rounding:
                        best, best_left, best_right = h * h / variance, fixed, word
                    budget -= 1
                    j += direction
            if budget < 0:
                return np.nan, -1, -1
    return best, best_left, best_right
