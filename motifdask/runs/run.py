"""Read a stored run."""

from __future__ import annotations

import html
import io
import json
import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from motifdask.errors import InputError, RunError
from motifdask.runs.folder import Folder
from motifdask.runs.migrations import migrations_of
from motifdask.runs.progress import printable

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr
    import zarr

    from motifdask.core.motif_set import MotifSet

FORMAT_VERSION = 2
RECORD = "run.json"
CHECKSUMS = "checksums.json"
REPORT = "report.html"
CHECKPOINTS = ".checkpoints"
"""Kept in a finished run, so that a repair or a change of options redoes only what it must."""


@dataclass(frozen=True, repr=False)
class Run:
    """The results of one command, in a folder. A command or ``open_run`` gives one.

    Attributes
    ----------
    record
        The content of ``run.json``.

    Examples
    --------
    >>> import motifdask
    >>> run = motifdask.count(["GATAAG", "ACGT"], k=2, quiet=True)
    >>> run.tables, run.datasets
    (['sequences'], ['counts'])
    >>> run.table("sequences")["length"].tolist()
    [6, 4]
    """

    folder: Folder
    record: dict[str, Any]
    _places: dict[str, str] = field(default_factory=dict)  # Of outputs that are not yet in place.

    @property
    def path(self) -> str:
        """The folder's path or URL."""
        return self.folder.url

    @property
    def command(self) -> str:
        """The command that made the run."""
        return self.record["command"]

    @property
    def parameters(self) -> dict[str, Any]:
        """The options that shaped the results."""
        return self.record["parameters"]

    @property
    def notes(self) -> list[str]:
        """What the command remarked on its input."""
        return self.record["notes"]

    @property
    def details(self) -> dict[str, Any]:
        """Small facts about the result that belong in no table."""
        return self.record["details"]

    @property
    def summary(self) -> str:
        """What was found, in a few sentences."""
        return self.record["summary"]

    @property
    def tables(self) -> list[str]:
        """The names that ``table`` takes."""
        return self._outputs(".parquet")

    @property
    def datasets(self) -> list[str]:
        """The names that ``dataset`` takes."""
        return self._outputs(".zarr")

    @property
    def motifs(self) -> MotifSet:
        """What the run found, strongest first and with its table's columns, or its model's."""
        from motifdask.core.motif_set import MotifSet
        from motifdask.formats.motifs.stored import run_motifs

        motifs = run_motifs(self.path)
        return MotifSet(motifs, self.table("motifs")) if "motifs" in self.tables else motifs

    def table(self, name: str, **read_options: Any) -> pd.DataFrame:
        """``NAME.parquet`` in today's format. Options such as ``columns`` go to pandas."""
        import pandas as pd

        if not (migrations := migrations_of(name, self.record["format_version"])):
            return self.stored_table(name, **read_options)
        rows = self.stored_table(name)
        for migrate in migrations:
            rows = migrate(rows, self)
        # Read back as Parquet, the options act just as they do on a stored table.
        return pd.read_parquet(io.BytesIO(rows.to_parquet(index=False)), **read_options)

    def stored_table(self, name: str, **read_options: Any) -> pd.DataFrame:
        """As ``table``, but in the format in which it was stored."""
        self._require(name, self.tables, "table")
        return read_table(self.folder, self._place(f"{name}.parquet"), **read_options)

    def dataset(self, name: str, **open_options: Any) -> xr.Dataset:
        """``NAME.zarr``, labelled and lazy. Options such as ``chunks`` go to xarray."""
        import xarray as xr

        opened = xr.open_zarr(self._store(name), consolidated=False, zarr_format=3, **open_options)
        # xarray's idxmax and its like fail on NumPy's own strings.
        texts = {name: own for name, own in opened.coords.items() if own.dtype.kind == "T"}
        return opened.assign_coords({name: own.astype(object) for name, own in texts.items()})

    def array(self, dataset: str, variable: str) -> zarr.Array:
        """One array of a ``dataset``, without the time that xarray and its labels take to load."""
        import zarr

        return zarr.open_array(self._store(dataset), path=variable, mode="r", zarr_format=3)

    def _store(self, dataset: str) -> Any:
        self._require(dataset, self.datasets, "dataset")
        return self.folder.zarr_store(self._place(f"{dataset}.zarr"))

    def _place(self, file: str) -> str:
        return self._places.get(file, file)

    def _outputs(self, suffix: str) -> list[str]:
        names = self.record["outputs"]
        return sorted(name.removesuffix(suffix) for name in names if name.endswith(suffix))

    def _require(self, name: str, names: list[str], kind: str) -> None:
        if name not in names:
            raise InputError(
                f"{self.path} has no {kind} {name!r}; it has: {', '.join(names) or 'none'}."
            )

    def __fspath__(self) -> str:
        """Lets a run stand wherever the path of its folder does."""
        return self.path

    def _repr_html_(self) -> str:
        lines = [*self.summary.splitlines(), *(f"Note: {note}" for note in self.notes)]
        lines.append(f"Tables: {', '.join(self.tables) or 'none'}.")
        lines.append(f"Datasets: {', '.join(self.datasets) or 'none'}.")
        return as_html(f"motifdask {self.command} run at {self.path}", lines)

    def __repr__(self) -> str:
        outputs = ", ".join(self.record["outputs"])
        return f"<motifdask {self.command} run at {self.path}: {outputs}>\n{self.summary}"


