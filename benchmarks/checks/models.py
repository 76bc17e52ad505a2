"""The accuracy of ``train`` on public data: ``python -m benchmarks.checks.models CHECK...``.

held-out   Cross-validation on the training parts, and the dev parts where there are any.
designs    Other designs, on the first fold of each training part.
permuted   Held-out accuracy when the labels are permuted.
test       The test parts. Never tune on these.
variants   Measured effects of variants. Likewise.

With ``--keep FOLDER``, the checks share their models from one call to the next.
"""

import argparse
import tempfile
from collections.abc import Iterator
from math import comb
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

import motifdask
from benchmarks.harness import data_folder
from motifdask.core.sequences import Sequences
from motifdask.kmers.counts import Vocabulary, count_words
from motifdask.models import gapped, word_ridge
from motifdask.models.descent import fit_network
from motifdask.models.network import composition_counts, composition_features
from motifdask.models.results import measures
from motifdask.models.segments import Segments, Target
from motifdask.runs.run import Run
from motifdask.scanning.scanner import Scanner

SETS = ("tf0", "tf2", "tf3", "nanog", "lentiMPRA")
_ADAPTER = 15
_RESAMPLES = 200


def part(name: str, which: str) -> pd.DataFrame:
    """The columns ``sequence``, and ``label`` or ``activity``."""
    if name == "lentiMPRA":
        rows = pd.read_csv(data_folder() / f"activity/lentiMPRA_HepG2_{which}.tsv.gz", sep="\t")
        return pd.DataFrame({"sequence": rows["seq"], "activity": rows["mean_value"]})
    suffix, delimiter = ("tsv", "\t") if name == "nanog" else ("csv", ",")
    return pd.read_csv(data_folder() / f"classify/{name}_{which}.{suffix}.gz", sep=delimiter)


def target_of(rows: pd.DataFrame) -> Target:
    return Target(rows.iloc[:, 1].to_numpy(float), "activity" in rows)


def trained(rows: pd.DataFrame, out: Path, **options: Any) -> Run:
    signal = "activity" if "activity" in rows else None
    return motifdask.train(rows, signal=signal, out=out, quiet=True, **options)


def cross_validated(run: Run, model: str = "ensemble") -> str:
    rows = run.table("accuracy", filters=[("model", "==", model)]).itertuples()
    return ", ".join(f"{row.measure} {row.value:.3f} ± {row.error:.3f}" for row in rows)


def on_new_rows(run: Run, rows: pd.DataFrame) -> str:
    """Standard errors come from resampling the rows."""
    predicted = motifdask.predict(run, rows["sequence"].tolist(), quiet=True).table("predictions")
    scores, target = predicted.query("model == 'ensemble'")["score"].to_numpy(), target_of(rows)
    draws = np.random.default_rng(0).integers(len(rows), size=(_RESAMPLES, len(rows)))
    errors = pd.DataFrame([measures(target.take(one), scores[one]) for one in draws]).std()
    return ", ".join(f"{k} {v:.3f} ± {errors[k]:.3f}" for k, v in measures(target, scores).items())


def held_out(name: str, folder: Path) -> Iterator[str]:
    run = trained(part(name, "train"), folder / name)
    for model in ("ensemble", "network", "gapped", "composition"):
        yield f"{model}: {cross_validated(run, model)}"
    if name.startswith("tf"):
        yield f"dev part: {on_new_rows(run, part(name, 'dev'))}"


def test(name: str, folder: Path) -> Iterator[str]:
    run = trained(part(name, "train"), folder / name)
    yield f"held out: {cross_validated(run)}"
    yield f"test part: {on_new_rows(run, part(name, 'test'))}"


def permuted(name: str, folder: Path) -> Iterator[str]:
    """Both orientations of a lentiMPRA element get one value, which a leak would give away."""
    rows = part(name, "train")[:6000]
    inserts = rows["sequence"].str[_ADAPTER:-_ADAPTER]
    mirrored = inserts.str[::-1].str.translate(str.maketrans("ACGT", "TGCA"))
    element, _ = pd.factorize(inserts.where(inserts < mirrored, mirrored))
    rows.iloc[:, 1] = np.random.default_rng(0).permutation(rows.iloc[:, 1].to_numpy())[element]
    run = trained(rows, folder / f"{name}-permuted")
    yield f"{len(rows):,} rows of {element.max() + 1:,} elements: {cross_validated(run)}"


