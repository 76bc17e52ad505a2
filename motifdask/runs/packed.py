"""Sequences compressed in the run folder, from which workers read any rows or span."""

import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain, pairwise
from typing import IO, Any

import numpy as np
from numcodecs import Blosc
from numpy.typing import NDArray

from motifdask.core.alphabet import Codes
from motifdask.core.pieces import (
    AnySequences,
    Pieces,
    checksum_of,
    combined_checksum,
    concatenated,
    crc_of,
    in_memory,
)
from motifdask.core.sequences import Sequences, offsets_of
from motifdask.runs import values
from motifdask.runs.folder import SHARED, Folder

_BLOCK_BASES = 1 << 18
_IN_MEMORY_BYTES = 1 << 27
_CODEC = Blosc("lz4", 5, Blosc.BITSHUFFLE)

Index = dict[str, NDArray[np.int64]]
"""Where each sequence starts (``offsets``); each block, in ``bases`` and in ``bytes``; and each of
the ``files`` among those bytes."""

_Sizes = list[tuple[int, int]]
"""The bases and the bytes of each block in a file."""


@dataclass(frozen=True, eq=False)
class PackedSequences:
    """Stands for ``Sequences`` in a graph. A task receives only the name of its files."""

    folder: Folder
    file: str
    checksum: str
    held_offsets: NDArray[np.int64] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return PackedSequences, (self.folder, self.file, self.checksum)

    @property
    def index(self) -> Index:
        return values.load(self.folder, f"{self.file}.npz")

    @property
    def offsets(self) -> NDArray[np.int64]:
        return self.index["offsets"] if self.held_offsets is None else self.held_offsets

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    @property
    def codes(self) -> "_Codes":
        """``codes[start:stop]`` reads a span of the sequences, laid end to end."""
        return _Codes(self)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def rows(self, start: int, stop: int) -> Sequences:
        offsets = self.offsets[start : stop + 1]
        return Sequences(self.codes[offsets[0] : offsets[-1]], offsets - offsets[0])


@dataclass(frozen=True)
class _Codes:
    packed: PackedSequences

    def __len__(self) -> int:
        return int(self.packed.offsets[-1])

    def __getitem__(self, span: slice) -> Codes:
        start, stop, _ = span.indices(len(self))
        if start >= stop:
            return np.empty(0, np.uint8)
        bases, places = self.packed.index["bases"], self.packed.index["bytes"]
        first, last = np.searchsorted(bases, start, "right") - 1, np.searchsorted(bases, stop)
        bases, places = bases[first : last + 1], places[first : last + 1]
        data = memoryview(self._read(*places[[0, -1]].tolist()))
        codes = np.empty(bases[-1] - bases[0], np.uint8)
        for source, target in zip(
            pairwise(places - places[0]), pairwise(bases - bases[0]), strict=True
        ):
            _CODEC.decode(data[slice(*source)], codes[slice(*target)])
        return codes[start - bases[0] : stop - bases[0]]

    def _read(self, start: int, stop: int) -> bytes:
        """A span of the files, laid end to end."""
        packed, files = self.packed, self.packed.index["files"].tolist()
        return b"".join(
            packed.folder.read(f"{packed.file}.{n}", max(start - low, 0), min(stop, high) - low)
            for n, (low, high) in enumerate(pairwise(files))
            if max(start, low) < min(stop, high)
        )


class Packer:
    """Compresses sequences as they are read, before the run folder may be touched.

    A run is identified by its input's checksum, which is known only once a pipe has been read to
    its end. Large input waits in a temporary file.
    """

    def __init__(self, batches: Iterable[Sequences], folder: Folder) -> None:
        self._waiting = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        self._sizes: _Sizes = []
        lengths, crcs = [], []
        for batch in batches:
            lengths.append(batch.lengths)
            crcs.append(crc_of(batch))
            self._sizes += _compress(batch, self._waiting)
        offsets = offsets_of(np.concatenate(lengths))
        checksum = combined_checksum(crcs, map(np.sum, lengths), offsets)
        self.packed = PackedSequences(folder, _new_name(), checksum, offsets)

    def save(self, folder: Folder) -> None:
        with self._waiting as source, folder.creating(f"{self.packed.file}.0") as target:
            source.seek(0)
            shutil.copyfileobj(source, target)
        _write_index(folder, self.packed, [self._sizes])

    def close(self) -> None:
        self._waiting.close()


class PiecePacker:
    """The same for sequences that workers hold, each of whom writes its own."""

    def __init__(self, pieces: Pieces, folder: Folder) -> None:
        self._pieces = pieces
        self.packed = PackedSequences(folder, _new_name(), checksum_of(pieces), pieces.offsets)

    def save(self, folder: Folder) -> None:
        workers, name = self._pieces.workers, self.packed.file
        calls = [
            workers.call(_pack, folder, f"{name}.{number}", part)
            for number, part in enumerate(self._pieces.parts)
        ]
        _write_index(folder, self.packed, workers.compute(calls))
        self.close()

    def close(self) -> None:
        """Let the workers forget the sequences."""
        self._pieces = replace(self._pieces, parts=[])


def packer_for(batches: Iterator[AnySequences], folder: Folder) -> Packer | PiecePacker:
    first = next(batches, Sequences.from_strings([]))
    if isinstance(first, Pieces):
        return PiecePacker(reduce(concatenated, batches, first), folder)
    return Packer(map(in_memory, chain([first], batches)), folder)


def _new_name() -> str:
    return f"{SHARED}/{uuid.uuid4().hex}"


def _compress(sequences: Sequences, stream: IO[bytes]) -> _Sizes:
    codes = np.ascontiguousarray(sequences.codes)
    blocks = (codes[start : start + _BLOCK_BASES] for start in range(0, len(codes), _BLOCK_BASES))
    return [(len(block), stream.write(_CODEC.encode(block))) for block in blocks]


def _pack(folder: Folder, file: str, sequences: Sequences) -> _Sizes:
    with folder.creating(file) as stream:
        return _compress(sequences, stream)


def _write_index(folder: Folder, packed: PackedSequences, files: list[_Sizes]) -> None:
    bases, sizes = np.array([*chain(*files)], np.int64).reshape(-1, 2).T
    index = {"offsets": packed.offsets, "bases": offsets_of(bases), "bytes": offsets_of(sizes)}
    index["files"] = index["bytes"][offsets_of([len(own) for own in files])]
    folder.write(f"{packed.file}.npz", values.encode(index))
