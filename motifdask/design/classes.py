"""Turn the many ways of naming classes into sequences and contrasts."""

import os
import re
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from pathlib import PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifdask.core.alphabet import OTHER
from motifdask.core.pieces import concatenated, per_row
from motifdask.core.promoters import DOWNSTREAM, UPSTREAM
from motifdask.core.regions import Regions
from motifdask.core.sequence_set import SequenceSet
from motifdask.core.sequences import Sequences
from motifdask.design.controls import brings_controls, draw_controls, read_beside_genome, with_case
from motifdask.design.flanks import Flank, mask_flanks
from motifdask.design.labelling import (
    Contrast,
    Origin,
    by_changes,
    by_labels,
    by_patterns,
    first_class,
    per_promoter,
    sides,
)
from motifdask.design.promoters import join_columns, join_ids, read_promoters
from motifdask.errors import InputError, listing
from motifdask.formats.reading import Reading
from motifdask.formats.sequences import read_sets
from motifdask.formats.text import local_file, name_of
from motifdask.notes import note

NO_BASES = "has no A, C, G or T"


@dataclass(frozen=True)
class ClassArguments(Reading):
    """``positive`` and ``negative`` are patterns. With promoters, the sources are gene lists."""

    sequences: Any
    controls: Any = None
    _: KW_ONLY
    labels: Any = None
    positive: str | None = None
    negative: str | None = None
    promoters: Any = None
    annotation: Any = None
    upstream: int = UPSTREAM
    downstream: int = DOWNSTREAM

    @property
    def reading(self) -> dict[str, Any]:
        """The keywords for ``read_sequences``."""
        return {each.name: getattr(self, each.name) for each in fields(Reading)}


@dataclass(frozen=True)
class Classes:
    """The rows of all classes, and the contrasts among them.

    ``inputs`` has each input's source, followed by what was read from it, to identify a run by.
    ``dropped`` has the id, label and reason of each input record that has no sequence.
    ``regions`` are the rows' places, if all have one, and ``flanks`` are those that were masked.
    """

    ids: list[str]
    sequences: Sequences
    contrasts: list[Contrast]
    inputs: dict[str, tuple[Any, ...]]
    dropped: list[tuple[str, int, str]] = field(default_factory=list)
    regions: Regions | None = None
    flanks: tuple[Flank, ...] = ()


def read_classes(given: ClassArguments, seed: int) -> Classes:
    """Read the input as contrasts, drawing controls from the genome where it needs them.

    Rows without a base are left out, and constant flanks are masked. Where there are neither
    controls nor a genome, ``controls`` is "shuffles" and no row is labelled 0.
    """
    split = given.labels is not None or given.positive is not None or given.negative is not None
    if given.promoters is not None or given.annotation is not None:
        if split:
            raise InputError(
                "Gene lists are the classes; leave out --labels, --positive and --negative."
            )
        return _from_gene_lists(given)
    if given.controls is not None:
        if split:
            raise InputError("--labels, --positive and --negative split one file; give only one.")
        return _from_two_files(given)
    if split:
        own = given.reading | ({} if given.labels is None else {"label_column": "none"})
        return _one_set(given, read_sets([given.sequences], **own)[0])

    records, packed = read_beside_genome(given.sequences, given, labelled=True)
    if brings_controls(records.columns):
        return _one_set(given, with_case(records, given.case))
    kept, flanks = _usable(records, given)
    first = with_case(kept, given.case)
    contrasts = first_class(first, class_name(given.sequences, "positives"))
    classes = Classes(
        first.ids,
        first.sequences,
        [replace(each, controls="shuffles") for each in contrasts],
        {"sequences": _content(given.sequences, first) + _labelling(contrasts)},
        [(name, 1 if len(contrasts) == 1 else -1, why) for name, why in first.dropped],
        first.regions,
        flanks,
    )
    if packed is None:
        return classes
    controls = with_case(draw_controls(packed, kept, seed, given.case), given.case)
    inputs = classes.inputs | {"controls": _content(given.genome, controls)}
    return replace(_add_controls(classes, controls), inputs=inputs)


def is_pattern(value: Any) -> bool:
    """Whether ``negative=`` is a pattern, since in Python it may also give the controls."""
    if not isinstance(value, str):
        return False
    return not (local_file(value) or "://" in value or value.startswith("/dev/"))


