"""Threads, processes or a distributed cluster behind one call."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import dask
from dask.callbacks import Callback
from dask.delayed import Delayed
from dask.system import CPU_COUNT

from motifdask.core.blas import one_blas_thread
from motifdask.core.lazy import is_long, once, task
from motifdask.core.workers import Stamp, Workers
from motifdask.errors import ClusterError, Stopped, check_range
from motifdask.runs.folder import Folder
from motifdask.runs.progress import Progress

# The client's memory and its one GIL set this limit, however many workers there are.
MOST_RUNS = 16
_WORKERS_A_CORE = 4
_MODULES = {"threads": "threaded", "processes": "multiprocessing"}


@runtime_checkable
class Scheduler(Workers, Protocol):
    useful_runs: int
    """How many runs, side by side, keep the workers busy."""
    stopping: threading.Event
    """Once this is set, every run on the scheduler raises ``Stopped``."""

    def check_workers(self, folder: Folder) -> None:
        """Stop if the workers could not do this run's work."""

    def run_tasks(
        self, tasks: Sequence[Delayed], folder: Folder, on_done: Callable[[], None]
    ) -> None:
        """Run tasks that store their results in the folder, calling ``on_done`` as each ends."""


@dataclass
class LocalScheduler:
    kind: str
    pool: Executor | None = None
    useful_runs: int = 1
    stopping: threading.Event = field(default_factory=threading.Event)

    def check_workers(self, folder: Folder) -> None:
        """Local workers share this process's files and version."""

    def see(self, files: dict[Path, Stamp]) -> bool:
        """Whether they are to read: a lone thread gains nothing, and processes hold nothing."""
        return self.kind == "threads" and self.useful_runs > 1

    def call(self, function: Callable[..., Any], /, *args: Any) -> Delayed:
        return task(function, *args)

    def compute(self, values: Sequence[Delayed]) -> list[Any]:
        return self._compute(values, lambda: None)

    def keep(self, values: Sequence[Delayed]) -> list[Delayed]:
        return [once(value) for value in self.compute(values)]

    def run_tasks(
        self, tasks: Sequence[Delayed], folder: Folder, on_done: Callable[[], None]
    ) -> None:
        self._compute(tasks, on_done)

    def _compute(self, tasks: Sequence[Delayed], on_done: Callable[[], None]) -> list[Any]:
        keys = {task.key for task in tasks}

        urgent: set[Any] = set()

        def at_start(_: Any, state: dict[str, Any]) -> None:
            urgent.update(_needed_by_long_tasks(state["dependencies"]) - state["cache"].keys())
            state["ready"].sort(key=urgent.__contains__)  # Dask takes from the end.

        def before_task(key: Any, *_: Any) -> None:
            urgent.discard(key)
            if self.stopping.is_set():
                raise Stopped

        def after_task(key: Any, _: Any, __: Any, state: dict[str, Any], ___: Any) -> None:
            if urgent:
                state["ready"].sort(key=urgent.__contains__)
            if key in keys:
                on_done()

        # Passed by hand, callbacks do not leak between runs that share this process.
        callbacks = [*Callback.active, (None, at_start, before_task, after_task, None)]
        pool = {"pool": self.pool, "chunksize": 1} if self.pool else {}
        # Given a name instead, dask would import distributed to look for a client.
        get = import_module(f"dask.{_MODULES[self.kind]}").get if self.pool else dask.get
        try:
            # Schedulers cull for themselves, and dask's own pass is quadratic in the tasks.
            settings = {"optimize_graph": False, "scheduler": get, "callbacks": callbacks}
            return list(dask.compute(*tasks, **settings, **pool))
        except BrokenExecutor:
            raise ClusterError(
                "A worker process died, perhaps for lack of memory. Finished chunks are kept: "
                "repeat the command, with fewer --workers if it happens again."
            ) from None


def _needed_by_long_tasks(dependencies: dict[Any, set[Any]]) -> set[Any]:
    needed: set[Any] = set()
    fresh = set(filter(is_long, dependencies))
    while fresh:
        needed |= fresh
        fresh = {need for key in fresh for need in dependencies.get(key, ())} - needed
    return needed


def _start_process(parent: int) -> None:
    def leave_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle.
    one_blas_thread.__enter__()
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
def thread_pool(size: int) -> Iterator[Executor]:
    """After an error or Ctrl-C, nobody waits for its running tasks. They can no longer write."""
    threads = ThreadPoolExecutor(size)
    try:
        yield threads
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


@contextmanager
def _process_pool(size: int) -> Iterator[Executor]:
    # Unlike multiprocessing, loky does not run the user's script again in each worker.
    from loky import ProcessPoolExecutor

    processes = ProcessPoolExecutor(size, initializer=_start_process, initargs=(os.getpid(),))
    try:
        yield processes
    finally:
        processes.shutdown(kill_workers=sys.exc_info()[0] is not None)


@contextmanager
def connect(
    scheduler: Any = None, workers: int | None = None, progress: Progress | None = None
) -> Iterator[Scheduler]:
    """Start or reach the workers that ``--scheduler`` names.

    None means the active ``distributed.Client``, or else threads. A ``Scheduler`` that is already
    connected is passed through, so that several runs can share it.
    """
    if isinstance(scheduler, Scheduler):
        yield scheduler
        return
    check_range("workers", CPU_COUNT if workers is None else workers, 1, 1024)
    # More than this would only fill the memory.
    workers = min(workers or CPU_COUNT, _WORKERS_A_CORE * CPU_COUNT)
    scheduler = scheduler or _active_client() or "threads"
    with one_blas_thread:
        if scheduler == "sync":
            yield LocalScheduler("sync")
        elif scheduler in ("threads", "processes"):
            with (thread_pool if scheduler == "threads" else _process_pool)(workers) as pool:
                yield LocalScheduler(scheduler, pool, min(workers, MOST_RUNS))
        else:
            from motifdask.runs.cluster import ClusterScheduler, reach

            with reach(scheduler) as client:
                cluster = ClusterScheduler(client, progress or Progress(), MOST_RUNS)
                cluster.admit()
                yield cluster
