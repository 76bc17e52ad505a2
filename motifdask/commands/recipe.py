"""Make a command from its recipe: a function of an options model and a ``Job``."""

import functools
import inspect
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from motifdask.commands.option_fields import Field, fields_of
from motifdask.errors import InputError
from motifdask.notes import collected, collecting
from motifdask.runs.folder import WORK, Folder
from motifdask.runs.progress import Progress
from motifdask.runs.run import REPORT, Run

if TYPE_CHECKING:
    from motifdask.runs.job import Job
    from motifdask.runs.scheduler import Scheduler
else:
    Job = Any  # Recipes only name it, and help should not wait for it.

__all__ = ["Job", "command", "say_done"]


def command(recipe: Callable[..., Any]) -> Callable[..., Any]:
    """The Python function, from which the command line and the pipeline step are made too.

    ``recipe(options, job)`` stores a run's results and returns its summary; the command then
    returns the run. A recipe that takes no ``job`` makes no run, and returns what it likes.
    """
    model = options_of(recipe)
    fields = fields_of(model)
    positional = [name for name, field in fields.items() if field.positional]

    @functools.wraps(recipe, assigned=("__module__", "__name__", "__qualname__"))
    def call(*args: Any, **kwargs: Any) -> Any:
        if unknown := sorted(kwargs.keys() - fields.keys()):
            raise InputError(f"{recipe.__name__} has no option {unknown[0]!r}.")
        if len(args) > len(positional) or kwargs.keys() & positional[: len(args)]:
            raise TypeError(f"{recipe.__name__} takes only {', '.join(positional)} by position.")
        return execute(call, model(**dict(zip(positional, args, strict=False)), **kwargs))

    described = "\n".join(f"{name}\n    {field.help}" for name, field in fields.items())
    call.__doc__ = f"{inspect.getdoc(recipe)}\n\nParameters\n----------\n{described}\n"
    call.__annotations__ = {name: field.hint for name, field in fields.items()}
    call.__signature__ = inspect.Signature(list(map(_parameter, fields.values())))  # type: ignore[attr-defined]
    return call


def options_of(function: Callable[..., Any]) -> type:
    """The options model of a command or a recipe."""
    recipe = inspect.unwrap(function)
    model = recipe.__annotations__["options"]
    return recipe.__globals__[model] if isinstance(model, str) else model


def execute(
    function: Callable[..., Any],
    options: Any,
    keep_unchanged: bool = False,
    notes: list[str] | None = None,
) -> Any:
    """Carry out a command, and add its notes to ``notes``.

    With ``keep_unchanged``, ``overwrite`` spares the very same run.
    """
    from motifdask.runs.job import AlreadyFinished, Job
    from motifdask.runs.protection import check_side_file

    recipe = inspect.unwrap(function)
    with collecting(notes), ExitStack() as cleanup:
        if "job" not in inspect.signature(recipe).parameters:
            for name, field in fields_of(options_of(recipe)).items():
                if field.role == "output" and getattr(options, name) is not None:
                    check_side_file(getattr(options, name), options.input_paths())
            return recipe(options)
        folder = Folder.temporary() if options.out is None else Folder.at(options.out)
        job = Job(recipe.__name__, options, folder, cleanup, keep_unchanged)
        try:
            run = job.finish("\n".join(filter(None, [options.remark, recipe(options, job)])))
        except AlreadyFinished as found:
            run = found.run
        folder.remove(WORK)
        if not folder.exists(REPORT):
            draw_report(run, job.scheduler)
        for path, write in job.exports:
            from motifdask.formats.text import writing

            with writing(path, options.overwrite) as stream:
                write(run, stream)
    return replace(run, folder=folder)


def say_done(options: Any, outcome: str) -> None:
    """For a recipe that makes no run, and so has no job to show its notes."""
    notes = (f"Note: {text}" for text in dict.fromkeys(collected()))
    Progress(options.quiet).say("\n".join([*notes, outcome]))


def draw_report(run: Run, scheduler: "Scheduler") -> None:
    from motifdask.core.lazy import task

    with run.folder.attempt() as held:
        scheduler.run_tasks([task(_write_report, run, held)], held, lambda: None)


def _write_report(run: Run, folder: Folder) -> None:
    from motifdask.report.page import render_run

    folder.write(REPORT, render_run(run).encode(errors="backslashreplace"))


def _parameter(field: Field) -> inspect.Parameter:
    kinds = inspect.Parameter
    kind = kinds.POSITIONAL_OR_KEYWORD if field.positional else kinds.KEYWORD_ONLY
    return inspect.Parameter(field.name, kind, default=field.default, annotation=field.hint)
