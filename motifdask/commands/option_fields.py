"""Options models: from one class come a command's checks, signature, help and identity.

They are dataclasses, and pydantic is loaded only to check values, so that help is quick.
"""

import dataclasses
import inspect
import os
import types
import typing
from collections.abc import Iterable
from functools import cache
from typing import Annotated, Any, Literal, NamedTuple, dataclass_transform

from motifdask.errors import InputError, check_range

Role = Literal["file", "file or name", "lookup", "output", "folder", "run folder", "scheduler"]
"""Annotates ``Any`` for an option that is text in a terminal, and may be an object in Python."""

REQUIRED = inspect.Parameter.empty
_EXPECTED = {int: "a whole number", float: "a number", bool: "true or false", str: "text in quotes"}


class Field(NamedTuple):
    """One option. ``shapes_results`` is false for those that only say how a command runs."""

    name: str
    hint: Any
    role: Role | None
    default: Any
    help: str
    bounds: tuple[float, ...]
    positional: bool
    shapes_results: bool


def option(
    default: Any, help: str, *bounds: float, positional: bool = False, shapes_results: bool = True
) -> Any:
    """Declare an option. ``bounds`` are its least and, if there is one, its greatest value."""
    declared = default, help, bounds, positional, shapes_results
    default = dataclasses.MISSING if default is REQUIRED else default
    return dataclasses.field(default=default, metadata={"declared": declared})


def argument(help: str, default: Any = REQUIRED) -> Any:
    """Declare an option that is given by its position."""
    return option(default, help, positional=True)


@dataclass_transform(kw_only_default=True)
class Options:
    """Subclasses declare fields with ``option`` and ``argument``, and share groups by inheriting.

    A ``tuple`` option takes one value, a sequence or comma-separated text; a ``list`` option takes
    one value or a sequence. Checks of several options together go in ``__post_init__``.
    """

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(cls, kw_only=True, repr=False, eq=False)

    def __post_init__(self) -> None:
        for name, field in self._fields.items():
            setattr(self, name, checked(field, getattr(self, name)))

    @property
    def _fields(self) -> dict[str, Field]:
        model: type = type(self)
        return fields_of(model)

    def check_needs(self, needs: dict[str, str]) -> None:
        """Refuse an option that is given without the one that it needs."""
        for name, needed in needs.items():
            if getattr(self, name) is not None and getattr(self, needed) is None:
                raise InputError(f"--{name.replace('_', '-')} needs --{needed}.")

    def parameters(self) -> dict[str, Any]:
        """The options that identify a run. Its inputs count by their content instead."""
        fields = self._fields.values()
        return {f.name: getattr(self, f.name) for f in fields if f.shapes_results and not f.role}

    def sources(self, *, lookups: bool = True) -> dict[str, Any]:
        """The inputs that were given, with or without those in which others are looked up."""
        roles = ("file", "file or name", "lookup" if lookups else "file")
        names = [field.name for field in self._fields.values() if field.role in roles]
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    def input_paths(self) -> list[Any]:
        """Whatever among the inputs may name a file or a folder."""
        paths: list[Any] = []
        for name, source in self.sources().items():
            field = self._fields[name]
            # Other lists hold sequences or genes.
            several = (
                field.role == "file or name" or typing.get_origin(without_none(field.hint)) is list
            )
            paths += source if several and isinstance(source, list | tuple) else [source]
        return [path for path in paths if isinstance(path, str | os.PathLike)]


@cache
def fields_of(model: type) -> dict[str, Field]:
    """In the order of the help: arguments, ``out``, the command's own options, then shared ones."""
    hints = typing.get_type_hints(model, include_extras=True)
    declared = {field.name: field.metadata["declared"] for field in dataclasses.fields(model)}
    names = dict.fromkeys(
        name for owner in model.__mro__ for name in inspect.get_annotations(owner)
    )
    fields = [Field(name, hints[name], _role(hints[name]), *declared[name]) for name in names]
    fields.sort(key=lambda field: (not field.positional, field.name != "out"))
    return {field.name: field for field in fields}


def without_none(hint: Any) -> Any:
    is_union = typing.get_origin(hint) in (types.UnionType, typing.Union)
    return typing.get_args(hint)[0] if is_union else hint


def checked(field: Field, value: Any) -> Any:
    """The value in the one form that stands for each way of writing it."""
    hint = without_none(field.hint)
    if value is None and field.default is REQUIRED:
        raise InputError(f"{field.name} must be given.")
    if value is None and not field.shapes_results:
        return field.default
    if value is None and (hint is not field.hint or field.role):
        return None
    if (kind := typing.get_origin(hint)) not in (tuple, list):
        return _checked_item(field, hint, value)
    if kind is tuple and isinstance(value, str):
        value = [part.strip() for part in value.split(",")]
    if isinstance(value, str | os.PathLike) or not isinstance(value, Iterable):
        value = [value]
    return kind(_checked_item(field, typing.get_args(hint)[0], item) for item in value)


def _checked_item(field: Field, hint: Any, value: Any) -> Any:
    if field.role:
        return value
    choices = typing.get_args(hint)
    # Defaults and what the command line has parsed need no conversion, nor the time to load it.
    if type(value) is not hint and not (isinstance(value, str) and value in choices):
        from pydantic import TypeAdapter, ValidationError

        try:
            value = TypeAdapter(hint).validate_python(getattr(value, "tolist", lambda: value)())
        except ValidationError:
            expected = _EXPECTED.get(hint) or f"one of {', '.join(map(str, choices))}"
            raise InputError(f"{field.name} must be {expected}; got {value!r}.") from None
    if field.bounds:
        check_range(field.name, value, *field.bounds)
    return value


def _role(hint: Any) -> Role | None:
    if typing.get_origin(hint) is Annotated:
        return hint.__metadata__[0]
    return next(filter(None, map(_role, typing.get_args(hint))), None)
