"""The ``activity`` command."""

from typing import TYPE_CHECKING, Any, Literal

from motifdask.commands.contrast_options import PromoterOptions
from motifdask.commands.options import MotifSource, TableSource, argument, option
from motifdask.commands.recipe import Job, command

if TYPE_CHECKING:
    from motifdask.activity.analysis import Analysis, Store
    from motifdask.activity.rows import Ordered, Unrelated
    from motifdask.core.motif_set import MotifSet

_MOST_IN_A_TABLE = 100
_READING = ("signal", "samples", "layer", "promoters", "annotation", "upstream", "downstream")


class ActivityOptions(PromoterOptions):
    table: TableSource = argument(
        "Sequences, regions or genes with their measurements: a table, Parquet or AnnData."
    )
    signal: list[str] | None = option(
        None,
        "The column of measurements to explain. Repeat for more. "
        "[default: the fold changes, or all samples]",
    )
    samples: MotifSource = option(
        None,
        "Compare groups of samples: a table of sample and group, or a column of AnnData's obs. "
        "Unlisted samples are left out.",
    )
    known: MotifSource = option(
        "auto",
        "The motif database to test. auto picks the JASPAR collection of the likeliest taxon.",
    )
    transform: Literal["auto", "counts", "log", "none"] = option(
        "auto",
        "How to normalise: log is log2(1 + x), and counts first scales the samples to one library "
        "size.",
    )
    center: bool | None = option(
        None,
        "Compare samples with each other by subtracting each row's mean; =false turns it off. "
        "[default: on, for samples]",
    )
    layer: str | None = option(None, "The layer of AnnData to read in place of X.")
    max_motifs: int = option(
        5, "The most de novo motifs to find for high values, and for low ones.", 0, 100
    )


@command
def activity(options: ActivityOptions, job: Job) -> str:
    """Find the motifs that go with a fold change, an activity, or each of many samples."""
    from functools import partial

    from motifdask.activity.analysis import in_order, prepare, usable_rows
    from motifdask.activity.reading import read_measured
    from motifdask.activity.scaling import choose_scale
    from motifdask.formats.motifs import read_motifs
    from motifdask.motifs.known import is_automatic
    from motifdask.motifs.taxa import choose_known
    from motifdask.runs.activity_findings import summarise

    known = None if is_automatic(options.known) else in_order(read_motifs(options.known))
    reading = options.reading() | {name: getattr(options, name) for name in _READING}
    measured = read_measured(options.table, job.cleanup, **reading)
    scale = choose_scale(measured.signals, options.transform, options.center)
    settings, names = (options.strand == "both", options.seed), measured.signals.names
    ordered = usable_rows(measured, scale, options.seed)
    job.begin(
        table=(measured.records, measured.rows, names, scale.checksum, scale.centred),
        samples=measured.groups,
        known=known or "auto",
        promoters=None,
        annotation=None,
        expected_bytes=3 * len(ordered.sequences.codes)
        + 60_000 * len(names)
        + 300 * len(ordered.ids),
    )
    store = partial(job.store, ignoring=("known", "max_motifs"))
    rows, reference = _choose_rows(job, store, ordered, *settings)
    job.details |= {"signals": len(names), "sequences": len(rows.ids), "scale": str(scale)}
    job.details |= {"centred": scale.centred, "transform": scale.transform}

    in_process = getattr(job.scheduler, "kind", "") in ("threads", "sync")
    analysis = prepare(measured, scale, rows, *settings, store, in_process)
    built = _build_motifs(job, analysis, options.max_motifs, scale.centred)
    known = _store_effects(job, analysis, known or in_order(choose_known(reference, built)))
    _store_motifs(job, built, known)
    return summarise(job.run)


def _choose_rows(
    job: Job, store: "Store", ordered: "Ordered", both_strands: bool, seed: int
) -> tuple["Unrelated", Any]:
    """The unrelated rows, packed, and a sample of their sequences in memory."""
    from dataclasses import replace

    from motifdask.activity.rows import choose_unrelated
    from motifdask.core.lazy import task
    from motifdask.design.groups import find_groups

    (sequences,) = store({"sequences": ordered.sequences})
    (first,) = store({"relatives": find_groups(sequences, len(ordered.sequences.codes), task)})
    rows = choose_unrelated(ordered, first.compute(), both_strands, seed)
    return replace(rows, sequences=job.pack(rows.sequences)), rows.leading()


def _build_motifs(job: Job, analysis: "Analysis", max_motifs: int, centred: bool) -> "MotifSet":
    """What is low in one of two samples is high in the other, so one search finds it."""
    from motifdask.activity.building import built_motifs, search_tasks
    from motifdask.activity.scaling import FEW_SIGNALS

    names, residuals = analysis.names, analysis.residuals
    if analysis.groups:
        names, residuals = analysis.group_names, [analysis.contrasts]
    if not max_motifs or len(names) > FEW_SIGNALS:
        return built_motifs([])
    searches = search_tasks(
        analysis.rows,
        analysis.blocks,
        residuals,
        names,
        both_ends=not (len(names) == 2 and (centred or analysis.groups)),
        both_strands=analysis.both_strands,
        max_motifs=max_motifs,
        seed=analysis.seed,
    )
    (found,) = job.store({"searches": searches}, ["known"])
    return built_motifs([one.compute() for one in found])


def _store_effects(job: Job, analysis: "Analysis", known: "MotifSet") -> "MotifSet":
    """Also gives the known motifs their families."""
    import xarray as xr

    from motifdask.activity.analysis import effect_array, effect_rows
    from motifdask.activity.effects import joined
    from motifdask.activity.scaling import FEW_SIGNALS
    from motifdask.core.lazy import task
    from motifdask.core.schemas import activity as schemas
    from motifdask.motifs.families import with_families

    names, labels = analysis.names, {"sequence": analysis.rows.ids, "motif": known.ids}
    sites = xr.Dataset({"strength": (tuple(labels), analysis.sites(known))}, labels)
    families = task(getattr, task(with_families, known), "facts")
    facts, sites = job.store({"family-names": families, schemas.STRENGTHS: sites})
    known = known.assign(family=facts.compute()["family"])
    regression = analysis.regression(sites["strength"].data, job.store)
    (effects,) = job.store({"effects": analysis.effects(regression)})
    bins = analysis.bins(regression, known) if len(names) <= FEW_SIGNALS else []
    results: dict[Any, Any] = {schemas.BINS: bins}
    if len(names) <= _MOST_IN_A_TABLE:
        results[schemas.ACTIVITY] = effect_rows(regression, task(joined, effects), known, names)
    else:
        results[schemas.ACTIVITY_ARRAY] = effect_array(analysis, effects, known)
    if analysis.groups:
        of_groups = analysis.group_effects(regression, effects)
        groups = analysis.group_names
        results[schemas.GROUPS] = effect_rows(regression, of_groups, known, groups, "group")
    job.store(results)
    return known


def _store_motifs(job: Job, built: "MotifSet", known: "MotifSet") -> None:
    from motifdask.core.schemas.activity import BUILT_MOTIFS
    from motifdask.core.schemas.motifs import MATCHES, MOTIFS
    from motifdask.motifs.naming import motif_tables

    tables = motif_tables(built, known)
    del tables[MATCHES]
    job.store({BUILT_MOTIFS: tables.pop(MOTIFS)} | tables)
