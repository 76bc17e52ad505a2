"""From each kind of input to sites and background words."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from motifdask.binding import labelling
from motifdask.binding.crossvalidation import FEWEST_TEST_SITES, Splitter
from motifdask.binding.fitting import Words
from motifdask.core.alphabet import OTHER, Codes
from motifdask.design.controls import read_with_controls
from motifdask.errors import InputError, check_range
from motifdask.formats.motifs import read_motif
from motifdask.formats.pbm import read_pbm
from motifdask.formats.sequences import read_sequences, read_sets
from motifdask.notes import note

NARROWEST, WIDEST = 2, 40
MOST_WORDS = 30_000_000
_MOST_REUSE = 20


@dataclass(frozen=True)
class Labelled:
    """``origin`` says in a sentence how the words got their labels.

    ``motif`` is the id and name under which the limits are stored.
    """

    kind: Literal["pbm", "peaks", "words"]
    sites: Words
    nonsites: Words
    origin: str
    motif: tuple[str, str]

    @cached_property
    def splitters(self) -> tuple[Splitter, Splitter]:
        return Splitter(self.sites), Splitter(self.nonsites)

    def usable_sizes(self, sizes: Sequence[int], default: bool) -> list[int]:
        """The rising ``sizes`` that leave enough test sites; or half the sites, by ``default``."""
        total = self.sites.total
        largest = total - FEWEST_TEST_SITES
        usable = [size for size in sizes if size <= largest]
        if skipped := sizes[len(usable) :]:
            note(
                f"Skipped training on {', '.join(map(str, skipped))} sites, which would leave "
                f"under {FEWEST_TEST_SITES} of the {total:,} for testing."
            )
        if usable:
            return usable
        if default and total // 2 <= largest:
            note(f"Trained on {total // 2} sites instead. So few give only a rough comparison.")
            return [total // 2]
        raise InputError(
            f"There are {total:,} sites, and {FEWEST_TEST_SITES} must be left for testing. "
            f"Give --train a size of at most {largest:,}; the least is now {sizes[0]:,}."
        )


def from_pbm(source: Any, min_escore: float | None = None, seed: int = 0) -> Labelled:
    """Label a protein-binding microarray's 8-mers, by Q or else by E-score."""
    table = read_pbm(source)
    if table.q is not None and min_escore is None:
        enriched, rule = table.q < labelling.PBM_FDR, f"Q < {labelling.PBM_FDR}"
    else:
        if min_escore is None:
            min_escore = labelling.PBM_ESCORE
            note(f"{table.name} has no Q column: sites need an E-score above {min_escore}.")
        check_range("min_escore", min_escore, -0.5, 0.5)
        enriched, rule = table.escores > min_escore, f"an E-score above {min_escore:g}"
    sites, nonsites = labelling.label_pbm(table.words, table.escores, enriched, seed)
    _check_sites(len(sites), f"{table.name}, at {rule}", "Try a lower --min-escore.")
    origin = (
        f"Sites are the 8-mers with {rule} that differ from the best one in at most "
        f"{labelling.PBM_MISMATCHES} letters; all other 8-mers are background."
    )
    return Labelled("pbm", Words.tally(sites), Words.tally(nonsites), origin, ("fe", "fe"))


def from_peaks(
    peak_source: Any,
    motif_source: Any,
    control_source: Any = None,
    odds: float = 200,
    pseudocount: float = 1,
    seed: int = 0,
    **reading: Any,
) -> Labelled:
    """Take each peak's best match to a motif as a site, and draw ``odds`` background words for it.

    Without controls, they come from matched regions of a ``genome``, or else from shuffles.
    """
    motif = read_motif(motif_source)
    check_range(f"The width of motif {motif.id}", motif.width, NARROWEST, WIDEST)
    if control_source is None:
        whole_peaks, controls = read_with_controls(peak_source, seed, **reading)
        pool = "matched regions of the genome" if controls else "dinucleotide shuffles of the peaks"
    else:
        whole_peaks, controls = read_sets([peak_source, control_source], **reading)
        pool = "the controls"
    peaks = labelling.peak_centres(whole_peaks.sequences)
    count = round(odds * len(peaks))
    if count > MOST_WORDS:
        raise InputError(
            f"{len(peaks):,} peaks at odds of {odds:g} need {count:,} background words, and "
            f"compare takes up to {MOST_WORDS:,}. Give the strongest peaks, or lower --odds."
        )
    sites = labelling.best_words(peaks, motif.log_odds(pseudocount=pseudocount))
    if len(sites) < len(peaks):
        note(
            f"Left out {len(peaks) - len(sites):,} of {len(peaks):,} peaks that have no "
            f"{motif.width} letters of A, C, G and T in a row near their centre."
        )
    _check_sites(len(sites), _called(peak_source, "peaks"), "Give more peaks.")

    count = round(odds * len(sites))
    if controls is None:
        nonsites = labelling.shuffled_words(peaks, motif.width, count, seed)
    else:
        windows = labelling.Windows(controls.sequences, motif.width)
        _check_reuse(len(windows), count, pool)
        nonsites = windows.sample(count, seed)
    origin = (
        f"Sites are each peak's best match to {motif.id} within {labelling.PEAK_REACH} bp of its "
        f"centre; background words are drawn from {pool}."
    )
    return Labelled(
        "peaks", Words.tally(sites), Words.tally(nonsites), origin, (motif.id, motif.name)
    )


def from_words(site_source: Any, nonsite_source: Any) -> Labelled:
    """Take aligned words of one width as they are labelled."""
    sites = _read_words(site_source, "sites", None)
    nonsites = _read_words(nonsite_source, "nonsites", sites.shape[1])
    _check_sites(len(sites), _called(site_source, "sites"), "Give more sites.")
    fewest = max(len(sites) // 100, FEWEST_TEST_SITES) + 1
    check_range("The number of nonsites", len(nonsites), fewest, MOST_WORDS)
    origin = "Sites and background words are as given."
    return Labelled("words", Words.tally(sites), Words.tally(nonsites), origin, ("wm", "wm"))


def _read_words(source: Any, role: str, width: int | None) -> Codes:
    records = read_sequences(source)
    lengths, name = records.sequences.lengths, _called(source, role)
    width = width or int(np.median(lengths))
    if (wrong := lengths != width).any():
        row = int(wrong.argmax())
        raise InputError(
            f"{name}: word {row + 1:,} has {lengths[row]:,} letters, where the sites have {width}. "
            "Give aligned words of one width, or use --peaks for longer sequences."
        )
    check_range(f"The width of the words in {name}", width, NARROWEST, WIDEST)
    words = records.sequences.codes.reshape(-1, width)
    if (unclear := (words == OTHER).any(axis=1)).any():
        note(f"{name}: left out {unclear.sum():,} words with a letter outside ACGT.")
    return words[~unclear]


def _check_sites(count: int, name: str, remedy: str) -> None:
    if count <= FEWEST_TEST_SITES:
        raise InputError(f"{name}: only {count} sites, too few to train and test on. {remedy}")


def _check_reuse(available: int, needed: int, pool: str) -> None:
    shortage = f"{needed:,} background words are needed, and {pool} hold {available:,}"
    if available * _MOST_REUSE < needed:
        raise InputError(f"{shortage}. Give more controls, or lower --odds.")
    if available < needed:
        note(f"{shortage}, so some are drawn more than once.")


def _called(source: Any, role: str) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else f"the {role} given"
