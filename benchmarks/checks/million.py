"""The whole of ``discover`` on a large input, on a cluster of separate processes.

    python -m benchmarks.checks.million [SEQUENCES]... [--checkout FOLDER] [--workers 2 | --threads]
        [--regions]

The serial share is the time in which no task runs (start-up, reading, building graphs, and waits
between rounds) over that time plus all tasks'. The client is the process of the command itself.
``--checkout`` runs another version of motifdask, on the same input.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from multiprocessing import Pool
from pathlib import Path
from typing import Any

import dask
from dask.utils import key_split
from distributed import Client, LocalCluster, get_task_stream

from benchmarks.windows import write_peaks, write_windows

# Named, the collection is the same in every version.
OPTIONS = "--known", "jaspar:vertebrates", "--quiet"


def discover(file: Path, checkout: Path, *options: str) -> tuple[float, Any]:
    """The command's wall time, and its process's use of resources."""
    if file.suffix == ".bed":
        options += "--genome", str(file.with_suffix(".fa"))
    with tempfile.TemporaryDirectory() as out:
        words = [sys.executable, "-m", "motifdask", "discover", file, "-o", out, *OPTIONS]
        started = time.perf_counter()
        process = subprocess.Popen([*words, *options], cwd=checkout, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise RuntimeError("discover failed")
        return time.perf_counter() - started, usage


def on_threads(file: Path, small: Path, checkout: Path) -> str:
    discover(small, checkout)
    seconds, usage = discover(file, checkout)
    cpu = usage.ru_utime + usage.ru_stime
    return f"{seconds:.1f} s on threads, {cpu:.1f} s of CPU, {usage.ru_maxrss / 2**20:.2f} GB"


def on_a_cluster(file: Path, small: Path, checkout: Path, workers: int) -> str:
    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with (
        # As in deploy/.
        dask.config.set({"distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None}),
        LocalCluster(n_workers=workers, threads_per_worker=1, **local) as cluster,
        Client(cluster) as client,
    ):
        address = "--scheduler", cluster.scheduler_address
        discover(small, checkout, *address)
        with get_task_stream(client) as stream:
            seconds, usage = discover(file, checkout, *address)
        worker_peak = max(client.run(_peak_gigabytes).values())
    spans, by_name = [], Counter()
    for task in stream.data:
        for step in task["startstops"]:
            if step["action"] == "compute":
                spans.append((step["start"], step["stop"]))
                by_name[key_split(task["key"])] += step["stop"] - step["start"]
    serial, reached = seconds, 0.0
    for start, stop in sorted(spans):
        serial -= max(stop - max(start, reached), 0)
        reached = max(reached, stop)
    lengths = [stop - start for start, stop in spans]
    return (
        f"{seconds:.1f} s on {workers} workers; {len(spans):,} tasks took {sum(lengths):.1f} s, "
        f"the longest {max(lengths):.1f} s; serial {serial:.1f} s "
        f"({serial / (serial + sum(lengths)):.1%}); the client used "
        f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU and {usage.ru_maxrss / 2**20:.2f} GB, "
        f"and a worker {worker_peak:.2f} GB\n  "
        + ", ".join(f"{name} {total:.1f} s" for name, total in by_name.most_common(16))
    )


def _peak_gigabytes() -> float:
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sequences", type=int, nargs="*", default=[1_000_000])
    parser.add_argument("--checkout", type=Path, default=Path(__file__).parents[2])
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--threads", action="store_true", help="Use no cluster, as by default.")
    parser.add_argument("--regions", action="store_true", help="Cut them from a genome.")
    asked = parser.parse_args()
    checkout = asked.checkout.resolve()
    sys.path.insert(0, str(checkout))  # For the scheduler, and the workers that it starts.
    for n in asked.sequences:
        with tempfile.TemporaryDirectory() as folder:
            # A child starts with its parent's peak memory, so this process must stay small.
            with Pool(1) as helper:
                write, kind = (write_peaks, "bed") if asked.regions else (write_windows, "fa")
                files = [(Path(folder, f"{size}.{kind}"), size) for size in (n, 2000)]
                file, small = helper.starmap(write, files)
            if asked.threads:
                line = on_threads(file, small, checkout)
            else:
                line = on_a_cluster(file, small, checkout, asked.workers)
        print(f"{n:,} sequences: {line}", flush=True)
