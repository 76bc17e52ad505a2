"""The report of ``activity``: heat maps with logos, then the motifs and their effects."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from markupsafe import Markup

from motifdask.arraytypes import Floats
from motifdask.core.logo import information_logo
from motifdask.errors import listing
from motifdask.kmers.significance import LEVEL
from motifdask.report.charts import heat_map
from motifdask.report.page import Section, family_cell, p_value, table
from motifdask.runs.activity_findings import main_table, most_variable
from motifdask.runs.findings import Matrices, read_matrices
from motifdask.runs.run import Run

_ROWS, _LISTED = 30, 40


def sections(run: Run) -> Iterator[Section]:
    matrices = read_matrices(run)
    if (rows := main_table(run)) is None:
        yield _many_signals(run, matrices)
    elif not rows["independent"].any():
        yield Section("Known motifs", ["No known motif goes with the signal beyond chance."])
    else:
        grouped, bins = "groups" in run.tables, run.table("bins")
        kind = "group" if grouped else "signal"
        if rows["signal"].nunique() > 1:
            yield _across(rows, kind, matrices)
        if len(bins) and not grouped:
            yield _along(rows, bins, matrices)
        yield _independent(rows, kind, matrices)
    if len(built := run.table("motifs")):
        yield _built(built, matrices)


def _leading(rows: pd.DataFrame) -> pd.DataFrame:
    """A motif for each family: every signal's best rise first, then their second, and so on."""
    found = rows[rows["independent"]].assign(size=lambda own: -own["z"].abs())
    turn = found.groupby(["signal", found["z"] > 0]).cumcount() + 2 * (found["z"] < 0)
    first = found.assign(turn=turn).sort_values(["turn", "size"], kind="stable")
    families = first["family"].drop_duplicates().head(_ROWS)
    strongest = found.sort_values("size", kind="stable").drop_duplicates("family")
    return strongest[strongest["family"].isin(families)]


def _across(rows: pd.DataFrame, kind: str, matrices: Matrices) -> Section:
    leading, signals = _leading(rows).set_index("motif_id"), rows["signal"].unique()
    own = rows[rows["motif_id"].isin(leading.index)]
    z, q = (own.pivot(index="motif_id", columns="signal", values=one)[signals] for one in "zq")
    caption = (
        f"Red: sequences with the motif are higher in that {kind}; blue: lower. A dot marks a "
        f"false discovery rate of {LEVEL:.0%} or less. Each row is a family's strongest "
        "independent motif."
    )
    drawn = _by_peak(z, q <= LEVEL, leading["family"], matrices, caption)
    return Section(f"Motifs by {kind}", [drawn])


def _many_signals(run: Run, matrices: Matrices) -> Section:
    leading = most_variable(run).head(_ROWS).set_index("motif_id")
    if leading.empty:
        return Section("Motifs by sample", ["No motif varies among the samples beyond chance."])
    z = run.dataset("activity")["z"].sel(motif=leading.index.tolist()).to_pandas()
    z = z.iloc[:, np.lexsort([-z.max().to_numpy(), z.to_numpy().argmax(axis=0)])]
    caption = (
        "Each family's most variable motif. Red: sequences with it are higher in that sample; "
        "blue: lower. Samples are ordered by their strongest motif. activity.zarr has all the "
        "numbers; give --samples to test groups."
    )
    drawn = _by_peak(z, None, leading["family"], matrices, caption)
    return Section("Motifs by sample", [drawn])


def _by_peak(
    z: pd.DataFrame,
    marked: pd.DataFrame | None,
    families: pd.Series,
    matrices: Matrices,
    caption: str,
) -> Markup:
    order = z.index[np.lexsort([-z.max(axis=1).to_numpy(), z.to_numpy().argmax(axis=1)])]
    marked = None if marked is None else marked.loc[order]
    return _heat_map(z.loc[order], families[order], matrices, "z", caption, marked)


