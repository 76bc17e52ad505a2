"""Run tasks on a ``distributed`` cluster, and watch that its workers can do them."""

import asyncio
import json
import logging
import os
import socket
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from dask.delayed import Delayed
from distributed import Client, Future, KilledWorker, WorkerPlugin
from distributed.comm import CommClosedError
from distributed.utils import silence_logging_cmgr

from motifdask import __version__
from motifdask.core.lazy import task
from motifdask.core.workers import Stamp, stamp_of
from motifdask.errors import ClusterError, InputError, RunError, Stopped
from motifdask.runs.folder import Folder
from motifdask.runs.progress import Progress

_POLL_SECONDS = 0.2
_WATCH_SECONDS = 1.0
_STALLED_SECONDS = 20.0
_HELD_BACK_SECONDS = 60
_HELD_BACK = f"motifdask-{__version__}-held-back"
_MORE_MEMORY = "Give each worker more, or repeat the command with a lower --chunk-scale."


@dataclass
class ClusterScheduler:
    client: Client
    progress: Progress
    useful_runs: int
    stopping: threading.Event = field(default_factory=threading.Event)
    _checked: set[tuple[str, str]] = field(default_factory=set)
    _said: str = ""
    _last_work: float = field(default_factory=time.monotonic)
    _last_watch: float = 0

    def admit(self) -> None:
        """Check the scheduler, which unpickles every task, and guard against late workers."""
        with self._explained():
            if problem := self.client.run_on_scheduler(_version_check()):
                raise ClusterError(f"The Dask scheduler cannot do this run's work {problem}.")
            if workers := list(self._workers()):
                answers = self.client.run(_version_check(), workers=workers, on_error="ignore")
                self._refuse_unfit(answers.values())
            self.client.register_plugin(_gate(), name="motifdask")

    def check_workers(self, folder: Folder) -> None:
        with self._explained():
            if new := [one for one in self._workers() if (folder.url, one) not in self._checked]:
                answers = self.client.run(_worker_check(folder), workers=new, on_error="ignore")
                self._refuse_unfit(answers.values())
                self._checked |= {(folder.url, address) for address in answers}

    def see(self, files: dict[Path, Stamp]) -> bool:
        """A cluster that has no workers yet sees nothing."""
        with self._explained():
            if not (workers := list(self._workers())):
                return False
            seen = self.client.run(_stamps, list(files), workers=workers, on_error="return")
        return all(stamps == list(files.values()) for stamps in seen.values())

    def call(self, function: Callable[..., Any], /, *args: Any) -> Delayed:
        return task(function, *args)

    def compute(self, values: Sequence[Delayed]) -> list[Any]:
        with _large_graphs(), self._submitted(values) as (futures, ended):
            for future in ended:
                if future.status not in ("finished", "lost"):
                    future.result()
            return self.client.gather(futures)

    def keep(self, values: Sequence[Delayed]) -> list[Delayed]:
        with _large_graphs(), self._explained():
            return list(self.client.persist(list(values), optimize_graph=False))

    def run_tasks(
        self, tasks: Sequence[Delayed], folder: Folder, on_done: Callable[[], None]
    ) -> None:
        with self._submitted(tasks) as (_, ended):
            for future in ended:
                if future.status not in ("finished", "lost"):
                    self.check_workers(folder)  # One that has joined since may be the cause.
                    future.result()
                # Its result is in the folder. Held, it would be redone if its worker died.
                future.release()
                on_done()

    @contextmanager
    def _submitted(
        self, tasks: Sequence[Delayed]
    ) -> Iterator[tuple[list[Future], Iterator[Future]]]:
        """The tasks' futures, and the same in the order in which they end."""
        ended: SimpleQueue[Future] = SimpleQueue()
        with self._explained():
            futures = self.client.compute(list(tasks), optimize_graph=False)
            try:
                for future in futures:
                    future.add_done_callback(ended.put)
                yield futures, (self._next(ended) for _ in futures)
            finally:
                for future in futures:
                    future.release()

    def _next(self, ended: SimpleQueue[Future]) -> Future:
        self._last_work = time.monotonic()
        while not self.stopping.is_set():
            if self.client.status != "running":
                raise CommClosedError
            if time.monotonic() > self._last_watch + _WATCH_SECONDS:
                self._last_watch = time.monotonic()
                self._explain_waiting(list(self._workers().values()))
            try:
                return ended.get(timeout=_POLL_SECONDS)
            except Empty:
                continue
        raise Stopped

    def _workers(self) -> dict[str, dict[str, Any]]:
        """What the scheduler knows of each worker, unless one is being held back."""
        workers = self.client.scheduler_info(n_workers=-1).get("workers", {})
        events = (event for _, event in self.client.get_events(_HELD_BACK))
        self._refuse_unfit(event["problem"] for event in events if event["worker"] in workers)
        return workers

    def _refuse_unfit(self, problems: Iterable[str]) -> None:
        if problem := next(filter(None, problems), None):
            raise ClusterError(f"A worker cannot do this run's work {problem}.")

    def _explain_waiting(self, workers: list[dict[str, Any]]) -> None:
        paused = [worker for worker in workers if worker["status"] == "paused"]
        news = "" if workers else "The cluster has no workers. Waiting for them."
        if paused:
            size = paused[0]["memory_limit"] / 1e6
            news = f"{len(paused)} of {len(workers)} workers have paused, near their {size:,.0f} MB"
            news += " of memory."
        if news and news != self._said:
            self.progress.say(news)
        self._said = news
        busy = any(worker["metrics"].get("task_counts", {}).get("executing") for worker in workers)
        if busy or not paused:
            self._last_work = time.monotonic()
        elif time.monotonic() > self._last_work + _STALLED_SECONDS:
            raise ClusterError(f"{news} Finished chunks are kept. {_MORE_MEMORY}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except KilledWorker as error:
            raise RunError(
                f"One task ended {error.allowed_failures + 1} workers in turn, most likely for "
                f"lack of memory. {_MORE_MEMORY}"
            ) from None
        except Exception as error:
            if self.client.status != "running" or isinstance(
                error, CancelledError | CommClosedError
            ):
                raise ClusterError(
                    "The Dask scheduler was lost or restarted. Finished chunks are kept: "
                    "repeat the command once the cluster is up."
                ) from None
            raise


@contextmanager
def _large_graphs() -> Iterator[None]:
    """The regions to cut must travel in a graph, as nothing is stored before a run begins."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        yield


def _stamps(paths: list[Path]) -> list[Stamp | None]:
    return list(map(stamp_of, paths))


# The checks must work where motifdask is old or absent, so they travel whole, as closures.


def _version_check() -> Callable[[], str]:
    wanted = __version__

    def check() -> str:
        try:
            from motifdask import __version__ as found
        except ImportError:
            found = "not installed"
        return (found != wanted) * (
            f"(host {socket.gethostname()}): motifdask is {found} there and {wanted} here. "
            f"Install motifdask=={wanted} on every host, and restart the cluster"
        )

    return check


def _worker_check(folder: Folder) -> Callable[[], str]:
    wrong_version, url, lease = _version_check(), folder.url, folder.lease
    remedy = "Give every worker the same storage library, credentials and endpoint"
    if folder.is_local:
        remedy = "Choose a folder that every worker can write at the same path, or an s3:// URL"

    def check() -> str:
        if problem := wrong_version():
            return problem
        from motifdask.runs.folder import Folder

        try:
            Folder(url, lease).check_access()
        except Exception as error:
            cause = f"it cannot see or write {url} ({type(error).__name__})"
            return f"(host {socket.gethostname()}): {cause}. {remedy}"
        return ""

    return check


def _gate() -> WorkerPlugin:
    """Keeps a joining worker of another version from its tasks, while the client stops the run."""
    wrong_version = _version_check()

    class Gate(WorkerPlugin):
        async def setup(self, worker: Any) -> None:
            if problem := wrong_version():
                worker.log_event(_HELD_BACK, {"worker": worker.address, "problem": problem})
                await asyncio.sleep(_HELD_BACK_SECONDS)

    return Gate()


@contextmanager
def reach(scheduler: Client | str | os.PathLike[str]) -> Iterator[Client]:
    """A client, from itself, an address or a scheduler file."""
    if isinstance(scheduler, Client):
        yield scheduler
        return
    name = os.fspath(scheduler) if isinstance(scheduler, os.PathLike) else str(scheduler)
    try:  # Dask would wait for ever for a scheduler file to appear, or to become valid.
        file = Path(name).expanduser()
        address = (
            name if ":" in name and not file.exists() else json.loads(file.read_text())["address"]
        )
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(
            "scheduler must be threads, processes, sync, an address such as tls://host:8786, "
            f"or the file that 'dask scheduler --scheduler-file' wrote; got {name!r}."
        ) from None
    # The client logs a traceback for failures that end here in one message.
    with silence_logging_cmgr(logging.CRITICAL):
        try:
            client = Client(address, set_as_default=False)
        except Exception as error:  # Sockets, TLS and address parsing each have their own kinds.
            raise ClusterError(
                f"Cannot reach the Dask scheduler at {name} ({error}). Check that it is running, "
                "and for tls:// that DASK_CONFIG names the cluster's credentials."
            ) from None
        try:
            yield client
        finally:
            with suppress(Exception):  # A failed reconnection would hide the message that says so.
                client.close()
