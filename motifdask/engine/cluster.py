"""Run tasks on a ``distributed`` cluster."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dask.delayed import Delayed
from distributed import Client, as_completed

from motifdask.engine.folder import Folder
from motifdask.errors import InputError, RunError


@dataclass
class ClusterScheduler:
    client: Client

    def check_workers(self, folder: Folder) -> None:
        from motifdask.engine.scheduler import hold_to_one_thread

        self.client.run(lambda: hold_to_one_thread() and None)

    def run_tasks(self, tasks: Sequence[Delayed], on_done: Callable[[], None]) -> list[Any]:
        futures = self.client.compute(list(tasks))
        try:
            for future in as_completed(futures, loop=self.client.loop):
                future.result()
                on_done()
            return self.client.gather(futures)
        finally:
            self.client.cancel(futures)


@contextmanager
def connect_cluster(scheduler: Client | str | os.PathLike[str]) -> Iterator[ClusterScheduler]:
    """Reach a cluster by its client, its address or its scheduler file."""
    if isinstance(scheduler, Client):
        yield ClusterScheduler(scheduler)
        return
    name = os.fspath(scheduler)
    if Path(name).is_file():
        where = {"scheduler_file": name}
    elif ":" in name:
        where = {"address": name}
    else:
        raise InputError(
            "scheduler must be threads, processes, sync, an address such as tls://host:8786, "
            f"or a scheduler file; got {name!r}."
        )
    try:
        client = Client(**where, set_as_default=False)
    except OSError as error:
        raise RunError(f"Cannot reach the Dask scheduler at {name}: {error}") from None
    with client:
        yield ClusterScheduler(client)
