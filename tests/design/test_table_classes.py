"""Classes from the columns of a table, and rows that hold nothing."""

import re

import numpy as np
import pandas as pd
import pytest

import motifdask
from motifdask.design.classes import NO_BASES, ClassArguments, read_classes
from motifdask.errors import InputError
from tests.helpers import plant, random_dna, seeded, write_fasta

TEXTS = random_dna(seeded(), 6, 50)
PLACES = {"seqnames": "chr1", "start": 1 + 300 * np.arange(6), "end": 100 + 300 * np.arange(6)}
RESULTS = {"log2FoldChange": [2, -2, 0.1, 1.5, -3, 4], "padj": [1e-4, 0.04, 0.9, 0.08, 1e-9, None]}
GENES = dict(zip("abcdefgh", random_dna(seeded(), 8, 50), strict=True))


@pytest.fixture
def genome(tmp_path):
    return write_fasta(tmp_path / "genome.fa", {"chr1": random_dna(seeded(), 1, 30_000)[0]})


def contrasts(*sources, **options):
    found = read_classes(ClassArguments(*sources, **options), 0).contrasts
    return {each.name: (each.controls, each.label.tolist()) for each in found}


def test_a_differential_table_of_regions_sequences_or_genes(genome):
    expected = {"up": ("rest", [1, -1, 0, 0, -1, -1]), "down": ("rest", [-1, 1, 0, 0, 1, -1])}
    assert contrasts(pd.DataFrame(PLACES | RESULTS), genome=genome) == expected
    assert contrasts(pd.DataFrame({"seq": TEXTS} | RESULTS)) == expected
    assert contrasts(pd.DataFrame(RESULTS, [*"abcdef"]), promoters=GENES) == expected
    ratios = pd.DataFrame({"seq": TEXTS, "FoldChange": np.exp2(RESULTS["log2FoldChange"])})
    assert contrasts(ratios.assign(FDR=RESULTS["padj"])) == expected


@pytest.mark.parametrize("name", ["myeloid", "ERYTHROID", "bile acid"])
def test_a_column_whose_name_only_ends_in_id_is_data(name):
    labels = [1, 0, 1, 0, 0, 1]
    ((controls, found),) = contrasts(pd.DataFrame({"seq": TEXTS, name: labels})).values()
    assert (controls, found) == contrasts(pd.DataFrame({"seq": TEXTS, "x1y": labels}))["positive"]
    assert found == labels
    measured = motifdask.read_sequences(pd.DataFrame({"seq": TEXTS, name: np.arange(6) / 7}))
    assert measured.signal.tolist() == (np.arange(6) / 7).tolist()


@pytest.mark.parametrize("name", ["pool_id", "Pool ID", "poolId", "pool.id", "ENTREZID", "tileid"])
def test_a_column_of_ids_is_no_measurement(name):
    table = pd.DataFrame({"id": [*"abcdef"], "seq": TEXTS, name: [71, 13, 95, 24, 58, 30]})
    assert motifdask.read_sequences(table).signal is None


def test_an_input_without_a_path_has_a_capital_only_where_a_sentence_starts(notes):
    with pytest.raises(InputError) as refused:
        contrasts(["x", "y"], promoters=GENES)
    assert re.search(r"[a-z] the (genes|data) given", str(refused.value))
    assert not re.search(r"[a-z] The ", str(refused.value))
    motifdask.read_sequences(["ACGU"])
    assert notes[-1].startswith("The sequences given: ")


def test_a_filtered_table_gets_the_usual_controls(genome):
    kept = [0, 1, 3, 4]
    found = contrasts(pd.DataFrame(PLACES | RESULTS).iloc[kept], genome=genome)
    (origin, up), (_, down) = found["up"], found["down"]
    assert (origin, up[:4], down[:4]) == ("genome", [1, -1, 1, -1], [-1, 1, -1, 1])
    assert (sorted(up[4:]), np.add(up, down)[4:].tolist()) == ([-1, -1, 0, 0], [-1] * 4)
    genes = contrasts(pd.DataFrame(RESULTS, [*"abcdef"]).iloc[kept], promoters=GENES)
    assert genes["up"] == ("rest", [1, -1, 0, 1, -1, 0, 0, 0])


def test_up_and_down_each_get_their_own_shuffles_and_words():
    rng, words = seeded(), {"up": "GATAAG", "down": "CACGTG"}
    texts = [t for word in words.values() for t in plant(rng, random_dna(rng, 60, 60), word, 1)]
    table = pd.DataFrame({"seq": texts, "logFC": np.repeat([2, -2], 60), "FDR": 0.01})
    run = motifdask.discover(table, known="none", permutations=19, max_motifs=0)
    best = run.table("kmers").sort_values("rank").groupby("contrast")["kmer"].first()
    assert best.to_dict() == {"up": "CTTATC", "down": "CACGTG"}
    assert run.table("sequences").groupby(["contrast", "label"]).size().tolist() == [60] * 4


def test_one_of_several_comparisons_is_named():
    table = pd.DataFrame({"seq": TEXTS} | {f"a_{k}": v for k, v in RESULTS.items()})
    table = table.assign(b_log2FoldChange=1.0, b_padj=[0.5] * 5 + [0.01])
    with pytest.raises(InputError, match=r"several comparisons.*--signal"):
        contrasts(table)
    assert contrasts(table, signal="b_log2FoldChange") == {"up": ("rest", [0] * 5 + [1])}


def test_a_measurement_is_no_class():
    table = pd.DataFrame({"seq": TEXTS, "activity": RESULTS["log2FoldChange"]})
    with pytest.raises(InputError, match=r"activity and train.*--signal none"):
        contrasts(table)
    assert contrasts(table, signal="none") == {"positive": ("shuffles", [1] * 6)}


def test_a_listed_name_that_fits_two_genes_makes_neither_a_control(tmp_path):
    headers = ["a gene_name=Ada", "b gene_name=Twin", "c gene_name=Twin", "d gene_name=NA"]
    promoters = write_fasta(tmp_path / "promoters.fa", dict(zip(headers, TEXTS, strict=False)))
    classes = read_classes(ClassArguments(["ADA", "Twin", "NA"], promoters=promoters), 0)
    assert (classes.ids, classes.contrasts[0].label.tolist()) == (["a", "d"], [1, 0])


def test_rows_without_bases_are_dropped_with_their_class(tmp_path):
    files = [
        write_fasta(tmp_path / f"{name}.fa", [TEXTS[0], empty], prefix=name)
        for name, empty in (("heart", "NNNN"), ("limb", "acgt"))
    ]
    classes = read_classes(ClassArguments(*files, mask_lowercase=True), 0)
    assert (classes.ids, classes.contrasts[0].classes) == (["heart0", "limb0"], ("heart", "limb"))
    assert classes.dropped == [("heart1", 1, NO_BASES), ("limb1", 0, NO_BASES)]
    table = pd.DataFrame({"seq": [*TEXTS[:2], "NNNNNN", ""], "label": [1, 0, 1, 0]})
    assert read_classes(ClassArguments(table), 0).dropped == [
        ("2", 1, NO_BASES),
        ("3", 0, NO_BASES),
    ]
