"""One attempt at a run: compute what its folder lacks, then make that the folder's run.

A finished run stays whole, and can be opened, until all that replaces it has been computed.
"""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from motifdask.core.lazy import task
from motifdask.errors import RunError
from motifdask.runs.checkpoint import MARKERS, Checkpoint, Checksums, within
from motifdask.runs.folder import SHARED, WORK, Folder, checksum_of
from motifdask.runs.progress import Progress
from motifdask.runs.record import Record, digest
from motifdask.runs.results import Intermediate, Result
from motifdask.runs.run import CHECKPOINTS, CHECKSUMS, RECORD, REPORT, Run, to_json
from motifdask.runs.scheduler import Scheduler

_STAGED = f"{WORK}/staged"
_CHECKED_AT_ONCE = 32
_CHECKED_HERE = 128  # So few local files are read sooner than tasks could start.


@dataclass
class _Stored:
    point: Checkpoint
    is_output: bool
    files: Checksums | None = None


class Attempt:
    """``record`` is the run that is wanted, and ``previous`` what the folder holds, if anything."""

    def __init__(
        self,
        folder: Folder,
        record: Record,
        previous: Record | None,
        scheduler: Scheduler,
        progress: Progress,
    ) -> None:
        self.folder, self.record, self._scheduler, self._progress = (
            folder,
            record,
            scheduler,
            progress,
        )
        self._previous = previous if previous and previous["status"] == "complete" else None
        # Only files that a record lists are ever replaced or deleted.
        self._owned: list[str] = list(previous["outputs"]) if previous else []
        self._stored: dict[str, _Stored] = {}
        self._finished = {name.removesuffix(".json") for name in folder.names(CHECKPOINTS)}
        self._begun = self._finished | {name.rpartition(".")[0] for name in folder.names(MARKERS)}
        self._staged = set(folder.names(_STAGED))
        folder.remove(SHARED)
        self._save_claims()

    @property
    def run(self) -> Run:
        return Run(self.folder, self.record, {n: one.point.path for n, one in self._stored.items()})

    def store(self, results: dict[str, tuple[Result, str]]) -> list[Any]:
        """Compute the missing chunks of results, each with its key, side by side."""
        started = time.perf_counter()
        points = {name: self._place(name, result, key) for name, (result, key) in results.items()}
        self._save_claims()
        tasks, n_chunks, unfinished = [], 0, {}
        for name, (result, _) in results.items():
            point = points[name]
            if (intact := self._examine(name, result)) is None:
                continue
            chunks = list(result.chunks())
            unfinished[name] = [file for file, *_ in chunks], intact
            n_chunks += len(chunks)
            tasks += [task(_store_chunk, point, *one) for one in chunks if one[0] not in intact]
        label = ", ".join(name.partition(".")[0] for name in results)
        if tasks:
            with self._progress.bar(label, n_chunks - len(tasks), n_chunks) as advance:
                self._scheduler.run_tasks(tasks, self.folder, advance)
        joins = []
        for name, (files, intact) in unfinished.items():
            point, result = points[name], results[name][0]
            found = _checksums(point, files, intact)
            if result.join and not self.folder.is_local:
                joins.append(task(_finish, result.join, point, found))
            else:
                self._stored[name].files = _finish(result.finish, point, found)
        if joins:
            self._scheduler.run_tasks(joins, self.folder, lambda: None)
        for name in unfinished:
            if self._stored[name].files is None:
                self._stored[name].files = points[name].finished()[1]
        seconds = round(time.perf_counter() - started, 3)
        stage = {"name": label, "chunks": n_chunks, "computed": len(tasks), "seconds": seconds}
        self.record["stages"].append(stage)
        return [result.stored(points[name]) for name, (result, _) in results.items()]

    def finish(self) -> Run:
        """Check the outputs, and put them in place of the earlier run's."""
        folder, record = self.folder, self.record
        outputs = {name: one for name, one in self._stored.items() if one.is_output}
        checksums: Checksums = {}
        checks = []
        for name, one in outputs.items():
            files = list((one.files or {}).items())
            checksums |= {within(name, file): crc for file, crc in files}
            firsts = range(0, len(files), _CHECKED_AT_ONCE)
            checks += [(name, one.point, files[at : at + _CHECKED_AT_ONCE]) for at in firsts]
        if folder.is_local and len(checksums) <= _CHECKED_HERE:
            for check in checks:
                _check(*check)
        else:
            self._scheduler.run_tasks([task(_check, *one) for one in checks], folder, lambda: None)
        listed = to_json(dict(sorted(checksums.items()))).encode()
        finished = to_json(record | {"status": "complete", "checksum": checksum_of(listed)})

        self._previous = None
        self._save_claims()
        # Matching against the listing means that no entry of run.json can reach outside the folder.
        for name in ({*self._owned, REPORT} - outputs.keys()) & set(folder.names()):
            folder.remove(name)
        for name, one in outputs.items():
            if one.point.path != name:
                folder.move(one.point.path, name)
        folder.write(CHECKSUMS, listed)
        folder.write(RECORD, finished.encode())
        keys = {one.point.key for one in self._stored.values()}
        for name in folder.names(CHECKPOINTS):
            if name.removesuffix(".json") not in keys:
                folder.remove(f"{CHECKPOINTS}/{name}")
        return Run(Folder(folder.url), json.loads(finished))

    def _place(self, name: str, result: Result, key: str) -> Checkpoint:
        if name in self._stored:
            raise ValueError(f"{name} is stored twice.")
        key, is_output = f"{key}-{name}", not isinstance(result, Intermediate)
        path = name if is_output else f"{CHECKPOINTS}/{key}"
        if is_output:
            if name not in self._owned and self.folder.exists(name):
                raise RunError(
                    f"{self.folder.path(name)} is not part of this run, and would be replaced. "
                    "Move it away and repeat the command."
                )
            previous = self._previous
            kept = previous and previous.get("keys", {}).get(name) == key and key in self._finished
            if (previous and not kept) or key in self._staged:
                path = f"{_STAGED}/{key}"
            self.record["outputs"].append(name)
            self.record["keys"][name] = key
        point = Checkpoint(
            self.folder, key, digest(result.layout), path, result.chunks_path(path, key)
        )
        self._stored[name] = _Stored(point, is_output)
        return point

    def _examine(self, name: str, result: Result) -> Checksums | None:
        """The chunks that earlier attempts left intact, or None if the result is whole."""
        point, intact = self._stored[name].point, {}
        if point.key in self._begun:
            layout, files = point.finished()
            claims = list(files.items())
            if layout and result.is_whole(point, layout, files):
                self._stored[name].files = files
                return None
            result.reopen(point)
            claims = claims if layout == point.layout and "" not in files else []
            intact = point.intact(point.chunks, claims + point.marked())
        if not intact and (point.key in self._begun or name in self._owned):
            point.folder.remove(point.chunks)
        return intact

    def _save_claims(self) -> None:
        if self._previous is None:
            owned = list(dict.fromkeys(self._owned + self.record["outputs"]))
            self.folder.write(RECORD, to_json(self.record | {"outputs": owned}, None).encode())


def _store_chunk(point: Checkpoint, file: str, encode: Callable[[Any], Any], value: Any) -> None:
    point.write_chunk(file, encode(value))


def _finish(step: Callable[..., Checksums], point: Checkpoint, chunks: Checksums) -> Checksums:
    point.finish(files := step(point, chunks))
    return files


def _check(name: str, point: Checkpoint, files: list[tuple[str, str]]) -> None:
    if point.intact(point.path, files) != dict(files):
        raise RunError(
            f"{point.folder.path(name)} was damaged during the run. "
            "Repeat the command to repair it."
        )


def _checksums(point: Checkpoint, files: list[str], intact: Checksums) -> Checksums:
    """Of chunks that have all been stored, in their order."""
    marked = point.marked() if files else []
    found = dict(marked)
    if len(found) < len(marked):
        found = point.intact(point.chunks, marked)
    found |= intact
    if not found.keys() >= set(files):
        raise RunError(f"{point.folder.url} lost a chunk. Repeat the command.")
    return {file: found[file] for file in files}