def as_html(title: str, lines: list[str]) -> str:
    """For Jupyter."""
    heading, *lines = (html.escape(printable(line)) for line in (title, *lines))
    return f"<div><b>{heading}</b><br>{'<br>'.join(lines)}</div>"


def to_json(value: Any, indent: int | None = 1) -> str:
    import numpy as np

    return json.dumps(value, indent=indent, default=lambda other: np.asarray(other).tolist())


def read_table(folder: Folder, path: str, **read_options: Any) -> pd.DataFrame:
    """A Parquet file, or a folder of parts."""
    import pandas as pd
    import pyarrow as pa

    parts = []
    for part in folder.parts(path):
        # As bytes, the path need not be UTF-8.
        native = pa.OSFile(os.fsencode(folder.path(part))) if folder.is_local else None
        with native or folder.open(part) as stream:
            parts.append(pd.read_parquet(stream, **read_options))
    return pd.concat(parts, ignore_index=True) if len(parts) > 1 else parts[0]


def read_record(folder: Folder, name: str = RECORD) -> dict[str, Any] | None:
    """The folder's ``run.json`` or like record, or None if it has none."""
    try:
        record = json.loads(folder.read(name))
        version, _ = int(record["format_version"]), record["versions"]["motifdask"]
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (ValueError, KeyError, TypeError):
        raise RunError(
            f"{folder.path(name)} is damaged, or was not written by motifdask. "
            "Choose another folder, or delete this one yourself."
        ) from None
    if version > FORMAT_VERSION:
        raise RunError(f"{folder.url} was written by a newer motifdask. Upgrade to open it.")
    return record


def read_checksums(folder: Folder) -> dict[str, str]:
    """The checksum of each file of a finished run; empty if that list is lost."""
    try:
        return dict(json.loads(folder.read(CHECKSUMS)))
    except (FileNotFoundError, ValueError, TypeError):
        return {}


def damaged_files(folder: Folder, record: dict[str, Any], only: str = "") -> list[str]:
    """Results of a finished run that are missing or changed. The report can always be redrawn."""
    if folder.checksum(CHECKSUMS) != record["checksum"]:
        return [CHECKSUMS]
    stored = {name: crc for name, crc in read_checksums(folder).items() if name.startswith(only)}
    damaged = [name for name, crc in folder.checksums(stored).items() if crc != stored[name]]
    # A part that was added to a table would be read as some of its rows.
    in_parts = [name for name in record["outputs"] if name.startswith(only) and name not in stored]
    parts = (part for name in in_parts if name.endswith(".parquet") for part in folder.parts(name))
    return damaged or [part for part in parts if part not in stored]


def open_run(path: str | os.PathLike[str]) -> Run:
    """Open a finished run, after checking every stored file against its checksum.

    Raises
    ------
    RunError
        If the run is unfinished or damaged. The command that made it will finish or repair it.

    Examples
    --------
    >>> import motifdask
    >>> made = motifdask.count(["GATAAG"], k=2, out="counted", quiet=True)
    >>> open_run("counted").command
    'count'
    """
    return open_checked(Folder.at(path))


def open_checked(folder: Folder, only: str = "") -> Run:
    """As ``open_run``, checking just the files whose names start with ``only``."""
    record = read_record(folder)
    if record is None:
        raise RunError(f"{folder.url} is not a run folder: it has no {RECORD}.")
    remedy = f"Repeat the '{record['command']}' command that made it"
    if record["status"] != "complete":
        raise RunError(f"The run in {folder.url} is unfinished. {remedy} to finish it.")
    if damaged := damaged_files(folder, record, only):
        more = f" and {len(damaged) - 1} more" if len(damaged) > 1 else ""
        raise RunError(
            f"The run in {folder.url} is damaged: {damaged[0]}{more} changed or went missing. "
            f"{remedy} to repair it."
        )
    return Run(folder, record)
