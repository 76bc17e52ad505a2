from collections import Counter
from itertools import combinations
from math import comb

import numpy as np
import pytest

from motifdask.core.sequences import Sequences, offsets_of
from motifdask.design.sampling import balanced_sample
from motifdask.models import gapped
from motifdask.models.gapped import GappedKernel, fit_gapped, gapped_scores, sequence_norms
from tests.helpers import plant, random_dna, reverse_complement, seeded


def gapped_kmers(text, kernel):
    """The feature vector itself: every choice of informative positions in every window."""
    windows = [text[at : at + kernel.length] for at in range(len(text) - kernel.length + 1)]
    return Counter(
        (places, *(window[place] for place in places))
        for window in windows
        if "N" not in window
        for places in combinations(range(kernel.length), kernel.informative)
    )


def kernel_matrix(texts, kernel):
    rows = columns = [gapped_kmers(text, kernel) for text in texts]
    if kernel.both_strands:
        mirrored = [gapped_kmers(reverse_complement(text), kernel) for text in texts]
        columns = [a + b for a, b in zip(rows, mirrored, strict=True)]
    return np.array(
        [[sum(a[w] * b[w] for w in a.keys() & b.keys()) for b in columns] for a in rows]
    )


@pytest.mark.parametrize(
    "kernel",
    [GappedKernel(), GappedKernel(False), GappedKernel(True, 8, 6), GappedKernel(True, 6, 6)],
)
def test_the_model_is_ridge_regression_on_the_explicit_kernel_matrix(kernel):
    rng = seeded()
    texts = plant(rng, random_dna(rng, 13, 24), "TGACTCAGC", 0.4)
    texts += ["A" * 20, "ACGTACGTACGTNACGTTGCATGCAT", "ACG", "GGTGACTCAGCATT"]
    label = np.array([1] * 5 + [0] * 9)
    n, sequences, raw = len(label), Sequences.from_strings(texts), kernel_matrix(texts, kernel)

    norms = sequence_norms(sequences, kernel)
    np.testing.assert_allclose(norms**2, np.maximum(np.diag(raw), 1))
    matrix = raw / np.outer(norms, norms)
    ridge = np.diag(gapped.RIDGE * 2 * np.where(label, 5 / n, 9 / n))
    system = np.block([[matrix[:n, :n] + ridge, np.ones((n, 1))], [np.ones(n), 0]])
    *dual, intercept = np.linalg.solve(system, [*(2 * label - 1), 0])
    expected = matrix[:, :n] @ dual + intercept
    for tolerance, error in ((1e-6, 1e-4), (gapped.TOLERANCE, 0.02)):
        model = fit_gapped(sequences.rows(0, n), label, norms[:n], kernel, tolerance)
        scores = gapped_scores(sequences, norms, model, kernel)
        np.testing.assert_allclose(scores, expected, atol=error)


@pytest.mark.parametrize("length", range(6, 12))
def test_norms_count_every_pair_of_windows(length, monkeypatch):
    monkeypatch.setattr("motifdask.models.self_similarity._SEGMENT_WINDOWS", 30 * length - 150)
    rng, kernel = seeded(length), GappedKernel(length != 7, length, length - 4)
    sizes = [
        0,
        length - 1,
        length,
        64,
        65,
        66,
        *rng.integers(100, 260, 4),
        *rng.integers(9, 40, 300),
    ]
    rows = [rng.choice(5, size, p=[0.45, 0.1, 0.1, 0.33, 0.02]).astype(np.uint8) for size in sizes]
    shared, expected = np.array([comb(length - m, length - 4) for m in range(length + 1)]), []
    for row in rows:
        windows = np.array([row[at : at + length] for at in range(len(row) - length + 1)], int)
        windows = windows.reshape(-1, length)[(windows < 4).reshape(-1, length).all(axis=1)]
        others = np.concatenate([windows, 3 - windows[:, ::-1]][: 1 + kernel.both_strands])
        expected.append(max(shared[(windows[:, None] != others).sum(axis=2)].sum(), 1))
    sequences = Sequences(np.concatenate(rows), offsets_of(sizes))
    np.testing.assert_array_equal(sequence_norms(sequences, kernel), np.sqrt(expected))


def test_long_sequences_get_the_same_norm_from_the_transform(monkeypatch):
    sequences = Sequences.from_strings([*random_dna(seeded(), 2, 900), "A" * 3000, "ACGT" * 5])
    paired = sequence_norms(sequences, GappedKernel())
    monkeypatch.setattr(gapped, "_MAX_PAIRED", 100)
    np.testing.assert_allclose(sequence_norms(sequences, GappedKernel()), paired, rtol=1e-5)


def test_a_sample_trims_the_larger_class_of_each_stratum():
    label, stratum = np.array([1, 0, 0, 0, 0, 0, 1, 1, 0]), np.array([7, 7, 7, 7, 7, 2, 3, 3, 3])
    assert balanced_sample(label, stratum, np.ones(9), 100).tolist() == [0, 1, 2, 3, 6, 7, 8]


def test_a_capped_sample_keeps_pairs_whole():
    order = seeded().permutation(200)
    label, pair = order % 2, order // 2
    rows = balanced_sample(label, pair, np.full(200, 10), 500)
    assert len(rows) == 50
    assert sorted(pair[rows][label[rows] == 1]) == sorted(pair[rows][label[rows] == 0])
