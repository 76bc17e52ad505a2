"""Oracles: the stored words refitted by scikit-learn, enumeration, and a plain prototype."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn.linear_model import LogisticRegression

import motifdask
from motifdask.core.alphabet import encode
from motifdask.core.motif import Motif
from motifdask.errors import InputError
from tests.helpers import (
    assert_same_results,
    mutated,
    plant,
    random_dna,
    reverse_complement,
    seeded,
    write_fasta,
)
from tests.simulated_sites import pbm_frame

MOTIF = Motif("ap1", "ap1", 1 + 12 * np.eye(4)[encode("TGACTCAG")])
PEAKS = plant(seeded(), random_dna(seeded(), 300, 120), "TGACTCAG", 0.6)
CONTROLS = random_dna(seeded(1), 100, 300, gc=0.4)
QUICK = {"train": (20, 100), "replicates": 4, "quiet": True}
ALL_8MERS = np.array(list(product(range(4), repeat=8)))


@pytest.fixture(scope="module")
def peak_run(tmp_path_factory):
    out = tmp_path_factory.mktemp("peaks")
    return motifdask.compare(peaks=PEAKS, motif=MOTIF, controls=CONTROLS, odds=50, out=out, **QUICK)


def weights_of(run, model):
    rows = run.table("models").query("model == @model")
    return rows.pivot(index="position", columns="base", values="weight").to_numpy(), rows


def test_the_tables_agree_with_each_other(peak_run):
    words, cv = peak_run.table("sites"), peak_run.table("cv")
    assert words["label"].value_counts().to_dict() == {0: 15_000, 1: 300}
    assert (words.query("label == 1")["word"] == "TGACTCAG").sum() >= 180
    assert len(cv) == len(cv.groupby(["model", "n_sites", "replicate"])) == 4 * 2 * 4
    assert (cv["n_test"] == 15_300 - 51 * cv["n_sites"]).all()
    assert (cv["error"] == (cv["false_positives"] + cv["false_negatives"]) / cv["n_test"]).all()
    pairs = peak_run.table("dependence")
    assert len(pairs) == 28
    np.testing.assert_allclose(pairs["q"], stats.false_discovery_control(pairs["p"]))
    means = cv.query("n_sites == 100").groupby("model")["error"].mean()
    assert means[peak_run.details["best_model"]] <= means[["wm", "fe"]].min()
    assert f"sites, {peak_run.details['best_model']} mislabels" in peak_run.summary
    assert "Never predicting a site mislabels 19.61" in peak_run.summary


def test_the_stored_model_is_the_fit_to_the_stored_words(peak_run):
    words = peak_run.table("sites")
    design = np.eye(4)[encode("".join(words["word"]))].reshape(len(words), -1)
    oracle = LogisticRegression(C=5, tol=1e-12, solver="newton-cholesky").fit(
        design, words["label"]
    )
    weights, rows = weights_of(peak_run, "fe")
    np.testing.assert_allclose(weights.ravel(), oracle.coef_[0], atol=1e-6)
    np.testing.assert_allclose(rows["intercept"], oracle.intercept_[0], atol=1e-6)


def test_the_limit_for_peaks_is_the_stored_matrix_s_ideal_error(peak_run):
    weights, rows = weights_of(peak_run, "wm")
    start, chain = rows["background"].to_numpy()[:4], rows.filter(like="_to_").to_numpy()[:4]
    site = (np.exp(weights) * start)[range(8), ALL_8MERS].prod(axis=1)
    background = start[ALL_8MERS[:, 0]] * chain[ALL_8MERS[:, :-1], ALL_8MERS[:, 1:]].prod(axis=1)
    (limit,) = peak_run.table("limits").itertuples()
    assert (limit.truth, limit.background, limit.wm_excess) == ("wm", "markov", 0)
    assert limit.ideal_error == pytest.approx(np.minimum(site, 50 * background).sum() / 51)


def test_the_report_shows_the_evidence_and_the_caveat(peak_run):
    page = peak_run.folder.read("report.html").decode()
    assert "Sites picked by a matrix favour that matrix" in page
    assert page.count('class="logo"') == 4
    means = peak_run.table("cv").groupby(["model", "n_sites"])["error"].mean()
    assert all(f">{1000 * mean:.2f}<" in page for mean in means)


def test_results_ignore_chunks_scheduler_and_record_order(peak_run, tmp_path):
    options = QUICK | {"motif": MOTIF, "odds": 50, "chunk_scale": 0.01, "scheduler": "sync"}
    again = motifdask.compare(peaks=PEAKS[::-1], controls=CONTROLS[::-1], out=tmp_path, **options)
    assert_same_results(peak_run, again)


def test_labelled_words_repeat_the_comparison(peak_run, tmp_path, cli):
    words = peak_run.table("sites").groupby("label")["word"]
    (tmp_path / "sites.txt").write_text("\n".join([*words.get_group(1), "ACGTNCGT"]))
    nonsites = write_fasta(tmp_path / "nonsites.fa", list(words.get_group(0)))
    options = ["--train", "20,100,291", "--replicates", "4", "-o", tmp_path / "run"]
    code, out, err = cli(
        "compare", "--sites", tmp_path / "sites.txt", "--nonsites", nonsites, *options
    )
    assert (code, out.splitlines()[0]) == (0, peak_run.summary.splitlines()[0])
    assert "left out 1 words" in err
    assert "Skipped training on 291 sites" in err
    pd.testing.assert_frame_equal(
        motifdask.open_run(tmp_path / "run").table("cv"), peak_run.table("cv")
    )


def test_without_controls_the_background_keeps_the_peaks_pairs(tmp_path):
    peaks = [text.replace("CG", "CA") for text in PEAKS]
    run = motifdask.compare(peaks=peaks, motif=MOTIF, out=tmp_path, **QUICK)
    background = run.table("sites").query("label == 0")["word"]
    assert len(background) == 200 * 300
    assert not background.str.contains("CG").any()
    assert run.details["log_bayes_factor"] > 1000


def test_with_a_genome_the_background_comes_from_outside_the_peaks(tmp_path):
    marked = ["ACCGGTTACG" + text for text in PEAKS[:100]]
    spacers = [text.replace("CCGG", "GCGC") for text in random_dna(seeded(2), 100, 1870)]
    chromosome = "".join(peak + spacer for peak, spacer in zip(marked, spacers, strict=True))
    genome = write_fasta(tmp_path / "genome.fa", {"chr1": chromosome})
    bed = tmp_path / "peaks.bed"
    bed.write_text("".join(f"chr1\t{2000 * n}\t{2000 * n + 130}\n" for n in range(100)))
    run = motifdask.compare(
        peaks=bed, genome=genome, motif=MOTIF, odds=50, out=tmp_path / "a", **QUICK
    )
    words = run.table("sites").groupby("label")["word"]
    assert list(words.get_group(1)) == ["TGACTCAG"] * 100
    assert all(
        w in chromosome or reverse_complement(w) in chromosome for w in words.get_group(0)[::20]
    )
    assert not words.get_group(0).str.contains("ACCGGT").any()


def test_a_pbm_run_s_limits_equal_enumeration(tmp_path):
    run = motifdask.compare(pbm=pbm_frame(), out=tmp_path, **QUICK)
    weights, rows = weights_of(run, "fe")
    chance = special.expit(rows["intercept"].iloc[0] + weights[range(8), ALL_8MERS].sum(axis=1))
    theta = np.einsum("n,nib->ib", chance / chance.sum(), np.eye(4)[ALL_8MERS])
    calls = special.logit(chance.mean()) + np.log(4 * theta)[range(8), ALL_8MERS].sum(axis=1) >= 0
    ideal = np.minimum(chance, 1 - chance).mean()
    (limit,) = run.table("limits").itertuples()
    assert (limit.truth, limit.background, limit.fe_excess) == ("fe", "iid", 0)
    assert limit.ideal_error == pytest.approx(ideal)
    assert limit.wm_excess == pytest.approx(np.where(calls, 1 - chance, chance).mean() - ideal)


def test_a_few_uninformative_sites_run_and_the_summary_says_so(tmp_path):
    words = {"sites": ["ACGTAC"] * 22, "nonsites": ["ACGTAC"] * 400}
    run = motifdask.compare(**words, replicates=2, out=tmp_path)
    assert set(run.table("cv")["n_sites"]) == {11}
    assert run.table("cv").groupby("model")["converged"].all().to_dict() == {
        "wm": True, "fe_mle": False, "fe": True, "fe_pairs": True,
    }  # fmt: skip
    assert np.isfinite(run.table("models")[["weight", "intercept", "stderr"]]).all(axis=None)
    assert "No model clearly beats" in run.summary


def test_a_tie_is_not_called_for_either_model(tmp_path):
    words = {"sites": ["GATA", "GATT"] * 20, "nonsites": ["CCGG", "ACGC", "TTTG"] * 100}
    run = motifdask.compare(**words, train=10, replicates=5, out=tmp_path)
    assert not run.table("cv")["error"].any()
    assert run.summary.startswith("Neither wm nor fe is clearly better")
    assert (run.details["best_model"], run.details["tied_with"]) == ("wm", "fe")


def scanned_words(run, sequences, **options):
    """A scan's hits, and the word of each as its model reads it."""
    hits = motifdask.scan(run, sequences, p=1e-3, quiet=True, **options).table("hits")
    words = (sequences[int(hit.sequence)][hit.start : hit.end] for hit in hits.itertuples())
    words = [
        w if s == "+" else reverse_complement(w) for w, s in zip(words, hits["strand"], strict=True)
    ]
    assert words
    return hits, np.array([encode(word) for word in words])


