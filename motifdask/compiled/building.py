"""What the modules of instructions are written with."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

I32, I64 = ir.IntType(32), ir.IntType(64)


def instruction(result: Any, build: Callable[..., Any]) -> Any:
    """An operation that numba lacks, of up to five arguments, for kernels to call.

    ``result`` is numba's type for what it gives, or else a plain function of the arguments' types.
    ``build`` takes LLVM's builder and the arguments: integers in 64 bits, and arrays, which must
    be contiguous, as the address of their data.
    """

    def typed(_: Any, a: Any, b: Any = None, c: Any = None, d: Any = None, e: Any = None) -> Any:
        given = [_widened(kind) for kind in (a, b, c, d, e) if isinstance(kind, types.Type)]
        given = [kind for kind in given if not isinstance(kind, types.Omitted)]
        returned = result if isinstance(result, types.Type) else result(*given)

        def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
            plain = (
                context.make_array(kind)(context, builder, value).data
                if isinstance(kind, types.Array)
                else value
                for kind, value in zip(given, values, strict=False)
            )
            built = build(builder, *plain)
            return context.get_dummy_value() if returned is types.void else built

        return returned(*given, *[types.Omitted(None)] * (5 - len(given))), generate

    return extending.intrinsic(typed)


def _widened(kind: Any) -> Any:
    return types.int64 if isinstance(kind, types.Integer) and kind != types.uint64 else kind


def same(first: Any, *_: Any) -> Any:
    """For an operation that gives the type of its first argument."""
    return first


def call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    """One of LLVM's own functions."""
    shape = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), values)


def address(builder: Any, data: Any, index: Any, kind: Any) -> Any:
    """That of an array's element, as the start of a value of another ``kind``."""
    return builder.bitcast(builder.gep(data, [index]), kind.as_pointer())
