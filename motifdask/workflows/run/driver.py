"""Carry out a study's runs side by side.

Each run is driven by one dask task in this process, which reads the run's input and hands its
chunks to the workers that all runs share.
"""

import inspect
import pkgutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from dask.delayed import Delayed, delayed

from motifdask import __version__
from motifdask.engine.folder import WORK, Folder
from motifdask.engine.job import to_json
from motifdask.engine.lifecycle import locked
from motifdask.engine.progress import Progress
from motifdask.engine.run import FORMAT_VERSION, RECORD
from motifdask.engine.scheduler import Scheduler, connect
from motifdask.engine.study import INDEX, STUDY_RECORD, Entry, Study, label_of, read_study_record
from motifdask.errors import ClusterError, MotifdaskError, OtherRunError, RunError
from motifdask.formats.catalog import DataSet, obtain
from motifdask.reporting.study import render_study
from motifdask.workflows.common import RunOptions
from motifdask.workflows.run.plan import FILE_STEPS, Planned, step_function

_PASSED_ON = ("seed", "chunk_scale")


def run_study(
    planned: list[Planned],
    folder: Folder,
    title: str,
    remark: str,
    at_once: int | None,
    options: RunOptions,
) -> Study:
    """Raises ``RunError``, once the other runs and the index are done, if any run failed."""
    progress = Progress(options.get("quiet", False))
    record: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "status": "running",
        "title": title,
        "remark": remark,
        "motifdask": __version__,
        "credits": _credits(planned),
        "runs": [],
    }
    _import_commands({run.command for run in planned})
    with connect(options.get("scheduler"), options.get("workers")) as scheduler, locked(folder):
        _check_folder(folder)
        folder.write(STUDY_RECORD, to_json(record).encode())
        folder.remove(INDEX)
        with folder.attempt() as held:
            scheduler.check_workers(held, progress)
        shared = {name: value for name, value in options.items() if name in _PASSED_ON}
        shared |= {"remark": remark, "scheduler": scheduler, "quiet": True}
        driver = _Driver(folder, shared, options.get("overwrite", False), progress, {})
        _drive_all(driver, planned, scheduler, at_once or scheduler.useful_runs)

        record["runs"] = [driver.entries[run.path] for run in planned]
        study = Study(folder, record)
        record["status"] = "failed" if study.failures else "complete"
        folder.write(INDEX, render_study(study).encode())
        folder.write(STUDY_RECORD, to_json(record).encode())
        folder.remove(WORK)
    if study.failures:
        lines = [f"  {label_of(entry)}: {entry['error']}" for entry in study.failures]
        head = f"{len(lines):,} of {len(planned):,} runs did not finish:"
        raise RunError("\n".join([head, *lines, f"The others are listed in {folder.path(INDEX)}"]))
    return study


@dataclass
class _Driver:
    folder: Folder
    options: dict[str, Any]
    overwrite: bool
    progress: Progress
    entries: dict[str, Entry]

    def drive(self, run: Planned) -> None:
        entry = {"step": run.step, "dataset": run.member.name, "command": run.command}
        entry |= {"path": run.path, "status": "complete", "summary": "", "error": "", "outputs": []}
        lost = [need for need in map(self.entries.get, run.needs) if need["status"] != "complete"]
        notes: list[str] = []
        if lost:
            entry |= {"status": "skipped", "error": f"It needs {label_of(lost[0])}."}
        else:
            try:
                entry |= self._carry_out(run, notes)
            except ClusterError:
                raise
            except Exception as error:  # Even a fault in motifdask costs only this data set.
                kind = "" if isinstance(error, MotifdaskError) else f"{type(error).__name__}: "
                entry |= {"status": "failed", "error": f"{kind}{error}"}
        self.entries[run.path] = entry
        lines = [*(f"Note: {note}" for note in notes), f"{entry['status']}. {entry['error']}"]
        self.progress.say("\n".join(f"{label_of(entry)}: {line.strip()}" for line in lines))

    def _carry_out(self, run: Planned, notes: list[str]) -> Entry:
        arguments = self.options | {name: _local(value) for name, value in run.arguments.items()}
        function = step_function(run.command)
        parameters = inspect.signature(function).parameters.values()
        first = [
            arguments.pop(p.name, p.default) for p in parameters if p.kind is p.POSITIONAL_ONLY
        ]

        def call(out: str | Path, overwrite: bool = False) -> Any:
            return function(*first, out=out, overwrite=overwrite, **arguments)

        if run.command in FILE_STEPS:
            self._store_file(run.output, call)
            file = FILE_STEPS[run.command]
            return {"summary": f"Wrote {file}.", "outputs": [file]}
        try:
            done = call(self.folder.path(run.path))
        except OtherRunError:
            if not self.overwrite:
                raise
            done = call(self.folder.path(run.path), overwrite=True)
        notes += done.notes
        summary = done.summary.removeprefix(self.options["remark"]).strip()
        return {"summary": summary, "outputs": done.record["outputs"]}

    def _store_file(self, name: str, write: Callable[[Path], Any]) -> None:
        with tempfile.TemporaryDirectory() as drafts:
            content = write(Path(drafts) / Path(name).name).read_bytes()
        stored = next(self.folder.read_each([name]))
        if stored not in (None, content) and not self.overwrite:
            raise OtherRunError(
                f"{self.folder.path(name)} has other content. Pass --overwrite to replace it."
            )
        if stored != content:
            self.folder.write(name, content)


def _drive_all(driver: _Driver, planned: list[Planned], scheduler: Scheduler, at_once: int) -> None:
    def step(run: Planned) -> Callable[..., None]:
        return lambda *_: driver.drive(run)

    tasks: dict[str, Delayed] = {}
    for run in planned:
        tasks[run.path] = delayed(step(run))(*(tasks[need] for need in run.needs))
    with (
        connect("threads", at_once) as drivers,
        driver.progress.bar("study", 0, len(tasks), "run") as advance,
    ):
        try:
            drivers.run_tasks(list(tasks.values()), driver.folder, advance)
        except BaseException:
            scheduler.stopping.set()
            raise


def _local(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_local, value))
    return str(obtain(value)) if isinstance(value, DataSet) else value


def _credits(planned: list[Planned]) -> list[str]:
    values = (value for run in planned for value in run.arguments.values())
    sources = (one for value in values for one in (value if isinstance(value, list) else [value]))
    return sorted({one.credit for one in sources if isinstance(one, DataSet) and one.credit})


def _check_folder(folder: Folder) -> None:
    if read_study_record(folder) is None:
        foreign = sorted({INDEX, RECORD} & set(folder.names()))
        foreign += [f"{WORK}/{name}" for name in folder.names(WORK) if not name.endswith(".tmp")]
        if foreign:
            raise RunError(
                f"{folder.url} holds {foreign[0]}, which belongs to no motifdask study. "
                "Choose another folder."
            )


def _import_commands(commands: set[str]) -> None:
    """Threads that import one library at the same time can see it half loaded."""
    for command in commands - FILE_STEPS.keys():
        package = import_module(f"motifdask.workflows.{command}")
        for module in pkgutil.iter_modules(package.__path__):
            import_module(f"{package.__name__}.{module.name}")
        import_module(f"motifdask.reporting.{command}")
