"""Write tables that people will open in a spreadsheet, where ids must stay text."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

MOST_ROWS, MOST_COLUMNS = 1_048_575, 16_384
"""What one sheet holds under its header."""
LONGEST_TEXT = 32_767

# A lone sign is a strand or an empty allele, and a signed number computes nothing.
_FORMULA = r"^\s*([=@]|[-+].*[^\d.])"
_MONTH = (
    "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|"
    "oct(ober)?|nov(ember)?|dec(ember)?"
)
_DATE_OR_NUMBER = (
    rf"(?i)^(({_MONTH})[-/ ]?\d{{1,4}}|\d{{1,2}}[-/ ]?({_MONTH})|\d{{1,4}}([-/:]\d{{1,4}}){{1,2}}|"
    r"0\d+|\d+e[-+]?\d+|\d*\.\d*0|\d{12,})$"
)


def write_tsv(batches: Iterable[pa.RecordBatch], path: Path) -> str | None:
    """Tab-separated UTF-8. Text that a spreadsheet would run as a formula gains an apostrophe.

    There must be a batch, if only an empty one. Returns a text, such as SEPT2, that a spreadsheet
    would not show as it is; or None if there is none.
    """
    fragile = None
    with path.open("wb") as stream:
        for batch in batches:
            header = [] if stream.tell() else [pa.array([name]) for name in batch.column_names]
            for columns in filter(None, [header, batch.columns]):
                fields = [_field(column) for column in columns]
                fragile = fragile or next(filter(None, (example for _, example in fields)), None)
                stream.write(tab_lines([text for text, _ in fields]))
    return fragile


def tab_lines(fields: Sequence[pa.Array]) -> memoryview:
    """The columns as lines of text, with nothing for a null."""
    texts = (field.cast(pa.string()) for field in fields)
    lines = pc.binary_join_element_wise(*texts, "\t", null_handling="replace")
    _, offsets, text = pc.binary_join_element_wise(lines, "", "\n").buffers()
    return memoryview(text)[: np.frombuffer(offsets, np.int32)[len(lines)]]


def write_xlsx(batches: Iterable[pa.RecordBatch], path: Path, title: str) -> bool:
    """One sheet, in which text is typed as text. The same rows give the same bytes.

    Returns False, and leaves no file, if a text is too long for a cell.
    """
    from xlsxwriter import Workbook

    longest = 0
    with Workbook(path, {"constant_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})
        sheet, top = book.add_worksheet(title[:31]), 1
        # The format keeps an id as text even once its cell has been edited.
        text, bold = book.add_format({"num_format": "@"}), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        for batch in batches:
            for column, name in enumerate(batch.column_names if top == 1 else []):
                sheet.set_column(column, column, min(max(len(name) + 2, 11), 40))
                sheet.write_string(0, column, name, bold)
            columns = (_without_nan(column).to_pylist() for column in batch.columns)
            for row, values in enumerate(zip(*columns, strict=True), top):
                for column, value in enumerate(values):
                    if isinstance(value, str) or value in (np.inf, -np.inf):
                        sheet.write_string(row, column, str(value), text)
                        longest = max(longest, len(str(value)))
                    elif value is not None:
                        sheet.write(row, column, value)
            top += len(batch)
    if longest > LONGEST_TEXT:
        path.unlink()
    return longest <= LONGEST_TEXT


def _without_nan(column: pa.Array) -> pa.Array:
    is_float = pa.types.is_floating(column.type)
    return pc.if_else(pc.is_nan(column), None, column) if is_float else column


def _field(column: pa.Array) -> tuple[pa.Array, str | None]:
    if not (pa.types.is_string(column.type) or pa.types.is_large_string(column.type)):
        return _without_nan(column), None
    coded = column.cast(pa.string()).dictionary_encode()
    texts = coded.dictionary
    formula = pc.match_substring_regex(texts, _FORMULA)
    fragile = texts.filter(pc.or_(formula, pc.match_substring_regex(texts, _DATE_OR_NUMBER)))
    texts = pc.if_else(formula, pc.binary_join_element_wise("'", texts, ""), texts)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    texts = pc.if_else(pc.match_substring_regex(texts, r'["\t\r\n]'), quoted, texts)
    return texts.take(coded.indices), fragile[0].as_py() if len(fragile) else None
