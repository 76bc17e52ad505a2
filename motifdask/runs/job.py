"""What a command's recipe uses to identify its run and to store its results."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Protocol

from motifdask.core.schemas import ArraySchema, TableSchema
from motifdask.core.workers import reading_on
from motifdask.errors import InputError
from motifdask.notes import collected
from motifdask.runs.folder import LOCK, SHARED, WORK, Folder
from motifdask.runs.progress import Progress
from motifdask.runs.protection import RESERVED, check_inputs_outside, check_side_file, result_names
from motifdask.runs.record import Request, check_space, check_unused, is_current, refusal
from motifdask.runs.run import RECORD, Run, damaged_files, read_record

if TYPE_CHECKING:
    from motifdask.runs.attempt import Attempt
    from motifdask.runs.packed import Packer, PiecePacker
    from motifdask.runs.results import Result
    from motifdask.runs.scheduler import Scheduler

Target = TableSchema | ArraySchema | str


class Settings(Protocol):
    """What a job needs of a command's options."""

    scheduler: Any
    workers: int | None
    chunk_scale: float | None
    overwrite: bool
    quiet: bool

    def parameters(self) -> dict[str, Any]: ...

    def sources(self, *, lookups: bool = True) -> dict[str, Any]: ...

    def input_paths(self) -> list[Any]: ...


class AlreadyFinished(BaseException):
    """Ends a recipe whose run is found finished and intact."""

    def __init__(self, run: Run) -> None:
        self.run = run


