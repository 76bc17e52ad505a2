"""Scoring sequences that are in memory with many site models.

A window that holds a letter outside ACGT is never a site.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from motifdask.arraytypes import Floats
from motifdask.core.alphabet import OTHER
from motifdask.core.sequences import Sequences
from motifdask.core.site_model import SiteModel, score_losses
from motifdask.scanning.separated import Separated

Integers = NDArray[np.int64]
Matrix = NDArray[np.float64]
"""The (width, 4) weights of a model that needs no name."""

_CANDIDATES_AT_ONCE = 1 << 16
_SORTED_AT_ONCE = 1 << 19
_STEPS = 1 << 10  # best_sites counts in these fractions of a score,
_OFFSET = 1 << 22  # and adds this to all but an N, which so costs more than any window can score.


class Sites(NamedTuple):
    """Parallel arrays with one entry for each site. ``start`` counts along the forward strand."""

    sequence: NDArray[np.int64]
    start: NDArray[np.int64]
    matrix: NDArray[np.int64]
    reverse: NDArray[np.bool_]
    score: Floats


class BestSites(NamedTuple):
    """For each row: the score (-inf for none), and twice the place plus 1 on the reverse strand.

    A place counts along ``Separated.codes``.
    """

    scores: Floats
    places: NDArray[np.int64]


class _Group(NamedTuple):
    """Models of like width, one to a lane; with both strands, odd lanes are the reverse."""

    members: NDArray[np.int64]
    columns: Floats  # (lanes, width rounded up to threes, 5 letters), and with pairs the next 5

    @property
    def has_pairs(self) -> bool:
        return self.columns.ndim == 4

    def words(self, letters: Separated) -> NDArray:
        """What selects a row of the group's tables at each place."""
        return letters.quartets if self.has_pairs else letters.triplets


