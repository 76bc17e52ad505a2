"""Carry out one run of a study, in the client's process or whole on a worker."""

import ast
import inspect
import json
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from motifdask.commands import load_command
from motifdask.commands.recipe import execute, options_of
from motifdask.commands.run.plan import FILE_STEPS, Planned
from motifdask.core.lazy import task
from motifdask.errors import ClusterError, MotifdaskError, OtherRunError, Stopped
from motifdask.formats.catalog import DataSet, obtain
from motifdask.runs.folder import WORK, Folder
from motifdask.runs.run import Run, to_json
from motifdask.runs.scheduler import LocalScheduler, Scheduler

Outcome = dict[str, Any]
"""A run's summary, outputs and notes; or its status, failed, and the error."""

_ALWAYS_NEEDED = ("dask.array", "motifdask.runs.datasets", "motifdask.runs.tables")
_IMPORTING = threading.Lock()


def run_here(run: Planned, study: Folder, scheduler: Scheduler, options: dict[str, Any]) -> Outcome:
    """Read the input in this process, and hand the run's chunks to the scheduler's workers."""
    return _caught(lambda: _carry_out(_with_copies(run), study, scheduler, options))


def run_on_worker(
    run: Planned, study: Folder, scheduler: Scheduler, options: dict[str, Any]
) -> Outcome:
    """Make the whole run one task. Its worker must see the input at the same absolute paths."""

    def send() -> Outcome:
        file = f"{WORK}/{uuid.uuid4().hex}.tmp"
        whole = task(_whole_run, _with_absolute_paths(_with_copies(run)), study, options, file)
        scheduler.run_tasks([whole], study, lambda: None)
        return json.loads(study.read(file))

    return _caught(send)


def import_commands(commands: Iterable[str]) -> None:
    """Load what recipes import late. Threads that import a library together see it half loaded."""
    with _IMPORTING:
        for command in set(commands):
            source = ast.parse(inspect.getsource(import_module(f"motifdask.commands.{command}")))
            for name in _ALWAYS_NEEDED:
                import_module(name)
            for node in ast.walk(source):
                if isinstance(node, ast.ImportFrom) and node.module:
                    __import__(node.module, fromlist=[alias.name for alias in node.names])
            if find_spec(report := f"motifdask.report.{command}"):
                import_module(report)


class _StudyEnded(threading.Event):
    """A cluster cannot stop a task that has begun, so a whole run watches its study's lease."""

    def __init__(self, study: Folder) -> None:
        super().__init__()
        self._study = study

    def is_set(self) -> bool:
        return self._study.is_revoked


def _whole_run(run: Planned, study: Folder, options: dict[str, Any], file: str) -> None:
    if study.is_revoked:
        return
    import_commands([run.command])
    with suppress(Stopped):
        outcome = run_here(run, study, LocalScheduler("sync", stopping=_StudyEnded(study)), options)
        study.write(file, to_json(outcome).encode())


def _caught(work: Callable[[], Outcome]) -> Outcome:
    try:
        return work()
    except ClusterError:
        raise
    except Exception as error:  # Even a fault in motifdask costs only this data set.
        kind = "" if isinstance(error, MotifdaskError) else f"{type(error).__name__}: "
        return {"status": "failed", "error": f"{kind}{error}"}


def _carry_out(
    run: Planned, study: Folder, scheduler: Scheduler, options: dict[str, Any]
) -> Outcome:
    function = load_command(run.command)
    arguments = options | run.arguments | {"scheduler": scheduler, "quiet": True}
    notes: list[str] = []

    def into(out: Any) -> Any:
        own = options_of(function)(**arguments, out=out)
        return execute(function, own, keep_unchanged=True, notes=notes)

    if file := FILE_STEPS.get(run.command):
        with tempfile.TemporaryDirectory() as drafts:
            content = into(Path(drafts) / file).read_bytes()
        _store_file(study, run.output, content, options["overwrite"])
        return {"summary": f"Wrote {file}.", "outputs": [file], "notes": notes}
    if not isinstance(done := into(study.path(run.path)), Run):
        return {"summary": f"Wrote {run.path}.", "notes": notes}
    summary = done.summary.removeprefix(options["remark"]).strip()
    return {"summary": summary, "outputs": done.record["outputs"], "notes": done.notes}


def _store_file(study: Folder, name: str, content: bytes, overwrite: bool) -> None:
    stored = next(study.read_each([name]))
    if stored not in (None, content) and not overwrite:
        raise OtherRunError(
            f"{study.path(name)} has other content. Pass --overwrite to replace it."
        )
    if stored != content:
        study.write(name, content)


def _with_copies(run: Planned) -> Planned:
    return _changed(run, lambda _, one: str(obtain(one)) if isinstance(one, DataSet) else one)


def _with_absolute_paths(run: Planned) -> Planned:
    return _changed(run, lambda name, one: Folder.at(one).url if run.is_path(name, one) else one)


def _changed(run: Planned, change: Callable[[str, Any], Any]) -> Planned:
    arguments = {
        name: [change(name, one) for one in value]
        if isinstance(value, list)
        else change(name, value)
        for name, value in run.arguments.items()
    }
    return replace(run, arguments=arguments)
