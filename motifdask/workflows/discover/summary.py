"""A few plain sentences on what ``discover`` found, or that it found nothing."""

import pandas as pd

from motifdask.engine.run import Run

_LEVEL = 0.05
_NAMED_WORDS = 3


def summarise(run: Run) -> str:
    rows = run.table("sequences", columns=["contrast", "label", "used"]).dropna()
    words = run.table("kmers", columns=["contrast", "kmer", "fwer", "enrichment"])
    paragraphs = []
    for name, areas in run.details["auroc"].items():
        own = rows[rows["contrast"] == name]
        sentences = [_tested(own, run.parameters["control"])]
        if own["used"].any():
            sentences.append(_words(words[words["contrast"] == name]))
        listed = ", ".join(f"{model} {area:.3f}" for model, area in areas.items())
        sentences.append(f"Held-out AUROC: {listed}.")
        paragraphs.append(sentences)
    if len(paragraphs) == 1 and name == "positive":
        return "\n".join(paragraphs[0])
    named = zip(run.details["auroc"], paragraphs, strict=True)
    return "\n".join(f"{name}: {' '.join(sentences)}" for name, sentences in named)


def _tested(rows: pd.DataFrame, control: str) -> str:
    positives, used = int(rows["label"].sum()), int(rows["used"].sum())
    classes = f"{positives:,} positives and {len(rows) - positives:,} controls"
    if used:
        return f"Of {classes}, {used:,} entered the word tests."
    why = "too few sequences"
    if control == "composition":
        why = "too few unrelated sequences of the two classes are alike in composition and length"
    return f"Nothing can be tested: of {classes}, {why}."


def _words(words: pd.DataFrame) -> str:
    passed = words[words["fwer"] <= _LEVEL]
    if passed.empty:
        return f"No word sets the classes apart at a family-wise error of {_LEVEL:.0%}."
    best = ", ".join(
        f"{word.kmer} ({'enriched' if word.enrichment > 0 else 'depleted'})"
        for word in passed.head(_NAMED_WORDS).itertuples()
    )
    count = "1 word sets" if len(passed) == 1 else f"{len(passed):,} words set"
    return f"{count} the classes apart at a family-wise error of {_LEVEL:.0%}, led by {best}."
