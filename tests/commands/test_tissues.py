"""``tissues``. Oracle: the rule written out in pandas, and motifs planted by simulation."""

import re

import numpy as np
import pandas as pd
import pytest

import motifdask
from motifdask.errors import InputError
from motifdask.expression.specificity import classify_genes, tau
from motifdask.report.tissues import sections
from tests.helpers import plant, random_dna, reverse_complement, seeded

TISSUES = ["<b>gut</b>", "$eye$", "fat", "brain", "skin", "wing"]
WORDS = {"<b>gut</b>": "CTTATCAG", "$eye$": "TAATCCGA"}


def simulate():
    """60 genes specific to each of two tissues, 100 broad, and 300 low everywhere."""
    rng = seeded()
    values = rng.uniform(8, 12, (520, len(TISSUES)))
    values[:60, 0] = values[60:120, 1] = values[120:220] = 100
    genes = [f"g{n}" for n in range(520)]
    texts = random_dna(rng, 520, 120)
    for n, word in enumerate(WORDS.values()):
        texts[60 * n : 60 * n + 60] = plant(rng, texts[60 * n : 60 * n + 60], word, 0.9)
    return pd.DataFrame(values, genes, TISSUES), dict(zip(genes, texts, strict=True))


def test_genes_follow_the_rule(tmp_path):
    rng = seeded()
    samples = {f"s{n}": f"t{n % 9}" for n in range(20)}
    frame = pd.DataFrame(np.exp(rng.normal(0, 2, (400, 1)) + rng.normal(2, 1, (400, 21))))
    frame = frame.set_axis([*samples, "unlisted"], axis=1).rename(index="g{}".format)
    genes = motifdask.tissues(frame, samples=samples, out=tmp_path).table("genes").set_index("gene")
    means = frame.T.groupby(samples).mean().T
    high = means >= 2 * means.median()
    count = high.sum(axis=1)
    labels = np.where(count >= 8, "broad", np.where(count.between(1, 3), "specific", "other"))
    assert genes["label"].tolist() == labels.tolist()
    assert set(labels) == {"broad", "specific", "other"}
    assert genes["tissues"].tolist() == [",".join(row.index[row]) for _, row in high.iterrows()]
    assert np.allclose(genes["tau"], (1 - means.div(means.max(axis=1), axis=0)).sum(axis=1) / 8)


def test_zero_is_never_high_and_unknown_is_not_low():
    values = np.zeros((9, 25))
    values[0, :22] = values[1, :21] = values[2:4, 0] = 5
    values[2, 1:3] = values[3, 1:4] = np.nan
    calls = classify_genes(values)
    assert np.flatnonzero(calls.broad).tolist() == [0]
    assert np.flatnonzero(calls.specific).tolist() == [2]
    found = tau(np.array([[4, 4, 4], [0, 9, np.nan], [0, 0, 0]]))
    assert np.array_equal(found, [0, 1, np.nan], equal_nan=True)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    frame, promoters = simulate()
    del promoters["g0"]
    out = tmp_path_factory.mktemp("tissues")
    options = {"permutations": 100, "max_motifs": 1, "known": ["jaspar:GATA4", "jaspar:OTX2"]}
    return motifdask.tissues(frame, promoters=promoters, out=out, **options)


def test_inputs_in_memory_are_not_taken_for_files(run):
    assert "<h1>motifdask tissues</h1>" in run.folder.read("report.html").decode()
    assert any("match no sequence in the data given" in note for note in run.notes)


def test_each_tissue_gets_its_word_from_one_count_matrix(run):
    best = run.table("kmers").query("rank == 1").set_index("contrast")["kmer"]
    assert sorted(best.index) == sorted(WORDS)
    for tissue, word in WORDS.items():
        assert best[tissue] in f"{word} {reverse_complement(word)}"
    assert run.dataset("counts").sizes["sequence"] == 219
    assert "1 of 520 ids match no sequence" in " ".join(run.notes)
    assert "'fat' has 0 unrelated positives" in " ".join(run.notes)


def test_the_summary_names_each_tissue_s_factor_and_only_enriched_words(run):
    lines = dict(line.split(": ", 1) for line in run.summary.splitlines()[1:])
    assert "GATA" in lines["<b>gut</b>"].partition(";")[0]
    assert "OTX2" in lines["$eye$"].partition(";")[0]
    fold = run.table("kmers").set_index(["contrast", "kmer"])["enrichment"]
    for tissue, line in lines.items():
        named = re.findall("[ACGT]{6}", line.partition("words")[2])
        assert named and (fold[tissue][named] > 0).all()


def test_the_report_has_heat_maps_and_keeps_names_as_text(run):
    page = run.folder.read("report.html").decode()
    for part in ("Tissues by motif", "Tissues by word", "What tissues share", "&lt;b&gt;gut"):
        assert part in page
    assert "<b>gut" not in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tissue": "liver"}, "no tissue 'liver'; there are .*brain"),
        ({"samples": {"x": "a"}}, "No sample of the sample table"),
        ({"samples": {"fat": "a", "skin": "a"}}, "one tissue"),
        ({"promoters": {"other": "ACGT"}}, "no id in common"),
        ({"promoters": {"g1": "ACGT"}}, "No broad gene has a promoter"),
        ({"annotation": "genes.gtf"}, "needs --genome"),
    ],
)
def test_refusals_leave_nothing(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        motifdask.tissues(simulate()[0], out=tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()


def test_flyatlas(data, tmp_path):
    run = motifdask.tissues(
        data / "expression/FlyAtlas_data_table.tsv.gz",
        samples=data / "prepared/fly_samples.tsv",
        promoters=data / "prepared/fly_promoters.fa.gz",
        tissue="midgut",
        out=tmp_path,
        permutations=50,
        known="none",
        max_motifs=0,
    )
    genes = run.table("genes")
    assert genes["label"].value_counts()[["specific", "broad"]].tolist() == [5180, 5238]
    assert genes.query("label == 'specific'")["tissues"].str.contains("midgut").sum() == 554
    assert run.table("kmers")["kmer"][0] in ("CTTATC", "AGATAA", "TGATAA")


def test_the_report_names_a_motif_only_by_a_significant_match(tmp_path):
    expression, promoters = simulate()
    unlike = motifdask.Motif("X1", "unlike", 20 * np.eye(4)[[1, 2, 1, 2, 1, 2, 1, 2]])
    options = {"promoters": promoters, "known": unlike, "k": 4, "permutations": 19, "quiet": True}
    run = motifdask.tissues(expression, out=tmp_path, **options)
    motifs = run.table("motifs")
    assert len(motifs) >= 2
    assert motifs["match_p"].isna().all()
    shown = {section.title: "".join(section.blocks) for section in sections(run)}
    assert motifs["consensus"][0] in shown["Tissues"]
    assert "unlike" not in shown["Tissues"] + shown["What tissues share"]
