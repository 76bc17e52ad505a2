"""The region-by-motif matrix: how good a site of each motif each sequence has."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from motifdask.activity.rows import Block, Unrelated
from motifdask.core.lazy import task
from motifdask.core.motif_set import MotifSet
from motifdask.core.sequences import Sequences
from motifdask.core.site_model import SiteModel
from motifdask.design.shuffle import control_shuffle
from motifdask.scanning.scanner import Scanner

if TYPE_CHECKING:
    import dask.array as da

FULL = 100
"""The strength of a site that is as good as the motif's typical one."""
SITE = FULL // 2
"""The least strength that counts where a sequence must either have a site or not."""

_CHANCE = 0.3
_NARROWEST_BITS, _WIDEST_BITS = 2.0, 10.0
_SAMPLE_ROWS = 2000


class Ramps(NamedTuple):
    """Strength rises from 0 at each model's ``low`` score to ``FULL`` at its ``high`` one.

    It rises as a square, like the foot of a binding curve: many poor sites must not drown out a
    few real ones.
    """

    models: list[SiteModel]
    both_strands: bool
    low: NDArray[np.float32]
    high: NDArray[np.float32]


def fit_ramps(sample: Sequences, motifs: MotifSet, both_strands: bool, seed: int) -> Ramps:
    """From the score that 30% of shuffled sequences reach, to the mean score of a motif's sites.

    A ramp is 2 to 10 bits wide, and ends at the best possible score or before.
    """
    models = [SiteModel(m.id, m.name, m.weights, None, m.one_strand) for m in motifs]
    shuffles = control_shuffle(sample.rows(0, min(len(sample), _SAMPLE_ROWS)), seed, 1)
    scores = Scanner(models, both_strands=both_strands).best_scores(shuffles)
    low = np.quantile(scores, 1 - _CHANCE, axis=0, method="lower")
    typical = np.array([(model.weights * 2**model.weights / 4).sum() for model in models])
    best = np.array([model.weights.max(axis=1).sum() for model in models])
    high = np.minimum(np.maximum(typical, low + _NARROWEST_BITS), best)
    low = low.clip(high - _WIDEST_BITS, high - _NARROWEST_BITS)
    return Ramps(models, both_strands, low.astype(np.float32), high.astype(np.float32))


def strengths(block: Block, ramps: Ramps) -> NDArray[np.uint8]:
    """The strength of each sequence's best site outside repeats, of shape (sequences, motifs)."""
    from motifdask.activity._kernels import look_up
    from motifdask.compiled.vectors import REJECTED

    losses = Scanner(ramps.models, ramps.low, ramps.both_strands).least_losses(block.masked)
    best = np.array([model.weights.max(axis=1).sum() for model in ramps.models])
    heights = np.outer(best - ramps.low, 1 - np.arange(REJECTED + 1) / (REJECTED - 1))
    shares = (heights / (ramps.high - ramps.low)[:, None]).clip(0, 1)
    return look_up(np.rint(FULL * shares**2).astype(np.uint8), losses.T)


def site_matrix(rows: Unrelated, blocks: list[Any], ramps: Any, motifs: int) -> "da.Array":
    """``strengths`` of all blocks, as a dask array with a chunk for each."""
    import dask.array as da

    chunks = (task(strengths, block, ramps) for block in blocks)
    shapes = ((stop - start, motifs) for start, stop in rows.spans)
    return da.concatenate(
        [da.from_delayed(*one, np.uint8) for one in zip(chunks, shapes, strict=True)]
    )
