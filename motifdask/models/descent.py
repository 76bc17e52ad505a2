"""Fit a ``Network`` by stochastic gradient descent.

The gradient of a filter's summed weights is estimated from one window of each sequence and strand,
drawn in proportion to its weight. That is unbiased, and makes the backward pass nearly free.
"""

from dataclasses import dataclass

import numpy as np

from motifdask.core.sequences import Sequences
from motifdask.models import network as nets
from motifdask.models.network import Network
from motifdask.models.segments import BIN_PLACES, Segments, Singles, Target, tents

# Knots lie closer near the centre, where peaks have their summits.
_BY_DISTANCE = tents(np.abs(BIN_PLACES) ** 0.7, 6)
_BY_PLACE = tents((BIN_PLACES + 1) / 2, 4)
_CALIBRATION_ROWS = 512


@dataclass(frozen=True)
class Descent:
    """The constants of training. Rates rise for a tenth of the steps, then fall to nothing.

    Small inputs get up to ``most_epochs``, so as to reach ``steps``. A residual counts for at most
    ``huber`` standard deviations.
    """

    units: int = 256
    batch: int = 64
    epochs: int = 4
    most_epochs: int = 12
    steps: int = 300
    layer_rate: float = 0.0025
    layer_decay: float = 0.5
    filter_rate: float = 0.015
    profile_rate: float = 0.025
    filter_decay: float = 0.3
    dropout: float = 0.1
    huber: float = 1.5


