"""Where sequences come from, and what they carry."""

import functools
import http.server
import os
import threading

import fsspec
import numpy as np
import pandas as pd
import pytest

from motifdask import read_sequences
from motifdask.core.regions import chromosome_key
from motifdask.errors import InputError
from tests.helpers import random_dna, seeded, write_fasta
from tests.sample_files import bgzip, saved

_ONE, _TWO = random_dna(seeded(), 2, 150)
GENOME = {"chr1": _ONE[:31].lower() + "NNNNN" + _ONE[36:], "chrM": _TWO[:90] + _TWO[90:101].lower()}
FRAME = pd.DataFrame(
    {
        "sequence": random_dna(seeded(), 7, 30),
        "activity": np.float32([0.1, np.nan, 3, 4, 5, 6, 7.5]),
        "batch": ["007", "008"] * 3 + ["1"],
        "reads": 2**60 + np.arange(7),
    }
)


def test_columns_keep_their_types(tmp_path):
    FRAME.to_parquet(tmp_path / "a.parquet")
    for source in (FRAME, tmp_path / "a.parquet", saved(tmp_path, FRAME.to_csv())):
        found = read_sequences(source, signal="activity")
        assert (found["batch"].tolist(), found["reads"][-1]) == ([*FRAME["batch"]], 2**60 + 6)
        assert np.allclose(found.signal, FRAME["activity"], equal_nan=True)
    assert read_sequences(FRAME, signal="activity").signal[0] == np.float32(0.1)
    assert read_sequences(found) is found
    assert found[[2, 0]].to_frame()["reads"].tolist() == [2**60 + 2, 2**60]
    assert found[-1] == FRAME["sequence"].iloc[-1]


def test_parquet_parts_are_read_in_the_order_of_their_numbers(tmp_path):
    (folder := tmp_path / "parts").mkdir()
    FRAME[:5].to_parquet(folder / "part.9.parquet", row_group_size=2)
    FRAME[5:].to_parquet(folder / "part.10.parquet")
    assert list(read_sequences(folder)) == FRAME["sequence"].tolist()


def test_names_of_chromosomes():
    groups = [
        "chr1 1 Chr01 NC_000001.11",
        "chr10 10",
        "chrM MT Mt dmel_mitochondrion_genome",
        "chrUn_GL000195v1 GL000195.1 chrUn_gl000195",
        "chr1_KI270706v1_random KI270706.1",
        "chr2L 2L",
        "chr2LHet",
        "chr1_random",
    ]
    keys = [{chromosome_key(name) for name in group.split()} for group in groups]
    assert [len(each) for each in keys] == [1] * len(groups) == [1] * len(set.union(*keys))


def test_too_many_bases_are_refused_before_the_genome_is_read():
    peaks = pd.DataFrame({"chrom": "chr1", "start": np.arange(5000), "end": np.arange(5000) + 9})
    with pytest.raises(InputError, match=r"5,000,000,000 bp.*--width"):
        read_sequences(peaks, genome="no such genome", width=1_000_000)


def test_a_web_server_without_ranges(tmp_path):
    saved(tmp_path, bgzip(b">a\nACGTTT\n"), "a.fa.gz")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            site = f"http://127.0.0.1:{server.server_port}"
            assert list(read_sequences(f"{site}/a.fa.gz")) == ["ACGTTT"]
            with pytest.raises(InputError, match="no such file"):
                read_sequences(f"{site}/b.fa")
        finally:
            server.shutdown()


def test_no_listing_is_remembered():
    files = {"a.fa": b">a\nACGT\n"}

    class Listed(fsspec.AbstractFileSystem):
        """Keeps listings, and takes sizes from them, as S3's does."""

        protocol = "listed"

        def ls(self, path, detail=True, **_):
            now = [{"name": n, "size": len(data), "type": "file"} for n, data in files.items()]
            return (
                self.dircache[path]
                if path in self.dircache
                else self.dircache.setdefault(path, now)
            )

        def cat_file(self, path, start=None, end=None, **_):
            return files[path][start:end]

    fsspec.register_implementation("listed", Listed, clobber=True)
    assert len(read_sequences("listed://a.fa")) == 1
    files["a.fa"] += b">b\nGGGG\n"
    assert len(read_sequences("listed://a.fa")) == 2


def test_a_file_name_that_is_not_utf8(tmp_path, cli):
    name = os.fsdecode(b"caf\xe9")
    genome = write_fasta(tmp_path / f"{name}.fa", {"1": _ONE})
    peaks = saved(tmp_path, "chr1\t0\t20\nchr9\t0\t20\n", f"{name}.bed")
    code, _, err = cli("count", peaks, "--genome", genome, "-k", 2, "-o", tmp_path / "run")
    assert (code, "lacks (chr9)" in err) == (0, True)
