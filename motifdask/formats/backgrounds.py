"""The values of ``--background``: a name, four frequencies, a MEME file, or sequences to count."""

import os
import re
import tomllib
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from motifdask.core.alphabet import BASES
from motifdask.core.background import Background, count_pairs
from motifdask.errors import InputError, did_you_mean
from motifdask.formats import kinds
from motifdask.formats.sequences import read_batches
from motifdask.formats.text import name_of, read_blocks
from motifdask.notes import kept_in, note
from motifdask.resources import bundled

_LEAST_FREQUENCY = 1e-4
_MEME_ENTRY = re.compile(r"\s*\b([A-Za-z]+)[ \t]+([01]?\.?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)(?!\S)")


def read_background(spec: Any, notes: list[str] | None = None) -> Background:
    """Independent letters, or the first-order chain of some sequences, counted on both strands.

    A list of ``notes`` takes the place of warnings.
    """
    if isinstance(spec, Background):
        return spec
    if isinstance(spec, str):
        catalog = tomllib.loads((bundled("catalogs") / "backgrounds.toml").read_text("utf-8"))
        if entry := catalog.get(spec.strip().lower()):
            if "pairs" in entry:
                return Background.markov(entry["pairs"])
            return Background.iid(entry["frequencies"])
        if spec != "-" and "://" not in spec and not os.path.lexists(Path(spec).expanduser()):
            return _from_text(spec, list(catalog))
    elif isinstance(spec, list | tuple | np.ndarray) and all(isinstance(x, Real) for x in spec):
        return _from_frequencies([float(value) for value in spec])
    with kept_in(notes):
        return _from_meme(spec) or _from_sequences(spec)


def _from_text(spec: str, names: list[str]) -> Background:
    try:
        values = [float(cell) for cell in re.split(r"[,;\s]+", spec.strip())]
    except ValueError:
        raise InputError(
            f"background must be one of {', '.join(names)}, four frequencies such as "
            f"0.3,0.2,0.2,0.3, or a FASTA file that exists; got {spec!r}."
            + did_you_mean(spec.lower(), names)
        ) from None
    return _from_frequencies(values)


def _from_frequencies(values: list[float]) -> Background:
    total = sum(values)
    if len(values) != 4 or not abs(total - 1) <= 0.02 or min(values) < _LEAST_FREQUENCY:
        raise InputError(
            f"background needs the frequencies of A, C, G and T, each at least {_LEAST_FREQUENCY} "
            f"and summing to 1; got {', '.join(f'{value:g}' for value in values)}."
        )
    if abs(total - 1) > 1e-6:
        note(f"The background frequencies sum to {total:g}, and were scaled to sum to 1.")
    return Background.iid(values)


def _from_meme(source: Any) -> Background | None:
    """MEME's Markov background file, up to order 1, or the frequencies in a MEME motif file."""
    # A pipe could not be read again as sequences.
    if not isinstance(source, str | os.PathLike) or not (
        "://" in str(source) or Path(source).expanduser().is_file()
    ):
        return None
    head = kinds.strip_start(next(read_blocks(source, kinds.HEAD_BYTES))).decode("latin-1")
    head = re.sub(r"#[^\r\n]*", "", head)
    if stated := re.search(r"Background letter frequencies[^\r\n]*((\s+[A-Z]\s+\S+)+)", head):
        head = stated[1]
    if not _MEME_ENTRY.match(head):
        return None
    shares = {word.upper().replace("U", "T"): float(p) for word, p in _MEME_ENTRY.findall(head)}
    if {word for word in shares if len(word) == 1} != set(BASES):
        raise InputError(f"{source}: a DNA background has a frequency for each of A, C, G and T.")
    letters = _from_frequencies([shares[base] for base in BASES])
    if len(shares) == len(BASES):
        return letters
    pairs = np.array([[shares.get(first + second, 0) for second in BASES] for first in BASES])
    if not pairs.all():
        raise InputError(f"{source}: a background of order 1 needs all 16 pairs, each above 0.")
    if any(len(word) > 2 for word in shares):
        note(f"{source}: took the background up to order 1.")
    return Background.markov(pairs)


def _from_sequences(source: Any) -> Background:
    pairs = np.zeros((4, 4), np.int64)
    for batch in read_batches(source):
        pairs += count_pairs(batch.sequences)
    if not pairs.all():
        missing = "".join(BASES[letter] for letter in np.argwhere(pairs == 0)[0])
        raise InputError(
            f"{name_of(source)} never has {missing} on either strand, so it cannot give a "
            "background. Give more sequence, or four frequencies."
        )
    return Background.markov(pairs)
