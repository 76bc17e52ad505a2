"""The report of ``tissues``: the genes, and what the tissues' promoters have and share."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from motifdask.core.logo import information_logo
from motifdask.errors import listing
from motifdask.kmers.significance import LEVEL
from motifdask.report import discover
from motifdask.report.charts import MOST_LABELLED, heat_map
from motifdask.report.figures import BLUE, GREY, ORANGE, figure, literal
from motifdask.report.motifs import family_heat_map
from motifdask.report.next_steps import next_steps
from motifdask.report.page import Section, side_by_side, table
from motifdask.runs.findings import Matrices, enriched_words, family_enrichment, read_matrices
from motifdask.runs.run import Run

_HEAT_COLUMNS = 48
_SHARED_ROWS = 10
_DETAILED_TISSUES = 3


def sections(run: Run) -> Iterator[Section]:
    if "kmers" not in run.tables:
        yield _genes(run)
        return
    words = run.table("kmers", columns=["contrast", "kmer", "rank", "enrichment", "fwer"])
    families, tissues = family_enrichment(run), words["contrast"].nunique()
    matrices = read_matrices(run)
    yield _overview(run, words, families, matrices)
    if len(families):
        drawn = family_heat_map(families, "contrast", lambda row: matrices[True, row.motif_id])
        yield Section("Tissues by motif", [drawn])
    yield from discover.sections(run) if tissues <= _DETAILED_TISSUES else [next_steps(run)]
    yield _words(words)
    if tissues > 1:
        yield _shared(run, words)
    yield _genes(run)


def _genes(run: Run) -> Section:
    genes = run.table("genes", columns=["label", "tau"])
    counts = pd.Series(run.details["specific"]).sort_values(kind="stable").tail(60)

    def draw_counts(axes: Any) -> None:
        axes.bar_label(axes.barh(list(map(literal, counts.index)), counts, color=BLUE), padding=2)
        axes.set(xlabel="specific genes", ymargin=0.01)

    def draw_tau(axes: Any) -> None:
        for label, colour in (("broad", ORANGE), ("other", GREY), ("specific", BLUE)):
            values = genes.loc[genes["label"] == label, "tau"].dropna()
            axes.stairs(*np.histogram(values, 40, (0, 1)), color=colour, label=label)
        axes.set(xlabel="tau", ylabel="genes")
        axes.legend(loc="upper left")

    rule = run.parameters
    size = (4.8, max(2.6, 0.6 + 0.19 * len(counts)))
    return Section(
        "Genes",
        [
            f"A gene is high in a tissue at {rule['fold_change']:g} times that tissue's median or "
            f"more. It is specific if high in 1 to {rule['max_tissues']} tissues, and broad if "
            f"high in {rule['broad_share']:.0%} of them or more.",
            side_by_side(
                figure(draw_counts, "The genes that are specific to each tissue.", size=size),
                figure(draw_tau, "Tau is 0 for even expression and 1 for a single tissue."),
            ),
        ],
    )


def _overview(run: Run, words: pd.DataFrame, families: pd.DataFrame, matrices: Matrices) -> Section:
    enriched = enriched_words(words).groupby("contrast")["kmer"]
    factors = families[families["passed"]].groupby("contrast")["family"]
    labels = run.table("sequences", columns=["contrast", "label", "used"])
    first = run.table("motifs").query("rank == 1 and enriched_in == 'positive'")
    logos = {
        one.contrast: information_logo(matrices[False, one.motif_id], one.consensus, 30)
        for one in first.itertuples()
    }
    areas = pd.DataFrame(run.details["auroc"]).T
    rows = pd.DataFrame(
        {
            "genes tested": labels[labels["used"]].groupby("contrast")["label"].sum(),
            "known motifs": factors.agg(listing, 3),
            "best motif": pd.Series(logos, dtype=object),
            "like": first.set_index("contrast")["family"],
            "enriched words": enriched.agg(listing, 2),
            "AUROC": areas["gapped"],
            "by composition": areas["composition"],
        }
    )
    formats = {"genes tested": ",.0f", "AUROC": ".2f", "by composition": ".2f"}
    more = " For a tissue's logos, pairs and curves, run again with --tissue."
    return Section(
        "Tissues",
        [
            "The promoters of each tissue's specific genes are set against those of the broad "
            "genes. Only what is enriched is named: a depleted word marks the broad genes, and "
            "says nothing of any one tissue. Known motifs pass at a false discovery rate of 5%, "
            "and words at an FWER of 5%. The AUROC is the gapped k-mer model's, held out."
            + more
            * (len(rows) > _DETAILED_TISSUES),
            table(rows.rename_axis("tissue").reset_index(), formats),
        ],
    )


def _words(words: pd.DataFrame) -> Section:
    rows = words.assign(value=words["enrichment"].clip(-3, 3), passed=words["fwer"] <= LEVEL)
    ranked = rows.assign(depleted=~(rows["value"] > 0)).sort_values(["depleted", "rank"])
    each = max(1, min(10, _HEAT_COLUMNS // rows["contrast"].nunique()))
    leading = ranked.groupby("contrast").head(each).sort_values("contrast", kind="stable")
    chosen = leading["kmer"].unique().tolist()[:MOST_LABELLED]
    values, passed = (
        rows[rows["kmer"].isin(chosen)].pivot(index="contrast", columns="kmer", values=column)
        for column in ("value", "passed")
    )
    caption = "Each tissue's best enriched words. A dot marks an FWER of 5% or less."
    return Section(
        "Tissues by word", [heat_map(values[chosen], "log2 fold", caption, marked=passed[chosen])]
    )


def _shared(run: Run, words: pd.DataFrame) -> Section:
    passed = words[words["fwer"] <= LEVEL]
    found = {
        "enriched word": passed[passed["enrichment"] > 0].set_index("kmer"),
        "depleted word": passed[passed["enrichment"] < 0].set_index("kmer"),
    }
    found["known motif"] = run.table("known").query(f"q <= {LEVEL}").set_index("family")
    motifs = run.table("motifs").query("enriched_in == 'positive'")
    names = motifs["family"].fillna(motifs["consensus"])
    found["found motif, by its match"] = motifs.set_index(names)
    blocks = []
    for kind, rows in found.items():
        tissues = rows["contrast"].groupby(level=0).agg(lambda names: ", ".join(sorted(set(names))))
        counts = rows["contrast"].groupby(level=0).nunique()
        shared = pd.DataFrame({"number": counts, "tissues": tissues})[counts > 1]
        if len(shared):
            most = shared.sort_values("number", ascending=False, kind="stable").head(_SHARED_ROWS)
            blocks.append(f"{kind.capitalize()}: {len(shared):,} of {len(counts):,} recur.")
            blocks.append(table(most.rename_axis(kind).reset_index()))
    return Section("What tissues share", blocks or ["No word or motif passes in two tissues."])
