"""The 8-mer tables of universal protein-binding microarrays (PBMs), as UniPROBE gives them."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifdask.core.alphabet import Codes, encode, pack_words, reverse_complement
from motifdask.errors import InputError
from motifdask.formats.cells import Table
from motifdask.formats.table import read_table
from motifdask.formats.text import Source
from motifdask.notes import note

WIDTH = 8
ALL_WORDS = 32_896  # 8-mers, when the two strands of one count once.

_LEAST_SHARE = 0.99
_REMEDY = "Give the table of all contiguous 8-mers, such as UniPROBE's *_contig8mers.txt."
_ESCORE_NAME = "e|.*(escore|enrichment).*"
_TEST_NAME = "[pq]|.*([pq]val|fdr).*"
_Q_NAME = "q|.*(qval|fdr).*"


@dataclass(frozen=True)
class PbmTable:
    """One row for each double-stranded 8-mer. ``q`` is the false discovery rate, if given."""

    name: str
    words: Codes
    escores: NDArray[np.float64]
    q: NDArray[np.float64] | None


def read_pbm(source: Source | Any) -> PbmTable:
    """Read a whole table of contiguous 8-mers, with or without a header."""
    table = read_table(source)
    words = _read_words(table)
    ranks = np.minimum(pack_words(words), pack_words(reverse_complement(words)))
    _check_complete(table, len(np.unique(ranks)))
    escores, column = _read_escores(table)
    q = _read_q(table, escores, column)

    measured = ~np.isnan(escores if q is None else escores + q)
    if not measured.all():
        note(f"{table.name}: left out {np.sum(~measured):,} rows with an empty score.")
    # Where both strands are listed, the alphabetically first one stands for the pair.
    rows = np.flatnonzero(measured)
    rows = rows[np.lexsort((pack_words(words[rows]), ranks[rows]))]
    repeated = np.append(False, np.diff(ranks[rows]) == 0)
    if (clashes := repeated & (escores[rows] != np.roll(escores[rows], 1))).any():
        first, second = sorted(rows[clashes.argmax() - 1 :][:2])
        raise table.error(
            second,
            f"this 8-mer has another E-score on line {table.lines[first]}. "
            "Give the table of one experiment.",
        )
    if repeated.any():
        note(f"{table.name}: left out {repeated.sum():,} rows that repeat an 8-mer.")
    rows = rows[~repeated]
    _check_complete(table, len(rows))
    if len(rows) < ALL_WORDS:
        note(f"{table.name}: {ALL_WORDS - len(rows):,} of {ALL_WORDS:,} 8-mers are absent.")
    return PbmTable(table.name, words[rows], escores[rows], None if q is None else q[rows])


def _read_words(table: Table) -> Codes:
    columns = np.flatnonzero(table.share(r"(?i)[ACGT][ACGT.N]{2,30}[ACGT]") >= 0.5)
    if not len(columns):
        raise InputError(f"{table.name} has no column of 8-mers. {_REMEDY}")
    texts = table.text(columns[0])
    wrong = ~table.matches([columns[0]], rf"(?i)^[ACGT]{{{WIDTH}}}$")
    if wrong.any():
        row = int(wrong.argmax())
        gapped = re.fullmatch(r"(?i)[ACGT]+([.N]+[ACGT]+)+", texts[row]) and len(texts[row]) > WIDTH
        cause = "is a gapped 8-mer" if gapped else "is not a word of eight letters A, C, G and T"
        raise table.error(row, f"{texts[row][:40]!r} {cause}. {_REMEDY}")
    return encode("".join(texts)).reshape(-1, WIDTH)


def _check_complete(table: Table, count: int) -> None:
    if count < _LEAST_SHARE * ALL_WORDS:
        raise InputError(
            f"{table.name} scores only {count:,} of the {ALL_WORDS:,} 8-mers: it is a top-scoring "
            f"subset, or cut short, and the unbound words are needed too. {_REMEDY}"
        )


def _read_escores(table: Table) -> tuple[NDArray[np.float64], int]:
    tests = table.find_all(_TEST_NAME)
    columns = [column for column in table.find_all(_ESCORE_NAME) if column not in tests]
    if not columns:
        # Without a telling name, the E-score is the column that spans both signs within its range.
        values = {column: table.numbers(column) for column in table.numeric_columns()}
        columns = [
            column
            for column, numbers in values.items()
            if np.mean(np.abs(numbers) > 0.5) < 0.001 and (numbers < 0).any()
        ]
    if not columns:
        raise InputError(
            f"{table.name} has no E-score: no column of enrichment scores from -0.5 to 0.5. "
            f"{_REMEDY}"
        )
    if len(columns) > 1:
        raise InputError(
            f"{table.name}: both {table.title(columns[0])} and {table.title(columns[1])} could be "
            "the E-score. Keep one of them."
        )
    escores = table.numbers(columns[0])
    if (outside := np.abs(escores) > 0.5).any():
        row = int(outside.argmax())
        raise table.error(
            row,
            f"{escores[row]:g} in {table.title(columns[0])} is no E-score, which lies from -0.5 "
            f"to 0.5. {_REMEDY}",
        )
    return escores, columns[0]


def _read_q(table: Table, escores: NDArray[np.float64], after: int) -> NDArray[np.float64] | None:
    if table.header:
        named = table.find_all(_Q_NAME)
        # Some tables also test the Z-score.
        named = [at for at in named if at in table.find_all(_ESCORE_NAME)] or named
        return table.numbers(named[-1]) if named else None
    order = np.argsort(-escores)[: np.count_nonzero(~np.isnan(escores))]
    later = (table.numbers(column) for column in table.numeric_columns() if column > after)
    tests = [values for values in later if _is_test(values[order])]
    # Q follows p. On its own, it can be told from p only by exceeding 1.
    return tests[-1] if len(tests) > 1 or (tests and (tests[0] > 1).any()) else None


def _is_test(values: NDArray[np.float64]) -> bool:
    """Whether values, from the best E-score to the worst, behave as p or Q does."""
    values = values[~np.isnan(values)]
    if not len(values):
        return False
    return bool(values.min() >= 0 and values[0] < 0.05 < np.median(values) < 10)
