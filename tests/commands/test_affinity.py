"""Oracles: simulated experiments with known energies, and the stored tables read by hand."""

import shutil

import numpy as np
import pandas as pd
import pytest

import motifdask
from benchmarks.simulated_binding import Protein, simulate_probes, simulate_rounds
from motifdask.core.alphabet import decode, encode
from motifdask.errors import InputError
from motifdask.formats.measurements import read_probes, read_rounds
from motifdask.occupancy.library import Library
from motifdask.occupancy.selection import fit_affinity
from tests.helpers import assert_same_results, random_dna, reverse_complement, seeded, write_fasta

LINKER = "CCTGTGTGAAATTGTTATCCGCTCT"
PROTEIN = Protein.random(seeded(1), gap=1)
PROBES = simulate_probes([PROTEIN], seeded(2), 6000, LINKER[:6])
PROBES["sequence"] += LINKER
SITE = decode(PROTEIN.energies.argmin(axis=1).astype(np.uint8))
GENOMIC = [text[:40] + SITE + text[48:] for text in random_dna(seeded(3), 20, 90)]


@pytest.fixture(scope="module")
def array(tmp_path_factory):
    return motifdask.affinity(probes=PROBES, out=tmp_path_factory.mktemp("array"), quiet=True)


def column(run, name, model="fe_pairs", mode=1):
    rows = run.table("models").query("model == @model and mode == @mode")
    return rows[name].to_numpy().reshape(-1, 4)


def energy_error(run, protein, model="fe_pairs", mode=1):
    energies, _ = protein.match(column(run, "energy", model, mode))
    return np.sqrt(np.mean((energies - protein.energies) ** 2))


def pairs_of(run):
    return run.table("couplings")[["position_a", "position_b"]].to_numpy()[::16].tolist()


def log_weights(run, words):
    """Of each word under fe_pairs, from the tables."""
    weights, couplings = column(run, "weight"), run.table("couplings")["weight"].to_numpy()
    scores = weights[range(len(weights)), words].sum(axis=1) + column(run, "intercept")[0, 0]
    for (first, second), table in zip(pairs_of(run), couplings.reshape(-1, 4, 4), strict=True):
        scores += table[words[:, first], words[:, second]]
    return scores


def predictions(run, sequences, **options):
    rows = motifdask.predict(run, sequences, quiet=True, **options).table("predictions")
    return {name: own.to_numpy() for name, own in rows.groupby("model")["score"]}


def test_probes_give_back_their_energies_and_their_pair(array):
    _, places = PROTEIN.match(column(array, "energy"))
    assert array.details["best_model"] == "fe_pairs"
    assert pairs_of(array) == [sorted(places[list(PROTEIN.pair)])]
    assert energy_error(array, PROTEIN) < 0.2 < energy_error(array, PROTEIN, "wm")
    assert array.table("models")["mode"].max() == 1
    assert array.summary.startswith("Use fe_pairs")


def test_the_linker_is_found_and_completes_sites(array):
    frame = array.details["frame"]
    assert (frame["right"], frame["longest"]) == (LINKER[:10], 30)
    assert f"constant flank {LINKER}" in " ".join(array.record["notes"])


def test_accuracy_is_that_of_the_held_out_scores(array):
    scores, accuracy = array.table("scores"), array.table("accuracy").set_index("model")["pearson"]
    signals = np.log(PROBES.set_index("sequence")["signal"])
    np.testing.assert_allclose(scores["measured"], signals[scores["sequence"] + LINKER])
    for name, own in scores.groupby("model"):
        assert len(own) == pytest.approx(len(PROBES) / 5, rel=0.1)
        assert accuracy[name] == pytest.approx(own["score"].corr(own["measured"]))
    assert accuracy["composition"] < accuracy["wm"] < accuracy["fe"] < accuracy["fe_pairs"]


def test_the_report_shows_energies_pairs_and_predictions(array):
    page = array.folder.read("report.html").decode()
    assert page.count('class="logo"') == 3
    assert all(text in page for text in ("The pairs of fe_pairs", "Held-out probes under fe_pairs"))


def test_predict_gives_the_signals_of_another_array_with_or_without_the_linker(array):
    other = simulate_probes([PROTEIN], seeded(4), 1000, LINKER[:6])
    scores = predictions(array, list(other["sequence"]) + list(other["sequence"] + LINKER))
    bare, whole = scores["fe_pairs"].reshape(2, -1)
    assert bare.tolist() == whole.tolist()
    assert np.sqrt(np.mean((bare - np.log(other["signal"])) ** 2)) < 0.22  # The noise is 0.2.


