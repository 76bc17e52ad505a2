"""Instructions on 64-bit words."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from motifdask.compiled.building import I32, I64, address, call, instruction, same

count_bits = instruction(same, ir.IRBuilder.ctpop)
reverse_bits = instruction(same, ir.IRBuilder.bitreverse)

trailing_zeros = instruction(types.int64, lambda b, word: b.cttz(word, cgutils.true_bit))
"""The place of the lowest set bit of a word that is not 0."""

straddling = instruction(
    same, lambda b, low, high, at: call(b, "llvm.fshr.i64", I64, high, low, at)
)
"""``(low, high, at)``: the 64 bits of two words from bit ``at % 64`` of the low one on."""

load_word = instruction(
    types.uint64, lambda b, data, at: b.load(address(b, data, at, I64), align=1)
)
"""``(bytes, index)``: eight bytes at once."""

store_word = instruction(
    types.void, lambda b, data, at, word: b.store(word, address(b, data, at, I64), align=1)
)


def _prefetch(builder: Any, data: Any, index: Any) -> None:
    byte = address(builder, data, index, ir.IntType(8))
    call(builder, "llvm.prefetch.p0", ir.VoidType(), byte, *map(I32, (0, 3, 1)))


prefetch = instruction(types.void, _prefetch)
"""``(array, flat index)``: start to bring an element into the cache. There need be none."""