@dataclass
class Job:
    """A run in the making. Read and check all input, ``begin``, and then ``store`` results.

    Attributes
    ----------
    details
        Put small JSON facts here for the report; they come back as ``Run.details``.
    """

    command: str
    options: Settings
    folder: Folder
    cleanup: ExitStack
    keep_unchanged: bool = False
    details: dict[str, Any] = field(default_factory=dict)
    exports: list[tuple[Any, Callable[[Run, BinaryIO], None]]] = field(default_factory=list)
    _attempt: Attempt = field(init=False)
    _waiting: list[Packer | PiecePacker] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._progress = Progress(self.options.quiet)
        self.cleanup.enter_context(reading_on(lambda: self.scheduler))

    @cached_property
    def scheduler(self) -> Scheduler:
        """Reached when first needed: to read a large input, or else to begin."""
        from motifdask.runs.scheduler import connect

        options = self.options
        return self.cleanup.enter_context(
            connect(options.scheduler, options.workers, self._progress)
        )

    @property
    def run(self) -> Run:
        """What has been stored so far."""
        return self._attempt.run

    def pack(self, sequences: Any) -> Any:
        """Move sequences to the run folder, from which workers read the rows that they need.

        ``Sequences``, ``Pieces`` or an iterator of them give ``PackedSequences``. A
        ``SequenceSet``, or an iterator of them, gives one set whose ``sequences`` are packed. No
        more than one batch is in memory at a time. Either all batches are in ``Pieces``, or none.
        """
        from motifdask.core.pieces import Pieces
        from motifdask.core.sequence_set import SequenceSet
        from motifdask.core.sequences import Sequences
        from motifdask.runs.packed import packer_for

        rows = []

        def bases(batch: Any) -> Any:
            if isinstance(batch, SequenceSet):
                rows.append(batch.without_bases())
                return batch.sequences
            return batch

        alone = isinstance(sequences, SequenceSet | Sequences | Pieces)
        packer = packer_for(map(bases, [sequences] if alone else sequences), self.folder)
        self.cleanup.callback(packer.close)
        self._waiting.append(packer)
        packed: Any = packer.packed
        return replace(SequenceSet.concatenate(rows), sequences=packed) if rows else packed

    def export(self, path: Any, write: Callable[[Run, BinaryIO], None]) -> None:
        """Have ``write(run, stream)`` fill a file beside the finished run, unless ``path`` is None.

        Call this before ``begin``. A path that would replace an input or a run's file is refused.
        """
        if path is None:
            return
        check_side_file(path, self.options.input_paths(), self.folder.url)
        # Beside a run that is being repeated, the file may be that run's own export.
        may_exist = self.options.overwrite or self.folder.exists(RECORD)
        if Path(path).expanduser().exists() and not may_exist:
            raise InputError(f"{path} exists already. Choose another name, or pass --overwrite.")
        self.exports.append((path, write))

    def begin(self, *, expected_bytes: Any = 0, **inputs: Any) -> None:
        """Start, resume, repair or replace the run. Until now, its folder is untouched.

        Parameters
        ----------
        expected_bytes
            Roughly the size of the results. A run that would not fit is refused.
        inputs
            What was read from each input, by the name of its option: a value, a tuple of values or
            a ``fingerprint``. With the options, these identify the run. None says that an input
            acts only through the others.
        """
        from motifdask.core.lazy import chunk_scale
        from motifdask.runs.attempt import Attempt
        from motifdask.runs.values import forget_loaded

        options, folder, enter = self.options, self.folder, self.cleanup.enter_context
        self._request = request = Request(
            self.command, options.parameters(), self._identify(inputs)
        )
        scheduler = self.scheduler
        enter(folder.locked())
        previous = read_record(folder)
        scale, generation = self._go_on_from(previous, expected_bytes)
        held = enter(folder.attempt())
        scheduler.check_workers(held)
        enter(chunk_scale(scale))
        self.cleanup.callback(forget_loaded)
        record = request.record(scale, generation) | {"details": self.details}
        self._attempt = Attempt(held, record, previous, scheduler, self._progress)
        self._say_notes()

    def store(
        self,
        results: Mapping[Any, Any],
        ignoring: Collection[str] | Mapping[Any, Collection[str]] = (),
    ) -> list[Any]:
        """Compute and store results side by side, skipping each chunk that is already stored.

        Parameters
        ----------
        results
            ====================  ===========================================  ==================
            under                 the value                                    comes back as
            ====================  ===========================================  ==================
            an ``ArraySchema``    an xarray Dataset                            a lazy Dataset
            a ``TableSchema``     rows, a task or a list of tasks              a ``Handle``
            a ``TableSchema``     a dask DataFrame                             a dask DataFrame
            a file name           bytes                                        a ``Handle``
            any other name        a task, or a value that many tasks need      a ``Handle``
            any other name        a list of tasks                              a list of handles
            any other name        a dask array or DataFrame                    the like
            ====================  ===========================================  ==================
        ignoring
            The options and inputs that these results do not depend on, for all or for each. When
            only those change, ``overwrite`` keeps the results.

        Returns
        -------
        list
            Each result in turn, to be read from the folder.
        """
        from motifdask.core.lazy import Handle
        from motifdask.runs import values

        self._say_notes()
        folder, generation = self._attempt.folder, self._attempt.record["generation"]
        while self._waiting:
            self._waiting.pop().save(folder)
        stored: dict[str, Any] = {}
        keyed = {}
        for target, value in results.items():
            name = target if isinstance(target, str) else target.file
            if result := _result(target, value):
                ignored = ignoring.get(target, ()) if isinstance(ignoring, Mapping) else ignoring
                keyed[name] = result, self._request.key(generation, self._known(ignored))
                stored[name] = None
            else:
                file = f"{SHARED}/{name}-{uuid.uuid4().hex}.npz"
                folder.write(file, values.encode(value))
                stored[name] = Handle(partial(values.load, folder, file))
        if keyed:
            stored |= zip(keyed, self._attempt.store(keyed), strict=True)
        return list(stored.values())

    def finish(self, summary: str) -> Run:
        self._say_notes()
        self._attempt.record["summary"] = summary
        return self._attempt.finish()

    def _identify(self, inputs: dict[str, Any]) -> dict[str, dict[str, str]]:
        from motifdask.runs.values import fingerprint

        if forgotten := self.options.sources(lookups=False).keys() - inputs.keys():
            raise TypeError(f"begin() needs the content of {', '.join(sorted(forgotten))}.")
        sources, found = self.options.sources(), {}
        for name, content in inputs.items():
            if isinstance(content, dict) and content.keys() == {"source", "checksum"}:
                found[name] = content
            elif content is not None:
                parts = content if type(content) is tuple else (content,)
                found[name] = fingerprint(sources.get(name), *parts)
        return found

    def _go_on_from(self, previous: Any, expected_bytes: float) -> tuple[float, int]:
        """Make every check of the folder. Returns the run's chunk scale and generation."""
        options, folder = self.options, self.folder
        if previous is None:
            check_unused(folder, result_names() | RESERVED - {LOCK, WORK})
            check_space(folder, expected_bytes, replacing=False)
            return options.chunk_scale or 1.0, 0
        check_inputs_outside(folder, previous["outputs"], options.input_paths())
        differences = self._request.differences(previous)
        finished, generation = previous["status"] == "complete", previous.get("generation", 0)
        afresh = finished and not differences and options.overwrite and not self.keep_unchanged
        if finished and not differences and not afresh:
            if not (damaged := damaged_files(folder, previous)):
                self._progress.say(f"{folder.url} is finished and intact.")
                raise AlreadyFinished(Run(folder, previous))
            if is_current(previous):
                self._progress.say(
                    f"Repairing {len(damaged)} damaged file(s), such as {damaged[0]}."
                )
        if is_current(previous) and not differences and not afresh:
            return options.chunk_scale or previous["chunk_scale"], generation
        if not options.overwrite:
            raise refusal(folder, previous, differences)
        check_space(folder, expected_bytes - folder.work_bytes(), replacing=finished)
        # To overwrite the very same run is to ask for all of it again, which new keys bring about.
        return options.chunk_scale or 1.0, generation + afresh

    def _known(self, names: Collection[str]) -> Collection[str]:
        if unknown := [
            n for n in names if not hasattr(self.options, n) and n not in self._request.inputs
        ]:
            raise TypeError(f"{self.command} has no option or input {unknown[0]!r} to ignore.")
        return names

    def _say_notes(self) -> None:
        notes = self._attempt.record["notes"]
        for text in collected():
            if text not in notes:
                notes.append(text)
                self._progress.say(f"Note: {text}")


def _result(target: Target, value: Any) -> Result | None:
    """None for a value in memory, which is there to be read by tasks and needs no checkpoint."""
    from motifdask.core.lazy import Handle
    from motifdask.runs.results import File, Intermediate, is_lazy

    if isinstance(target, ArraySchema):
        from motifdask.runs.datasets import Dataset

        return Dataset(target, value)
    if isinstance(target, TableSchema):
        from motifdask.runs.tables import SmallTable, Table

        in_parts = is_lazy(value) or isinstance(value, list | Handle)
        return (Table if in_parts else SmallTable)(target, value)
    if isinstance(value, bytes):
        return File(value)
    return Intermediate(value) if is_lazy(value) else None
