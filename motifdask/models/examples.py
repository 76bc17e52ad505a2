"""What ``train`` learns from: sequences with classes or a signal, in content order and in folds."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from motifdask.arraytypes import Floats
from motifdask.core.alphabet import OTHER
from motifdask.core.motif_set import MotifSet
from motifdask.core.sequence_set import SequenceSet
from motifdask.core.sequences import Sequences
from motifdask.design.classes import Classes
from motifdask.design.flanks import Flank, mask_flanks
from motifdask.design.groups import assign_folds, related_groups
from motifdask.design.shuffle import content_keys, control_shuffle, shuffle_order
from motifdask.errors import InputError
from motifdask.models.segments import Target
from motifdask.models.word_ridge import root_lengths
from motifdask.motifs.known import is_automatic, read_known
from motifdask.motifs.taxa import choose_known
from motifdask.notes import note

_FEWEST_IN_FOLD = 2
_SAMPLE_ROWS = 5000


class Labelled(NamedTuple):
    """One contrast's ``rows`` of the input, in an order that the file's does not affect."""

    rows: NDArray[np.int64]
    target: Target
    group: NDArray[np.int64]
    fold: NDArray[np.int32]


@dataclass(frozen=True)
class Examples:
    """Sequences, and what is to be learned of them in each contrast.

    Attributes
    ----------
    lengths
        The shortest, median and longest sequence, not counting masked ``flanks``.
    """

    ids: list[str]
    sequences: Sequences
    contrasts: dict[str, Labelled]
    flanks: tuple[Flank, ...]
    lengths: tuple[int, int, int]

    @property
    def is_signal(self) -> bool:
        """Whether a measurement is learned, rather than classes."""
        return next(iter(self.contrasts.values())).target.is_signal

    def known_motifs(self, source: Any) -> MotifSet:
        """Those of ``--known``. With auto, a sample in content order chooses the collection."""
        sample = self.sequences.take(next(iter(self.contrasts.values())).rows[:_SAMPLE_ROWS])
        return choose_known(sample) if is_automatic(source) else read_known(source)

    def reads_both_strands(self, strand: str) -> bool:
        """With auto, it does unless most rows were also measured the other way round."""
        if strand != "auto" or not self.is_signal:
            return strand != "forward"
        rows, target, *_ = next(iter(self.contrasts.values()))
        own = self.sequences.take(rows)
        is_base = own.codes < OTHER
        masked = np.searchsorted(np.flatnonzero(~is_base), own.offsets)
        inserts = Sequences(own.codes[is_base], own.offsets - masked)
        keys, mirrored = content_keys(inserts, 0), content_keys(inserts.reverse_complement(), 0)
        order = np.argsort(keys, kind="stable")
        twins = order[np.searchsorted(keys[order], mirrored) % len(keys)]
        # Equal values are one measurement written twice.
        if np.mean((keys[twins] == mirrored) & (target.values[twins] != target.values)) < 0.5:
            return True
        note(
            "Most sequences were measured in both orientations, so the model tells the two apart. "
            "Give --strand both for a model that does not."
        )
        return False

    def flanks_to_mask(self, both_strands: bool) -> tuple[Flank, ...]:
        """The ``flanks``, also as the other strand shows them."""
        mirrored = tuple(Flank(not one.at_start, one.inset, 3 - one.bases) for one in self.flanks)
        return self.flanks + mirrored * both_strands


def class_examples(classes: Classes, folds: int, seed: int) -> Examples:
    """From ``read_classes``. Classes without controls get a shuffle of each sequence."""
    values = {c.name: np.where(c.label < 0, np.nan, c.label) for c in classes.contrasts}
    ids, sequences = classes.ids, classes.sequences
    groups = _groups(sequences, seed)
    if classes.contrasts[0].controls == "shuffles":
        note(
            "The controls are shuffles, so the model learns what sets real DNA apart as well, "
            "and will call most real DNA positive."
        )
        shuffles = control_shuffle(sequences, seed, shuffle_order(sequences))
        ids, groups = ids + [f"{name}:shuffle" for name in ids], np.tile(groups, 2)
        sequences = Sequences.concatenate([sequences, shuffles])
        values = {name: np.r_[own, own - 1] for name, own in values.items()}
    targets = {name: Target(own, False) for name, own in values.items()}
    return _examples(ids, sequences, targets, groups, classes.flanks, folds, seed)


def signal_examples(
    records: SequenceSet, values: Floats, name: str, folds: int, seed: int
) -> Examples:
    """From a measurement of each record. Rows without a number or a base are left out."""
    usable = np.isfinite(values) & (root_lengths(records.sequences) > 1)
    if not usable.all():
        note(
            f"{records.source}: left out {np.count_nonzero(~usable):,} of {len(usable):,} rows, "
            f"which have no finite {name} or no A, C, G or T."
        )
        records, values = records[usable], values[usable]
    if len(np.unique(values)) < 2:
        raise InputError(f"{records.source}: {name} does not vary, so there is nothing to learn.")
    records, flanks = mask_flanks(records)
    groups, targets = _groups(records.sequences, seed), {name: Target(values, True)}
    return _examples(records.ids, records.sequences, targets, groups, flanks, folds, seed)


def _groups(sequences: Sequences, seed: int) -> NDArray[np.int64]:
    order = np.argsort(content_keys(sequences, seed), kind="stable")
    groups = np.empty_like(order)
    groups[order] = np.unique(related_groups(sequences.take(order)), return_inverse=True)[1]
    return groups


def _examples(
    ids: list[str],
    sequences: Sequences,
    targets: dict[str, Target],
    groups: NDArray[np.int64],
    flanks: tuple[Flank, ...],
    folds: int,
    seed: int,
) -> Examples:
    keys, contrasts, problems = content_keys(sequences, seed), {}, []
    for name, target in targets.items():
        rows = np.flatnonzero(~np.isnan(target.values))
        rows = rows[np.lexsort([target.values[rows], keys[rows]])]
        own = target.take(rows)
        high = own.values > np.median(own.values) if own.is_signal else own.values == 1
        if problem := _too_few(name, own, groups[rows], folds):
            problems.append(problem)
        else:
            contrasts[name] = Labelled(
                rows, own, groups[rows], assign_folds(groups[rows], high, folds)
            )
    if not contrasts:
        raise InputError(f"{problems[0]} Give more sequences, or fewer --folds.")
    for problem in problems:
        note(f"{problem} It was left out.")
    used = np.unique(np.concatenate([one.rows for one in contrasts.values()]))
    lengths = np.rint(root_lengths(sequences) ** 2 - 1) if flanks else sequences.lengths
    low, middle, high = (max(int(n), 1) for n in np.quantile(lengths[used], [0, 0.5, 1]))
    return Examples(ids, sequences, contrasts, flanks, (low, middle, high))


def _too_few(name: str, target: Target, groups: NDArray[np.int64], folds: int) -> str:
    sides: dict[str, Any] = {"positives": target.values == 1, "controls": target.values == 0}
    for side, rows in ({"sequences": slice(None)} if target.is_signal else sides).items():
        if (unrelated := len(np.unique(groups[rows]))) < _FEWEST_IN_FOLD * folds:
            return f"'{name}' has {unrelated} unrelated {side}, too few for {folds} folds."
    return ""
