"""Intervals from a table in any dialect, and the windows to cut for them."""

import re
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from motifdask.core.regions import Integers, Regions
from motifdask.errors import InputError
from motifdask.formats.cells import JUDGED_COLUMNS, JUDGED_ROWS, PLACE, Table
from motifdask.formats.columns import ID_NAMES, Roles, carried_columns
from motifdask.formats.cutting import RegionSet, check_size
from motifdask.formats.dialects import NAMED, PLACES, STRANDS, Match
from motifdask.formats.reading import Reading
from motifdask.notes import note

PEAK_WIDTH = 200
_LONGEST = 2**40
_NAMES = ("name", "id", "transcript", *ID_NAMES)
_NAME_PATTERN = "(peakid|name)cmd.*|(transcript|gene)stableid|interval(id)?|region(id)?"
_SUMMIT_PATTERN = "abssummit|peak|.*summit.*|pointsource|peakoffset"


def parse_regions(table: Table, match: Match, reading: Reading, labelled: bool) -> RegionSet:
    """The windows that a table of regions asks for, with its other columns.

    A ``width`` of 0 keeps whole intervals, as None does where no summits are given.
    """
    roles = Roles(replace(table, header=match.names), reading, headed=table.header is not None)
    features, first = parse_intervals(roles, match)
    if match.dialect.name == "GFF":
        _refuse_genes(roles.table)
    names = features.ids.tolist()
    columns = {}
    if len({*names} - {"", "."}) < len(names):
        features = features.named_by_place()
        if any(names):
            headers = map("{} {}".format, features.ids, names)
            columns["header"] = np.array([text.rstrip(" .") for text in headers], object)
    features = replace(features, reverse=features.reverse & reading.stranded)
    width = reading.width
    summits = None
    if width != 0 and len(match.anchors) == 1:
        summits = _summits(roles, features, first, bool(width))
    for name, values in carried_columns(roles, labelled, of_regions=True).items():
        columns[name] = np.tile(values, len(match.anchors))
    if (
        match.dialect.name != "BED"
        or roles.headed
        or table.width > 6
        or first
        or "label" in columns
    ):
        both = ", both anchors of each BEDPE pair" * (len(match.anchors) > 1)
        plain = match.dialect is NAMED and not (first or both)
        roles.tell("" if plain else f"{match.dialect.name}{both}, with starts from {first}")

    lengths, windows = features.ends - features.starts, features
    if summits is not None:
        windows = features.around(summits, width or PEAK_WIDTH)
        note(f"{table.name}: cut {width or PEAK_WIDTH} bp around each summit.")
    elif width:
        windows = features.around(features.starts + lengths // 2, width)
    elif width is None and (points := lengths <= 1).any():
        widths = np.where(points, PEAK_WIDTH, lengths)
        windows = features.around(features.starts + lengths // 2, widths)
        note(f"{table.name}: widened {points.sum():,} 1 bp summit(s) to {PEAK_WIDTH} bp.")
    check_size(table.name, len(windows) * (width or 0))
    return RegionSet(table.name, features, windows, columns)


def parse_intervals(roles: Roles, match: Match) -> tuple[Regions, int]:
    """The intervals, 0-based, and the number from which the table's own starts count.

    Their ids are the table's names for them, which may be empty or repeat.
    """
    table = roles.table
    roles.take("place", *(column for anchor in match.anchors for column in anchor))
    places = [_coordinates(table, anchor) for anchor in match.anchors]
    chromosomes, starts, ends = map(np.concatenate, zip(*places, strict=True))
    first = roles.reading.starts_from
    if first is None:
        first = _first_base(roles, match, places[0][2] - places[0][1])
    if (wrong := (starts < first) | (starts - first > ends)).any():
        row = int(wrong.argmax())
        cause = f"start {starts[row]} is after end {ends[row]}. Put the smaller first, or name "
        cause += "the right columns with --region-columns."
        if starts[row] < first:
            cause = "a start is 0, where starts count from 1. If they do not, pass --starts-from 0."
        raise table.error(row % len(table), cause)
    ids, reverse = np.full(len(starts), "", object), np.zeros(len(starts), bool)
    if len(match.anchors) == 1:
        reverse = _reverse(roles, match)
        names = _names(roles, match)
        ids = ids if names is None else np.fromiter(names, object, len(names))
    return Regions(ids, chromosomes, starts - first, ends, reverse), first


def _coordinates(table: Table, anchor: list[int]) -> tuple[NDArray[np.object_], Integers, Integers]:
    if len(anchor) == 1:
        parts = pc.extract_regex(table.column(anchor[0]), f"^{PLACE}$")
        if parts.null_count:
            row = parts.is_null().to_pylist().index(True)
            shown = table.text(anchor[0])[row][:40]
            raise table.error(row, f"{shown!r} is not like chr1:100-200. Correct or remove it.")
        table, anchor = replace(table, header=None, columns=parts.flatten()), [0, 1, 2]
    coordinates = table.counts(anchor[1:])
    whole = (coordinates == np.rint(coordinates)) & (coordinates >= 0) & (coordinates < _LONGEST)
    if not whole.all():
        raise table.error(
            int(whole.all(axis=1).argmin()),
            "start and end must be whole numbers from 0 up. Correct or remove the line.",
        )
    written = [column for column in anchor[1:] if not table.is_typed(column)]
    if rounded := int(table.matches(written, "[eE]").sum()):
        note(
            f"{table.name}: {rounded:,} row(s) have a coordinate such as 1.86e+08, which was taken "
            "as exact. If a spreadsheet rounded it, export the file again."
        )
    starts, ends = coordinates.astype(np.int64).T.copy()
    names = table.column(anchor[0]).dictionary_encode()
    return np.array(names.dictionary.to_pylist(), object)[names.indices.to_numpy()], starts, ends


def _first_base(roles: Roles, match: Match, spans: Integers) -> int:
    """A column of lengths shows how the starts count, whatever the dialect."""
    table, expected = roles.table, spans[:JUDGED_ROWS].tolist()
    called = table.find_all("length|width")
    others = roles.free()[:JUDGED_COLUMNS] if roles.headed else []
    for column in called + others:
        lengths = [re.sub("[,.](?=...)", "", cell) for cell in table.text(column, JUDGED_ROWS)]
        if lengths == [str(span + 1) for span in expected]:
            return 1
        if column in called and lengths == list(map(str, expected)):
            return 0
    return match.dialect.first


def _reverse(roles: Roles, match: Match) -> NDArray[np.bool_]:
    table = roles.table
    found = table.find_all("strand") or [
        column
        for column in roles.free()[:JUDGED_COLUMNS]
        if {*"+-"} & (seen := {*table.text(column, JUDGED_ROWS)}) and seen <= STRANDS
    ]
    if not found:
        return table.matches(match.anchors[0][:1], r"[0-9](\(-\)|:-)$")
    roles.take("strand", found[0])
    minus = table.matches(found[:1], "^[-\N{MINUS SIGN}](1|1\\.0)?$")
    if match.dialect.name.startswith("HOMER") and not minus.any():  # Its 0 is plus, and 1 minus.
        return table.matches(found[:1], "^1$")
    return minus


def _names(roles: Roles, match: Match) -> list[str] | None:
    table = roles.table
    if roles.reading.id_column is None:
        if match.dialect is PLACES and not roles.find(ID_NAMES[:2]):
            return table.text(match.anchors[0][0])
        if (column := table.find("attributes")) is not None:
            found = pc.extract_regex(table.column(column), r"\b(?:ID|Name)=(?P<id>[^;]*)")
            return pc.struct_field(found, "id").fill_null("").to_pylist()
    usual = roles.find(_NAMES[:2]) or table.find_all(_NAME_PATTERN) or roles.find(_NAMES)
    unnamed = [0] if roles.headed and 0 in roles.free() and not table.title_of(0) else []
    column = roles.choose("id", usual or unnamed)
    return None if column is None else table.text(column)


def _summits(roles: Roles, peaks: Regions, first: int, asked: bool) -> Integers | None:
    """Each peak's summit, if a column gives them as positions or as offsets from the start."""
    table, lengths = roles.table, peaks.ends - peaks.starts
    if asked and (column := table.find("max_region")) is not None:
        roles.take("summit", column)
        _, starts, ends = _coordinates(table, [column])
        return (starts + ends) // 2
    whole = table.share(r"(-1|[0-9]+(\D[0-9]{3})*)(\.0*)?") == 1
    for column in table.find_all(_SUMMIT_PATTERN):
        if not whole[column] or table.counts_rows(column):
            continue
        values = np.nan_to_num(table.counts([column])[:, 0], nan=-1)
        if table.title_of(column) == "peak" and {*values} <= {0, 1} and roles.headed:
            continue
        unknown = values == -1
        readings = [values, values - first - peaks.starts]
        if "abs" in table.title_of(column):
            readings.reverse()
        fitting = [unknown | (each >= 0) & (each <= lengths) for each in readings]
        best = int(fitting[1].sum() > fitting[0].sum())
        if fitting[best].mean() < 0.5:
            continue
        if not fitting[best].all():
            raise table.error(
                int(fitting[best].argmin()),
                f"the summit in {table.title(column)} must lie within the peak, or be -1. "
                "Correct the line, or pass --width 0 to take whole peaks.",
            )
        if unknown.any():
            note(f"{table.name}: {unknown.sum():,} peak(s) have summit -1; used the midpoint.")
        roles.take("summit", column)
        return peaks.starts + np.where(unknown, lengths // 2, readings[best]).astype(np.int64)
    return None


def _refuse_genes(table: Table) -> None:
    """A gene annotation's rows lie within each other, and are never meant as peaks."""
    if table.matches(table.find_all("type|feature")[:1], "^(exon|CDS|mRNA|transcript)$").any():
        raise InputError(
            f"{table.name}: expected sequences or regions, but this looks like a GTF or GFF "
            "annotation of genes. Give it as --annotation, or to the promoters command."
        )
