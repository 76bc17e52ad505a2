"""The ``predict`` command."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from motifdask.commands.options import PathSource, RegionOptions, SequenceSource, argument, option
from motifdask.commands.recipe import Job, command
from motifdask.commands.trained import WEAK_SITE_P, inherited_reading, search_of
from motifdask.notes import note
from motifdask.runs.run import Run, open_run

if TYPE_CHECKING:
    from motifdask.core.sequence_set import SequenceSet
    from motifdask.models.gapped import GappedKernel
    from motifdask.models.stored import RunModels

_SUMMARISED = 20


class PredictOptions(RegionOptions):
    run: PathSource = argument(
        "The finished run whose models to use. Its strand and lower-case settings carry over."
    )
    sequences: SequenceSource = argument(
        "FASTA, FASTQ, 2bit, a table of sequences, or regions with --genome."
    )
    width: int | None = option(
        None, "Resize each region to this many bp around its centre or summit. [default: the run's]"
    )
    explain: bool = option(
        False,
        "Also compute each base's and each motif site's contribution to the score, by in silico "
        "mutagenesis.",
    )


@command
def predict(options: PredictOptions, job: Job) -> str:
    """Score new sequences with the models of a train, discover, tissues or affinity run."""
    from motifdask.core.schemas.models import PREDICTIONS
    from motifdask.formats.sequences import read_batches
    from motifdask.models import prediction
    from motifdask.models.gapped import GappedKernel
    from motifdask.models.stored import load_models

    trained = open_run(options.run)
    stored, reading = load_models(trained), inherited_reading(options, trained)
    kernel = GappedKernel(not reading["stranded"]) if stored.best == "gapped" else None
    batches = read_batches(options.sequences, **reading, in_pieces=True)
    records = job.pack(_noting_unreadable(batches, kernel) if kernel else batches)
    prediction.note_unlike_lengths(records.lengths, stored.lengths[0], stored.lengths[-1])
    job.begin(run=trained.record["checksum"], sequences=(records.sequences, records.ids))

    models = {name: job.store({"models": stored.load(name)})[0] for name in stored.contrasts}
    results = {PREDICTIONS: prediction.prediction_tasks(records, models, kernel)}
    if options.explain:
        results |= _explanations(job, trained, records, models, stored.best)
    job.store(results, ignoring=("explain",))
    job.details |= {"best_model": stored.best, "is_signal": stored.is_signal}
    job.details |= {"measure": stored.measure, stored.measure.lower(): stored.accuracy}
    return _summary(job.run, stored, len(records))


def _explanations(
    job: Job, trained: Run, records: "SequenceSet", models: dict[str, Any], best: str
) -> dict[Any, Any]:
    from motifdask.core.schemas.models import CONTRIBUTIONS, SITE_CONTRIBUTIONS
    from motifdask.models.prediction import explanation_tasks
    from motifdask.variants.sites import site_labels

    search, facts = search_of(trained, None, WEAK_SITE_P)
    shared = job.store({"search": search, "labels": site_labels(search, facts)})
    by_base, by_site = explanation_tasks(records, models, best, *shared)
    return {CONTRIBUTIONS: by_base, SITE_CONTRIBUTIONS: by_site if search.models else []}


def _noting_unreadable(
    batches: Iterable["SequenceSet"], kernel: "GappedKernel"
) -> Iterator["SequenceSet"]:
    from functools import partial

    from motifdask.core.pieces import per_row
    from motifdask.models.gapped import count_lmers

    unreadable = total = 0
    for batch in batches:
        lmers = per_row(partial(count_lmers, kernel=kernel), batch.sequences)
        unreadable += int((lmers == 0).sum())
        total += len(batch)
        yield batch
    if unreadable:
        note(
            f"{unreadable:,} of {total:,} records have no {kernel.length} letters of ACGT in a "
            "row, so their gapped score is only the model's constant."
        )


def _summary(run: Run, stored: "RunModels", n_rows: int) -> str:
    *others, last = run.table("predictions", columns=["model"])["model"].unique()
    names = f"{', '.join(others)} and {last} models" if others else f"{last} model"
    lines = [f"Scored {n_rows:,} sequences with the {names}."]
    best = [("model", "==", stored.best)]
    rows = run.table("predictions", columns=["contrast", "score"], filters=best)
    for contrast, scores in list(rows.groupby("contrast", sort=False)["score"])[:_SUMMARISED]:
        if stored.is_signal:
            spread = f"{scores.min():.3g} to {scores.max():.3g}, median {scores.median():.3g}"
            lines.append(f"By the {stored.best} model, {contrast} runs from {spread}.")
        else:
            count = int((scores > 0).sum())
            name = "the positives" if contrast == "positive" else contrast
            share = f"{count:,} ({count / n_rows:.0%})"
            lines.append(f"By the {stored.best} model, {share} resemble {name}.")
    return "\n".join(lines)
