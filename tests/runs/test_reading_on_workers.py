"""What workers read in shares is what one reader gives from the whole file."""

import gzip
import os

import numpy as np
import pandas as pd
import pysam
import pytest
from hypothesis import given
from hypothesis import strategies as st

import motifdask
from motifdask.core.pieces import Pieces, checksum_of, in_memory
from motifdask.core.workers import reading_on
from motifdask.errors import InputError
from motifdask.formats.sequences import read_batches, read_sets
from motifdask.notes import collecting
from motifdask.runs.scheduler import connect
from tests.helpers import (
    assert_same_results,
    plant,
    random_dna,
    read_in_small_shares,
    reverse_complement,
    seeded,
    write_fasta,
)
from tests.sample_files import saved, twobit

QUICK = {"k": 3, "permutations": 20, "folds": 2, "max_motifs": 1, "known": "none", "quiet": True}


@pytest.fixture(scope="module")
def threads():
    with connect("threads", 2) as scheduler:
        yield scheduler


def genome_files(folder, chromosomes):
    """One genome in every form."""
    plain = write_fasta(folder / "plain.fa", chromosomes)
    pysam.faidx(str(indexed := write_fasta(folder / "indexed.fa", chromosomes)))
    (parts := folder / "parts").mkdir()
    for name, text in chromosomes.items():
        write_fasta(parts / f"{name}.fa", {name: text})
    packed = saved(folder, twobit(chromosomes), "genome.2bit")
    return [plain, indexed, packed, saved(folder, gzip.compress(plain.read_bytes()), "g.gz"), parts]


_RECORDS = st.tuples(st.text("ab >é", max_size=4), st.text("ACGTacgtNU\n", max_size=30))


@given(
    st.lists(_RECORDS, min_size=1),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "\ufeff", "# A comment that fills a share\n"]),
    st.integers(1, 60),
)
def test_fasta_may_be_cut_anywhere(tmp_path_factory, threads, records, newline, start, size):
    text = start + "".join(f">{header}\n{letters}\n" for header, letters in records)
    file = saved(tmp_path_factory.mktemp("cut"), text.replace("\n", newline).encode())
    with collecting() as notes:
        whole = motifdask.read_sequences(file)
    with pytest.MonkeyPatch.context() as patch, reading_on(lambda: threads), collecting() as told:
        read_in_small_shares(patch, size)
        (shared,) = read_batches(file, in_pieces=True)
    assert isinstance(shared.sequences, Pieces)
    assert (shared.ids, shared.headers, told) == (whole.ids, whole.headers, notes)
    assert in_memory(shared.sequences).to_strings() == list(whole)
    assert checksum_of(shared.sequences) == checksum_of(whole.sequences)


_ONE, _TWO = random_dna(seeded(), 2, 150)
GENOME = {"chr1": _ONE[:31].lower() + "NNNNN" + _ONE[36:], "MT": _TWO[:90] + _TWO[90:101].lower()}
GENOME["chrM"] = _TWO[::-1]


@pytest.fixture(scope="module")
def genomes(tmp_path_factory):
    return genome_files(tmp_path_factory.mktemp("genomes"), GENOME)


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["1", "MT", "chrM", "9"]),
            st.integers(0, 100),
            st.integers(2, 90),
            st.sampled_from("+-"),
        )
    ),
    st.integers(20, 200),
)
def test_cutting_equals_slicing(genomes, threads, spans, size):
    spans = [("1", 3, 40, "+"), *spans]
    rows = [(name, start, start + length, strand) for name, start, length, strand in spans]
    peaks = pd.DataFrame(rows, columns=["chrom", "start", "end", "strand"])
    known = GENOME | {"1": GENOME["chr1"]}
    texts = [(known[name][start:end], strand) for name, start, end, strand in rows if name != "9"]
    texts = [reverse_complement(t) if strand == "-" else t for t, strand in texts]
    masked = [text.translate(str.maketrans("acgt", "NNNN")) for text in texts]
    options = {"width": 0, "stranded": True, "mask_lowercase": True, "in_pieces": True}
    with pytest.MonkeyPatch.context() as patch, reading_on(lambda: threads), collecting():
        read_in_small_shares(patch, size)
        (found,) = read_sets([peaks], genome=genomes[size % len(genomes)], **options)
    assert in_memory(found.sequences).to_strings() == masked


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("inputs"), seeded()
    texts = [text[:900].lower() + text[900:] for text in random_dna(rng, 6, 4000)]
    genome_files(folder, chromosomes := {f"chr{n}": text for n, text in enumerate(texts)})
    places = rng.permutation([(n, start) for n in range(6) for start in range(0, 3900, 260)])
    saved(folder, "".join(f"{n}\t{at}\t{at + 64}\n" for n, at in places), "peaks.bed")
    peaks = [chromosomes[f"chr{n}"][at : at + 60] + "NNNN" for n, at in places]
    write_fasta(folder / "peaks.fa", peaks)
    reads = ["GTTCAGAGTTCTACAG" + t for t in plant(rng, random_dna(rng, 90, 50), "CACGTG", 0.7)]
    write_fasta(folder / "reads.fa", [*reads[:40], "NNNN", "", *reads[40:]])
    return folder


