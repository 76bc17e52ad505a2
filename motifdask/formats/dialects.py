"""The one table of the ways in which tools write regions, and how a table is matched to it."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from motifdask.errors import InputError, listing
from motifdask.formats.cells import JUDGED_COLUMNS, JUDGED_ROWS, NUMBER, PLACE, Table, column_key
from motifdask.formats.reading import Reading


@dataclass(frozen=True)
class Dialect:
    """``first`` is the number that it gives a chromosome's first base.

    It is known by a ``header``, which has a name like each of these patterns, or, in a file
    without one, by a ``layout``: the role of each leading column, all of which must fit.
    """

    name: str
    first: int
    header: tuple[str, ...] = ()
    layout: str = ""


_BED6 = "chrom start end name score strand"
_MEASURES = "signalValue pValue qValue"
# The first that fits is taken.
DIALECTS = (
    Dialect("MACS xls", 1, ("abs_summit",), "chrom start end length abs_summit"),
    Dialect("HOMER peaks", 1, (r"Peak ?ID\b.*|name\W+cmd\b.*", "chr"), "id chrom start end strand"),
    Dialect("SAF", 1, ("Gene ?ID", "Chr", "Start", "End", "Strand")),
    Dialect("GRanges", 1, ("seqnames1?",), "chrom start end length"),
    Dialect("DiffBind's report", 1, ("Conc", "Fold", "FDR")),
    Dialect("BioMart", 1, (r"Chromosome.scaffold.name|chromosome.name",)),
    Dialect("GFF", 1, ("seqid|seqname", "source", "type|feature"),
            "chrom source type start end score strand phase attributes"),
    Dialect("BEDPE", 0, layout="chrom start end chrom2 start2 end2"),
    Dialect("SEACR", 0, layout="chrom start end total_signal max_signal max_region"),
    Dialect("IDR's broad peaks", 0, layout=f"{_BED6} {_MEASURES} localIDR globalIDR rep1_start"),
    Dialect("narrowPeak", 0, layout=f"{_BED6} {_MEASURES} peak"),
    Dialect("genePred", 0, layout="transcript chrom strand start end"),
    Dialect("refFlat", 0, layout="gene_name transcript chrom strand start end"),
    Dialect("BED", 0, layout=_BED6),
    Dialect("BED", 0, layout="chrom start end value strand"),
    Dialect("BED", 0, layout="chrom start end strand"),
    Dialect("BED", 0, layout="chrom start end name"),
    Dialect("BED", 0, layout="chrom start end"),
)  # fmt: skip
NAMED = Dialect("a table of regions", 0)
PLACES = Dialect("names of regions", 0)

# The names of coordinates in a header, as ``column_key`` spells them, by preference.
_CHROM = "chrom|chr|chromosome|seqnames?|seqid|contig|scaffold|chromosome(scaffold)?name"
_START = "(chrom|tx)?start|begin|start(pos|position|bp)"
_END = "(chrom|tx)?end|stop|end(pos|position|bp)"
_COORDINATES = (
    (_CHROM, _START, _END),
    *((_CHROM, f"{of}start(bp)?", f"{of}end(bp)?") for of in ("transcript", "gene")),
    ("(chr|chrom|seqnames)1", "x1|start1", "x2|end1"),
    (f".*({_CHROM})|genoname", ".*start(bp)?", ".*(end|stop)(bp)?"),
)
_SECOND_ANCHOR = ("(chr|chrom|seqnames)2", "y1|start2", "y2|end2")
HEADER_NAMES = ("chrom", "chr", "chromosome", "seqnames", "start", "chromStart", "end", "chromEnd")

STRANDS = {"+", "-", "\N{MINUS SIGN}", ".", "*", "?", ""}


@dataclass(frozen=True)
class Match:
    """``anchors`` are the columns of chromosome, start and end, or the one of ``chr1:5-9``.

    ``names`` are those of the header, or else those that the dialect gives by position.
    """

    dialect: Dialect
    names: list[str]
    anchors: list[list[int]]


def match_dialect(table: Table, reading: Reading) -> Match | None:
    """Where a table's regions are: by the options, else by the header, else by the layout."""
    if reading.region_columns is not None:
        return _as_told(table, reading.region_columns)
    if table.header is not None and (anchor := _named_anchor(table)):
        second = [table.find_all(pattern)[:1] for pattern in _SECOND_ANCHOR]
        pair = [[column for (column,) in second]] if all(second) else []
        return Match(_by_header(table.header), table.header, [anchor, *pair])
    places = [column for column, share in enumerate(table.share(PLACE)) if share > 0.5]
    if not (places and table.header) and (found := _by_layout(table, reading)):
        if table.header is None:
            return found
        _check_position(table, found.anchors[0])
        return Match(found.dialect, table.header, found.anchors[:1])
    if not places:
        return None
    if _differ(table, places):
        raise _ambiguous(table, f"{listing(map(table.title, places))} could each name the regions")
    return Match(PLACES, table.header or [""] * table.width, [places[:1]])


