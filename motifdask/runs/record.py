"""Decide, from a folder's ``run.json``, whether a request starts, resumes or replaces its run."""

import hashlib
import json
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

from motifdask import __version__
from motifdask.errors import OtherRunError, RunError
from motifdask.runs.folder import Folder
from motifdask.runs.run import FORMAT_VERSION, to_json

Record = dict[str, Any]

_LIBRARIES = ("dask", "numba", "numpy", "pandas", "pyarrow", "scikit-learn", "scipy", "zarr")


@dataclass(frozen=True)
class Request:
    """What identifies a run. Of each input's ``source`` and ``checksum``, the checksum counts."""

    command: str
    parameters: dict[str, Any]
    inputs: dict[str, dict[str, str]]

    def differences(self, record: Record) -> list[str]:
        if record["command"] != self.command:
            return [f"it was made by '{record['command']}'"]
        old, new = record["parameters"], json.loads(to_json(self.parameters))
        found = [
            f"{name} was {old.get(name)}, not {new.get(name)}"
            for name in old | new
            if old.get(name) != new.get(name)
        ]
        before, now = _checksums(record["inputs"]), _checksums(self.inputs)
        changed = [name for name in before | now if before.get(name) != now.get(name)]
        return found + [f"the input '{name}' differs" for name in changed]

    def key(self, generation: int, ignoring: Iterable[str]) -> str:
        """Names all that a result is computed from."""
        used = [
            sorted((name, value) for name, value in given.items() if name not in ignoring)
            for given in (self.parameters, _checksums(self.inputs))
        ]
        return digest([__version__, FORMAT_VERSION, self.command, generation, used])

    def record(self, chunk_scale: float, generation: int) -> Record:
        return {
            "format_version": FORMAT_VERSION,
            "command": self.command,
            "status": "running",
            "parameters": json.loads(to_json(self.parameters)),
            "inputs": self.inputs,
            "versions": {"motifdask": __version__} | _library_versions(),
            "chunk_scale": chunk_scale,
            "generation": generation,
            "outputs": [],
            "keys": {},
            "summary": "",
            "details": {},
            "notes": [],
            "stages": [],
        }


@cache
def _library_versions() -> dict[str, str]:
    from importlib.metadata import version

    return {name: version(name) for name in _LIBRARIES}


def digest(value: Any) -> str:
    return hashlib.sha256(to_json(value).encode()).hexdigest()[:16]


def is_current(record: Record) -> bool:
    """Whether this version's chunks may be mixed with the run's."""
    versions = record["format_version"], record["versions"]["motifdask"]
    return versions == (FORMAT_VERSION, __version__)


def refusal(folder: Folder, record: Record, differences: list[str]) -> OtherRunError:
    """Why only ``overwrite`` may go on from this record."""
    if is_current(record):
        held = f"another run: {'; '.join(differences)}"
    else:
        held = (
            f"a run of another release of motifdask ({record['versions']['motifdask']}, format "
            f"{record['format_version']}), whose results cannot be mixed with this one's"
        )
    return OtherRunError(
        f"{folder.url} holds {held}. Choose another folder, or pass --overwrite to replace it."
    )


def check_unused(folder: Folder, names: set[str], kind: str = "run") -> None:
    """Refuse a folder without a record that holds any of the names that would be written."""
    if foreign := sorted(names & set(folder.names())) + folder.work_files():
        raise RunError(
            f"{folder.url} holds {foreign[0]}, which belongs to no motifdask {kind} and could be "
            "replaced. Choose another folder."
        )


def check_space(folder: Folder, expected_bytes: float, replacing: bool) -> None:
    if folder.is_local and expected_bytes > (free := shutil.disk_usage(folder.url).free):
        kept = " The run that is there is kept until this one has finished." * replacing
        raise RunError(
            f"This run needs about {expected_bytes / 1e9:,.1f} GB, and {folder.url} has "
            f"{free / 1e9:,.1f} GB free.{kept} Choose another folder, or ask for less."
        )


def _checksums(inputs: dict[str, dict[str, str]]) -> dict[str, str]:
    return {name: entry["checksum"] for name, entry in inputs.items()}
