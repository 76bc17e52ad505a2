"""The one reader of tables. What their columns mean is for the caller to work out."""

from __future__ import annotations

import csv
import io
import os
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv as arrow_csv

from motifdask.errors import InputError
from motifdask.formats import kinds
from motifdask.formats.cells import Table, is_counting, matches
from motifdask.formats.layout import (
    find_delimiter,
    find_header,
    is_made_up,
    split_line,
    usual_width,
)
from motifdask.formats.text import decode_text, is_parquet_folder, read_blocks
from motifdask.notes import note

_SAMPLE_LINES = 60
_BLANK = r'^[\s\x{a0},;"]*$'
_COMMENT = (
    r"^\s*(#($|[^NRD]|N[^/A]|R[^E]|D[^I])|```|sep=.$|track(\s+\w+=|\s*$)|browser \w"
    r'|"?![Ss](eries|ample)_)'
)
_TOTAL = re.compile(r"(grand )?totals?:?", re.IGNORECASE)


def read_table(
    source: Any,
    *,
    header: bool | Collection[str] = (),
    ragged: bool = False,
) -> Table:
    """Read delimited text, a GCT file, an xlsx workbook, Parquet, a DataFrame or a mapping.

    ``header=True`` says that the table must have a header. Otherwise the first row is a header if
    it has words above columns of numbers or DNA, or holds one of the column names in ``header``.
    ``ragged`` lets rows differ in length, as the lines of a BED file may.
    """
    if hasattr(source, "columns"):
        source = source.to_pandas() if hasattr(source, "to_pandas") else source  # Arrow, Polars.
        source = source.compute() if hasattr(source, "compute") else source
        return Table.from_frame(source)
    if isinstance(source, Mapping) or hasattr(source, "to_frame"):
        import pandas as pd

        return Table.from_frame(pd.DataFrame(list(source.items())))
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Expected a path or a DataFrame; got {type(source).__name__}.")
    if is_parquet_folder(source):
        from motifdask.formats.parquet import read_parquet

        return read_parquet(source)
    blocks = read_blocks(source)
    head = next(blocks)
    if kinds.recognise(head) not in kinds.TABLES:
        raise kinds.wrong_kind(source, head, "a table")
    return parse_table(b"".join([head, *blocks]), str(source), header=header, ragged=ragged)


