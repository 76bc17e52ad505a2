import json
import re
import subprocess
import sys
from xml.etree import ElementTree

import bioframe
import numpy as np
import openpyxl
import pandas as pd
import pytest
from Bio import motifs as bio_motifs
from PIL import Image

import motifdask
from motifdask.errors import InputError, RunError
from motifdask.exporting import contents
from motifdask.formats import spreadsheet
from tests.helpers import plant, random_dna, reverse_complement, seeded, write_fasta

SITE, OTHER_SITE = "GCCACGTGAC", "TTGCGCAATC"
FRAGILE = ["=1+1", "SEPT2", "007", "@sum", "2310009E13", '"a"']
QUICK = {"k": 4, "permutations": 19, "folds": 2, "control": "none", "quiet": True}
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def classes():
    rng = seeded()
    peaks, controls = (plant(rng, random_dna(rng, 120, 50), one, 0.6) for one in (SITE, OTHER_SITE))
    controls[-1] = SITE + controls[-1][len(SITE) :]
    names = FRAGILE + [f"p{number}" for number in range(len(FRAGILE), 120)]
    return dict(zip(names, peaks, strict=True)), {f"c{n}": one for n, one in enumerate(controls)}


@pytest.fixture(scope="module")
def run(classes, tmp_path_factory):
    known = motifdask.Motif.from_consensus(SITE, "K1", "../MYC::MAX")
    out = tmp_path_factory.mktemp("export") / "run"
    return motifdask.discover(*classes, out=out, known=known, max_motifs=1, **QUICK)


@pytest.fixture(scope="module")
def folder(run, tmp_path_factory):
    return motifdask.export(run, out=tmp_path_factory.mktemp("exported"), quiet=True)


def export(run, out, **options):
    return motifdask.export(run, out=out, quiet=True, **options)


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_each_motif_has_a_vector_logo_named_by_its_factor(run, folder):
    first, second = run.motifs
    names = {path.name for path in folder.glob("logos/*.svg")}
    assert names == {"MYC_MAX_M1.svg", f"{second.consensus}_M2.svg"}
    logo = ElementTree.parse(folder / "logos/MYC_MAX_M1.svg").getroot()
    assert logo.tag == f"{SVG}svg"
    assert len(logo.findall(f"{SVG}path")) > first.width


def test_the_report_is_drawn_without_the_slowest_imports(run):
    script = (
        "import sys, motifdask; from motifdask.report.page import render_run; "
        "render_run(motifdask.open_run(sys.argv[1])); "
        "sys.exit(' '.join({'xarray', 'dask.array', 'matplotlib'} & {*sys.modules}) or None)"
    )
    subprocess.run([sys.executable, "-c", script, run.path], check=True)


def test_every_figure_of_the_report_is_a_file_and_its_caption_is_in_the_readme(run, folder):
    captions = re.findall("<figcaption>(.*?)<", run.folder.read("report.html").decode())
    figures = sorted(folder.glob("figures/*"))
    assert len(figures) == len(captions) > 4
    assert all(ElementTree.parse(path).getroot().tag == f"{SVG}svg" for path in figures)
    assert "Held-out ROC curves" in (folder / "README.txt").read_text()


def test_biopython_reads_the_motifs(run, folder):
    with (folder / "motifs.meme").open() as stream:
        read = bio_motifs.parse(stream, "minimal")
    assert [one.name for one in read] == ["M1", "M2"]
    shares = np.transpose([read[0].pwm[base] for base in "ACGT"])
    np.testing.assert_allclose(shares, run.motifs[0].probabilities(pseudocount=0), atol=0.02)


def test_bioframe_reads_the_sites_which_spell_the_motif_and_give_its_shares(run, folder, classes):
    motif = run.table("motifs").iloc[0]
    own, other = (
        bioframe.read_table(folder / where / "MYC_MAX_M1.bed", schema="bed6", quoting=3)
        for where in ("sites", "sites/other_class")
    )
    assert bioframe.is_bedframe(own)
    assert set(own["name"]) == {"MYC_MAX_M1"}
    assert own["chrom"].nunique() == round(120 * motif["share_positive"])
    assert other["chrom"].nunique() == round(120 * motif["share_negative"]) > 0
    words = [classes[0][site.chrom][site.start : site.end] for site in own.itertuples()]
    turned = np.where(own["strand"] == "+", words, list(map(reverse_complement, words)))
    weights = run.motifs[0].weights
    scores = [sum(weights[at, "ACGT".index(b)] for at, b in enumerate(word)) for word in turned]
    assert min(scores) >= motif["threshold"] - 1e-6


def test_the_sequence_by_motif_table_counts_the_hits_of_every_sequence(run, folder, classes):
    rows = pd.read_excel(folder / "tables/sequence_by_motif.xlsx", dtype={"sequence": str})
    assert rows["sequence"].tolist() == [*classes[0], *classes[1]]
    hits = run.table("hits").query("motif_id == 'M1'")["sequence"].value_counts()
    assert rows.iloc[:, 2].tolist() == hits.reindex(rows["sequence"], fill_value=0).tolist()


