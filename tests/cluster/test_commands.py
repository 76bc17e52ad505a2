"""Every command on a TLS cluster, on a local disk and on S3, against the same on threads."""

import urllib.request

import fsspec
import numpy as np
import pandas as pd
import pytest

import motifdask
from benchmarks.simulated_binding import Protein, simulate_probes
from motifdask.commands import COMMANDS
from motifdask.runs.folder import Folder
from tests.cluster.services import DEPLOY, MOTIFDASK, free_port, listening, wait_for
from tests.helpers import (
    assert_same_results,
    plant,
    random_dna,
    read_in_small_shares,
    seeded,
    write_fasta,
    write_vcf,
)

PIPELINE = """
[steps.count]
each = "{input}/peaks*.fa"
sequences = "{{file}}"
k = 3
chunk-scale = 0.0005

[steps.discover]
positives = "{input}/peaks.fa"
k = 4
permutations = 50
folds = 2
max-motifs = 1
known = "jaspar:MA0004.1"

[steps.export]
run = "step:discover"

[steps.train]
positives = "{input}/peaks.fa"
controls = "shuffle"
folds = 3
networks = 1
known = "jaspar:MA0004.1"

[steps.predict]
run = "step:train"
sequences = "{input}/peaks.fa"

[steps.variants]
model = "step:train"
variants = "{input}/variants.vcf"
genome = "{input}/genome.fa"

[steps.scan]
motifs = "step:discover"
sequences = "{input}/peaks.fa"
p = 1e-3

[steps.compare]
peaks = "{input}/peaks.fa"
motif = "jaspar:MA0004.1"
train = 20
replicates = 3
odds = 10

[steps.affinity]
probes = "{input}/probes.csv"
modes = 1

[steps.survey]
motifs = "jaspar:MA0004.1"
odds = 200

[steps.enumerate]
motif = "jaspar:MA0004.1"

[steps.influence]
series = "{input}/series.csv"
permutations = 19

[steps.promoters]
annotation = "{input}/genes.gtf"
genome = "{input}/genome.fa"
upstream = 60
downstream = 20

[steps.activity]
table = "{input}/expression.csv"
promoters = "step:promoters"
known = "jaspar:MA0004.1"
max-motifs = 1

[steps.tissues]
expression = "{input}/expression.csv"
promoters = "step:promoters"
tissue = "t0"
k = 3
permutations = 50
folds = 2
max-motifs = 0
known = "none"
"""


def write_pipeline(folder, source):
    file = folder / "every.toml"
    file.write_text(PIPELINE.format(input=source))
    return file


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("input"), seeded()
    write_fasta(folder / "peaks.fa", plant(rng, random_dna(rng, 200, 60), "GCCACGTGAC", 0.8))
    (chromosome,) = random_dna(rng, 1, 30_200)
    write_fasta(folder / "genome.fa", {"chr1": chromosome})
    write_vcf(
        folder / "variants.vcf", [("chr1", n + 1, chromosome[n], "A,C") for n in range(500, 900)]
    )
    genes = [f"g{number}" for number in range(300)]
    (folder / "genes.gtf").write_text(
        "".join(
            f"chr1\tx\texon\t{100 * n + 100}\t{100 * n + 130}\t.\t+\t.\t"
            f'gene_id "{gene}"; transcript_id "{gene}.1";\n'
            for n, gene in enumerate(genes)
        )
    )
    levels = rng.uniform(9, 11, (300, 6))
    levels[:40] = levels[40:80, 0] = 900
    expression = pd.DataFrame(levels, pd.Index(genes, name="gene"), [f"t{n}" for n in range(6)])
    expression.to_csv(folder / "expression.csv")
    series = pd.DataFrame(rng.normal(size=(40, 3)), pd.Index(np.arange(40), name="time"), [*"abc"])
    series.to_csv(folder / "series.csv")
    simulate_probes([Protein.random(rng)], rng, 600).to_csv(folder / "probes.csv")
    return folder


