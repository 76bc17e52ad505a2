"""The ``train`` command."""

from typing import TYPE_CHECKING, Any, Literal

from motifdask.commands.contrast_options import ClassOptions
from motifdask.commands.options import MotifSource, SequenceSource, argument, option
from motifdask.commands.recipe import Job, command
from motifdask.errors import InputError

if TYPE_CHECKING:
    from motifdask.models.examples import Examples

_SUMMARISED = 20


class TrainOptions(ClassOptions):
    positives: SequenceSource = argument(
        "Sequences, regions with --genome, a table with labels or a signal, or a gene list.", None
    )
    negatives: SequenceSource = argument(
        "The background sequences. [default: matched regions of --genome]", None
    )
    signal: str | None = option(None, "Predict this column of measurements, in place of classes.")
    strand: Literal["auto", "both", "forward"] = option(  # type: ignore[assignment]
        "auto",
        "With both, a sequence and its reverse complement score alike. auto is both, unless the "
        "sequences were measured in both orientations.",
    )
    controls: Literal["real", "shuffle"] = option(
        "real", "shuffle allows shuffled sequences as controls, if there are no real ones."
    )
    known: MotifSource = option(
        "auto",
        "The motif database that initialises the networks' filters; or none. auto picks the "
        "JASPAR collection of the likeliest taxon.",
    )
    folds: int = option(5, "Cross-validation folds.", 3, 20)
    networks: int | None = option(
        None,
        "Neural networks to average in each fold. [default: 2 for classes, 4 for a signal]",
        1,
        20,
    )

    @property
    def learns_signal(self) -> bool:
        return self.signal not in (None, "none")


@command
def train(options: TrainOptions, job: Job) -> str:
    """Train a model that predicts a class or a measurement from sequence, and cross-validate it."""
    import pyarrow as pa

    from motifdask.core.lazy import task
    from motifdask.core.schemas import models as schemas
    from motifdask.models import reliance, results
    from motifdask.models.filters import known_filters
    from motifdask.models.training import Trainer

    examples, inputs = _read_signal(options) if options.learns_signal else _read_classes(options)
    known = examples.known_motifs(options.known)
    trainer = Trainer.of(examples, options.networks, options.strand, options.seed)
    rows, names = job.pack(examples.sequences), list(examples.contrasts)
    inputs = dict.fromkeys(options.sources(lookups=False)) | inputs | {"known": known}
    job.begin(**inputs, expected_bytes=30e6 * len(names))

    shared = {"ids": pa.array(examples.ids, pa.string()), "filters": known_filters(known)}
    ids, filters = job.store(shared)
    given = {name: job.store({"labelled": own})[0] for name, own in examples.contrasts.items()}
    words = {name: trainer.word_tasks(rows, given[name]) for name in names}
    networks = {
        name: trainer.network_tasks(rows, given[name], words[name], filters) for name in names
    }
    words, networks = _store_each(job, words=words, networks=networks)
    members = {name: (given[name], words[name], networks[name]) for name in names}
    finals = {name: trainer.final_task(rows, *members[name]) for name in names}
    scores = {name: task(trainer.held_out_scores, *members[name]) for name in names}
    prefixes = {name: f"{'_'.join(name.split())}_F" if len(names) > 1 else "F" for name in names}
    found = {
        n: task(reliance.relied_on, given[n], networks[n], scores[n], known, prefixes[n])
        for n in names
    }
    first = networks[names[0]]
    *_, motifs = job.store(
        {
            schemas.ENSEMBLE: results.ensemble_dataset(finals, first[0].compute()[0], len(first)),
            schemas.BASELINE: [task(results.baseline_rows, *each) for each in finals.items()],
            schemas.TRAIN_SCORES: [
                task(results.score_rows, n, ids, given[n], scores[n]) for n in names
            ],
            schemas.ACCURACY: [task(results.accuracy_rows, n, given[n], scores[n]) for n in names],
            schemas.IMPORTANCE: [task(reliance.importance_rows, *each) for each in found.items()],
            "meme": task(reliance.as_meme, list(found.values())),
        }
    )
    job.store({"motifs.meme": motifs.compute().encode()})
    return _summary(job, examples, trainer.both_strands)


