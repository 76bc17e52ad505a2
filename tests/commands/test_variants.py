import gzip
from functools import cache

import numpy as np
import pandas as pd
import pysam
import pytest
from pysam import bcftools
from scipy.stats import kstest

import motifdask
from motifdask import InputError
from motifdask.formats import vcf
from motifdask.formats.variants import read_variants
from motifdask.variants import sources
from tests.helpers import (
    VCF_HEADER,
    assert_same_results,
    random_dna,
    reverse_complement,
    seeded,
    write_fasta,
    write_vcf,
)
from tests.trained import SITE, discovered_run, predicted, trained_run, two_classes

COLUMNS = ["chrom", "pos", "ref", "alt"]


@pytest.fixture(scope="module")
def dna():
    """A chromosome with a site at 5,000, a CA tract at 6,001 and an N at 7,000."""
    text = random_dna(seeded(3), 1, 30_000)[0]
    for start, word in ((5000, SITE), (6000, "G" + "CA" * 12 + "T"), (7000, "N")):
        text = text[:start] + word + text[start + len(word) :]
    return text


@pytest.fixture(scope="module")
def genome(dna, tmp_path_factory):
    chromosomes = {"chr1": dna[:9000] + dna[9000:].lower(), "chr2": reverse_complement(dna)}
    return write_fasta(tmp_path_factory.mktemp("genome") / "genome.fa", chromosomes)


def random_variants(dna, n, seed=0, longest=1):
    rng, rows = seeded(seed), []
    for start in np.sort(rng.choice(np.arange(7200, 29_800), n, replace=False)).tolist():
        sizes = rng.integers(1, longest + 1, 2)
        ref = alt = dna[start : start + sizes[0]]
        while alt == ref:
            alt = random_dna(rng, 1, sizes[1])[0]
        rows.append(("chr1", start + 1, ref, alt))
    return pd.DataFrame(rows, columns=COLUMNS)


def score(model, variants, genome=None, **options):
    return motifdask.variants(model, variants, genome=genome, quiet=True, **options)


@pytest.mark.parametrize("model", [trained_run, discovered_run])
def test_deltas_are_those_of_both_haplotypes_in_full_on_either_strand(model, dna, genome):
    plus = pd.concat([random_variants(dna, 15), random_variants(dna, 25, 1, longest=6)])
    minus = pd.DataFrame(
        [
            ("chr2", len(dna) - pos - len(ref) + 2, *map(reverse_complement, (ref, alt)))
            for _, pos, ref, alt in plus.to_numpy()
        ],
        columns=COLUMNS,
    )
    run = score(model(), pd.concat([plus, minus], ignore_index=True), genome)
    rows, effects = run.table("variants")[:40], run.table("effects")
    refs = [dna[row.window_start : row.window_end] for row in rows.itertuples()]
    alts = [
        dna[row.window_start : row.pos - 1]
        + row.alt
        + dna[row.pos - 1 + len(row.ref) : row.window_end]
        for row in rows.itertuples()
    ]
    assert set(map(len, refs)) <= {61, 62}
    ref, alt = predicted(model(), refs + alts).reshape(2, -1)
    np.testing.assert_array_equal(effects["ref_score"][:40], ref)
    np.testing.assert_array_equal(effects["delta"][:40], alt - ref)
    np.testing.assert_allclose(effects["delta"][40:], alt - ref, atol=2e-3)
    assert effects["p"].between(0, 1, "right").all()


def test_a_motif_of_one_strand_is_sought_on_both_of_a_genome_but_not_of_given_sequences(
    dna, genome
):
    motif = motifdask.Motif("rna", "", motifdask.Motif.from_consensus(SITE).counts, one_strand=True)
    ref, alt = dna[5002], reverse_complement(dna[5002])
    rows = [("chr1", 5003, ref, alt), ("chr2", len(dna) - 5002, alt, ref)]
    sites = score(motif, pd.DataFrame(rows, columns=COLUMNS), genome).table("motif_effects")
    assert sites["strand"].tolist() == ["+", "-"]
    texts = both(dna[4980:5030]), both(dna[4980:5002] + alt + dna[5003:5030])
    pairs = pd.DataFrame({"ref_sequence": texts[0], "alt_sequence": texts[1]})
    assert score(motif, pairs, None).table("motif_effects")["variant"].tolist() == [0]


