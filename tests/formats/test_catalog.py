"""Downloads are tested against a server on loopback; the catalog's own URLs are never tried."""

import gzip
import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

import motifdask
from motifdask.formats.catalog import DataSet, find_copy, obtain, read_catalog

CONTENT = b">a\nACGT\n"
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv("MOTIFDASK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("MOTIFDASK_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "good.fa").write_bytes(CONTENT)
    (tmp_path / "changed.fa").write_bytes(CONTENT + b"A")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_data_set_is_downloaded_once(site, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "c.toml").write_text(
        f'[mine]\nfile = "../a.fa"\nurl = "{site}/good.fa"\nsha256 = "{SHA256}"\ncredit = "Our lab"'
    )
    (tmp_path / "p.toml").write_text('catalog = "c.toml"\n[steps.count]\nsequences = "data:mine"')
    assert f"To download: {site}/good.fa" in motifdask.run("p.toml", dry_run=True)
    assert motifdask.run("p.toml").table("sequences")["id"].tolist() == ["a"]
    assert "Our lab" in (tmp_path / "p-run/index.html").read_text()
    assert [file.read_bytes() for file in (tmp_path / "cache").iterdir()] == [CONTENT]
    (tmp_path / "good.fa").unlink()
    assert not motifdask.run("p.toml", out="again").failures


def test_a_local_copy_comes_first_and_is_checked(site, tmp_path):
    entry = DataSet(file="a.fa.gz", url=f"{site}/good.fa", sha256=SHA256)
    copy = tmp_path / "data/a.fa.gz"
    copy.parent.mkdir()
    copy.write_bytes(gzip.compress(CONTENT))
    assert obtain(entry) == copy
    copy.write_bytes(gzip.compress(CONTENT * 2))
    with pytest.raises(motifdask.InputError, match="checksum"):
        obtain(entry)


@pytest.mark.parametrize(
    ("name", "message"),
    [("changed.fa", "checksum"), ("absent.fa", "Cannot download"), (None, "cannot be downloaded")],
)
def test_a_failed_download_leaves_nothing(site, tmp_path, name, message):
    entry = DataSet(file="a.fa", url=name and f"{site}/{name}", sha256=SHA256)
    with pytest.raises(motifdask.InputError, match=f"{message}.*MOTIFDASK_DATA"):
        obtain(entry)
    assert not list(tmp_path.glob("cache/*"))


def test_the_bundled_checksums_are_those_of_the_public_data(data):
    for entry in read_catalog().values():
        assert find_copy(entry).resolve() == data / entry.file
        assert obtain(entry).resolve() == data / entry.file
        assert entry.credit
        assert entry.url or entry.recipe
