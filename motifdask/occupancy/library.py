"""From measurements to the rows that a fit reads: flanks, copies, order and folds."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from motifdask.core.alphabet import BASES, OTHER, Codes, decode, encode
from motifdask.core.sequences import Sequences, cut
from motifdask.design.flanks import find_flanks
from motifdask.design.shuffle import content_keys
from motifdask.errors import InputError
from motifdask.formats.measurements import Measurements
from motifdask.notes import note
from motifdask.occupancy.assays import MOST_READS, Assay, Counts, Signal
from motifdask.occupancy.fitting import Experiment
from motifdask.occupancy.modes import WIDEST

FEWEST_ROWS, MOST_ROWS, SEARCH_ROWS = 200, 500_000, 100_000
SHORTEST, LONGEST = 8, 200
FOLDS = 3
KNOWN_FLANK, UNKNOWN_FLANK = 10, 4
"""How far into a flank the centre of a site may lie."""

_FLANK_SAMPLE = 2000


@dataclass(frozen=True)
class Frame:
    """The constant DNA around the variable part of each probe or read, its insert.

    ``left`` and ``right`` are the nearest bases, or N where they are unknown. ``trim`` is the
    number of bases at each end of the sequences given that belong to the flanks.
    """

    left: str
    right: str
    trim: tuple[int, int]
    shortest: int
    longest: int

    def inserts(self, sequences: Sequences) -> Sequences:
        """Sequences as they were given, without their flanks."""
        starts = np.minimum(sequences.offsets[:-1] + self.trim[0], sequences.offsets[1:])
        return cut(
            sequences.codes, starts, np.maximum(sequences.offsets[1:] - self.trim[1], starts)
        )

    def rows(self, inserts: Sequences) -> Codes:
        """Inserts between their flanks, as the rows that ``Windows`` reads."""
        left, right = encode(self.left), encode(self.right)
        rows = np.full((len(inserts), len(left) + self.longest + len(right) + WIDEST), OTHER, "u1")
        rows[:, : len(left)], own = left, rows[:, len(left) :]
        own[np.arange(own.shape[1]) < inserts.lengths[:, None]] = inserts.codes
        np.put_along_axis(own, inserts.lengths[:, None] + np.arange(len(right)), right, axis=1)
        return rows

    def holds(self, lengths: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Which of these lengths an insert may have."""
        return (self.shortest <= lengths) & (lengths <= self.longest)


