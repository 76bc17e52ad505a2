"""Check a pipeline against the commands' options, and list its runs."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from motifdask.commands import COMMANDS, load_command
from motifdask.commands.option_fields import REQUIRED, Field, checked, fields_of
from motifdask.commands.recipe import options_of
from motifdask.commands.run.datasets import CATALOGUED, Member, list_members
from motifdask.errors import InputError, did_you_mean, listing
from motifdask.formats.catalog import DataSet, read_catalog
from motifdask.formats.pipeline import Pipeline, Step
from motifdask.runs.folder import Folder
from motifdask.runs.protection import real_path
from motifdask.runs.study import INDEX, STUDY_RECORD

EARLIER = "step:"
# These steps write one file instead of a run.
FILE_STEPS = {
    "promoters": "promoters.fa",
    "simulate": "simulated_peaks.fa",
    "assay": "simulated_signal.csv",
}
_STEP_COMMANDS = sorted({*COMMANDS, *FILE_STEPS} - {"run", "demo", "report"})
_SET_BY_THE_STUDY = ("out", "scheduler", "workers", "overwrite", "quiet")
MOST_RUNS = 100_000


@dataclass(frozen=True)
class Planned:
    """One run. ``path`` is its folder within the study, and ``needs`` are those of earlier runs."""

    step: str
    member: Member
    command: str
    path: str
    arguments: dict[str, Any]
    needs: tuple[str, ...] = ()

    @property
    def output(self) -> str:
        """What ``step:NAME`` stands for."""
        file = FILE_STEPS.get(self.command)
        return f"{self.path}/{file}" if file else self.path

    def values(self) -> Iterator[tuple[str, Any]]:
        """Each option with its value, or with each value of its list."""
        for name, value in self.arguments.items():
            yield from ((name, one) for one in (value if isinstance(value, list) else [value]))

    def is_path(self, option: str, value: Any) -> bool:
        role = step_fields(self.command)[option].role
        if not isinstance(value, str) or role is None:
            return False
        return role != "file or name" or Path(value).expanduser().exists()

    def is_output(self, option: str) -> bool:
        return step_fields(self.command)[option].role == "output"

    def files_written(self) -> list[Any]:
        """Those that its options name, beside its own folder."""
        return [value for name, value in self.values() if self.is_output(name)]

    def inputs(self, study: Folder) -> list[str | DataSet]:
        """The files that it reads, other than those of earlier runs."""
        earlier = tuple(map(study.path, self.needs))
        return [
            one
            for name, one in self.values()
            if isinstance(one, DataSet)
            or (self.is_path(name, one) and not (self.is_output(name) or one.startswith(earlier)))
        ]


def step_fields(command: str) -> dict[str, Field]:
    return fields_of(options_of(load_command(command)))


def plan_runs(pipeline: Pipeline, source: str, study: Folder) -> list[Planned]:
    planner = _Planner(pipeline, study)
    for name, step in pipeline.steps.items():
        with _located(f"{source}, step {name}"):
            planner.add(name, step)
    planned = [run for runs in planner.runs.values() for run in runs.values()]
    with _located(source):
        _refuse_shared_targets(planned)
        _refuse_replacing_inputs(planned, source, study)
    return planned


class _Planner:
    def __init__(self, pipeline: Pipeline, study: Folder) -> None:
        self.catalog, self.study = read_catalog(pipeline.catalog), study
        self.outputs = tuple(study.path(f"{step}/") for step in pipeline.steps)
        self.runs: dict[str, dict[str, Planned]] = {}

    def add(self, name: str, step: Step) -> None:
        command = step.command or name
        if command not in _STEP_COMMANDS:
            raise InputError(
                f"command must be one of {', '.join(_STEP_COMMANDS)}; got {command!r}."
            )
        shared = _underscored(step.model_extra or {})
        runs, members = {}, self._members(step.each, shared)
        if (total := sum(map(len, self.runs.values())) + len(members)) > MOST_RUNS:
            raise InputError(
                f"this makes {total:,} runs; the limit is {MOST_RUNS:,}. Split the pipeline."
            )
        for member in members:
            if member.name in runs:
                raise InputError(f"two data sets are called {member.name!r}.")
            path = f"{name}/{member.folder_name}".rstrip("/")
            given = shared | _underscored(member.options)
            run = Planned(name, member, command, path, _checked(command, given))
            runs[member.name] = self._resolved(run)
        self.runs[name] = runs

    def _members(self, each: Any, options: dict[str, Any]) -> list[Member]:
        """A step without ``each`` has the data sets of the steps whose output it uses."""
        if each is not None and not str(each).startswith(EARLIER):
            return list_members(each, self.catalog, self.outputs)
        for text in _texts([each, *options.values()]):
            if text.startswith(EARLIER) and "" not in (earlier := self._earlier(text)[0]):
                return [replace(run.member, options={}) for run in earlier.values()]
        return [Member()]

    def _earlier(self, reference: str) -> tuple[dict[str, Planned], str]:
        """The runs of the step that ``step:NAME[/FILE]`` names, and the ``/FILE``."""
        step, slash, file = reference.removeprefix(EARLIER).partition("/")
        if step not in self.runs:
            raise InputError(f"no earlier step is called {step!r}.{did_you_mean(step, self.runs)}")
        return self.runs[step], slash + file

    def _resolved(self, run: Planned) -> Planned:
        needs: list[str] = []
        values = {
            "name": run.member.name or None,
            "file": run.member.file,
            "out": self.study.path(run.path),
        }

        def filled(found: re.Match[str]) -> str:
            if not isinstance(value := values[found[1]], str):
                raise InputError(f"{found[0]} has no value here; see the step's 'each'.")
            return value

        def resolve(value: Any) -> Any:
            if isinstance(value, list):
                return list(map(resolve, value))
            if not isinstance(value, str):
                return value
            if value == "{file}" and run.member.file:
                return run.member.file
            if value.startswith(EARLIER):
                runs, file = self._earlier(value)
                earlier = runs.get(run.member.name) or runs.get("")
                if earlier is None:
                    raise InputError(f"{value} has no data set {run.member.name!r}.")
                needs.append(earlier.path)
                return self.study.path(earlier.path + file if file else earlier.output)
            # One pass, and a prefix counts only as written: a data set's name stays text.
            text = re.sub(r"\{(name|file|out)\}", filled, value)
            if value.startswith(CATALOGUED):
                if (key := text.removeprefix(CATALOGUED)) not in self.catalog:
                    raise InputError(
                        f"the catalog has no {key!r}.{did_you_mean(key, self.catalog)}"
                    )
                return self.catalog[key]
            return text

        arguments = {name: resolve(value) for name, value in run.arguments.items()}
        return replace(run, arguments=arguments, needs=tuple(dict.fromkeys(needs)))


def _checked(command: str, given: dict[str, Any]) -> dict[str, Any]:
    fields = step_fields(command)
    allowed = [name for name in fields if name not in _SET_BY_THE_STUDY]
    for name, value in given.items():
        if name in _SET_BY_THE_STUDY:
            raise InputError(f"{name} is set for the whole study, as an option of 'motifdask run'.")
        if name not in allowed:
            hint = did_you_mean(name, allowed) or f" It has {listing(allowed, 50)}."
            raise InputError(f"{command} has no option {name!r}.{hint}")
        if fields[name].role and not isinstance(value, str | list):
            raise InputError(f"{name} must be text in quotes; got {value!r}.")
    for name in allowed:
        if fields[name].default is REQUIRED and name not in given:
            raise InputError(f"{command} needs {name}.")
    return {name: checked(fields[name], value) for name, value in given.items()}


def _refuse_shared_targets(planned: list[Planned]) -> None:
    """Letter case is ignored, as it is by some file systems."""
    seen: set[str] = set()
    for run in planned:
        for target in (run.path, *run.files_written()):
            if str(target).casefold() in seen:
                raise InputError(f"two runs would write {target}. Give each its own name.")
            seen.add(str(target).casefold())


def _refuse_replacing_inputs(planned: list[Planned], source: str, study: Folder) -> None:
    """Each run guards its own inputs, but cannot know those of the others."""
    if written := [file for run in planned for file in run.files_written()]:
        read = {file for run in planned for file in run.inputs(study) if isinstance(file, str)}
        kept = set(map(real_path, {*read, source, study.path(INDEX), study.path(STUDY_RECORD)}))
        if lost := [path for path in written if real_path(path) in kept]:
            raise InputError(f"{lost[0]} is an input or a part of the study. Choose another name.")


def _underscored(options: dict[str, Any]) -> dict[str, Any]:
    return {name.replace("-", "_"): value for name, value in options.items()}


def _texts(values: Iterable[Any]) -> Iterator[str]:
    for value in values:
        if isinstance(value, list):
            yield from _texts(value)
        elif isinstance(value, str):
            yield value


@contextmanager
def _located(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