def _add_controls(classes: Classes, controls: SequenceSet) -> Classes:
    """Each control joins the contrasts in which the row that it was made for is a positive."""
    contrasts = []
    for each in classes.contrasts:
        added = np.where(each.label[controls["matched"]] == 1, 0, -1).astype(np.int8)
        label = np.concatenate([each.label, added])
        contrasts.append(Contrast(each.name, label, (each.classes[0], "controls"), "genome"))
    return replace(
        classes,
        ids=classes.ids + controls.ids,
        sequences=concatenated(classes.sequences, controls.sequences),
        contrasts=contrasts,
        regions=_places(classes.regions, controls.regions),
    )


def _places(first: Regions | None, second: Regions | None) -> Regions | None:
    return None if first is None or second is None else Regions.concatenate([first, second])


def class_name(source: Any, otherwise: str) -> str:
    """What a user would call the class in this file: ``heart`` for ``peaks/heart.fa.gz``."""
    if isinstance(source, SequenceSet) and "." in source.source:
        source = source.source
    if not isinstance(source, str | os.PathLike) or re.match(r"-$|/dev/|/proc/", str(source)):
        return otherwise
    stem = PurePath(re.sub(r"\.(b?gz|bz2|xz|zst)$", "", name_of(source))).stem
    return os.fsencode(stem).decode(errors="replace") or otherwise


def _two_names(given: ClassArguments) -> tuple[str, str]:
    """The files' names, or else their folders', or else plain words."""
    plain, sources = ("positives", "controls"), (given.sequences, given.controls)
    first, second = map(class_name, sources, plain)
    if first == second:
        first, second = (class_name(PurePath(name_of(each)).parent, "") for each in sources)
    return (first, second) if first and second and first != second else plain


def _content(source: Any, records: SequenceSet) -> tuple[Any, ...]:
    return source, records.sequences, records.ids


def _is_filled(sequences: Sequences) -> NDArray[np.bool_]:
    codes, filled = sequences.codes, sequences.lengths > 0
    if np.bitwise_or.reduce(codes) & OTHER:
        filled[filled] = np.bitwise_and.reduceat(codes, sequences.offsets[:-1][filled]) & OTHER == 0
    return filled


def _has_bases(records: SequenceSet) -> NDArray[np.bool_]:
    """Which rows hold anything but N, with a note of those that do not."""
    filled = per_row(_is_filled, records.sequences)
    if not filled.any():
        raise InputError(f"{records.source}: every record is empty, masked or all N.")
    if not filled.all():
        empty = np.count_nonzero(~filled)
        note(f"{records.source}: left out {empty:,} record(s) that are all N, masked or empty.")
    return filled


def _usable(records: SequenceSet, given: ClassArguments) -> tuple[SequenceSet, tuple[Flank, ...]]:
    """One class without its empty rows and with its flanks masked."""
    filled = _has_bases(with_case(records, "mask") if given.mask_lowercase else records)
    if not filled.all():
        empty = [(records.ids[row], NO_BASES) for row in np.flatnonzero(~filled).tolist()]
        records = replace(records.take(np.flatnonzero(filled)), dropped=records.dropped + empty)
    return mask_flanks(records)


def _labelling(contrasts: list[Contrast]) -> tuple[Any, ...]:
    return [each.name for each in contrasts], *(each.label for each in contrasts)


def _from_two_files(given: ClassArguments) -> Classes:
    sources = (given.sequences, given.controls)
    sets = read_sets(sources, **given.reading)
    for records in sets:
        if len(names := set(records.labels or ()) - {""}) > 1:
            raise InputError(
                f"{records.source} has labels of its own ({listing(sorted(names))}). "
                "Give it alone, or pass --label-column none to use it as one class."
            )
    (first, flanks), (second, more_flanks) = (_usable(records, given) for records in sets)
    called, added = _two_names(given), np.zeros(len(second), np.int8)
    contrasts = [
        Contrast(each.name, np.append(each.label, added), (each.classes[0], called[1]))
        for each in first_class(first, called[0])
    ]
    inputs = {"sequences": _content(sources[0], first) + _labelling(contrasts)}
    return Classes(
        first.ids + second.ids,
        concatenated(first.sequences, second.sequences),
        contrasts,
        inputs | {"controls": _content(sources[1], second)},
        [
            (name, 1 - n, why)
            for n, part in enumerate((first, second))
            for name, why in part.dropped
        ],
        _places(first.regions, second.regions),
        flanks + more_flanks,
    )


