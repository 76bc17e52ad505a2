"""FASTA and FASTQ, read in batches of whole records."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifdask.core.alphabet import CASED_LETTERS, Codes
from motifdask.core.pieces import PIECE_BASES, Pieces, crc_of
from motifdask.core.sequence_set import SequenceSet
from motifdask.core.sequences import Sequences
from motifdask.core.workers import Workers
from motifdask.errors import InputError
from motifdask.formats.letters import CASE_BITS, Case, explain_letter, note_letters
from motifdask.formats.shares import Share
from motifdask.formats.text import Source, decode_text

_SPACES = " \t\v\f\x1c\x1d\x1e\x1f"
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


def parse_fasta(
    blocks: Iterable[bytes], source: Source, case: Case = "ignore"
) -> Iterator[SequenceSet]:
    """Records from the blocks of a file that ``kinds.recognise`` took for FASTA."""
    return _records(_fasta_texts(_unmarked(blocks)), source, case)


def parse_fastq(
    blocks: Iterable[bytes], source: Source, case: Case = "ignore"
) -> Iterator[SequenceSet]:
    return _records(_fastq_texts(_unmarked(blocks), source), source, case)


def read_in_pieces(workers: Workers, file: Share, case: Case) -> SequenceSet:
    """The records of plain FASTA, whose bases the workers read again for each use."""
    shares = file.split(PIECE_BASES)
    surveys = workers.compute([workers.call(_survey, share, case) for share in shares])
    held = [(share, *survey) for share, survey in zip(shares, surveys, strict=True) if survey]
    own_shares, headers, lengths, crcs, letters = zip(*held, strict=True)
    parts = [workers.call(_bases, share, case) for share in own_shares]
    pieces: Any = Pieces.of(workers, parts, lengths, list(crcs))
    records = _named(b"\n".join(headers), pieces, file.source)
    note_letters(file.source, *np.sum(letters, axis=0))
    return records


def parse_chromosomes(
    blocks: Iterable[bytes],
    source: Source,
    case: Case,
    wanted: Callable[[str], bool],
    lines_before: Callable[[], int] = int,
) -> Iterator[tuple[str, Codes | None]]:
    """Each record's header, with its codes if it is ``wanted``. Others are checked but never held.

    The next record overwrites the codes: fresh memory for each would cost as much as the parsing.
    """
    name, keep, codes, filled = None, False, np.empty(0, np.uint8), 0
    for headers, sequences, _ in _parse(
        _continued_texts(_unmarked(blocks)), source, case, lines_before
    ):
        batch = _named(headers, sequences, source)
        for row, record in enumerate(batch.headers):
            if row:
                if name is not None:
                    yield name, codes[:filled] if keep else None
                name, keep, filled = record, wanted(record), 0
            if keep:
                piece = batch.sequences[row]
                if filled + len(piece) > len(codes):
                    full, codes = codes[:filled], np.empty(4 * (filled + len(piece)), np.uint8)
                    codes[:filled] = full
                    del full
                codes[filled : filled + len(piece)] = piece
                filled += len(piece)
    if name is not None:
        yield name, codes[:filled] if keep else None


def _continued_texts(blocks: Iterable[bytes]) -> Iterator[bytearray]:
    """Texts that may end within a record. Each starts with a nameless one that carries it on."""
    carry_on = b">\r"  # A carriage return ends the header without counting as a line.
    pending = bytearray(carry_on)
    for block in blocks:
        pending += block
        last_line = max(pending.rfind(b"\n"), 1) + 1
        unfinished = any(pending.find(mark, last_line) >= 0 for mark in b">;#")
        end = last_line if unfinished else len(pending)
        text, pending = pending, bytearray(carry_on) + pending[end:]
        del text[end:]
        yield text
    yield pending


def _unmarked(blocks: Iterable[bytes]) -> Iterator[bytes]:
    blocks = iter(blocks)
    yield next(blocks, b"").removeprefix(_BYTE_ORDER_MARK)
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


def _records(texts: Iterable[bytearray], source: Source, case: Case) -> Iterator[SequenceSet]:
    letters = np.zeros(2, np.int64)
    for headers, sequences, own in _parse(texts, source, case):
        letters += own
        yield _named(headers, sequences, source)
    note_letters(source, *letters)


def _parse(
    texts: Iterable[bytearray], source: Source, case: Case, lines_before: Callable[[], int] = int
) -> Iterator[tuple[bytes, Sequences, NDArray[np.int64]]]:
    """Of each text with records: its header lines, bases, and the counts for ``note_letters``."""
    from motifdask.formats._kernels import SPECIAL, squeeze, translate

    lower_keep, lower_set = map(np.uint8, CASE_BITS[case])
    line = 1
    for text in texts:
        letters = np.frombuffer(text, np.uint8)
        translated, codes, headers = (np.empty(len(text) + 8, np.uint8) for _ in range(3))
        translated[-8:] = SPECIAL
        offsets = np.empty(translate(letters, lower_keep, lower_set, translated) + 1, np.int64)
        records, header_bytes, uracils, ambiguous, lines, bad = squeeze(
            letters, translated, lower_keep, lower_set, codes, offsets, headers
        )
        line += lines
        if bad >= 0:
            cause = explain_letter(chr(text[bad]))
            raise InputError(f"{source}, line {lines_before() + line}: {cause}")
        if records:
            sequences = Sequences(codes[: offsets[records]], offsets[: records + 1])
            yield headers[: header_bytes - 1].tobytes(), sequences, np.array([uracils, ambiguous])


def _named(headers: bytes, sequences: Sequences, source: Source) -> SequenceSet:
    names = decode_text(headers, source)
    if names.isascii() and not any(space in names for space in _SPACES):
        return SequenceSet(names.split("\n"), sequences)
    return SequenceSet.from_headers(list(map(str.strip, names.split("\n"))), sequences)


def _parse_share(share: Share, case: Case) -> list[tuple[bytes, Sequences, NDArray[np.int64]]]:
    texts = _fasta_texts(_unmarked(share.blocks()))
    return list(_parse(texts, share.source, case, share.lines_before))


def _bases(share: Share, case: Case) -> Sequences:
    return Sequences.concatenate(sequences for _, sequences, _ in _parse_share(share, case))


def _survey(share: Share, case: Case) -> tuple[Any, ...]:
    """All that the client needs of a share's records. It is empty if there are none."""
    if not (batches := _parse_share(share, case)):
        return ()
    headers, parts, letters = zip(*batches, strict=True)
    lengths = np.concatenate([part.lengths for part in parts])
    return b"\n".join(headers), lengths, crc_of(*parts), sum(letters)


def format_fasta(records: SequenceSet) -> Iterator[bytes]:
    """Each record on two lines, in lower case where its codes have the ``LOWER_CASE`` bit."""
    for row, header in enumerate(records.headers):
        yield b">%b\n%b\n" % (
            header.encode(),
            records.sequences[row].tobytes().translate(CASED_LETTERS),
        )
