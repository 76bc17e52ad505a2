"""Measurements of regions or genes: which columns of a table they are, and their values."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from motifdask.errors import InputError, listing
from motifdask.formats.cells import Table
from motifdask.formats.columns import ADJUSTED_P, FOLD_CHANGE
from motifdask.notes import note

# As ``column_key`` spells them.
_ABOUT_ROWS = (
    "chr|chrom|chromosome|seqnames|(chrom|thick|tx)?(start|end)|stop|pos|position|strand|peak|"
    ".*summit|foldid|split|(gene|effective)?length|len|width|gc|gccontent|index|entrez.*|"
    "(gene|seq|sequence|peak|region|row|transcript)?id|distancetotss|itemrgb|blockcount"
)
_STATISTICS = (
    f"{ADJUSTED_P}|p|q|(log10)?[pq]val(ue)?|se|sem|sd|std|st(d|andard)?(dev(iation)?|err(or)?)|"
    "var(iance)?|error|lfcse|basemean"
)
_BESIDE_VALUES = (
    "score|label|class|cluster|group|numreads|estcounts|(n|num|numberof)?(barcodes|bcs?)"
)
_MOST_UNLIKE, _OFTEN_NEGATIVE = 10, 0.1
_LARGEST = 1e18


@dataclass(frozen=True)
class Signals:
    """Columns of numbers, which are read a few at a time.

    ``read(start, stop)`` gives those columns as a float32 array or a SciPy sparse matrix of shape
    (``rows``, columns), with NaN for empty cells. ``are_samples`` says that they measure one thing
    in different samples, and are not separate questions.
    """

    source: str
    names: list[str]
    rows: int
    read: Callable[[int, int], Any]
    are_samples: bool


def choose_columns(
    table: Table, taken: Collection[int], told: Sequence[str], samples: Collection[str] | None
) -> tuple[list[int], bool]:
    """The columns that are ``told``, or the ``samples``, or else all that hold measurements.

    Also gives whether they are samples. Of a differential table, only fold changes are taken.
    """
    if told:
        return list(dict.fromkeys(table.named(name, "--signal") for name in told)), bool(samples)
    if samples is not None:
        return listed_samples(table.header or [], samples, table.name), True
    numeric = [j for j in table.numeric_columns() if j not in taken and j not in table.row_numbers]
    fractional = table.share(r".*[.,]\d*[1-9].*") > 0
    folds = [j for j in table.find_all(FOLD_CHANGE) if j in numeric and fractional[j]]
    if folds:
        return [j for j in folds if "log" in table.title_of(j).lower()] or folds, False
    others = {*table.find_all(f"{_ABOUT_ROWS}|{_STATISTICS}|fold")}
    measured = [j for j in numeric if j not in others]
    lesser = {*table.find_all(_BESIDE_VALUES)}
    if not (measured := [j for j in measured if j not in lesser] or measured):
        raise InputError(
            f"{table.name} has no column of measurements ({listing(table.header or [], 12)}). Name "
            "one with --signal. For sequences in classes, or with no numbers, use discover."
        )
    return measured, True


def listed_samples(names: Sequence[str], samples: Collection[str], source: str) -> list[int]:
    """The places of the ``names`` that the table of samples lists."""
    found = [place for place, name in enumerate(names) if name in samples]
    if not found:
        raise InputError(
            f"No sample of the sample table ({listing(samples)}) is among those of {source} "
            f"({listing(names)}). Use the same names in both."
        )
    if absent := sorted({*samples} - {*names}):
        note(f"{len(absent):,} listed sample(s) are not in {source}: {listing(absent)}.")
    return found


def table_signals(table: Table, columns: list[int], are_samples: bool) -> Signals:
    """These columns of a table."""
    names = [table.title_of(j) or f"column {j + 1}" for j in columns]
    values = np.empty((len(table), len(columns)), np.float32, order="F")
    for start in range(0, len(columns), 16):
        values[:, start : start + 16] = in_range(table.matrix(columns[start:][:16]), table.name)
    refuse_repeated(names, table.name)
    return Signals(table.name, names, len(table), lambda a, b: values[:, a:b], are_samples)


def are_alike(signals: Signals) -> bool:
    """Whether a few columns could be samples of one measurement.

    Counts beside a ratio are not, nor is a fold change beside a level.
    """
    if len(signals.names) > _MOST_UNLIKE:
        return True
    values = signals.read(0, len(signals.names))
    whole, negative = (values % 1 > 0).sum(axis=0) == 0, (values < 0).mean(axis=0)
    return bool(whole.all() == whole.any() and (negative.all() or negative.max() < _OFTEN_NEGATIVE))


def in_range(values: Any, source: str) -> Any:
    """The values, unless their squares would not fit in single precision."""
    least, most = (end.reduce(values, None, initial=0) for end in (np.fmin, np.fmax))
    if max(-float(least), float(most)) > _LARGEST:
        raise InputError(f"{source} has a value beyond {_LARGEST:g}. Give logarithms instead.")
    return values


def refuse_repeated(names: list[str], source: str) -> None:
    seen: set[str] = set()
    for name in names:
        if name in seen:
            raise InputError(f"{source} has {name!r} more than once. Give each its own name.")
        seen.add(name)


def only_columns(table: Table, kept: list[int]) -> Table:
    header = table.header and [table.header[j] for j in kept]
    return replace(table, header=header, columns=[table.columns[j] for j in kept])
