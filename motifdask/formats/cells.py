"""A table's cells, kept as text until a reader asks for numbers."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from motifdask.errors import InputError

NUMBER = r"[-+−]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?"  # noqa: RUF001
DNA = r"(?i)[ACGTUN][ACGTUNRYKMSWBDHV.]*[ACGTUN.]{4}[ACGTUNRYKMSWBDHV]*"
MISSING = ("", "na", "nan", "n/a", "#n/a", "<na>", "null", "none", ".", "-")
_MISSING = pa.array(MISSING)
_THOUSANDS = r"^[-+]?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]*)?$"


def column_key(name: str) -> str:
    """A column name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


@dataclass(frozen=True)
class Table:
    """``cells`` holds one column after another; ``lines`` is each row's line in the file."""

    name: str
    header: list[str] | None
    cells: pa.Array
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
        cells = pc.utf8_trim_whitespace(pa.concat_arrays(columns))
        return cls(name, header, cells, lines, delimiter)

    @classmethod
    def from_frame(cls, frame: Any) -> Table:
        """A DataFrame's cells. An index that is named, or is not integers, is the first column."""
        if frame.empty:
            raise InputError("The DataFrame has no rows.")
        header = [str(name) for name in frame.columns]
        series = [frame.iloc[:, index] for index in range(len(header))]
        if any(frame.index.names) or frame.index.dtype.kind not in "iu":
            header[:0] = [str(name or "") for name in frame.index.names]
            series[:0] = map(frame.index.get_level_values, range(frame.index.nlevels))
        columns = []
        for values in series:
            cells = pa.array(values if values.dtype.kind in "iuf" else values.astype("str"))
            cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
            columns.append(cells.cast(pa.large_string()).fill_null(""))
        unnamed = all(isinstance(name, int) for name in frame.columns) and header[0] == "0"
        lines = np.arange(1, len(frame) + 1)
        return cls.from_columns("the DataFrame", None if unnamed else header, columns, lines, "\t")

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def width(self) -> int:
        return len(self.cells) // len(self)

    def column(self, index: int) -> pa.Array:
        return self.cells.slice(index * len(self), len(self))

    def text(self, index: int) -> list[str]:
        return self.column(index).to_pylist()

    def mean_length(self, index: int) -> float:
        return pc.mean(pc.binary_length(self.column(index))).as_py()

    def find(self, *names: str) -> int | None:
        """The column with the first of these names that the header has, however it is spelled."""
        header = self.header or []
        keys = [column_key(name) for name in header]
        for name in names:
            if name in header:
                return header.index(name)
            if column_key(name) and column_key(name) in keys:
                return keys.index(column_key(name))
        return None

    def title(self, index: int) -> str:
        """What a message calls a column."""
        named = self.header and self.header[index]
        return f"column {named!r}" if named else f"column {index + 1}"

    def error(self, row: int, message: str) -> InputError:
        return InputError(f"{self.name}, line {self.lines[row]}: {message}")

    def share(self, pattern: str) -> NDArray[np.float64]:
        """For each column, the share of its first 200 filled cells that match a whole pattern."""
        rows = np.arange(min(len(self), 200))
        cells = self.cells.take((np.arange(self.width)[:, None] * len(self) + rows).ravel())
        filled = ~_flags(pc.is_in(pc.utf8_lower(cells), _MISSING)).reshape(self.width, -1)
        hits = _flags(pc.match_substring_regex(cells, f"^({pattern})$")).reshape(self.width, -1)
        return (hits & filled).sum(axis=1) / np.maximum(filled.sum(axis=1), 1)

    def matches(self, columns: Sequence[int], pattern: str) -> NDArray[np.bool_]:
        """Which cells hold a match of an RE2 pattern, as a (rows, columns) array."""
        found = [pc.match_substring_regex(self.column(index), pattern) for index in columns]
        return np.stack([_flags(mask) for mask in found], axis=1)

    def numeric_columns(self) -> list[int]:
        """The columns that hold mostly numbers."""
        return np.flatnonzero(self.share(rf"{NUMBER}|[-+]?[0-9][0-9.,eE+-]*") >= 0.5).tolist()

    def numbers(self, index: int) -> NDArray[np.float64]:
        """One column as numbers, with NaN for empty cells and NA."""
        return self.matrix([index])[:, 0]

    def matrix(self, columns: Sequence[int]) -> NDArray[np.float64]:
        """Several columns as a (rows, columns) array. Any other text in them is an error."""
        cells = pa.concat_arrays([self.column(index) for index in columns])

        def refuse(wrong: NDArray[np.bool_], cause: str) -> InputError:
            row, place = np.argwhere(wrong.reshape(len(columns), -1).T)[0]
            shown = self.column(columns[place])[row].as_py()[:40]
            return self.error(row, f"{shown!r} in {self.title(columns[place])} {cause}")

        try:
            values = cells.cast(pa.float64())
        except pa.ArrowInvalid:
            cells = pc.replace_substring(cells, "\N{MINUS SIGN}", "-")
            cells = pc.if_else(pc.is_in(pc.utf8_lower(cells), _MISSING), "nan", cells)
            commas = _flags(pc.match_substring(cells, ","))
            if commas.any():
                grouped = _flags(pc.match_substring_regex(cells, _THOUSANDS))
                pointed = pc.any(pc.match_substring(cells, ".")).as_py()
                if not pointed and (self.delimiter == ";" or (commas & ~grouped).any()):
                    cells = pc.replace_substring(cells, ",", ".")
                elif (commas == grouped).all() and (
                    pointed or pc.any(pc.match_substring_regex(cells, ",.*,")).as_py()
                ):
                    cells = pc.replace_substring(cells, ",", "")
                else:
                    cause = "could have a decimal comma or a thousands separator. "
                    cause += "Save the numbers without thousands separators."
                    raise refuse(commas, cause) from None
            valid = _flags(pc.match_substring_regex(cells, f"^({NUMBER}|nan)$"))
            if not valid.all():
                raise refuse(~valid, "is not a number. Correct it or leave it empty.") from None
            values = cells.cast(pa.float64())
        flat = values.to_numpy()
        if np.isinf(flat).any():
            raise refuse(np.isinf(flat), "is not a finite number. Correct it or leave it empty.")
        return flat.reshape(len(columns), -1).T.copy()


def _flags(mask: pa.Array) -> NDArray[np.bool_]:
    return mask.to_numpy(zero_copy_only=False)
