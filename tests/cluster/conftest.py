import shutil
import sys

import dask
import distributed  # noqa: F401  Importing it loads its default settings.
import fsspec
import pytest

from tests.cluster.services import DEPLOY, Processes, free_port, listening, wait_for


@pytest.fixture
def processes(tmp_path):
    started = Processes(tmp_path)
    yield started
    started.end()


@pytest.fixture(scope="module")
def lasting(tmp_path_factory):
    """Processes that a module's tests share."""
    started = Processes(tmp_path_factory.mktemp("services"))
    yield started
    started.end()


@pytest.fixture(scope="module")
def credentials(lasting):
    """The recipe's TLS settings, in force here and in every process that starts from now on."""
    if sys.platform != "linux" or not shutil.which("openssl"):
        pytest.skip("needs Linux and openssl")
    folder = lasting.folder / "it's a key"
    assert lasting.run(DEPLOY / "credentials.sh", folder)[0] == 0
    tls = dask.config.collect([folder], env={})["distributed"]["comm"]["tls"]
    tls = dask.config.merge(dask.config.get("distributed.comm.tls"), tls)
    with pytest.MonkeyPatch.context() as patch, dask.config.set({"distributed.comm.tls": tls}):
        patch.setenv("DASK_CONFIG", str(folder))
        yield folder


@pytest.fixture(scope="module")
def bucket(lasting):
    """An empty bucket on a local S3 server."""
    pytest.importorskip("moto.server")
    s3fs = pytest.importorskip("s3fs")
    port = free_port()
    server = lasting.start(sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", port)
    settings = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": lasting.folder / "none",
        "AWS_SHARED_CREDENTIALS_FILE": lasting.folder / "none",
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in settings.items():
            patch.setenv(name, str(value))
        for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN"):
            patch.delenv(name, raising=False)
        patch.delitem(fsspec.config.conf, "s3", raising=False)
        s3fs.S3FileSystem.clear_instance_cache()
        wait_for(lambda: listening(server))
        fsspec.filesystem("s3").mkdir("runs")
        yield "s3://runs"
        s3fs.S3FileSystem.clear_instance_cache()
