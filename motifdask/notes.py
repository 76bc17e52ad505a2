"""Notes: what a user should know about how their input was read or treated."""

import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from itertools import takewhile
from pathlib import Path

from motifdask.errors import as_sentence


class Note(UserWarning):
    """The category of motifdask's warnings, for ``warnings.filterwarnings``."""


# Unlike warnings.catch_warnings, this keeps apart the runs that a study holds in its threads.
_collected: ContextVar[list[str] | None] = ContextVar("notes", default=None)
_PACKAGE = str(Path(__file__).parent)


def note(text: str) -> None:
    """Tell the user, through the run that is collecting notes or else as a Python warning."""
    text = as_sentence(text)
    if (notes := _collected.get()) is not None:
        notes.append(text)
    else:
        warnings.warn(text, Note, stacklevel=_depth_of_caller())


def collected() -> list[str]:
    """The notes of the innermost ``collecting`` block so far."""
    return list(_collected.get() or ())


def kept_in(notes: list[str] | None) -> AbstractContextManager[object]:
    """For a function that takes an optional list in which to put its notes."""
    return nullcontext() if notes is None else collecting(notes)


@contextmanager
def collecting(into: list[str] | None = None) -> Iterator[list[str]]:
    """Gather this thread's notes in the list that is yielded, instead of warning."""
    notes = [] if into is None else into
    token = _collected.set(notes)
    try:
        yield notes
    finally:
        _collected.reset(token)


def _depth_of_caller() -> int:
    """The stack level of the user's own line, at which a warning should point."""
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe(1)))
    return 1 + sum(
        1 for _ in takewhile(lambda f: f.f_code.co_filename.startswith(_PACKAGE), frames)
    )
