"""Simulated input and comparisons that many tests use."""

import numpy as np
import pandas as pd
import xarray as xr


def random_dna(rng, n, length, gc=0.5):
    weights = [(1 - gc) / 2, gc / 2, gc / 2, (1 - gc) / 2]
    return ["".join(row) for row in rng.choice(list("ACGT"), (n, length), p=weights)]


def reverse_complement(text):
    return text[::-1].translate(str.maketrans("ACGTacgt", "TGCAtgca"))


def plant(rng, texts, word, share):
    """Write the word at a random place in the first ``share`` of the texts."""
    planted = list(texts)
    for row in range(round(share * len(texts))):
        start = rng.integers(len(texts[row]) - len(word) + 1)
        planted[row] = texts[row][:start] + word + texts[row][start + len(word) :]
    return planted


VCF_HEADER = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"


def write_vcf(path, rows):
    lines = (f"{c}\t{p}\t{i[0] if i else '.'}\t{r}\t{a}\t.\t.\t.\n" for c, p, r, a, *i in rows)
    path.write_text(VCF_HEADER + "".join(lines))
    return path


def write_fasta(path, texts, prefix="s"):
    named = texts if isinstance(texts, dict) else {f"{prefix}{n}": t for n, t in enumerate(texts)}
    path.write_text("".join(f">{name}\n{text}\n" for name, text in named.items()))
    return path


def assert_same_results(first, second):
    """Every table and array of two runs is identical, bit for bit."""
    assert (first.tables, first.datasets) == (second.tables, second.datasets)
    assert first.tables or first.datasets
    for name in first.tables:
        pd.testing.assert_frame_equal(first.table(name), second.table(name), check_exact=True)
    for name in first.datasets:
        one, other = (run.dataset(name).compute(scheduler="sync") for run in (first, second))
        xr.testing.assert_identical(one, other)
    assert first.summary == second.summary


def read_in_small_shares(patch, size=1000):
    """Have workers read any file, in shares and pieces of about this size."""
    patch.setattr("motifdask.formats.shares.LARGE_BYTES", 0)
    patch.setattr("motifdask.formats.genome.SHARE_BYTES", size)
    for module in ("core.pieces", "formats.fasta"):
        patch.setattr(f"motifdask.{module}.PIECE_BASES", size)


def seeded(seed=0):
    return np.random.default_rng(seed)


def mutated(rng, text, rate):
    """The text with about this share of its letters changed."""
    changed = rng.random(len(text)) < rate
    steps = changed * rng.integers(1, 4, len(text))
    return "".join(
        "ACGT"[("ACGT".index(old) + step) % 4] for old, step in zip(text, steps, strict=True)
    )