def parse_table(
    data: bytes,
    name: str,
    *,
    header: bool | Collection[str] = (),
    ragged: bool = False,
) -> Table:
    """``read_table`` for a file that has been read already."""
    if (kind := kinds.recognise(data)) == kinds.PARQUET:
        from motifdask.formats.parquet import read_parquet

        return read_parquet(name, data)
    if kind == kinds.BIG_BED:
        data = _bigbed_text(data, name).encode()
    text = _workbook_text(data, name) if kind == kinds.WORKBOOK else decode_text(data, name)
    lines = split_lines(unicodedata.normalize("NFC", text))
    filled = ~matches(lines, _BLANK)
    is_comment = matches(lines, _COMMENT)
    numbers = np.flatnonzero(filled & ~is_comment)
    gct = _gct_sizes(lines, numbers, name) if re.match(r"\s*#1\.[23]\b", text) else None
    if gct:
        numbers, header = np.delete(numbers, [0, *range(2, min(2 + gct[3], len(numbers)))]), True
    if not len(numbers):
        raise InputError(f"{name} has no rows. Check that it was saved or downloaded in full.")

    sample = lines.take(numbers[:_SAMPLE_LINES]).to_pylist()
    delimiter = find_delimiter(sample)
    if delimiter == " ":
        lines = pc.replace_substring_regex(pc.utf8_trim_whitespace(lines), r"\s+", " ")
        sample = lines.take(numbers[:_SAMPLE_LINES]).to_pylist()
    rows = [split_line(line, delimiter, ragged) for line in sample]
    width = usual_width(rows)
    if header is not True and len(rows) > 1 and is_made_up(rows[0]):
        rows, numbers, is_comment[numbers[0]] = rows[1:], numbers[1:], False
    titles, names, doubtful = find_header(rows, width, header, ragged)
    if doubtful:
        note(f"{name}: took line {numbers[titles] + 1} as the header.")
    if titles:
        note(f"{name}: skipped {titles} title line(s) above the table.")
    if names is None and numbers[0] and is_comment[numbers[0] - 1]:
        commented = split_line(lines[numbers[0] - 1].as_py().lstrip("# "), delimiter)
        commented[0] = commented[0].lstrip("# ")
        names = commented if len(commented) == width > 2 else None
        numbers = numbers[titles:]
    else:
        numbers = numbers[titles + (names is not None) :]
    if len(numbers) > 1 and _TOTAL.fullmatch(split_line(lines[numbers[-1]].as_py(), delimiter)[0]):
        note(f"{name}: skipped the row of totals on line {numbers[-1] + 1}.")
        numbers = numbers[:-1]
    if not len(numbers) and "!series_matrix_table_begin" in text:
        raise InputError(
            f"{name}: this GEO series matrix has an empty table, as is usual for sequencing. "
            "Give the table of expression from the series' supplementary files."
        )
    if not len(numbers):
        raise InputError(f"{name} has a header but no rows. Check that it was saved in full.")
    if skipped := int(is_comment[numbers[0] : numbers[-1]].sum()):
        note(f"{name}: skipped {skipped} comment line(s) among the rows.")

    lines = lines.take(numbers)
    if ragged and delimiter == "\t":  # Keep the strand of the few lines that have one.
        width = max(width, min(6, pc.max(pc.count_substring(lines, delimiter)).as_py() + 1))
    columns = _split_rows(lines, numbers + 1, delimiter, width, ragged, name)
    columns, names = _align_header(columns, names)
    if gct:
        if len(numbers) != gct[0]:
            raise InputError(
                f"{name}: the GCT header promises {gct[0]} rows, but there are {len(numbers)}. "
                "Download the file again, or correct its second line."
            )
        del columns[1 : 1 + gct[2]], (names or [])[1 : 1 + gct[2]]
    return Table.from_columns(name, names, columns, numbers + 1, delimiter)


def split_lines(text: str) -> pa.Array:
    """The lines of a text, whatever ends them."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return pc.split_pattern(pa.array([text], pa.large_string()), "\n").values


def _bigbed_text(data: bytes, name: str) -> str:
    try:
        import pybigtools
    except ImportError:
        raise InputError(f"{name} is bigBed: pip install 'motifdask[bigbed]' to read it.") from None
    try:
        file = pybigtools.open(io.BytesIO(data))
        rows = [(chrom, *record) for chrom in file.chroms() for record in file.records(chrom)]
    except Exception as error:  # Its errors have no common class.
        raise InputError(f"{name} is truncated or damaged ({error}). Copy it again.") from None
    return "\n".join("\t".join(map(str, row)) for row in rows)


def _workbook_text(data: bytes, name: str) -> str:
    """The first sheet with a table, else the longest, as text whose lines are its rows."""
    import openpyxl

    out = io.StringIO()
    writer = csv.writer(out, delimiter="\t", lineterminator="\n")
    try:
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        sheets = {}
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # Some programs state a wrong size, which would cut the table.
            sheets[sheet.title] = rows = list(sheet.iter_rows(values_only=True))
            if sum(len(row) - row.count(None) > 1 for row in rows) > 1:
                title = sheet.title
                break
        else:
            title = max(sheets, key=lambda each: len(sheets[each]))
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise.
        raise InputError(
            f"{name} is a zip archive but no readable xlsx workbook ({error}). "
            "Unpack it, or save the table as CSV."
        ) from None
    if len(book.worksheets) > 1:
        note(f"{name}: read sheet {title!r}, of {len(book.worksheets)} sheets.")
    width = max(map(len, sheets[title]), default=0)
    for row in sheets[title]:
        cells = ["" if cell is None else " ".join(str(cell).split()) for cell in row]
        writer.writerow(cells + [""] * (width + 1 - len(cells)))
    return out.getvalue()


def _gct_sizes(lines: pa.Array, numbers: NDArray[np.int64], name: str) -> list[int]:
    """Rows, samples, annotation columns and annotation rows, from a GCT file's second line."""
    sizes = re.findall(r"[^\s,;\"]+", lines[numbers[0]].as_py()) if len(numbers) else []
    if len(sizes) not in (2, 4) or not all(re.fullmatch(r"[0-9]{1,9}", size) for size in sizes):
        raise InputError(f"{name}, line 2: a GCT file gives its numbers of rows and samples here.")
    return [*map(int, sizes), 1, 0][:4]


