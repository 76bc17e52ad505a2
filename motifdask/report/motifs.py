"""The report's sections on discovered and known motifs."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup, escape

from motifdask.arraytypes import Floats
from motifdask.core.logo import information_logo
from motifdask.errors import listing
from motifdask.kmers.significance import LEVEL
from motifdask.report.charts import MOST_LABELLED, Series, chart, heat_map
from motifdask.report.figures import BLUE, COLOURS, GREY, ORANGE
from motifdask.report.page import Section, family_cell, heading, p_value, table
from motifdask.report.pairs import pair_section
from motifdask.runs.class_names import class_names
from motifdask.runs.findings import Matrices, enriched_known, leading_families, read_matrices
from motifdask.runs.run import Run

_NAMES = 3
_FAMILIES = 8
_HEAT_FAMILIES = 32
_ODDS = "odds ratio"


def motif_sections(run: Run, contrast: str, lengths: pd.Series) -> Iterator[Section]:
    def rows_of(name: str) -> pd.DataFrame:
        return run.table(name, filters=[("contrast", "==", contrast)])

    matrices, classes = read_matrices(run), class_names(run, contrast)
    if run.parameters["max_motifs"]:
        short, usual, long = np.quantile(lengths, [0.1, 0.5, 0.9])
        length = int(usual) if long <= 1.1 * short else None
        tables = rows_of("motifs"), rows_of("matches"), rows_of("positions")
        yield _discovered(*tables, matrices, classes, length)
    if len(known := rows_of("known")):
        supplied = run.details.get("controls", {}).get(contrast) == "given"
        yield _known(known, matrices, classes, supplied)
    if pairs := pair_section(run, contrast, classes):
        yield pairs


def family_heat_map(
    enrichment: pd.DataFrame, by: str, matrix_of: Callable[[Any], Floats]
) -> Markup:
    """Rows of ``family_enrichment`` against each value of ``by``. ``matrix_of`` takes one row."""
    leaders = leading_families(enrichment, by, _HEAT_FAMILIES)
    values, passed = (
        enrichment.pivot_table(column, "family", by, "first", dropna=False).loc[leaders["family"]]
        for column in ("log2_odds", "passed")
    )
    caption = (
        "The most enriched families of known motifs, each by its strongest member. "
        f"A dot marks a false discovery rate of {LEVEL:.0%} or less."
    )
    if values.shape[1] > MOST_LABELLED:
        return heat_map(values.T, "log2 odds ratio", caption, marked=passed.T)
    logos = list(map(matrix_of, leaders.itertuples()))
    return heat_map(values, "log2 odds ratio", caption, marked=passed, logos=logos)


def _discovered(
    motifs: pd.DataFrame,
    matches: pd.DataFrame,
    positions: pd.DataFrame,
    matrices: Matrices,
    classes: list[str],
    length: int | None,
) -> Section:
    """``length`` is that of the sequences, if most are of about one length."""
    if motifs.empty:
        return Section("Motifs", ["No motif sets the classes apart beyond chance."])
    blocks: list[str] = [
        "Under each motif is the known one that it most resembles, if the match is significant; "
        "factors of one family cannot be told apart by their motifs. The percentages are "
        "sequences with a site, and the odds ratio compares sequences of like composition. The p "
        "is corrected for the whole search. Position shows the sites along the sequence, with "
        f"{classes[0]} in blue and {classes[1]} in orange. In peaks, a motif that is bound "
        "directly is central: its sites pile up in the window given, with that p. The matrices "
        "are in motifs.meme."
    ]
    ends = (f"-{length / 2:.0f}", f"+{length / 2:.0f} bp") if length else ("start", "end")
    for side, own in motifs.groupby("enriched_in", sort=False):
        step = 1 if side == "positive" else -1
        rows = [
            {"": motif.motif_id}
            | _with_match(motif, matches[matches["motif_id"] == motif.motif_id], matrices)
            | _shares(motif, classes, step)
            | {
                "p": p_value(motif.p, motif.log10_p),
                "position": _profile(positions[positions["motif_id"] == motif.motif_id], ends),
                "central": _central(motif),
            }
            for motif in own.itertuples()
        ]
        blocks += [heading(f"Enriched in {classes[::step][0]}"), _table(rows)]
        if len(central := own[own["central_p"] <= LEVEL]):
            blocks.append(_centrality(central, positions, f"sites_{side}", length))
    return Section("Motifs", blocks)


def _centrality(
    motifs: pd.DataFrame, positions: pd.DataFrame, column: str, length: int | None
) -> Markup:
    series = []
    for motif, colour in zip(motifs.itertuples(), COLOURS, strict=False):
        bins = positions[positions["motif_id"] == motif.motif_id]
        # The bins divide the places at which the whole site fits.
        span = length - motif.width + 1 if length else 100
        name = motif.consensus if pd.isna(motif.family) else motif.family
        places, label = (bins["position"].to_numpy() - 0.5) * span, f"{motif.motif_id} {name}"
        series.append(Series(places, 100 * bins[column].to_numpy(), colour, label))
    across = f"distance from the centre ({'bp' if length else '% of the length'})"
    caption = "Central motifs: where each sequence's best site lies, in 20 bins."
    return chart(series, across, "% of sequences", caption, size=(560, 250))


def _with_match(motif: Any, matches: pd.DataFrame, matrices: Matrices) -> dict[str, str]:
    logos = [(matrices[False, motif.motif_id], 0, f"{motif.motif_id}: {motif.consensus}")]
    if pd.isna(motif.match_id):
        return {"motif": _aligned(logos), "resembles": "no close match" if len(matches) else ""}
    best = matches[matches["match_id"] == motif.match_id].iloc[0]
    target = matrices[True, motif.match_id]
    target = target[::-1, ::-1] if best["strand"] == "-" else target
    logos.append((target, -best["offset"], f"{motif.match_id} {motif.match_name}"))
    names = _names(motif.family, matches.loc[matches["real"], "match_name"])
    return {"motif": _aligned(logos), "resembles": names}


def _known(known: pd.DataFrame, matrices: Matrices, classes: list[str], supplied: bool) -> Section:
    blocks: list[str] = []
    for step, q in ((1, "q"), (-1, "q_depleted"))[: 1 + supplied]:
        enriched = enriched_known(known, q)
        families = enriched.groupby("family", sort=False)
        count = f"{len(enriched):,} of {len(known):,} known motifs"
        count += f", in {len(families):,} families," * (len(families) > 1)
        which = " Each row is a family's strongest." * bool(len(families))
        which += f" These are the first {_FAMILIES}." * (len(families) > _FAMILIES)
        blocks.append(
            f"At a false discovery rate of {LEVEL:.0%}, {count} "
            f"{'is' if len(enriched) == 1 else 'are'} enriched in {classes[::step][0]}.{which}"
        )
        rows = [
            {
                "motif": _aligned(
                    [(matrices[True, motif.motif_id], 0, f"{motif.motif_id} {motif.name}")]
                ),
                "family": _names(motif.family, families.get_group(motif.family)["name"]),
            }
            | _shares(motif, classes, step)
            | {"q": p_value(getattr(motif, q))}
            | ({"central": _central(motif)} if step == 1 else {})
            for motif in families.head(1).head(_FAMILIES).itertuples()
        ]
        blocks += [_table(rows)] if rows else []
    if len(blocks) > 1 + supplied:
        blocks.append(
            "The odds ratio compares sequences of like composition, so it may differ from what "
            "the percentages suggest. Compare the logos: a weak family often matches just a part "
            "of a strong one. The table known has every motif."
        )
    return Section("Known motifs", blocks)


def repeat_section(repeats: pd.DataFrame, classes: list[str]) -> Section:
    rows = [
        {"kind": one.kind, "name": one.name, "consensus": _shorten(one.consensus)}
        | {f"in {classes[0]}": one.share_positive, f"in {classes[1]}": one.share_negative}
        for one in repeats.itertuples()
    ]
    about = "These were kept out of the motifs and of the known motifs' tests."
    return Section("Repeats and simple tracts", [about, _table(rows)])


def _shorten(text: str, most: int = 40) -> str:
    return text if len(text) <= most else f"{text[:most]}... ({len(text)} bp)"


def _shares(motif: Any, classes: list[str], step: int) -> dict[str, float]:
    """With a ``step`` of -1, the second class comes first."""
    shares = list(zip(classes, (motif.share_positive, motif.share_negative), strict=True))
    return {f"in {name}": share for name, share in shares[::step]} | {_ODDS: motif.odds_ratio**step}


def _table(rows: list[dict[str, Any]]) -> Markup:
    shares = {name: ".1%" for name in rows[0] if name.startswith("in ")}
    return table(rows, shares | {_ODDS: ",.1f"})


def _central(motif: Any) -> str:
    """Only a found motif has the width of its window."""
    if not motif.central_p <= LEVEL:
        return "" if pd.isna(motif.central_p) else "no"
    width = getattr(motif, "central_width", None)
    window = f"\N{PLUS-MINUS SIGN}{width / 2:.0f}\N{NO-BREAK SPACE}bp" if width else "yes"
    return Markup("{}<br><small>{}</small>").format(window, p_value(motif.central_p))


def _names(family: str, members: pd.Series) -> Markup:
    names = listing(members.unique(), _NAMES)
    return family_cell(family, names * (names != family))


def _aligned(logos: list[tuple[Floats, int, str]]) -> Markup:
    """Logos one under another, each (matrix, first column, label), the first of them tallest."""
    first = min(start for _, start, _ in logos)
    last = max(start + len(matrix) for matrix, start, _ in logos)
    drawn: list[Markup] = []
    for matrix, start, label in logos:
        blank = (start - first, last - start - len(matrix)), (0, 0)
        padded = np.pad(matrix, blank, constant_values=0.25)
        drawn.append(information_logo(padded, label, height=30 if drawn else 56))
    width = 2.2 + 1.1 * (last - first)
    return Markup('<div style="max-width:{:.0f}em;min-width:{:.0f}em">{}</div>').format(
        width, min(width, 20), Markup("").join(drawn)
    )


def _profile(bins: pd.DataFrame, ends: tuple[str, str]) -> Markup:
    """Sites along the sequence, as a small inline figure."""
    width, height = 120, 50
    sites = [bins[f"sites_{side}"].to_numpy() for side in ("negative", "positive")]
    top, across = max(np.max(sites), 1e-9), bins["position"].to_numpy() * width
    label = escape(f"Sites of {bins['motif_id'].iloc[0]} along the sequence")
    lines = []
    for heights, colour in zip(sites, (ORANGE, BLUE), strict=True):
        points = zip(across, 2 + height * (1 - heights / top), strict=True)
        path = " ".join(f"{x:.0f},{y:.1f}" for x, y in points)
        lines.append(
            f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="1.5"/>'
        )
    return Markup(
        f'<svg class="profile" role="img" aria-label="{label}" width="{width}" '
        f'height="{height + 16}" font-family="sans-serif" font-size="9" fill="{GREY}">'
        f"{''.join(lines)}"
        f'<path d="M0 {height + 3}H{width}M{width / 2} {height + 3}v3" stroke="{GREY}"/>'
        f'<text y="{height + 14}">{ends[0]}</text>'
        f'<text x="{width}" y="{height + 14}" text-anchor="end">{ends[1]}</text></svg>'
    )