def test_predict_gives_the_relative_affinity_of_any_dna(array):
    texts = GENOMIC + random_dna(seeded(5), 40, 200)
    scores = predictions(array, texts + [reverse_complement(text) for text in texts])
    truth = [np.log(PROTEIN.affinity(encode(text)[None]))[0] for text in texts]
    assert np.abs(scores["affinity"][:60] - truth).mean() < 0.2
    for own in scores.values():
        np.testing.assert_allclose(*own.reshape(2, -1))


def test_predict_reports_a_sequence_and_its_reverse_complement(array, tmp_path):
    gaps = []
    for n, text in enumerate(GENOMIC[:5]):
        scores = predictions(array, [text, reverse_complement(text)], out=tmp_path / str(n))
        gaps += [np.ptp(own) for own in scores.values()]
    assert max(gaps) < 1e-12


def test_scan_takes_the_best_model_with_its_pair(array):
    hits = motifdask.scan(array, GENOMIC, p=1e-3, quiet=True).table("hits")
    assert set(hits["motif_id"]) == {"fe_pairs"}
    assert hits["sequence"].nunique() == len(GENOMIC)
    words = [(GENOMIC[int(h.sequence)][h.start : h.end], h.strand) for h in hits.itertuples()]
    words = np.array([encode(w if strand == "+" else reverse_complement(w)) for w, strand in words])
    np.testing.assert_allclose(hits["score"] * np.log(2), log_weights(array, words))
    width = words.shape[1]
    every = np.sort(log_weights(array, np.indices((4,) * width).reshape(width, -1).T))
    above = len(every) - np.searchsorted(every, hits["score"] * np.log(2) - 1e-9)
    np.testing.assert_allclose(hits["p"], above / len(every))


def test_its_motif_is_the_best_model_s_bases_at_equilibrium(array):
    (motif,) = motifdask.read_motifs(array)
    odds = np.exp(column(array, "weight"))
    assert motif.id == "fe_pairs"
    np.testing.assert_allclose(motif.probabilities(pseudocount=0), odds / odds.sum(1)[:, None])
    known = {"site": SITE, "other": "ACACTTGAAC"}
    assert motifdask.match_motifs(array, known)["match_id"][0] == "site"


def test_variants_break_a_site_and_an_indel_beside_it_does_nothing(array):
    text, worst = GENOMIC[0][29:59], "ACGT"[PROTEIN.energies[3].argmax()]
    changed = [text[:14] + worst + text[15:], text[1:]]  # The first is as long as a probe.
    table = pd.DataFrame({"ref_sequence": text, "alt_sequence": changed})
    run = motifdask.variants(array, table, quiet=True)
    broken, beside = run.table("effects")["delta"]
    assert broken < -1
    assert beside == pytest.approx(0, abs=0.02)
    site = run.table("motif_effects").iloc[0]
    assert site["motif_id"] == "fe_pairs"
    assert site["delta"] * np.log(2) == pytest.approx(-PROTEIN.energies[3].max(), abs=0.4)


def test_results_ignore_scheduler_and_record_order(array):
    again = motifdask.affinity(probes=PROBES[::-1], scheduler="sync", chunk_scale=0.1, quiet=True)
    assert_same_results(array, again)


def test_a_damaged_table_is_repaired_without_fitting_again(array, tmp_path, monkeypatch):
    shutil.copytree(array.path, tmp_path / "run")
    (tmp_path / "run/couplings.parquet").unlink()
    monkeypatch.setattr("motifdask.occupancy.fitting.Likelihood.evaluate", None)
    assert_same_results(array, motifdask.affinity(probes=PROBES, out=tmp_path / "run", quiet=True))


def test_selex_gives_back_its_energies_from_reads_or_counts_alike(tmp_path, cli):
    protein = Protein.random(seeded(6))
    rounds = simulate_rounds(protein, seeded(7), 4000)
    files = [write_fasta(tmp_path / f"{n}.fa", reads) for n, reads in enumerate(rounds)]
    code, out, _ = cli("affinity", "--rounds", *files, "--modes", 1, "-o", tmp_path / "run")
    run = motifdask.open_run(tmp_path / "run")
    assert (code, out[:7], pairs_of(run)) == (0, "Use fe.", [])
    assert energy_error(run, protein, "fe") < 0.3
    counts = pd.concat([pd.Series(reads).value_counts() for reads in rounds], axis=1)
    counts = counts.set_axis(["R0", "R1", "R2"], axis=1).rename_axis("sequence").reset_index()
    assert_same_results(run, motifdask.affinity(counts=counts, modes=1, quiet=True))


