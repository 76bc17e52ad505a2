"""Which of a table's columns are its ids, classes and measurements, and what is in them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifdask.errors import InputError, listing
from motifdask.formats.cells import NUMBER, Table, column_key
from motifdask.formats.reading import Reading
from motifdask.notes import note

SEQUENCE_NAMES = ("sequence", "seq", "sequences", "dna")
GENE_NAMES = (
    "gene_id", "gene", "genes", "ensembl_gene_id", "ensembl_id", "gene_stable_id", "fbgn", "id",
    "name", "gene_name", "gene_symbol", "symbol", "transcript_id", "entrez_id", "entrez", "id_ref",
)  # fmt: skip
ID_NAMES = ("id", "name", "sequence_id", "seq_id", "event_id", "peak_id", "peak", *GENE_NAMES)
LABEL_NAMES = ("label", "labels", "class", "bound", "target", "y", "category", "group", "tissue")
LOG_BASES = {"ln": np.e, "log2": 2.0, "log10": 10.0}
CHANGED, FILTERED = 0.05, 0.1
"""The adjusted p up to which a row has changed, and under which a whole table was filtered."""

_DESCRIPTIVE = (
    "chr|chrom|chromosome|seqnames|(chrom)?(start|end)|stop|pos|position|summit|strand|"
    "fold|split|length|len|width|gc|gccontent|"
    ".*(fold|gene|entrez|transcript|seq|sequence|peak|region|probe|oligo|spot|read|row|event|tax|"
    "sample|cell|barcode|element|variant|clone|construct|tile|target)id"
)
# As a word of its own: myeloid and lipid are no ids.
_ID_WORD = re.compile(r"((^|[\W_])[Ii]|[a-z0-9]I)[Dd]\W*$")
FOLD_CHANGE = r"(?!num).*(log2?(fc|foldchanges?|ratio))|lfc|fold|fc|foldchange"
ADJUSTED_P = r".*(padj(ust(ed)?)?|fdr|adj(usted)?p(val(ue)?)?|pval(ue)?s?adj|qval(ue)?)|fdrpvalue"
_NO_CLASS = {"NA", "NaN", "nan", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null"}
_YES = {"+", "true", "yes", "pos", "positive", "bound", "foreground"}
_NO = {"-", "false", "no", "neg", "negative", "unbound", "background"}


@dataclass
class Roles:
    """The columns that have been given a role so far, so that a note can account for them all."""

    table: Table
    reading: Reading
    headed: bool
    taken: dict[int, str] = field(default_factory=dict)

    def take(self, role: str, *columns: int) -> None:
        self.taken |= dict.fromkeys(columns, role)

    def free(self) -> list[int]:
        """The columns with no role yet. Row numbers can have none."""
        table = self.table
        return [j for j in range(table.width) if j not in self.taken and j not in table.row_numbers]

    def find(self, names: Sequence[str]) -> list[int]:
        """The free columns with these names, in the order of the names."""
        found = (self.table.find(name) for name in names)
        return [column for column in found if column is not None and column not in self.taken]

    def choose(self, role: str, usual: Iterable[int]) -> int | None:
        """The column that the role's option names, or else the first of the ``usual`` ones."""
        told = self.told(role)
        if told is None:
            spoken_for = {self.told(other) for other in ("id", "label", "sequence", "signal")}
            column = next((j for j in usual if self.table.title_of(j) not in spoken_for), None)
        elif told.lower() == "none":
            column = None
        else:
            column = self.table.named(told, "--signal" if role == "signal" else f"--{role}-column")
        if column is not None:
            self.taken.setdefault(column, role)
        return column

    def told(self, role: str) -> str | None:
        told = self.reading.signal if role == "signal" else getattr(self.reading, f"{role}_column")
        return None if told is None else str(told)

    def tell(self, dialect: str = "") -> None:
        """Note the columns that were used and those that were not, unless all is plain."""
        used: dict[str, list[str]] = {}
        for column, role in sorted(self.taken.items()):
            used.setdefault(role, []).append(self.called(column))
        unused = [self.called(column) for column in self.free()]
        if dialect or unused or {"label", "change"} & used.keys():
            said = "; ".join(f"{role}: {', '.join(names)}" for role, names in used.items())
            text = f"read as {dialect}; " * bool(dialect) + f"columns used for {said}"
            note(
                f"{self.table.name}: {text}." + f" Not used: {listing(unused, 20)}." * bool(unused)
            )

    def called(self, column: int) -> str:
        return (self.headed and self.table.title_of(column)) or f"column {column + 1}"


