"""Tables of words' levels under many permutations of the labels."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from motifdask.compiled.counters import LANES, ROW_BYTES
from motifdask.kmers._table_kernels import draw_labels, permuted_tables
from motifdask.kmers.information import Tables, column_arrays, first_levels
from motifdask.kmers.levels import TILE_ROWS, tiles

_TABLE_BYTES = 1 << 21


def permute_labels(
    labels: NDArray[np.integer], strata: NDArray[np.integer], seed: int, block: int
) -> dict[str, NDArray[Any]]:
    """The ``block``-th ``LANES`` permutations of 0/1 labels within strata.

    Returns ``bits``, a bit vector for each row, and ``totals``, the (4, LANES) label pairs.
    """
    rows = np.argsort(strata, kind="stable")
    starts = np.unique(strata[rows], return_index=True)[1]
    positives = np.add.reduceat(labels[rows].astype(np.int64), starts)
    keys = np.random.default_rng([seed, block]).integers(2**32, size=LANES + len(rows), dtype="u4")
    bits = np.zeros((len(rows), ROW_BYTES), np.uint8)
    draw_labels(rows, np.append(starts, len(rows)), positives, keys[LANES:], keys[:LANES], bits)

    # Tabulate a word that is everywhere: all its pairs fall in the last class.
    everywhere = csc_array(np.ones((len(rows), 1), np.uint8))
    table = np.empty((1, 4, 4, LANES), np.min_scalar_type(len(rows)))
    cells = tiles(everywhere), TILE_ROWS, *column_arrays(everywhere)[1:]
    permuted_tables(*cells, 2, bits, np.zeros_like(table[0, 0]), table)
    return {"bits": bits, "totals": table[0, 3].copy()}


def unpack_labels(bits: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The (rows, LANES) labels in rows of ``bits``."""
    return np.unpackbits(bits[:, None, :], axis=1, bitorder="little").reshape(len(bits), LANES)


def tabulate_permuted(
    levels: csc_array, n_levels: int, permutations: dict[str, NDArray[Any]]
) -> Iterator[tuple[slice, Tables]]:
    """The tables of a few words at a time, so that they stay in the cache. Each is reused."""
    bits, totals = permutations["bits"], permutations["totals"]
    bounds, (_, rows, values) = tiles(levels), column_arrays(levels)
    first, first_labels = first_levels(levels), unpack_labels(bits[:1])[0]
    # With many rows, it is the reading of their labels that words should share.
    room = _TABLE_BYTES * min(1 + len(bits) // TILE_ROWS, 8)
    step = max(1, room // (n_levels**2 * totals.nbytes))
    buffer = np.empty((step, n_levels**2, 4, LANES), totals.dtype)
    for start in range(0, len(first), step):
        words = slice(start, min(start + step, len(first)))
        pairs = buffer[: words.stop - start]
        own = np.ascontiguousarray(bounds[:, words])
        permuted_tables(own, TILE_ROWS, rows, values, n_levels, bits, totals, pairs)
        yield words, Tables.from_pairs(pairs, first[words], first_labels)
