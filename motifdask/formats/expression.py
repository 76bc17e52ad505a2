"""A table of genes by samples, brought to a linear scale and to one row for each gene."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifdask.errors import InputError, listing
from motifdask.formats.cells import NUMBER, Table, column_key
from motifdask.formats.columns import GENE_NAMES, LOG_BASES, class_names
from motifdask.formats.labels import gene_columns
from motifdask.formats.signals import listed_samples, refuse_repeated
from motifdask.formats.table import read_table
from motifdask.notes import note

_NOT_SAMPLES = {
    *map(column_key, GENE_NAMES),
    *("", "chr", "chrom", "chromosome", "start", "end", "length", "genelength", "width", "strand"),
    *("description", "entrezgene", "entrezgeneid", "effectivelength", "index", "unnamed0"),
}
_TISSUE_NAMES = ("tissue", "cell_type", "sample", "sample_id", "condition", "cell_line", "variable")
_LARGEST_LOG = 25


@dataclass(frozen=True)
class Expression:
    """``values`` has shape (genes, samples), with NaN for empty cells.

    ``names`` has ``genes`` and each other column that could name them, for ``join_columns``.
    """

    genes: list[str]
    samples: list[str]
    values: NDArray[np.float64]
    names: dict[str, list[str]]


def gene_column(table: Table) -> int:
    """Of the columns that could name genes, the likeliest whose names all differ."""
    columns = _naming_columns(table)
    return next((j for j in columns[:5] if len(table.column(j).unique()) == len(table)), columns[0])


def _naming_columns(table: Table) -> list[int]:
    among = [j for j in range(table.width) if table.text(j, 1) != [""] or table.title_of(j)]
    named = gene_columns(table, [j for j in among if j not in table.row_numbers])
    is_text = (
        [j for j in named if j not in table.numeric_columns()] if 0 in table.row_numbers else named
    )
    called = table.find(*GENE_NAMES) is not None
    # Row names that are numbers may be Entrez ids, but not beside a column of other names.
    return named if called or (is_text and is_text != [table.width - 1]) else [0]


def distinct_titles(table: Table, columns: list[int]) -> list[str]:
    """The names of these columns, which must differ."""
    names = list(map(table.title_of, columns))
    refuse_repeated(names, f"{table.name}: the header")
    return names


def read_expression(
    source: Any,
    samples: dict[str, str] | None = None,
    scale: str | None = None,
    combine: str | None = None,
    id_column: str | None = None,
) -> Expression:
    """Read the columns that ``samples`` lists, or else all that hold numbers."""
    table = read_table(source, header=True)
    if table.header is None or _is_data(table.header):
        raise InputError(f"{table.name} has no header. Add a first row that names the samples.")
    table = widened(table)
    key = gene_column(table) if id_column is None else table.named(id_column, "--id-column")
    columns = _sample_columns(table, key, samples)
    names = distinct_titles(table, columns)
    values = _linear(table, table.matrix(columns), scale)
    genes = np.array(table.text(key), object)
    if unnamed := np.count_nonzero(genes == ""):
        note(f"{table.name}: left out {unnamed:,} row(s) without a gene id.")
    rows = np.flatnonzero(genes != "")
    if empty := np.count_nonzero(np.isnan(values[rows])):
        note(f"{table.name}: {empty:,} empty cell(s) count as unknown, not as zero.")
    if len(set(genes[rows])) == len(rows) > 0:
        others = [j for j in _naming_columns(table) if j not in columns and id_column is None]
        spellings = {table.title(j): table.column(j).take(rows).to_pylist() for j in [key, *others]}
        return Expression(genes[rows].tolist(), names, values[rows], spellings)
    return _combined(table, genes, rows, names, values, combine)


def widened(table: Table) -> Table:
    """A table with a row for each gene and tissue, as one with a column for each tissue."""
    import pandas as pd

    tissue = table.find(*_TISSUE_NAMES)
    numeric = table.numeric_columns()
    if tissue is None or tissue in numeric:
        return table
    key = next((j for j in _naming_columns(table) if j != tissue), tissue)
    if len(table.column(key).unique()) == len(table):
        return table
    values = [j for j in numeric if j != key and j not in table.row_numbers]
    values = [j for j in values if column_key(table.title_of(j)) not in _NOT_SAMPLES]
    layout = f"{table.name} has a row for each gene and {table.title_of(tissue)}"
    if len(values) != 1:
        raise InputError(
            f"{layout}, and {len(values)} columns of numbers ({listing(map(table.title, values))})."
            " Keep the one that holds the expression."
        )
    rows = pd.MultiIndex.from_arrays([table.text(key), class_names(table, tissue)])
    if rows.has_duplicates:
        row = int(rows.duplicated().argmax())
        raise table.error(row, f"{' in '.join(rows[row])} is repeated. Keep one row for each pair.")
    note(f"{layout}; took {table.title(values[0])} as the expression.")
    wide = pd.Series(table.numbers(values[0]), rows).unstack(sort=False)
    wide = wide.drop(columns="", errors="ignore").rename_axis("gene")
    first_rows = np.flatnonzero(~rows.get_level_values(0).duplicated())
    return replace(Table.from_frame(wide, table.name), lines=table.lines[first_rows])


def _is_data(header: list[str]) -> bool:
    """Samples may be numbered, but then the first column is called as ids are, or nothing."""
    numbers = all(re.fullmatch(NUMBER, name.replace(",", ".")) for name in header[1:])
    return numbers and column_key(header[0]) not in _NOT_SAMPLES


def _sample_columns(table: Table, key: int, samples: dict[str, str] | None) -> list[int]:
    header = table.header or []
    others = [index for index in range(table.width) if index != key]
    if samples is not None:
        listed = listed_samples([header[j] for j in others], samples, table.name)
        columns = [others[place] for place in listed]
        why = "are not in the sample table"
    else:
        numeric = set(table.numeric_columns()) - table.row_numbers
        columns = [j for j in others if j in numeric and column_key(header[j]) not in _NOT_SAMPLES]
        if not columns:
            raise InputError(
                f"{table.name} has no named column of numbers. Give genes in rows and samples in "
                "columns, under a header."
            )
        taken = listing((header[index] for index in columns), 60)
        note(f"{table.name}: took {len(columns):,} columns as tissues: {taken}.")
        why = "hold no expression values"
    if unused := [header[j] or table.title(j) for j in sorted(set(others) - set(columns))]:
        note(f"{table.name}: left out {len(unused):,} column(s) that {why}: {listing(unused)}.")
    return columns


def _linear(table: Table, values: NDArray[np.float64], scale: str | None) -> NDArray[np.float64]:
    known = values[~np.isnan(values)]
    if not known.size:
        raise InputError(f"{table.name}: every expression value is empty. Check the export.")
    if scale in (None, "linear"):
        if known.min() < 0:
            raise table.error(
                int((values < 0).any(axis=1).argmax()),
                "a value is negative, and fold changes need a linear scale. "
                "If the values are logarithms, say which with --scale log2, log10 or ln.",
            )
        if scale is None and known.max() <= _LARGEST_LOG and (known != np.rint(known)).any():
            raise InputError(
                f"{table.name}: no value exceeds {known.max():.3g}, so these look like logarithms, "
                "and fold changes need a linear scale. Say what they are with --scale log2, "
                "log2+1, log10, log10+1, ln, ln+1 or linear."
            )
        return values
    logarithm, _, shift = str(scale).partition("+")
    with np.errstate(over="ignore"):
        linear = LOG_BASES[logarithm] ** values - bool(shift)
    if (wrong := (linear > 1e30) | (linear < 0)).any():
        raise table.error(
            int(wrong.any(axis=1).argmax()),
            f"{values[wrong][0]:g} cannot be a value on the scale {scale}. Check --scale.",
        )
    return linear


def _combined(
    table: Table,
    genes: NDArray[np.object_],
    rows: NDArray[np.intp],
    samples: list[str],
    values: NDArray[np.float64],
    combine: str | None,
) -> Expression:
    import pandas as pd

    if not len(rows):
        raise InputError(f"{table.name} has no gene ids. Put them in the first column.")
    frame = pd.DataFrame(values[rows], pd.Index(genes[rows], object))
    repeats = frame.index.duplicated()
    if combine is None:
        row = int(rows[repeats.argmax()])
        raise table.error(
            row,
            f"gene {genes[row]!r} is repeated ({repeats.sum():,} such rows). "
            "Say how to merge repeated genes with --combine sum, mean or max.",
        )
    note(f"{table.name}: merged {repeats.sum():,} repeated gene row(s) by their {combine}.")
    # Sorted rows make the sums independent of the file's order.
    groups = frame.sort_values(list(frame.columns)).groupby(level=0)
    merged = groups.sum(min_count=1) if combine == "sum" else groups.agg(combine)
    return Expression(ids := merged.index.tolist(), samples, merged.to_numpy(), {"genes": ids})
