"""The one way in which loops are compiled. All hand-written LLVM is in this package's modules."""

import hashlib
import pickle
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, serialize
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

GOLDEN = np.uint64(0x9E3779B97F4A7C15)
# Kernels contain the code of this package.
_OWN_SOURCE = b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py"))))
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


class _Entries:
    """A function's machine code on disk, in one file for each signature and kind of processor.

    numba's own files are numbered by arrival in an index that is written without a lock, so two
    first runs can file one's code under the other's key. Here a file is named by its key, appears
    whole or not at all, and carries a checksum, so processes need not take turns.
    """

    def __init__(self, stem: Path, source_stamp: Any) -> None:
        self.stem, self.source_stamp = stem, source_stamp

    def _path(self, key: Any) -> Path:
        text = repr((key, self.source_stamp, numba.__version__)).encode()
        return Path(f"{self.stem}.{hashlib.sha256(_OWN_SOURCE + text).hexdigest()[:32]}.nbc")

    def load(self, key: Any) -> Any:
        with suppress(OSError):
            stored = self._path(key).read_bytes()
            checksum, code = stored[:32], stored[32:]
            if hashlib.sha256(code).digest() == checksum:
                return pickle.loads(code)
        return None

    def save(self, key: Any, compiled: Any) -> None:
        code, unfinished = serialize.dumps(compiled), Path(f"{self.stem}.{uuid.uuid4().hex}.tmp")
        try:
            unfinished.write_bytes(hashlib.sha256(code).digest() + code)
            unfinished.replace(self._path(key))
        finally:
            unfinished.unlink(missing_ok=True)


class _Cache(caching.FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stem = Path(self.cache_path, self._impl.filename_base)
        self._cache_file = _Entries(stem, self._impl.locator.get_source_stamp())

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first import all that it can compile, which takes a fifth of a second.
        # Stored code needs only the allocator, as no kernel uses hash(), a dict or a set.
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # A full quota costs the next run a compilation, and nothing more.
            super().save_overload(sig, data)


def kernel(function: Function, **options: Any) -> Function:
    """Compile a loop that releases the GIL and is cached on disk.

    The cache notices changes to the function's own file and to this package only, so a kernel
    calls no kernel from any other. One whose name is private can be called by kernels alone.
    """
    if function.__name__.startswith("_"):
        return _helper(function, **options)
    compiled = numba.njit(**_OPTIONS, **options)(function)
    with suppress(RuntimeError):  # No writable cache folder: compile in every process instead.
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A small helper that LLVM merges into the kernels that call it."""
    return _helper(function, forceinline=True)


def _helper(function: Function, **options: Any) -> Function:
    """Its callers' code contains it, and an entry from Python would double its compilation."""
    options |= _OPTIONS | {"no_cpython_wrapper": True}
    return cast(Function, numba.njit(**options)(function))


@inlined
def mix(value: np.uint64) -> np.uint64:
    """SplitMix64's output function. A stream of it steps its input by ``GOLDEN``."""
    value = (value ^ value >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ value >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return value ^ value >> np.uint64(31)
