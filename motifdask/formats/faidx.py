"""Read only the wanted spans of a plain FASTA file that has a samtools index beside it."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from motifdask.core.sequences import Sequences
from motifdask.errors import InputError
from motifdask.formats.letters import Case, encode_texts
from motifdask.formats.text import Source, local_file
from motifdask.notes import collecting

_LONGEST_HEADER = 1 << 16


@dataclass(frozen=True)
class IndexedChromosome:
    """One line of the index: the first base is at ``offset``, and lines have ``line_bases``."""

    path: Path
    header: str
    length: int
    offset: int
    line_bases: int
    line_bytes: int

    def __len__(self) -> int:
        return self.length

    def place(self, positions: NDArray[np.int64] | int) -> NDArray[np.int64]:
        """Where in the file these bases are."""
        lines, columns = np.divmod(positions, self.line_bases)
        return self.offset + lines * self.line_bytes + columns

    def cut(self, starts: NDArray[np.int64], ends: NDArray[np.int64], case: Case) -> Sequences:
        def refuse(row: int, cause: str) -> InputError:
            return InputError(
                f"{self.path}, {self.header.split()[0]}:{starts[row]}-{ends[row]}: {cause}"
            )

        texts = []
        with self.path.open("rb", buffering=0) as stream:
            for first, last in zip(self.place(starts), self.place(ends), strict=True):
                stream.seek(first)
                texts.append(stream.read(last - first).translate(None, b"\r\n").decode("latin-1"))
        with collecting():  # Every genome has N.
            sequences = encode_texts(texts, "", case, refuse)
        if (wrong := sequences.lengths != ends - starts).any():
            cause = "the file does not fit its .fai index. Delete the index, or make it again."
            raise refuse(int(wrong.argmax()), cause)
        return sequences


def indexed_chromosomes(genome: Source) -> list[IndexedChromosome] | None:
    """None unless GENOME.fai exists and accounts for the whole file, header by header."""
    if (path := local_file(genome)) is None:
        return None
    try:
        rows = [line.split("\t") for line in Path(f"{path}.fai").read_text("utf-8").splitlines()]
        chromosomes = [
            IndexedChromosome(path, name, int(length), int(offset), int(bases), int(size))
            for name, length, offset, bases, size in rows
        ]
        if len({row[0] for row in rows}) < max(len(rows), 1):
            return None
        with path.open("rb") as stream:
            return _with_headers(chromosomes, stream)
    except (OSError, ValueError, OverflowError):
        return None


def _with_headers(
    chromosomes: list[IndexedChromosome], stream: BinaryIO
) -> list[IndexedChromosome] | None:
    """The index has names alone. None if the file does not fit it."""
    end, described = 0, []
    for chromosome in chromosomes:
        sizes = (chromosome.length, chromosome.line_bases, chromosome.offset - end)
        if min(sizes) < 1 or sizes[2] > _LONGEST_HEADER:
            return None
        stream.seek(end)
        between = stream.read(chromosome.offset - end)
        header = between.strip()
        if not between.endswith(b"\n") or b"\n" in header:
            return None
        if header.split()[:1] != [b">" + chromosome.header.encode()]:
            return None
        if chromosome.length > chromosome.line_bases:
            line = stream.readline(chromosome.line_bytes + 1)
            if (len(line), len(line.rstrip())) != (chromosome.line_bytes, chromosome.line_bases):
                return None
        described.append(replace(chromosome, header=header[1:].decode(errors="replace")))
        end = int(chromosome.place(chromosome.length - 1)) + 1
    stream.seek(end - 1)
    rest = stream.read(_LONGEST_HEADER)
    ends_there = rest.rstrip() == rest[:1] != b"" and stream.tell() == stream.seek(0, os.SEEK_END)
    return described if ends_there else None
