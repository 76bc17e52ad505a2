"""Intervals on a genome, and the windows that are cut around them."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from motifdask.core.alphabet import LOWER_CASE, OTHER
from motifdask.core.sequences import Sequences

Integers = NDArray[np.int64]

_COMPLEMENT = np.array([c if c & OTHER else c ^ 3 for c in range(2 * LOWER_CASE)], np.uint8)
# GenBank's GL000195.1 is UCSC's chrUn_GL000195v1, and was chrUn_gl000195.
_SCAFFOLD = re.compile(
    r"(?i)(?:chr[^_]+_)?([A-Z]{2}[0-9]{6})(?:[.v][0-9]+)?(?:_(?:random|alt|fix))?"
)
_ACCESSION = re.compile(r"[A-Z]{2}_?[0-9]{5,}(\.[0-9]+)?")
_DESCRIBED = re.compile(r"chromosome:? (\w+)(?:,|$| sequence)|(mitochondrion|chloroplast|plastid)")
_ALIASES = {
    **dict.fromkeys(["MT", "MITO", "MTDNA", "MITOCHONDRION", "MITOCHONDRIA"], "M"),
    **dict.fromkeys(["MITOCHONDRION_GENOME", "DMEL_MITOCHONDRION_GENOME"], "M"),
    **dict.fromkeys(["PT", "CHLOROPLAST", "PLASTID"], "C"),
    # RefSeq numbers the human chromosomes from 1 and the mouse's from 67.
    **{f"NC_{1 + n:06}": str(name) for n, name in enumerate([*range(1, 23), "X", "Y"])},
    **{f"NC_{67 + n:06}": str(name) for n, name in enumerate([*range(1, 20), "X", "Y"])},
    **dict.fromkeys(["NC_012920", "NC_005089"], "M"),
}


@dataclass(frozen=True)
class Regions:
    """0-based, half-open intervals. ``reverse`` marks those on the minus strand."""

    ids: NDArray[np.object_]
    chromosomes: NDArray[np.object_]
    starts: Integers
    ends: Integers
    reverse: NDArray[np.bool_]

    @classmethod
    def concatenate(cls, parts: Sequence["Regions"]) -> Self:
        names = [field.name for field in fields(cls)]
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def lengths(self) -> Integers:
        return self.ends - self.starts

    def take(self, rows: NDArray[np.integer] | NDArray[np.bool_]) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def around(self, centres: Integers, width: int | Integers) -> Self:
        """Windows with these centres; the start of one may be negative."""
        return replace(self, starts=centres - width // 2, ends=centres - width // 2 + width)

    def promoters(self, upstream: int, downstream: int) -> Self:
        """From ``upstream`` bases before each 5' end to ``downstream`` bases into the feature."""
        starts = np.where(self.reverse, self.ends - downstream, self.starts - upstream)
        return replace(self, starts=starts, ends=starts + upstream + downstream)

    def clip(self, sizes: int | Integers) -> Self:
        """What lies inside chromosomes of these sizes, which may be nothing."""
        return replace(self, starts=self.starts.clip(0, sizes), ends=self.ends.clip(0, sizes))

    def named_by_place(self) -> Self:
        return replace(self, ids=self.coordinates())

    def coordinates(self) -> NDArray[np.object_]:
        """``chr2R:100-300`` for each region."""
        places = zip(self.chromosomes, self.starts.tolist(), self.ends.tolist(), strict=True)
        return np.array([f"{name}:{start}-{end}" for name, start, end in places], object)


def group_rows(keys: Sequence[str]) -> dict[str, Integers]:
    """The rows at which each distinct key stands."""
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    groups = np.fromiter(map(numbers.__getitem__, keys), np.int32, len(keys))
    rows = np.split(np.argsort(groups, kind="stable"), np.bincount(groups).cumsum())
    return dict(zip(numbers, rows, strict=False))


def chromosome_key(name: str) -> str:
    """The same for each usual name of a chromosome: chr1, 1 and Chr01, or chrM and MT."""
    if scaffold := _SCAFFOLD.fullmatch(name):
        return scaffold[1].upper()
    bare = re.sub(r"^(CHROMOSOME|CHR)_?(?=.)", "", name.upper())
    bare = re.sub(r"^0+(?=[0-9])", "", bare)
    return _ALIASES.get(bare.partition(".")[0] if bare.startswith("NC_") else bare, bare)


def chromosome_keys(header: str) -> list[str]:
    """The key of a record's name and, where NCBI's description names the chromosome, of that."""
    name, *description = header.split(None, 1) or [""]
    described = _ACCESSION.fullmatch(name) and _DESCRIBED.search("".join(description))
    other = [chromosome_key(described[1] or described[2])] if described else []
    return list(dict.fromkeys([chromosome_key(name), *other]))


def orient(sequences: Sequences, reverse: NDArray[np.bool_]) -> None:
    """Turn the marked sequences into their reverse complements, in place and keeping their case."""
    for row in np.flatnonzero(reverse).tolist():
        sequences[row][:] = _COMPLEMENT[sequences[row][::-1]]


def spellings_among(names: Iterable[str]) -> Callable[[str], list[str]]:
    """A function that gives, for a chromosome's header, those of ``names`` that mean it."""
    by_key: dict[str, list[str]] = {}
    for name in names:
        by_key.setdefault(chromosome_key(name), []).append(name)
    return lambda header: [name for key in chromosome_keys(header) for name in by_key.get(key, [])]
