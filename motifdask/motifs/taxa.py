"""Which of JASPAR's collections suits some sequences, where the user has not said."""

import tomllib
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np

from motifdask.arraytypes import Floats
from motifdask.core.alphabet import BASES, OTHER, pack_words
from motifdask.core.motif import Motif
from motifdask.core.motif_set import MotifSet
from motifdask.core.sequences import Sequences
from motifdask.formats.motifs import read_motifs
from motifdask.motifs.matching import best_matches
from motifdask.motifs.similarity import is_tract
from motifdask.notes import collecting, note
from motifdask.resources import bundled

_WORD = 12
_SAMPLE = 50_000
# How much farther than the nearest genome another may be, and still be possible.
_MARGIN = 0.04
# How much better another possible taxon must match a found motif than the nearest does.
_BETTER_MATCH = 0.1


def choose_known(sequences: Sequences, found: Iterable[Motif] = ()) -> MotifSet:
    """JASPAR's motifs for the kind of organism that the sequences come from. A note says which.

    Composition decides. Where it leaves several taxa possible, one that matches the strongest of
    the ``found`` motifs clearly better than the nearest taxon does is taken instead.
    """
    taxa = possible_taxa(sequences)
    taxon, reason = taxa[0], "the sequences' composition"
    if len(taxa) > 1 and (named := [one for one in found if not is_tract(one.probabilities())]):
        scores = np.array([_best_similarity(named[0], one) for one in taxa])
        if scores.max() > scores[0] + _BETTER_MATCH:
            taxon, reason = taxa[scores.argmax()], f"the match of {named[0].consensus}"
    note(f"Known motifs: chose jaspar:{taxon} by {reason}. Give --known for another collection.")
    return read_motifs(f"jaspar:{taxon}")


def certain_known(sequences: Sequences) -> MotifSet | None:
    """What ``choose_known`` gives, if no motif that is yet to be found could change it."""
    return choose_known(sequences) if len(possible_taxa(sequences)) == 1 else None


def possible_taxa(sequences: Sequences) -> list[str]:
    """The taxa whose genomes the sequences resemble, the nearest first; at least one.

    Synthetic DNA resembles none, and leaves all possible, with vertebrates first.
    """
    gc, ratios = signature(sequences)
    distances: dict[str, float] = {}
    nearest_ratios = np.inf
    for genome in _genomes():
        apart = np.square(np.log(ratios / genome["ratios"])).mean()
        distance = np.sqrt(apart + (gc - genome["gc"]) ** 2) - genome.get("lead", 0)
        distances[genome["taxon"]] = min(distances.get(genome["taxon"], np.inf), distance)
        nearest_ratios = min(nearest_ratios, apart)
    if np.square(np.log(ratios)).mean() < nearest_ratios:
        return list(distances)
    taxa = sorted(distances, key=distances.__getitem__)
    return [taxon for taxon in taxa if distances[taxon] <= distances[taxa[0]] + _MARGIN]


def signature(sequences: Sequences) -> tuple[float, Floats]:
    """The share of G and C, and each dinucleotide's frequency over the product of its bases'.

    They are counted on both strands, at the middles of a sample's distinct 12-mers, so that
    repeats, adapters and the sites of the motif under study weigh little.
    """
    total = int(sequences.offsets[-1])
    starts = np.sort(np.random.default_rng(0).choice(total, min(total, _SAMPLE), replace=False))
    ends = sequences.offsets[np.searchsorted(sequences.offsets, starts, "right")]
    words = sequences.codes[starts[starts + _WORD <= ends, None] + np.arange(_WORD)]
    distinct = np.unique(pack_words(words[(words < OTHER).all(axis=1)]))
    # The prior draws a few hundred bases, which say nothing, towards no signature.
    counts = np.bincount(distinct >> (_WORD - 2) & 15, minlength=16).reshape(4, 4) + 20
    pairs = (counts + counts[::-1, ::-1].T) / (2 * counts.sum())
    bases = pairs.sum(axis=1)
    return float(bases[1] + bases[2]), pairs / np.outer(bases, bases)


def _best_similarity(motif: Motif, taxon: str) -> float:
    with collecting():  # Only the collection that is chosen is worth a note.
        ((match,),) = best_matches(MotifSet([motif]), read_motifs(f"jaspar:{taxon}"), 1)
    return match.similarity * match.real


@cache
def _genomes() -> list[dict[str, Any]]:
    catalog = tomllib.loads((bundled("catalogs") / "signatures.toml").read_text("utf-8"))
    for genome in catalog["genome"]:
        ratios = np.empty((4, 4))
        for pair, ratio in zip(catalog["pairs"], genome["ratios"], strict=True):
            first, second = map(BASES.index, pair)
            ratios[first, second] = ratios[3 - second, 3 - first] = ratio
        genome["ratios"] = ratios
    return catalog["genome"]
