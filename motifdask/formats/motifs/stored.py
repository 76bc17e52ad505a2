"""The motifs that one of motifdask's own runs found or fitted, with what it says of them."""

import io
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any
from zlib import crc32

import numpy as np

from motifdask.arraytypes import Floats
from motifdask.core.alphabet import BASES
from motifdask.core.motif import Motif
from motifdask.core.motif_set import MotifSet
from motifdask.errors import InputError, RunError
from motifdask.formats.motifs import meme
from motifdask.formats.motifs.matrix import Document
from motifdask.formats.text import Source, decode_text, read_bytes

if TYPE_CHECKING:
    import pandas as pd

_NOMINAL_SITES = 1000


def is_run(source: object) -> bool:
    if not isinstance(source, str | os.PathLike):
        return False
    record = f"{os.fspath(source)}/run.json"
    if "://" not in record:
        return os.path.isfile(os.path.expanduser(record))  # noqa: PTH111, PTH113
    import fsspec

    filesystem, path = fsspec.url_to_fs(record, use_listings_cache=False)
    return not record.startswith("http") and filesystem.isfile(path)


def run_record(source: Source) -> dict[str, Any]:
    """The record of a finished run."""
    folder = os.fspath(source)
    try:
        record = json.loads(read_bytes(f"{folder}/run.json"))
        remedy, finished = _remedy(record), record["status"] == "complete"
    except (ValueError, KeyError, TypeError):
        raise RunError(f"{folder}/run.json is damaged, or was not written by motifdask.") from None
    if not finished:
        raise RunError(f"The run in {folder} is unfinished. {remedy}")
    return record


def run_table(source: Source, name: str) -> "pd.DataFrame":
    """A small table of a finished run, checked against its checksum."""
    import pandas as pd

    folder, file = os.fspath(source), f"{name}.parquet"
    with suppress(ValueError, KeyError):
        data = read_bytes(f"{folder}/{file}")
        if f"{crc32(data):08x}" == json.loads(read_bytes(f"{folder}/checksums.json"))[file]:
            return pd.read_parquet(io.BytesIO(data))
    remedy = _remedy(run_record(source))
    raise RunError(f"The run in {folder} is damaged: {file} changed or went missing. {remedy}")


def _remedy(record: dict[str, Any]) -> str:
    return f"Repeat the '{record['command']}' command that made it."


def has_site_models(record: dict[str, Any]) -> bool:
    """Whether a run fitted weights for a site's bases, which say more than its motifs do."""
    return record["command"] in ("compare", "affinity")


def read_run(source: Source) -> MotifSet:
    """As ``run_motifs``, but a run without any is refused."""
    if not (motifs := run_motifs(source)):
        raise InputError(
            f"The {run_record(source)['command']} run in {os.fspath(source)} holds no motifs. "
            "Give a run that found some, or a motif file."
        )
    return motifs


def run_motifs(source: Source) -> MotifSet:
    """What a run found, strongest first; what its model relies on; or its best model's site."""
    record = run_record(source)
    one_strand = record["parameters"].get("strand") == "forward"
    if has_site_models(record):
        fitted = (motif for motif, _ in fitted_motifs(run_table(source, "models")))
        return MotifSet(motif for motif in fitted if motif.id == record["details"]["best_model"])
    if record["command"] == "train":
        return _relied_on(source, one_strand)
    return _found(source, one_strand) if "matrices.parquet" in record["outputs"] else MotifSet()


def model_names(models: "pd.DataFrame") -> "pd.Series[str]":
    """For each row of the table ``models``. A second binding mode is one such as ``fe.2``."""
    if "mode" not in models:
        return models["model"]
    return models["model"] + models["mode"].map(lambda mode: f".{mode}" * (mode > 1)).astype("str")


def fitted_motifs(models: "pd.DataFrame") -> Iterator[tuple[Motif, Floats]]:
    """Each model of the table ``models`` as the base frequencies that it implies, and its weights.

    Interactions are left out.
    """
    for name, own in models.groupby(model_names(models), sort=False):
        weights = own["weight"].to_numpy().reshape(-1, 4)
        odds = np.exp(weights - weights.max(axis=1, keepdims=True))
        if "background" in own:
            odds *= own["background"].fillna(1).to_numpy().reshape(-1, 4)
        yield motif_from_odds(str(name), str(name), odds), weights


def motif_from_odds(motif_id: str, name: str, odds: Floats) -> Motif:
    """With so many sites that a pseudocount hardly blurs it."""
    return Motif(motif_id, name, _NOMINAL_SITES * odds / odds.sum(axis=1, keepdims=True))


def _relied_on(source: Source, one_strand: bool) -> MotifSet:
    if (facts := run_table(source, "importance")).empty:
        return MotifSet()
    path = f"{os.fspath(source)}/motifs.meme"
    motifs = meme.parse(Document(path, "motifs", decode_text(read_bytes(path), path)))
    return MotifSet((replace(motif, one_strand=one_strand) for motif in motifs), facts)


def _found(source: Source, one_strand: bool) -> MotifSet:
    """The matrices are read from their table, as ``motifs.meme`` rounds them."""
    found = run_table(source, "motifs")
    matrices = run_table(source, "matrices").query("~known").groupby("motif_id")
    motifs = (
        Motif(
            row.motif_id,
            row.consensus,
            matrices.get_group(row.motif_id)[list(BASES)].to_numpy() * max(row.n_sites, 1),
            row.threshold,
            one_strand,
        )
        for row in found.itertuples()
    )
    return MotifSet(motifs, found)
