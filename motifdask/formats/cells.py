"""A table's cells. Those of a text file stay text until a reader asks for numbers."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from motifdask.errors import InputError, listing

NUMBER = r"[-+−]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?"  # noqa: RUF001
DNA = r"(?i)[ACGTUN][ACGTUNRYKMSWBDHV.]*[ACGTUN.]{4}[ACGTUNRYKMSWBDHV]*"
PLACE = (
    r"(?P<chrom>[^\s,;]+?)[:_-](?P<start>[0-9][0-9,]*)(?:[-_–]|\.\.)(?P<end>[0-9][0-9,]*)"  # noqa: RUF001
    r"(?:\([-+.]\)|:[-+*]|:control)?"
)
MISSING = ("", "na", "nan", "n/a", "#n/a", "<na>", "null", "none", ".", "-")
JUDGED_ROWS, JUDGED_COLUMNS = 200, 40
"""The part of a table from which its layout is judged."""

_MISSING = pa.array(MISSING)
_SPACERS = "[ '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}]"
_GROUPED = rf"^([0-9]+|[1-9][0-9]{{0,2}}(([,.]|{_SPACERS})[0-9]{{3}})+)$"
_UNNAMED = r"Unnamed: \d+(\.\d+)?|\.\.\.\d+|__index_level_\d+__"
_ROW_NUMBERS = r"|x\d?|v1|index|idx|level0|row(names?|num(ber)?|id)?|rn|no|nr|n|num(ber)?|rank"
_NO_NUMBER = "is not a number. Correct it or leave it empty."


def column_key(name: str) -> str:
    """A column name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def matches(texts: pa.Array, pattern: str) -> NDArray[np.bool_]:
    """Which texts hold a match of an RE2 pattern."""
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)


def is_counting(cells: list[str]) -> bool:
    """Whether the cells run 0, 1, 2 or 1, 2, 3."""
    return any(cells == [str(n + first) for n in range(len(cells))] for first in (0, 1))