def _split_rows(
    lines: pa.Array,
    numbers: NDArray[np.int64],
    delimiter: str,
    width: int,
    ragged: bool,
    name: str,
) -> list[pa.Array]:
    """Columns of text, with one cell for each line."""
    odd: list[int] = []

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        odd.append(row.number - 1)
        return "skip"

    # Arrow would let a quote that never closes swallow the lines that follow it.
    separator = re.escape(delimiter)
    cell = rf'("([^"]|"")*"[^"{separator}]*|[^"{separator}][^{separator}]*|)'
    quoted = np.flatnonzero(pc.match_substring(lines, '"').to_numpy(zero_copy_only=False))
    closed = matches(lines.take(quoted), rf"^{cell}({separator}{cell})*$")
    if not closed.all():
        raise InputError(
            f"{name}, line {numbers[quoted[closed.argmin()]]}: a quotation mark is not closed. "
            "Close it, or take the line break out of that cell."
        )
    whole = pa.LargeListArray.from_arrays([0, len(lines)], lines)
    text = pc.binary_join(whole, pa.scalar("\n", pa.large_string()))[0].as_buffer()
    keys = [str(index) for index in range(width)]
    longest = pc.max(pc.binary_length(lines)).as_py()
    table = arrow_csv.read_csv(
        pa.BufferReader(text),
        arrow_csv.ReadOptions(
            use_threads=False, column_names=keys, block_size=min(2**30, 2**24 + 4 * longest)
        ),
        arrow_csv.ParseOptions(
            delimiter=delimiter, ignore_empty_lines=False, invalid_row_handler=set_aside
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.large_string())),
    )
    if not odd:
        return [column.combine_chunks() for column in table.columns]

    mended = []
    for row in odd:
        cells = split_line(lines[row].as_py(), delimiter, ragged)
        if not ragged and (len(cells) < width or any(cells[width:])):
            raise InputError(
                f"{name}, line {numbers[row]}: {len(cells)} cell(s) where other rows have {width}. "
                "Mend that row; if it is the last one, the file may be cut short."
            )
        mended.append((cells + [""] * width)[:width])
    order = np.argsort(np.concatenate([np.delete(np.arange(len(lines)), odd), odd]))
    return [
        pa.concat_arrays([*column.chunks, pa.array(cells, pa.large_string())]).take(order)
        for column, cells in zip(table.columns, zip(*mended, strict=True), strict=True)
    ]


def _has_row_names(columns: list[pa.Array]) -> bool:
    first, numbered = columns[0], is_counting(columns[-1][:_SAMPLE_LINES].to_pylist())
    has_fractions = matches(first, r"^-?\d*[.,]\d|^\d(\.\d+)?[eE]-").any()
    return len(first.unique()) == len(first) and not (numbered or has_fractions)


def _align_header(
    columns: list[pa.Array], names: Sequence[str] | None
) -> tuple[list[pa.Array], list[str] | None]:
    """Drop what trailing delimiters leave, and name the row names that R leaves unnamed."""
    names = None if names is None else list(names)
    written = len(names or ())
    while names and not names[-1]:
        names.pop()
    while len(columns) > max(1, len(names or ())) and matches(columns[-1], r"^\s*$").all():
        columns.pop()
    if names is None:
        return columns, None
    # A spreadsheet pads R's short header at its end, where a column may also just lack a name.
    short = len(names) == len(columns) - 1 and names[:1] != [""]
    if short and (written == len(names) or _has_row_names(columns)):
        names.insert(0, "")
    return columns, (names + [""] * len(columns))[: len(columns)]
