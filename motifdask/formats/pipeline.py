"""Pipeline files: named steps, each a command with its options."""

import os
import re
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, field_validator

from motifdask.errors import InputError
from motifdask.formats.text import Source
from motifdask.formats.toml import read_toml
from motifdask.resources import bundled


class Step(BaseModel, extra="allow"):
    """Keys other than these two are the command's options."""

    command: str | None = None
    each: Any = None

    @field_validator("each")
    @classmethod
    def _check_each(cls, each: Any) -> Any:
        is_names = isinstance(each, list) and all(isinstance(name, str) for name in each)
        is_tables = isinstance(each, dict) and all(isinstance(own, dict) for own in each.values())
        if not (each and (isinstance(each, str) or is_names or is_tables)):
            raise ValueError("give a pattern, a list of names, or a table of options for each name")
        return each


class Pipeline(BaseModel, extra="forbid"):
    title: str = ""
    remark: str = ""
    catalog: str | None = None
    steps: dict[str, Step] = Field(min_length=1)

    @field_validator("steps")
    @classmethod
    def _check_names(cls, steps: dict[str, Step]) -> dict[str, Step]:
        for name in steps:
            if not re.fullmatch(r"\w[\w-]*", name):
                raise ValueError(f"{name!r} names a folder, so use only letters, digits, - and _")
        return steps


def read_pipeline(source: Source) -> Pipeline:
    """A pipeline file, or the bundled pipeline of that name."""
    name = os.fspath(source)
    if re.fullmatch(r"[\w-]+", name) and not Path(name).is_file():
        ours = {path.stem: path for path in sorted(bundled("pipelines").glob("*.toml"))}
        if name not in ours:
            raise InputError(
                f"{name} is neither a file nor a bundled pipeline ({', '.join(ours)})."
            )
        source = ours[name]
    return read_toml(source, Pipeline)
