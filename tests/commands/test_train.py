import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import matthews_corrcoef, roc_auc_score

import motifdask
from motifdask import InputError
from tests.helpers import (
    assert_same_results,
    plant,
    random_dna,
    reverse_complement,
    seeded,
    write_fasta,
    write_vcf,
)
from tests.trained import KNOWN, QUICK, SITE, predicted, trained_run, two_classes

ADAPTERS = "AGGACCGGATCAACT", "CATTGCGTGAACCGA"
SETTINGS = {name: value for name, value in QUICK.items() if name != "quiet"}


def test_held_out_scores_agree_with_new_sequences_and_name_the_site():
    run = trained_run()
    scores = run.table("scores").query("model == 'ensemble'")
    accuracy = run.table("accuracy").set_index(["model", "measure"])["value"]
    assert accuracy["ensemble", "AUROC"] == pytest.approx(roc_auc_score(scores.label, scores.score))
    assert accuracy["ensemble", "MCC"] == pytest.approx(
        matthews_corrcoef(scores.label, scores.score > 0)
    )
    assert accuracy["ensemble", "AUROC"] > 0.9 > 0.65 > accuracy["composition", "AUROC"]

    texts = [text for side in two_classes(1) for text in side.values()]
    new, labels = predicted(run, texts), np.repeat([1, 0], 300)
    assert roc_auc_score(labels, new) == pytest.approx(accuracy["ensemble", "AUROC"], abs=0.04)
    assert np.mean((new > 0) == labels) > 0.88
    np.testing.assert_allclose(predicted(run, map(reverse_complement, texts)), new, atol=2e-3)
    assert run.table("importance")[["match_name", "effect"]].values.tolist() == [["NFE2", "raises"]]


def test_order_chunks_and_scheduler_change_nothing_and_the_estimator_is_the_same_model():
    run, sides = trained_run(), two_classes(0)
    assert_same_results(run, motifdask.train(*sides, **QUICK, scheduler="sync", chunk_scale=0.01))
    texts = [text for side in sides for text in side.values()][::-1]
    model = clone(motifdask.EnsembleClassifier(**SETTINGS)).fit(texts, np.repeat([0, 1], 300))
    np.testing.assert_array_equal(model.decision_function(texts[:20]), predicted(run, texts[:20]))


@pytest.mark.parametrize("column", ["label", "activity"])
def test_random_targets_stay_at_chance_with_both_orientations_present(column):
    rng = seeded()
    inserts = random_dna(rng, 400, 50)
    values = rng.integers(2, size=400) if column == "label" else rng.normal(size=400)
    texts = [text.join(ADAPTERS) for text in inserts + list(map(reverse_complement, inserts))]
    table = pd.DataFrame({"sequence": texts, column: np.tile(values, 2)})
    run = motifdask.train(table, signal=None if column == "label" else column, **QUICK)
    scores = run.table("scores").query("model == 'ensemble'")
    assert scores["fold"][:400].tolist() == scores["fold"][400:].tolist()
    assert abs(np.corrcoef(scores["score"], np.tile(values, 2))[0, 1]) < 3 / np.sqrt(400)
    assert "nothing clear" in run.summary and run.details["strand"] == "both"
    assert run.table("importance").empty


def test_a_signal_is_predicted_in_its_units_with_or_without_adapters():
    rng = seeded()
    inserts = plant(rng, random_dna(rng, 700, 60), SITE, 0.5)
    values = 5000 + 1000 * (np.arange(700) < 350) + rng.normal(0, 100, 700)
    values[-1] = np.nan
    table = pd.DataFrame({"seq": [text.join(ADAPTERS) for text in inserts], "rna": values})
    run = motifdask.train(table[50:], signal="rna", **QUICK)
    assert any("left out 1 of 650" in note for note in run.notes)
    bare = predicted(run, inserts[:50] + random_dna(rng, 50, 60))
    assert [bare[:50].mean(), bare[50:].mean()] == pytest.approx([6000, 5000], abs=150)
    np.testing.assert_allclose(predicted(run, table["seq"][:50]), bare[:50], atol=100)


def test_forward_tells_the_strands_apart_and_three_classes_each_get_a_model():
    rng, words = seeded(), (SITE, reverse_complement(SITE), KNOWN["GATA"])
    texts = [text for word in words for text in plant(rng, random_dna(rng, 150, 40), word, 1)]
    table = pd.DataFrame({"sequence": texts, "label": np.repeat(["a", "b c", "d"], 150)})
    run = motifdask.train(table, strand="forward", **QUICK)
    areas = run.table("accuracy").query("model == 'network' and measure == 'AUROC'")
    assert areas["contrast"].tolist() == ["a", "b c", "d"] and (areas["value"] > 0.9).all()
    hits = motifdask.scan(run, texts, quiet=True).table("hits")
    assert set(hits["strand"]) == {"+"}
    assert not any(motif.one_strand for motif in motifdask.read_motifs(trained_run()))