def carried_columns(roles: Roles, labelled: bool, of_regions: bool) -> dict[str, NDArray[Any]]:
    """``label``, ``change`` and ``signal`` where the table has them, and each other column.

    With ``labelled``, the caller will set the classes against each other, so a column that may hold
    them, or a measurement in their place, is never passed over.
    """
    table, columns = roles.table, class_columns(roles)
    if not columns and labelled and roles.told("label") is None:
        label = _unnamed_label(roles, of_regions)
        if label is not None:
            roles.take("label", label)
            columns["label"] = np.array(class_names(table, label), object)
    numeric = set(table.numeric_columns())
    measured = [j for j in possible_data(roles) if j in numeric and not of_regions]
    measured = [j for j in measured if len(table.columns[j].unique()) > 1]
    if "change" not in columns:
        alone = measured if len(measured) == 1 and not columns else []
        if (signal := roles.choose("signal", alone)) is not None:
            columns["signal"], measured = table.numbers(signal), [signal]
        elif roles.told("signal"):
            measured = []
    if labelled and measured and not {"label", "change"} & columns.keys():
        raise InputError(
            f"{table.name} has a measurement ({listing(map(roles.called, measured))}) and no "
            "classes, which is a question for the activity and train commands. To compare classes "
            "here, add a column of labels, such as 1 for the top rows and 0 for the bottom ones, "
            "or name one with --label-column. With --signal none, all rows are one class."
        )
    for column in range(table.width):
        role = roles.taken.get(column)
        if role in (None, "signal", "change", "summit") and column not in table.row_numbers:
            name = table.title_of(column) or f"column {column + 1}"
            if name in ("label", "signal", "change", "header") and role != name:
                name = f"{name} (column {column + 1})"
            columns.setdefault(name, table.values(column))
    return columns


def class_columns(roles: Roles) -> dict[str, NDArray[Any]]:
    """``label`` from a column of that name, or else ``change`` from a differential table."""
    table = roles.table
    usual = (column for column in roles.find(LABEL_NAMES) if not _is_continuous(table, column))
    if (label := roles.choose("label", usual if roles.headed else ())) is not None:
        return {"label": np.array(class_names(table, label), object)}
    return {} if roles.told("label") else _changes(roles)


def _changes(roles: Roles) -> dict[str, NDArray[Any]]:
    """Each row as up, down or unchanged, by its fold change and adjusted p."""
    table = roles.table
    numeric = set(table.numeric_columns())
    tests = [j for j in table.find_all(ADJUSTED_P) if j in numeric]
    tests = [j for j in tests if not (np.abs(table.numbers(j) - 0.5) > 0.5).any()]
    folds = [j for j in table.find_all(FOLD_CHANGE) if j in numeric]
    folds = [j for j in folds if "log" in table.title_of(j).lower()] or folds
    if not tests or (fold := roles.choose("signal", folds)) is None:
        return {}
    if len(tests) > 1 < len(folds) and roles.told("signal") is None:
        raise InputError(
            f"{table.name} has several comparisons ({listing(map(roles.called, folds))}). Name "
            "one fold change with --signal, or take all rows as one class with --signal none."
        )
    test = next((j for j in tests if j > fold), tests[-1])
    roles.take("change", fold, test)
    effect, p = table.numbers(fold), table.numbers(test)
    is_ratio = column_key(table.title_of(fold)) in ("fc", "foldchange") and not (effect < 0).any()
    changed = p <= (CHANGED if (p > FILTERED).any() else FILTERED)
    kinds = [np.isnan(p + effect), changed & (effect > is_ratio), changed & (effect < is_ratio)]
    change = np.select(kinds, ["", "up", "down"], "unchanged").astype(object)
    return {"change": change, "signal": effect}


