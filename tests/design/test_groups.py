import numpy as np
import pytest
from Bio.Align import PairwiseAligner
from scipy.sparse.csgraph import connected_components

from motifdask.core.lazy import once, task
from motifdask.core.sequences import Sequences
from motifdask.design import groups as grouping
from motifdask.design.groups import assign_folds, related_groups
from motifdask.design.strata import compared_rows, representatives, stratify
from tests.helpers import random_dna, reverse_complement, seeded


def groups_of(texts):
    return related_groups(Sequences.from_strings(texts))


def mutate(rng, text, substitutions, indels=0):
    letters = list(text)
    for at in rng.choice(len(text), substitutions, replace=False):
        letters[at] = rng.choice([base for base in "ACGT" if base != letters[at]])
    for at in rng.choice(len(text), indels, replace=False):
        letters[at] = "" if rng.random() < 0.5 else letters[at] + random_dna(rng, 1, 2)[0]
    return "".join(letters) if rng.random() < 0.5 else reverse_complement("".join(letters))


def margin(a, b):
    """By how much the best overlap alignment, from a full table, passes the documented score."""
    aligner = PairwiseAligner(
        match_score=1, mismatch_score=-1.5, open_gap_score=-3, extend_gap_score=-1, end_gap_score=0
    )
    shorter, longer = sorted([len(a), len(b)])
    least = max(shorter / 2, min(shorter / 2 + 7.5, 30), min(longer / 2, 60))
    return max(aligner.score(a, other) for other in (b, reverse_complement(b))) - least


@pytest.mark.parametrize("seed", range(20))
def test_groups_agree_with_aligning_every_pair(seed):
    rng = seeded(seed)
    (genome,) = random_dna(rng, 1, 700)
    texts = [genome[at : at + rng.integers(40, 200)] for at in rng.integers(0, 600, 16)]
    texts = [mutate(rng, text, len(text) // 30, rng.integers(2)) for text in texts + texts[:4]]
    margins = np.array([[margin(a, b) for b in texts] for a in texts])
    possible, certain = (connected_components(margins >= least)[1] for least in (0, 3))
    groups = groups_of(texts)
    together = groups[:, None] == groups
    assert np.all(together <= (possible[:, None] == possible))
    assert np.all(together >= (certain[:, None] == certain))


@pytest.mark.parametrize("length", [20, 21, 30, 40, 200, 2000])
def test_every_twin_is_found(length):
    rng = seeded(length)
    texts = random_dna(rng, 300, length)
    groups = groups_of(texts + [mutate(rng, text, 1) for text in texts])
    assert groups.tolist() == 2 * list(range(300))


def test_tasks_that_share_the_pairs_out_find_the_same_families(monkeypatch):
    monkeypatch.setattr(grouping, "_PART_BASES", 30_000)
    rng = seeded()
    texts = [mutate(rng, text, 15, 1) for text in random_dna(rng, 40, 200) for _ in range(10)]
    sequences = Sequences.from_strings(texts)
    found = grouping.find_groups(once(sequences), len(sequences.codes), task).compute()
    np.testing.assert_array_equal(found, np.arange(400) // 10 * 10)


@pytest.mark.parametrize(("families", "members"), [(1, 2000), (40, 10)])
@pytest.mark.parametrize(("substitutions", "indels"), [(10, 0), (20, 0), (12, 2)])
def test_mutants_are_grouped_without_their_parent(families, members, substitutions, indels):
    rng = seeded()
    parents = random_dna(rng, families, 200)
    texts = [mutate(rng, text, substitutions, indels) for text in parents for _ in range(members)]
    np.testing.assert_array_equal(groups_of(texts), np.arange(len(texts)) // members * members)


@pytest.mark.parametrize(
    ("shared", "length"),
    [("TTCAGCACCACGGACAGCGCC", 32), ("A" * 40, 100), (random_dna(seeded(1), 1, 280)[0], 500)],
    ids=["REST", "poly-A", "repeat"],
)
def test_a_shared_element_chains_nothing(shared, length):
    rng = seeded()
    flanks = random_dna(rng, 2000, length - len(shared))
    places = rng.integers(len(flanks[0]) // 4, 3 * len(flanks[0]) // 4, len(flanks))
    texts = [text[:at] + shared + text[at:] for text, at in zip(flanks, places, strict=True)]
    assert np.bincount(groups_of(texts)).max() <= 3


@pytest.mark.parametrize("masked", [False, True])
def test_twins_are_found_among_amplicons_and_an_adapter_dimer_joins_none(masked):
    rng = seeded()
    left, right = ["N" * 25] * 2 if masked else random_dna(rng, 2, 25)
    inserts = random_dna(rng, 3000, 24)
    inserts += [text[:9] + "ACGT"[text[9] == "A"] + text[10:] for text in inserts]
    groups = groups_of([left + text + right for text in inserts] + [left, left + right])
    assert groups[:6000].tolist() == 2 * list(range(3000))


def test_half_is_the_least_overlap_and_runs_of_n_relate_nothing():
    genome, a, b = random_dna(seeded(), 3, 400)
    texts = [genome[:100], genome[50:150], genome[101:201], a[:30] + "N" * 90, "N" * 90 + b[:30]]
    assert related_groups(Sequences.from_strings(texts)).tolist() == [0, 0, 2, 3, 4]


def test_a_group_has_one_representative_unless_its_labels_differ():
    chosen = representatives(np.array([5, 5, 2, 2, 7, 1, 1]), np.array([1, 1, 1, 0, 0, 0, 0]))
    assert chosen.tolist() == [True, False, False, False, True, True, False]


def test_folds_keep_units_whole_and_classes_even():
    units = np.concatenate([np.arange(100), np.arange(10)])
    labels = (units % 4 == 0).astype(int)
    folds = assign_folds(units, labels, 5)
    np.testing.assert_array_equal(folds[:10], folds[100:])
    assert np.ptp(np.bincount(folds, labels)) <= 1


def test_one_class_strata_are_left_out():
    labels, matched = np.tile([0, 1], 7), np.array([0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 5, 6])
    design = compared_rows(stratify(np.ones(14, bool), labels, matched=matched), labels)
    assert design.testable
    assert design.rows.tolist() == list(range(10))
    assert not compared_rows(stratify(np.arange(14) > 1, labels, matched=matched), labels).testable