@dataclass(frozen=True)
class Table:
    """``columns`` hold text, or the numbers of a typed source. ``lines`` number the rows."""

    name: str
    header: list[str] | None
    columns: list[pa.Array]
    lines: NDArray[np.int64]
    delimiter: str

    @classmethod
    def from_columns(
        cls,
        name: str,
        header: list[str] | None,
        columns: list[pa.Array],
        lines: NDArray[np.int64],
        delimiter: str,
    ) -> Table:
        """Cells without their padding, and without the names that pandas and R make up."""
        columns = [
            pc.utf8_trim_whitespace(c) if c.type == pa.large_string() else c for c in columns
        ]
        if header is not None:
            header = ["" if re.fullmatch(_UNNAMED, title) else title for title in header]
        return cls(name, header, columns, lines, delimiter)

    @classmethod
    def from_frame(cls, frame: Any, name: str = "the DataFrame") -> Table:
        """A DataFrame's cells. An index that is named, or is not integers, is the first column."""
        if len(frame) == 0:
            raise InputError(f"{name} has no rows.")
        header = [str(title) for title in frame.columns]
        series = [frame.iloc[:, index] for index in range(len(header))]
        if any(frame.index.names) or frame.index.dtype.kind not in "iu" or not header:
            header[:0] = [str(title or "") for title in frame.index.names]
            series[:0] = map(frame.index.get_level_values, range(frame.index.nlevels))
        columns = []
        for values in series:
            typed = values.dtype.kind in "iuf"
            if hasattr(values, "sparse"):
                values = values.sparse.to_dense()
            cells = pa.array(values if typed else values.astype("str"), from_pandas=True)
            cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
            columns.append(cells if typed else cells.cast(pa.large_string()).fill_null(""))
        unnamed = all(isinstance(title, int) for title in frame.columns) and header[0] == "0"
        lines = np.arange(len(frame)) + 1
        return cls.from_columns(name, None if unnamed else header, columns, lines, "\t")

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def width(self) -> int:
        return len(self.columns)

    def is_typed(self, index: int) -> bool:
        return self.columns[index].type != pa.large_string()

    def column(self, index: int, rows: int | None = None) -> pa.Array:
        """A column as text, or its first ``rows``."""
        cells = self.columns[index][:rows]
        return cells.cast(pa.large_string()).fill_null("") if self.is_typed(index) else cells

    def text(self, index: int, rows: int | None = None) -> list[str]:
        return self.column(index, rows).to_pylist()

    def values(self, index: int) -> NDArray[Any]:
        """A column as integers, or else as numbers with NaN, or else as text."""
        cells = self.columns[index]
        if not self.is_typed(index) and index in self._numeric:
            sample = self.column(index, JUDGED_ROWS)
            if not matches(sample, "^0[0-9]").any():  # 007 is a name.
                with suppress(pa.ArrowInvalid):
                    sample.cast(pa.int64())  # A cast is slow to fail.
                    return cells.cast(pa.int64()).to_numpy()
                with suppress(InputError):
                    return self.numbers(index)
        return cells.to_numpy(zero_copy_only=False)

    def mean_length(self, index: int) -> float:
        return pc.mean(pc.binary_length(self.column(index))).as_py()

    @cached_property
    def _keys(self) -> list[str]:
        return [column_key(name) for name in self.header or []]

    def find(self, *names: str) -> int | None:
        """The column with the first of these names that the header has, however it is spelled."""
        for name in names:
            if self.header and name in self.header:
                return self.header.index(name)
            if column_key(name) and column_key(name) in self._keys:
                return self._keys.index(column_key(name))
        return None

    def find_all(self, pattern: str) -> list[int]:
        """The columns whose ``column_key`` matches a pattern."""
        return [index for index, key in enumerate(self._keys) if re.fullmatch(pattern, key)]

    def named(self, name: object, option: str) -> int:
        """The column that an option gives by name, or by its number from 1."""
        text = str(name).strip()
        if (found := self.find(text)) is not None:
            return found
        if text.isdecimal() and 1 <= int(text) <= self.width:
            return int(text) - 1
        has = listing(filter(None, self.header or []), 20) or f"columns 1 to {self.width}"
        raise InputError(f"{option}: {self.name} has no column {text!r}; it has {has}.")

    def counts_rows(self, index: int) -> bool:
        return is_counting(self.text(index, JUDGED_ROWS))

    @cached_property
    def row_numbers(self) -> set[int]:
        """The columns that only number the rows, which sorting and filtering may have mixed."""
        if self.header is None:
            return {0} if self.width > 1 and len(self) > 2 and self.counts_rows(0) else set()
        found = set()
        for index in self.find_all(_ROW_NUMBERS):
            cells = self.text(index, JUDGED_ROWS)
            made_up = self._keys[index] in ("", "index", "level0")
            # R's read.csv calls row numbers X, but among the numbers X may be a sample.
            before_names = index < 2 and not {index + 1, index + 2} <= self._numeric
            made_up |= self._keys[index] in ("x", "x1") and before_names and index + 2 < self.width
            mixed = len({c for c in cells if c.removesuffix(".0").isdecimal()}) == len(cells)
            if (made_up and mixed) or (len(self) > 2 and self.counts_rows(index)):
                found.add(index)
        return found

    def title_of(self, index: int) -> str:
        """A column's name, or nothing."""
        return self.header[index] if self.header else ""

    def title(self, index: int) -> str:
        """What a message calls a column."""
        named = self.header and self.header[index]
        return f"column {named!r}" if named else f"column {index + 1}"

    def error(self, row: int, message: str) -> InputError:
        return InputError(f"{self.name}, line {self.lines[row]}: {message}")

    def share(self, pattern: str) -> NDArray[np.float64]:
        """For each column, the share of its first 200 filled cells that match a whole pattern."""
        cells = pa.concat_arrays([self.column(j, JUDGED_ROWS) for j in range(self.width)])
        filled = ~np.asarray(pc.is_in(pc.utf8_lower(cells), _MISSING)).reshape(self.width, -1)
        hits = matches(cells, f"^({pattern})$").reshape(self.width, -1)
        return (hits & filled).sum(axis=1) / np.maximum(filled.sum(axis=1), 1)

    def matches(self, columns: Sequence[int], pattern: str) -> NDArray[np.bool_]:
        """Which rows hold a match of an RE2 pattern in any of these columns."""
        return np.any([matches(self.column(index), pattern) for index in columns], axis=0)

    @cached_property
    def _numeric(self) -> set[int]:
        shares = self.share(rf"{NUMBER}|[-+]?[0-9]([0-9.,eE+-]|{_SPACERS}[0-9]{{3}})*")
        return {*np.flatnonzero(shares >= 0.5).tolist()}

    def numeric_columns(self) -> list[int]:
        """The columns that hold mostly numbers."""
        return sorted(self._numeric)

    def counts(self, columns: Sequence[int]) -> NDArray[np.float64]:
        """``matrix`` for whole numbers, in which 1,000 and 1.000 can only be a thousand."""
        if not any(map(self.is_typed, columns)):
            cells = pa.concat_arrays([self.columns[index] for index in columns])
            if not pc.all(pc.ascii_is_decimal(cells)).as_py() and (matches(cells, _GROUPED).all()):
                digits = pc.replace_substring_regex(cells, "[^0-9]", "").cast(pa.float64())
                return digits.to_numpy().reshape(len(columns), -1).T
        return self.matrix(columns)

    def numbers(self, index: int) -> NDArray[np.float64]:
        """One column as numbers, with NaN for empty cells and NA."""
        return self.matrix([index])[:, 0]

    def matrix(self, columns: Sequence[int]) -> NDArray[np.float64]:
        """Several columns as a (rows, columns) array. Any other text in them is an error."""
        values = np.empty((len(columns), len(self)))
        typed = np.array([self.is_typed(index) for index in columns])
        for place in np.flatnonzero(typed).tolist():
            values[place] = self.columns[columns[place]].to_numpy(zero_copy_only=False)
        if written := [index for index in columns if not self.is_typed(index)]:
            values[~typed] = self._parse(written).reshape(len(written), -1)
        if np.isinf(values).any():
            cause = "is not a finite number. Correct it or leave it empty."
            raise self._refusal(columns, np.isinf(values), cause)
        return values.T.copy()

    def _parse(self, columns: list[int]) -> NDArray[np.float64]:
        cells = pa.concat_arrays([self.columns[index] for index in columns])
        with suppress(pa.ArrowInvalid):
            return cells.cast(pa.float64()).to_numpy()
        cells = pc.replace_substring(cells, "\N{MINUS SIGN}", "-")
        cells = pc.if_else(pc.is_in(pc.utf8_lower(cells), _MISSING), "nan", cells)
        cells = pc.replace_substring_regex(cells, rf"{_SPACERS}([0-9]{{3}})", r"\1")
        if (commas := matches(cells, ",")).any():
            marked = commas | matches(cells, r"\.")
            english, european = (matches(cells, _spelling(*marks)) for marks in (",.", ".,"))
            fits = english[marked].all(), european[marked].all()
            if fits[1] and (not fits[0] or self.delimiter == ";"):
                cells = pc.replace_substring(pc.replace_substring(cells, ".", ""), ",", ".")
            elif english[commas].all() and (not fits[1] or (marked & ~commas).any()):
                cells = pc.replace_substring(cells, ",", "")
            elif (english | european)[marked].all():
                cause = "could have a decimal comma or a thousands separator. "
                cause += "Save the numbers without thousands separators."
                raise self._refusal(columns, commas, cause)
            else:
                raise self._refusal(columns, marked & ~english & ~european, _NO_NUMBER)
        if not (valid := matches(cells, f"^({NUMBER}|nan)$")).all():
            raise self._refusal(columns, ~valid, _NO_NUMBER)
        return cells.cast(pa.float64()).to_numpy()

    def _refusal(self, columns: Sequence[int], wrong: NDArray[np.bool_], cause: str) -> InputError:
        row, place = np.argwhere(wrong.reshape(len(columns), -1).T)[0]
        shown = self.column(columns[place])[row].as_py()[:40]
        return self.error(row, f"{shown!r} in {self.title(columns[place])} {cause}")


def _spelling(thousands: str, point: str) -> str:
    whole = rf"([0-9]*|[1-9][0-9]{{0,2}}([{thousands}][0-9]{{3}})+)"
    return rf"^[-+]?{whole}([{point}][0-9]*)?([eE][-+]?[0-9]+)?$"