def fit_network(
    sequences: Sequences,
    target: Target,
    seeds: Singles,
    typical: int,
    both_strands: bool,
    rng: np.random.Generator,
    settings: Descent = Descent(),
) -> Network:
    """Train a network whose filters start as the (filters, 18, 4) log odds ``seeds``.

    ``typical`` is the length over which places are told apart. Unless ``both_strands``, a filter
    weighs each strand, and each side of the centre, in its own way.
    """
    counts = nets.composition_counts(Segments.whole(sequences), typical)
    composition = nets.composition_features(counts, both_strands)
    state = _State(seeds, composition, typical, both_strands, rng, settings)
    state.calibrate(sequences.rows(0, min(len(sequences), _CALIBRATION_ROWS)))
    goals = (target.standard if target.is_signal else target.values).astype(np.float32)
    weights = target.weights.astype(np.float32)

    batches = max(len(sequences) // settings.batch, 1)
    epochs = int(np.clip(settings.steps // batches, settings.epochs, settings.most_epochs))
    for epoch in range(epochs):
        for number, rows in enumerate(np.array_split(rng.permutation(len(sequences)), batches)):
            scores = state.forward(sequences.take(rows), composition[rows])
            fitted = scores if target.is_signal else (1 + np.tanh(scores / 2)) / 2
            misfit = np.clip(fitted - goals[rows], -settings.huber, settings.huber)
            step = epoch * batches + number + 1
            done = step / (epochs * batches)
            slopes = state.backward(misfit * weights[rows] / len(rows))
            state.update(slopes, step, min(done / 0.1, (1 - done) / 0.9 + 0.01))
    return state.network()


class _State:
    """The parameters, their optimiser, and what a forward pass leaves for the backward one."""

    def __init__(
        self,
        seeds: Singles,
        composition: Singles,
        typical: int,
        both_strands: bool,
        rng: np.random.Generator,
        settings: Descent,
    ) -> None:
        self.seeds, self.typical, self.rng, self.settings = seeds, typical, rng, settings
        self.both_strands, self.pooled = both_strands, 2 * len(seeds)
        blank = np.zeros(self.pooled, np.float32)
        self.centres = np.r_[blank, composition.mean(axis=0)]
        self.scales = np.r_[blank, nets.composition_scales(composition, both_strands)]
        n, inputs, units = len(seeds), len(self.centres), settings.units
        hidden = rng.normal(0, 0.5 / np.sqrt(inputs), (inputs, units))
        output = rng.normal(0, 0.5 / np.sqrt(units), units)
        hidden[:, -1], output[-1] = 0, 0.3
        starts = {
            "letters": (np.zeros(seeds.shape), settings.filter_rate, settings.filter_decay),
            "level": (np.zeros(n), settings.profile_rate, 0),
            "distance": (np.zeros((6, n)), settings.profile_rate, settings.filter_decay),
            "place": (np.zeros((4, 2 * n)), settings.profile_rate, settings.filter_decay),
            "hidden": (hidden, settings.layer_rate, settings.layer_decay),
            "biases": (np.zeros(units), settings.layer_rate, 0),
            "output": (output, settings.layer_rate, settings.layer_decay),
        }
        self.values = {name: own[0].astype(np.float32) for name, own in starts.items()}
        self.rates = {name: own[1:] for name, own in starts.items()}
        self.moments = {k: np.zeros((2, v.size), np.float32) for k, v in self.values.items()}

    def network(self) -> Network:
        values = self.values
        filters = self.seeds + values["letters"]
        odds = np.exp(filters)
        filters -= np.log((odds[..., 0] + odds[..., 1] + odds[..., 2] + odds[..., 3]) / 4)[
            ..., None
        ]
        profile = np.tile(np.exp(_BY_DISTANCE @ values["distance"] + values["level"]), 2)
        if not self.both_strands:
            profile *= np.exp(_BY_PLACE @ values["place"])
        # Random DNA of the typical length then sums to about 1.
        profile /= 2 * self.typical
        layers = (values[name] for name in ("hidden", "biases", "output"))
        return Network(filters, profile, self.centres, self.scales, *layers)

    def calibrate(self, sample: Sequences) -> None:
        """One scale for all filters, so that a filter without sites stays quiet."""
        occupancy = self.network().occupancy(Segments.whole(sample), self.typical)
        features = nets.occupancy_features(occupancy)
        self.centres[: self.pooled] = features.mean(axis=0)
        self.scales[: self.pooled] = 1 / max(np.log1p(occupancy).std(axis=0).mean(), 0.1)

    def forward(self, batch: Sequences, composition: Singles) -> Singles:
        self.batch, self.current = batch, self.network()
        net, pooled, dropout = self.current, self.pooled, self.settings.dropout
        self.table = nets.triplet_table(net.filters)
        uniforms = self.rng.random(len(batch.codes) + 1, np.float32)
        self.totals, self.picks = nets.pool(
            Segments.whole(batch), self.typical, self.table, net.profile, uniforms
        )
        self.occupancy = self.totals[:, : pooled // 2] + self.totals[:, pooled // 2 :]
        self.features = net.features(self.occupancy, composition)
        # Centres follow the filters as they change.
        self.centres[:pooled] += 0.05 * self.features[:, :pooled].mean(axis=0) / self.scales[0]
        self.kept = (self.rng.random(self.totals.shape, np.float32) >= dropout) / np.float32(
            1 - dropout
        )
        self.features[:, :pooled] *= self.kept
        self.units = self.features @ net.hidden + net.biases
        self.active = self.units > 0
        self.active[:, -1] = True
        self.units *= self.active
        return self.units @ net.output

    def backward(self, misfit: Singles) -> dict[str, Singles]:
        from motifdask.models._network_kernels import back_propagate

        net, n = self.current, len(self.seeds)
        by_unit = misfit[:, None] * net.output * self.active
        by_feature = by_unit @ net.hidden[: 2 * n].T * self.kept * self.scales[0]
        by_feature -= by_feature.mean(axis=0)
        by_sum = by_feature[:, :n] / (1 + self.occupancy)
        by_sum += by_feature[:, n:] * nets.STRONG_GAIN / (nets.STRONG_SITES + self.occupancy)

        by_letter = np.zeros((2 * n, net.filters.shape[1], 5), np.float32)
        by_bin, slopes = np.zeros_like(net.profile), self.totals * np.tile(by_sum, 2)
        batch = self.batch.codes, self.batch.offsets, self.typical
        back_propagate(*batch, self.table, net.profile, self.picks, slopes, by_letter, by_bin)
        by_base = by_letter[..., :4] + by_letter[..., 4:] / 4
        by_base = by_base[:n] + by_base[n:, ::-1, ::-1]
        either = by_bin[:, :n] + by_bin[:, n:]
        level = either.sum(axis=0)
        return {
            # Each column is normalised, and its letters' slopes add up to that of the level.
            "letters": by_base - level[:, None, None] * np.exp(net.filters) / 4,
            "level": level,
            "distance": _BY_DISTANCE.T @ either,
            "place": _BY_PLACE.T @ by_bin,
            "hidden": self.features.T @ by_unit,
            "biases": by_unit.sum(axis=0),
            "output": misfit @ self.units,
        }

    def update(self, slopes: dict[str, Singles], step: int, pace: float) -> None:
        from motifdask.models._network_kernels import adam_step

        for name, (rate, decay) in self.rates.items():
            values, own = self.values[name].reshape(-1), slopes[name].reshape(-1)
            adam_step(values, own, self.moments[name], rate * pace, float(decay), step)
