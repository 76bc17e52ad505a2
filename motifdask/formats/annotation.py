"""Transcripts and genes from GTF, GFF3 or BED12."""

import os
from collections import defaultdict
from dataclasses import replace
from itertools import chain
from typing import Any, Literal

import numpy as np
import pandas as pd

from motifdask.errors import InputError
from motifdask.formats import kinds
from motifdask.formats.cells import Table
from motifdask.formats.columns import Roles
from motifdask.formats.dialects import HEADER_NAMES, match_dialect
from motifdask.formats.gff import read_features
from motifdask.formats.reading import Reading
from motifdask.formats.regions import parse_intervals
from motifdask.formats.table import parse_table, read_table
from motifdask.formats.text import name_of, read_blocks
from motifdask.notes import note

Per = Literal["gene", "transcript"]

_EXPECTED = "an annotation (GTF, GFF3 or BED12)"
_LOCUS = ["id", "chromosome", "strand"]
_SPAN = {"start": "min", "end": "max", "parent": "first", "name": "first"}


def read_annotation(source: Any, per: Per) -> pd.DataFrame:
    """The loci of each gene or transcript: id, name, chromosome, strand (+ or -), start, end.

    A gene spans its ``transcripts``, which a further column may list. An id has several rows
    if it lies in several places.
    """
    name = name_of(source)
    if not isinstance(source, str | os.PathLike):
        loci = _bed_loci(read_table(source), b"", per)
    else:
        rest = read_blocks(source)
        head = next(rest)
        kind, blocks = kinds.recognise(head), chain([head], rest)
        if kind in (kinds.GTF, kinds.GFF3):
            features = read_features(blocks, source, kind == kinds.GFF3)
            loci = _gff_loci(features, kind == kinds.GFF3, per, name)
        elif kind in kinds.TABLES:
            loci = _bed_loci(parse_table(b"".join(blocks), name, header=HEADER_NAMES), head, per)
        else:
            raise kinds.wrong_kind(source, head, _EXPECTED)
    for unusable, cause in (
        (loci["id"].isin(["", "."]), "without an id"),
        (~loci["strand"].isin(["+", "-"]), "with strand '.', whose start is unknown"),
        (loci["id"].str.endswith("_PAR_Y"), "marked _PAR_Y, which are copies of those on X"),
    ):
        if count := int(unusable[loci.index].sum()):
            note(f"{name}: left out {count:,} {per}(s) {cause}.")
            loci = loci[~unusable[loci.index]]
    if loci.empty:
        raise InputError(f"{name} has no {per} with an id and a strand. Give a gene annotation.")
    return loci.assign(id=loci["id"].str.replace(r"\s+", "_", regex=True))


def _bed_loci(table: Table, head: bytes, per: Per) -> pd.DataFrame:
    """Loci from BED, or from a table such as UCSC's genePred or BioMart's, which may name genes."""
    if (match := match_dialect(table, Reading())) is None:
        raise kinds.wrong_kind(table.name, head, _EXPECTED)
    roles = Roles(replace(table, header=match.names), Reading(), table.header is not None)
    intervals, _ = parse_intervals(roles, match)
    strand = next((column for column, role in roles.taken.items() if role == "strand"), None)
    if strand is None:
        raise InputError(
            f"{table.name} has {table.width} columns and no strands, and promoters need a name in "
            "column 4 and a strand in column 6. Give BED12, BED6, GTF or GFF3."
        )
    known = table.matches([strand], r"^[-+\d]|\x{2212}")
    symbol = roles.table.find("gene_name", "name2", "gene_symbol", "external_gene_name")
    gene = roles.table.find("gene_stable_id", "ensembl_gene_id", "gene_id")
    gene = symbol if gene is None else gene
    loci = pd.DataFrame(
        {
            "id": intervals.ids,
            "name": "" if symbol is None else table.text(symbol),
            "chromosome": intervals.chromosomes,
            "strand": np.where(known, np.where(intervals.reverse, "-", "+"), "."),
            "start": intervals.starts,
            "end": intervals.ends,
            "parent": "" if gene is None else table.text(gene),
        }
    )
    if per == "transcript":
        return loci
    if gene is None:
        note(f"{table.name}: BED names no genes, so each of its names stands for one.")
        return loci
    own = _transcripts_of(loci["parent"], loci["id"])
    loci = loci.assign(id=loci["parent"]).groupby(_LOCUS, as_index=False, sort=False).agg(_SPAN)
    return loci.assign(transcripts=loci["id"].map(own))


