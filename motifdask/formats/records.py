"""Sequences with their names, as every sequence reader returns them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Self

from motifdask.dna.sequences import Sequences


@dataclass(frozen=True)
class Records:
    """``headers`` hold each record's id and then, after white space, its description."""

    headers: list[str]
    sequences: Sequences

    @classmethod
    def concatenate(cls, parts: Iterable["Records"]) -> Self:
        parts = list(parts)
        headers = list(chain.from_iterable(part.headers for part in parts))
        return cls(headers, Sequences.concatenate(part.sequences for part in parts))

    def __len__(self) -> int:
        return len(self.headers)

    @cached_property
    def ids(self) -> list[str]:
        return [header.split(None, 1)[0] if header else "" for header in self.headers]
