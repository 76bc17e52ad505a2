"""Two workers against one, on jobs of over 30 s.

    python -m benchmarks.checks.workers [JOB]... [--cluster] [--share 1]

It times the whole call in a warm process, from reading the input to the report.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import dask
from distributed import Client, LocalCluster

import motifdask
from benchmarks.accessibility import write_counts, write_regions
from benchmarks.harness import timed
from benchmarks.snvs import fly_chromosome, write_snvs
from benchmarks.windows import write_windows
from tests.helpers import assert_same_results

Job = Callable[..., motifdask.Run]
KNOWN = "jaspar:vertebrates"


def discover(folder: Path, share: float) -> Job:
    windows = write_windows(folder / "a.fa", int(400_000 * share))
    return partial(motifdask.discover, windows, known=KNOWN)


def train(folder: Path, share: float) -> Job:
    n = int(15_000 * share)
    classes = write_windows(folder / "a.fa", n), write_windows(folder / "b.fa", n, 0, first=n)
    return partial(motifdask.train, *classes)


def variants(folder: Path, share: float) -> Job:
    codes, genome = fly_chromosome(folder)
    write_snvs(folder / "a.vcf", codes, int(4_000_000 * share))
    return partial(motifdask.variants, KNOWN, folder / "a.vcf", genome=genome)


def activity(folder: Path, share: float) -> Job:
    regions = write_regions(folder, int(200_000 * share))
    counts = write_counts(folder / "a.h5ad", regions, 640, 10)
    return partial(motifdask.activity, counts, genome=regions.genome, known=KNOWN)


def survey(folder: Path, share: float) -> Job:
    return partial(motifdask.survey, KNOWN, sample=int(600 * share))


JOBS = {job.__name__: job for job in (discover, train, variants, activity, survey)}


@contextmanager
def warm_and_real(make: Callable[[Path, float], Job], share: float) -> Iterator[tuple[Job, Job]]:
    """A small job that compiles what the real one needs, and the real one."""
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        yield make(Path(small), 0.01), make(Path(large), share)


@contextmanager
def workers(kind: str, count: int) -> Iterator[dict[str, Any]]:
    if kind == "threads":
        yield {"scheduler": "threads", "workers": count}
        return
    with (
        # As in deploy/.
        dask.config.set({"distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None}),
        LocalCluster(
            n_workers=count,
            threads_per_worker=1,
            host="127.0.0.1",
            security=True,
            dashboard_address="127.0.0.1:0",
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield {"scheduler": client}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(JOBS))
    parser.add_argument("--cluster", action="store_true", help="Use processes over TLS.")
    parser.add_argument("--share", type=float, default=1, help="Scale the input.")
    asked = parser.parse_args()
    kind = "cluster" if asked.cluster else "threads"
    for name in asked.jobs:
        results = []
        with warm_and_real(JOBS[name], asked.share) as (small, large):
            for count in (1, 2):
                with workers(kind, count) as options:
                    small(quiet=True, **options)
                    results.append(timed(partial(large, quiet=True, **options), 1))
        (one, first), (two, second) = results
        assert_same_results(first, second)
        print(
            f"{name}, {kind}: {one:.1f} s on one worker, {two:.1f} s on two: {one / two:.2f}x",
            flush=True,
        )
