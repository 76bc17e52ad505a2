"""The recipe that ``discover`` and ``tissues`` share: words, motifs, known motifs and models.

They are independent functions of one table of rows, and each round computes a stage of all four.
"""

from dataclasses import replace
from typing import Any

from motifdask.commands.contrast_options import ContrastOptions
from motifdask.commands.recipe import Job
from motifdask.core.lazy import task
from motifdask.core.motif_set import MotifSet
from motifdask.core.schemas import motifs as motif_schemas
from motifdask.core.schemas import words as word_schemas
from motifdask.core.schemas.counts import COUNTS
from motifdask.design.accounts import repeat_rows, sequence_rows
from motifdask.design.classes import Classes
from motifdask.design.rows import RowTable, make_table
from motifdask.formats.motifs import read_motifs
from motifdask.kmers.counts import (
    Vocabulary,
    expected_count_bytes,
    note_short_records,
)
from motifdask.models import classifiers
from motifdask.motifs import finding
from motifdask.motifs.families import with_families
from motifdask.motifs.known import is_automatic, known_rows, read_known, tally_known
from motifdask.motifs.naming import motif_tables, word_match_rows
from motifdask.motifs.pairs import pair_rows
from motifdask.motifs.tallies import cells_of
from motifdask.motifs.taxa import certain_known, choose_known
from motifdask.runs.values import fingerprint
from motifdask.words.association import WordTests
from motifdask.words.features import Features

_WORD_OPTIONS = ("levels", "estimator", "permutations", "rank_by", "prefilter", "keep")
_NO_MOTIFS = ("known", "max_motifs", "de_novo")
_NO_WORDS = (*_WORD_OPTIONS, "word", "motifs")
_MODEL_BYTES = 10e6


def compare_classes(
    options: ContrastOptions,
    job: Job,
    classes: Classes,
    classify_shuffles: bool = False,
    **inputs: Any,
) -> None:
    """Begin the run, with any further ``inputs``, and store all results of every contrast."""
    extra = MotifSet([]) if options.motifs is None else read_motifs(options.motifs)
    known = None if is_automatic(options.known) else read_known(options.known)
    vocabulary = Vocabulary(options.k, options.strand == "both")
    features = Features.of(vocabulary, options.word or (), extra)
    tests = WordTests(features, **{name: getattr(options, name) for name in _WORD_OPTIONS})
    lengths, copies = classes.sequences.lengths, 1 + (classes.contrasts[0].controls == "shuffles")
    tests.check_size(copies * len(lengths))
    note_short_records(lengths, options.k)
    table = make_table(classes, vocabulary.both_strands, options.folds, options.seed)
    table = replace(table, sequences=job.pack(table.sequences))

    inputs = dict.fromkeys(options.sources(lookups=False)) | inputs
    inputs |= {name: fingerprint(*content) for name, content in classes.inputs.items()}
    inputs |= {"motifs": extra or None, "known": "auto" if known is None else known or None}
    dropped = classes.dropped
    del classes  # From here on, only workers hold sequences and ids.
    each = 12 * options.permutations * len(features) + _MODEL_BYTES
    size = each * len(table.names) + copies * expected_count_bytes(lengths, vocabulary)
    job.begin(**inputs, expected_bytes=size)

    classifies = classify_shuffles or not table.has_shuffles
    table = table.shared(lambda name, value: job.store({name: value})[0]).arranged()
    table = table.prepared(options.k, options.control != "none", classifies)
    # Of a result that is stored, later stages get a handle in place of its tasks.
    counts = tests.counts(table)
    first = _store(
        job,
        (_NO_MOTIFS + _NO_WORDS, table.tasks()),
        (_NO_MOTIFS + _NO_WORDS, {"norms": classifiers.gapped_norms(table)} if classifies else {}),
        (_NO_MOTIFS, {COUNTS: tests.labelled(table, counts), "cuts": tests.cuts(counts)}),
    )
    table = table.stored_as(first)
    job.details["classes"] = {one.name: one.classes for one in table.contrasts}
    job.details["controls"] = {one.name: one.controls for one in table.contrasts}
    job.details["auroc"] = {name: {} for name in table.names}

    null, observed = tests.measure(table, first[COUNTS]["counts"].data, first["cuts"])
    independent: dict[Any, Any] = {
        word_schemas.SEQUENCES: sequence_rows(table, options.k, dropped),
        "repeat-families": repeat_rows(table),
    }
    if classifies:
        fits = classifiers.fit_gapped_models(table, first["norms"])
        independent |= zip((motif_schemas.GAPPED, "gapped-scores"), fits, strict=True)
    searches = finding.search_contrasts(table, options.max_motifs, options.de_novo)
    reference = table.reference.compute()
    known = certain_known(reference) if known is None else known
    second = _store(
        job,
        (("known", *_NO_WORDS), {"searches": searches}),
        (_NO_WORDS, {} if known is None else _known_sites(table, known)),
        (_NO_MOTIFS + _NO_WORDS, independent),
        (_NO_MOTIFS, {word_schemas.NULL: null, "observed": observed}),
    )

    found = finding.numbered([one.compute() for one in second["searches"]])
    by_words: dict[Any, Any] = {
        word_schemas.KMERS: tests.rows(table, second[word_schemas.NULL], second["observed"])
    }
    if classifies:
        parts = classifiers.fit_word_models(table, vocabulary, second["observed"], options.rank_by)
        by_words |= zip(("word-models", "word-scores", word_schemas.CURVE), parts, strict=True)
    sites = {
        "sites": finding.tally_found(table, found),
        motif_schemas.MOTIF_HITS: finding.hit_rows(table, found),
    }
    late = _known_sites(table, choose_known(reference, found.motifs)) if known is None else {}
    third = _store(
        job,
        (_NO_MOTIFS, by_words),
        (("known", *_NO_WORDS), sites),
        (_NO_WORDS, late),
    )
    _finish_motifs(job, table, found, second | third)
    _finish_models(job, table, second | third, classifies)


