"""A few plain sentences on what a run's contrasts showed, or that they showed nothing."""

from typing import Any

import pandas as pd

from motifdask.errors import listing
from motifdask.kmers.significance import LEVEL
from motifdask.runs.class_names import class_names
from motifdask.runs.findings import enriched_known, enriched_words, named_pairs
from motifdask.runs.run import Run

_NAMED = 3


def summarise(run: Run) -> str:
    texts = ["contrast", "reason"]  # As categories, millions of rows take little memory.
    columns = [*texts, "label", "used", "fold"]
    rows = run.table("sequences", columns=columns, read_dictionary=texts).dropna()
    tables = [run.table(name) for name in ("motifs", "known", "repeats")]
    words = run.table("kmers", columns=["contrast", "kmer", "fwer", "enrichment"])
    paragraphs = {}
    for name in run.details["classes"]:
        classes = class_names(run, name)
        own, motifs, known, repeats, kmers = (
            t[t["contrast"] == name] for t in (rows, *tables, words)
        )
        tested, controls, sentences = own["used"].any(), run.details["controls"][name], []
        if tested and run.parameters["max_motifs"]:
            sentences += _motifs(motifs, classes)
        if genomic := run.details["genomic"].get(name):
            sentences.append(
                "Left out, since unbound DNA holds patterns that are as enriched over shuffles: "
                f"{listing(genomic, _NAMED)}. Give --genome or controls to test them."
            )
        if tested and len(known):
            sentences += _known(known, classes, controls == "given")
        if len(pairs := named_pairs(run, name)):
            sentences.append(_pairs(pairs))
        if len(repeats := repeats[repeats["share_positive"] >= 0.02]):
            sentences.append(_repeats(repeats))
        sentences.append(_tested(own[own["fold"] >= 0], classes, run.parameters["control"]))
        reasons = own["reason"][own["fold"] < 0].astype(str)
        for reason, count in reasons.value_counts().sort_index().items():
            sentences.append(f"{count:,} more input record(s) gave no sequence: {reason}.")
        if tested:
            sentences.append(_words(kmers, classes))
        paragraphs[name] = [*sentences, _models(run.details["auroc"][name], controls)]
    if list(paragraphs) == ["positive"]:
        return "\n".join(paragraphs["positive"])
    return "\n".join(f"{name}: {' '.join(sentences)}" for name, sentences in paragraphs.items())


def in_brief(run: Run) -> str:
    """A line for each contrast in which something is enriched. The report has the rest."""
    words = run.table("kmers", columns=["contrast", "kmer", "fwer", "enrichment"])
    motifs, known = run.table("motifs"), run.table("known")
    known = known[(known["q"] <= LEVEL) & known["leads_family"]]
    names = (motifs["consensus"] + " (like " + motifs["match_name"] + ")").fillna(
        motifs["consensus"]
    )
    factors = known["family"] + " (" + known["name"] + ")"
    factors = factors.mask(known["family"] == known["name"], known["name"])
    kinds = {
        "known motifs": known.assign(shown=factors),
        "found motifs": motifs[motifs["enriched_in"] == "positive"].assign(shown=names),
        "words": enriched_words(words).rename(columns={"kmer": "shown"}),
    }
    lines, plain = [], []
    for name in run.details["classes"]:
        found = {kind: rows.loc[rows["contrast"] == name, "shown"] for kind, rows in kinds.items()}
        if parts := [f"{kind} {listing(own, _NAMED)}" for kind, own in found.items() if len(own)]:
            lines.append(f"{name}: {'; '.join(parts)}.")
        else:
            plain.append(name)
    if plain:
        lines.append(f"No motif or word is enriched in: {listing(plain, 60)}.")
    return "\n".join(lines)


def _motifs(motifs: pd.DataFrame, classes: list[str]) -> list[str]:
    if motifs.empty:
        return ["No motif sets the classes apart beyond chance."]
    shown = motifs.groupby("enriched_in", sort=False).head(_NAMED)
    sentences = [_motif(motif, classes) for motif in shown.itertuples()]
    if more := len(motifs) - len(sentences):
        sentences.append(f"The table of motifs has {more} more.")
    return sentences