def designs(name: str, folder: Path) -> Iterator[str]:
    """Each design is fitted on the other folds, and measured on the first."""
    rows = part(name, "train")
    held = trained(rows, folder / f"{name}-both", strand="both").table("scores")
    ours = {model: own["score"].to_numpy() for model, own in held.groupby("model")}
    fold, target = held.query("model == 'ensemble'")["fold"].to_numpy(), target_of(rows)
    texts = rows["sequence"].str[_ADAPTER:-_ADAPTER] if target.is_signal else rows["sequence"]
    sequences, out = Sequences.from_strings(texts.str.upper().tolist()), fold == 0
    centres = Sequences.from_strings([t[len(t) // 4 : -len(t) // 4] for t in texts.str.upper()])

    kernel, short = gapped.GappedKernel(), gapped.GappedKernel(True, 8, 6)
    ridges = [
        _ridge(*each, target, fold)
        for each in ((sequences, kernel), (sequences, short), (centres, kernel))
    ]
    motifs = [motif.weights for motif in motifdask.read_motifs("jaspar:vertebrates")]
    features = [count_words(sequences, Vocabulary(3, True)), Scanner(motifs).best_scores(sequences)]
    members = [ours["network"], ours["gapped"]]
    found = {
        "discover's gapped model": ridges[0][out],
        "trees on three such models, 3-mers and motif scores": _trees(
            ridges + features, target, out
        ),
        "one network from random filters": _from_random_filters(sequences, target, out),
        "the gapped member": ours["gapped"][out],
        "the networks": ours["network"][out],
        "trees on both members, 3-mers and motif scores": _trees(members + features, target, out),
        "the sum of both members": ours["ensemble"][out],
    }
    for design, scores in found.items():
        measure, value = next(iter(measures(target.take(out), scores).items()))
        yield f"{design}: {measure} {value:.3f}"


def _ridge(
    sequences: Sequences, kernel: gapped.GappedKernel, target: Target, fold: np.ndarray
) -> np.ndarray:
    """Out-of-fold scores of a regression that divides by each sequence's norm."""
    norms, scores = gapped.sequence_norms(sequences, kernel), np.empty(len(fold))
    segments = Segments.whole(sequences)
    scale = comb(kernel.length, kernel.informative)

    def everywhere(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        dual = np.zeros(len(fold))
        dual[rows] = values * scale / norms[rows]
        table = word_ridge.word_table(sequences, dual, 0, 1, kernel)
        return word_ridge.word_sums(segments, table, 0, 1) / norms

    for number in np.unique(fold):
        rows = fold != number
        dual, intercept = gapped.solve_ridge(
            lambda values, rows=rows: everywhere(values, rows)[rows],
            target.standard[rows],
            gapped.RIDGE / target.weights[rows],
            gapped.TOLERANCE,
        )
        scores[~rows] = everywhere(dual, rows)[~rows] + intercept
    return scores


def _trees(columns: list[np.ndarray], target: Target, out: np.ndarray) -> np.ndarray:
    kind = HistGradientBoostingRegressor if target.is_signal else HistGradientBoostingClassifier
    shape = {"max_iter": 250, "max_leaf_nodes": 24, "max_features": 0.2, "max_bins": 63}
    trees = kind(learning_rate=0.04, early_stopping=False, random_state=0, **shape)
    table = np.column_stack(columns)
    trees.fit(table[~out], target.values[~out])
    return (trees.predict if target.is_signal else trees.decision_function)(table[out])


def _from_random_filters(sequences: Sequences, target: Target, out: np.ndarray) -> np.ndarray:
    rng, typical = np.random.default_rng(0), int(np.median(sequences.lengths))
    seeds = rng.normal(0, 0.3, (64, 18, 4)).astype(np.float32)
    training, testing = (sequences.take(np.flatnonzero(rows)) for rows in (~out, out))
    network = fit_network(training, target.take(~out), seeds, typical, True, rng)
    segments = Segments.whole(testing)
    composition = composition_features(composition_counts(segments, typical), True)
    return network.scores(network.occupancy(segments, typical), composition)


def variants(folder: Path) -> Iterator[str]:
    both = pd.concat([part("lentiMPRA", "train"), part("lentiMPRA", "test")], ignore_index=True)
    rows = _with_deltas(trained(both, folder / "HepG2"), "saturation_mpra")
    for (kind, element), own in rows.groupby(["type", "element"]):
        yield f"{element}, {len(own):,} of type {kind}: Pearson {own.effect.corr(own.delta):.3f}"

    peaks = pd.read_csv(data_folder() / "chipseq/CTCFL_K562_AC.seq.gz", sep="\t", nrows=8000)
    genome = data_folder() / "genome/hg38_pieces.DERIVED.fa.gz"
    run = motifdask.train(peaks["seq"].tolist(), genome=genome, out=folder / "CTCF", quiet=True)
    deltas = _with_deltas(run, "ctcf_bound_unbound")["delta"]
    share = ((deltas < 0) + (deltas == 0) / 2).mean()
    yield f"CTCF: the bound allele is higher in {share:.1%} of {len(deltas)} pairs"


def _with_deltas(run: Run, name: str) -> pd.DataFrame:
    path = data_folder() / f"variants/{name}.tsv.gz"
    effects = motifdask.variants(run, path, quiet=True).table("effects").set_index("variant")
    return pd.read_csv(path, sep="\t").join(effects["delta"], how="inner")


CHECKS = {"held-out": held_out, "designs": designs, "permuted": permuted, "test": test}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("checks", nargs="+", choices=[*CHECKS, "variants"])
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--keep", type=Path)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = asked.keep or Path(scratch)
        for check in asked.checks:
            for name in asked.sets if check in CHECKS else [check]:
                for line in CHECKS[check](name, folder) if check in CHECKS else variants(folder):
                    print(f"{name}, {line}", flush=True)