def _gff_loci(features: pd.DataFrame, is_gff3: bool, per: Per, source: str) -> pd.DataFrame:
    kind = features["kind"].to_numpy()
    # FlyBase gives a pseudogene's transcript the type of its gene.
    is_gene = (kind == "gene") & (features["parent"] == "")
    named = features["id"] != ""
    genes = features[is_gene & named]
    transcripts = features[np.isin(kind, ["gene", "transcript"]) & ~is_gene & named]
    # TAIR makes a CDS the child of its protein as well as of its transcript.
    parts = features[(kind == "parts") & ~features["id"].isin(features["id"][kind == "product"])]
    # An empty transcript_id marks the parts of a gene that has no transcripts.
    whole = (parts["id"] == "") & (parts["parent"] != "")
    parts = parts.assign(id=parts["id"].mask(whole, parts["parent"]))
    described = pd.concat([transcripts, genes]) if is_gff3 or whole.any() else transcripts
    parts = parts[(parts["id"] != "") & ~_among(parts, described, _LOCUS)]
    if len(parts):
        spans = parts.groupby(_LOCUS, as_index=False, sort=False).agg(_SPAN)
        note(f"{source}: {len(spans):,} transcript(s) have only exon or CDS rows; used their span.")
        transcripts = pd.concat([transcripts, spans], ignore_index=True)

    if per == "transcript":
        loci = transcripts if len(transcripts) else genes
    else:
        parents = transcripts["parent"].mask(transcripts["parent"] == "", transcripts["id"])
        if is_gff3:  # A transcript may be the child of another, as a miRNA is of its precursor.
            above = parents.set_axis(transcripts["id"])[~transcripts["id"].duplicated().to_numpy()]
            parents = (
                parents.map(above)
                .astype("str")
                .fillna(parents)
                .where(~parents.isin(genes["id"]), parents)
            )
        loci = transcripts.assign(id=parents)
        own = _transcripts_of(parents, _bare(transcripts["id"]) if is_gff3 else transcripts["id"])
        loci = pd.concat([loci, genes[~_among(genes, loci, ["id"])]], ignore_index=True)
        loci = loci.groupby(_LOCUS, as_index=False, sort=False).agg(_SPAN)
        names = genes.drop_duplicates("id").set_index("id")["name"]
        loci["name"] = loci["id"].map(names).astype("str").fillna(loci["name"])
        loci["transcripts"] = [own.get(gene, "") for gene in loci["id"].tolist()]
    return loci.assign(id=_bare(loci["id"]) if is_gff3 else loci["id"]).reset_index(drop=True)


def _bare(ids: pd.Series) -> pd.Series:
    return ids.str.replace(r"^(gene|transcript|rna)[:-]", "", regex=True)


def _transcripts_of(genes: pd.Series, transcripts: pd.Series) -> dict[str, str]:
    """Each gene's transcripts, with spaces between them."""
    found = defaultdict(list)
    for gene, transcript in zip(genes.tolist(), transcripts.tolist(), strict=True):
        found[gene].append(transcript)
    return {gene: " ".join(own) for gene, own in found.items()}


def _among(rows: pd.DataFrame, others: pd.DataFrame, keys: list[str]) -> np.ndarray:
    known = set(zip(*(others[key].tolist() for key in keys), strict=True))
    wanted = zip(*(rows[key].tolist() for key in keys), strict=True)
    return np.fromiter((row in known for row in wanted), bool, len(rows))
