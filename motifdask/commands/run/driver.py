"""Carry out a study's runs side by side.

Each run is driven by one dask task in this process. All of them share one set of workers.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from dask.delayed import Delayed, delayed

from motifdask import __version__
from motifdask.commands.options import RunOptions
from motifdask.commands.run.plan import Planned
from motifdask.commands.run.step import Outcome, import_commands, run_here, run_on_worker
from motifdask.errors import RunError
from motifdask.formats.catalog import DataSet
from motifdask.report.study import render_study
from motifdask.runs.folder import WORK, Folder
from motifdask.runs.progress import Progress
from motifdask.runs.record import check_unused
from motifdask.runs.run import FORMAT_VERSION, RECORD, read_record, to_json
from motifdask.runs.scheduler import LocalScheduler, Scheduler, connect, thread_pool
from motifdask.runs.study import INDEX, STUDY_RECORD, Entry, Study, label_of

MOST_AT_ONCE = 1000
_PASSED_ON = ("seed", "chunk_scale", "overwrite", "remark")


def run_study(
    planned: list[Planned],
    folder: Folder,
    title: str,
    options: RunOptions,
    whole_runs: bool,
    at_once: int | None,
) -> Study:
    """Raises ``RunError``, once the other runs and the index are done, if any run failed."""
    progress = Progress(options.quiet)
    shared = {name: getattr(options, name) for name in _PASSED_ON}
    sources = (source for run in planned for _, source in run.values())
    record: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "status": "running",
        "title": title,
        "remark": options.remark,
        "versions": {"motifdask": __version__},
        "credits": sorted({one.credit for one in sources if isinstance(one, DataSet)} - {""}),
        "runs": [],
    }
    study = Study(folder, record)
    import_commands(run.command for run in planned)
    with connect(options.scheduler, options.workers, progress) as scheduler, folder.locked():
        if read_record(folder, STUDY_RECORD) is None:
            check_unused(folder, {INDEX, RECORD}, "study")
        with folder.attempt() as held:
            scheduler.check_workers(held)
            held.write(STUDY_RECORD, to_json(record).encode())
            held.remove(INDEX)
            carry_out = run_on_worker if whole_runs else run_here
            driver = _Driver(
                partial(carry_out, study=held, scheduler=scheduler, options=shared), progress
            )
            usual = scheduler.useful_runs
            if whole_runs and usual > 1:  # Their drivers only wait.
                usual = MOST_AT_ONCE
            driver.drive_all(planned, held, scheduler, at_once or usual)
            record["runs"] = [driver.entries[run.path] for run in planned]
            record["status"] = "failed" if study.failures else "complete"
            held.write(INDEX, render_study(study).encode(errors="backslashreplace"))
            held.write(STUDY_RECORD, to_json(record).encode())
        folder.remove(WORK)
    if study.failures:
        lines = [f"  {label_of(entry)}: {entry['error']}" for entry in study.failures]
        head = f"{len(lines):,} of {len(planned):,} runs did not finish:"
        raise RunError("\n".join([head, *lines, f"The others are listed in {folder.path(INDEX)}"]))
    return study


@dataclass
class _Driver:
    carry_out: Callable[[Planned], Outcome]
    progress: Progress
    entries: dict[str, Entry] = field(default_factory=dict)

    def drive_all(
        self, planned: list[Planned], folder: Folder, scheduler: Scheduler, at_once: int
    ) -> None:
        tasks: dict[str, Delayed] = {}
        for run in planned:
            earlier = (tasks[need] for need in run.needs)
            tasks[run.path] = delayed(lambda *_, run=run: self._drive(run))(*earlier)
        with (
            thread_pool(at_once) as threads,
            self.progress.bar("study", 0, len(tasks), "run") as advance,
        ):
            try:
                LocalScheduler("threads", threads).run_tasks(list(tasks.values()), folder, advance)
            except BaseException as error:
                scheduler.stopping.set()
                folder.revoke()
                if isinstance(error, Exception):  # Let the other runs give up their locks.
                    threads.shutdown()
                raise

    def _drive(self, run: Planned) -> None:
        entry: Entry = {"step": run.step, "dataset": run.member.name, "command": run.command}
        entry |= {"path": run.path, "status": "complete", "summary": "", "error": "", "outputs": []}
        earlier = (self.entries[need] for need in run.needs)
        if lost := next((one for one in earlier if one["status"] != "complete"), None):
            entry |= {"status": "skipped", "error": f"It needs {label_of(lost)}."}
        else:
            entry |= self.carry_out(run)
        lines = [f"Note: {note}" for note in dict.fromkeys(entry.pop("notes", []))]
        lines.append(f"{entry['status']}. {entry['error']}".strip())
        self.entries[run.path] = entry
        self.progress.say("\n".join(f"{label_of(entry)}: {line}" for line in lines))