@pytest.mark.parametrize(
    ("files", "options"),
    [
        (["reads.fa"], {}),
        (["reads.fa"], {"positive": "[0-4]$"}),
        (["reads.fa", "peaks.fa"], {}),
        (["peaks.fa"], {"genome": "genome.2bit", "mask_lowercase": True}),
        (["peaks.bed"], {"genome": "plain.fa"}),
        (["peaks.bed", "peaks.fa"], {"genome": "parts"}),
    ],
)
def test_discover_gives_the_same_run(inputs, monkeypatch, files, options):
    monkeypatch.chdir(inputs)
    monkeypatch.setattr("motifdask.design.rows.RowTable.is_small", False)
    here = motifdask.discover(*files, **options, **QUICK, scheduler="sync")
    read_in_small_shares(monkeypatch)
    there = motifdask.discover(*files, **options, **QUICK, workers=2)
    assert_same_results(there, here)
    assert there.record["inputs"] == here.record["inputs"]
    assert sorted(there.record["notes"]) == sorted(here.record["notes"])


@pytest.mark.parametrize("form", range(5))
def test_variants_lie_on_the_chromosome_of_their_exact_name(genomes, monkeypatch, form):
    rows = [(name, at) for name in ("chrM", "1", "MT", "9") for at in (50, 60, 75)]
    known = GENOME | {"1": GENOME["chr1"], "9": _ONE}
    table = pd.DataFrame(rows, columns=["chrom", "pos"])
    table["ref"] = [known[name][at - 1] for name, at in rows]
    table["alt"] = table["ref"].map(reverse_complement)
    asked = {"model": "jaspar2024:GATA2", "variants": table, "genome": genomes[form], "p": 0.01}
    here = motifdask.variants(**asked, scheduler="sync", quiet=True)
    assert here.table("variants")["used"].tolist() == [True] * 9 + [False] * 3
    read_in_small_shares(monkeypatch, 60)
    assert_same_results(motifdask.variants(**asked, workers=2, quiet=True), here)
    with pytest.raises(InputError, match="no chromosome name in common"):
        motifdask.variants(**asked | {"variants": table[9:]}, workers=2)


def test_predict_gives_the_same_run(inputs, monkeypatch):
    model = motifdask.discover(inputs / "reads.fa", inputs / "peaks.fa", **QUICK)
    here = motifdask.predict(model, inputs / "reads.fa", scheduler="sync", quiet=True)
    read_in_small_shares(monkeypatch)
    there = motifdask.predict(model, inputs / "reads.fa", workers=2, quiet=True)
    assert_same_results(there, here)
    assert any("2 of 92 records have no 11 letters" in text for text in there.record["notes"])


def test_a_bad_letter_is_named_by_its_line_and_leaves_no_folder(tmp_path, monkeypatch):
    lines = [line for n in range(200) for line in (f">s{n}", "ACGT" * 9)]
    lines[301] += "-"
    file = saved(tmp_path, "\n".join(lines), "bad.fa")
    peaks = pd.DataFrame({"chrom": ["s1"], "start": [0], "end": [9]})
    read_in_small_shares(monkeypatch)
    for arguments in ({"sequences": file}, {"sequences": peaks, "genome": file}):
        with pytest.raises(InputError, match=r"bad\.fa, line 302: '-' is an alignment gap"):
            motifdask.count(**arguments, out=tmp_path / "run", workers=2)
    assert not (tmp_path / "run").exists()


def test_a_name_that_two_shares_hold_is_refused(tmp_path, monkeypatch):
    genome = saved(tmp_path, f">chr1\n{'ACGT' * 500}\n" * 2, "twice.fa")
    read_in_small_shares(monkeypatch)
    peaks = pd.DataFrame({"chrom": ["chr1"], "start": [0], "end": [9]})
    with pytest.raises(InputError, match="'chr1' is repeated"):
        motifdask.count(peaks, genome=genome, workers=2)


def test_a_file_that_changes_between_readings_is_refused(tmp_path, monkeypatch, threads):
    file = write_fasta(tmp_path / "a.fa", random_dna(seeded(), 50, 80))
    read_in_small_shares(monkeypatch)
    with reading_on(lambda: threads):
        (records,) = read_batches(file, in_pieces=True)
    file.write_text(file.read_text().replace("A", "C"))
    os.utime(file, (0, 0))
    with pytest.raises(InputError, match="changed while it was being read"):
        in_memory(records.sequences)


def test_sequences_that_differ_have_other_checksums():
    forms = [["ACGT", "AC"], ["ACG", "TAC"], ["AC", "ACGT"], ["ACGT", "AG"], ["ACGT", "AC", ""]]
    sums = [checksum_of(motifdask.read_sequences(texts).sequences) for texts in forms]
    assert len(np.unique(sums)) == len(forms)
