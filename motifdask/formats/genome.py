"""A genome's chromosomes, read from end to end, by random access, or in shares on workers."""

import functools
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from motifdask.core.alphabet import Codes
from motifdask.core.regions import Integers
from motifdask.core.sequences import Sequences, cut, offsets_of
from motifdask.core.workers import Stamp, Workers
from motifdask.errors import InputError
from motifdask.formats import kinds
from motifdask.formats.faidx import IndexedChromosome, indexed_chromosomes
from motifdask.formats.fasta import parse_chromosomes
from motifdask.formats.letters import Case
from motifdask.formats.shares import Share, whole_shares
from motifdask.formats.text import Source, read_blocks
from motifdask.formats.twobit import PackedChromosome, parse_twobit

Chromosome = IndexedChromosome | PackedChromosome
Chromosomes = Iterator[tuple[str, Codes | Chromosome | None]]

SHARE_BYTES = 1 << 26
_SEQUENCE_FILE = r"[^.].*\.(fa|fasta|fna|fas|2bit){}(\.(b?gz|bz2|xz|zst))?"


def share_genome(genome: Source) -> tuple[Workers, Sequence[Source | Share]]:
    """Who reads a genome, and the parts of it that each task gives to ``read_chromosomes``.

    A compressed file is one part. The caller must ``refuse_repeats`` among all the parts' names.
    """
    workers, files = whole_shares(_files(genome))
    can_be_cut = (kinds.FASTA, kinds.TWO_BIT)
    shares = [file.split(SHARE_BYTES) if file.kind in can_be_cut else [file] for file in files]
    return workers, [*chain(*shares)] or [genome]


def read_chromosomes(
    genome: Source | Share, case: Case, wanted: Callable[[str], bool], whole: bool = True
) -> Chromosomes:
    """Each chromosome's header, with its codes if that is ``wanted``. They last until the next.

    Unless ``whole``, a file that allows random access gives chromosomes to cut from instead.
    """
    if isinstance(genome, Share):
        yield from _in_share(genome, case, wanted, whole)
        return
    seen = set()
    for file in _files(genome):
        for header, codes in _in_file(file, case, wanted, whole):
            if (name := first_word(header)) in seen:
                refuse_repeats(genome, [name, name])
            seen.add(name)
            yield header, codes


def cut_chromosome(
    codes: Codes | Chromosome, starts: Integers, ends: Integers, case: Case
) -> Sequences:
    """Spans of what ``read_chromosomes`` gave with the same ``case``."""
    if isinstance(codes, np.ndarray):
        return cut(codes, starts, ends)
    return codes.cut(starts, ends, case)


def refuse_repeats(genome: Source, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(
                f"{genome}: the name {name!r} is repeated, so a region could lie on either "
                "record. Give each chromosome of a genome its own name."
            )


def first_word(header: str) -> str:
    return "".join(header.split(None, 1)[:1])


def _files(genome: Source) -> list[Source]:
    """The genome itself, or the sequence files of a folder: masked ones if it has no others."""
    folder = Path(os.path.expanduser(os.fspath(genome).removeprefix("file://")))  # noqa: PTH111
    if not os.path.isdir(folder):  # noqa: PTH112 (takes any text)
        return [genome]
    for suffix in ("", r"\.masked"):
        pattern = re.compile(_SEQUENCE_FILE.format(suffix), re.IGNORECASE)
        if files := sorted(path for path in folder.iterdir() if pattern.fullmatch(path.name)):
            return list(files)
    raise InputError(f"{genome} is a folder without .fa, .fasta, .fna or .2bit files.")


def _in_file(file: Source, case: Case, wanted: Callable[[str], bool], whole: bool) -> Chromosomes:
    if not whole and (indexed := indexed_chromosomes(file)):
        yield from _accessed(indexed, case, whole)
        return
    rest = read_blocks(file)
    head = next(rest)
    kind, blocks = kinds.recognise(head), chain([head], rest)
    if kind == kinds.FASTA:
        yield from parse_chromosomes(blocks, file, case, wanted)
    elif kind == kinds.TWO_BIT:
        yield from _accessed(parse_twobit(blocks, file), case, whole)
    else:
        raise kinds.wrong_kind(file, head, "a genome (FASTA or 2bit)")


def _in_share(share: Share, case: Case, wanted: Callable[[str], bool], whole: bool) -> Chromosomes:
    share.check()
    if share.stop - share.start == share.size:
        return _in_file(share.path, case, wanted, whole)
    is_twobit = share.kind == kinds.TWO_BIT
    if (is_twobit or not whole) and (listed := _index(share.path, share.stamp, is_twobit)):
        # A chromosome belongs to the share in which it would begin if bases filled the file.
        starts = offsets_of([len(each) for each in listed])
        places = starts[:-1] * (share.size / (starts[-1] + 1))
        first, stop = np.searchsorted(places, [share.start, share.stop])
        return _accessed(listed[first:stop], case, whole)
    return parse_chromosomes(share.blocks(), share.source, case, wanted, share.lines_before)


@functools.lru_cache(maxsize=1)
def _index(path: Path, _version: Stamp, is_twobit: bool) -> Sequence[Chromosome] | None:
    """Read once in a process, as a draft genome has very many scaffolds."""
    return parse_twobit((), path) if is_twobit else indexed_chromosomes(path)


def _accessed(chromosomes: Iterable[Chromosome], case: Case, whole: bool) -> Chromosomes:
    for each in chromosomes:
        span = np.array([[0], [len(each)]])
        yield each.header, each.cut(span[0], span[1], case).codes if whole else each