def test_every_spelling_of_an_indel_gives_the_same(genome):
    shorter = [(6001, "GCA", "G"), (6023, "ACA", "A"), (6010, "CACAC", "CAC"), (6024, "CAT", "T")]
    longer = [(6001, "G", "GCA"), (6025, "A", "ACA"), (6012, "C", "CAC")]
    rows = pd.DataFrame([("1", *row) for row in shorter + longer], columns=COLUMNS)
    run = score(trained_run(), rows, genome, motifs="ACACACACAT,GCACACAC")
    effects = run.table("effects")[["ref_score", "alt_score", "p"]]
    assert effects.duplicated().tolist() == [False, True, True, True, False, True, True]
    sites = run.table("motif_effects").drop(columns="id").groupby("variant")
    assert [len(own) for _, own in sites] == [2] * 7
    assert len(run.table("motif_effects").drop(columns=["id", "variant"]).drop_duplicates()) <= 4


def test_motif_effects_equal_brute_force(dna, genome):
    rng = seeded(5)
    motifs = [motifdask.Motif(f"m{w}", "", 30 * rng.dirichlet([0.4] * 4, w)) for w in (5, 7, 7, 8)]
    given = pd.concat(
        [random_variants(dna, 150), random_variants(dna, 150, 1, 4)], ignore_index=True
    )
    found = score(motifs, given, genome, p=0.004).table("motif_effects")

    expected = []
    for motif in motifdask.read_motifs(motifs):
        weights, width = motif.weights, motif.width
        every = np.sort(sum(np.ix_(*weights)).ravel())
        for number, (_, pos, ref, alt) in enumerate(given.to_numpy()):
            old = dna[pos - 51 : pos + 60]
            pair = old, old[:50] + alt + old[50 + len(ref) :]
            best = []
            for text, other in (pair, pair[::-1]):
                starts = {at for a, b in cuts(text, other) for at in range(a - width + 1, b)}
                windows = [
                    (weights[range(width), list(map("ACGT".index, word))].sum(), -at, strand == "+")
                    for at in starts
                    for strand, word in zip("+-", both(text[at : at + width]), strict=True)
                ]
                best.append(max(windows, key=lambda one: (round(one[0], 7), *one[1:])))
            p = [1 - np.searchsorted(every, one[0] - 1e-9) / len(every) for one in best]
            if min(p) <= 0.004:
                _, at, plus = best[int(best[1][0] > best[0][0])]
                place = (pos - 51 - at, "+" if plus else "-") if len(ref) == len(alt) else (-1, "")
                expected.append((number, motif.id, *place, best[0][0], best[1][0], *p))
    names = ["variant", "motif_id", "start", "strand", "ref_score", "alt_score", "ref_p", "alt_p"]
    expected = pd.DataFrame(expected, columns=names).sort_values(names[:2], ignore_index=True)
    assert len(expected) > 100
    pd.testing.assert_frame_equal(found[names[:2] + names[4:6]], expected[names[:2] + names[4:6]])
    np.testing.assert_allclose(found[names[6:]], expected[names[6:]], rtol=0.006)
    placed = expected["start"] >= 0
    pd.testing.assert_frame_equal(found[names[2:4]][placed], expected[names[2:4]][placed])


def both(word):
    return word, reverse_complement(word)


@cache
def cuts(text, other):
    """Every shortest stretch of the text whose replacement gives the other."""
    starts = [a for a in range(30, 75) if other.startswith(text[:a])]
    ends = [b for b in range(30, 75) if other.endswith(text[b:])]
    spans = [(a, b) for a in starts for b in ends if b - a >= max(len(text) - len(other), 0)]
    least = min(b - a for a, b in spans)
    return [(a, b) for a, b in spans if b - a == least]


def test_p_is_uniform_for_random_substitutions(dna, genome):
    run = score(discovered_run(), random_variants(dna, 1500), genome, motifs="none")
    assert kstest(run.table("effects")["p"], "uniform").pvalue > 0.01


