"""The ``compare`` command."""

from typing import TYPE_CHECKING, Any

from motifdask.commands.options import (
    LookupSource,
    MotifSource,
    RegionOptions,
    SequenceSource,
    TableSource,
    option,
)
from motifdask.commands.recipe import Job, command
from motifdask.errors import InputError
from motifdask.notes import note

if TYPE_CHECKING:
    from motifdask.binding.experiments import Labelled

PAPER_SIZES = (20, 50, 100, 200, 500)
PAPER_ODDS = 200.0

_NEEDS = {
    "peaks": "motif",
    "motif": "peaks",
    "controls": "peaks",
    "genome": "peaks",
    "sites": "nonsites",
    "nonsites": "sites",
    "min_escore": "pbm",
}


class CompareOptions(RegionOptions):
    pbm: TableSource = option(
        None, "A protein-binding microarray's table of all contiguous 8-mers."
    )
    peaks: SequenceSource = option(
        None,
        "Peak sequences, or regions with --genome. Each gives one site: its best match to --motif "
        "within 100 bp of its centre.",
    )
    motif: MotifSource = option(
        None,
        "The factor's PWM: a file of one motif, a name such as jaspar:MA0142.1, or a discover "
        "run, whose first motif is taken.",
    )
    controls: SequenceSource = option(
        None,
        "Sequences or regions from which to draw background k-mers. "
        "[default: matched regions of --genome, or else shuffled peaks]",
    )
    sites: SequenceSource = option(
        None, "Known binding sites, aligned, of one width and on one strand."
    )
    nonsites: SequenceSource = option(None, "Unbound k-mers of the same width as --sites.")
    train: tuple[int, ...] = option(PAPER_SIZES, "Training set sizes to try, in sites.", 1)
    replicates: int = option(100, "Random train/test splits at each training size.", 1, 100_000)
    odds: float = option(
        PAPER_ODDS,
        "Background k-mers to draw for each peak. Not used with --pbm or --sites.",
        1,
        1e6,
    )
    ridge: float = option(0.2, "The ridge penalty on the base weights of fe and fe_pairs.", 0, 1e6)
    pseudocount: float = option(
        1.0,
        "The PWM's pseudocount at each position, split by the background frequencies.",
        1e-6,
        1e6,
    )
    min_escore: float | None = option(
        None,
        "Call a PBM 8-mer bound if its E-score is above this. "
        "[default: by Q < 0.005 if the table has Q, else 0.32]",
    )
    genome: LookupSource = option(
        None, "The genome (FASTA or 2bit), for regions and matched controls."
    )
    mask_lowercase: bool = option(
        False, "Ignore soft-masked (lower-case) bases in peaks and controls."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_needs(_NEEDS)
        if sum(data is not None for data in (self.pbm, self.peaks, self.sites)) != 1:
            raise InputError(
                "Give one kind of data: --pbm TABLE, or --peaks SEQUENCES with --motif MOTIF, "
                "or --sites FILE with --nonsites FILE."
            )
        if not self.train:
            raise InputError("train must name at least one number of sites.")
        self.train = tuple(sorted(set(self.train)))


@command
def compare(options: CompareOptions, job: Job) -> str:
    """Find whether a weight matrix or a free energy model predicts a factor's sites better."""
    from motifdask.binding import comparison
    from motifdask.binding.crossvalidation import Recipe
    from motifdask.binding.dependence import log_bayes_factor
    from motifdask.binding.verdict import judge
    from motifdask.core.schemas.sites import COUPLINGS, CV, DEPENDENCE, MODELS, SITES
    from motifdask.core.schemas.theory import LIMITS

    data, seed = _label(options), options.seed
    sizes = data.usable_sizes(options.train, options.train == PAPER_SIZES)
    recipe = Recipe(data.kind != "pbm", options.pseudocount, options.ridge)
    job.begin(**_contents(options, data), expected_bytes=3 * data.sites.width * data.nonsites.total)
    (shared,) = job.store({"words": data})
    models, couplings, limits = comparison.fit_tasks(shared, recipe, seed)
    splits = "train", "replicates"
    job.store(
        {
            CV: comparison.split_tasks(data, recipe, sizes, options.replicates, seed, shared),
            MODELS: models,
            COUPLINGS: couplings,
            LIMITS: limits,
            SITES: comparison.word_tasks(data, shared),
            DEPENDENCE: comparison.dependence_task(data, seed, shared),
        },
        ignoring=dict.fromkeys((MODELS, COUPLINGS, LIMITS, SITES, DEPENDENCE), splits),
    )
    counts = {"n_sites": data.sites.total, "n_nonsites": data.nonsites.total}
    has_pairs = len(job.run.table("couplings")) > 0
    verdict = judge(job.run.table("cv"), job.run.table("models"), **counts, has_pairs=has_pairs)
    job.details.update(counts, kind=data.kind, origin=data.origin)
    job.details.update(best_model=verdict.model, tied_with=verdict.tied_with)
    job.details["log_bayes_factor"] = log_bayes_factor(data.nonsites)
    return verdict.summary


def _contents(options: CompareOptions, data: "Labelled") -> dict[str, Any]:
    """Each input counts by the words that came of it."""
    peaks = data if options.controls is None else data.sites
    words = {"pbm": data, "peaks": peaks, "motif": (*data.motif, data.sites), "sites": data.sites}
    return {name: words.get(name, data.nonsites) for name in options.sources(lookups=False)}


def _label(options: CompareOptions) -> "Labelled":
    from motifdask.binding import experiments

    if options.peaks is not None:
        reading = options.reading() | {"mask_lowercase": options.mask_lowercase}
        drawing = options.odds, options.pseudocount, options.seed
        sources = options.peaks, options.motif, options.controls
        return experiments.from_peaks(*sources, *drawing, **reading)
    if options.odds != PAPER_ODDS:
        note("--odds is for peaks; these words keep their own odds.")
    if options.pbm is not None:
        return experiments.from_pbm(options.pbm, options.min_escore, options.seed)
    return experiments.from_words(options.sites, options.nonsites)
