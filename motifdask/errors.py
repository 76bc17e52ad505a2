"""The errors that users are meant to read. The command line prints them without a traceback."""

import re
from collections.abc import Iterable


class MotifdaskError(Exception):
    """Something that the user can put right; the message says what and how."""

    def __str__(self) -> str:
        return as_sentence(Exception.__str__(self))


class InputError(MotifdaskError, ValueError):
    """A file, a value or an option that cannot be used."""


class RunError(MotifdaskError):
    """A run folder or a cluster that cannot be used as it stands."""


class OtherRunError(RunError):
    """The folder holds a run that only ``overwrite`` may replace."""


class ClusterError(RunError):
    """Workers that can do no run's work as they stand."""


class Stopped(BaseException):
    """Ends a run in another thread, as Ctrl-C ends one in the main thread."""


IN_MEMORY = re.compile(r"the (\w+ given|DataFrame)\b")
"""What messages call an input that has no path."""


def as_sentence(message: str) -> str:
    """With a capital, if it starts with what ``IN_MEMORY`` matches.

    >>> as_sentence("the genes given are not in the DataFrame."), as_sentence("the peaks.fa: cut")
    ('The genes given are not in the DataFrame.', 'the peaks.fa: cut')
    """
    return f"T{message[1:]}" if IN_MEMORY.match(message) else message


def check_range(name: str, value: float, low: float, high: float = float("inf")) -> None:
    """Refuse an option outside ``low..high``, both ends allowed."""
    if not low <= value <= high:
        allowed = (
            f"at least {low:.10g}" if high == float("inf") else f"from {low:.10g} to {high:.10g}"
        )
        raise InputError(f"{name} must be {allowed}; got {value:.10g}.")


def listing(names: Iterable[object], most: int = 5) -> str:
    """Some names for a message: ``a, b, c and 12 more``."""
    texts = [str(name)[:60] for name in names]
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more


def did_you_mean(typed: str, known: Iterable[str]) -> str:
    """A sentence to add to a message, or nothing if no known name is close."""
    from difflib import get_close_matches

    close = get_close_matches(typed, list(known), 1)
    return f" Did you mean {close[0]}?" if close else ""


def check_choice(name: str, value: object, allowed: tuple[str, ...]) -> None:
    if value not in allowed:
        raise InputError(f"{name} must be one of {', '.join(allowed)}; got {value!r}.")