@pytest.fixture(scope="module")
def on_threads(inputs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("threads")
    return motifdask.run(write_pipeline(folder, inputs), out=folder / "study", quiet=True)


@pytest.fixture(scope="module")
def cluster(lasting, credentials, bucket):
    port = free_port()
    process = lasting.start(DEPLOY / "local.sh", port, "--nworkers", 2)
    wait_for(lambda: process.log.read_text().count("Registered to") == 2)
    process.address, process.port = f"tls://127.0.0.1:{port}", port
    return process


def test_the_pipeline_holds_every_command_that_computes(on_threads):
    assert set(on_threads.runs["command"]) == set(COMMANDS) - {"run", "demo", "report"}


def test_every_command_s_run_is_exported(on_threads, tmp_path):
    motifdask.export(on_threads, out=tmp_path, quiet=True)
    for entry in on_threads.runs.query("command not in ('promoters', 'export')").itertuples():
        run, folder = on_threads.run(entry.step, entry.dataset), tmp_path / entry.path
        for name in run.tables:
            rows, stored = pd.read_table(folder / f"tables/{name}.tsv"), run.table(name)
            assert (list(rows), len(rows)) == (list(stored), len(stored))
        figures = run.folder.read("report.html").count(b"<figure")
        assert len(list(folder.glob("figures/*.svg"))) == figures
        if entry.command in ("discover", "scan", "compare", "train", "affinity", "enumerate"):
            assert list(folder.glob("logos/**/*.svg")), entry.command


@pytest.mark.parametrize("store", ["disk", "whole runs", "s3"])
def test_every_command_gives_the_same_results(
    on_threads, inputs, cluster, bucket, tmp_path, store, monkeypatch
):
    out, whole_runs = tmp_path / "study", store == "whole runs"
    read_in_small_shares(monkeypatch, 5000)
    if whole_runs:  # The workers have another working folder.
        monkeypatch.chdir(inputs)
        inputs = "."
    if store == "s3":
        fsspec.filesystem("s3").put(f"{inputs}/", f"{bucket}/input/", recursive=True)
        inputs, out = f"{bucket}/input", f"{bucket}/study"
    pipeline = write_pipeline(tmp_path, inputs)
    study = motifdask.run(
        pipeline, out=out, scheduler=cluster.address, whole_runs=whole_runs, quiet=True
    )
    for run in on_threads.runs.query("command not in ('promoters', 'export')").itertuples():
        ours = study.run(run.step, run.dataset)
        assert_same_results(ours, on_threads.run(run.step, run.dataset))
        assert ours.folder.exists("report.html")
        assert ".work" not in ours.folder.names()
    for file in ("promoters/promoters.fa", "export/tables/sequence_by_motif.tsv"):
        assert study.folder.read(file) == on_threads.folder.read(file)
    lazy = motifdask.open_study(out).table("hits", lazy=True).compute(scheduler="sync")
    pd.testing.assert_frame_equal(lazy, on_threads.table("hits"), check_dtype=False)
    steps = PIPELINE.count("[steps.")
    assert f"of which {steps} have finished" in motifdask.run(pipeline, out=out, dry_run=True)


def test_workers_cut_regions_and_draw_controls_for_a_run_on_s3(
    inputs, cluster, bucket, monkeypatch
):
    peaks = pd.DataFrame({"chrom": "chr1", "start": seeded().permutation(100) * 120})
    options = {"positives": peaks.assign(end=peaks["start"] + 60), "genome": inputs / "genome.fa"}
    options |= {"k": 3, "permutations": 20, "folds": 2, "max_motifs": 0, "known": "none"}
    here = motifdask.discover(**options, quiet=True)
    read_in_small_shares(monkeypatch, 2000)
    monkeypatch.setattr("motifdask.formats.cutting.read_chromosomes", None)  # In this process.
    monkeypatch.setattr("motifdask.design.rows._SMALL_BASES", 0)
    there = motifdask.discover(
        **options, out=f"{bucket}/cut", scheduler=cluster.address, quiet=True
    )
    for table in ("sequences", "kmers"):
        pd.testing.assert_frame_equal(there.table(table), here.table(table))


def test_the_client_reads_a_file_that_workers_do_not_see(inputs, cluster, monkeypatch):
    options = {"k": 2, "scheduler": cluster.address, "quiet": True}
    read_in_small_shares(monkeypatch)
    with (inputs / "peaks.fa").open() as stream:
        unseen = motifdask.count(f"/proc/self/fd/{stream.fileno()}", **options)
    assert_same_results(unseen, motifdask.count(inputs / "peaks.fa", **options))


@pytest.mark.parametrize("harm", ["rm_file", "touch"])
def test_a_run_on_s3_is_repaired_redrawn_and_replaced(inputs, bucket, tmp_path, harm):
    out, s3 = f"{bucket}/{harm} FOS::JUN é", fsspec.filesystem("s3", use_listings_cache=False)
    options = {"sequences": inputs / "peaks.fa", "k": 3, "chunk_scale": 0.0005, "quiet": True}
    motifdask.count(out=out, **options)
    getattr(s3, harm)(f"{out}/counts.zarr/counts/c/1/0")
    with pytest.raises(motifdask.RunError, match="damaged"):
        motifdask.open_run(out)
    repaired = motifdask.count(out=out, **options)
    assert [stage["computed"] for stage in repaired.record["stages"]] == [1]
    assert_same_results(motifdask.open_run(out), motifdask.count(out=tmp_path / "run", **options))

    s3.rm_file(f"{out}/report.html")
    assert motifdask.report(out).folder.exists("report.html")
    s3.pipe(f"{out}/mine.txt", b"mine")
    replaced = motifdask.count(out=out, overwrite=True, **options | {"k": 2})
    assert replaced.dataset("counts").sizes["kmer"] == 10
    assert s3.cat(f"{out}/mine.txt") == b"mine"


def test_a_pattern_on_s3_finds_files_that_were_added_since(bucket, tmp_path):
    s3, pipeline = fsspec.filesystem("s3", use_listings_cache=False), tmp_path / "p.toml"
    pipeline.write_text(f'[steps.count]\neach = "{bucket}/grows/*.fa"\nsequences = "{{file}}"')
    for names in ("a", "ab"):
        s3.pipe(f"{bucket}/grows/{names[-1]}.fa", b">s\nACGTACGT\n")
        study = motifdask.run(pipeline, out=tmp_path / "study", quiet=True)
        assert study.runs["dataset"].tolist() == list(names)


def test_a_second_writer_on_s3_stops_the_first(bucket):
    folder = Folder.at(f"{bucket}/contested")
    with folder.attempt() as first, folder.attempt() as second:
        second.write("file", b"second")
        with pytest.raises(motifdask.RunError, match="taken over"):
            first.write("file", b"first")
    assert folder.read("file") == b"second"


def test_a_missing_bucket_is_one_message(bucket, inputs, cli):
    code, _, err = cli("count", inputs / "peaks.fa", "-o", "s3://absent/run")
    assert code == 1
    assert "a bucket that exists" in err


def test_the_local_recipe_serves_only_holders_of_the_key(cluster, inputs, processes):
    addresses = listening(cluster)
    assert {address.ip for address in addresses} == {"127.0.0.1"}
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for address in addresses:
        with pytest.raises(OSError):  # 404 from the HTTP ports, and a hang-up from the TLS ones.
            direct.open(f"http://127.0.0.1:{address.port}/health", timeout=10)

    assert processes.run(DEPLOY / "credentials.sh", "other")[0] == 0
    code, output = processes.run(
        *(*MOTIFDASK, "count", inputs / "peaks.fa", "-o", "run", "--scheduler", cluster.address),
        DASK_CONFIG=processes.folder / "other",
    )
    assert code == 1
    assert output.startswith("Error: Cannot reach the Dask scheduler")
    assert "Traceback" not in output
