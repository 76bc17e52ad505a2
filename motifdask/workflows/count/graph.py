"""The count matrix as a chunked dask array."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
import xarray as xr
from numpy.typing import NDArray

from motifdask.engine.arrays import PackedSequences, Spool
from motifdask.engine.blocks import lazy_array, task
from motifdask.engine.job import Job
from motifdask.engine.run import Run
from motifdask.engine.schemas.counts import COUNTED_SEQUENCES, COUNTS
from motifdask.formats.records import Records
from motifdask.words.counts import Vocabulary, count_dtype, count_words, gc_content
from motifdask.workflows.common import PathLike, RunOptions, SequenceSource
from motifdask.workflows.execution import execute, fingerprint

_CHUNK_CELLS = 1 << 23
_CHUNK_BASES = 1 << 25


def run_count(
    source: SequenceSource,
    batches: Iterable[Records],
    vocabulary: Vocabulary,
    out: PathLike,
    options: RunOptions,
    parameters: dict[str, Any],
    notes: list[str],
) -> Run:
    spool, ids, gc = Spool(), [], []
    for batch in batches:
        spool.add(batch.sequences)
        ids += batch.ids
        gc.append(gc_content(batch.sequences))
    lengths = np.diff(spool.offsets)
    note_short_records(lengths, vocabulary.k, notes)

    def build(job: Job) -> str:
        job.store_table(COUNTED_SEQUENCES, {"id": ids, "length": lengths, "gc": np.concatenate(gc)})
        packed = job.pack("sequences", spool)
        job.store_dataset(COUNTS, stored_counts(job, packed, ids, vocabulary))
        return (
            f"Counted {len(vocabulary):,} words of length {vocabulary.k} "
            f"in {len(ids):,} sequences ({lengths.sum():,} bp)."
        )

    return execute(
        "count",
        out,
        options,
        build,
        parameters=parameters,
        inputs={"sequences": fingerprint(source, spool.checksum, ids)},
        notes=notes,
        expected_bytes=expected_count_bytes(lengths, vocabulary),
    )


def note_short_records(lengths: NDArray[np.int64], k: int, notes: list[str]) -> None:
    if short := np.count_nonzero(lengths < k):
        notes.append(f"{short:,} of {len(lengths):,} records are shorter than k = {k}: no words.")


def expected_count_bytes(lengths: NDArray[np.int64], vocabulary: Vocabulary) -> float:
    """Roughly the compressed size: up to a byte a cell, and a little for each empty one."""
    return float(np.minimum(3 * lengths + len(vocabulary) / 100, len(vocabulary)).sum())


def _rows_per_chunk(offsets: NDArray[np.int64], vocabulary: Vocabulary) -> int:
    by_bases = _CHUNK_BASES * (len(offsets) - 1) // max(int(offsets[-1]), 1)
    return max(1, min(_CHUNK_CELLS // len(vocabulary), by_bases))


def stored_counts(
    job: Job, packed: PackedSequences, ids: Sequence[str], vocabulary: Vocabulary
) -> xr.Dataset:
    """The lazy counts of sequences in the run folder."""
    dtype = count_dtype(np.diff(packed.offsets).max())
    rows = job.chunk_size(_rows_per_chunk(packed.offsets, vocabulary))
    count = partial(_count_rows, packed, vocabulary, dtype)
    counts = lazy_array(count, (len(ids), len(vocabulary)), (rows, -1), dtype)
    return _labelled(counts, ids, vocabulary).to_dataset()


def _count_rows(
    source: PackedSequences, vocabulary: Vocabulary, dtype: Any, rows: slice, _: slice
) -> NDArray[Any]:
    return count_words(source.rows(rows.start, rows.stop), vocabulary, dtype)


def count_in_memory(batches: list[Records], vocabulary: Vocabulary) -> xr.DataArray:
    dtype = count_dtype(max(batch.sequences.lengths.max() for batch in batches))
    blocks = []
    for batch in batches:
        size = _rows_per_chunk(batch.sequences.offsets, vocabulary)
        for start in range(0, len(batch), size):
            rows = batch.sequences.rows(start, start + size)
            block = task(count_words, rows, vocabulary, dtype)
            blocks.append(da.from_delayed(block, (len(rows), len(vocabulary)), dtype))
    ids = [name for batch in batches for name in batch.ids]
    return _labelled(da.concatenate(blocks), ids, vocabulary)


def _labelled(counts: da.Array, ids: Sequence[str], vocabulary: Vocabulary) -> xr.DataArray:
    labels = {"sequence": np.array(ids, object), "kmer": vocabulary.names.astype(object)}
    return xr.DataArray(counts, labels, ("sequence", "kmer"), name="counts")
