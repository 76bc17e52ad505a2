"""What a binding experiment measured: the signals of PBM probes, or SELEX reads by round."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from motifdask.arraytypes import Floats
from motifdask.core.sequences import Sequences
from motifdask.errors import InputError, check_choice, listing
from motifdask.formats.cells import column_key
from motifdask.formats.columns import LOG_BASES, SEQUENCE_NAMES, Roles, possible_data
from motifdask.formats.letters import encode_texts
from motifdask.formats.reading import Reading
from motifdask.formats.sequence_table import columns_of_dna, header_names
from motifdask.formats.sequences import read_batches
from motifdask.formats.table import read_table
from motifdask.formats.text import name_of
from motifdask.notes import collecting, note

MOST_ROUNDS = 30

_SIGNAL_NAMES = ("signal", "intensity", "signal_mean", "mean_signal_intensity")
_HIGHEST_LOG = 30


class Measurements(NamedTuple):
    """``values`` is each probe's natural log signal, or counts of shape (rounds, sequences)."""

    sequences: Sequences
    values: NDArray[Any]
    source: str


def read_probes(
    source: Any, signal: str | None = None, scale: str = "auto", sequence_column: str | None = None
) -> Measurements:
    """Read the probes of a protein-binding microarray.

    Parameters
    ----------
    source
        A table or DataFrame with a column of DNA and one of signals.
    signal, sequence_column
        Those columns, by name or by number from 1, where there is a choice.
    scale
        linear, ln, log2 or log10. With auto, signals are ln if none is above 30 and either a
        twentieth are negative or their median is over a quarter of the highest.

    Examples
    --------
    >>> read_probes({"GATAAG": 1000, "CCGTCA": 10}).values.round(1).tolist()
    [6.9, 2.3]
    """
    check_choice("scale", scale, ("auto", "linear", *LOG_BASES))
    roles, sequences, numeric = _open(
        source, Reading(sequence_column=sequence_column, signal=signal)
    )
    table, usual = roles.table, roles.find(_SIGNAL_NAMES)
    column = roles.choose("signal", usual or (numeric if len(numeric) == 1 else ()))
    if column is None:
        raise InputError(
            f"{table.name}: {listing(map(table.title, numeric))} could each be the signal. Name it "
            "with --signal; if they are reads in rounds of SELEX, give the table as --counts."
            if numeric
            else f"{table.name} has no column of signals beside its sequences."
        )
    roles.tell()
    signals = table.numbers(column)
    measured = np.flatnonzero(np.isfinite(signals))
    if missing := len(signals) - len(measured):
        note(f"{table.name}: left out {missing:,} of {len(signals):,} probes that have no signal.")
    if len(np.unique(signals[measured])) < 2:
        raise InputError(f"{table.name}: the signal in {table.title(column)} does not vary.")
    logs = _as_logs(signals[measured], scale, table.name)
    return Measurements(sequences.take(measured), logs, table.name)


