"""Sequences or regions from a file of any supported kind, or from memory."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from motifdask.core.alphabet import OTHER
from motifdask.core.pieces import kept
from motifdask.core.sequence_set import SequenceSet
from motifdask.core.workers import HERE
from motifdask.errors import InputError
from motifdask.formats import kinds
from motifdask.formats.cutting import RegionSet, cut_from_genome
from motifdask.formats.fasta import parse_fasta, parse_fastq, read_in_pieces
from motifdask.formats.letters import Case, encode_texts, note_letters
from motifdask.formats.reading import COLUMN_OPTIONS, Reading
from motifdask.formats.shares import whole_shares
from motifdask.formats.text import BLOCK_BYTES, Source, is_parquet_folder, name_of, read_blocks
from motifdask.formats.twobit import parse_twobit
from motifdask.notes import note

if TYPE_CHECKING:
    from motifdask.formats.cells import Table

_EXPECTED = "sequences (FASTA, FASTQ, 2bit or a table with a DNA column) or regions (BED)"


def read_sequences(
    source: Any,
    *,
    genome: Source | None = None,
    width: int | None = None,
    mask_lowercase: bool = False,
    stranded: bool = False,
    id_column: str | None = None,
    label_column: str | None = None,
    sequence_column: str | None = None,
    signal: str | None = None,
    region_columns: str | Sequence[str] | None = None,
    starts_from: int | None = None,
) -> SequenceSet:
    """Read DNA sequences, or cut regions from a genome, keeping what is known of each row.

    A column is named as in the header, or by its number from 1. Columns that are not named here
    are found by the usual names; what was done to the input is told in warnings.

    Parameters
    ----------
    source
        A path or URL of FASTA, FASTQ, 2bit, peaks or a table; a DataFrame; a list, dict or Series
        of strings or of Biopython records; or a ``SequenceSet``, which is returned as it is.
    genome
        FASTA or 2bit, or a folder of them, from which to cut regions.
    width
        Cut a window this wide around each region's summit or middle; 0 keeps whole regions.
    mask_lowercase
        Read lower-case letters as N.
    stranded
        Give regions on the minus strand as their reverse complements.
    id_column, label_column, sequence_column
        The columns of names, classes and DNA. With ``"none"``, no column has that role.
    signal
        The column of measurements.
    region_columns
        The columns of chromosome, start and end, or the one of names such as ``chr1:100-200``.
    starts_from
        What the table calls a chromosome's first base: 0 as in BED, or 1 as in GFF and R.

    Returns
    -------
    SequenceSet
        The sequences in the order given, with their ids, places and other columns.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"name": ["a", "b"], "seq": ["TGACTCA", "CACGTG"], "label": [1, 0]})
    >>> read_sequences(table)
    SequenceSet of 2 sequences, 13 bp; columns: label
      a  TGACTCA
      b  CACGTG
    """
    options = dict(locals())
    return read_sets([options.pop("source")], **options)[0]


def read_sets(sources: Sequence[Any], **options: Any) -> list[SequenceSet]:
    """``read_sequences`` for several sources, with one pass over the genome for them all."""
    reading = Reading(**options)
    opened = [open_sequences(source, reading) for source in sources]
    regions = [each for each in opened if not isinstance(each, Iterator)]
    if not regions:
        note_unused(sources[0], genome=reading.genome, width=reading.width)
    cut = iter(_cut(regions, reading) if regions else [])
    return [
        gather(each if isinstance(each, Iterator) else [next(cut)], source)
        for source, each in zip(sources, opened, strict=True)
    ]


def read_batches(source: Any, **options: Any) -> Iterator[SequenceSet]:
    """``read_sequences`` in batches of whole records, so that no large file is held at once.

    No column is taken for classes unless ``label_column`` names it.
    """
    options["label_column"] = options.get("label_column") or "none"
    reading = Reading(**options)
    opened = open_sequences(source, reading)
    if isinstance(opened, Iterator):
        note_unused(source, genome=reading.genome, width=reading.width)
        return _noting_repeats(opened, source)
    return _noting_repeats(_cut([opened], reading), source)


def _cut(regions: list[RegionSet], reading: Reading) -> list[SequenceSet]:
    return cut_from_genome(regions, reading.genome, reading.case, reading.in_pieces)


def gather(batches: Iterable[SequenceSet], source: Any) -> SequenceSet:
    """The batches of one source as one set, in this process's memory or in the workers'."""
    batches = _noting_repeats(batches, source)
    first, second = next(batches), next(batches, None)
    if second is None:
        held = kept(first.sequences)
        return first if held is first.sequences else replace(first, sequences=held)
    codes, parts = bytearray(), []  # It grows in place, so the bases are never held twice.
    for batch in chain([first, second], batches):
        codes += batch.sequences.codes.data
        parts.append(batch.without_bases())
    whole = SequenceSet.concatenate(parts)
    return replace(whole, sequences=replace(whole.sequences, codes=np.frombuffer(codes, np.uint8)))


def _noting_repeats(batches: Iterable[SequenceSet], source: Any) -> Iterator[SequenceSet]:
    if isinstance(source, SequenceSet):
        yield from batches
        return
    hashes = [np.empty(0, np.int64)]  # A set of the ids would take ten times the memory.
    for batch in batches:
        hashes.append(np.fromiter(map(hash, batch.ids), np.int64, len(batch)))
        yield replace(batch, source=name_of(source))
    if repeats := np.count_nonzero(np.diff(np.sort(np.concatenate(hashes))) == 0):
        note(f"{name_of(source)}: {repeats:,} record(s) repeat an id; all are kept.")


def note_unused(source: Any, **options: object) -> None:
    """Say that options which concern regions were given with sequences."""
    given = [f"--{name}" for name, value in options.items() if value is not None]
    if given and not isinstance(source, SequenceSet):
        note(f"{name_of(source)}: ignored {' and '.join(given)}, as these are not regions.")


def open_sequences(
    source: Any, reading: Reading, case: Case | None = None, labelled: bool = False
) -> Iterator[SequenceSet] | RegionSet:
    """Batches of whole records, or regions to cut. A file is read once, so it may be a pipe.

    ``case`` overrules that of ``reading``. ``labelled`` says that the caller looks for classes.
    """
    case = case or reading.case
    if isinstance(source, SequenceSet):
        return iter([source])
    is_path = isinstance(source, str | os.PathLike)
    if hasattr(source, "columns") or (is_path and is_parquet_folder(source)):
        from motifdask.formats.table import read_table

        return _from_table(read_table(source), reading, case, labelled)
    if not is_path:
        return iter([_from_memory(source, case)])
    rest = read_blocks(source)
    head = next(rest)
    kind, blocks = kinds.recognise(head), chain([head], rest)
    if kind in (kinds.FASTA, kinds.FASTQ, kinds.TWO_BIT):
        told = [name for name in COLUMN_OPTIONS if getattr(reading, name) not in (None, "none")]
        if told:
            note(f"{source}: ignored --{told[0].replace('_', '-')}, as this is not a table.")
    if kind == kinds.FASTA:
        workers, shares = whole_shares([source], kind) if reading.in_pieces else (HERE, [])
        if shares:
            return iter([read_in_pieces(workers, shares[0], case)])
        return parse_fasta(blocks, source, case)
    if kind == kinds.FASTQ:
        return parse_fastq(blocks, source, case)
    if kind == kinds.TWO_BIT:
        return _twobit_batches(blocks, source, case)
    if kind not in (*kinds.TABLES, kinds.GFF3, kinds.GTF):
        raise kinds.wrong_kind(source, head, _EXPECTED)
    from motifdask.formats.sequence_table import header_names
    from motifdask.formats.table import parse_table

    ragged = kind in (kinds.BED, kinds.GFF3, kinds.GTF)
    table = parse_table(b"".join(blocks), str(source), header=header_names(reading), ragged=ragged)
    return _from_table(table, reading, case, labelled)


def _from_table(
    table: Table, reading: Reading, case: Case, labelled: bool
) -> Iterator[SequenceSet] | RegionSet:
    from motifdask.formats.sequence_table import parse_sequence_table

    parsed = parse_sequence_table(table, reading, case, labelled)
    return iter([parsed]) if isinstance(parsed, SequenceSet) else parsed


def _from_memory(source: Any, case: Case) -> SequenceSet:
    """A list, dict or Series of strings, or of Biopython's records."""
    if not isinstance(source, Iterable) or isinstance(source, bytes):
        raise InputError(f"Expected a path or sequences; got {type(source).__name__}.")
    if hasattr(source, "items"):
        named = list(source.items())
    else:
        named = [(getattr(item, "id", row), item) for row, item in enumerate(source)]
    if not named:
        raise InputError("No sequences were given.")
    ids = [str(name) for name, _ in named]

    def refuse(row: int, cause: str) -> InputError:
        return InputError(f"Sequence {ids[row]}: {cause}")

    texts = [getattr(item, "seq", item) for _, item in named]
    for row, text in enumerate(texts):
        if not isinstance(text, str):
            if not hasattr(text, "reverse_complement"):
                raise refuse(row, f"expected a string; got {text!r:.40}.")
            texts[row] = str(text)
    return SequenceSet(ids, encode_texts(texts, "the sequences given", case, refuse))


def _twobit_batches(blocks: Iterable[bytes], source: Source, case: Case) -> Iterator[SequenceSet]:
    waiting: list[SequenceSet] = []
    bases = ambiguous = 0
    for each in parse_twobit(blocks, source):
        whole = each.cut(np.array([0]), np.array([len(each)]), case)
        codes = whole.codes
        waiting.append(SequenceSet([each.header], whole))
        bases += len(codes)
        ambiguous += case == "ignore" and codes.max(initial=0) == OTHER
        if bases >= BLOCK_BYTES:
            yield SequenceSet.concatenate(waiting)
            waiting, bases = [], 0
    if waiting:
        yield SequenceSet.concatenate(waiting)
    note_letters(source, 0, ambiguous)
