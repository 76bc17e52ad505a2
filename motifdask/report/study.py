"""A study's index page: a link to each report, and what its runs have in common."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import Any
from urllib.parse import quote

import pandas as pd
from markupsafe import Markup

from motifdask.core.logo import information_logo
from motifdask.core.motif import Motif
from motifdask.core.motif_set import MotifSet
from motifdask.kmers.significance import LEVEL
from motifdask.report.motifs import family_heat_map
from motifdask.report.page import Section, render_page, table
from motifdask.runs.findings import read_matrices
from motifdask.runs.run import REPORT
from motifdask.runs.study import Entry, Study, label_of
from motifdask.runs.study_findings import (
    BEST,
    discovered_motifs,
    enriched,
    families_by_data_set,
    runs_with,
)

_ROWS_SHOWN = 30


def render_study(study: Study, sections: Sequence[Section] | None = None) -> str:
    """Give the ``sections`` if they have been drawn already."""
    summary = study.summary.partition("\n\n")[0]
    return render_page(study.record["title"], summary, sections or study_sections(study))


def study_sections(study: Study) -> Iterator[Section]:
    entries = study.record["runs"]
    if study.failures:
        rows = [{"run": label_of(entry), "cause": entry["error"]} for entry in study.failures]
        yield Section("Runs that did not finish", [table(rows)])
    searches = {entry["path"]: entry for entry in runs_with(study, "motifs")}
    if len(families := families_by_data_set(study)) and families["data_set"].nunique() > 1:
        matrices = cache(lambda path: read_matrices(study.open(searches[path], "matrices")))
        drawn = family_heat_map(families, "data_set", lambda r: matrices(r.path)[True, r.motif_id])
        yield Section("Families by data set", [drawn])
    motifs = discovered_motifs(study)
    if motifs:
        motifs = motifs[motifs.table.sort_values(["rank", "log10_p"], kind="stable").index]
    paths = motifs.facts.get("path", [])
    logos = {path: _logo(motifs[paths.index(path)]) if path in paths else "" for path in searches}
    done = [entry for entry in entries if entry["status"] == "complete"]
    for step, group in groupby(done, lambda entry: entry["step"]):
        yield Section(step, [table([_row(entry, logos.get(entry["path"])) for entry in group])])
    if len(searches) > 1 or any(entry["command"] == "tissues" for entry in searches.values()):
        yield _shared_motifs(motifs, searches)
        yield _shared_findings("Words", "kmer", "fwer", enriched(study, "kmers"), searches)
        yield _shared_findings("Known motifs", "family", "q", enriched(study, "known"), searches)
    if study.record["credits"]:
        yield Section("Data", study.record["credits"])


def _link(entry: Entry, text: str) -> Markup:
    """To the step's report, or to its file if that is all that it wrote."""
    outputs = entry["outputs"]
    is_file = len(outputs) == 1 and not outputs[0].endswith((".parquet", ".zarr"))
    page = outputs[0] if is_file else REPORT
    return Markup('<a href="{}">{}</a>').format(quote(f"{entry['path']}/{page}"), text)


def _row(entry: Entry, logo: str | None) -> dict[str, str]:
    row: dict[str, str] = {
        "run": _link(entry, entry["dataset"] or entry["command"]),
        "result": Markup("<br>").join(entry["summary"].splitlines()[:2]),
    }
    return row if logo is None else row | {"strongest motif": logo}


def _logo(motif: Motif) -> Markup:
    return Markup('<div style="width:18rem">{}</div>').format(
        information_logo(motif.counts, height=40)
    )


def _shared_motifs(motifs: MotifSet, searches: dict[str, Entry]) -> Section:
    rows = [
        {"motif": _logo(motifs[found.index[0]]), "family": family} | _where(found, searches)
        for family, found in motifs.table.groupby("family", sort=False)
    ]
    about = (
        "Discovered motifs by family, each with its strongest. Those that match no known motif go "
        "by their consensus. Each tissue or class of a run counts on its own."
    )
    return _shared("Motifs", about, rows)


def _shared_findings(
    kind: str, column: str, rate: str, findings: pd.DataFrame, searches: dict[str, Entry]
) -> Section:
    rows = [
        {column: name} | _where(found, searches)
        for name, found in findings[findings.duplicated("name", False)].groupby("name", sort=False)
    ]
    about = (
        f"Up to {BEST} of the best from each run, tissue or class, all enriched with "
        f"{rate} at most {LEVEL}."
    )
    return _shared(kind, about, rows)


def _where(found: pd.DataFrame, searches: dict[str, Entry]) -> dict[str, int | Markup]:
    """A link to each run, labelled with the contrast and the class in which it found the thing."""
    links = set()
    for row in found.to_dict("records"):
        entry = searches[row["path"]]
        contrast = "" if row["contrast"] == "positive" else f" {row['contrast']}"
        side = " (second class)" if row.get("enriched_in") == "negative" else ""
        links.add(_link(entry, label_of(entry) + contrast + side))
    return {"runs": len(links), "found in": Markup(", ").join(sorted(links))}


def _shared(kind: str, about: str, rows: list[dict[str, Any]]) -> Section:
    shared = sorted((row for row in rows if row["runs"] > 1), key=lambda row: -row["runs"])
    found = table(shared[:_ROWS_SHOWN]) if shared else "None was found twice."
    if len(shared) > _ROWS_SHOWN:
        about += f" These are the {_ROWS_SHOWN} most widespread of {len(shared):,}."
    return Section(f"{kind} that runs share", [about, found])