def _differ(table: Table, columns: list[int]) -> bool:
    return len({tuple(table.text(column, JUDGED_ROWS)) for column in columns}) > 1


def _ambiguous(table: Table, cause: str) -> InputError:
    return InputError(
        f"{table.name}, line {table.lines[0]}: {cause}. Name or number the columns with "
        "--region-columns CHROM,START,END, and add --starts-from 1 if the starts count from 1."
    )


def _as_told(table: Table, told: object) -> Match:
    names = told.split(",") if isinstance(told, str) else list(told)  # type: ignore[call-overload]
    if len(names) not in (1, 3):
        raise InputError("--region-columns takes CHROM,START,END, or one column of chr1:100-200.")
    anchor = [table.named(name, "--region-columns") for name in names]
    if table.header is not None:
        return Match(_by_header(table.header), table.header, [anchor])
    same = (found for found in _layouts(table) if found.anchors == [anchor])
    return next(same, Match(NAMED, [""] * table.width, [anchor]))


def _by_header(header: list[str]) -> Dialect:
    def has(pattern: str) -> bool:
        return any(re.fullmatch(pattern, name.lstrip("#"), re.IGNORECASE) for name in header)

    return next((each for each in DIALECTS if each.header and all(map(has, each.header))), NAMED)


def _named_anchor(table: Table) -> list[int] | None:
    for patterns in _COORDINATES:
        found = [table.find_all(pattern) for pattern in patterns]
        if not all(found):
            continue
        for columns in found:
            if _differ(table, columns):
                raise _ambiguous(table, f"{listing(map(table.title, columns))} have one role")
        return [columns[0] for columns in found]
    return None


def _check_position(table: Table, anchor: list[int]) -> None:
    """Under a header of unknown names, position counts only where nothing speaks against it."""
    starts = _numbers(table.text(anchor[1], JUDGED_ROWS))
    for column in range(min(table.width, JUDGED_COLUMNS)):
        key, cells = column_key(table.title_of(column)), table.text(column, JUDGED_ROWS)
        misplaced = any(
            re.fullmatch(pattern, key) and column != place
            for pattern, place in zip(_COORDINATES[0], anchor, strict=True)
        )
        rival = column not in anchor and all(map(float.__le__, starts, _numbers(cells)))
        if misplaced or rival or anchor[0] in table.row_numbers:
            raise _ambiguous(table, "the header does not say which columns hold the regions")


def _by_layout(table: Table, reading: Reading) -> Match | None:
    if not (fitting := _layouts(table)):
        return None
    first = fitting[0]
    if table.header is not None and first.dialect.first:
        raise _ambiguous(table, "the header does not say which columns hold the regions")
    for other in fitting:
        if other.anchors[0] != first.anchors[0]:
            raise _ambiguous(table, f"this reads as {first.dialect.name} and {other.dialect.name}")
    numbered = first.names[0] == "id" and table.counts_rows(0)
    if numbered and reading.starts_from is None:
        raise table.error(
            0,
            "these could be HOMER's peaks, whose starts count from 1, or BED after a column of "
            "row numbers. Say which with --starts-from 1 or --starts-from 0.",
        )
    return first


