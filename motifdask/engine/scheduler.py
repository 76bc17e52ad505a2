"""Threads, processes or a distributed cluster behind one call."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import dask
from dask.callbacks import Callback
from dask.delayed import Delayed
from dask.system import CPU_COUNT
from threadpoolctl import threadpool_limits

from motifdask.engine.folder import Folder
from motifdask.errors import check_range


@runtime_checkable
class Scheduler(Protocol):
    def check_workers(self, folder: Folder) -> None:
        """Stop if the workers could not do this run's work."""

    def run_tasks(self, tasks: Sequence[Delayed], on_done: Callable[[], None]) -> list[Any]:
        """Compute the tasks, calling ``on_done`` as each one ends."""


@dataclass
class LocalScheduler:
    kind: str
    pool: Executor | None = None

    def check_workers(self, folder: Folder) -> None:
        """Local workers share this process's files and version."""

    def run_tasks(self, tasks: Sequence[Delayed], on_done: Callable[[], None]) -> list[Any]:
        keys = {task.key for task in tasks}

        def after_task(key: Any, *_: Any) -> None:
            if key in keys:
                on_done()

        # Passed by hand, callbacks do not leak between runs that share this process.
        callbacks = [*Callback.active, (None, None, None, after_task, None)]
        pool = {"pool": self.pool, "chunksize": 1} if self.pool else {}
        return list(dask.compute(*tasks, scheduler=self.kind, callbacks=callbacks, **pool))


def hold_to_one_thread() -> Any:
    """Keep BLAS from threading: its sums vary with the thread count, and dask fills the cores."""
    import scipy.linalg  # noqa: F401  Its own BLAS must be loaded to be limited.

    return threadpool_limits(1)


def _start_process(parent: int) -> None:
    def leave_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    hold_to_one_thread()
    threading.Thread(target=leave_with_parent, daemon=True).start()


def _active_client() -> Any:
    if "distributed" not in sys.modules:
        return None
    from distributed import default_client

    try:
        return default_client()
    except ValueError:
        return None


@contextmanager
def connect(scheduler: Any = None, workers: int | None = None) -> Iterator[Scheduler]:
    """Start or reach the workers that ``--scheduler`` names.

    None means the active ``distributed.Client``, or else threads. A ``Scheduler`` that is already
    connected is passed through, so that several runs can share it.
    """
    if isinstance(scheduler, Scheduler):
        yield scheduler
        return
    if workers is not None:
        check_range("workers", workers, 1)
    scheduler = scheduler or _active_client() or "threads"
    with hold_to_one_thread():
        if scheduler == "sync":
            yield LocalScheduler("sync")
        elif scheduler == "threads":
            with ThreadPoolExecutor(workers or CPU_COUNT) as threads:
                yield LocalScheduler("threads", threads)
        elif scheduler == "processes":
            # Unlike multiprocessing, loky does not run the user's script again in each worker.
            from loky import ProcessPoolExecutor

            with ProcessPoolExecutor(
                workers or CPU_COUNT, initializer=_start_process, initargs=(os.getpid(),)
            ) as processes:
                yield LocalScheduler("processes", processes)
        else:
            from motifdask.engine.cluster import connect_cluster

            with connect_cluster(scheduler) as cluster:
                yield cluster
