"""Which method answers when the caller names none."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

from motifdask.binding.theory.exact import Exact
from motifdask.binding.theory.method import Method, TooMuchWorkError
from motifdask.binding.theory.sampling import Sampling

EXACT_EFFICIENCY_WIDTH = 24
EXACT_LIMITS_WIDTH = 20

Result = TypeVar("Result")


@dataclass(frozen=True)
class Auto:
    """Exact for efficiency up to width 24 and for limits up to width 20; otherwise sampled."""

    sampling: Sampling = field(default_factory=Sampling)


AUTO = Auto()


def solve(compute: Callable[[Method], Result], method: Method | Auto, narrow: bool) -> Result:
    """Apply the method; under ``Auto``, the exact one to a motif that is ``narrow`` enough."""
    if not isinstance(method, Auto):
        return compute(method)
    if narrow:
        with suppress(TooMuchWorkError):
            return compute(Exact())
    return compute(method.sampling)
