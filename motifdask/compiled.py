"""The one way in which loops are compiled, and the primitives that several of them share.

numba's cache does not notice a change here: after one, delete the ``__pycache__`` folders.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba import extending, types
from numba.core import cgutils

Function = TypeVar("Function", bound=Callable[..., Any])

GOLDEN = np.uint64(0x9E3779B97F4A7C15)

# An intrinsic is called without its first argument, which numba's own annotations do not say.
intrinsic: Any = extending.intrinsic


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


def data_pointers(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """Inside an intrinsic: each array argument's data, and other arguments as they are."""
    return [
        context.make_array(kind)(context, builder, value).data
        if isinstance(kind, types.Array)
        else value
        for kind, value in zip(signature.args, arguments, strict=True)
    ]


@intrinsic
def trailing_zeros(_: Any, bits: Any) -> Any:
    """The place of the lowest set bit of a 64-bit integer that is not 0."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.int64(bits), build


@inlined
def mix(value: np.uint64) -> np.uint64:
    """SplitMix64's output function. A stream of it steps its input by ``GOLDEN``."""
    value = (value ^ value >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ value >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return value ^ value >> np.uint64(31)
