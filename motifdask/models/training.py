"""Fit an ensemble in folds. Each fold's gapped member, and each network, is a dask task.

Nothing that a fold's members learn or choose comes from its own rows. The final model is the mean
of the folds' models, so it has seen every row, and needs no fit of its own.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from dask.delayed import Delayed
from numpy.typing import NDArray

from motifdask.arraytypes import Floats
from motifdask.core.lazy import Rows, long_task, partition, task
from motifdask.core.sequences import Sequences
from motifdask.core.workers import Lazy
from motifdask.kmers.composition import baseline_scores, describe, fit_baseline, fit_signal_baseline
from motifdask.models import filters, word_ridge
from motifdask.models import network as nets
from motifdask.models.descent import fit_network
from motifdask.models.ensemble import Ensemble
from motifdask.models.examples import Examples, Labelled
from motifdask.models.gapped import GappedKernel
from motifdask.models.network import Network
from motifdask.models.segments import Segments, Singles, Target
from motifdask.models.word_ridge import WordFit

SHARES = {False: (0.65, 1.1), True: (0.8, 0.3)}
"""The weights of the networks' mean and of the gapped member: for classes, and for a signal."""
NETWORKS = {False: 2, True: 4}
"""Networks in a fold. A measurement is noisier than a class, and gains more from their mean."""

# Known motifs are chosen on a sample. It only decides where training starts.
_SAMPLE_ROWS, _SAMPLE_BASES, _SAMPLE_PARTS = 20_000, 10_000_000, 4
_TESTED_ROWS = 5000  # Of each fold, to tell which motifs matter.


class WordMember(NamedTuple):
    """A fold's gapped member, its held-out scores and the baseline's, and filters for its words."""

    fit: WordFit
    held_out: Floats
    baseline: Floats
    seeds: Singles


class NetworkMember(NamedTuple):
    """A network, and its held-out scores.

    For each filter, ``importance`` is the covariance of its contribution with the target in the
    held-out rows, and ``effect`` the mean slope of the score by its sites. ``parts`` has each
    filter's contribution at that slope, in the first held-out rows.
    """

    network: Network
    held_out: Floats
    importance: Floats
    effect: Floats
    parts: NDArray[np.float16]


