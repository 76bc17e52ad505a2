"""Sums of bit vectors, with a lane for each bit, made by carry-save adders."""

from typing import Any

from llvmlite import ir
from numba import types

from motifdask.compiled.building import I64, address, instruction

LANES = 1024
ROW_BYTES = LANES // 8
"""Lane ``ROW_BYTES * j + b`` is bit ``j`` of byte ``b``."""

# A sum is planes of ROW_BYTES: its ones to eights as bits, then a byte a lane for its sixteens.
_BIT_PLANES, PLANES = 4, 12
AT_ONCE = 1 << _BIT_PLANES
ROWS_PER_FLUSH = AT_ONCE * 255
PART = 64


_VECTOR = ir.VectorType(ir.IntType(8), PART)


def _vector_at(builder: Any, base: Any, offset: int) -> Any:
    vector = ir.VectorType(base.type.pointee, _VECTOR.count)
    return address(builder, base, I64(offset), vector)


def _load(builder: Any, base: Any, offset: int) -> Any:
    return builder.load(_vector_at(builder, base, offset), align=1)


def _store(builder: Any, base: Any, offset: int, value: Any) -> None:
    builder.store(value, _vector_at(builder, base, offset), align=1)


def _bit(builder: Any, plane: Any, bit: int) -> Any:
    return builder.and_(builder.lshr(plane, _VECTOR(bit)), _VECTOR(1))


def _add_rows(builder: Any, bits: Any, rows: Any, start: Any, part: Any, sums: Any) -> None:
    """Add label before, label now, and their product, for ``AT_ONCE`` rows from ``start``.

    It covers the ``PART`` bytes from ``part`` of each row and plane.
    """
    bits, sums, now, before = builder.gep(bits, [part]), builder.gep(sums, [part]), [], []
    for step in range(AT_ONCE):
        row = builder.load(builder.gep(rows, [builder.add(start, I64(step))]))
        source = builder.gep(bits, [builder.mul(builder.sext(row, I64), I64(ROW_BYTES))])
        now.append(_load(builder, source, 0))
        before.append(_load(builder, source, -ROW_BYTES))
    for counter, terms in enumerate((before, now, list(map(builder.and_, now, before)))):
        offsets = [(counter * PLANES + plane) * ROW_BYTES for plane in range(PLANES)]
        for offset in offsets[:_BIT_PLANES]:
            plane, carries = _load(builder, sums, offset), []
            for a, b in zip(terms[::2], terms[1::2], strict=True):
                odd = builder.xor(a, b)
                carries.append(builder.or_(builder.and_(a, b), builder.and_(odd, plane)))
                plane = builder.xor(odd, plane)
            _store(builder, sums, offset, plane)
            terms = carries
        for bit, offset in enumerate(offsets[_BIT_PLANES:]):
            high = builder.add(_load(builder, sums, offset), _bit(builder, terms[0], bit))
            _store(builder, sums, offset, high)


def _flush(builder: Any, sums: Any, counter: Any, part: Any, counts: Any) -> None:
    """Move a part of one sum's planes into the lanes of ``counts[counter]``, and clear them."""
    sums, counts = (
        builder.gep(base, [builder.add(part, builder.mul(counter, I64(stride)))])
        for base, stride in ((sums, PLANES * ROW_BYTES), (counts, LANES))
    )
    wide = ir.VectorType(counts.type.pointee, _VECTOR.count)
    planes = [_load(builder, sums, plane * ROW_BYTES) for plane in range(PLANES)]
    for bit, high in enumerate(planes[_BIT_PLANES:]):
        low = _VECTOR(0)
        for plane in reversed(planes[:_BIT_PLANES]):
            low = builder.or_(builder.add(low, low), _bit(builder, plane, bit))
        total = builder.add(
            builder.zext(low, wide), builder.shl(builder.zext(high, wide), wide(_BIT_PLANES))
        )
        offset = bit * ROW_BYTES
        _store(builder, counts, offset, builder.add(_load(builder, counts, offset), total))
    for plane in range(PLANES):
        _store(builder, sums, plane * ROW_BYTES, _VECTOR(0))


add_rows, flush = instruction(types.void, _add_rows), instruction(types.void, _flush)
