"""The model of ``train``: motif networks and a gapped k-mer regression, added up."""

from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np

from motifdask.arraytypes import Floats
from motifdask.core.alphabet import OTHER
from motifdask.core.sequences import Sequences, cut
from motifdask.design.flanks import Flank, without_flanks
from motifdask.models import network as nets
from motifdask.models.filters import WIDTH
from motifdask.models.model import Model, Substitutions
from motifdask.models.network import Network
from motifdask.models.segments import Segments, Singles
from motifdask.models.word_ridge import word_sums

_AT_ONCE = 1 << 12


class _Sums(NamedTuple):
    """All that an ensemble reads of sequences. Each is a sum over windows, so segments add up."""

    composition: Floats
    words: Floats
    occupancy: Singles  # (networks, rows, filters)


@dataclass(frozen=True)
class Ensemble(Model):
    """score = intercept + unit * (the networks' scores + l-mer weights / root of the length).

    Attributes
    ----------
    networks
        Those of every fold, each with its share of the score in its ``output``.
    tables : array of shape (profiles, 4^11)
        The weights of l-mers, for each of ``word_ridge.PROFILES``.
    typical
        The length over which places are told apart.
    flanks
        Adapters that were masked in training, and are masked wherever they are met again.
    """

    networks: list[Network]
    tables: Singles
    used_tables: list[int]
    intercept: float
    unit: float
    typical: int
    both_strands: bool
    flanks: tuple[Flank, ...] = ()

    def scores(self, sequences: Sequences) -> Floats:
        sequences = without_flanks(sequences, self.flanks)
        starts = range(0, len(sequences), _AT_ONCE)
        parts = (self._sums(Segments.whole(sequences.rows(at, at + _AT_ONCE))) for at in starts)
        return np.concatenate([np.empty(0), *map(self._combine, parts)])

    def substituted(self, sequences: Sequences, changes: Substitutions) -> Floats:
        """Only the windows that hold the changed base are read again."""
        sequences, scores = without_flanks(sequences, self.flanks), np.empty(len(changes.rows))
        for at in range(0, len(scores), _AT_ONCE):
            part = changes.take(slice(at, at + _AT_ONCE))
            rows, copy_of = np.unique(part.rows, return_inverse=True)
            whole = self._sums(Segments.whole(sequences.take(rows)))
            lost, gained = map(self._sums, _around(sequences, part))
            scores[at : at + _AT_ONCE] = self._combine(
                _Sums(
                    whole.composition[copy_of] + (gained.composition - lost.composition),
                    whole.words[copy_of] + (gained.words - lost.words),
                    whole.occupancy[:, copy_of] + (gained.occupancy - lost.occupancy),
                )
            )
        return scores

    def arrays(self) -> dict[str, np.ndarray]:
        """The variables of the dataset ``ensemble``, for one contrast."""
        names = [part.name for part in fields(Network)]
        stacked = {name: np.stack([getattr(net, name) for net in self.networks]) for name in names}
        constants = {"intercept": np.array(self.intercept), "unit": np.array(self.unit)}
        return stacked | constants | {"words": self.tables.astype(np.float16)}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray], *settings: Any) -> "Ensemble":
        """The inverse of ``arrays``. ``settings`` are the last three attributes."""
        columns = (arrays[part.name] for part in fields(Network))
        networks = [Network(*parts) for parts in zip(*columns, strict=True)]
        used = np.flatnonzero(arrays["words"].view(np.uint16).any(axis=1)).tolist()
        constants = arrays["intercept"].item(), arrays["unit"].item()
        return cls(networks, arrays["words"].astype(np.float32), used, *constants, *settings)

    def _sums(self, segments: Segments) -> _Sums:
        words = np.zeros(len(segments.shifts))
        for profile in self.used_tables:
            words += word_sums(segments, self.tables[profile], profile, self.typical)
        occupancy = np.stack([net.occupancy(segments, self.typical) for net in self.networks])
        return _Sums(nets.composition_counts(segments, self.typical), words, occupancy)

    def _combine(self, sums: _Sums) -> Floats:
        composition = nets.composition_features(sums.composition, self.both_strands)
        total = sums.words / np.sqrt(1 + nets.known_bases(sums.composition))
        for net, occupancy in zip(self.networks, sums.occupancy, strict=True):
            total += net.scores(occupancy, composition)
        return self.intercept + self.unit * total


def _around(sequences: Sequences, changes: Substitutions) -> tuple[Segments, Segments]:
    """The bases that share a window with each change, before it and after. An N stays an N."""
    firsts, lengths = sequences.offsets[changes.rows], sequences.lengths[changes.rows]
    starts = np.maximum(changes.places - WIDTH + 1, 0)
    before = cut(
        sequences.codes, firsts + starts, firsts + np.minimum(changes.places + WIDTH, lengths)
    )
    after, changed = before.codes.copy(), before.offsets[:-1] + changes.places - starts
    after[changed] = np.where(after[changed] == OTHER, OTHER, changes.bases)
    shifts = 2 * starts - lengths
    return Segments(before.codes, before.offsets, shifts), Segments(after, before.offsets, shifts)
