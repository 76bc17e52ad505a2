"""Who reads an input: a command's workers if it is large and they see it, or else this process.

Readers are written once, against ``Workers``. With ``HERE`` each call is made at once, and dask is
not even imported.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from operator import getitem
from pathlib import Path
from typing import Any, Protocol

Lazy = Any
"""A value, or the task or ``Handle`` that gives it."""

Stamp = tuple[int, int]


class Workers(Protocol):
    def call(self, function: Callable[..., Any], /, *args: Any) -> Lazy:
        """A lazy call, whose arguments may be the results of others."""

    def compute(self, values: Sequence[Lazy]) -> list[Any]:
        """The results of these calls, in this process."""

    def keep(self, values: Sequence[Lazy]) -> list[Lazy]:
        """The same calls, whose results now stay with the workers for as long as they are held."""

    def see(self, files: dict[Path, Stamp]) -> bool:
        """Whether every worker has these very files."""


class _Here:
    def call(self, function: Callable[..., Any], /, *args: Any) -> Lazy:
        return function(*args)

    def compute(self, values: Sequence[Lazy]) -> list[Any]:
        return list(values)

    keep = compute

    def see(self, files: dict[Path, Stamp]) -> bool:
        return True


HERE: Workers = _Here()
_connect: ContextVar[Callable[[], Workers]] = ContextVar("workers", default=lambda: HERE)


@contextmanager
def reading_on(connect: Callable[[], Workers]) -> Iterator[None]:
    """Offer workers to this thread's readers. ``connect`` is called only for a large input."""
    token = _connect.set(connect)
    try:
        yield
    finally:
        _connect.reset(token)


def workers_for(files: dict[Path, Stamp]) -> Workers:
    """The workers on offer if they see these files, and else ``HERE``."""
    workers = _connect.get()()
    return workers if workers.see(files) else HERE


def keep_apart(workers: Workers, results: Sequence[Lazy], size: int) -> list[list[Lazy]]:
    """Keep each member of calls that give tuples of this size: the first of all, then the next."""
    members = [workers.call(getitem, one, at) for at in range(size) for one in results]
    kept = iter(workers.keep(members))
    return [[next(kept) for _ in results] for _ in range(size)]


def stamp_of(path: Path) -> Stamp | None:
    """A file's size and time, by which hosts tell that they mean the same one."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns
