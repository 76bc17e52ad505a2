"""Timing and printing for the benchmarks.

Each benchmark is a module with ``measure() -> Iterator[Ratio]``, which checks that both sides give
the same result. ``python -m benchmarks NAME...`` runs them with one thread on each side.
"""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")


class Unavailable(Exception):
    """A peer or a data set that a benchmark needs is missing."""


@dataclass(frozen=True)
class Ratio:
    job: str
    peer: str
    peer_seconds: float
    our_seconds: float
    target: float

    def __str__(self) -> str:
        ratio = self.peer_seconds / self.our_seconds
        return (
            f"{self.job}: {self.our_seconds:.3g} s against {self.peer_seconds:.3g} s for "
            f"{self.peer}: {ratio:.1f}x (target {self.target:g}x, "
            f"{'met' if ratio >= self.target else 'MISSED'})"
        )


def timed(call: Callable[[], Result], repeats: int = 3) -> tuple[float, Result]:
    """The least wall time of several calls, and the result. Two or more exclude compilation."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = call()
        seconds.append(time.perf_counter() - started)
    return min(seconds), result


def data_folder() -> Path:
    if not os.environ.get("MOTIFDASK_DATA"):
        raise Unavailable("MOTIFDASK_DATA is unset")
    return Path(os.environ["MOTIFDASK_DATA"])
