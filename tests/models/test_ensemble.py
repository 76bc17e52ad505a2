from math import comb

import numpy as np
import pytest

from motifdask.core.alphabet import reverse_complement
from motifdask.core.sequences import Sequences
from motifdask.models import descent, network, word_ridge
from motifdask.models.filters import choose_filters
from motifdask.models.gapped import GappedKernel
from motifdask.models.model import every_substitution
from motifdask.models.segments import Segments, Target
from motifdask.models.stored import load_models
from tests.helpers import random_dna, seeded
from tests.trained import trained_run


def bins(length, width, starts, typical):
    middles = 2 * np.asarray(starts) + width - length
    return 64 + np.sign(middles) * np.minimum((np.abs(middles) * 64 + typical // 2) // typical, 64)


def test_occupancy_is_the_capped_sum_over_windows_and_strands():
    rng = seeded()
    filters = rng.normal(0, 0.8, (3, 18, 4)).astype(np.float32)
    profile = rng.random((129, 6), np.float32)
    sequences = Sequences.from_strings(
        [*random_dna(rng, 2, 55), "ACGTNNACGGTA" * 3, "ACGTACG", "AC", ""]
    )
    net = network.Network(filters, profile, *[None] * 5)
    found = net.occupancy(Segments.whole(sequences), 40)

    expected = np.zeros(found.shape)
    with_n = np.concatenate([filters, filters.mean(axis=2, keepdims=True)], axis=2)
    for row in range(len(sequences)):
        padded = np.pad(sequences[row], 6, constant_values=4)
        for at in range(len(padded) - 17):
            where = bins(len(sequences[row]), 18, at - 6, 40)
            for side, word in enumerate(
                (padded[at : at + 18], reverse_complement(padded[at : at + 18]))
            ):
                weight = (
                    np.exp(with_n[:, range(18), word].sum(axis=1))
                    * profile[where].reshape(2, 3)[side]
                )
                expected[row] += weight / (1 + weight / 20)
    np.testing.assert_allclose(found, expected, rtol=1e-4)


@pytest.mark.parametrize("both_strands", [True, False])
def test_the_sampled_gradient_is_on_average_the_true_one(both_strands):
    rng = seeded()
    sequences = Sequences.from_strings(random_dna(rng, 6, 24))
    counts = network.composition_counts(Segments.whole(sequences), 24)
    composition = network.composition_features(counts, both_strands)
    seeds, settings = (
        rng.normal(0, 0.5, (2, 18, 4)).astype(np.float32),
        descent.Descent(8, dropout=0),
    )
    state = descent._State(seeds, composition, 24, both_strands, rng, settings)
    state.calibrate(sequences)
    state.values["biases"] += 10  # Away from the kinks, and linear, so centring changes nothing.
    misfit = np.float32([1, -2, 3, -1, 0.5, -1.5])

    def loss():
        net = state.network()
        return misfit @ net.scores(net.occupancy(Segments.whole(sequences), 24), composition)

    draws = []
    for _ in range(600):
        state.forward(sequences, composition)
        draws.append(state.backward(misfit))
    for name in (
        "letters",
        "level",
        "distance",
        "hidden",
        "output",
        *["place"] * (not both_strands),
    ):
        slope = np.mean([one[name] for one in draws], axis=0)
        step = 0.02 * slope / np.linalg.norm(slope)
        state.values[name] += step
        above = loss()
        state.values[name] -= 2 * step
        assert above - loss() == pytest.approx(2 * (slope * step).sum(), rel=0.08), name
        state.values[name] += step


@pytest.mark.parametrize("profile", [0, 1])
def test_the_gapped_member_is_kernel_ridge_regression(profile):
    rng, kernel = seeded(), GappedKernel(True, 6, 4)
    sequences = Sequences.from_strings([random_dna(rng, 1, n)[0] for n in rng.integers(20, 40, 25)])
    windows = [np.lib.stride_tricks.sliding_window_view(sequences[n], 6) for n in range(25)]
    weights = [
        word_ridge.PROFILES[profile][bins(len(own) + 5, 6, range(len(own)), 30)]
        / np.sqrt(len(own) + 6)
        for own in windows
    ]
    shared = np.array([comb(6 - m, 4) for m in range(7)]) / comb(6, 4)
    gram = np.array(
        [
            [
                sum(
                    u @ shared[(a[:, None] != side).sum(axis=2)] @ v
                    for side in (b, reverse_complement(b))
                )
                for b, v in zip(windows, weights, strict=True)
            ]
            for a, u in zip(windows, weights, strict=True)
        ]
    )
    target = Target(rng.normal(size=25), True)
    system = np.pad(gram + word_ridge.RIDGE * np.eye(25), (0, 1), constant_values=1)
    system[-1, -1] = 0
    solution = np.linalg.solve(system, np.r_[target.standard, 0])

    fit = word_ridge.fit_words(sequences, target, profile, 30, kernel, 1e-5)
    table = word_ridge.word_table(sequences, fit.dual, profile, 30, kernel)
    found = word_ridge.word_scores(sequences, fit, table, 30)
    np.testing.assert_allclose(found, gram @ solution[:-1] + solution[-1], atol=1e-3)


def test_selection_passes_over_a_near_copy_and_keeps_sets_apart():
    rng = seeded()
    columns = rng.normal(size=(2000, 30)).astype(np.float32)
    columns[:, 1] = columns[:, 0] + 0.3 * columns[:, 1]
    target = Target(columns[:, [0, 2, 3]] @ [3.0, 2, 1], True)
    first, second = choose_filters(columns, target, 3, 2)
    assert first == [0, 2, 3] and 3 not in second


def test_substitutions_score_as_whole_mutants_and_rows_do_not_interact():
    model = load_models(trained_run()).load("positive")["ensemble"]
    sequences = Sequences.from_strings([*random_dna(seeded(), 2, 70), "ACGTNACGT", "", "ACGT" * 6])
    changes = every_substitution(sequences)
    whole = model.scores(changes.applied(sequences))
    np.testing.assert_allclose(model.substituted(sequences, changes), whole, atol=1e-4)
    alone = [model.scores(sequences.rows(n, n + 1))[0] for n in range(5)]
    assert model.scores(sequences).tolist() == alone