def read_counts(
    source: Any, columns: Sequence[str] | None = None, sequence_column: str | None = None
) -> Measurements:
    """Read a SELEX count table: a column of DNA, and one of reads for each round.

    Parameters
    ----------
    source
        A table or DataFrame. ProBound's layout, which has no header, is one.
    columns
        The rounds, earliest first. By default every column of numbers, from left to right.
    sequence_column
        The column of DNA, where there is a choice.

    Examples
    --------
    >>> import pandas as pd
    >>> read_counts(pd.DataFrame({"seq": ["GATA", "CCGT"], "R0": [1, 2], "R1": [5, 0]})).values
    array([[1., 2.],
           [5., 0.]])
    """
    roles, sequences, numeric = _open(source, Reading(sequence_column=sequence_column))
    table = roles.table
    rounds = [j for j in numeric if column_key(table.title_of(j)) not in ("total", "sum")]
    rounds = [table.named(name, "--round-column") for name in columns] if columns else rounds
    if not 2 <= len(set(rounds)) == len(rounds) <= MOST_ROUNDS:
        raise InputError(
            f"{table.name}: expected a column of reads for each of 2 to {MOST_ROUNDS} rounds, but "
            f"found {listing(map(table.title, rounds)) or 'none'}. Name each once, earliest first, "
            "with --round-column. A table of one measurement goes to --probes."
        )
    counts = table.counts(rounds)
    if blank := np.count_nonzero(np.isnan(counts)):
        note(f"{table.name}: took {blank:,} empty or NA cells for no reads.")
    counts = np.where(np.isnan(counts), 0, counts)
    if len(wrong := np.argwhere((counts < 0) | (counts != np.round(counts)) | np.isinf(counts))):
        row, place = wrong[0]
        raise table.error(
            row,
            f"{counts[row, place]:g} in {table.title(rounds[place])} is no number of reads. "
            "Give raw counts, and name their columns with --round-column.",
        )
    if not (depths := counts.sum(axis=0)).all():
        raise InputError(f"{table.name}: {table.title(rounds[depths.argmin()])} has no reads.")
    roles.take("rounds", *rounds)
    roles.tell()
    note(f"{table.name}: the rounds, earliest first, are {', '.join(map(roles.called, rounds))}.")
    return Measurements(sequences, counts.T, table.name)


def read_rounds(sources: Sequence[Any]) -> Measurements:
    """Read SELEX reads: for each round, earliest first, anything that ``read_sequences`` takes.

    Examples
    --------
    >>> read_rounds([["CCGT", "GATA"], ["GATA"]]).values.tolist()
    [[1, 1, 0], [0, 0, 1]]
    """
    if isinstance(sources, str | os.PathLike) or not 2 <= len(sources) <= MOST_ROUNDS:
        raise InputError(
            f"Give the reads of 2 to {MOST_ROUNDS} rounds, earliest first: binding is learned "
            "from what changes between them. For one round alone, use discover."
        )
    with collecting():  # Reads need no ids of their own, and those with N are counted later.
        rounds = [Sequences.concatenate(b.sequences for b in read_batches(one)) for one in sources]
    counts = np.eye(len(rounds), dtype=np.uint8).repeat(list(map(len, rounds)), axis=1)
    return Measurements(
        Sequences.concatenate(rounds), counts, f"{name_of(sources[0])} and later rounds"
    )


def _open(source: Any, reading: Reading) -> tuple[Roles, Sequences, list[int]]:
    """A table, its sequences, and the columns that may be measurements."""
    table = read_table(source, header=header_names(reading))
    roles = Roles(table, reading, table.header is not None)
    column = roles.choose("sequence", roles.find(SEQUENCE_NAMES) or columns_of_dna(table))
    if column is None:
        raise InputError(f"{table.name} has no column of DNA. Name it with --sequence-column.")
    with collecting():  # Rows with N are counted where they are left out.
        sequences = encode_texts(table.text(column), table.name, "ignore", table.error)
    return roles, sequences, [j for j in possible_data(roles) if j in table.numeric_columns()]


def _as_logs(signals: Floats, scale: str, name: str) -> Floats:
    low, middle, high = np.quantile(signals, [0.01, 0.5, 1])
    if (
        scale == "auto"
        and high <= _HIGHEST_LOG
        and (4 * middle > high or np.mean(signals < 0) > 0.05)
    ):
        note(f"{name}: took the signals for natural logs already. If they are not, give --scale.")
        scale = "ln"
    if scale in LOG_BASES:
        return signals * np.log(LOG_BASES[scale])
    if low <= 0:  # The background has been subtracted, and the model needs it.
        background = (middle - low or np.sort(signals).std()) - low
        note(f"{name}: added {background:.4g} to every signal, as some are not above 0.")
        signals, low = signals + background, low + background
    if dark := np.count_nonzero(signals <= 0):
        note(f"{name}: raised {dark:,} signal(s) of 0 or less to {low / 2:.4g}.")
    return np.log(np.where(signals > 0, signals, low / 2))