def possible_data(roles: Roles) -> list[int]:
    """The free columns, without those whose names say that they only describe the row."""
    table = roles.table
    described = set(table.find_all(_DESCRIPTIVE))
    return [j for j in roles.free() if not (j in described or _ID_WORD.search(table.title_of(j)))]


def _is_continuous(table: Table, column: int) -> bool:
    """Numbers with fractions are measurements, unless they only spell a few classes."""
    values = table.column(column).unique()[:200].to_pylist()
    fractions = sum(bool(re.fullmatch(r"-?\d*[.,]\d*[1-9].*", value)) for value in values)
    return len(values) > 10 and 2 * fractions > len(values)


def _unnamed_label(roles: Roles, of_regions: bool) -> int | None:
    """The one column of 1 and 0, or else, among sequences, the one column with few values."""
    table = roles.table
    values: dict[int, set[str]] = {}
    if of_regions and not roles.headed and table.width > 5:
        return None
    named = [j for j, role in roles.taken.items() if role == "id" and not roles.told("id")]
    for column in possible_data(roles) + (named if of_regions else []):
        distinct = table.column(column).unique()
        if len(distinct) <= max(2, len(table) // 2):
            seen = {*distinct.to_pylist()} - _NO_CLASS - {""}
            values |= {column: seen} if len(seen) > 1 and not seen <= {*"+-.*"} else {}
    found = [column for column, seen in values.items() if None not in map(as_binary, seen)]
    if of_regions and found:
        raise InputError(
            f"{table.name}: {table.title(found[0])} may hold two classes. Say so with "
            f"--label-column {table.title_of(found[0]) if roles.headed else found[0] + 1}, or "
            "take all rows as one class with --label-column none."
        )
    if not of_regions and not found:
        found = [
            column
            for column, seen in values.items()
            if len(seen) < len(table)
            and not (all(re.fullmatch(NUMBER, value) for value in seen) and _are_amounts(seen))
        ]
        if len(found) > 1 and {*found} <= {*table.numeric_columns()}:  # Counts in several samples.
            return None
    if len(found) > 1:
        raise InputError(
            f"{table.name}: {table.title(found[0])} and {table.title(found[1])} could each hold "
            "the labels. Name the right one with --label-column, or pass --label-column none."
        )
    return found[0] if found else None


def _are_amounts(numbers: set[str]) -> bool:
    """Classes are numbered 0, 1, 2 and so on, and there are few of them."""
    return not {number.removesuffix(".0") for number in numbers} <= {*map(str, range(-1, 11))}


def as_binary(label: str) -> int | None:
    """1 or 0 for labels such as 1, -1, yes and negative; None for the name of a class."""
    if re.fullmatch(NUMBER, label):
        return {1.0: 1, 0.0: 0, -1.0: 0}.get(float(label.replace("\N{MINUS SIGN}", "-")))
    return 1 if label.lower() in _YES else 0 if label.lower() in _NO else None


def class_names(table: Table, column: int) -> list[str]:
    """A column of classes, empty for NA. "Liver" beside "liver" would silently split one in two."""
    names, spelled = table.text(column), {}
    seen: dict[str, str] = {}
    for given in dict.fromkeys(names):
        name = " ".join(unicodedata.normalize("NFC", given).split())
        spelled[given] = name = "" if name in _NO_CLASS else name
        key = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        if key and seen.setdefault(key, name) != name:
            raise table.error(
                names.index(given),
                f"{name!r} is nearly {seen[key]!r}. Spell them alike, or name them apart.",
            )
    return [spelled[name] for name in names]
