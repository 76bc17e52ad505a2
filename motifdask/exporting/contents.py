"""Write all the files of one run's export, with a README that says what each is."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import pyarrow as pa

from motifdask.exporting.images import Figure, figures_of, image_file
from motifdask.exporting.motifs import MEME, known_motifs, own_motifs
from motifdask.exporting.names import file_names
from motifdask.exporting.sites import OTHER_CLASS, site_counts, write_sites
from motifdask.exporting.tables import MOST_CELLS, Sheet, array_sheets, stored_sheets
from motifdask.formats import spreadsheet
from motifdask.formats.motifs.meme import format_meme
from motifdask.notes import note
from motifdask.report.page import render_run, sections_of, title_of
from motifdask.report.study import render_study, study_sections
from motifdask.runs.folder import Folder
from motifdask.runs.progress import printable
from motifdask.runs.run import RECORD, REPORT, Run
from motifdask.runs.study import INDEX, Study

README = "README.txt"

Described = Iterator[tuple[str, str]]
"""Writes files as it is read, and yields each one's name and what it is."""


def write_run(run: Run, folder: Path, table_kind: str, figure_kind: str) -> None:
    """Fill the empty local ``folder``."""
    sections, has_hits = list(sections_of(run)), "hits" in run.tables
    sheets = chain(site_counts(run) if has_hits else (), stored_sheets(run), array_sheets(run))
    contents = [
        (REPORT, "The report. Open it in a browser."),
        *_motifs(run, folder, figure_kind),
        *_figures(figures_of(sections), folder, figure_kind),
    ]
    if has_hits:
        write_sites(run, folder / "sites")
        about = "Each motif's sites as BED6, counted from 0, with a score of -10 log10 p."
        if (folder / "sites" / OTHER_CLASS).exists():
            about += f"\n{OTHER_CLASS}/ has those of the class in which it is not enriched."
        contents.append(("sites/", about))
    elif "known" in run.tables:
        note("This run is of format 1, which stored no sites. Scan with it, and export the scan.")
    contents += _tables(list(sheets), folder, table_kind)
    _write(folder / REPORT, render_run(run, sections))
    _write(folder / README, _readme(title_of(run), run.summary, contents))


def write_study(study: Study, folder: Path, table_kind: str, figure_kind: str) -> None:
    """Each finished run lies where it does in the study, so the index's links still lead to it."""
    for entry in study.record["runs"]:
        if entry["status"] != "complete":
            note(f"{entry['path']} did not finish, and is left out.")
            continue
        own, source = folder / entry["path"], study.folder_of(entry)
        if source.exists(RECORD):
            write_run(study.open(entry), own, table_kind, figure_kind)
        else:
            _copy(source, entry["outputs"] or filter(source.exists, [REPORT]), own)
    sections, runs = list(study_sections(study)), pa.record_batch(study.runs)
    listed = Sheet("runs", "Each run, with its folder.", runs.shape, lambda: iter([runs]))
    contents = [
        (INDEX, "Links to every report. Each run's folder has a README of its own."),
        *_figures(figures_of(sections), folder, figure_kind),
        *_tables([listed], folder, table_kind),
    ]
    _write(folder / INDEX, render_study(study, sections))
    _write(folder / README, _readme(study.record["title"], study.summary, contents))


def _copy(source: Folder, names: Iterable[str], folder: Path) -> None:
    for name in names:
        _write(folder / name, source.read(name))


def _motifs(run: Run, folder: Path, kind: str) -> Described:
    groups = (
        (own_motifs(run), MEME, "logos", "that the run found or fitted"),
        (known_motifs(run), f"known_{MEME}", "logos/known", "that were given and stand out"),
    )
    for motifs, file, logos, which in groups:
        for one, name in zip(motifs, file_names(one.label for one in motifs), strict=True):
            _write(folder / logos / f"{name}.{kind}", image_file(str(one.logo()), kind))
        if motifs:
            _write(folder / file, format_meme(one.motif for one in motifs))
            yield f"{file}, {logos}/", f"The matrices and logos of the motifs {which}."


def _figures(figures: Iterable[Figure], folder: Path, kind: str) -> Described:
    for number, figure in enumerate(figures, 1):
        (name,) = file_names([f"{number:02} {figure.title[:40].lower()}"])
        _write(folder / f"figures/{name}.{kind}", image_file(figure.svg, kind))
        yield f"figures/{name}", figure.caption


def _tables(sheets: list[Sheet], folder: Path, kind: str) -> Described:
    for sheet, name in zip(sheets, file_names(one.name for one in sheets), strict=True):
        rows, columns = sheet.shape
        if sheet.is_matrix and rows * columns > MOST_CELLS:
            note(f"{name} is left out: {rows:,} by {columns:,} is over {MOST_CELLS:,} cells.")
            continue
        (folder / "tables").mkdir(parents=True, exist_ok=True)
        _write_table(sheet, folder / "tables", name, kind)
        yield f"tables/{name}", sheet.about


def _write_table(sheet: Sheet, folder: Path, name: str, kind: str) -> None:
    """In the format asked for, and in the other where that one would spoil the table."""
    rows, columns = sheet.shape
    fits = rows <= spreadsheet.MOST_ROWS and columns <= spreadsheet.MOST_COLUMNS

    def as_xlsx() -> bool:
        return fits and spreadsheet.write_xlsx(sheet.batches(), folder / f"{name}.xlsx", name)

    if kind == "xlsx" and as_xlsx():
        return
    fragile = spreadsheet.write_tsv(sheet.batches(), folder / f"{name}.tsv")
    if kind == "xlsx":
        excess = "its longest text" if fits else f"{rows:,} by {columns:,} cells"
        note(f"{name} is written as TSV, since no sheet holds {excess}.")
    elif fragile and as_xlsx():
        note(f"A spreadsheet would misread {fragile!r} in {name}.tsv; open {name}.xlsx there.")


def _readme(title: str, summary: str, contents: list[tuple[str, str]]) -> str:
    entries = (f"{name}\n{about}".replace("\n", "\n    ") for name, about in contents)
    return printable("\n\n".join([title, summary, *entries])) + "\n"


def _write(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(
        content.encode(errors="backslashreplace") if isinstance(content, str) else content
    )