@dataclass(frozen=True)
class Library:
    """An experiment in an order set by its sequences alone, and split by them likewise.

    ``folds`` is -1 in the fifth of the rows that are held out. Copies of a probe stay together.
    """

    inserts: Sequences
    assay: Assay
    frame: Frame
    folds: NDArray[np.int8]

    @classmethod
    def prepare(
        cls, data: Measurements, left_flank: str = "", right_flank: str = "", seed: int = 0
    ) -> Self:
        """Cut off constant flanks, leave out rows with N, and add up copies of a SELEX read."""
        frame = _find_frame(data, left_flank, right_flank)
        inserts = frame.inserts(data.sequences)
        keys, usable = content_keys(inserts, seed), inserts.lengths >= SHORTEST
        unknown = np.flatnonzero(inserts.codes == OTHER)
        usable[np.searchsorted(inserts.offsets, unknown, "right") - 1] = False
        if not usable.all():
            note(
                f"{data.source}: left out {np.count_nonzero(~usable):,} of {len(usable):,} rows "
                f"that hold N or have fewer than {SHORTEST} variable bases."
            )
        rows = np.flatnonzero(usable)
        rows, assay = (_sort_probes if data.values.ndim == 1 else _tally_reads)(data, keys, rows)
        distinct, lengths = len(np.unique(keys[rows])), inserts.lengths[rows]
        if distinct < FEWEST_ROWS:
            raise InputError(
                f"{data.source}: {distinct:,} different usable sequences are too few. "
                f"A model needs at least {FEWEST_ROWS}, and is better with thousands."
            )
        if lengths.max() > LONGEST:
            raise InputError(
                f"{data.source} has sequences of {lengths.max():,} variable bases, and a probe or "
                f"read may have {LONGEST}. For genomic regions with a signal, use train."
            )
        if len(rows) > MOST_ROWS:
            note(f"{data.source}: used a random {MOST_ROWS:,} of {len(rows):,} sequences.")
            rows, assay = rows[:MOST_ROWS], assay.take(np.arange(MOST_ROWS))
        folds = np.where(keys[rows] % 5 == 0, -1, (keys[rows] // 5 % FOLDS).astype(np.int8))
        frame = replace(frame, shortest=int(lengths.min()), longest=int(lengths.max()))
        library = cls(inserts.take(rows), assay, frame, folds)
        if isinstance(assay, Counts) and _seems_reversed(library.experiment(library.training)):
            raise InputError(
                f"{data.source}: the first round is far more selected than the last. "
                "Give the rounds in order, earliest first."
            )
        return library

    def __len__(self) -> int:
        return len(self.folds)

    @property
    def training(self) -> NDArray[np.int64]:
        """The rows on which modes and pairs are sought."""
        return np.flatnonzero(self.folds >= 0)[:SEARCH_ROWS]

    @property
    def held_out(self) -> NDArray[np.int64]:
        """The rows that judge them."""
        return np.flatnonzero(self.folds < 0)

    def experiment(self, rows: NDArray[np.int64]) -> Experiment:
        """Some rows, ready for a fit."""
        return Experiment(self.frame.rows(self.inserts.take(rows)), self.assay.take(rows))


def _sort_probes(data: Measurements, keys: NDArray, rows: NDArray) -> tuple[NDArray, Assay]:
    rows = rows[np.lexsort([data.values[rows], keys[rows]])]
    return rows, Signal(data.values[rows])


def _tally_reads(data: Measurements, keys: NDArray, rows: NDArray) -> tuple[NDArray, Assay]:
    rows = rows[data.values[:, rows].any(axis=0)]
    _, firsts, copies = np.unique(keys[rows], return_index=True, return_inverse=True)
    counts = np.array([np.bincount(copies, own[rows]) for own in data.values], float)
    if len(rows) and not counts.any(axis=1).all():
        raise InputError(f"{data.source}: a round is left with no usable reads.")
    return rows[firsts], Counts(counts * np.minimum(1, MOST_READS / counts.sum(axis=0)))


def _seems_reversed(selex: Experiment) -> bool:
    """Whether hexamers depart from what their pentamers predict far more at first than at last.

    A library's own bias reaches over a few bases only, whereas selection enriches whole sites.
    """
    from motifdask.occupancy._kernels import sum_by_word

    rows, is_read = selex.rows.copy(), (selex.assay.values[[0, -1]] > 0).T.astype(float, order="C")
    rows[:, (rows == rows[0]).all(axis=0)] = OTHER
    counts = sum_by_word(rows, selex.length, 3, 0, is_read).reshape(4, 256, 4, 2)
    totals = np.maximum(counts.sum(axis=(0, 2), keepdims=True), 1)
    expected = counts.sum(axis=0, keepdims=True) * counts.sum(axis=2, keepdims=True) / totals
    chi2, freedom = ((counts - expected) ** 2 / (expected + 1e-9)).sum(axis=(0, 1, 2)), 9 * 256
    noise, sizes = 5 * np.sqrt(2 * freedom), totals.sum(axis=(0, 1, 2))
    return (chi2[0] - freedom - noise) / sizes[0] > 2 * max(chi2[1] - freedom, noise) / sizes[1]


def _find_frame(data: Measurements, left: str, right: str) -> Frame:
    """Flanks that the user gives lie outside any that the sequences hold."""
    sample = np.unique(content_keys(data.sequences, 0), return_index=True)[1][:_FLANK_SAMPLE]
    flanks, nearest, trim = find_flanks(data.sequences.take(sample)), [], []
    for at_start, given in ((True, left[::-1]), (False, right)):  # Both are read outwards.
        given = given.strip().upper().replace("U", "T")
        if not set(given) <= set(BASES):
            side = "left" if at_start else "right"
            raise InputError(f"--{side}-flank must consist of A, C, G and T.")
        own = [flank for flank in flanks if flank.at_start == at_start]
        trim.append(max((flank.depth for flank in own), default=0))
        if own:
            note(f"{data.source}: found the constant flank {', or '.join(map(str, own))}.")
            given = "" if len(own) > 1 else decode(own[0].bases[::-1]) + given * (not own[0].inset)
        nearest.append(given[:KNOWN_FLANK].ljust(UNKNOWN_FLANK, "N"))
    return Frame(nearest[0][::-1], nearest[1], (trim[0], trim[1]), 0, 0)
