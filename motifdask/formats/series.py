"""A table of expression over time, with or without replicates."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifdask.errors import InputError, listing
from motifdask.formats.cells import Table, column_key
from motifdask.formats.expression import distinct_titles, gene_column
from motifdask.formats.table import read_table
from motifdask.notes import note

_UNITS = "h|hrs?|hours?|mins?|minutes?|d|days?|s|secs?|seconds?|weeks?"
_TIME_NAME = rf"time(points?)?(in)?({_UNITS})?|hours?|minutes?|days?|weeks?"
_REPLICATE_NAMES = ("replicate", "rep", "replicates", "replicate_id", "subject", "donor")
_LABELLED_TIME = re.compile(r"([^\d-]*)(-?\d{1,12}(?:\.\d+)?)(\D*)", re.ASCII)


@dataclass(frozen=True)
class Series:
    """``values`` has shape (genes, replicates, times), with NaN where there is no measurement.

    Genes and replicates are sorted by name, and times ascend.
    """

    genes: list[str]
    times: NDArray[np.float64]
    values: NDArray[np.float64]


def read_series(source: Any, time: str | None, replicate: str | None) -> Series:
    """Read one row for each sample, or else one row for each gene under a header of times."""
    table = read_table(source, header=True)
    if table.header is None:
        raise InputError(f"{table.name} has no column names. Name the time and each gene.")
    time_column = _usual_time(table) if time is None else table.named(time, "--time")
    replicate_column = table.find(*_REPLICATE_NAMES)
    if replicate is not None:
        replicate_column = table.named(replicate, "--replicate")
    if (time_column, replicate_column) == (None, None) and (series := _genes_in_rows(table)):
        return series
    return _genes_in_columns(table, time_column, replicate_column)


def _usual_time(table: Table) -> int | None:
    """Past the first column, T is a gene."""
    if column_key(table.title_of(0)) == "t":
        return 0
    return next(iter(table.find_all(_TIME_NAME)), None)


def _labelled_times(labels: list[str]) -> NDArray[np.float64] | None:
    """The numbers in labels that otherwise agree, such as 0h, 2h and 12h."""
    found = [match for label in labels if (match := _LABELLED_TIME.fullmatch(label))]
    if len(found) < len(labels) or len({(match[1], match[3]) for match in found}) != 1:
        return None
    times = np.array([float(match[2]) for match in found])
    # In day-1, day-2 and day-3 the hyphen is no minus, which would make time run backwards.
    is_hyphenated = found[0][1][-1:].isalpha() and all(match[2][0] == "-" for match in found)
    return np.abs(times) if is_hyphenated else times


def _genes_in_rows(table: Table) -> Series | None:
    key = gene_column(table)
    columns = [index for index in table.numeric_columns() if index not in {key, *table.row_numbers}]
    labels = distinct_titles(table, columns)
    times, genes = _labelled_times(labels), table.text(key)
    if times is None or len(set(times)) < len(times):
        return None
    # Rows t0, t1 under columns g1, g2 read both ways; only a word such as "gene" settles it.
    if _labelled_times(genes) is not None and not re.search(
        "gene|id|name", table.title(key).lower()
    ):
        return None
    seen: set[str] = set()
    for row, gene in enumerate(genes):
        if gene in seen or not gene:
            raise table.error(
                row, f"gene {gene!r} is repeated or empty. Keep one row for each gene."
            )
        seen.add(gene)
    note(f"{table.name}: took rows as genes, and {listing(labels)} as times.")
    return _arranged(table, genes, table.matrix(columns).T, times, np.zeros(len(times), int))


def _genes_in_columns(table: Table, time: int | None, replicate: int | None) -> Series:
    header = table.header or []
    if time is None and not header[0] and _labelled_times(table.text(0)) is not None:
        time = 0
    if time is None:
        raise InputError(
            f"{table.name}: no column is called 'time'; it has {listing(header)}. Name the column "
            "of times with --time, or put genes in rows under a header of times."
        )
    numeric = table.numeric_columns()
    times = table.numbers(time) if time in numeric else _labelled_times(table.text(time))
    if times is None or np.isnan(times).any():
        raise table.error(
            0 if times is None else int(np.isnan(times).argmax()),
            f"{table.title(time)} must give each row's time as a number, all in one unit.",
        )
    names = [""] * len(table) if replicate is None else table.text(replicate)
    if replicate is not None and "" in names:
        raise table.error(
            names.index(""), f"{table.title(replicate)} is empty. Name the replicate."
        )
    seen: set[tuple[str, float]] = set()
    for row, sample in enumerate(zip(names, times.tolist(), strict=True)):
        if sample in seen:
            remedy = "Keep one row for each time and replicate."
            if replicate is None:
                remedy = "Name the column of replicates with --replicate."
            raise table.error(row, f"time {sample[1]:g} is repeated. {remedy}")
        seen.add(sample)

    numeric = [index for index in numeric if index not in table.row_numbers]
    columns = [index for index in numeric if index not in (time, replicate) and header[index]]
    used = {time, replicate, *columns}
    if unused := [header[j] or table.title(j) for j in range(table.width) if j not in used]:
        note(
            f"{table.name}: left out {len(unused):,} column(s) that are no genes: "
            f"{listing(unused)}."
        )
    genes = distinct_titles(table, columns)
    if len(genes) < 2:
        raise InputError(
            f"{table.name} has {len(genes)} column(s) of expression; give two or more."
        )
    roles = "" if replicate is None else f" and {table.title(replicate)} as the replicate"
    note(f"{table.name}: took {table.title(time)} as the time{roles}.")
    replicates = np.unique(names, return_inverse=True)[1]
    return _arranged(table, genes, table.matrix(columns), times, replicates)


def _arranged(
    table: Table,
    genes: list[str],
    samples: NDArray[np.float64],
    times: NDArray[np.float64],
    replicates: NDArray[np.intp],
) -> Series:
    """From (samples, genes) to the full grid of replicates and times."""
    grid, places = np.unique(times, return_inverse=True)
    cells = (int(replicates.max()) + 1) * len(grid)
    if cells > 2 * len(samples):
        raise InputError(
            f"{table.name}: the replicates were measured at different times, so over half of the "
            "replicate-by-time grid is empty. Round the times to a common schedule."
        )
    order = sorted(range(len(genes)), key=genes.__getitem__)
    values = np.full((len(genes), replicates.max() + 1, len(grid)), np.nan)
    values[:, replicates, places] = samples.T[order]
    if missing := np.count_nonzero(np.isnan(values)):
        note(f"{table.name}: {missing:,} value(s) are missing; steps that touch one are skipped.")
    gaps = np.diff(grid)
    if len(gaps) and gaps.max() > 1.05 * gaps.min():
        note(
            f"{table.name}: times are {gaps.min():g} to {gaps.max():g} apart; "
            "a step is from one time to the next, however long."
        )
    return Series([genes[index] for index in order], grid, values)