def test_ids_are_neither_formulas_nor_dates(run, folder, tmp_path):
    ids = pd.read_table(folder / "tables/sequences.tsv", dtype=str)["id"]
    assert ids[:6].tolist() == ["'=1+1", "SEPT2", "007", "'@sum", "2310009E13", '"a"']
    assert set(pd.read_table(folder / "tables/hits.tsv")["strand"]) <= {"+", "-"}
    assert not (folder / "tables/kmers.xlsx").exists()
    for place in (folder, export(run, tmp_path, format="xlsx")):
        cells = openpyxl.load_workbook(place / "tables/sequences.xlsx").active["B"][1:7]
        assert [(cell.value, cell.data_type) for cell in cells] == [(one, "s") for one in FRAGILE]
    assert not list(tmp_path.glob("tables/*.tsv"))
    words = pd.read_excel(tmp_path / "tables/kmers.xlsx")
    pd.testing.assert_frame_equal(words, run.table("kmers"), check_dtype=False)


def test_tsv_holds_every_table_to_the_last_digit(run, folder):
    for name in ("motifs", "kmers", "known"):
        rows = pd.read_table(folder / f"tables/{name}.tsv")
        pd.testing.assert_frame_equal(rows, run.table(name), check_dtype=False, check_exact=True)


def test_pdf_is_drawn_in_vectors_and_png_shows_the_letters(run, tmp_path):
    for kind in ("pdf", "png", "pdf"):  # The same again is no conflict.
        export(run, tmp_path, figures=kind)
    pdf = (tmp_path / "logos/MYC_MAX_M1.pdf").read_bytes()
    assert pdf.startswith(b"%PDF") and b"/Subtype /Image" not in pdf
    pixels = np.asarray(Image.open(tmp_path / "logos/MYC_MAX_M1.png").convert("RGBA"))
    assert pixels[..., 3].min() == 255
    assert (pixels[..., :3] == (0xD6, 0x28, 0x39)).all(axis=2).mean() > 0.005  # The red of T.


def test_shuffles_have_no_sites_and_no_rows(classes, tmp_path):
    export(motifdask.discover(classes[0], known="none", max_motifs=1, **QUICK), tmp_path)
    assert [path.suffix for path in (tmp_path / "sites").iterdir()] == [".bed"]
    assert len(pd.read_table(tmp_path / "tables/sequence_by_motif.tsv")) == 120


def test_a_scan_of_regions_gives_genomic_sites_and_a_row_for_each_region(tmp_path):
    genome = write_fasta(tmp_path / "g.fa", {"chr1": ("A" * 40 + SITE) * 3})
    (tmp_path / "r.bed").write_text("chr1\t10\t100\tleft\nchr1\t120\t150\tright\n")
    words = [motifdask.Motif.from_consensus(one, one[0], "Same") for one in (SITE, OTHER_SITE)]
    out = export(motifdask.scan(words, tmp_path / "r.bed", genome=genome, p=2e-6), tmp_path / "e")
    sites = bioframe.read_table(out / "sites/Same_G.bed", schema="bed6")
    assert sites["start"].tolist() == [40, 90, 140]
    assert (out / "sites/Same_T.bed").read_bytes() == b""
    counts = (out / "tables/sequence_by_motif.tsv").read_text()
    assert counts == "sequence\tSame_G\tSame_T\nleft\t2\t0\nright\t1\t0\n"


def test_a_table_past_a_limit_is_named_and_never_cut_short(cli, tmp_path, monkeypatch):
    run = motifdask.count(["ACGT"] * 5, k=2, quiet=True)
    monkeypatch.setattr(spreadsheet, "MOST_ROWS", 4)
    monkeypatch.setattr(contents, "MOST_CELLS", 10)
    code, _, err = cli("export", run.path, "-o", tmp_path, "--format", "xlsx")
    assert code == 0 and "sequences is written as TSV" in err and "counts is left out" in err
    assert [path.name for path in tmp_path.glob("tables/*")] == ["sequences.tsv"]
    assert len(pd.read_table(tmp_path / "tables/sequences.tsv")) == 5


def test_a_text_too_long_for_a_cell_is_kept_whole(tmp_path):
    name = "x" * 32_768
    export(motifdask.count({name: "ACGT"}, k=2, quiet=True), tmp_path, format="xlsx")
    assert not list(tmp_path.glob("tables/*.xlsx"))
    assert pd.read_table(tmp_path / "tables/sequences.tsv")["id"].tolist() == [name]


def test_a_control_character_in_a_name_does_not_spoil_its_logo(tmp_path):
    export(motifdask.scan({"A\x1bB": SITE}, [SITE], p=1e-3, quiet=True), tmp_path)
    logo = ElementTree.parse(tmp_path / "logos/known/A_B.svg").getroot()
    assert logo.get("aria-label") == "A\N{REPLACEMENT CHARACTER}B"


def test_nothing_of_a_user_s_is_lost(run, tmp_path):
    out = export(run, tmp_path / "out")
    (out / "notes.txt").write_text("mine")
    (out / "logos/MYC_MAX_M1.svg").write_text("edited")
    before, other = files(out), motifdask.count(["ACGT"], k=2, quiet=True)
    for source in (run, other):
        with pytest.raises(InputError, match="--overwrite"):
            export(source, out)
        assert files(out) == before
    export(other, out, overwrite=True)
    written = {out / name for name in json.loads((out / ".exported.json").read_text())}
    kept = {out / name for name in ("notes.txt", "logos/MYC_MAX_M1.svg", ".exported.json")}
    assert files(out).keys() == written | kept and len(written) == 4


def test_refusals(run, tmp_path):
    for out in (run.path, f"{run.path}/null.zarr/here", f"{run.path}/report.html"):
        with pytest.raises(InputError, match=r"a run|is a file"):
            export(run, out, overwrite=True)
    motifdask.open_run(run.path)
    with pytest.raises(RunError, match="not a run folder"):
        export(tmp_path, tmp_path / "out")
    assert not (tmp_path / "out").exists()