def single_set(
    source: object, records: SequenceSet, contrasts: list[Contrast], labelled_by: object
) -> Classes:
    """Classes within one set of records, without its empty rows and with its flanks masked."""
    dropped = [(name, -1, why) for name, why in records.dropped]
    if not (filled := _has_bases(records)).all():
        label = contrasts[0].label if len(contrasts) == 1 else np.full(len(records), -1)
        dropped += [(records.ids[i], int(label[i]), NO_BASES) for i in np.flatnonzero(~filled)]
        contrasts = [replace(each, label=each.label[filled]) for each in contrasts]
        records = records.take(np.flatnonzero(filled))
    labels = [each.label for each in contrasts]
    records, flanks = mask_flanks(records, [*(label == 1 for label in labels), labels[0] == 0])
    inputs = {
        "sequences": _content(source, records),
        "classes": (labelled_by, *_labelling(contrasts)),
    }
    return Classes(
        records.ids,
        records.sequences,
        contrasts,
        inputs,
        dropped,
        records.regions,
        flanks,
    )


def _one_set(given: ClassArguments, records: SequenceSet) -> Classes:
    source = name_of(given.sequences)
    labels = records.labels
    if given.labels is not None:
        labels = _joined_labels(given, records, source)
    if labels is None and given.positive is None and given.negative is None:
        contrasts = by_changes(records["change"], source)
    elif labels is None:
        contrasts = [by_patterns(given.positive, given.negative, records.headers, "header")]
    else:
        if unlabelled := labels.count(""):
            note(f"{source}: left out {unlabelled:,} record(s) that have no label.")
        if given.positive is None and given.negative is None:
            contrasts = by_labels(labels)
        else:
            contrasts = [by_patterns(given.positive, given.negative, labels, "label")]
    labelled_by = given.sequences if given.labels is None else given.labels
    return single_set(given.sequences, records, contrasts, labelled_by)


def _joined_labels(given: ClassArguments, records: SequenceSet, source: str) -> list[str]:
    from motifdask.formats.labels import read_labels

    table = given.labels
    listed = read_labels(table, label_column=given.label_column)
    rows = join_ids(list(listed), name_of(table), records, source)
    labels = [""] * len(records)
    for row, label in zip(rows.tolist(), listed.values(), strict=True):
        if row >= 0:
            if labels[row] not in ("", label):
                raise InputError(
                    f"{name_of(table)}: two ids with different labels both match "
                    f"{records.ids[row]!r}. Keep one of them."
                )
            labels[row] = label
    return labels


def _from_gene_lists(given: ClassArguments) -> Classes:
    from motifdask.formats.labels import read_gene_list

    sources = [each for each in (given.sequences, given.controls) if each is not None]
    lists = [read_gene_list(source, given) for source in sources]
    records, called = read_promoters(
        given.promoters,
        given.annotation,
        given.genome,
        upstream=given.upstream,
        downstream=given.downstream,
        mask_lowercase=given.mask_lowercase,
    )
    joined = [join_columns(genes.names, genes.source, records, called) for genes in lists]
    listed, dropped = np.zeros((2, len(records)), bool), []
    own = lists[0].classes
    for side, (matches, names) in enumerate(joined):
        listed[side, matches.rows[matches.rows >= 0]] = True
        mixed = side == 0 and len({*own.get("label", own.get("change", ()))}) > 1
        missing = dict.fromkeys(names[index] for index in np.flatnonzero(matches.rows < 0))
        dropped += [(name, -1 if mixed else 1 - side, "no promoter") for name in missing]
    columns = {name: per_promoter(own[name], joined[0][0].rows, len(records))
               for name in own.keys() & {"label", "change"}}  # fmt: skip
    name, other = _two_names(given)
    if brings_controls(own) and given.controls is None:
        if "label" in columns:
            contrasts = by_labels(columns["label"].tolist())
        else:
            contrasts = by_changes(columns["change"], lists[0].source, listed[0])
    else:
        if given.controls is None:
            listed[1], other = ~listed[0], "other genes"
            listed[1, sorted(joined[0][0].doubtful)] = False  # A listed gene is never a control.
            note("With one gene list, all other promoters are the controls.")
        label = sides(listed[0], listed[1], "promoters are in")
        origin: Origin = "rest" if given.controls is None else "given"
        contrasts = [Contrast("positive", label, (name, other), origin)]
        if "change" in own and {*own["change"]} not in ({"up"}, {"down"}):
            contrasts = [
                Contrast(
                    each.name,
                    np.where((label == 1) & (each.label != 1), -1, label).astype(np.int8),
                    (each.name, other),
                    origin,
                )
                for each in by_changes(columns["change"], lists[0].source, listed[0])
            ]
    rows = np.flatnonzero(listed.any(axis=0))
    contrasts = [replace(each, label=each.label[rows]) for each in contrasts]
    classes = single_set(called, records.take(rows), contrasts, given.sequences)
    classes.dropped.extend(dropped)
    return classes
