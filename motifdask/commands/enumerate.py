"""The ``enumerate`` command."""

from motifdask.commands.options import MotifSource, RunOptions, argument, option
from motifdask.commands.recipe import Job, command


class EnumerateOptions(RunOptions):
    motif: MotifSource = argument(
        "A file of one motif, a name such as jaspar:MA0004.1, or a discover run for its first "
        "motif. Its width is at most 13."
    )
    odds: float = option(200.0, "How rare sites are: background k-mers for each site.")
    background: MotifSource = option(
        "zhou",
        "Background base frequencies: uniform, zhou, human, four numbers (A,C,G,T), or a FASTA "
        "file to count.",
    )
    pseudocount: float = option(
        1.0, "The PWM's pseudocount at each position, split by the background frequencies."
    )
    reference: str | None = option(
        None,
        "Take this k-mer's score as known, as Zhou's paper does, in place of fitting an "
        "intercept. With consensus, the motif's own is taken.",
    )


@command
def enumerate(options: EnumerateOptions, job: Job) -> str:
    """Write the score, probabilities and variances of every k-mer under one motif."""
    from motifdask.binding import theory, wmers
    from motifdask.core.schemas.theory import WMERS
    from motifdask.formats.motifs import read_motif

    motif, odds, reference = read_motif(options.motif), options.odds, options.reference
    model = wmers.enumerable_model(motif, options.background, odds, options.pseudocount, reference)
    job.begin(
        motif=motif,
        background=model.background.frequencies,
        expected_bytes=8 * len(WMERS.variables) * 4**motif.width,
    )
    _, overview = job.store(
        {WMERS: wmers.enumerate_wmers(model, reference), "overview": wmers.score_overview(model)}
    )
    efficiency, ideal_error = theory.efficiency(model, reference), theory.limits(model).ideal_error
    job.details.update(
        overview.compute(),
        motif_id=motif.id,
        name=motif.name,
        probabilities=model.probabilities.tolist(),
        ideal_error=ideal_error,
        nearest={"WM": efficiency.word_wm, "FE": efficiency.word_fe},
    )
    ending = efficiency.reason or f"FE's efficiency relative to WM is {efficiency.are:.2f}"
    return (
        f"Enumerated the {4**motif.width:,} words of {motif.id} ({motif.name}); "
        f"{job.details['n_predicted']:,} are predicted sites at odds {odds:g}.\n"
        f"The ideal error rate is {ideal_error:.3g}; {ending}."
    )