def _motif(motif: Any, classes: list[str]) -> str:
    step = 1 if motif.enriched_in == "positive" else -1
    shares = (motif.share_positive, motif.share_negative)[::step]
    first, second = (
        f"{share:.{int(0 < share < 0.01)}%} of {name}"
        for share, name in zip(shares, classes[::step], strict=True)
    )
    like = ""
    if pd.notna(motif.family):
        closest = f" and closest to {motif.match_name}" * (motif.match_name != motif.family)
        like = f", like {motif.family}{closest},"
    central = ""
    if motif.central_p <= LEVEL:
        central = f" It is central, within {motif.central_width / 2:.0f} bp of the middle."
    return (
        f"Motif {motif.motif_id} ({motif.consensus}){like} is in {first} and {second} "
        f"(odds ratio {_rounded(motif.odds_ratio**step)}).{central}"
    )


def _pairs(pairs: pd.DataFrame) -> str:
    best = pairs.iloc[0]
    count = (
        "1 spacing is preferred:"
        if len(pairs) == 1
        else f"{len(pairs)} spacings are preferred, led by"
    )
    return (
        f"{count} {best['called_a']} then {best['called_b']} ({best['pattern']}), in "
        f"{best['count']:,} sequences where {_rounded(best['expected'])} were expected."
    )


def _rounded(value: float) -> str:
    return f"{value:.1f}" if value < 10 else f"{value:,.0f}"


def _known(known: pd.DataFrame, classes: list[str], both_classes: bool) -> list[str]:
    sentences = []
    for name, q in list(zip(classes, ("q", "q_depleted"), strict=True))[: 1 + both_classes]:
        families = enriched_known(known, q)["family"].unique()
        count = (
            "1 family of known motifs is"
            if len(families) == 1
            else f"{len(families)} families of known motifs are"
        )
        if len(families):
            led = ", ".join(families[:_NAMED])
            sentences.append(f"{count} enriched in {name} at an FDR of {LEVEL:.0%}, led by {led}.")
    return sentences or [f"No known motif is enriched at an FDR of {LEVEL:.0%}."]


def _repeats(repeats: pd.DataFrame) -> str:
    repeats = repeats.sort_values("share_positive", ascending=False, kind="stable")
    names = repeats["name"].mask(repeats["name"] == "", repeats["consensus"].str[:20])
    return f"Repeats and simple tracts were set aside: {listing(names.unique(), _NAMED)}."


def _tested(rows: pd.DataFrame, classes: list[str], control: str) -> str:
    first, used = int(rows["label"].sum()), int(rows["used"].sum())
    sizes = f"{len(rows):,} sequences ({first:,} {classes[0]}, {len(rows) - first:,} {classes[1]})"
    if used:
        return f"Of {sizes}, {used:,} entered the tests."
    why = "too few sequences"
    if control == "composition":
        why = "too few unrelated sequences of the two classes are alike in composition and length"
    return f"Nothing can be tested: of {sizes}, {why}."


def _words(words: pd.DataFrame, classes: list[str]) -> str:
    passed = words[words["fwer"] <= LEVEL]
    if passed.empty:
        return f"No word sets the classes apart at a family-wise error of {LEVEL:.0%}."
    passed = passed.sort_values("enrichment", key=lambda fold: fold < 0, kind="stable")
    best = ", ".join(
        f"{word} ({_rounded(2 ** abs(fold))}-fold in {classes[fold < 0]})"
        for word, fold in passed[["kmer", "enrichment"]].head(_NAMED).itertuples(index=False)
    )
    count = "1 word sets" if len(passed) == 1 else f"{len(passed):,} words set"
    return f"{count} the classes apart at a family-wise error of {LEVEL:.0%}, led by {best}."


def _models(areas: dict[str, float], controls: str) -> str:
    if not areas:
        return "No classifier was fitted, as one against shuffles would call any real DNA positive."
    listed = ", ".join(f"{model} {area:.3f}" for model, area in areas.items())
    caveat = " Against shuffles, unbound DNA scores up to 0.9 too." * (controls == "shuffles")
    return f"Held-out AUROC: {listed}.{caveat}"