def test_each_allele_is_scored_or_gets_its_reason(dna, genome, tmp_path):
    def base(pos):
        return dna[pos - 1]

    def other(pos):
        return reverse_complement(base(pos))

    rows = {
        ("chr1", 5003, "A", "C,G", "<rs1>"): None,
        ("chr1", 9500, base(9500).lower(), other(9500).lower()): None,
        ("chr1", 800, base(800), "<DEL>"): "symbolic",
        ("chr1", 801, base(801), "*"): "symbolic",
        ("chr1", 802, base(802), f"{base(802)}]chr2:9]"): "symbolic",
        ("chr1", 803, base(803), "."): "no alternative",
        ("chr1", 804, base(804), "N"): "not A, C",
        ("chr1", 805, base(805), base(805)): "the same",
        ("chr1", 806, other(806), base(806)): "disagrees",
        ("chr1", 807, base(807), "ACGT" * 300): "longer than",
        ("chr1", 7001, "A", "C"): "has N",
        ("chr1", 0, "A", "C"): "outside",
        ("chr1", 1, base(1), other(1)): "near the",
        ("chr1", 30_000, base(30_000), other(30_000)): "near the",
        ("chr1", 30_001, "A", "C"): "outside",
        ("chrUn", 5, "A", "C"): "not in the genome",
    }
    run = score(trained_run(), write_vcf(tmp_path / "a.vcf", rows), genome)
    found = run.table("variants")
    assert found["id"][:2].tolist() == ["<rs1>:A>C", "<rs1>:A>G"]
    for row, reason in zip(found[1:].itertuples(), rows.values(), strict=True):
        assert row.used if reason is None else reason in row.reason and not row.used
    effects = run.table("effects")
    assert effects["variant"].tolist() == [0, 1, 2]
    assert (effects["delta"][:2] < -0.5).all() and (effects["p"][:2] < 0.02).all()
    assert "a site of NFE2" in run.summary
    assert any("1: REF disagrees" in note for note in run.notes)
    page = run.folder.read("report.html").decode()
    assert "&lt;rs1&gt;" in page and "<rs1>" not in page

    nothing = score(trained_run(), write_vcf(tmp_path / "b.vcf", list(rows)[2:5]), genome)
    assert nothing.table("effects").empty and nothing.table("motif_effects").empty