def test_a_signal_measured_both_ways_round_is_learned_with_its_orientation(tmp_path):
    rng = seeded()
    inserts = plant(rng, random_dna(rng, 300, 41), SITE, 0.5)
    inserts += map(reverse_complement, inserts[:])
    values = rng.normal([SITE in text for text in inserts], 0.1)
    table = pd.DataFrame({"seq": [text.join(ADAPTERS) for text in inserts], "rna": values})
    run = motifdask.train(table, signal="rna", **QUICK)
    assert run.details["strand"] == "forward" and run.details["pearson"]["rna"]["ensemble"] > 0.85

    text = "ACGTTGCAAGCTTCAG" + SITE + "CATTGGACATCGGAT"
    alleles = [text, text[:20] + "A" + text[21:]]
    scores = predicted(run, [*alleles, *map(reverse_complement, alleles)]).reshape(2, 2)
    genome = write_fasta(tmp_path / "a.fa", {"plus": text, "minus": reverse_complement(text)})
    rows = [("plus", 21, "T", "A"), ("minus", 21, "A", "T")]
    found = motifdask.variants(
        run, write_vcf(tmp_path / "a.vcf", rows), genome=genome, motifs="none", quiet=True
    )
    assert scores[0, 0] > scores[1, 0] + 0.5
    assert found.table("effects")["delta"].tolist() == pytest.approx([np.diff(scores).mean()] * 2)


def test_train_wants_real_controls_and_enough_rows(tmp_path):
    positives, controls = two_classes(0, 40)
    with pytest.raises(InputError, match="--controls shuffle"):
        motifdask.train(positives, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()
    with pytest.raises(InputError, match="too few for 5 folds"):
        motifdask.train(positives, list(controls.values())[:3] * 20)
    with pytest.raises(InputError, match="does not vary"):
        motifdask.train(pd.DataFrame({"seq": positives.values(), "y": 1.5}), signal="y")
    run = motifdask.train(positives, controls="shuffle", **QUICK | {"known": "none"})
    folds = run.table("scores").query("model == 'ensemble'")["fold"].tolist()
    assert folds[:40] == folds[40:]


def test_explain_gives_the_mean_loss_of_each_bases_mutants():
    text = two_classes(2)[0]["p0"]
    run = motifdask.predict(
        trained_run(), {"<b>": text, "empty": "", "n": "ANA"}, explain=True, quiet=True
    )
    rows = run.table("contributions")
    assert "".join(rows["base"]) == text + "ANA" and rows["contribution"].iloc[-2] == 0
    mutants = [
        text[:at] + b + text[at + 1 :] for at, own in enumerate(text) for b in "ACGT" if b != own
    ]
    scores = predicted(trained_run(), [text, *mutants])
    found = rows["contribution"][: len(text)]
    np.testing.assert_allclose(found, scores[0] - scores[1:].reshape(-1, 3).mean(axis=1), atol=1e-4)
    assert all(0 <= at - text.index(SITE) < len(SITE) for at in found.nlargest(6).index)
    sites = run.table("site_contributions")
    sums = [found[start:end].sum() for start, end in sites[["start", "end"]].to_numpy()]
    assert sites["contribution"].tolist() == pytest.approx(sums)
    best = sites.loc[sites["contribution"].idxmax()]
    assert best["name"] == "NFE2" and abs(best["start"] - text.index(SITE)) < 3
    assert (sites["motif_id"] == best["motif_id"]).sum() == 1
    page = run.folder.read("report.html").decode()
    assert 'aria-label="&lt;b&gt;"' in page and "Sites like NFE2 at" in page


def test_scan_takes_the_motifs_on_which_the_model_relies():
    run, texts = trained_run(), {"site": f"CCCCCCCC{SITE}CCCCCCCC", "none": "C" * 26}
    hits = motifdask.scan(run, texts, quiet=True).table("hits")
    assert set(hits["sequence"]) == {"site"}
    assert set(hits["motif_id"]) <= set(run.table("importance")["motif_id"])


def test_the_regressor_predicts_new_sequences_in_the_signal_s_units():
    rng = seeded()
    texts = plant(rng, random_dna(rng, 600, 40), SITE, 0.5)
    values = 50 + 10 * np.array([SITE in text for text in texts]) + rng.normal(size=600)
    model = motifdask.EnsembleRegressor(**SETTINGS).fit(texts[::2], values[::2])
    assert model.score(texts[1::2], values[1::2]) > 0.7
