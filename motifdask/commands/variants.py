"""The ``variants`` command."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from motifdask.commands.options import (
    LookupSource,
    MotifSource,
    RegionOptions,
    TableSource,
    argument,
    option,
)
from motifdask.commands.recipe import Job, command
from motifdask.commands.trained import inherited_reading, is_oriented, open_model, search_of
from motifdask.errors import InputError, listing
from motifdask.notes import note
from motifdask.runs.run import Run

if TYPE_CHECKING:
    from motifdask.scanning.search import Search
    from motifdask.variants.sources import VariantSource

_TAILS_AT_ONCE = 128
_WHOLE = 1 << 62


class VariantsOptions(RegionOptions):
    model: MotifSource = argument(
        "A train, discover or affinity run; or motifs, such as a file or jaspar:vertebrates."
    )
    variants: TableSource = argument(
        "A VCF; a table of chrom, pos (from 1), ref and alt; or a table of ref_sequence and "
        "alt_sequence. With --saturate, sequences or regions."
    )
    genome: LookupSource = option(None, "The reference genome: FASTA, 2bit or a folder of them.")
    saturate: bool = option(
        False, "Saturation mutagenesis: score every substitution in the sequences or regions."
    )
    width: int | None = option(
        None, "With --saturate, resize each region to this many bp. [default: the run's]"
    )
    motifs: MotifSource = option(
        None,
        "With a run, the motifs in which to look for lost or gained sites; or none. "
        "[default: the run's own]",
    )
    p: float | None = option(
        None,
        "The p-value threshold of a site. "
        "[default: 0.0001; 0.001 for a train run's motifs; a discovered motif's own threshold]",
        1e-300,
        0.01,
    )
    background: MotifSource = option(
        "uniform",
        "Background base frequencies for motifs: uniform, zhou, human, four numbers (A,C,G,T), or "
        "a file.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        given = [k for k, value in self.reading().items() if value is not None and k != "genome"]
        if given and not self.saturate:
            raise InputError(f"--{given[0].replace('_', '-')} goes only with --saturate.")


@command
def variants(options: VariantsOptions, job: Job) -> str:
    """Score variants with a model, and find the motif sites that they break or create."""
    from motifdask.core.lazy import spans, task
    from motifdask.core.schemas.variants import EFFECTS, MOTIF_EFFECTS, VARIANTS
    from motifdask.models.model import EitherWay
    from motifdask.variants import effects, ranking
    from motifdask.variants.placing import Placer
    from motifdask.variants.sites import site_labels, whole_tails

    run, stored = open_model(options.model)
    if options.motifs is not None and not stored:
        raise InputError("--motifs goes with a run that has a model; give motifs as MODEL instead.")
    motifs = options.motifs if run else options.model
    search, facts = search_of(run, motifs, options.p, options.background)
    search.note_short_models()
    labels = site_labels(search, facts)
    window, flank = stored.lengths[1] if stored else 0, int(search.widths.max(initial=1)) - 1
    source = _open_variants(options, run, Placer.reach_of(window, flank), job)
    limits = {"pairs": _WHOLE, "saturation": 2 * window, "genome": 0}
    masks = bool(stored and run and run.parameters.get("mask_lowercase"))
    placer = Placer(
        source.stretches, window, flank, limits[source.kind], source.kind == "genome", masks
    )
    if placer.on_genome:  # A variant there has no orientation, so no strand may be favoured.
        search = replace(search, models=[replace(m, one_strand=False) for m in search.models])
    job.begin(
        model=run.record["checksum"] if run else None,
        motifs=(search.models, labels),
        background=search.frequencies,
        variants=(source.reference, *source.content),
    )

    placing, searching = job.store({"placer": placer, "search": search})
    alleles = source.stored_chunks(job.store)
    scoring = effects.Scoring(placing, source.reference, alleles, options.seed)
    parts = [
        task(whole_tails, searching, *span) for span in spans(len(search.models), _TAILS_AT_ONCE)
    ]
    surveyed, tails = job.store({"survey": scoring.survey(), "tails": task(list, parts)})
    survey = surveyed.compute()
    _check(survey.reasons, sum(survey.sizes), options)

    chunks, by_model = scoring.chunks(survey), []
    if stored:
        best, names = stored.best, stored.contrasts
        loaded = (stored.load(name)[best].for_variants() for name in names)
        averages = run and is_oriented(run) and placer.on_genome
        models = [job.store({"model": EitherWay(one) if averages else one})[0] for one in loaded]
        (nulls,) = job.store({"nulls": scoring.nulls(survey, models)})
        for name, model, null in zip(names, models, nulls, strict=True):
            by_model += [task(effects.effect_rows, one, name, best, model, null) for one in chunks]
    by_motif = [task(effects.motif_effect_rows, one, searching, tails, labels) for one in chunks]
    results = {VARIANTS: [task(effects.variant_rows, one) for one in chunks], EFFECTS: by_model}
    results[MOTIF_EFFECTS] = by_motif if search.models else []
    ranked = ranking.strongest(chunks, by_model, results[MOTIF_EFFECTS], searching)
    *_, found = job.store(results | {"strongest": ranked})
    job.details |= ranking.join([one.compute() for one in found], search)
    job.details["reasons"] = survey.reasons
    job.details["best_model"] = stored.best if stored else None
    return _summary(job.details, sum(survey.sizes), search)


def _open_variants(
    options: VariantsOptions, run: Run | None, reach: int, job: Job
) -> "VariantSource":
    from motifdask.formats.sequences import read_batches
    from motifdask.variants.sources import open_saturation, open_variants

    if not options.saturate:
        return open_variants(options.variants, options.genome, reach, job.pack)
    reading = inherited_reading(options, run) if run else options.reading()
    return open_saturation(read_batches(options.variants, **reading), job.pack)


def _check(reasons: dict[str, int], total: int, options: VariantsOptions) -> None:
    from motifdask.formats.text import name_of
    from motifdask.variants.placing import MISMATCH
    from motifdask.variants.reference import check_assembly

    wrong, left_out = reasons.get(MISMATCH, 0), sum(reasons.values())
    check_assembly(wrong, total - left_out + wrong, name_of(options.variants), options.genome)
    if reasons:
        counts = listing(
            (f"{count:,}: {why}" for why, count in sorted(reasons.items())), len(reasons)
        )
        note(f"Left out {left_out:,} of {total:,} alleles ({counts}).")


def _summary(details: dict[str, Any], total: int, search: "Search") -> str:
    used, model = total - sum(details["reasons"].values()), details["best_model"]
    means = [f"the {model} model"] * bool(model)
    means += [f"{len(search.models):,} motif(s)"] * bool(search.models)
    lines = [f"Scored {used:,} of {total:,} alleles with {' and '.join(means)}."]
    if search.models and used:
        lines.append(
            f"{details['n_on_sites']:,} lie on a site of either allele, at {search.criterion}."
        )
    for top in details["strongest"][:1]:
        parts = [f"changes the score by {top['delta']:+.3g} (p = {top['p']:.2g})"] if model else []
        if site := top["site"]:
            parts.append(f"{site['verb']} a site of {site['name']}")
        lines.append(f"The strongest, {top['id']}, {' and '.join(parts)}.")
    return "\n".join(lines)
