"""Files in a run folder, local or behind an fsspec URL, and the ledger of those that are whole."""

from __future__ import annotations

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from isal.isal_zlib import crc32

if TYPE_CHECKING:
    from fsspec import AbstractFileSystem

WORK = ".work"
"""Holds what only an unfinished run needs: packed input, parts of tables, and markers."""

_MARKERS = f"{WORK}/done"
_SLASH = "~"


@dataclass(frozen=True)
class Folder:
    """Small and picklable, so that every task can carry it."""

    url: str

    @classmethod
    def at(cls, location: str | os.PathLike[str]) -> Folder:
        name = os.fspath(location).removeprefix("file://")
        return cls(name.rstrip("/") if "://" in name else str(Path(name).expanduser().absolute()))

    @property
    def is_local(self) -> bool:
        return "://" not in self.url

    @property
    def filesystem(self) -> AbstractFileSystem:
        import fsspec

        # Other processes write here too, so a remembered listing would be wrong.
        protocol = "file" if self.is_local else self.url.partition("://")[0]
        return fsspec.filesystem(protocol, use_listings_cache=False)

    def path(self, name: str) -> str:
        return f"{self.url}/{name}"

    def exists(self, name: str) -> bool:
        return self.filesystem.exists(self.path(name))

    def names(self, below: str = "") -> list[str]:
        """What lies directly in the folder, or in its subfolder ``below``."""
        try:
            paths = self.filesystem.ls(self.path(below), detail=False)
        except FileNotFoundError:
            return []
        return sorted(path.rstrip("/").rpartition("/")[2] for path in paths)

    def open(self, name: str) -> BinaryIO:
        return self.filesystem.open(self.path(name), "rb")

    def read(self, name: str) -> bytes:
        return self.filesystem.cat_file(self.path(name))

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            if self.is_local:  # fsspec would read [ and * in the path as a pattern.
                _remove_local(Path(self.path(name)))
            else:
                self.filesystem.rm(self.path(name), recursive=True)

    @contextmanager
    def creating(self, name: str) -> Iterator[BinaryIO]:
        """A stream whose content appears under ``name`` whole or not at all."""
        if not self.is_local:
            import tempfile

            with tempfile.NamedTemporaryFile() as spool:
                yield spool  # type: ignore[misc]
                spool.flush()
                self.filesystem.put_file(spool.name, self.path(name))
            return
        target = Path(self.path(name))
        draft = Path(self.path(f"{WORK}/{uuid.uuid4().hex}.tmp"))
        for parent in (draft.parent, target.parent):
            parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as stream:
                yield stream
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)

    def write(self, name: str, data: bytes) -> None:
        with self.creating(name) as stream:
            stream.write(data)

    def checksum(self, name: str) -> str | None:
        """The CRC-32 of a stored file, or of a table's parts in turn; None if it is missing."""
        has_parts = name.endswith(".parquet") and self.filesystem.isdir(self.path(name))
        parts = [f"{name}/{part}" for part in self.names(name)] if has_parts else [name]
        crc = 0
        try:
            for part in parts:
                if not part.rpartition("/")[2].startswith("."):  # Readers skip .DS_Store too.
                    with self.open(part) as stream:
                        while block := stream.read(1 << 20):
                            crc = crc32(block, crc)
        except FileNotFoundError:
            return None
        return f"{crc:08x}"

    def commit(self, name: str, data: bytes) -> None:
        """Write a file and then its marker, so that a marked file was once whole."""
        self.write(name, data)
        self.mark(name, f"{crc32(data):08x}")

    def mark(self, name: str, checksum: str | None) -> None:
        # The marker's name is all its content, so one listing reads the whole ledger.
        self.write(f"{_MARKERS}/{name.replace('/', _SLASH)}.{checksum}", b"")

    def markers(self) -> list[tuple[str, str]]:
        """Each marked file with its checksum. A file that was rewritten may stand twice."""
        parts = (marker.rpartition(".") for marker in self.names(_MARKERS))
        return [(name.replace(_SLASH, "/"), checksum) for name, _, checksum in parts]


def _remove_local(path: Path) -> None:
    import shutil

    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink()
