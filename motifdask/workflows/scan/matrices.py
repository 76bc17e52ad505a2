"""The matrices to scan with, from motif files or from earlier runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from motifdask.binding.pvalues import Tail, score_tail
from motifdask.binding.scanning import Matrix
from motifdask.engine.run import Run
from motifdask.errors import InputError
from motifdask.formats.motifs import read_motifs
from motifdask.workflows.common import MotifSource, PathLike
from motifdask.workflows.motif_runs import discovered_motifs, source_run

WIDEST = 200


class Named(NamedTuple):
    """``weights`` sum to a word's score, in bits."""

    id: str
    name: str
    weights: Matrix


@dataclass(frozen=True)
class Library:
    ids: list[str]
    names: list[str]
    matrices: list[Matrix]
    tails: list[Tail]

    @classmethod
    def build(
        cls, named: Sequence[Named], p: float, frequencies: NDArray[np.float64], notes: list[str]
    ) -> Self:
        ids, names, matrices = map(list, zip(*named, strict=True))
        tails = [score_tail(matrix, p, frequencies) for matrix in matrices]
        short = [name for name, tail in zip(ids, tails, strict=True) if tail.p[0] > p * (1 + 1e-6)]
        if short:
            notes.append(
                f"{len(short):,} of {len(ids):,} motifs are too short to reach p = {p:g} "
                f"({_some(short)}); their best words count as hits, with their true p."
            )
        return cls(ids, names, matrices, tails)


def read_matrices(
    source: MotifSource,
    out: PathLike,
    only: Sequence[str] | None,
    frequencies: NDArray[np.float64],
    pseudocount: float,
    notes: list[str],
) -> list[Named]:
    """Log-odds matrices of motifs, or the fitted models of a ``compare`` run."""
    run = source_run(source, out)
    if run and run.command == "compare":
        named = _fitted_models(run)
    else:
        motifs = discovered_motifs(run, notes) if run else read_motifs(source, notes)
        named = [
            Named(motif.id, motif.name, motif.log_odds(frequencies, pseudocount) / np.log(2))
            for motif in motifs
        ]
    if only:
        if unknown := set(only) - {label for one in named for label in one[:2]}:
            raise InputError(
                f"No motif has the id or name {min(unknown)!r}; "
                f"the ids are {_some([one.id for one in named])}."
            )
        named = [one for one in named if one.id in only or one.name in only]
    for one in named:
        if len(one.weights) > WIDEST:
            raise InputError(
                f"Motif {one.id} is {len(one.weights):,} wide, and scan takes up to {WIDEST}. "
                "Trim it, or leave it out."
            )
    return named


def _fitted_models(run: Run) -> list[Named]:
    named = []
    for model, rows in run.table("models").groupby("model", sort=False):
        weights = rows["weight"].to_numpy().reshape(-1, 4)
        shared_intercept = rows["intercept"].iloc[0] / len(weights)
        named.append(Named(model, model, (weights + shared_intercept) / np.log(2)))
    return named


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:5]) + (", ..." if names[5:] else "")