def test_scan_takes_the_winning_model(peak_run):
    hits, words = scanned_words(peak_run, PEAKS[:20])
    assert set(hits["motif_id"]) == {peak_run.details["best_model"]} == {"fe"}
    weights, rows = weights_of(peak_run, "fe")
    log_odds = rows["intercept"].iloc[0] + weights[range(8), words].sum(axis=1)
    np.testing.assert_allclose(hits["score"], log_odds / np.log(2))


def test_its_motif_is_the_winning_model_s(peak_run):
    assert motifdask.read_motifs(peak_run).ids == [peak_run.details["best_model"]]


def test_a_scanned_weight_matrix_keeps_its_markov_background(peak_run):
    hits, words = scanned_words(peak_run, PEAKS[:20], motif="wm")
    weights, rows = weights_of(peak_run, "wm")
    start, chain = rows["background"].to_numpy()[:4], rows.filter(like="_to_").to_numpy()[:4]
    site = (np.exp(weights) * start)[range(8), words].prod(axis=1)
    background = start[words[:, 0]] * chain[words[:, :-1], words[:, 1:]].prod(axis=1)
    np.testing.assert_allclose(hits["score"], np.log2(site / background / 50))


def test_pairs_win_where_sites_need_them_and_are_scanned_with():
    rng = seeded(3)
    middles = rng.choice(["AC", "CA", "GT", "TG"], 300)  # Each position alone is uniform.
    sites = [mutated(rng, f"TG{middle}CA", 0.05) for middle in middles]
    run = motifdask.compare(sites=sites, nonsites=random_dna(rng, 30_000, 6), **QUICK)
    assert run.summary.startswith("Use fe_pairs")
    couplings = run.table("couplings")
    assert couplings[["position_a", "position_b"]].drop_duplicates().to_numpy().tolist() == [[2, 3]]
    assert "The pairs of fe_pairs" in run.folder.read("report.html").decode()
    hits, words = scanned_words(run, CONTROLS)
    weights, rows = weights_of(run, "fe_pairs")
    log_odds = rows["intercept"].iloc[0] + weights[range(6), words].sum(axis=1)
    log_odds += couplings["weight"].to_numpy()[4 * words[:, 2] + words[:, 3]]
    np.testing.assert_allclose(hits["score"], log_odds / np.log(2))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "one kind of data"),
        ({"peaks": PEAKS}, "--peaks needs --motif"),
        ({"sites": ["ACGT"]}, "--sites needs --nonsites"),
        ({"peaks": PEAKS, "motif": MOTIF, "pbm": "x"}, "one kind of data"),
        ({"peaks": PEAKS[:9], "motif": MOTIF}, "9 sites, too few"),
        ({"peaks": ["ACGT"] * 50, "motif": MOTIF}, "0 sites, too few"),
        ({"peaks": PEAKS[:15], "motif": MOTIF}, "at most 5"),
        ({"peaks": PEAKS[:25], "motif": MOTIF, "train": 16}, "at most 15"),
        ({"sites": ["ACGT"] * 20_000, "nonsites": ["AAAA"] * 12}, "number of nonsites"),
        ({"peaks": PEAKS, "motif": MOTIF, "controls": ["ACGT"]}, "Give more controls"),
        ({"peaks": PEAKS, "motif": MOTIF, "odds": 1e6}, "takes up to"),
        ({"peaks": PEAKS, "motif": MOTIF, "replicates": 0}, "replicates must be"),
        ({"sites": ["ACGT"] * 40 + ["ACG"], "nonsites": ["AAAA"]}, "word 41 has 3 letters"),
        ({"sites": ["ACGT"] * 40, "nonsites": ["AAAAA"]}, "word 1 has 5 letters"),
    ],
)
def test_bad_input_leaves_nothing(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        motifdask.compare(out=tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("protein", "prototype"),
    [
        ("Hoxb13", [[9.1, 10.3, 8.0], [8.6, 6.6, 6.6]]),
        ("Lhx2", [[4.8, 5.5, 3.8], [4.6, 3.4, 3.4]]),
        ("Msx1", [[8.4, 9.3, 7.1], [7.9, 6.1, 6.0]]),
    ],
)
def test_on_real_arrays_the_models_rank_as_in_the_paper(data, tmp_path, protein, prototype):
    table = next((data / "pbm").glob(f"{protein}*"))
    run = motifdask.compare(pbm=table, train=(20, 100), replicates=50, out=tmp_path)
    means = 1000 * run.table("cv").pivot_table("error", "n_sites", "model")[["wm", "fe_mle", "fe"]]
    np.testing.assert_allclose(means, prototype, rtol=0.12)
    assert means.loc[20, "fe"] < means.loc[20, "wm"] < means.loc[20, "fe_mle"]
    assert run.summary.startswith("Use fe")
    assert means.loc[100, "fe_mle"] < means.loc[100, "wm"]
