"""The pipeline step ``simulate``: random peaks with a known answer."""

from pathlib import Path

import numpy as np

from motifdask.commands.options import (
    REQUIRED,
    MotifSource,
    OutputFile,
    RunOptions,
    argument,
    option,
)
from motifdask.commands.recipe import command
from motifdask.core.alphabet import reverse_complement
from motifdask.core.sequence_set import SequenceSet
from motifdask.core.sequences import Sequences
from motifdask.errors import check_range
from motifdask.formats.fasta import format_fasta
from motifdask.formats.motifs import read_motif
from motifdask.formats.text import writing


class SimulateOptions(RunOptions):
    motif: MotifSource = argument("The motif from which sites are drawn.")
    out: OutputFile = option(REQUIRED, "The FASTA file.")
    peaks: int = option(600, "Sequences to make.", 1, 1e6)
    length: int = option(100, "Bases in each.")
    share: float = option(0.8, "The fraction of them that holds a site.", 0, 1)


@command
def simulate(options: SimulateOptions) -> Path:
    """Write peaks of uniform letters, of which some hold one site drawn from the motif.

    Sites lie near the centre, on either strand. Each header says where its site is.
    """
    peaks, length, share = options.peaks, options.length, options.share
    planted = read_motif(options.motif)
    check_range("length", length, planted.width, 1e9 // peaks)
    rng = np.random.default_rng(options.seed)
    codes = rng.integers(4, size=(peaks, length), dtype=np.uint8)
    bounds = planted.probabilities().cumsum(axis=1)[:, :3]
    headers = [f"simulated_{row + 1} simulated peak, no site planted" for row in range(peaks)]
    for row in rng.permutation(peaks)[: round(share * peaks)]:
        site = (rng.random((planted.width, 1)) > bounds).sum(axis=1, dtype=np.uint8)
        start = round(rng.beta(4, 4) * (length - planted.width))
        strand = "+-"[rng.integers(2)]
        codes[row, start : start + planted.width] = (
            reverse_complement(site) if strand == "-" else site
        )
        headers[row] = f"simulated_{row + 1} simulated peak, {planted.id} at {start} on {strand}"
    with writing(options.out, options.overwrite) as stream:
        stream.writelines(
            format_fasta(SequenceSet.from_headers(headers, Sequences.from_rows(codes)))
        )
    return Path(options.out)
