"""Compiled loops that parse FASTA and FASTQ."""

import numpy as np

from motifdask.compiled import inlined, kernel
from motifdask.compiled.bits import load_word, store_word, trailing_zeros
from motifdask.formats.letters import AMBIGUOUS

NEWLINE, RETURN, SPACE, TAB = b"\n\r \t"
HEADER, COMMENT, HASH, READ, PLUS, URACIL = b">;#@+U"
SPECIAL = 0x80
_ANY_SPECIAL = np.uint64(0x8080808080808080)
_AMBIGUOUS = np.isin(np.arange(256), list(AMBIGUOUS.encode()))


@inlined
def _line_end(text: np.ndarray, position: int) -> int:
    while position < len(text) and text[position] != NEWLINE and text[position] != RETURN:
        position += 1
    return position


@kernel
def translate(text: np.ndarray, lower_keep: np.uint8, lower_set: np.uint8, out: np.ndarray) -> int:
    """Codes of A, C, G and T, ``SPECIAL`` for other bytes, and the number of ``>``.

    A lower-case letter becomes ``code & lower_keep | lower_set``. Without branches or look-ups,
    this loop vectorises.
    """
    byte = np.uint8
    headers = np.int32(0)
    for position in range(len(text)):
        letter = text[position]
        upper = byte(letter & byte(0xDF))
        is_base = (upper == byte(65)) | (upper == byte(67)) | (upper == byte(71))
        is_base |= upper == byte(84)
        code = byte(byte(byte(letter >> byte(1)) ^ byte(letter >> byte(2))) & byte(3))
        code = code if letter == upper else byte(byte(code & lower_keep) | lower_set)
        out[position] = code if is_base else byte(SPECIAL)
        headers = np.int32(headers + np.int32(letter == byte(HEADER)))
    return int(headers)


@kernel
def squeeze(
    text: np.ndarray,
    codes: np.ndarray,
    lower_keep: np.uint8,
    lower_set: np.uint8,
    out: np.ndarray,
    offsets: np.ndarray,
    headers: np.ndarray,
) -> tuple[int, int, int, int, int, int]:
    """Copy the ``codes`` of sequence lines to ``out`` and the header lines to ``headers``.

    ``codes`` ends in eight ``SPECIAL`` bytes and ``out`` has eight to spare. Returns the number of
    records, of header bytes, of U, of records with N and of line feeds, and the position of a bad
    byte or -1.
    """
    position = written = records = header_bytes = uracils = ambiguous = last_ambiguous = lines = 0
    while True:
        word = load_word(codes, position)
        store_word(out, written, word)
        if word & _ANY_SPECIAL == 0:
            position += 8
            written += 8
            continue
        plain = trailing_zeros(word & _ANY_SPECIAL) >> 3
        position += plain
        written += plain
        if position >= len(text):
            offsets[records] = written
            return records, header_bytes, uracils, ambiguous, lines, -1
        letter = text[position]
        upper = letter & 0xDF
        if letter == NEWLINE:
            lines += 1
        elif letter == HEADER:
            end = _line_end(text, position)
            for index in range(position + 1, end):
                headers[header_bytes] = text[index]
                header_bytes += 1
            headers[header_bytes] = NEWLINE
            header_bytes += 1
            offsets[records] = written
            records += 1
            position = end - 1
        elif (letter == COMMENT or letter == HASH) and (  # noqa: SIM109
            position == 0 or text[position - 1] <= SPACE
        ):
            position = _line_end(text, position) - 1
        elif upper == URACIL or _AMBIGUOUS[upper]:
            code = 3 if upper == URACIL else 4
            start = position
            while position < len(text) and text[position] == letter:
                out[written] = code if letter == upper else code & lower_keep | lower_set
                written += 1
                position += 1
            if upper == URACIL:
                uracils += position - start
            else:
                ambiguous += last_ambiguous != records
                last_ambiguous = records
            continue
        elif letter != RETURN and letter != SPACE and letter != TAB:
            return records, header_bytes, uracils, ambiguous, lines, position
        position += 1


@kernel
def blank_qualities(text: np.ndarray) -> tuple[int, bool]:
    """Turn whole FASTQ records into FASTA in place, keeping every line where it is.

    Returns where the first record that is not whole starts, and whether it is malformed rather
    than cut off. ``text`` ends in a line feed.
    """
    position = 0
    while True:
        while position < len(text) and text[position] <= SPACE:
            position += 1
        start = position
        if start == len(text) or text[start] != READ:
            return start, start < len(text)
        position = _line_end(text, position)
        unmatched = 0
        while position < len(text) and text[position] != PLUS:
            if text[position] == READ:
                return start, True
            unmatched += text[position] > SPACE
            position += 1
        separator = position
        position = _line_end(text, position)
        while position < len(text) and (unmatched > 0 or text[position] > SPACE):
            unmatched -= text[position] > SPACE
            position += 1
        if unmatched != 0 or position == len(text):
            return start, unmatched < 0
        text[start] = HEADER
        for index in range(separator, position):
            text[index] = NEWLINE if text[index] == NEWLINE else SPACE


@kernel
def unpack_spans(
    packed: np.ndarray, quads: np.ndarray, starts: np.ndarray, offsets: np.ndarray, out: np.ndarray
) -> None:
    """``quads`` has the four codes that each byte of ``packed`` stands for."""
    for row in range(len(starts)):
        start, target = starts[row], out[offsets[row] : offsets[row + 1]]
        head = min(-start & 3, len(target))
        source, body = packed[(start + head) >> 2 :], target[head:]
        for position in range(head):
            target[position] = quads[packed[start >> 2], (start & 3) + position]
        whole = len(body) >> 2
        words, spelled = body[: 4 * whole].view(np.uint32), quads.ravel().view(np.uint32)
        for byte in range(whole):
            words[byte] = spelled[source[byte]]
        for position in range(len(body) & 3):
            body[4 * whole + position] = quads[source[whole], position]


@kernel
def paint_blocks(
    codes: np.ndarray,
    starts: np.ndarray,
    offsets: np.ndarray,
    firsts: np.ndarray,
    lasts: np.ndarray,
    keep: np.uint8,
    put: np.uint8,
) -> None:
    """Change the codes of spans, cut from ``starts``, that lie in a chromosome's sorted blocks."""
    for row in range(len(starts)):
        start, target = starts[row], codes[offsets[row] : offsets[row + 1]]
        block = np.searchsorted(lasts, start)
        while block < len(firsts) and firsts[block] < start + len(target):
            painted = target[max(firsts[block] - start, 0) : lasts[block] - start]
            for position in range(len(painted)):
                painted[position] = painted[position] & keep | put
            block += 1
