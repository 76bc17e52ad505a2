"""The ``influence`` command."""

from typing import Literal

from motifdask.commands.options import RunOptions, TableSource, argument, option
from motifdask.commands.recipe import Job, command


class InfluenceOptions(RunOptions):
    series: TableSource = argument(
        "A table with a row for each sample and columns for the time, the replicate and each "
        "gene; or with a row for each gene, under a header of times."
    )
    source: list[str] | None = option(
        None, "A candidate regulator. Repeat for more. [default: all genes]"
    )
    target: list[str] | None = option(
        None, "A candidate target gene. Repeat for more. [default: all genes]"
    )
    time: str | None = option(
        None, "The column of times. [default: one called time, hour or the like]"
    )
    replicate: str | None = option(
        None, "The column that names each row's replicate. [default: one called replicate or rep]"
    )
    estimator: Literal["quantile", "adaptive"] = option(
        "quantile",
        "How expression is binned: quantile uses --levels bins, and adaptive uses Darbellay and "
        "Vajda's partitioning.",
    )
    levels: int | None = option(
        None,
        "Quantile bins for each gene's expression, 2 to 8. "
        "[default: 2 for one series, 4 with replicates]",
        2,
        8,
    )
    permutations: int = option(
        1000,
        "Randomised copies of each source for the null distribution, 19 to 100,000.",
        19,
        100_000,
    )


@command
def influence(options: InfluenceOptions, job: Job) -> str:
    """Test whether one gene's expression predicts another's in a time course."""
    from motifdask.core.lazy import task
    from motifdask.core.schemas.expression import INFLUENCE, PAIR_NULLS
    from motifdask.expression import pairs
    from motifdask.expression.grid import Grid
    from motifdask.formats.series import read_series
    from motifdask.formats.text import name_of

    series = read_series(options.series, options.time, options.replicate)
    test = options.estimator, options.levels, options.permutations, options.seed
    grid = Grid.of(series, name_of(options.series), options.source, options.target, *test)
    job.begin(series=series, expected_bytes=80 * grid.n_pairs)
    (shared,) = job.store({"grid": grid})
    (tests,) = job.store({"pairs": pairs.pair_tests(grid, shared)})
    (rates,) = job.store({"rates": pairs.pooled_rates(grid, tests)})
    rows = pairs.pair_rows(shared, tests, rates)
    _, overview = job.store({INFLUENCE: rows, "overview": pairs.overview(rows)})
    job.store({PAIR_NULLS: task(pairs.null_rows, shared, overview)})

    _, replicates, times = grid.values.shape
    job.details.update(genes=len(grid.genes), replicates=replicates, times=times)
    called, strongest = overview.compute()
    best = {name: column[0] for name, column in strongest.items()}
    verdict = "Strongest" if called["transfer"] else "No direction is established. Nearest"
    return (
        f"Tested {grid.n_pairs:,} ordered pair(s). At a false discovery rate of 5%, "
        f"{called['transfer']:,} pass by transfer from the source's past, and {called['dti']:,} by "
        f"DTI, which also counts same-time dependence.\n"
        f"{verdict}: {best['source']} -> {best['target']} (transfer {best['transfer']:.3g} nats, "
        f"p = {best['transfer_p']:.2g}, q = {best['transfer_q']:.2g})."
    )
