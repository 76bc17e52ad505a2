"""The ``jaspar:`` names, served from the SQLite files that pyjaspar installs."""

import difflib
import re
import sqlite3
from collections import Counter, defaultdict
from contextlib import closing
from functools import cache
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from motifdask.core.motif import Motif
from motifdask.core.motif_set import MotifSet
from motifdask.errors import InputError
from motifdask.notes import note

_NAME = re.compile(r"jaspar(\d{4})?:(.*)", re.IGNORECASE)
_FACTS = ("taxon", "tf_class", "tf_family")


class _Entry(NamedTuple):
    key: int
    base_id: str
    version: int
    name: str
    taxon: str
    tf_class: str
    tf_family: str

    @property
    def id(self) -> str:
        return f"{self.base_id}.{self.version}"


def is_jaspar_name(source: object) -> bool:
    return isinstance(source, str) and _NAME.match(source.strip()) is not None


def read_jaspar(source: str) -> MotifSet:
    """CORE matrices by ``all``, taxonomic group, id or factor name; commas join several.

    An id with a version gives that version. Everything else gives the newest of each matrix.
    """
    year, wanted = _NAME.findall(source.strip())[0]
    path = _release(year)
    entries = _entries(path)
    chosen = dict.fromkeys(
        entry for term in wanted.split(",") for entry in _select(term.strip(), entries, path.stem)
    )
    with _connect(path) as database:
        motifs = [_fetch(database, entry) for entry in chosen]
    noun = "matrix" if len(motifs) == 1 else "matrices"
    note(f"{source}: {len(motifs):,} {noun} from {path.stem} CORE.")
    return MotifSet(motifs, {name: [getattr(entry, name) for entry in chosen] for name in _FACTS})


@cache
def factor_classes() -> dict[str, str]:
    """JASPAR's "class: family" by matrix id, and by name in capitals where that has one class."""
    entries = _entries(_release(""))
    classes = Counter(name for name, _ in {(one.name.upper(), one.tf_class) for one in entries})
    return {
        key: f"{entry.tf_class}: {entry.tf_family}"
        for entry in entries
        for key in (entry.id, entry.name.upper())
        if classes[key] <= 1
    }


def _connect(path: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable=1", uri=True))


@cache
def _entries(path: Path) -> list[_Entry]:
    tags: defaultdict[tuple[int, str], list[str]] = defaultdict(list)
    with _connect(path) as database:
        for key, tag, value in database.execute(
            "SELECT ID, TAG, trim(VAL) FROM MATRIX_ANNOTATION "
            "WHERE TAG IN ('tax_group', 'class', 'family') AND VAL != ''"
        ):
            tags[key, tag].append(value.lower() if tag == "tax_group" else value)
        rows = database.execute(
            "SELECT ID, BASE_ID, VERSION, NAME FROM MATRIX WHERE COLLECTION = 'CORE' "
            "ORDER BY BASE_ID, VERSION"
        )
        return [
            _Entry(
                *row, *["::".join(tags[row[0], tag]) for tag in ("tax_group", "class", "family")]
            )
            for row in rows
        ]


def _release(year: str) -> Path:
    # Importing pyjaspar would load Biopython, which takes longer than reading every matrix.
    package = find_spec("pyjaspar")
    if package is None or package.origin is None:
        raise InputError("jaspar: names need the pyjaspar package; install it.")
    files = sorted(Path(package.origin).with_name("data").glob("JASPAR*.sqlite"))
    years = {path.stem.removeprefix("JASPAR"): path for path in files}
    if year and year not in years:
        raise InputError(f"There is no JASPAR release {year}; choose from {', '.join(years)}.")
    return years[year or max(years)]


def _select(term: str, entries: list[_Entry], release: str) -> list[_Entry]:
    key = term.lower()
    newest = {entry.base_id: entry for entry in entries}.values()
    found = [entry for entry in entries if entry.id.lower() == key] or [
        entry
        for entry in newest
        if key in ("all", entry.taxon, entry.base_id.lower(), entry.name.lower())
    ]
    if found:
        return found
    known = {name.lower(): name for entry in entries for name in (entry.id, entry.name)}
    known |= {entry.taxon: entry.taxon for entry in entries}
    close = [known[name] for name in difflib.get_close_matches(key, known)]
    hint = f" Did you mean {' or '.join(close)}?" if close else ""
    raise InputError(
        f"{release} CORE has no {term!r}.{hint} Give all, a group such as vertebrates, "
        "an id such as MA0139.2 or a factor such as CTCF."
    )


def _fetch(database: sqlite3.Connection, entry: _Entry) -> Motif:
    cells = database.execute(
        'SELECT val FROM MATRIX_DATA WHERE ID = ? ORDER BY "row", col', (entry.key,)
    )
    counts = np.fromiter(chain.from_iterable(cells), np.float64)
    return Motif(entry.id, entry.name, counts.reshape(4, -1).T)