def test_another_assembly_stops_the_run_before_it_begins(dna, genome, tmp_path):
    rows = random_variants(dna, 40)
    with pytest.raises(InputError, match="another assembly"):
        score(SITE, rows.assign(pos=rows["pos"] - 1), genome, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()
    with pytest.raises(InputError, match="no chromosome name in common"):
        score(SITE, rows.assign(chrom="X"), genome)
    with pytest.raises(InputError, match="Add --genome"):
        score(SITE, rows)
    with pytest.raises(InputError, match="add --saturate"):
        score(SITE, genome)


def test_an_index_chunks_and_order_change_nothing(dna, genome, tmp_path, monkeypatch):
    rows = random_variants(dna, 300, longest=2)
    listed = [*rows.to_numpy().tolist(), ["chrUn", 7, "A", "C"]]
    plain = write_vcf(tmp_path / "a.vcf", listed)
    whole = score(discovered_run(), plain, genome)
    monkeypatch.setattr(sources, "PARTITIONED_BYTES", 0)
    indexed = pysam.tabix_index(str(plain), preset="vcf", keep_original=True)
    monkeypatch.setattr(sources, "read_variants", None)
    assert_same_results(whole, score(discovered_run(), indexed, genome, chunk_scale=4e-4))
    monkeypatch.undo()

    turned = score(discovered_run(), rows[::-1], genome, chunk_scale=0.004, scheduler="sync")
    columns = ["id", "delta", "p"]
    assert turned.table("effects")[columns][::-1].to_numpy().tolist() == (
        whole.table("effects")[columns].to_numpy().tolist()
    )


def test_pairs_and_saturation_score_whole_sequences():
    text = two_classes(7)[0]["p0"]
    run = score(trained_run(), {"peak": text, "short": "ACN"}, saturate=True, chunk_scale=0.005)
    rows = run.table("variants").merge(run.table("effects"))
    assert rows["chrom"].value_counts().to_dict() == {"peak": 183, "short": 6}
    rows = rows[:183]
    mutants = [text[: row.pos - 1] + row.alt + text[row.pos :] for row in rows.itertuples()]
    scores = predicted(trained_run(), [text, *mutants, text[1:]])
    np.testing.assert_array_equal(rows["delta"], scores[1:-1] - scores[0])
    assert 0 < rows["pos"][rows["delta"].idxmin()] - text.index(SITE) <= len(SITE)

    pairs = pd.DataFrame({"ref_sequence": text, "alt_sequence": [mutants[0], text[1:], text, "NA"]})
    run = score(trained_run(), pairs)
    assert run.table("effects")["alt_score"].tolist() == [scores[1], scores[-1]]
    assert run.table("variants")["used"].tolist() == [True, True, False, False]


def test_saturated_regions_keep_their_coordinates(genome):
    regions = pd.DataFrame({"chrom": ["chr1"], "start": [4990], "end": [5020]})
    run = score(SITE, regions, genome, saturate=True)
    sites = run.table("motif_effects").merge(run.table("variants"))
    assert set(sites["start"]) == {5000} and set(sites["pos"]) == set(range(5001, 5011))


def test_a_run_against_shuffles_lends_only_its_motifs(genome):
    run = motifdask.discover(two_classes(0)[0], known="none", k=4, permutations=19, quiet=True)
    with pytest.raises(InputError, match="--classify-shuffles"):
        motifdask.predict(run, ["ACGT"])
    found = score(run, pd.DataFrame([("chr1", 5003, "A", "C")], columns=COLUMNS), genome)
    assert found.table("effects").empty and (found.table("motif_effects")["delta"] < 0).any()
    assert any("Only its motifs" in note for note in found.notes)


def test_vcf_as_users_save_it(tmp_path):
    path = write_vcf(tmp_path / "a.vcf", [("1", 5, "A", "C,T", "rs1"), ("1", 9, "GA", "G")])
    clean = read_variants(path)
    assert clean["alt"].to_pylist() == ["C", "T", "G"]
    (tmp_path / "b.txt").write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    (tmp_path / "c.csv").write_text('Chr,Position,SNP,REF,ALT\n1,5,rs1,A,"C,T"\n1,9,.,GA,G\n')
    (tmp_path / "d.gz").write_bytes(
        gzip.compress(path.read_bytes().replace(b"\t.\n", b"\tNOTE=caf\xe9\n\n", 1).rstrip())
    )
    for name in ("b.txt", "c.csv", "d.gz"):
        assert read_variants(tmp_path / name).equals(clean)
    for line, fault in (("1 5 . A C . . .", "five columns"), ("1\t5e3\t.\tA\tC", "as POS")):
        path.write_text(VCF_HEADER + line)
        with pytest.raises(InputError, match=fault):
            read_variants(path)


def test_bcf_is_read_whole_and_by_its_index(tmp_path):
    path = write_vcf(tmp_path / "a.vcf", [("1", 5, "AGG", "C,T", "rs1"), ("1", 7, "GA", "G")])
    path.write_text(path.read_text().replace("#CHROM", "##contig=<ID=1>\n##contig=<ID=2>\n#CHROM"))
    bcf = tmp_path / "a.bcf"
    bcftools.view("-Ob", "-o", str(bcf), str(path), catch_stdout=False)
    bcftools.index(str(bcf))
    expected = read_variants(path)
    assert read_variants(bcf).equals(expected) and vcf.first_alleles(bcf, 9).equals(expected)
    assert vcf.read_span(bcf, "1", 0, 5).equals(expected[:2])
    assert vcf.read_span(bcf, "1", 6, None).equals(expected[2:])


def test_every_sample_vcf_is_read(data):
    paths = sorted((data / "variants/vcf").iterdir())
    assert len(paths) > 10
    for path in paths:
        lines = gzip.decompress(path.read_bytes()).decode().splitlines()
        fields = [line.split("\t") for line in lines if line and line[0] != "#"]
        expected = [(f[0], int(f[1]), f[3], alt) for f in fields for alt in f[4].split(",")]
        assert list(read_variants(path).to_pandas()[COLUMNS].itertuples(False)) == expected