def _along(rows: pd.DataFrame, bins: pd.DataFrame, matrices: Matrices) -> Section:
    blocks = []
    for signal, own in rows[rows["independent"]].groupby("signal", sort=False):
        shown = own.head(_ROWS).sort_values("z", ascending=False).set_index("motif_id")
        cells = bins[bins["signal"] == signal]
        values = cells.pivot(index="motif_id", columns="bin", values="enrichment").loc[shown.index]
        ranges = cells.drop_duplicates("bin")
        values.columns = map("{:.2f} to {:.2f}".format, ranges["low"], ranges["high"])
        caption = (
            f"{signal}, in bins from its lowest values to its highest. Red: the motif is commoner "
            "there than in sequences of like composition; blue: rarer."
        )
        blocks.append(_heat_map(values, shown["family"], matrices, "log2 enrichment", caption))
    return Section("Motifs along the signal", blocks)


def _heat_map(
    values: pd.DataFrame,
    labels: pd.Series,
    matrices: Matrices,
    scale: str,
    caption: str,
    marked: pd.DataFrame | None = None,
) -> Markup:
    """Rows of known motifs, each with its name and logo."""
    logos = [matrices[True, motif] for motif in values.index]
    reach = max(float(np.quantile(np.abs(values.to_numpy()), 0.99)), 0.1)
    named = values.set_axis(labels.tolist())
    return heat_map(named, scale, caption, marked=marked, logos=logos, reach=reach)


def _independent(rows: pd.DataFrame, kind: str, matrices: Matrices) -> Section:
    found, several = rows[rows["independent"]], rows["signal"].nunique() > 1
    shown = found.groupby("signal", sort=False).head(max(1, _LISTED // found["signal"].nunique()))
    followers = rows.dropna(subset="explained_by").groupby(["signal", "explained_by"])["family"]
    followed, listed = followers.unique(), []
    for one in shown.itertuples():
        others = [x for x in followed.get((one.signal, one.motif_id), ()) if x != one.family]
        listed.append(
            ({kind: one.signal} if several else {})
            | {"motif": _logo(matrices[True, one.motif_id], one.motif_id)}
            | {"family": family_cell(one.family, f"{one.name} {one.motif_id}")}
            | {"effect": Markup("{:+.2g}&nbsp;±&nbsp;{:.2g}").format(one.effect, one.se)}
            | {"z": f"{one.z:+.1f}", "q": p_value(one.q)}
            | {"passengers": Markup("<small>{}</small>").format(listing(others, 3))}
        )
    about = (
        f"Each of these still explains its {kind} beside the others; its passengers are families "
        "that pass too, but add nothing to it. The effect, with its standard error, is what a full "
        "site adds among sequences of like composition. A motif names a family and not a factor: "
        "look for the members that your cells express."
    )
    file = "groups" if kind == "group" else "activity"
    rest = f"These are {len(shown)} of {len(found):,}. " * (len(shown) < len(found))
    rest += f"{file}.parquet has every motif, and motifdask export gives tables and figures."
    return Section("Independent motifs", [about, table(listed), rest])


def _built(built: pd.DataFrame, matrices: Matrices) -> Section:
    listed = [
        {
            "": one.motif_id,
            "goes with": f"{'high' if one.direction == 'up' else 'low'} {one.signal}",
        }
        | {"motif": _logo(matrices[False, one.motif_id], one.consensus)}
        | {"resembles": "" if pd.isna(one.match_id) else family_cell(one.family, one.match_name)}
        | {"highest rows": f"{one.share_high:.1%}", "lowest rows": f"{one.share_low:.1%}"}
        | {"p": p_value(one.p, one.log10_p)}
        for one in built.itertuples()
    ]
    about = (
        "These were found without known motifs, by setting the highest rows against the lowest "
        "once composition was taken out. The percentages are sequences with a site, and p is "
        "corrected for the search. The matrices are in motifs.meme."
    )
    return Section("Motifs built from the data", [about, table(listed)])


def _logo(matrix: Floats, label: str) -> Markup:
    logo = information_logo(matrix, label, height=34)
    return Markup('<div style="max-width:{}em;min-width:9em">{}</div>').format(
        2 + len(matrix), logo
    )
