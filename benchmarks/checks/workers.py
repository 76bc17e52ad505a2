"""Two workers against one: ``python -m benchmarks.checks.workers [threads|cluster]...``.

The job is a survey with over 30 s of tasks. Start-up, compilation and the report are left out.
"""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dask
import pandas as pd
from distributed import Client, LocalCluster

import motifdask

MOTIFS = 600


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


def survey(sample: int, **options: Any) -> tuple[float, pd.DataFrame]:
    with tempfile.TemporaryDirectory() as folder:
        run = motifdask.survey(
            "jaspar:vertebrates", out=folder, sample=sample, quiet=True, **options
        )
        return sum(stage["seconds"] for stage in run.record["stages"]), run.table("limits")


if __name__ == "__main__":
    for kind in sys.argv[1:] or ("threads", "cluster"):
        results = []
        for count in (1, 2):
            with workers(kind, count) as options:
                survey(10, **options)
                results.append(survey(MOTIFS, **options))
        (one, first), (two, second) = results
        pd.testing.assert_frame_equal(first, second, check_exact=True)
        print(
            f"{kind}: {one:.1f} s on one worker, {two:.1f} s on two: {one / two:.2f}x", flush=True
        )