def _layouts(table: Table) -> list[Match]:
    """The layouts that fit, as the table is or after a column of row numbers or UCSC's bins."""
    width = min(table.width, JUDGED_COLUMNS)
    columns = [table.text(column, JUDGED_ROWS) for column in range(width)]
    found: list[Match] = []
    for skipped in (0, 1):
        if skipped and not all(map(str.isdecimal, columns[0])):
            break
        if skipped and found and not table.counts_rows(0):
            break
        for dialect in DIALECTS:
            roles = dialect.layout.split()
            cells = dict(zip(roles, columns[skipped:], strict=False))
            if 0 < len(roles) == len(cells) and _fits(cells, dialect):
                names = ([""] * skipped + roles + [""] * table.width)[: table.width]
                anchors = [
                    [names.index(role + suffix) for role in ("chrom", "start", "end")]
                    for suffix in ("", "2")
                    if "chrom" + suffix in names
                ]
                found.append(Match(dialect, names, anchors))
    return found


def _numbers(cells: list[str]) -> list[float]:
    """Enough of a reading to judge a layout by; NaN for what is no coordinate."""

    def number(cell: str) -> float:
        plain = re.sub(r"[,' \xa0\u202f]|\.(?=\d{3}\b)", "", cell)
        return float(plain) if re.fullmatch(NUMBER, plain) and plain.isascii() else np.nan

    return [float(cell) if cell.isdecimal() else number(cell) for cell in cells]


def _fits(cells: dict[str, list[str]], dialect: Dialect) -> bool:
    """Whether columns can have these roles. A few bad coordinates are for the reader to name."""
    rows = len(cells["start"])
    if not all(2 * np.isfinite(_numbers(cells[role])).sum() > rows for role in ("start", "end")):
        return False
    starts, ends = _numbers(cells["start"]), _numbers(cells["end"])
    if dialect.name != "BED" and 2 * sum(map(float.__le__, starts, ends)) <= rows:
        return False

    def each(role: str, test: Callable[[float, float, float], bool]) -> bool:
        return all(map(test, _numbers(cells[role]), starts, ends))

    def like(role: str, pattern: str) -> bool:
        return all(re.fullmatch(pattern, cell) for cell in cells[role])

    def measured() -> bool:  # Whole numbers from 0 up are read counts, or BED12's own columns.
        whole = r"[0-9]+(\.0|(,[0-9]{3})+|,[0-9]+,[0-9]+)?"
        measures = [cell for role in _MEASURES.split() for cell in cells[role]]
        numbers = [cell for cell in measures if re.fullmatch(NUMBER, cell.replace(",", ""))]
        return 2 * len(numbers) > len(measures) and not all(re.fullmatch(whole, n) for n in numbers)

    numbered = {"1", "-1", "+1"} if "score" in cells or "id" in cells else set()
    numbered |= {"0"} if "id" in cells else set()
    tests: dict[str, Callable[[], bool]] = {
        "strand": lambda: (
            {*cells["strand"]} <= STRANDS | numbered
            and (dialect.layout.startswith(_BED6) or not {*cells["strand"]} <= {""})
        ),
        "id": lambda: not like("id", "[0-9]+") or len({*cells["id"]}) == rows,
        "name": lambda: "score" in cells or not like("name", NUMBER) or like("name", "[0-9]+"),
        "gene_name": lambda: not like("gene_name", "[0-9]+"),
        "value": lambda: like("value", NUMBER),
        "phase": lambda: like("phase", "[.012]"),
        "length": lambda: each("length", lambda length, start, end: length == end - start + 1),
        "abs_summit": lambda: each("abs_summit", lambda at, start, end: start <= at <= end),
        "rep1_start": lambda: each("rep1_start", lambda at, start, end: start <= at <= end)
        and measured(),
        "peak": lambda: like("peak", r"(-1|[0-9][0-9,]*)(\.0)?")
        and each("peak", lambda offset, start, end: offset <= end - start)
        and measured(),
        "max_region": lambda: like("max_region", PLACE),
        "chrom2": lambda: 2 * sum(name in cells["chrom"] for name in cells["chrom2"]) > rows
        or like("chrom2", r"(?i)chr[0-9XYM]+"),
        "end2": lambda: all(map(float.__le__, _numbers(cells["start2"]), _numbers(cells["end2"])))
        and like("end2", "[0-9,]+"),
    }  # fmt: skip
    return all(tests[role]() for role in cells if role in tests)