def _known_sites(table: RowTable, known: MotifSet) -> dict[Any, Any]:
    thresholds, sites = tally_known(table, known)
    families = task(with_families, known)
    return {"thresholds": thresholds, "known-sites": sites, "known-families": families}


def _store(job: Job, *groups: tuple[tuple[str, ...], dict[Any, Any]]) -> dict[Any, Any]:
    """One round. Each group has the options that its results do not depend on."""
    results = {target: value for _, own in groups for target, value in own.items()}
    ignoring = {target: ignored for ignored, own in groups for target in own}
    return dict(zip(results, job.store(results, ignoring), strict=True))


def _finish_motifs(job: Job, table: RowTable, found: finding.Found, stored: dict[Any, Any]) -> None:
    known, tallies = stored["known-families"], (found, stored["sites"], cells_of(table))
    unnamed = {
        "described": task(finding.described, *tallies),
        motif_schemas.POSITIONS: task(finding.position_rows, *tallies),
        motif_schemas.REPEATS: task(finding.with_tracts, stored["repeat-families"], found),
    }
    enrichments = known_rows(table, known, stored["thresholds"], stored["known-sites"])
    pairs, gaps = pair_rows(table, found.motifs, known, enrichments)
    named = {
        motif_schemas.KNOWN: enrichments,
        motif_schemas.PAIRS: pairs,
        motif_schemas.GAPS: gaps,
        motif_schemas.WORD_MATCHES: task(word_match_rows, stored[word_schemas.KMERS], known),
    }
    described = _store(job, (("known", *_NO_WORDS), unnamed), ((), named))["described"]
    job.store(motif_tables(described.compute(), known.compute()))
    job.details["genomic"] = finding.genomic_patterns(found)


def _finish_models(job: Job, table: RowTable, stored: dict[Any, Any], classifies: bool) -> None:
    """A classifier of sequences against shuffles calls any real DNA positive, so none is stored."""
    results: dict[Any, Any] = {word_schemas.SCORES: [], word_schemas.COMPOSITION: []}
    if not classifies:
        job.store(results | {word_schemas.CURVE: []}, _NO_MOTIFS)
        return
    scores, areas = classifiers.score_rows(table, stored["gapped-scores"], stored["word-scores"])
    models = [one.compute() for one in stored["word-models"]]
    svm, composition = classifiers.word_model_tables(table.names, models)
    results = {word_schemas.SCORES: scores, word_schemas.COMPOSITION: composition}
    areas, *_ = job.store({"areas": areas, word_schemas.SVM: svm} | results, _NO_MOTIFS)
    job.details["auroc"] = {
        name: own.compute() for name, own in zip(table.names, areas, strict=True)
    }
