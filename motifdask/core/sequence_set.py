"""Sequences with their names, places and other per-row columns."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from motifdask.core.alphabet import decode
from motifdask.core.regions import Regions
from motifdask.core.sequences import Sequences

if TYPE_CHECKING:
    import pandas as pd

_SHOWN_ROWS, _SHOWN_BASES = 5, 40


@dataclass(frozen=True, eq=False, repr=False)
class SequenceSet:
    """Named DNA sequences, with whatever else their file said about each.

    ``read_sequences`` makes one. A number picks a sequence as text, a name picks a column, and a
    slice, a mask or a list of numbers picks a smaller set.

    Attributes
    ----------
    ids
        A name for each sequence. Names may repeat.
    sequences
        The bases, end to end in one array.
    columns
        An array for each further column. ``header`` is a FASTA record's whole header, ``label``
        its class (empty for none) and ``signal`` its measurement; the rest keep their own names.
    regions
        The windows that were cut from a genome, under the genome's chromosome names.
    dropped
        The id and the reason of each row of the input that gave no sequence.
    source
        What messages call the input.

    Examples
    --------
    >>> from motifdask import read_sequences
    >>> peaks = read_sequences({"a": "ttgaca", "b": "TATAAT", "c": "GATA"})
    >>> peaks[0], peaks[peaks.lengths > 4].ids
    ('TTGACA', ['a', 'b'])
    """

    ids: list[str]
    sequences: Sequences
    columns: dict[str, NDArray[Any]] = field(default_factory=dict)
    regions: Regions | None = None
    dropped: list[tuple[str, str]] = field(default_factory=list)
    source: str = "the sequences given"

    @classmethod
    def from_headers(cls, headers: list[str], sequences: Sequences) -> SequenceSet:
        """FASTA records, whose ids are the first words of their headers."""
        ids = [header.split(None, 1)[0] if header else "" for header in headers]
        columns = {} if ids == headers else {"header": np.fromiter(headers, object, len(ids))}
        return cls(ids, sequences, columns)

    @classmethod
    def concatenate(cls, parts: Iterable[SequenceSet]) -> SequenceSet:
        """Join sets, keeping the columns and places that all of them have."""
        first, *_ = parts = list(parts)
        if len(parts) == 1:
            return first
        shared = [name for name in first.columns if all(name in part.columns for part in parts)]
        columns = {name: np.concatenate([part.columns[name] for part in parts]) for name in shared}
        if any("header" in part.columns for part in parts):
            columns["header"] = np.fromiter(chain(*(part.headers for part in parts)), object)
        places = [part.regions for part in parts if part.regions is not None]
        return cls(
            list(chain.from_iterable(part.ids for part in parts)),
            Sequences.concatenate(part.sequences for part in parts),
            columns,
            Regions.concatenate(places) if len(places) == len(parts) else None,
            [row for part in parts for row in part.dropped],
            first.source,
        )

    @property
    def headers(self) -> list[str]:
        """Each id, followed by its description if it has one."""
        return self.columns["header"].tolist() if "header" in self.columns else self.ids

    @property
    def labels(self) -> list[str] | None:
        """Each row's class, if the input gave classes."""
        return self.columns["label"].tolist() if "label" in self.columns else None

    @property
    def signal(self) -> NDArray[np.float64] | None:
        """Each row's measurement, if the input gave one."""
        return self.columns.get("signal")

    @property
    def lengths(self) -> NDArray[np.int64]:
        """The number of bases in each sequence."""
        return self.sequences.lengths

    def take(self, rows: NDArray[np.integer]) -> SequenceSet:
        """A copy of these rows, in this order."""
        return replace(
            self,
            ids=[self.ids[row] for row in rows.tolist()],
            sequences=self.sequences.take(rows),
            columns={name: values[rows] for name, values in self.columns.items()},
            regions=None if self.regions is None else self.regions.take(rows),
            dropped=[],
        )

    def without_bases(self) -> SequenceSet:
        """All but the bases, for a caller that keeps those elsewhere."""
        return replace(self, sequences=Sequences(np.empty(0, np.uint8), self.sequences.offsets))

    def to_frame(self) -> pd.DataFrame:
        """A DataFrame of ``id``, ``sequence``, the place if there is one, and every column."""
        import pandas as pd

        columns: dict[str, Any] = {"id": self.ids, "sequence": self.sequences.to_strings()}
        if (places := self.regions) is not None:
            columns |= {"chrom": places.chromosomes, "start": places.starts, "end": places.ends}
            columns["strand"] = np.where(places.reverse, "-", "+")
        return pd.DataFrame(columns | {k: v for k, v in self.columns.items() if k not in columns})

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[str]:
        return (decode(self.sequences[row]) for row in range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return np.array(self.ids, object) if key == "id" else self.columns[key]
        if isinstance(key, int | np.integer):
            return decode(self.sequences[range(len(self))[key]])
        return self.take(np.arange(len(self))[key])

    def __repr__(self) -> str:
        lines = [f"SequenceSet of {len(self):,} sequences, {len(self.sequences.codes):,} bp"]
        lines[0] += f"; columns: {', '.join(self.columns)}" if self.columns else ""
        for row, name in enumerate(self.ids[:_SHOWN_ROWS]):
            codes = self.sequences[row]
            more = "..." * (len(codes) > _SHOWN_BASES)
            lines.append(f"  {name}  {decode(codes[:_SHOWN_BASES])}{more}")
        return "\n".join(lines + ["  ..."] * (len(self) > _SHOWN_ROWS))