class Scanner:
    """Finds the sites of models in sequences: the best of each, or all above a threshold.

    Parameters
    ----------
    models
        Site models, or their bare weights.
    thresholds
        The least score of each model's sites, if not its own. Best sites need none.
    both_strands
        If false, only the given strand is read, as it always is for a model of one strand.

    Examples
    --------
    >>> aacc = np.eye(4)[[0, 0, 1, 1]]
    >>> sequences = Sequences.from_strings(["TTAACCGGTT", "AACG"])
    >>> Scanner([aacc]).best_scores(sequences).tolist()
    [[4.0], [3.0]]
    >>> Scanner([aacc], [4]).count_sites(sequences).tolist()
    [[2], [0]]
    """

    def __init__(
        self,
        models: Sequence[SiteModel | Matrix],
        thresholds: ArrayLike | None = None,
        both_strands: bool = True,
    ) -> None:
        self.models = [m if isinstance(m, SiteModel) else SiteModel("", "", m) for m in models]
        own = [np.inf if model.threshold is None else model.threshold for model in self.models]
        self._thresholds = np.asarray(own if thresholds is None else thresholds, np.float64)
        self._one_strand = np.array([model.one_strand for model in self.models], bool)
        self._strands = 2 if both_strands and not self._one_strand.all() else 1

    def best_scores(self, sequences: Sequences | Separated) -> NDArray[np.float32]:
        """The score of each sequence's best window, of shape (sequences, models).

        It is -inf where a sequence has no window of ACGT as wide as the model.
        """
        return self._best(sequences, self._score_tables, np.float32(-np.inf), np.maximum)

    def least_losses(self, sequences: Sequences | Separated) -> NDArray[np.uint8]:
        """As ``best_scores``, but in rough steps and several times as fast.

        A loss is 0 for the best possible word, 254 at the model's threshold, and 255 below that.
        Every three columns add an error of half a step at most.
        """
        from motifdask.compiled.vectors import REJECTED

        return self._best(sequences, self._byte_tables(0.5), np.uint8(REJECTED), np.minimum)

    def candidates(self, *variants: tuple[Sequences, Integers, Integers]) -> tuple[Integers, ...]:
        """The rows and models that may have a site across a span, in any variant of the rows.

        Each variant has its sequences, and the start and the stop of each one's span. No site is
        missed, but some candidates fall just short, or lie just beside the span.
        """
        from motifdask.compiled.vectors import BYTE_LANES, REJECTED
        from motifdask.scanning._scan_kernels import best_in_lanes

        spans = [
            (self._separate(sequences), starts, stops) for sequences, starts, stops in variants
        ]
        found = [np.empty((2, 0), np.int64)]
        for group, table in self._penalties:
            narrowest, widest = (self.models[group.members[end]].width for end in (0, -1))
            best = np.full((len(variants[0][0]), BYTE_LANES), REJECTED, np.uint8)
            for letters, starts, stops in spans:
                firsts = letters.starts[:-1] + np.maximum(starts - widest + 1, 0)
                lasts = np.minimum(letters.starts[:-1] + stops, letters.starts[1:] - narrowest)
                best_in_lanes(group.words(letters), firsts, lasts, table, best)
            by_model = best.view(f"u{self._strands}")
            alive = np.flatnonzero(by_model != np.iinfo(by_model.dtype).max)
            rows, slots = np.divmod(alive, by_model.shape[1])
            found.append(np.array([rows, group.members[slots]]))
        return tuple(np.hstack(found))

    def _best(
        self,
        sequences: Sequences | Separated,
        tables: Iterable[tuple[_Group, NDArray[Any]]],
        worst: np.generic,
        better: np.ufunc,
    ) -> NDArray[Any]:
        from motifdask.scanning._scan_kernels import best_in_lanes

        letters = self._separate(sequences)
        by_model = np.empty((len(self.models), len(letters)), worst.dtype)
        for group, table in tables:
            stops = letters.starts[1:] - self.models[group.members[0]].width
            best = np.full((len(letters), table.shape[-1]), worst)
            best_in_lanes(group.words(letters), letters.starts[:-1], stops, _aligned(table), best)
            if self._strands == 2:
                best = better(best[:, ::2], best[:, 1::2])
            by_model[group.members] = best[:, : len(group.members)].T
        return by_model.T

    def best_sites(self, sequences: Sequences | Separated) -> list[BestSites]:
        """Where each model's best window lies, with weights rounded to a thousandth.

        This is the quickest way to try one model after another. It takes no model with pairs.
        """
        from motifdask.scanning._scan_kernels import best_sites

        letters, found = self._separate(sequences), []
        for model in self.models:
            if model.pairs is not None:
                raise ValueError(f"best_sites cannot read the pairs of the model {model.id!r}.")
            table = _quartet_table(model.weights, self._strands == 2 and not model.one_strand)
            totals, places = np.empty((2, len(letters)), np.int64)
            best_sites(letters.quartets, letters.starts, table, totals, places)
            totals -= model.width * _OFFSET
            scores = np.where(totals > -_OFFSET / 2, totals / _STEPS, -np.inf)
            found.append(BestSites(scores, places))
        return found

    def batches(self, sequences: Sequences | Separated) -> Iterator[Sites]:
        """All sites, a bounded number at a time and in order only within each model."""
        letters = self._separate(sequences)
        return self._sites_between(letters, 0, int(letters.starts[-1]))

    def ordered_batches(self, sequences: Sequences | Separated) -> Iterator[Sites]:
        """All sites, a bounded number at a time, by sequence, start, model and strand."""
        letters, nothing = self._separate(sequences), Sites(*(np.empty(0, t) for t in "qqq?d"))
        first, end = 0, int(letters.starts[-1])
        step = max(end, 1)
        while True:
            found, count, stop = [nothing], 0, min(first + step, end)
            for batch in self._sites_between(letters, first, stop):
                found.append(batch)
                count += len(batch.start)
                if count > _SORTED_AT_ONCE and step > 1:
                    step = -(-step // 4)
                    break
            else:
                sites = Sites(*map(np.concatenate, zip(*found, strict=True)))
                places = letters.starts[sites.sequence] + sites.start
                order = np.argsort((places * len(self.models) + sites.matrix) * 2 + sites.reverse)
                yield Sites._make(values[order] for values in sites)
                first, step = stop, step * (2 if 4 * count < _SORTED_AT_ONCE else 1)
                if first == end:
                    return

    def sites(self, sequences: Sequences | Separated) -> Sites:
        """The ordered batches joined, for sequences so short that any number of sites would fit."""
        return Sites(*map(np.concatenate, zip(*self.ordered_batches(sequences), strict=True)))

    def count_sites(self, sequences: Sequences | Separated) -> NDArray[np.int64]:
        """How many windows reach the threshold, of shape (sequences, models).

        As with words, a window counts once even if it passes on both strands.
        """
        counts = np.zeros((len(sequences), len(self.models)), np.int64)
        for sites in self.batches(sequences):
            # A window's two strands are neighbours in a batch.
            cells = sites.sequence * len(self.models) + sites.matrix
            fresh = (np.diff(cells, prepend=-1) != 0) | (np.diff(sites.start, prepend=-1) != 0)
            np.add.at(counts.reshape(-1), cells[fresh], 1)
        return counts

    def _sites_between(self, letters: Separated, start: int, stop: int) -> Iterator[Sites]:
        from motifdask.compiled.vectors import BYTE_LANES
        from motifdask.scanning import _scan_kernels as kernels

        found, width = np.empty(_CANDIDATES_AT_ONCE, np.int64), BYTE_LANES
        for group, table in self._penalties:
            (members, columns), words, first = group, group.words(letters), start
            score = kernels.score_windows_with_pairs if group.has_pairs else kernels.score_windows
            while first < stop:
                count, first = kernels.find_candidates(words, first, stop, table, found)
                places, lanes = found[:count] // width, found[:count] % width
                scores = np.empty(count)
                score(letters.codes, places, lanes, columns, scores)
                model, reverse = members[lanes // self._strands], lanes % self._strands == 1
                passes = scores >= self._thresholds[model]
                kept = np.flatnonzero(passes & ~(reverse & self._one_strand[model]))
                places = places[kept]
                rows = np.searchsorted(letters.starts, places, "right") - 1
                starts = places - letters.starts[rows]
                yield Sites(rows, starts, model[kept], reverse[kept], scores[kept])

    @cached_property
    def _score_tables(self) -> list[tuple[_Group, NDArray[np.float32]]]:
        from motifdask.compiled.vectors import FLOAT_LANES

        groups = self._groups(FLOAT_LANES)
        return [(g, _triplet_table(g.columns, FLOAT_LANES, 0).astype(np.float32)) for g in groups]

    @cached_property
    def _penalties(self) -> list[tuple[_Group, NDArray[np.uint8]]]:
        """What each window loses against the best word, in bytes, rounded down to miss no site.

        The few windows that survive a pass with these are then scored exactly.
        """
        return list(self._byte_tables(0))

    def _byte_tables(self, rounding: float) -> Iterator[tuple[_Group, NDArray[np.uint8]]]:
        from motifdask.compiled.vectors import BYTE_LANES, REJECTED

        for group in self._groups(BYTE_LANES):
            best, losses = self._losses(group)
            allowed = best - self._thresholds[group.members].repeat(self._strands)
            # The spare unit below REJECTED absorbs rounding in the sums.
            scale = (REJECTED - 1) / np.clip(allowed, 1e-6, 1e300)
            table = _triplet_table((losses.T * scale).T, BYTE_LANES, np.inf)
            yield group, _aligned(np.minimum(table + rounding, REJECTED).astype(np.uint8))

    def _losses(self, group: _Group) -> tuple[Floats, Floats]:
        """Each lane's best score, and what each of its columns loses against that."""
        if not group.has_pairs:
            tops = group.columns.max(axis=2, keepdims=True)
            return tops.sum(axis=(1, 2)), tops - group.columns
        lanes = (own for member in group.members for own in self._lanes(self.models[member]))
        bests, losses = zip(*(score_losses(lane.terms) for lane in lanes), strict=True)
        width = group.columns.shape[1]
        return np.array(bests), np.array([_pair_columns(own, width, np.inf) for own in losses])

    def _lanes(self, model: SiteModel) -> list[SiteModel]:
        return [model, model if model.one_strand else model.reverse_complement()][: self._strands]

    def _groups(self, lanes: int) -> Iterator[_Group]:
        widths, strands = np.array([model.width for model in self.models]), self._strands
        order = np.argsort(widths, kind="stable")
        paired = np.array([self.models[member].pairs is not None for member in order], bool)
        for has_pairs, alike in ((False, order[~paired]), (True, order[paired])):
            for first in range(0, len(alike), lanes // strands):
                members = alike[first : first + lanes // strands]
                models, width = [self.models[m] for m in members], -(-widths[members[-1]] // 3) * 3
                if has_pairs:
                    terms = (lane.terms for model in models for lane in self._lanes(model))
                    yield _Group(members, np.array([_pair_columns(t, width) for t in terms]))
                    continue
                columns = np.zeros((len(members), strands, width, 5))
                for slot, model in enumerate(models):
                    reverse = model.weights if model.one_strand else model.weights[::-1, ::-1]
                    columns[slot, :, : model.width, OTHER] = -np.inf
                    columns[slot, :, : model.width, :OTHER] = (model.weights, reverse)[:strands]
                yield _Group(members, columns.reshape(len(members) * strands, -1, 5))

    def _separate(self, sequences: Sequences | Separated) -> Separated:
        widest = max((model.width for model in self.models), default=0)
        if not isinstance(sequences, Separated):
            return Separated(sequences, widest)
        if widest > sequences.widest:
            raise ValueError(f"These sequences leave no room for a model {widest} wide.")
        return sequences


def _aligned(table: NDArray[Any]) -> NDArray[Any]:
    """A copy in which no vector straddles two lines of the processor's cache."""
    room = np.empty(table.nbytes + 64, np.uint8)
    copy = room[-room.ctypes.data % 64 :][: table.nbytes].view(table.dtype).reshape(table.shape)
    copy[...] = table
    return copy


def _pair_columns(terms: Floats, width: int, other: float = -np.inf) -> Floats:
    """``SiteModel.terms`` by each position's letter and the next: (width, 5, 5)."""
    columns = np.zeros((width, 5, 5))
    columns[: len(terms) - 1, :OTHER, :OTHER] = terms[1:]
    columns[0, :OTHER] += terms[0, 0, :, None]
    columns[: len(terms), OTHER] = other
    return columns


def _triplet_table(columns: NDArray[np.float64], lanes: int, unused: float) -> NDArray[np.float64]:
    """Sums over every three columns, of shape (blocks, 125, lanes); with pairs, 625."""
    padded = np.full((*columns.shape[1:], lanes), unused, np.float64)
    padded[..., : len(columns)] = np.moveaxis(columns, 0, -1)
    if columns.ndim == 4:
        sums = padded[0::3, :, :, None, None] + padded[1::3, None, :, :, None]
        return (sums + padded[2::3, None, None]).reshape(-1, 625, lanes)
    sums = padded[0::3, :, None, None] + padded[1::3, None, :, None] + padded[2::3, None, None, :]
    return sums.reshape(-1, 125, lanes)


def _quartet_table(weights: Floats, both_strands: bool) -> NDArray[np.uint64]:
    """Sums over every four columns, with the forward strand in the upper 32 bits."""
    steps = np.rint(weights * _STEPS).astype(np.int64) + _OFFSET
    columns = np.zeros((-(-len(weights) // 8) * 8, 5), np.int64)
    columns[: len(weights), :OTHER] = (steps << 32) + steps[::-1, ::-1] * both_strands
    a, b, c, d = (columns[first::4] for first in range(4))
    pairs = [(x[:, :, None] + y[:, None]).reshape(-1, 25) for x, y in ((a, b), (c, d))]
    return (pairs[0][:, :, None] + pairs[1][:, None]).reshape(-1, 625).astype(np.uint64)
