"""Build dask tasks and arrays from plain functions. Nothing here computes anything.

Dask neither hashes nor copies the arguments, and BLAS is held to one thread while a task runs.
"""

from __future__ import annotations

import sys
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from dask.delayed import Delayed, delayed
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import Task, TaskRef
from numpy.typing import DTypeLike, NDArray

from motifdask.core.blas import one_blas_thread
from motifdask.core.sequences import Sequences

if TYPE_CHECKING:
    import dask.array as da

Span = tuple[int, int]

_scale = ContextVar("chunk_scale", default=1.0)
_COMBINED_AT_ONCE = 8
_CONTAINERS = (list, tuple, dict)


@dataclass(frozen=True)
class Handle:
    """A value that each task reads for itself, so that it never travels in a graph.

    Give it to ``task`` in place of the value, or call ``compute()`` to have the value here.
    """

    compute: Callable[[], Any]


class Rows(Protocol):
    """Sequences in memory, or in a run's packed store."""

    @property
    def offsets(self) -> NDArray[np.int64]: ...

    def rows(self, start: int, stop: int) -> Sequences: ...


def task(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Delayed:
    """One lazy call of ``function``, which must not change its arguments.

    Arguments that are tasks, dask arrays or handles, alone or in lists, tuples and dicts, reach
    the function as their values.

    >>> task(sum, [task(len, "ACGT"), Handle(lambda: 3)]).compute()
    7
    """
    return _task(_name(function), function, args, kwargs)


def _task(name: str, function: Callable[..., Any], args: Any, kwargs: Any) -> Delayed:
    call, needs = _bind(function, args, kwargs)
    return delayed(call, name=name, traverse=False)(*needs, dask_key_name=f"{name}-0")


def long_task(function: Callable[..., Any], /, *args: Any) -> Delayed:
    """A ``task`` that outlasts its neighbours, and so is started first by a run's local workers.

    What it shares with other tasks stays in memory until they have run too.
    """
    return _task(f"long-{_name(function)}", function, args, {})


def is_long(key: Any) -> bool:
    """Whether a key in a graph is that of a ``long_task``."""
    return isinstance(key, str) and key.startswith("long-")


def reduced(combine: Callable[[list[Any]], Any], parts: list[Any]) -> Delayed:
    """``combine`` applied to a few parts at a time, in an order that no scheduler changes.

    >>> reduced(sum, [task(abs, -number) for number in range(100)]).compute()
    4950
    """
    starts = range(0, len(parts), _COMBINED_AT_ONCE)
    fewer = [task(combine, parts[start : start + _COMBINED_AT_ONCE]) for start in starts]
    return fewer[0] if len(fewer) == 1 else reduced(combine, fewer)


def once(value: Any) -> Delayed:
    """A value that many tasks need, so that it stands in the graph once and not with each."""
    return task(_itself, value)


def _itself(value: Any) -> Any:
    return value


def block_array(
    block: Callable[..., Any], shape: tuple[int, ...], chunks: Any, dtype: DTypeLike, *args: Any
) -> da.Array:
    """An array whose chunks are ``block(*args, *slices)``, with one slice for each dimension.

    ``chunks`` are as in dask, where -1 is a whole dimension. ``args`` are as in ``task``, except
    that a dask array gives only the chunk that lines up with this one in its last dimensions.

    >>> block_array(lambda rows: np.arange(rows.start, rows.stop), (5,), (2,), int).sum().compute()
    np.int64(10)
    """
    arrays = [arg for arg in args if isinstance(arg, _array_types())]
    grids = {id(array): array.to_delayed(optimize_graph=False) for array in arrays}

    def arguments(index: tuple[int, ...], slices: list[slice]) -> list[Any]:
        def own(grid: NDArray[Any]) -> Delayed:
            return grid[tuple(np.minimum(index[-grid.ndim :], np.subtract(grid.shape, 1)))]

        return [own(grids[id(arg)]) if id(arg) in grids else arg for arg in args] + slices

    return _array(block, shape, chunks, dtype, arguments)


def chunk_tasks(array: da.Array) -> NDArray[Any]:
    """A grid with a task for each chunk. Nothing is fused, so work stays shared with other users.

    They share one flat layer: each task lists its layers, and an array may have one a chunk.
    """
    graph = HighLevelGraph.from_collections(layer := _name(chunk_tasks), dict(array.dask))
    grid = np.empty(array.numblocks, object)
    for index in np.ndindex(grid.shape):
        grid[index] = Delayed((array.name, *index), graph, layer=layer)
    return grid


def map_rows(
    function: Callable[..., Any],
    sequences: Rows,
    *args: Any,
    rows: int | Sequence[Span],
    dtype: DTypeLike,
    columns: tuple[int, ...] = (),
) -> da.Array:
    """``function(some sequences, *args)`` as an array of shape (sequences, *columns).

    ``rows`` is the number of sequences in a chunk, or the chunks' spans.

    >>> sequences = Sequences.from_strings(["ACGT", "AC", "A"])
    >>> map_rows(lambda part: part.lengths, sequences, rows=2, dtype=int).compute()
    array([4, 2, 1])
    """
    sizes = rows if isinstance(rows, int | np.integer) else tuple(b - a for a, b in rows)
    shape, chunks = (len(sequences.offsets) - 1, *columns), (sizes, *((n,) for n in columns))

    def arguments(_: tuple[int, ...], slices: list[slice]) -> list[Any]:
        return [partition(sequences, slices[0].start, slices[0].stop), *args]

    return _array(function, shape, chunks, dtype, arguments)


def partition(sequences: Rows, start: int, stop: int) -> Sequences | Handle:
    """Consecutive sequences as an argument of a ``task``, which then carries no others."""
    if isinstance(sequences, Sequences):
        return sequences.rows(start, stop)
    return Handle(partial(sequences.rows, start, stop))


def chunk_size(usual: float) -> int:
    """The items for one task: ``usual``, scaled by ``--chunk-scale``."""
    return max(1, round(usual * _scale.get()))


def spans(total: int, usual: int) -> list[Span]:
    """``range(total)`` cut into (start, stop) pairs of ``chunk_size(usual)`` items.

    >>> with chunk_scale(0.5):
    ...     spans(5, 4)
    [(0, 2), (2, 4), (4, 5)]
    """
    size = chunk_size(usual)
    return [(start, min(start + size, total)) for start in range(0, total, size)]


def row_spans(sequences: Rows, usual_bases: int) -> list[Span]:
    """Consecutive sequences cut into (start, stop) rows of about ``chunk_size(usual_bases)``."""
    offsets = sequences.offsets
    targets = np.arange(0, offsets[-1], chunk_size(usual_bases))
    cuts = np.unique([0, *np.searchsorted(offsets, targets), len(offsets) - 1])
    return list(pairwise(cuts.tolist()))


@contextmanager
def chunk_scale(scale: float) -> Iterator[None]:
    """Multiply the work in each task of the graphs that this thread builds meanwhile."""
    token = _scale.set(scale)
    try:
        yield
    finally:
        _scale.reset(token)


@dataclass(frozen=True)
class _Need:
    """Stands for the result of the task's ``number``-th dependency."""

    number: int


@dataclass(frozen=True, eq=False, repr=False)
class _Call:
    function: Callable[..., Any]
    arguments: Any

    def __call__(self, *results: Any) -> Any:
        def value(item: Any) -> Any:
            return results[item.number] if isinstance(item, _Need) else item.compute()

        args, kwargs = _replaced(self.arguments, (_Need, Handle), value)
        with one_blas_thread:
            return self.function(*args, **kwargs)


def _bind(function: Callable[..., Any], args: Any, kwargs: Any) -> tuple[_Call, list[Delayed]]:
    needs: list[Delayed] = []

    def need(item: Any) -> Any:
        if not isinstance(
            item, Delayed
        ):  # Unfused, an array's chunks stay shared with other users.
            item = task(np.block, item.to_delayed(optimize_graph=False).tolist())
        needs.append(item)
        return _Need(len(needs) - 1)

    return _Call(function, _replaced((args, kwargs), (Delayed, *_array_types()), need)), needs


def _replaced(item: Any, kinds: Any, replace: Callable[[Any], Any]) -> Any:
    """``item`` with its members of these kinds replaced, through plain lists, tuples and dicts."""
    if type(item) not in _CONTAINERS:
        return replace(item) if isinstance(item, kinds) else item
    members = item.values() if type(item) is dict else item
    if not any(kind in _CONTAINERS or issubclass(kind, kinds) for kind in set(map(type, members))):
        return item
    members = [_replaced(member, kinds, replace) for member in members]
    return dict(zip(item, members, strict=True)) if type(item) is dict else type(item)(members)


def _array(
    function: Callable[..., Any],
    shape: tuple[int, ...],
    chunks: Any,
    dtype: DTypeLike,
    arguments: Callable[[tuple[int, ...], list[slice]], list[Any]],
) -> da.Array:
    import dask.array as da

    name, chunks = _name(function), da.core.normalize_chunks(chunks, shape)
    edges = [[slice(*pair) for pair in pairwise(np.cumsum([0, *own]).tolist())] for own in chunks]
    layer: dict[Any, Task] = {}
    needed: dict[Any, Any] = {}
    for index in np.ndindex(*map(len, chunks)):
        slices = [own[number] for own, number in zip(edges, index, strict=True)]
        call, needs = _bind(function, arguments(index, slices), {})
        layer[name, *index] = Task((name, *index), call, *(TaskRef(need.key) for need in needs))
        needed |= {need.key: need for need in needs}
    graph = HighLevelGraph.from_collections(name, layer, dependencies=list(needed.values()))
    return da.Array(graph, name, chunks, meta=np.empty((0,) * len(shape), dtype))


def _array_types() -> tuple[type[da.Array], ...]:
    """Importing ``dask.array`` takes long, and until someone has, there are no arrays."""
    kind = getattr(sys.modules.get("dask.array"), "Array", None)
    return (kind,) if kind else ()


def _name(function: Callable[..., Any]) -> str:
    function = function.func if isinstance(function, partial) else function
    return f"{getattr(function, '__name__', 'task').strip('_<>')}-{uuid.uuid4().hex}"
