"""What the searches of a study found, gathered for its index page."""

from dataclasses import replace

import pandas as pd

from motifdask.core.motif_set import MotifSet, joined
from motifdask.kmers.significance import LEVEL
from motifdask.motifs.families import family_of_each
from motifdask.runs.findings import family_enrichment
from motifdask.runs.study import Entry, Study, label_of

BEST = 30
# For each table of findings: what makes a row one, and what it is called.
_CALLS = {
    "kmers": ([("fwer", "<=", LEVEL), ("enrichment", ">", 0)], "kmer"),
    "known": ([("q", "<=", LEVEL)], "family"),
}


def runs_with(study: Study, table: str) -> list[Entry]:
    """The finished searches that have the table."""
    searches = (one for one in study.record["runs"] if one["command"] in ("discover", "tissues"))
    return [entry for entry in searches if f"{table}.parquet" in entry["outputs"]]


def discovered_motifs(study: Study) -> MotifSet:
    """Every run's motifs, with its ``path`` among their facts. Each has a ``family``.

    That is the family that its run gave it. Motifs with none are clustered with one another.
    """
    sets = []
    for entry in runs_with(study, "motifs"):
        found = study.open(entry, "motifs").motifs
        renamed = (replace(motif, id=f"{entry['path']} {motif.id}") for motif in found)
        sets.append(MotifSet(renamed, found.facts).assign(path=[entry["path"]] * len(found)))
    motifs = joined(sets)
    return motifs.assign(family=family_of_each(motifs))


def families_by_data_set(study: Study) -> pd.DataFrame:
    """``family_enrichment`` of every search, with its ``path`` and a ``data_set`` by contrast."""
    entries, parts = runs_with(study, "known"), []
    one_step = len({entry["step"] for entry in entries}) == 1
    for entry in entries:
        rows = family_enrichment(study.open(entry, "known"))
        name = entry["dataset"] if one_step and entry["dataset"] else label_of(entry)
        names = f"{name} " + rows["contrast"]
        names = names.mask(rows["contrast"] == "positive", name)
        parts.append(rows.assign(data_set=names, path=entry["path"]))
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def enriched(study: Study, table: str) -> pd.DataFrame:
    """The ``path``, ``contrast`` and ``name`` of each contrast's best words or known families.

    ``table`` is ``kmers`` or ``known``. A finding passes at the level that its run reports.
    """
    filters, label = _CALLS[table]
    found = [pd.DataFrame(columns=["path", "contrast", "name"])]
    for entry in runs_with(study, table):
        rows = study.open(entry, table).table(table, filters=filters)
        rows = rows[["contrast"]].assign(path=entry["path"], name=rows[label])
        found.append(rows.drop_duplicates().groupby("contrast").head(BEST))
    return pd.concat(found, ignore_index=True)