def _read_classes(options: TrainOptions) -> tuple["Examples", dict[str, Any]]:
    from motifdask.design.classes import read_classes
    from motifdask.models.examples import class_examples
    from motifdask.runs.values import fingerprint

    classes = read_classes(options.class_arguments(), options.seed)
    lacks_controls = classes.contrasts[0].controls == "shuffles"
    if lacks_controls and options.controls != "shuffle":
        raise InputError(
            "There are no real controls, and a model trained against shuffles calls any real DNA "
            "positive. Give control sequences, labels, or --genome to draw controls from; or "
            "--signal COLUMN for a measurement. To use shuffles anyway, give --controls shuffle."
        )
    if options.controls == "shuffle" and not lacks_controls:
        raise InputError("This input has real controls or a genome; leave out --controls shuffle.")
    inputs = {name: fingerprint(*content) for name, content in classes.inputs.items()}
    return class_examples(classes, options.folds, options.seed), inputs


def _read_signal(options: TrainOptions) -> tuple["Examples", dict[str, Any]]:
    from motifdask.formats.sequences import read_sequences
    from motifdask.models.examples import signal_examples

    for name in ("negatives", "labels", "positive", "negative", "promoters", "annotation"):
        if getattr(options, name) is not None:
            raise InputError(
                f"--signal learns a column of one table of sequences or regions; leave out {name}."
            )
    reading: dict[str, Any] = options.reading() | {"signal": options.signal}
    records, name = read_sequences(options.positives, **reading), str(options.signal)
    values = records.signal
    if values is None:
        raise InputError(f"{records.source} has no column {name!r}. Give a table that has it.")
    examples = signal_examples(records, values.astype(float), name, options.folds, options.seed)
    return examples, {"positives": (records.sequences, records.ids, values)}


def _store_each(job: Job, **stages: dict[str, list[Any]]) -> list[dict[str, list[Any]]]:
    """Checkpoint, in one round, each contrast's tasks of each stage."""
    flat = {
        stage: [one for own in tasks.values() for one in own] for stage, tasks in stages.items()
    }
    return [
        {name: [next(handles) for _ in own] for name, own in tasks.items()}
        for tasks, handles in zip(stages.values(), map(iter, job.store(flat)), strict=True)
    ]


def _summary(job: Job, examples: "Examples", both_strands: bool) -> str:
    from motifdask.core.alphabet import decode

    measure = "Pearson" if examples.is_signal else "AUROC"
    rows = job.run.table("accuracy").query("measure == @measure").set_index(["contrast", "model"])
    flanks = examples.flanks_to_mask(both_strands)
    job.details |= {
        "best_model": "ensemble",
        "is_signal": examples.is_signal,
        "measure": measure,
        measure.lower(): {name: rows.loc[name, "value"].to_dict() for name in examples.contrasts},
        "strand": "both" if both_strands else "forward",
        "lengths": examples.lengths,
        "flanks": [(one.at_start, one.inset, decode(one.bases)) for one in flanks],
    }
    lines, motifs = [], job.run.table("importance")
    for name, labelled in list(examples.contrasts.items())[:_SUMMARISED]:
        best, baseline = rows.loc[name, "ensemble"], rows.loc[name, "composition"]
        lines.append(
            f"{'' if name == 'positive' else f'{name}: '}The ensemble's held-out {measure} is "
            f"{best['value']:.3f} (standard error {best['error']:.3f}) on {len(labelled.rows):,} "
            f"sequences, against {baseline['value']:.3f} for composition alone."
        )
        own = motifs[motifs["contrast"] == name]
        if best["value"] - 2 * best["error"] <= max(baseline["value"], 0.5 * (measure == "AUROC")):
            lines.append("It has learned nothing clear beyond composition.")
        elif labels := list(dict.fromkeys(own["family"].fillna(own["consensus"])))[:3]:
            lines.append(f"It relies most on {', '.join(labels)}.")
    return "\n".join(lines)
