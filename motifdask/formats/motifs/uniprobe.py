"""UniPROBE's Seed-and-Wobble output, where each motif has three matrices.

The site's short form, a name over four labelled rows, is read by ``plain``.
"""

from itertools import takewhile

from motifdask.dna.motif import Motif
from motifdask.formats.motifs.matrix import (
    Document,
    build_motif,
    is_matrix_line,
    labelled_matrix,
)

_SEED = r"\d+\s+[ACGT.]+\s+-?\d*\.\d+"


def matches(document: Document) -> bool:
    return document.has("Probability matrix|Enrichment score matrix|Energy matrix")


def parse(document: Document) -> list[Motif]:
    motifs = []
    for section in document.sections(_SEED) or [document.lines]:
        seed = section[0].text.split()[1] if document.has(_SEED) else document.stem
        titles = [line.text.startswith("Probability matrix") for line in section]
        after = section[titles.index(True) + 1 :] if any(titles) else []
        rows = list(takewhile(is_matrix_line, after))
        matrix = labelled_matrix(document, rows) if rows else None
        motifs.append(build_motif(document, section[0], (seed, document.stem), matrix))
    return motifs
