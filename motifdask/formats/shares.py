"""Cut large local files into shares that workers read side by side."""

import socket
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from motifdask.core.workers import HERE, Stamp, Workers, stamp_of, workers_for
from motifdask.errors import InputError
from motifdask.formats import kinds
from motifdask.formats.text import BLOCK_BYTES, Source, local_file

LARGE_BYTES = 1 << 25
"""Less than this is read sooner than it is handed out."""


@dataclass(frozen=True)
class Share:
    """The records of a file that begin in the bytes from ``start`` to ``stop``.

    Messages call the file ``source``. ``kind`` is what its stored bytes look like, so a compressed
    file has none of the kinds that can be cut.
    """

    source: str
    path: Path
    stamp: Stamp
    kind: str | None
    start: int
    stop: int

    @property
    def size(self) -> int:
        """That of the whole file."""
        return self.stamp[0]

    def split(self, usual_bytes: int) -> list["Share"]:
        starts = range(self.start, self.stop, usual_bytes)
        return [replace(self, start=at, stop=min(at + usual_bytes, self.stop)) for at in starts]

    def check(self) -> None:
        """Stop unless this host has the file as the client found it."""
        if stamp_of(self.path) != self.stamp:
            raise InputError(
                f"{self.source} changed while it was being read, or a worker that has just joined "
                f"cannot see it (host {socket.gethostname()}). Repeat the command."
            )

    def blocks(self) -> Iterator[bytes]:
        """The text of plain FASTA."""
        self.check()
        with self.path.open("rb", buffering=0) as stream:
            if (first := _next_header(stream, self.start, self.stop)) < self.stop:
                yield from _read(stream, first, _next_header(stream, self.stop, self.size))
        self.check()

    def lines_before(self) -> int:
        """For the number of a line that a message names."""
        with self.path.open("rb", buffering=0) as stream:
            first = _next_header(stream, self.start, self.stop)
            return sum(block.count(b"\n") for block in _read(stream, 0, first))


def whole_shares(sources: Sequence[Source], *needed: str) -> tuple[Workers, list[Share]]:
    """A share for the whole of each file, and who reads them; or ``HERE`` and none.

    That is the answer for small input, pipes and URLs, for files that are not of a ``needed``
    kind, and where the workers do not see the files.
    """
    paths = [path.absolute() for source in sources if (path := local_file(source))]
    # On macOS, all who open a descriptor's name share one position in its file.
    paths = [path for path in paths if not str(path).startswith(("/dev/fd/", "/dev/stdin"))]
    stamps = {path: stamp for path in paths if (stamp := stamp_of(path))}
    if len(stamps) < len(sources) or sum(size for size, _ in stamps.values()) < LARGE_BYTES:
        return HERE, []
    try:
        shares = [
            Share(str(source), path, stamp, _kind(path), 0, stamp[0])
            for source, (path, stamp) in zip(sources, stamps.items(), strict=True)
        ]
    except OSError:  # The usual reader has the words for it.
        return HERE, []
    if needed and any(share.kind not in needed for share in shares):
        return HERE, []
    workers = workers_for(stamps)
    return workers, [] if workers is HERE else shares


def _kind(path: Path) -> str | None:
    with path.open("rb") as stream:
        return kinds.recognise(stream.read(kinds.HEAD_BYTES))


def _next_header(stream: BinaryIO, start: int, stop: int) -> int:
    """Where the first record from ``start`` on begins, or ``stop`` if none does before it."""
    if start == 0:
        return 0
    position, last = start - 1, b""
    for block in _read(stream, position, stop, BLOCK_BYTES >> 4):
        at = -1  # One byte is found ten times faster than two, of which the first is common.
        while (at := block.find(b">", at + 1)) >= 0:
            if (block[at - 1 : at] if at else last) == b"\n":
                return position + at
        position, last = position + len(block), block[-1:]
    return stop


def _read(stream: BinaryIO, start: int, stop: int, size: int = BLOCK_BYTES) -> Iterator[bytes]:
    stream.seek(start)
    while block := stream.read(min(size, stop - stream.tell())):
        yield block
