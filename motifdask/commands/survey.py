"""The ``survey`` command."""

from collections.abc import Iterator
from dataclasses import fields
from itertools import count
from math import isnan
from typing import Any, Literal

from motifdask.commands.options import MotifSource, RunOptions, argument, option
from motifdask.commands.recipe import Job, command
from motifdask.notes import note


class SurveyOptions(RunOptions):
    motifs: MotifSource = argument(
        "A motif file, a folder of them, a discover run, or a name such as jaspar:vertebrates."
    )
    odds: tuple[float, ...] = option(
        (200.0, 500.0, 1000.0), "How rare sites are: background k-mers for each site."
    )
    tables: tuple[Literal["efficiency", "limits"], ...] = option(
        ("efficiency", "limits"), "The tables to write."
    )
    sites: tuple[int, ...] = option(
        (),
        "Also write the expected excess error with this many training sites, for widths up to 12.",
    )
    sample: int | None = option(None, "Survey this many of the motifs, drawn at random.")
    min_width: int = option(1, "Leave out narrower motifs.")
    max_width: int | None = option(None, "Leave out wider motifs.")
    method: Literal["auto", "enumerate", "sample"] = option(
        "auto",
        "auto is exact for efficiency up to width 24 and for limits up to width 20, and samples "
        "beyond. enumerate visits every k-mer, up to width 16.",
    )
    draws: int = option(250_000, "Random k-mers for each estimate that is sampled.")
    background: MotifSource = option(
        None,
        "The background model: uniform, zhou, human, four frequencies (A,C,G,T), or a FASTA file. "
        "[default: zhou for independent bases and human for the Markov chain]",
    )
    pseudocount: float = option(
        1.0, "The PWM's pseudocount at each position, split by the background frequencies."
    )
    reference: str | None = option(
        None,
        "Take this k-mer's score as known, as Zhou's paper does, in place of fitting an "
        "intercept. With consensus, each motif's own is taken.",
    )
    offset: float = option(
        0.0,
        "Show the cost of a wrong intercept, by adding this to the natural log odds behind "
        "wm_excess and fe_excess_paper.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.odds = tuple(dict.fromkeys(self.odds))
        self.tables, self.sites = tuple(sorted(set(self.tables))), tuple(sorted(set(self.sites)))


@command
def survey(options: SurveyOptions, job: Job) -> str:
    """Compare the weight matrix and free energy models in theory, for each motif."""
    from motifdask.binding.survey.advice import recommendation
    from motifdask.binding.survey.settings import Settings, choose_motifs, read_backgrounds
    from motifdask.binding.survey.tables import survey_tasks
    from motifdask.formats.motifs import read_motifs

    backgrounds = read_backgrounds(options.background, "limits" in options.tables)
    given = {field.name: getattr(options, field.name) for field in fields(Settings)[1:]}
    settings, widths = Settings(backgrounds, **given), (options.min_width, options.max_width)
    motifs = choose_motifs(read_motifs(options.motifs), options.sample, *widths, options.seed)
    settings.check_motifs(motifs)
    job.begin(motifs=motifs, background=[background.steps for background in backgrounds])
    passes = count(1)

    def checkpointed(sums: Any) -> Any:
        return job.store({f"pass-{next(passes)}": sums})[0].compute()

    job.store(survey_tasks(motifs, settings, checkpointed))
    lines = [f"Surveyed {len(motifs):,} motif{'s' * (len(motifs) != 1)}."]
    tables: dict[str, Any] = {name: job.run.table(name) for name in options.tables}
    for name, rows in tables.items():
        lines += _efficiency(rows) if name == "efficiency" else _limits(rows)
        if options.method == "auto" and (sampled := (rows["method"] == "sample").sum()):
            note(f"{name}: {sampled:,} of {len(rows):,} rows are sampled; the rest are exact.")
        for reason, n_rows in rows["reason"].value_counts().drop("", errors="ignore").items():
            note(f"{name}: {n_rows:,} row(s) have a NaN, because {reason}.")
    return "\n".join([*lines, recommendation(tables)])


def _efficiency(rows: Any) -> Iterator[str]:
    for odds, are, logloss in rows.groupby("odds")[["are", "are_logloss"]].median().itertuples():
        yield (
            f"Odds {odds:g}: FE's median efficiency relative to WM is {are:.2f} "
            f"({logloss:.2f} by log-loss)."
        )


def _limits(rows: Any) -> Iterator[str]:
    from motifdask.binding.survey.advice import median_excess

    for truth, background, column, words in (
        ("fe", "iid", "wm_excess", "If the FE model is true, WM"),
        ("wm", "markov", "fe_excess", "If the WM model is true over a Markov chain, FE"),
    ):
        if not isnan(share := median_excess(rows, truth, background, column)):
            yield f"{words} adds a median {share:.1%} to the ideal error."
