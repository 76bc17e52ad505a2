"""The report of ``discover``: motifs and what to do next, then words, models and the classes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from markupsafe import Markup

from motifdask.kmers.significance import bandwidth, kernel_density
from motifdask.report.charts import Series, bin_edges, chart, roc_chart, steps
from motifdask.report.figures import BLUE, COLOURS, GREY, ORANGE, RED
from motifdask.report.motifs import motif_sections, repeat_section
from motifdask.report.next_steps import next_steps
from motifdask.report.page import Section, input_names, side_by_side, table
from motifdask.runs.class_names import class_names, full_class_names
from motifdask.runs.findings import word_nulls
from motifdask.runs.run import Run

_TOP_WORDS = 10
_STATISTICS = {
    "enrichment": "log2 fold",
    "score": "score",
    "fwer": "FWER",
    "q": "q",
    "mi": "MI",
    "dti": "DTI",
}
_MODELS = {
    "gapped": "gapped k-mers",
    "svm": "SVM on the best words",
    "composition": "GC, CpG and length alone",
}


def subject(run: Run) -> str:
    contrasts = list(run.details["auroc"])
    if len(contrasts) > 1 or (names := class_names(run, contrasts[0]))[0] == "positives":
        return input_names(run)
    return " against ".join(names)


def sections(run: Run) -> Iterator[Section]:
    """What was found in every contrast comes before the statistics of any."""
    contrasts, findings, statistics = list(run.details["auroc"]), [], []
    for contrast in contrasts:
        prefix = f"{contrast}: " if len(contrasts) > 1 else ""
        first, later = _contrast_sections(run, contrast)
        findings += [Section(prefix + one.title, one.blocks) for one in first]
        statistics += [Section(prefix + one.title, one.blocks) for one in later]
    yield from [*findings, next_steps(run), *statistics] if findings else statistics


def _contrast_sections(run: Run, contrast: str) -> tuple[list[Section], list[Section]]:
    def rows_of(name: str, *columns: str) -> pd.DataFrame:
        chosen = [("contrast", "==", contrast)]
        return run.table(name, filters=chosen, columns=list(columns) or None)

    sequences = rows_of("sequences", "label", "gc", "length", "fold", "used", "reason")
    findings: list[Section] = []
    statistics = []
    if sequences["used"].any():
        findings += motif_sections(run, contrast, sequences["length"][sequences["used"]])
        if "repeats" in run.tables and len(repeats := rows_of("repeats")):
            statistics.append(repeat_section(repeats, class_names(run, contrast)))
        statistics.append(_words(run, contrast, rows_of("kmers"), rows_of("word_matches")))
    if areas := run.details["auroc"][contrast]:
        scores = rows_of("scores", "model", "label", "score")
        statistics.append(_prediction(areas, scores, rows_of("curve")))
    names = class_names(run, contrast), full_class_names(run, contrast)
    return findings, [*statistics, _balance(sequences, *names)]


def _words(run: Run, contrast: str, words: pd.DataFrame, matches: pd.DataFrame) -> Section:
    first, second = class_names(run, contrast)
    headings = {"kmer": "word", "count_positive": f"in {first}", "count_negative": f"in {second}"}
    headings |= _STATISTICS
    enriched = words["enrichment"] > 0
    shown = pd.concat([words[enriched].head(_TOP_WORDS), words[~enriched].head(_TOP_WORDS // 2)])
    top = shown[list(headings)].rename(columns=headings)
    if len(real := matches[matches["real"]].drop_duplicates("kmer")):
        top["resembles"] = top["word"].map(real.set_index("kmer")["family"])
    best = words.iloc[0]
    maxima, own = word_nulls(run, contrast, best["kmer"])
    about = (
        f"The best-scoring k-mers of {first}, then of {second}. The counts are occurrences. The "
        "fold allows for the sizes of the classes, so it may differ from their ratio. The score "
        "is the information on the class that a word adds to the sequences' composition, in "
        "nats; MI and DTI are its plain mutual and directed information. The family-wise error "
        "rate (FWER) is the chance that any word would score as high with the labels permuted, "
        f"and cannot go below {1 / (len(maxima) + 1):.2g}; q is the false discovery rate."
    )
    if run.details.get("controls", {}).get(contrast) == "shuffles":
        about += " Both are raised for words that unbound DNA could show over its shuffles too."
    word, permuted = best["kmer"], f"in {len(maxima):,} permutations of the labels"
    nulls = side_by_side(
        _null(maxima, best, "score", f"The score of {word}, and the best of any word {permuted}."),
        _null(own, best, "dti", f"The directed information of {word}, as found and {permuted}."),
    )
    formats = {"log2 fold": "+.2f", "FWER": ".2g", "q": ".2g"}
    return Section("Words", [about, table(top, formats), nulls])


def _null(null: np.ndarray, word: pd.Series, statistic: str, caption: str) -> Markup:
    heights, edges = np.histogram(null.astype(float), bin_edges(null, 30), density=True)
    series = [Series(*steps(heights, edges), BLUE, "permuted labels", "area")]
    if (width := bandwidth(null)) > 0:
        points = np.linspace(max(null.min() - width, 0), null.max() + width, 100)
        series.append(Series(points, kernel_density(null, points), BLUE, "kernel density"))
    series.append(Series([word[statistic]] * 2, [0, heights.max()], RED, word["kmer"]))
    return chart(series, f"{_STATISTICS[statistic]} (nats)", "density", caption)


def _prediction(areas: dict[str, float], scores: pd.DataFrame, curve: pd.DataFrame) -> Section:
    best = max(area for model, area in areas.items() if model != "composition")
    return Section(
        "Prediction",
        [
            "Composition alone (GC, CpG and length) achieves an AUROC of "
            f"{areas['composition']:.3f}, and the best model of the sequence {best:.3f}; "
            "0.5 is chance. Only what lies above "
            "composition can be credited to words. Each score comes from a model whose words and "
            "weights were chosen without that sequence and its relatives.",
            side_by_side(_roc(areas, scores), _errors_by_words(curve)),
        ],
    )


def _roc(areas: dict[str, float], scores: pd.DataFrame) -> Markup:
    curves = {}
    for model in filter(areas.__contains__, _MODELS):
        own = scores[scores["model"] == model]
        curves[f"{_MODELS[model]}: {areas[model]:.3f}"] = own["label"], own["score"]
    return roc_chart(curves)


def _errors_by_words(curve: pd.DataFrame) -> Markup:
    errors = curve.groupby(["ranked_by", "n_kmers"], sort=False)["balanced_error"].mean()
    sizes = np.sort(errors.index.unique(1))
    apart = np.diff(np.log(sizes), append=np.inf) > 0.3  # Else the labels would overlap.
    ticks = {float(np.log(size)): str(size) for size in sizes[apart]}
    ends = [min(ticks, default=0) - 0.2, max(ticks, default=0) + 0.2]
    series = [Series(ends, [0.5, 0.5], GREY, style="dotted")]
    for ranking, colour in zip(errors.index.unique(0), COLOURS, strict=False):
        own = errors[ranking]
        series.append(Series(np.log(own.index), own, colour, f"ranked by {_STATISTICS[ranking]}"))
    caption = "Held-out error against the number of words, mean of folds."
    return chart(series, "words given to the SVM", "balanced error", caption, x_ticks=ticks)


def _balance(sequences: pd.DataFrame, classes: list[str], full_names: list[str]) -> Section:
    labelled = sequences[sequences["fold"] >= 0]
    labels, used = labelled["label"].to_numpy(), labelled["used"].to_numpy()

    def spread(column: str, name: str) -> Markup:
        values, series = labelled[column].to_numpy(float), []
        edges = bin_edges(values[np.isfinite(values)], 30)
        for own, title, colour in zip(
            (labels == 1, labels == 0), classes, (BLUE, ORANGE), strict=True
        ):
            whole, tested = (
                np.histogram(values[r], edges)[0] / own.sum() for r in (own, own & used)
            )
            series.append(Series(*steps(whole, edges), colour, title))
            series.append(Series(*steps(tested, edges), colour, style="area"))
        caption = f"{name}: each class in outline; shaded, the part that entered the tests."
        return chart(series, name, "fraction of the class", caption, size=(460, 220))

    fates = sequences["reason"].replace("", "tested").value_counts()
    spreads = [spread("gc", "GC fraction")]
    spreads += [spread("length", "Length (bp)")] if labelled["length"].nunique() > 1 else []
    names = zip(classes, full_names, strict=True)
    return Section(
        "Balance of the classes",
        [
            *(
                f"On this page, {short} stands for {full}."
                for short, full in names
                if short != full
            ),
            side_by_side(*spreads),
            table(fates.rename_axis("records").reset_index(name="number")),
        ],
    )
