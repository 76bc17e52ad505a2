"""The one way in which loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function, **options: Any) -> Function:
    """Compile a loop that releases the GIL and is cached on disk.

    numba notices changes to the function's own file only, so a kernel calls no kernel from
    another file.
    """
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    with suppress(RuntimeError):  # No writable cache folder: compile in every process instead.
        compiled.enable_caching()
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A small helper that LLVM merges into the kernels that call it."""
    return cast(Function, numba.njit(nogil=True, error_model="numpy", forceinline=True)(function))
