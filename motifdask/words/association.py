"""Which words set the classes apart: their counts, permutation nulls and corrected p-values."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import dask
import dask.array as da
import numpy as np
import pandas as pd
import xarray as xr
from dask.delayed import Delayed
from numpy.typing import DTypeLike, NDArray

from motifdask.core.lazy import block_array, chunk_size, chunk_tasks, task
from motifdask.core.places import Places
from motifdask.core.schemas.words import KMERS
from motifdask.core.sequences import Sequences
from motifdask.core.workers import Lazy
from motifdask.design.layout import Layout, places_in
from motifdask.design.rows import Block, RowTable, read_contrasts
from motifdask.design.strata import Compared, compared_rows
from motifdask.design.unbound import word_p, word_spread
from motifdask.errors import InputError, check_choice, check_range
from motifdask.kmers import significance
from motifdask.kmers.counts import Vocabulary, count_dtype
from motifdask.kmers.information import rho
from motifdask.kmers.levels import MAX_LEVELS, sequence_cuts, sparse_columns
from motifdask.kmers.nulls import LANES, permute_labels
from motifdask.kmers.statistics import (
    STATISTICS,
    Comparison,
    Estimator,
    Prefilter,
    WordBlock,
    best_first,
    keep_best,
)
from motifdask.words.features import Features

Arrays = dict[str, NDArray[Any]]

MAX_K = 8
MAX_PERMUTATIONS = 100_000
MAX_CELLS = 1 << 35
_CHUNK_CELLS = 1 << 26
_CHUNK_BLOCKS = 4
_STRIPS = 33  # Hexamers then come 64 at a time, which is a machine word of bits.
_STRIP_CELLS = 1 << 28
_CHUNK_IDS = 1 << 17
_TESTED = ("mi", "dti")


def word_statistics(
    positives: Any, negatives: Any = None, k: int = 6, *, permutations: int = 1000, **options: Any
) -> pd.DataFrame:
    """Test every word of ``k`` letters for a difference between two sets of sequences.

    A word's ``score`` is the information that its frequency holds on the class, beyond what
    composition does (Rao). Its null comes from permuting the labels among unrelated sequences of
    like GC, length and dinucleotides.

    Parameters
    ----------
    positives, negatives
        Anything that ``read_sequences`` takes. Without negatives or a ``genome``, shuffles stand
        in, and a word must exceed them by more than the words of unbound DNA do.
    k : int
        1 to 8.
    permutations : int
        No p can be below 1 / (permutations + 1).
    options
        ``strand``, ``seed``, ``labels``, and the options of ``read_sequences``.

    Returns
    -------
    DataFrame
        ``discover``'s table ``kmers``, best first. ``enrichment`` is a log2 fold, and ``fwer`` a
        p-value that is corrected for all the words.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> dna = ["".join(rng.choice(list("ACGT"), 60)) for _ in range(200)]
    >>> bound = [text[:20] + "AGATAA" + text[26:] for text in dna[:100]]
    >>> word_statistics(bound, dna[100:]).loc[0, "kmer"]
    'AGATAA'
    """
    check_range("k", k, 1, MAX_K)
    table = read_contrasts(positives, negatives, **options).prepared(k)
    tests = WordTests(Features.of(Vocabulary(k, table.both_strands)), permutations=permutations)
    tests.check_size(len(table))
    counts = tests.counts(table)
    null, observed = tests.measure(table, counts, tests.cuts(counts))
    rows = pd.concat(dask.compute(*tests.rows(table, null, observed)), ignore_index=True)
    return rows[[column.name for column in KMERS.columns]]


class _Rows(NamedTuple):
    """Rows to compare, by their places in the content order of the whole table."""

    ranks: NDArray[np.int32]
    labels: NDArray[np.int8]
    strata: NDArray[np.int32]
    compared: Compared


@dataclass(frozen=True)
class WordTests:
    """The word tests' settings, as ``discover`` documents them, and their stages in order."""

    features: Features
    levels: int = 4
    estimator: Estimator = "quantile"
    permutations: int = 1000
    rank_by: Literal["score", "mi", "dti"] = "score"
    prefilter: Prefilter | None = None
    keep: int = 1000

    def __post_init__(self) -> None:
        check_range("levels", self.levels, 2, MAX_LEVELS)
        check_range("permutations", self.permutations, 19, MAX_PERMUTATIONS)
        check_choice("rank_by", self.rank_by, STATISTICS)

    def check_size(self, n_rows: int) -> None:
        if n_rows * (n_words := len(self.features)) > MAX_CELLS:
            raise InputError(
                f"With {n_words:,} words, at most {MAX_CELLS // n_words:,} sequences fit, "
                f"controls included; got {n_rows:,}. Use a smaller k or fewer sequences."
            )

    def counts(self, table: RowTable) -> da.Array:
        """The (rows, words) counts in chunks of rows. Against shuffles, repeats are left out."""
        n_words, dtype = len(self.features), count_dtype(np.diff(table.sequences.offsets).max())
        by_bases = _CHUNK_BLOCKS * table.spans[0][1]
        size = min(chunk_size(_CHUNK_CELLS // n_words), by_bases, -(-len(table) // 2))
        chunks = []
        for start in range(0, len(table), size):
            stop = min(start + size, len(table))
            pieces = table.pieces(start, stop)
            part = task(_count, self.features, pieces, table.has_shuffles, dtype)
            chunks.append(da.from_delayed(part, (stop - start, n_words), dtype))
        return da.concatenate(chunks)

    def labelled(self, table: RowTable, counts: da.Array) -> xr.Dataset:
        """The dataset ``counts``, to be stored in the strips that ``measure`` reads."""
        ids = block_array(_ids, (len(table),), (_CHUNK_IDS,), object, table.places)
        labels = {"sequence": ids, "kmer": self._names}
        strips = {"chunks": (counts.chunksize[0], self._strip(table))}
        variable = xr.Variable(list(labels), counts, encoding=strips)
        return xr.Dataset({"counts": variable}, xr.Coordinates(labels, indexes={}))

    def cuts(self, counts: da.Array) -> list[Delayed]:
        """For each chunk of rows, the counts at which their levels part, and their windows."""
        settings = len(self.features.vocabulary), self.levels
        return [task(_cuts, chunk, *settings) for chunk in chunk_tasks(counts).flat]

    def measure(
        self, table: RowTable, counts: da.Array, cuts: list[Lazy]
    ) -> tuple[xr.Dataset, list[Delayed]]:
        """The null, and each contrast's observed statistics.

        Those have a row for each of the contrast's strata: of all rows, then of each fold.
        """
        facts, ranks = task(_in_order, cuts, table.order), task(places_in, table.order)
        counts = counts.rechunk({1: self._strip(table)})
        columns = counts.to_delayed(optimize_graph=False).T.tolist()
        blocks = [task(_word_block, chunks, table.order, facts) for chunks in columns]
        null: list[list[list[da.Array]]] = []
        observed = []
        for layout, strata in zip(table.layouts, table.strata, strict=True):
            rows = [task(_rows, layout, own, fold, ranks) for fold, own in enumerate(strata, -1)]
            parts = [task(self._observe, block, rows) for block in blocks]
            observed.append(task(self._join, parts))
            null.append([])
            for number, start in enumerate(range(0, self.permutations, LANES)):
                drawn = task(_permute, rows[0], table.seed, number)
                size = min(LANES, self.permutations - start)
                parts = [task(self._null, block, rows[0], drawn, size) for block in blocks]
                shapes = [(len(STATISTICS), 1, size, words) for words in counts.chunks[1]]
                null[-1].append(
                    [da.from_delayed(*p, "f4") for p in zip(parts, shapes, strict=True)]
                )
        labels = {
            "statistic": list(STATISTICS),
            "contrast": table.names,
            "permutation": np.arange(self.permutations),
            "kmer": self.features.names,
        }
        return xr.DataArray(da.block(null), labels, list(labels)).to_dataset("statistic"), observed

    def rows(self, table: RowTable, null: xr.Dataset, observed: list[Lazy]) -> list[Delayed]:
        """A task for each contrast's part of the table ``kmers``."""
        maxima = null["score"].data.max(axis=2)
        grids = {name: null[name].data.to_delayed(optimize_graph=False) for name in STATISTICS}
        starts = np.cumsum([0, *null["score"].data.chunks[2]]).tolist()
        tables = []
        for at, (name, own) in enumerate(zip(table.names, observed, strict=True)):
            parts = [
                task(_summarise, {s: list(grid[at, :, n]) for s, grid in grids.items()}, own, start)
                for n, start in enumerate(starts[:-1])
            ]
            tables.append(task(self._table, name, own, parts, maxima[at], table.has_shuffles))
        return tables

    @cached_property
    def _names(self) -> NDArray[np.object_]:
        return np.array(self.features.names, object)

    def _strip(self, table: RowTable) -> int:
        """Tests read a few words in all rows. Small tables take more at a time, for fewer tasks."""
        n_words = len(self.features)
        usual = max(-(-n_words // _STRIPS), min(260, (1 << 23) // len(table)))
        return min(chunk_size(min(usual, _STRIP_CELLS // len(table))), n_words)

    def _compare(self, words: WordBlock, rows: _Rows) -> Comparison:
        share = rows.compared.positive_share
        return Comparison(words, rows.ranks, rows.labels, share, self.estimator)

    def _null(self, words: WordBlock, rows: _Rows, drawn: Arrays, size: int) -> NDArray[np.float32]:
        if not rows.compared.testable:
            return np.full((len(STATISTICS), 1, size, words.counts.shape[1]), np.nan, np.float32)
        return self._compare(words, rows).null(drawn)[:, None, :size]

    def _observe(self, words: WordBlock, by_fold: list[_Rows]) -> Arrays:
        found: Arrays = {}
        rows = []
        for own in by_fold:
            comparison = self._compare(words, own)
            found = found or comparison.class_counts() | {"dti_reverse": comparison.dti_reverse()}
            filtered = {"prefilter": comparison.prefilter(self.prefilter)} if self.prefilter else {}
            rows.append(comparison.observed() | filtered)
        return found | {name: np.stack([row[name] for row in rows]) for name in rows[0]}

    def _join(self, parts: list[Arrays]) -> Arrays:
        values = _side_by_side(parts)
        values["kept"] = np.ones(values["score"].shape, bool)
        if self.prefilter:
            values["kept"][:] = [keep_best(row, self.keep) for row in values["prefilter"]]
        return values

    def _table(
        self, contrast: str, observed: Arrays, parts: list[Arrays], maxima: Any, shuffled: bool
    ) -> pd.DataFrame:
        if np.isnan(maxima).all():
            columns: dict[str, Any] = {column.name: np.nan for column in KMERS.columns}
            columns |= dict.fromkeys(["fwer", "q", "mi_p", "mi_p_kde", "dti_p", "dti_p_kde"], 1.0)
            columns |= {"count_positive": 0, "count_negative": 0, "kept": True}
            rows = pd.DataFrame(columns, index=range(len(self.features)))
        else:
            columns = {name: own[0] if own.ndim == 2 else own for name, own in observed.items()}
            columns |= _side_by_side(parts) | {f"{s}_rho": rho(columns[s]) for s in _TESTED}
            reaching = columns.pop("reaching").sum(axis=1)
            columns["fwer"] = significance.familywise_p(columns["score"], maxima)
            columns["q"] = significance.pooled_q(columns["score"], reaching, len(maxima))
            columns |= _beyond_unbound(columns) if shuffled else {}
            key = columns["score" if self.rank_by == "score" else f"{self.rank_by}_z"]
            rows = pd.DataFrame(columns).iloc[best_first(key, columns["kept"])]
        ranks = np.arange(1, len(rows) + 1)
        return rows.assign(contrast=contrast, kmer=self._names[rows.index], rank=ranks)


def _count(
    features: Features, pieces: list[tuple[Block, int, int]], masked: bool, dtype: DTypeLike
) -> NDArray[Any]:
    parts = ((one.masked if masked else one.sequences).rows(*span) for one, *span in pieces)
    return features.count(Sequences.concatenate(parts), dtype)


def _ids(places: Places, rows: slice) -> NDArray[np.object_]:
    return places.ids[rows].to_numpy(zero_copy_only=False)


def _cuts(counts: NDArray[Any], n_kmers: int, n_levels: int) -> tuple[NDArray, NDArray]:
    kmers = counts[:, :n_kmers]
    return sequence_cuts(kmers, n_levels), kmers.sum(axis=1, dtype=kmers.dtype)


def _in_order(cuts: list[tuple[NDArray, NDArray]], order: NDArray[np.int64]) -> list[NDArray[Any]]:
    return [np.concatenate(parts)[order] for parts in zip(*cuts, strict=True)]


def _word_block(chunks: list[NDArray[Any]], order: NDArray[np.int64], facts: Any) -> WordBlock:
    counts = np.concatenate(chunks) if len(chunks) > 1 else chunks[0]
    return WordBlock(sparse_columns(counts, order), *facts)


def _rows(layout: Layout, strata: NDArray[np.int32], held_out: int, ranks: NDArray) -> _Rows:
    training = layout.fold != held_out
    labels, strata = layout.label[training], strata[training]
    compared = compared_rows(strata, labels)
    # Copies may swap places, as their counts are the same.
    own = np.sort(ranks[layout.rows])[training][compared.rows].astype(np.int32)
    return _Rows(own, labels[compared.rows], strata[compared.rows], compared)


def _permute(rows: _Rows, seed: int, block: int) -> Arrays:
    return permute_labels(rows.labels, rows.strata, seed, block) if rows.compared.testable else {}


def _side_by_side(parts: list[Arrays]) -> Arrays:
    return {name: np.concatenate([part[name] for part in parts], -1) for name in parts[0]}


def _summarise(chunks: dict[str, list[NDArray[Any]]], observed: Arrays, start: int) -> Arrays:
    """What some words' nulls say of them, and how often they reach each of all words' scores."""
    null = {name: np.concatenate(own, axis=1)[0] for name, own in chunks.items()}
    if np.isnan(null["score"][0, 0]):
        return {}
    words = slice(start, start + null["score"].shape[1])
    summary: Arrays = {
        "reaching": significance.count_reaching(null["score"], observed["score"][0])[:, None]
    }
    for name in _TESTED:
        columns = significance.summarise_null(observed[name][0, words], null[name])
        summary |= {f"{name}_{column}": values for column, values in columns.items()}
    return summary


def _beyond_unbound(columns: Arrays) -> Arrays:
    """``fwer`` and ``q``, raised to those of the null of unbound DNA where they are smaller."""
    counts = columns["count_positive"], columns["count_negative"]
    p = word_p(*counts, word_spread(*counts))
    return {
        "fwer": np.maximum(columns["fwer"], 1 - (1 - p) ** len(p)),
        "q": np.maximum(columns["q"], significance.false_discovery_rate(p)),
    }
