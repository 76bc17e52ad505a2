"""Read a study: the runs of one pipeline, in one folder."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from motifdask.errors import InputError, RunError, listing
from motifdask.notes import note
from motifdask.runs.folder import Folder
from motifdask.runs.migrations import migrations_of
from motifdask.runs.run import Run, as_html, open_checked, read_record, read_table

if TYPE_CHECKING:
    import dask.dataframe as dd
    import pandas as pd

STUDY_RECORD = "study.json"
INDEX = "index.html"
_SUMMARIES_SHOWN = 10

Entry = dict[str, Any]
"""One run: its step, dataset, command, path, status, summary, error and outputs."""


@dataclass(frozen=True, repr=False)
class Study:
    """The runs of a pipeline, whose tables can be read as one. ``open_study`` gives one.

    Attributes
    ----------
    record
        The content of ``study.json``.
    """

    folder: Folder
    record: dict[str, Any]

    @property
    def path(self) -> str:
        """The folder's path or URL."""
        return self.folder.url

    @property
    def runs(self) -> pd.DataFrame:
        """A row for each run. Its ``status`` is complete, failed, or skipped after a failure."""
        import pandas as pd

        return pd.DataFrame(self.record["runs"]).drop(columns="outputs")

    @property
    def failures(self) -> list[Entry]:
        """The runs that failed or were skipped, each with its ``error``."""
        return [entry for entry in self.record["runs"] if entry["status"] != "complete"]

    @property
    def summary(self) -> str:
        """How many runs are complete and, in a small study, what each found."""
        entries = self.record["runs"]
        done = [entry for entry in entries if entry["status"] == "complete"]
        lines = [self.record["remark"], f"{len(done):,} of {len(entries):,} runs are complete."]
        if len(entries) <= _SUMMARIES_SHOWN:
            lines += [f"\n[{label_of(entry)}]\n{entry['summary']}" for entry in done]
        return "\n".join(filter(None, lines))

    def run(self, step: str, dataset: str = "") -> Run:
        """One of the runs, as ``open_run`` gives it."""
        entries = self._entries(step)
        for entry in entries:
            if entry["dataset"] == dataset and entry["status"] == "complete":
                return self.open(entry)
            if entry["dataset"] == dataset:
                raise RunError(f"{label_of(entry)} has no results: {entry['error']}")
        names = listing(repr(entry["dataset"]) for entry in entries)
        raise InputError(f"Step {step} has no data set {dataset!r}; it has {names}.")

    def table(
        self, name: str, step: str | None = None, *, lazy: bool = False, **read_options: Any
    ) -> pd.DataFrame | dd.DataFrame:
        """The table ``name`` of every run that has it, with ``step`` and ``dataset`` columns.

        With ``lazy`` it is a dask DataFrame with a partition for each stored file. Options such as
        ``columns`` and ``filters`` go to pandas. Each file is first checked against its checksum.
        """
        import pandas as pd

        file = f"{name}.parquet"
        entries = [entry for entry in self._entries(step) if file in entry["outputs"]]
        if not entries:
            stored = {output for entry in self._entries(step) for output in entry["outputs"]}
            names = sorted(one.removesuffix(".parquet") for one in stored if ".parquet" in one)
            raise InputError(f"No run has a table {name!r}; they have: {listing(names, 40)}.")
        if name == "hits":  # Beside a scan, discover's own sites must be asked for by step.
            entries = [entry for entry in entries if entry["command"] == "scan"] or entries
        steps = dict.fromkeys(entry["step"] for entry in entries)
        commands = {entry["command"] for entry in entries}
        missing = [
            label_of(entry)
            for entry in self.failures
            if entry["command"] in commands and step in (None, entry["step"])
        ]
        if missing:
            note(f"Runs that failed are left out: {listing(missing)}.")

        runs = [(self.open(entry, file), entry["step"], entry["dataset"]) for entry in entries]
        parts = [_Part(*run, name, part) for run in runs for part in _files(run[0], name)]
        samples = {part.step: part for part in parts}.values()
        if len(samples) > 1 and len({tuple(part.column_names()) for part in samples}) > 1:
            raise InputError(
                f"The steps {listing(steps)} have different tables called {name!r}. Pass step=."
            )
        if lazy:
            import dask.dataframe as dd

            return dd.from_map(_Part.read, parts, options=read_options)
        return pd.concat([part.read(read_options) for part in parts], ignore_index=True)

    def folder_of(self, entry: Entry) -> Folder:
        return Folder(self.folder.path(entry["path"]))

    def open(self, entry: Entry, only: str = "") -> Run:
        """The entry's run, after checking its files whose names start with ``only``."""
        return open_checked(self.folder_of(entry), only)

    def _entries(self, step: str | None) -> list[Entry]:
        steps = dict.fromkeys(entry["step"] for entry in self.record["runs"])
        if step is not None and step not in steps:
            raise InputError(f"The study has no step {step!r}; it has {listing(steps, 20)}.")
        return [entry for entry in self.record["runs"] if step in (None, entry["step"])]

    def _repr_html_(self) -> str:
        return as_html(f"motifdask study at {self.path}", self.summary.splitlines())

    def __repr__(self) -> str:
        return f"{self.summary}\n\nIndex: {self.folder.path(INDEX)}"


def _files(run: Run, table: str) -> list[str] | list[None]:
    """None stands for the whole table, which a migration needs."""
    if migrations_of(table, run.record["format_version"]):
        return [None]
    return run.folder.parts(f"{table}.parquet")


@dataclass(frozen=True)
class _Part:
    run: Run
    step: str
    dataset: str
    table: str
    file: str | None

    def column_names(self) -> list[str]:
        import pyarrow.parquet as pq

        if self.file is None:
            return list(self.run.table(self.table))
        with self.run.folder.open(self.file) as stream:
            return pq.read_schema(stream).names

    def read(self, options: dict[str, Any]) -> pd.DataFrame:
        import pandas as pd

        if self.file is None:
            rows = self.run.table(self.table, **options)
        else:
            rows = read_table(self.run.folder, self.file, **options)
        rows.insert(0, "step", pd.Series(self.step, rows.index, "str"))
        rows.insert(1, "dataset", pd.Series(self.dataset, rows.index, "str"))
        return rows


def label_of(entry: Entry) -> str:
    return " ".join(filter(None, (entry["step"], entry["dataset"])))


def open_study(path: str | os.PathLike[str]) -> Study:
    """Open the folder that ``motifdask run`` wrote, even if some of its runs failed.

    Raises
    ------
    RunError
        If the study is still running or was interrupted.

    Examples
    --------
    >>> import motifdask, pathlib
    >>> _ = pathlib.Path("liver.fa").write_text(">peak1\\nGATAAG\\n")
    >>> steps = "[steps.count]\\neach = '*.fa'\\nsequences = '{file}'"
    >>> _ = pathlib.Path("study.toml").write_text(steps)
    >>> _ = motifdask.run("study.toml", out="study", quiet=True)
    >>> open_study("study").table("sequences", columns=["id", "length"])
        step dataset     id  length
    0  count   liver  peak1       6
    """
    folder = Folder.at(path)
    record = read_record(folder, STUDY_RECORD)
    if record is None:
        raise RunError(f"{folder.url} is not a study folder: it has no {STUDY_RECORD}.")
    if record["status"] == "running":
        raise RunError(f"The study in {folder.url} is unfinished. Repeat 'motifdask run'.")
    return Study(folder, record)
