"""The HTML page. Text is escaped unless it is ``Markup``, so users' names stay text.

The module ``report.COMMAND`` gives a run's content as ``sections(run) -> Iterable[Section]``, and
may name its data with ``subject(run) -> str``. Every figure is SVG, which ``export`` converts.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from motifdask.runs.progress import printable
from motifdask.runs.run import Run

# Inputs that say how the data were read or judged, and are not what the run is about.
_ASIDES = {"known", "background", "genome", "annotation", "promoters", "samples", "labels"}
_TEMPLATES = Environment(
    loader=PackageLoader("motifdask.report"), autoescape=True, trim_blocks=True
)


@dataclass(frozen=True)
class Section:
    """A block is a paragraph of plain text, or ``Markup`` such as a ``table`` or a figure."""

    title: str
    blocks: Sequence[str]


def table(
    rows: pd.DataFrame | Sequence[Mapping[str, Any]], formats: Mapping[str, str] | None = None
) -> Markup:
    """Rows under their column names. ``formats`` maps a column to a format such as ``.1%``."""
    # As objects, since pandas' own string type would turn markup into plain text.
    frame = rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(rows, dtype=object)
    values = {name: frame[name].tolist() for name in frame}

    def cell(column: str, value: Any) -> str:
        if isinstance(value, str):
            return value
        if pd.isna(value):
            return ""
        usual = ".3g" if isinstance(value, float) else "," if type(value) is int else ""
        return format(value, (formats or {}).get(column, usual))

    columns = [
        (_breakable(str(name)), not any(isinstance(value, str) for value in own))
        for name, own in values.items()
    ]
    cells = zip(*([cell(name, one) for one in own] for name, own in values.items()), strict=True)
    return Markup(_TEMPLATES.get_template("table.html").render(columns=columns, rows=cells))


def _breakable(title: str) -> Markup:
    """A class's long name would otherwise take the room of the logos."""
    return Markup("<wbr>").join(re.split(r"(?<=[_.])", title) if " " in title else [title])


def p_value(p: float, log10_p: float | None = None) -> Markup:
    """To one digit. ``log10_p`` serves where p is too small for a float."""
    if log10_p is None and p <= 1e-300:
        return Markup("&lt;1e-300")
    log10_p = np.log10(p) if log10_p is None else log10_p
    exponent = int(np.floor(log10_p - np.log10(0.95)))  # From 9.5 on, the digit would be 10.
    text = f"{10**log10_p:.1g}" if exponent > -4 else f"{10 ** (log10_p - exponent):.0f}e{exponent}"
    return Markup('<span style="white-space:nowrap">{}</span>').format(text)


def heading(text: str) -> Markup:
    return Markup("<h3>{}</h3>").format(text)


def family_cell(family: str, members: str) -> Markup:
    return Markup("<b>{}</b><br><small>{}</small>").format(family, members)


def side_by_side(*blocks: Markup) -> Markup:
    return Markup('<div class="row">{}</div>').format(Markup("").join(blocks))


def render_page(
    title: str, summary: str, sections: Iterable[Section], notes: Sequence[str] = ()
) -> str:
    return _TEMPLATES.get_template("page.html").render(
        title=printable(title), summary=summary.splitlines(), notes=notes, sections=list(sections)
    )


def _pages_of(run: Run) -> ModuleType | None:
    """The command's module here. Without one, a report has the summary and the run's record."""
    name = f"motifdask.report.{run.command}"
    return import_module(name) if find_spec(name) else None


def sections_of(run: Run) -> Iterable[Section]:
    return pages.sections(run) if (pages := _pages_of(run)) else ()


def title_of(run: Run) -> str:
    subject = getattr(_pages_of(run), "subject", input_names)
    return ": ".join(filter(None, [subject(run), f"motifdask {run.command}"]))


def render_run(run: Run, sections: Sequence[Section] | None = None) -> str:
    """Give the ``sections`` if they have been drawn already."""
    drawn = sections_of(run) if sections is None else sections
    return render_page(title_of(run), run.summary, [*drawn, _about(run)], run.notes)


def input_names(run: Run) -> str:
    """The run's main inputs, without their folders and suffixes."""
    sources = [one["source"] for name, one in run.record["inputs"].items() if name not in _ASIDES]
    files = [source.rstrip("/").rpartition("/")[2] for source in sources if source != "(in memory)"]
    stems = [re.sub(r"(\.[a-zA-Z]\w*)?(\.(b?gz|bz2|xz|zst))?$", "", file)[:60] for file in files]
    return ", ".join(list(dict.fromkeys(filter(None, stems)))[:3])


def _about(run: Run) -> Section:
    settings = {name: entry["source"] for name, entry in run.record["inputs"].items()}
    settings |= {name: value for name, value in run.parameters.items() if value not in (None, [])}
    settings["results"] = ", ".join(run.record["outputs"])
    settings["motifdask"] = run.record["versions"]["motifdask"]
    rows = [{"setting": name, "value": printable(str(value))} for name, value in settings.items()]
    return Section("About this run", [table(rows)])
