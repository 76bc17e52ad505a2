"""Sequences from a file of any supported kind, or from memory."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from motifdask.errors import InputError
from motifdask.formats import kinds
from motifdask.formats.fasta import Case, parse_fasta, parse_fastq
from motifdask.formats.records import Records
from motifdask.formats.text import Source, read_blocks

InMemory = Iterable[str] | Mapping[str, str]


def read_batches(
    source: Source | InMemory, notes: list[str], case: Case = "ignore"
) -> Iterator[Records]:
    """Whole records, a few megabases at a time. The file is read once, so it may be a pipe."""
    if not isinstance(source, str | os.PathLike):
        return _from_memory(source, notes, case)
    blocks = read_blocks(source)
    head = next(blocks)
    kind = kinds.recognise(head)
    if kind == kinds.FASTA:
        return parse_fasta(chain([head], blocks), source, notes, case)
    if kind == kinds.FASTQ:
        return parse_fastq(chain([head], blocks), source, notes, case)
    raise kinds.wrong_kind(source, head, "sequences")


def _from_memory(source: InMemory, notes: list[str], case: Case) -> Iterator[Records]:
    named = source.items() if isinstance(source, Mapping) else enumerate(source)
    text = "".join(f">{name}\n{letters}\n" for name, letters in named)
    if not text:
        raise InputError("No sequences were given.")
    return parse_fasta([text.encode()], "The sequences given", notes, case)
