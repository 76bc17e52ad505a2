"""Vectors that LLVM maps onto whatever the processor offers, where it would not vectorise a loop.

An array's vectors are numbered in its flat order.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from motifdask.compiled.building import I32, I64, address, call, instruction, same


class _Vector(types.Type):
    def __init__(self, vector: ir.VectorType) -> None:
        self.vector = vector
        super().__init__(f"Vector({vector})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, kind.vector)


def _as_bits(builder: Any, flags: Any) -> Any:
    bits = builder.bitcast(flags, ir.IntType(flags.type.count))
    return builder.zext(bits, I64) if flags.type.count < 64 else bits


# Scanning: a lane for each matrix, with scores as float32 or penalties as bytes.

FLOAT_LANES, BYTE_LANES = 32, 64
REJECTED = 255
_FLOATS, _BYTES = (
    ir.VectorType(ir.FloatType(), FLOAT_LANES),
    ir.VectorType(ir.IntType(8), BYTE_LANES),
)


def _row(builder: Any, data: Any, number: Any) -> Any:
    vector = _FLOATS if data.type.pointee == _FLOATS.element else _BYTES
    return builder.gep(builder.bitcast(data, vector.as_pointer()), [number])


def _add(builder: Any, *both: Any) -> Any:
    if both[0].type == _FLOATS:
        return builder.fadd(*both)
    return call(builder, f"llvm.uadd.sat.v{BYTE_LANES}i8", _BYTES, *both)


def _better(builder: Any, *both: Any) -> Any:
    if both[0].type == _FLOATS:
        return builder.select(builder.fcmp_ordered(">", *both), *both)
    return builder.select(builder.icmp_unsigned("<", *both), *both)


load_scores = instruction(
    lambda array, _: _Vector(_FLOATS if array.dtype == types.float32 else _BYTES),
    lambda b, data, number: b.load(_row(b, data, number), align=1),
)
store_scores = instruction(
    types.void, lambda b, data, number, scores: b.store(scores, _row(b, data, number), align=1)
)
add_scores = instruction(same, _add)
"""Penalties stop at ``REJECTED``."""
better_scores = instruction(same, _better)
"""In each lane, the higher score or the lower penalty."""
surviving = instruction(
    types.int64, lambda b, own: _as_bits(b, b.icmp_unsigned("!=", own, _BYTES(REJECTED)))
)
"""One bit for each lane, set unless the lane holds ``REJECTED``."""


# Alignment: a lane for each cell of a band, with its score as int32.

BAND = 16
DEAD = -(1 << 29)
_CELLS = ir.VectorType(I32, BAND)


def _spread(builder: Any, score: Any) -> Any:
    one = builder.insert_element(_CELLS(None), builder.trunc(score, I32), I32(0))
    return builder.shuffle_vector(one, one, _CELLS(None))


def _choose(builder: Any, bits: Any, *both: Any) -> Any:
    flags = ir.VectorType(ir.IntType(1), BAND)
    return builder.select(builder.bitcast(builder.trunc(bits, ir.IntType(BAND)), flags), *both)


def _shifted(by: int) -> Any:
    lanes = _CELLS([(lane + by) % (2 * BAND) for lane in range(BAND)])
    return instruction(same, lambda b, cells: b.shuffle_vector(cells, _CELLS(DEAD), lanes))


all_cells = instruction(_Vector(_CELLS), _spread)
add_cells = instruction(same, ir.IRBuilder.add)
larger_cells = instruction(same, lambda b, x, y: b.select(b.icmp_signed(">", x, y), x, y))
largest_cell = instruction(
    types.int64, lambda b, x: b.sext(call(b, f"llvm.vector.reduce.smax.v{BAND}i32", I32, x), I64)
)
cells_reaching = instruction(types.int64, lambda b, x, y: _as_bits(b, b.icmp_signed(">=", x, y)))
"""One bit for each cell, set where the first is at least the second."""
choose_cells = instruction(_Vector(_CELLS), _choose)
"""``(bits, x, y)``: x where a cell's bit is set, and else y."""
from_next_cell, from_previous_cell = _shifted(1), _shifted(-1)
"""The cell that has no such neighbour is ``DEAD``."""


# Bit slicing: a lane of one bit for each sequence, held as uint64. It has the operators & | ^ ~.

SLICED = 256
_SLICE = _Vector(ir.VectorType(I64, SLICED // 64))


def _slice(builder: Any, data: Any, number: Any) -> Any:
    return builder.gep(builder.bitcast(data, _SLICE.vector.as_pointer()), [number])


def _define(symbol: Any, build: Any, arity: int) -> None:
    typers = (lambda a: a if a == _SLICE else None), (lambda a, b: a if a == b == _SLICE else None)
    type_callable(symbol)(lambda _: typers[arity - 1])
    lower_builtin(symbol, *[_SLICE] * arity)(lambda _, builder, __, values: build(builder, *values))


_define(operator.and_, ir.IRBuilder.and_, 2)
_define(operator.or_, ir.IRBuilder.or_, 2)
_define(operator.xor, ir.IRBuilder.xor, 2)
_define(operator.invert, ir.IRBuilder.not_, 1)

load_slice = instruction(_SLICE, lambda b, data, number: b.load(_slice(b, data, number), align=8))
store_slice = instruction(
    types.void, lambda b, data, number, bits: b.store(bits, _slice(b, data, number), align=8)
)
any_lane = instruction(
    types.boolean,
    lambda b, bits: b.icmp_unsigned(
        "!=", call(b, "llvm.vector.reduce.or.v4i64", I64, bits), I64(0)
    ),
)


# Two stretches of arrays: ``(first, flat index, second, flat index)``.

LANES = 16
LETTERS_COMPARED = 32


def _in_place(operation: Callable[[Any, Any, Any], Any]) -> Any:
    """Combines ``LANES`` float32 of the second array into the first."""

    def build(builder: Any, target: Any, i: Any, source: Any, j: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), LANES)
        to, of = address(builder, target, i, vector), address(builder, source, j, vector)
        both = builder.load(to, align=4), builder.load(of, align=4)
        builder.store(operation(builder, *both), to, align=4)

    return instruction(types.void, build)


def _count_equal(builder: Any, first: Any, i: Any, second: Any, j: Any) -> Any:
    vector = ir.VectorType(ir.IntType(8), LETTERS_COMPARED)
    places = address(builder, first, i, vector), address(builder, second, j, vector)
    both = (builder.load(place, align=1) for place in places)
    return builder.ctpop(_as_bits(builder, builder.icmp_unsigned("==", *both)))


add_lanes, multiply_lanes = _in_place(ir.IRBuilder.fadd), _in_place(ir.IRBuilder.fmul)
copy_lanes = _in_place(lambda _, old, new: new)
count_equal = instruction(types.int64, _count_equal)
"""How many of ``LETTERS_COMPARED`` bytes are the same."""
