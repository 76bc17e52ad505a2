"""The ``affinity`` command."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Literal

from motifdask.commands.options import RunOptions, SequenceSource, TableSource, option
from motifdask.commands.recipe import Job, command
from motifdask.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from motifdask.formats.measurements import Measurements
    from motifdask.occupancy.selection import AffinityFit

_NEEDS = {"signal": "probes", "round_column": "counts"}


class AffinityOptions(RunOptions):
    probes: TableSource = option(
        None, "A protein-binding microarray: a table of each probe's sequence and signal."
    )
    rounds: list[SequenceSource] | None = option(
        None, "SELEX reads: a FASTQ or FASTA file for each round, earliest first."
    )
    counts: TableSource = option(
        None, "SELEX counts: a table of sequences and their reads in each round, earliest first."
    )
    left_flank: str = option("", "The constant DNA before each sequence, if the input lacks it.")
    right_flank: str = option("", "The constant DNA after each sequence, if the input lacks it.")
    modes: int = option(2, "The most binding modes (separate motifs) to fit: 1 or 2.", 1, 2)
    signal: str | None = option(None, "The column of intensities in --probes.")
    scale: Literal["auto", "linear", "ln", "log2", "log10"] = option(
        "auto", "Whether the signals are intensities, or already their logs."
    )
    round_column: list[str] | None = option(
        None, "The columns of --counts to use, earliest first. [default: all that hold numbers]"
    )
    sequence_column: str | None = option(
        None, "The column of sequences, by name or 1-based number."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if sum(data is not None for data in (self.probes, self.rounds, self.counts)) != 1:
            raise InputError(
                "Give one kind of data: --probes TABLE, --rounds FILE FILE..., or --counts TABLE."
            )
        self.check_needs(_NEEDS)


@command
def affinity(options: AffinityOptions, job: Job) -> str:
    """Learn how strongly a protein binds each sequence, from PBM probes or SELEX."""
    from motifdask.core.lazy import task
    from motifdask.core.schemas.affinity import ACCURACY, BIASES, ENERGIES, HELD_OUT, SELECTION
    from motifdask.core.schemas.sites import COUPLINGS
    from motifdask.occupancy import selection, tables
    from motifdask.occupancy.library import Library

    library = Library.prepare(_read(options), options.left_flank, options.right_flank, options.seed)
    (kind,) = (
        name for name in ("probes", "rounds", "counts") if getattr(options, name) is not None
    )
    job.begin(**{kind: library}, expected_bytes=200 * len(library))
    (shared,) = job.store({"library": library}, ignoring=("modes",))
    blank = selection.composition_task(shared)
    first = {"composition": blank, "mode": selection.first_mode_task(shared, blank)}
    blank, single = job.store(first, ignoring=("modes",))
    additions = {"pairs": selection.pair_task(shared, single)}
    if options.modes > 1:
        second = selection.second_mode_task(shared, single)
        additions |= {"second_mode": second, "second_pairs": selection.pair_task(shared, second)}
    stored = dict(zip(additions, job.store(additions, ignoring=("modes",)), strict=True))
    fits = [single, stored.get("second_mode")][: options.modes]
    choices = [stored["pairs"], stored.get("second_pairs")][: options.modes]
    (fitted,) = job.store({"fits": selection.model_task(shared, blank, fits, choices)})
    job.store(
        {
            ENERGIES: task(tables.model_rows, fitted),
            COUPLINGS: task(tables.pair_rows, fitted),
            BIASES: task(tables.bias_rows, fitted),
            HELD_OUT: task(tables.score_rows, shared, fitted),
            ACCURACY: task(tables.accuracy_rows, fitted),
            SELECTION: task(tables.selection_rows, fitted),
        }
    )
    result, pearson = fitted.compute(), job.run.table("accuracy").set_index("model")["pearson"]
    job.details |= {"kind": "probes" if kind == "probes" else "selex", "n_sequences": len(library)}
    job.details |= {"best_model": result.best, "frame": asdict(library.frame)}
    job.details["pearson"] = pearson.fillna(0).to_dict()
    return _summary(result, pearson, kind == "probes", len(library.held_out))


def _read(options: AffinityOptions) -> "Measurements":
    from motifdask.formats.measurements import read_counts, read_probes, read_rounds

    if options.probes is not None:
        return read_probes(options.probes, options.signal, options.scale, options.sequence_column)
    if options.counts is not None:
        return read_counts(options.counts, options.round_column, options.sequence_column)
    return read_rounds(options.rounds or [])


def _summary(fitted: "AffinityFit", pearson: "pd.Series", is_array: bool, held_out: int) -> str:
    rows = f"{held_out:,} held-out {'probes' if is_array else 'sequences'}"
    if fitted.best is None:
        doubt = "" if is_array else " Check that the rounds are in order, earliest first."
        return f"Found no binding: no model predicts the {rows} better than composition.{doubt}"
    modes = fitted.models[fitted.best].fit.modes
    pairs = len(fitted.models["fe_pairs"].fit.modes[0].pairs)
    others = ", ".join(f"{name} {r:.3f}" for name, r in pearson.items() if name != fitted.best)
    lines = [
        f"Use {fitted.best}. Its best site is {modes[0].consensus()}, and the held-out data "
        f"support {pairs or 'no'} pair{'s' * (pairs != 1)} of positions.",
        *(f"They also ask for a second binding mode, {mode.consensus()}." for mode in modes[1:]),
        f"Its correlation with the {'log signal' if is_array else 'mean round'} of {rows} is "
        f"{pearson[fitted.best]:.3f} ({others}).",
    ]
    if round(pearson.max(), 3) > round(pearson[fitted.best], 3):
        lines.append(
            f"{pearson.idxmax()} correlates better on these, but the choice is by likelihood, "
            "which outliers sway less, and by that it is not clearly better."
        )
    return "\n".join(lines)