@dataclass(frozen=True)
class Trainer:
    """The settings that all of a run's fits share. ``networks`` counts those of one fold."""

    folds: int
    networks: int
    n_filters: int
    typical: int
    both_strands: bool
    seed: int

    @classmethod
    def of(cls, examples: Examples, networks: int | None, strand: str, seed: int) -> "Trainer":
        """More rows support more filters: from 16, through 64 for 10,000 rows, to 128."""
        largest = max(examples.contrasts.values(), key=lambda one: len(one.rows))
        n_filters = 16 * int(np.clip(round(np.sqrt(len(largest.rows)) / 25), 1, 8))
        networks = networks or NETWORKS[examples.is_signal]
        folds, both_strands = int(largest.fold.max()) + 1, examples.reads_both_strands(strand)
        return cls(folds, networks, n_filters, examples.lengths[1], both_strands, seed)

    def word_tasks(self, sequences: Rows, labelled: Lazy) -> list[Delayed]:
        """A ``WordMember`` for each fold."""
        whole = _whole(sequences)
        return [task(self._fit_words, whole, labelled, fold) for fold in range(self.folds)]

    def network_tasks(
        self, sequences: Rows, labelled: Lazy, words: list[Lazy], known: Lazy
    ) -> list[Delayed]:
        """Each ``NetworkMember``, fold by fold, starting from some of the ``known_filters``."""
        whole, sample = _whole(sequences), task(self._sample, labelled)
        parts = [task(_strengths, whole, labelled, sample, known, n) for n in range(_SAMPLE_PARTS)]
        seeds = [task(self._choose, parts, labelled, sample, known, f) for f in range(self.folds)]
        return [
            long_task(self._fit_network, whole, labelled, words[fold], seeds[fold], fold, number)
            for fold in range(self.folds)
            for number in range(self.networks)
        ]

    def final_task(
        self, sequences: Rows, labelled: Lazy, words: list[Lazy], networks: list[Lazy]
    ) -> Delayed:
        """The ``Ensemble.arrays`` of the mean of all folds' models, with the ``baseline``."""
        return task(self._join, _whole(sequences), labelled, words, networks)

    def held_out_scores(
        self, labelled: Labelled, words: list[WordMember], networks: list[NetworkMember]
    ) -> dict[str, Floats]:
        """Each row's score under its fold's ensemble, its two parts, and the baseline."""
        scores = np.empty((4, len(labelled.rows)))
        by_networks, by_words = SHARES[labelled.target.is_signal]
        for fold, member in enumerate(words):
            own = networks[fold * self.networks : (fold + 1) * self.networks]
            mean = np.mean([one.held_out for one in own], axis=0)
            centre, unit = _units(labelled.target.take(labelled.fold != fold))
            parts = [by_networks * mean + by_words * member.held_out, mean, member.held_out]
            scores[:, labelled.fold == fold] = [*(centre + unit * np.array(parts)), member.baseline]
        return dict(zip(("ensemble", "network", "gapped", "composition"), scores, strict=True))

    def _fit_words(self, sequences: Sequences, labelled: Labelled, fold: int) -> WordMember:
        training, target, testing = _split(sequences, labelled, fold)
        trial = labelled.fold[labelled.fold != fold] == (fold + 1) % self.folds
        kernel, typical = GappedKernel(self.both_strands), self.typical
        profile = word_ridge.choose_profile(training, target, trial, typical, self.both_strands)
        fit = word_ridge.fit_words(training, target, profile, typical, kernel)
        table = word_ridge.word_table(training, fit.dual, profile, typical, kernel)
        return WordMember(
            fit,
            word_ridge.word_scores(testing, fit, table, typical),
            baseline_scores(_fit_baseline(training, target), describe(testing)),
            filters.word_filters(table, self.n_filters),
        )

    def _sample(self, labelled: Labelled) -> np.ndarray:
        """In content order, the first rows of each class are a random sample."""
        values, most = labelled.target.values, min(_SAMPLE_ROWS, _SAMPLE_BASES // self.typical + 50)
        if labelled.target.is_signal:
            return np.arange(min(most, len(values)))
        return np.sort(np.r_[*(np.flatnonzero(values == side)[: most // 2] for side in (0, 1))])

    def _choose(
        self,
        parts: list[Singles],
        labelled: Labelled,
        sample: np.ndarray,
        known: Singles,
        fold: int,
    ) -> list[Singles]:
        training = labelled.fold[sample] != fold
        strengths, target = np.concatenate(parts)[training], labelled.target.take(sample[training])
        count = self.n_filters - self.n_filters // 8
        return [
            known[own] for own in filters.choose_filters(strengths, target, count, self.networks)
        ]

    def _fit_network(
        self,
        sequences: Sequences,
        labelled: Labelled,
        words: WordMember,
        known: list[Singles],
        fold: int,
        number: int,
    ) -> NetworkMember:
        training, target, testing = _split(sequences, labelled, fold)
        seeds = np.concatenate([known[number], words.seeds])[: self.n_filters]
        rng = np.random.default_rng([self.seed, fold, number])
        network = fit_network(training, target, seeds, self.typical, self.both_strands, rng)

        segments, held_out = Segments.whole(testing), labelled.fold == fold
        counts = nets.composition_counts(segments, self.typical)
        read = (
            network.occupancy(segments, self.typical),
            nets.composition_features(counts, self.both_strands),
        )
        features = network.features(*read)
        slopes, weights = network.slopes(features), labelled.target.weights[held_out]
        weights = weights / weights.sum()
        goals = labelled.target.standard[held_out]
        by_feature = [(goals - weights @ goals) * weights @ (slopes * features), weights @ slopes]
        importance, effect = (np.add(*np.split(one[: 2 * self.n_filters], 2)) for one in by_feature)
        parts = (features[:_TESTED_ROWS] * by_feature[1])[:, : 2 * self.n_filters]
        parts = np.add(*np.hsplit(parts, 2)).astype(np.float16)
        return NetworkMember(network, network.scores(*read), importance, effect, parts)

    def _join(
        self,
        sequences: Sequences,
        labelled: Labelled,
        words: list[WordMember],
        networks: list[NetworkMember],
    ) -> dict[str, np.ndarray]:
        by_networks, by_words = SHARES[labelled.target.is_signal]
        duals = np.zeros((len(word_ridge.PROFILES), len(labelled.rows)))
        unit, intercept, scaled = _units(labelled.target)[1], 0.0, []
        for fold, (fit, *_) in enumerate(words):
            centre, own_unit = _units(labelled.target.take(labelled.fold != fold))
            share = own_unit / unit / self.folds
            intercept += (centre + own_unit * by_words * fit.intercept) / self.folds
            duals[fit.profile, labelled.fold != fold] += share * by_words * fit.dual
            for network, *_ in networks[fold * self.networks : (fold + 1) * self.networks]:
                gain = np.float32(share * by_networks / self.networks)
                scaled.append(replace(network, output=network.output * gain))
        ordered, kernel = sequences.take(labelled.rows), GappedKernel(self.both_strands)
        tables = np.stack(
            [
                word_ridge.word_table(ordered, d, n, self.typical, kernel)
                for n, d in enumerate(duals)
            ]
        )
        model = Ensemble(scaled, tables, [], intercept, unit, self.typical, self.both_strands)
        return model.arrays() | {"baseline": _fit_baseline(ordered, labelled.target)}


def fit_ensemble(examples: Examples, known: Singles, trainer: Trainer) -> dict[str, Delayed]:
    """A task for each contrast's ``Ensemble``, with no run folder.

    ``known`` are the ``known_filters`` that the networks may start from.
    """
    fits, sequences = {}, examples.sequences
    for name, labelled in examples.contrasts.items():
        words = trainer.word_tasks(sequences, labelled)
        networks = trainer.network_tasks(sequences, labelled, words, known)
        arrays = trainer.final_task(sequences, labelled, words, networks)
        settings = (
            trainer.typical,
            trainer.both_strands,
            examples.flanks_to_mask(trainer.both_strands),
        )
        fits[name] = task(Ensemble.from_arrays, arrays, *settings)
    return fits


def _whole(sequences: Rows) -> Lazy:
    return partition(sequences, 0, len(sequences.offsets) - 1)


def _split(
    sequences: Sequences, labelled: Labelled, fold: int
) -> tuple[Sequences, Target, Sequences]:
    training, testing = (labelled.rows[(labelled.fold == fold) == out] for out in (False, True))
    target = labelled.target.take(labelled.fold != fold)
    return sequences.take(training), target, sequences.take(testing)


def _strengths(
    sequences: Sequences, labelled: Labelled, sample: np.ndarray, known: Singles, part: int
) -> Singles:
    rows = labelled.rows[np.array_split(sample, _SAMPLE_PARTS)[part]]
    return filters.site_strengths(sequences.take(rows), known)


def _units(target: Target) -> tuple[float, float]:
    """What turns a member's score into the target's units."""
    return (target.values.mean(), target.values.std() or 1.0) if target.is_signal else (0.0, 1.0)


def _fit_baseline(sequences: Sequences, target: Target) -> Floats:
    fit = fit_signal_baseline if target.is_signal else fit_baseline
    return fit(describe(sequences), target.values)
