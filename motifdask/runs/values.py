"""Python values as ``.npz`` files, without pickles, and their fingerprints.

A value is any nesting of numbers, text, arrays, lists, tuples, dicts, DataFrames, Arrow tables
and instances of motifdask's own classes.
"""

import dataclasses
import hashlib
import io
import json
import math
import os
import sys
import threading
from importlib import import_module
from typing import Any

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from motifdask.core.motif_set import MotifSet
from motifdask.core.pieces import Pieces, checksum_of
from motifdask.core.sequence_set import SequenceSet
from motifdask.core.sequences import Sequences
from motifdask.errors import IN_MEMORY
from motifdask.runs.folder import Folder

_CACHE_BYTES = 1 << 30
_SMALL_BYTES = 1 << 14
_PLAIN = {str, int, float, bool, type(None)}


def encode(value: Any) -> bytes:
    arrays: list[NDArray[Any]] = []
    outline = _outline(value, arrays)
    # A member of the archive costs 50 microseconds, and a set of motifs has thousands of arrays.
    small = [one for one in arrays if one.nbytes < _SMALL_BYTES]
    kinds = [(one.dtype.str, one.shape) if one.nbytes < _SMALL_BYTES else None for one in arrays]
    joined = {"outline": json.dumps([outline, kinds]).encode()}
    joined["small"] = b"".join(one.tobytes() for one in small)
    members = {name: np.frombuffer(data, np.uint8) for name, data in joined.items()}
    members |= {str(number): arrays[number] for number, kind in enumerate(kinds) if not kind}
    buffer = io.BytesIO()
    np.savez(buffer, **members, allow_pickle=False)
    return buffer.getvalue()


def decode(data: bytes) -> Any:
    with np.load(io.BytesIO(data), allow_pickle=False) as archive:
        outline, kinds = json.loads(archive["outline"].tobytes())
        small, arrays, start = archive["small"], [], 0
        for number, kind in enumerate(kinds):
            if kind is None:
                arrays.append(archive[str(number)])
            else:
                one = np.frombuffer(small, kind[0], math.prod(kind[1]), start)
                arrays.append(one.reshape(kind[1]).copy())
                start += one.nbytes
    return _rebuild(outline, arrays)


def load(folder: Folder, file: str) -> Any:
    """The value in a file, which a process reads once in an attempt. It must not be changed."""
    return _load(folder, file)[0]


@cached(LRUCache(_CACHE_BYTES, lambda entry: entry[1]), condition=threading.Condition())
def _load(folder: Folder, file: str) -> tuple[Any, int]:
    data = folder.read(file)
    return decode(data), len(data) + 1000


forget_loaded = _load.cache_clear


def fingerprint(source: Any, *content: Any) -> dict[str, str]:
    """Identify an input by what was read from it, so that a pipe or another copy is the same."""
    digest = hashlib.sha256()
    for part in (part for whole in content for part in _identifying(whole)):
        arrays: list[NDArray[Any]] = []
        if isinstance(part, np.ndarray) and part.dtype.kind in "biuf":
            arrays.append(part)
        else:
            outline = _outline(part, arrays)
            digest.update(json.dumps(part if outline == ["plain", part] else outline).encode())
        for array in arrays:
            digest.update(f"{array.dtype}{array.shape}".encode())
            digest.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    is_path = isinstance(source, str | os.PathLike) and not IN_MEMORY.fullmatch(str(source))
    name = os.fspath(source) if is_path else "(in memory)"
    return {"source": name, "checksum": digest.hexdigest()}


def _identifying(value: Any) -> list[Any]:
    """The parts of a value that results can depend on, without the names of its files."""
    if isinstance(value, SequenceSet):
        columns = {name: own for name, own in value.columns.items() if name != "header"}
        more = [value.regions, columns, value.dropped]
        return [*_identifying(value.sequences), value.ids, *filter(None, more)]
    if isinstance(value, Sequences | Pieces):
        return [checksum_of(value)]
    if isinstance(value, MotifSet):
        return [list(value)]
    return [getattr(value, "checksum", value)]


def _outline(value: Any, arrays: list[NDArray[Any]]) -> Any:
    """The value as JSON: itself, or a kind and its content. Its arrays are added to ``arrays``."""

    def each(items: Any) -> list[Any]:
        return [_outline(item, arrays) for item in items]

    kind = type(value)
    if kind in _PLAIN:
        return value
    if kind is list and set(map(type, value)) <= _PLAIN:
        return ["plain", value]
    if kind in (list, tuple):
        return [kind.__name__, each(value)]
    if kind is dict:
        return ["dict", each(value), each(value.values())]
    if kind is np.ndarray and value.dtype == object:
        return ["objects", _outline(value.ravel().tolist(), arrays), value.shape]
    if isinstance(value, np.ndarray | np.generic):
        arrays.append(np.asarray(value))
        return ["array" if isinstance(value, np.ndarray) else "scalar", len(arrays) - 1]
    if kind.__module__.startswith("motifdask."):
        return ["instance", kind.__module__, kind.__name__, _outline(_state(value), arrays)]
    return _outline_table(value, arrays)


def _state(instance: Any) -> dict[str, Any]:
    if dataclasses.is_dataclass(instance):
        return {field.name: getattr(instance, field.name) for field in dataclasses.fields(instance)}
    return instance._asdict() if hasattr(instance, "_asdict") else vars(instance)


def _outline_table(value: Any, arrays: list[NDArray[Any]]) -> list[Any]:
    import pyarrow as pa

    if isinstance(value, pa.Array):
        kind, table = "column", pa.table([value], [""])
    elif isinstance(value, pa.Table):
        kind, table = "table", value
    elif "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].DataFrame):
        kind, table = "frame", pa.Table.from_pandas(value)
    else:
        raise TypeError(f"A {type(value).__name__} cannot be stored.")
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    arrays.append(np.frombuffer(sink.getvalue(), np.uint8))
    return [kind, len(arrays) - 1]


def _rebuild(outline: Any, arrays: list[NDArray[Any]]) -> Any:
    def each(outlines: list[Any]) -> list[Any]:
        return [_rebuild(one, arrays) for one in outlines]

    match outline:
        case ["plain", items]:
            return items
        case ["list", items]:
            return each(items)
        case ["tuple", items]:
            return tuple(each(items))
        case ["dict", keys, values]:
            return dict(zip(each(keys), each(values), strict=True))
        case ["objects", items, shape]:
            return np.fromiter(_rebuild(items, arrays), object).reshape(shape)
        case ["array", number]:
            return arrays[number]
        case ["scalar", number]:
            return arrays[number][()]
        case ["instance", module, name, state]:
            return _instance(module, name, _rebuild(state, arrays))
        case [kind, number]:
            import pyarrow as pa

            table = pa.ipc.open_stream(pa.py_buffer(arrays[number])).read_all()
            if kind == "column":
                return table[0].combine_chunks()
            return table.to_pandas() if kind == "frame" else table
    return outline


def _instance(module: str, name: str, state: dict[str, Any]) -> Any:
    """Only attributes are set, so that a file cannot run code."""
    ours = module.startswith("motifdask.") and "__" not in module
    kind: Any = getattr(import_module(module), name) if ours else None
    if not isinstance(kind, type) or kind.__module__ != module:
        raise TypeError(f"{module}.{name} is not one of motifdask's classes.")
    if issubclass(kind, tuple):
        return tuple.__new__(kind, state.values())
    instance: Any = object.__new__(kind)
    for attribute, value in state.items():
        object.__setattr__(instance, attribute, value)
    return instance
