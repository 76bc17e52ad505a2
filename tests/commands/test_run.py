"""Pipelines, studies and their index page."""

import re
from pathlib import Path
from urllib.parse import unquote

import dask.dataframe as dd
import pandas as pd
import pytest

import motifdask
from motifdask.resources import bundled
from tests.helpers import assert_same_results, plant, random_dna, seeded, write_fasta

COUNT = '[steps.count]\neach = "in/*.fa"\nsequences = "{file}"\nk = 2\n'
SCAN = """[steps.scan]
motifs = "jaspar:MA0004.1"
sequences = "in/b.fa"
p = 0.1
bed = "{out}/hits.bed"
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    here = tmp_path / "w[o]rk"
    (here / "in").mkdir(parents=True)
    monkeypatch.chdir(here)
    for number, name in enumerate(["007", "b"]):
        write_fasta(here / f"in/{name}.fa", random_dna(seeded(number), 3 + number, 30))
    return here


def run(text, **options):
    Path("p.toml").write_text(text)
    return motifdask.run("p.toml", quiet=True, **options)


def modified(folder):
    files = (file for file in Path(folder).rglob("*") if file.is_file() and file.name != ".lock")
    return {file: file.stat().st_mtime_ns for file in files}


def links(page):
    return {unquote(link) for link in re.findall(r'href="([^#"]+)"', Path(page).read_text())}


def test_a_step_that_makes_no_run_still_shows_its_notes(cli):
    write_fasta(Path("genome.fa"), {"chr1": random_dna(seeded(), 1, 2000)[0]})
    Path("genes.bed").write_text("chr1\t700\t900\ta\t0\t+\nchr1\t900\t990\tb\t0\t.\n")
    Path("p.toml").write_text("[steps.promoters]\nannotation = 'genes.bed'\ngenome = 'genome.fa'")
    code, _, said = cli("run", "p.toml")
    assert code == 0
    assert "promoters: Note: genes.bed: left out 1 gene(s) with strand '.'" in said


def test_a_table_is_read_across_the_runs():
    run(COUNT)
    study = motifdask.open_study("p-run")
    alone = motifdask.count("in/b.fa", out="alone", k=2, quiet=True)
    assert_same_results(study.run("count", "b"), alone)
    rows = study.table("sequences")
    assert list(rows) == ["step", "dataset", "id", "length", "gc"]
    assert rows["dataset"].tolist() == ["007"] * 3 + ["b"] * 4
    assert rows["gc"][3:].tolist() == alone.table("sequences")["gc"].tolist()

    lazy = study.table(
        "sequences", "count", lazy=True, columns=["gc"], filters=[("id", "==", "s3")]
    )
    assert isinstance(lazy, dd.DataFrame)
    assert lazy.compute().to_numpy().tolist() == [["count", "b", rows["gc"][6]]]

    Path("p-run/count/b/sequences.parquet").write_text("x")
    with pytest.raises(motifdask.RunError, match="damaged"):
        study.table("sequences")
    pd.testing.assert_frame_equal(run(COUNT).table("sequences"), rows)


def test_one_bad_data_set_fails_alone_and_a_rerun_does_only_that(cli):
    Path("in/bad.fa").write_text("")
    later = '[steps.again]\ncommand = "count"\nsequences = "step:made"\n'
    made = '[steps.made]\ncommand = "simulate"\neach = ["MA0004.1", "x"]\nmotif = "jaspar:{name}"\n'
    Path("p.toml").write_text(COUNT + made + later)
    code, _, err = cli("run", "p.toml", "--quiet")
    assert code == 1
    assert re.search(r"3 of 7 runs did not finish:\n  count bad: .*bad\.fa", err)
    assert "again x: It needs made x." in err

    study = motifdask.open_study("p-run")
    assert study.runs["status"].value_counts().to_dict() == {
        "complete": 4,
        "failed": 2,
        "skipped": 1,
    }
    with pytest.warns(UserWarning, match="left out: count bad"):
        assert set(study.table("sequences", "count")["dataset"]) == {"007", "b"}
    assert "bad.fa" in Path("p-run/index.html").read_text()

    before = modified("p-run/count") | modified("p-run/made") | modified("p-run/again")
    write_fasta(Path("in/bad.fa"), ["ACGT"])
    assert not run(COUNT + made.replace(', "x"', "") + later).failures
    assert before.items() < modified("p-run").items()


def test_overwrite_replaces_only_what_changed():
    run(COUNT)
    before = modified("p-run/count/007")
    write_fasta(Path("in/b.fa"), ["ACGT"])
    with pytest.raises(motifdask.RunError, match=r"count b: .* --overwrite"):
        run(COUNT)
    assert len(run(COUNT, overwrite=True).table("sequences")) == 4
    assert modified("p-run/count/007") == before


@pytest.mark.parametrize("bed", ["p-run/scan/hits.bed", "hits.bed"])
def test_overwrite_replaces_a_step_s_bed_file(bed):
    text = SCAN.replace("{out}/hits.bed", bed)
    run(text)
    hits = Path(bed).read_text()
    Path(bed).write_text("edited")
    with pytest.raises(motifdask.RunError, match="exists already"):
        run(text)
    run(text, overwrite=True)
    assert Path(bed).read_text() == hits


def test_names_stay_text_and_inside_the_study(folder):
    names = ["..", "../up", "/root", "<b>&", "a b#?%41", "{file}", "step:x", ".lock", "é", "~"]
    listed = ", ".join(f'"{name}"' for name in names)
    study = run(f'[steps.count]\neach = [{listed}]\nsequences = "in/b.fa"\nremark = "{{name}}"')
    assert study.table("sequences")["dataset"].unique().tolist() == names
    assert [summary.split("\n")[0] for summary in study.runs["summary"]] == names
    assert {path.name for path in folder.iterdir()} == {"in", "p.toml", "p-run"}
    reports = {str(path.relative_to("p-run")) for path in Path("p-run").glob("count/*/report.html")}
    assert len(reports) == len(names)
    assert links("p-run/index.html") == reports
    assert "<b>" not in Path("p-run/index.html").read_text()


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("deep/*/x_peaks.fa", ["one", "two"]),
        ("deep/one/*_peaks.fa", ["x"]),
        ("deep/t*/*.fa", ["two/x_peaks"]),
        ("in/b.fa", ["b"]),
        ("**/[0b]*.fa", ["in/007", "in/b"]),
    ],
)
def test_a_data_set_is_named_by_what_the_pattern_leaves_open(pattern, names):
    for name in ("one", "two"):
        Path(f"deep/{name}").mkdir(parents=True)
        write_fasta(Path(f"deep/{name}/x_peaks.fa"), ["ACGT"])
    assert run(COUNT.replace("in/*.fa", pattern)).runs["dataset"].tolist() == names


def test_a_dry_run_shows_the_plan_and_writes_nothing():
    Path("in/big.fa").write_text(">a\n" + "A" * 2_000_000)
    scan = '[steps.scan]\neach = "step:count"\nmotifs = "jaspar:CTCF"\nsequences = "{name}.bed"\n'
    plan = run(COUNT + scan, dry_run=True)
    assert re.search(r"count +count +3 +0 +2\.0 +- +007, b, big", plan)
    assert "6 runs" in plan
    assert re.findall("Missing: (.*)", plan) == ["007.bed", "b.bed", "big.bed"]
    assert not Path("p-run").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[steps.count\n", "not valid TOML.*line 1"),
        ("[step.count]", "steps: Field required"),
        ("seed = 1\n" + COUNT, "seed: no such setting"),
        ('[steps."../x"]', "names a folder"),
        ("[steps.cuont]", "step cuont: command must be one of"),
        ("[steps.count]", "count needs sequences"),
        (COUNT + "strnad = 'both'", "no option 'strnad'. Did you mean strand"),
        (COUNT + "strand = 'up'", "strand must be one of"),
        (COUNT + "width = 1.5", "width must be a whole number"),
        (COUNT.replace("k = 2", "k = 11"), "k must be from 1 to 10"),
        (f"[steps.count]\neach = {list(map(str, range(100_001)))}", "100,001 runs; the limit"),
        (COUNT + SCAN.replace("{out}/hits.bed", "in/007.fa"), "in/007.fa is an input"),
        (SCAN.replace("{out}/hits.bed", "p.toml"), "p.toml is an input"),
        (COUNT + "genome = 19", "genome must be text"),
        (COUNT + "out = 'x'", "whole study"),
        (COUNT + "genome = 'step:count'", "no earlier step"),
        (COUNT + "genome = 'data:vist'", "Did you mean vista"),
        (COUNT.replace("*.fa", "*.fq"), "nothing matches"),
        (COUNT.replace('"in/*.fa"', "3"), "each: give a pattern"),
        (COUNT.replace('"in/*.fa"', "['a']"), r"\{file\} has no value"),
        (COUNT.replace('"in/*.fa"', "['a', 'A']").replace("file", "name"), "two runs would write"),
        (COUNT.replace("count", "scan").replace("k = 2", "motifs='m'\nbed='b'"), "would write b"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_bad_pipeline_is_refused_before_any_work(text, message):
    with pytest.raises(motifdask.InputError, match=rf"p\.toml.*{message}"):
        run(text)
    assert not Path("p-run").exists()


def test_a_file_saved_on_windows_is_read():
    Path("p.toml").write_bytes(COUNT.replace("\n", "\r\n").encode("utf-8-sig"))
    assert len(motifdask.run("p.toml", quiet=True).runs) == 2


def test_someone_elses_index_page_is_kept():
    Path("index.html").write_text("mine")
    with pytest.raises(motifdask.RunError, match="another folder"):
        run(COUNT, out=".", overwrite=True)
    assert Path("index.html").read_text() == "mine"


def test_the_index_shows_what_runs_share_and_nothing_else():
    rng = seeded()
    for name, word in {"x": "TGACGTCATC", "y": "GATGACGTCA", "z": "CCTTATCTGG"}.items():
        write_fasta(Path(f"{name}.fa"), plant(rng, random_dna(rng, 200, 50), word, 0.7))
    options = "permutations = 100\nfolds = 2\nmax-motifs = 1\nknown = 'none'\nk = 5"
    run(f"[steps.discover]\neach = '*.fa'\npositives = '{{file}}'\n{options}")
    page = Path("p-run/index.html").read_text()
    for kind in ("Motifs", "Words"):
        section = page.split(f"<h2>{kind} that runs share")[1].split("</section>")[0]
        assert set(re.findall(r">discover (\w)<", section)) == {"x", "y"}


@pytest.mark.parametrize("file", sorted(bundled("pipelines").iterdir()), ids=lambda file: file.stem)
def test_each_bundled_pipeline_is_valid_and_has_its_data(data, file):
    plan = motifdask.run(file.stem, dry_run=True)
    assert "Missing" not in plan
    assert "To download" not in plan
    assert file.stem in motifdask.run.__doc__
