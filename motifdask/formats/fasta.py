"""FASTA and FASTQ, read in batches of whole records."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Literal

import numpy as np

from motifdask.dna.alphabet import OTHER
from motifdask.dna.sequences import Sequences
from motifdask.errors import InputError
from motifdask.formats.records import Records
from motifdask.formats.text import Source, decode_text

LOWER_CASE = 8
Case = Literal["ignore", "mask", "keep"]
"""What becomes of lower case: nothing, ``OTHER``, or the code with the ``LOWER_CASE`` bit set."""

_CASE_BITS = {"ignore": (7, 0), "mask": (0, OTHER), "keep": (7, LOWER_CASE)}
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


def parse_fasta(
    blocks: Iterable[bytes], source: Source, notes: list[str], case: Case = "ignore"
) -> Iterator[Records]:
    """Records from the blocks of a file that ``kinds.recognise`` took for FASTA."""
    return _parse(_fasta_texts(_unmarked(blocks)), source, notes, case)


def parse_fastq(
    blocks: Iterable[bytes], source: Source, notes: list[str], case: Case = "ignore"
) -> Iterator[Records]:
    return _parse(_fastq_texts(_unmarked(blocks), source), source, notes, case)


def _unmarked(blocks: Iterable[bytes]) -> Iterator[bytes]:
    blocks = iter(blocks)
    yield next(blocks).removeprefix(_BYTE_ORDER_MARK)
    yield from blocks


def _fasta_texts(blocks: Iterable[bytes]) -> Iterator[bytearray]:
    pending = bytearray()
    for block in blocks:
        last_header = block.rfind(b"\n>") + 1
        if last_header:
            pending += memoryview(block)[:last_header]
            yield pending
            pending = bytearray()
        pending += memoryview(block)[last_header:]
    yield pending


def _fastq_texts(blocks: Iterable[bytes], source: Source) -> Iterator[bytearray]:
    from motifdask.formats._kernels import blank_qualities

    pending, line = bytearray(), 1
    for block in chain(blocks, [b"\n"]):
        pending += block
        whole, malformed = blank_qualities(np.frombuffer(pending, np.uint8))
        text, pending = pending[:whole], pending[whole:]
        line += text.count(b"\n")
        yield text
        if malformed:
            break
    if pending:
        raise InputError(
            f"{source}, line {line}: this FASTQ record is cut off, or has not one quality for "
            "each base. Download or write the file again."
        )


def _parse(
    texts: Iterable[bytearray], source: Source, notes: list[str], case: Case
) -> Iterator[Records]:
    from motifdask.formats._kernels import SPECIAL, squeeze, translate

    lower_keep, lower_set = map(np.uint8, _CASE_BITS[case])
    line, uracils = 1, 0
    for text in texts:
        letters = np.frombuffer(text, np.uint8)
        translated, codes, headers = (np.empty(len(text) + 8, np.uint8) for _ in range(3))
        translated[-8:] = SPECIAL
        offsets = np.empty(translate(letters, lower_keep, lower_set, translated) + 1, np.int64)
        records, header_bytes, new_uracils, lines, bad = squeeze(
            letters, translated, lower_keep, lower_set, codes, offsets, headers
        )
        line += lines
        uracils += new_uracils
        if bad >= 0:
            raise InputError(f"{source}, line {line}: {explain_letter(chr(text[bad]))}")
        if records:
            names = decode_text(headers[: header_bytes - 1].tobytes(), f"The headers of {source}")
            sequences = Sequences(codes[: offsets[records]], offsets[: records + 1])
            yield Records([name.strip() for name in names.split("\n")], sequences)
    if uracils:
        notes.append(f"{source}: read {uracils:,} U as T.")


def explain_letter(letter: str) -> str:
    """Why a character cannot stand in a sequence, and what to do."""
    if letter in "-.~":
        return f"{letter!r} is an alignment gap. Give the sequences without gaps."
    if letter.upper() in "EFIJLOPQZ*":
        return f"{letter!r} is no DNA letter; this looks like protein. Give DNA sequences."
    return f"{letter!a} cannot stand in a DNA sequence. Remove it."