def test_a_second_protein_is_a_second_mode_and_a_distant_pair_is_scanned_by_its_mean():
    first, second = Protein.random(seeded(8), gap=3), Protein.random(seeded(9))
    probes = simulate_probes([first, first, first, second], seeded(10), 8000)
    run = motifdask.affinity(probes=probes, quiet=True)
    assert energy_error(run, first) < 0.3
    assert energy_error(run, second, mode=2) < 0.4
    assert np.diff(pairs_of(run)).tolist() == [[3]]
    texts = random_dna(seeded(), 4, 2000)
    scan = motifdask.scan(run, texts, p=1e-3, motif=["fe_pairs", "fe_pairs.2"], quiet=True)
    assert "mean effect" in " ".join(scan.record["notes"])
    assert (scan.table("scanned")["n_hits"] > 0).all()
    hits = scan.table("hits").query("motif_id == 'fe_pairs' and strand == '+'")
    words = np.array([encode(texts[int(h.sequence)][h.start : h.end]) for h in hits.itertuples()])
    assert np.abs(hits["score"] * np.log(2) - log_weights(run, words)).mean() < 0.2


def test_noise_gives_no_model():
    noise = PROBES[:1500].assign(signal=seeded().lognormal(7, 0.3, 1500))
    run = motifdask.affinity(probes=noise, quiet=True)
    assert (run.details["best_model"], run.summary[:16]) == (None, "Found no binding")
    for command in (motifdask.scan, motifdask.predict):
        with pytest.raises(InputError, match="no binding"):
            command(run, GENOMIC)
    with pytest.raises(InputError, match="holds no motifs"):
        motifdask.read_motifs(run)


def test_a_few_long_probes_are_not_explained_away_as_bias():
    rng = seeded(1)
    texts = random_dna(rng, 400, 200)
    sites = np.array(["GATAAG" in text or "CTTATC" in text for text in texts])
    signals = dict(zip(texts, rng.lognormal(6, 0.2, 400) * (1 + 10 * sites), strict=True))
    fitted = fit_affinity(Library.prepare(read_probes(signals)), modes=1).compute()
    word = decode(fitted.models[fitted.best].fit.modes[0].best_word())
    assert "GATAAG" in word or "CTTATC" in word


def test_copies_stay_together_and_rows_with_n_are_counted(notes):
    rows = pd.concat(
        [PROBES[:300], PROBES[:300], pd.DataFrame({"sequence": ["N" * 55], "signal": 9})]
    )
    library = Library.prepare(read_probes(rows))
    folds = pd.Series(library.folds).groupby(library.inserts.to_strings())
    assert (folds.size() == 2).all()
    assert (folds.nunique() == 1).all()
    assert "left out 1 of 601" in notes[-1]


def test_a_read_that_pcr_has_copied_weighs_no_more_than_twenty():
    reads = random_dna(seeded(), 300, 20)
    library = Library.prepare(read_rounds([reads, reads + reads[:1] * 5000]))
    assert np.sort(library.assay.values.sum(axis=0))[-2:].tolist() == pytest.approx([2, 20])


def test_rounds_in_the_wrong_order_are_refused(data):
    rounds = [data / f"selex/GATA3_round{number}.fastq.gz" for number in (0, 3)]
    Library.prepare(read_rounds(rounds))
    with pytest.raises(motifdask.InputError, match="earliest first"):
        Library.prepare(read_rounds(rounds[::-1]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "one kind of data"),
        ({"probes": PROBES, "counts": PROBES}, "one kind of data"),
        ({"rounds": [GENOMIC] * 2, "signal": "x"}, "--signal needs --probes"),
        ({"rounds": "round1.fq"}, "2 to 30 rounds"),
        ({"probes": PROBES[:100]}, "too few"),
        ({"probes": PROBES, "left_flank": "AXG"}, "--left-flank must consist"),
        ({"rounds": [random_dna(seeded(), 300, 201)] * 2}, "use train"),
    ],
)
def test_bad_input_leaves_nothing(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        motifdask.affinity(out=tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()


def test_a_real_array_gives_the_known_site(data):
    probes = pd.read_csv(data / "probes/Cebpb_HK.tsv.gz", sep="\t")[::5]
    run = motifdask.affinity(probes=probes, modes=1, quiet=True)
    assert "TTGCGCAA" in decode(column(run, "energy").argmin(axis=1).astype(np.uint8))
    assert run.details["pearson"]["fe_pairs"] > run.details["pearson"]["fe"] > 0.8
