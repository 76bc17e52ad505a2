"""Any number of windows with the repeats and the composition of real genomes."""

import gzip
import re
from collections.abc import Iterable, Iterator
from itertools import islice, permutations
from pathlib import Path

import numpy as np

from benchmarks.harness import data_folder

WIDTH = 200
GENOMES = "hg38_pieces.DERIVED.fa.gz", "dm3_chr2R.fa.gz"
SITE = np.frombuffer(b"TGTTTACTTAGC", np.uint8)
_SPACERS, _PEAKS_A_CHROMOSOME = 3, 100_000


def write_windows(path: Path, n: int, share_with_site: float = 0.4, first: int = 0) -> Path:
    """A FASTA file of windows ``first`` to ``first + n``, some with a planted FOXA site."""
    with path.open("wb") as stream:
        for row, line in enumerate(
            _windows(range(first, first + n), share_with_site, first), first
        ):
            stream.write(b">window%d\n%b\n" % (row, line))
    return path


def write_peaks(path: Path, n: int) -> Path:
    """``n`` windows as BED, and beside it a genome, ``.fa``, with room for controls."""
    rows = np.arange(n * (1 + _SPACERS)).reshape(n, -1)
    bound, unbound = _windows(rows[:, 0].tolist(), 0.4), _windows(rows[:, 1:].ravel().tolist(), 0)
    with path.open("w") as peaks, path.with_suffix(".fa").open("wb") as genome:
        for row, line in enumerate(bound):
            chromosome, at = divmod(row, _PEAKS_A_CHROMOSOME)
            start = at * (1 + _SPACERS) * WIDTH
            peaks.write(f"chr{chromosome}\t{start}\t{start + WIDTH}\n")
            lines = [b">chr%d" % chromosome] * (not at) + [line, *islice(unbound, _SPACERS), b""]
            genome.write(b"\n".join(lines))
    return path


def _windows(rows: Iterable[int], share_with_site: float, seed: int = 0) -> Iterator[bytearray]:
    """The human and fly DNA at hand gives 250,000 windows that do not overlap. Then they come again
    with their letters swapped, in the ways that keep GC first, so that no window copies another.
    """
    text = b"".join(
        gzip.decompress((data_folder() / "genome" / one).read_bytes()) for one in GENOMES
    )
    letters = np.frombuffer(re.sub(rb">.*|\s", b"", text).upper(), np.uint8)
    real = letters[: len(letters) // WIDTH * WIDTH].reshape(-1, WIDTH)
    real = np.random.default_rng(0).permutation(real[(real != ord("N")).all(axis=1)])
    swaps = sorted(permutations(b"ACGT"), key=lambda swap: set(swap[1:3]) != set(b"CG"))
    rng = np.random.default_rng(seed)
    for row in rows:
        swap, window = divmod(row, len(real))
        table = bytes.maketrans(b"ACGT", bytes(swaps[swap]))
        line = bytearray(real[window].tobytes().translate(table))
        if rng.random() < share_with_site:
            kept, start = rng.random(len(SITE)) < 0.9, rng.integers(WIDTH - len(SITE))
            np.frombuffer(line, np.uint8)[start : start + len(SITE)][kept] = SITE[kept]
        yield line
