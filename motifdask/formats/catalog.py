"""Named data sets: found in ``MOTIFDASK_DATA``, or else downloaded once into a cache."""

import hashlib
import os
import tempfile
from pathlib import Path

from pydantic import BaseModel, Field

from motifdask.errors import InputError
from motifdask.formats.text import Source, read_blocks
from motifdask.formats.toml import read_toml
from motifdask.resources import bundled

_TIMEOUT_SECONDS = 60


class DataSet(BaseModel, extra="forbid", frozen=True):
    """``sha256`` is that of the decompressed content, so a copy may be compressed or not."""

    file: str
    sha256: str = Field(pattern="^[0-9a-fA-F]{64}$")
    credit: str = ""
    url: str | None = None
    recipe: str = ""


def read_catalog(own: Source | None = None) -> dict[str, DataSet]:
    """The bundled data sets, and those of the user's ``own`` catalog."""
    sources = [bundled("catalogs") / "datasets.toml", *filter(None, [own])]
    catalogs = [read_toml(source, dict[str, DataSet]) for source in sources]
    return {name: entry for catalog in catalogs for name, entry in catalog.items()}


def find_copy(entry: DataSet) -> Path | None:
    """The copy on this machine, if there is one."""
    folder = os.environ.get("MOTIFDASK_DATA")
    places = [Path(folder).expanduser() / entry.file] if folder else []
    return next((path for path in [*places, _cached(entry)] if path.is_file()), None)


def obtain(entry: DataSet) -> Path:
    """A copy with the right checksum."""
    path = find_copy(entry)
    if path is None:
        return _download(entry)
    if not _matches(path, entry):
        raise InputError(
            f"{path} does not have the catalog's checksum. Replace it, or move it away."
        )
    return path


def _cached(entry: DataSet) -> Path:
    import pooch

    folder = os.environ.get("MOTIFDASK_CACHE") or pooch.os_cache("motifdask")
    return Path(folder).expanduser() / f"{entry.sha256[:16]}-{Path(entry.file).name}"


def _matches(path: Path, entry: DataSet) -> bool:
    digest = hashlib.sha256()
    for block in read_blocks(path):
        digest.update(block)
    return digest.hexdigest() == entry.sha256.lower()


def _download(entry: DataSet) -> Path:
    import pooch

    remedy = f"Put a copy at {entry.file} in the folder that MOTIFDASK_DATA names"
    if entry.url is None:
        raise InputError(f"{entry.file} cannot be downloaded. {remedy}. {entry.recipe}".strip())
    target = _cached(entry)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as drafts:
        draft = Path(drafts) / target.name
        try:
            pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)(entry.url, draft, None)
        except OSError as error:
            raise InputError(f"Cannot download {entry.url} ({error}). {remedy}.") from None
        if not _matches(draft, entry):
            raise InputError(f"{entry.url} does not have the catalog's checksum. {remedy}.")
        return draft.replace(target)
