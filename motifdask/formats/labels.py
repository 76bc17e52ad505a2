"""Tables that name things: ids with labels, samples with tissues, and lists of genes."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motifdask.errors import InputError, listing
from motifdask.formats.cells import Table
from motifdask.formats.columns import (
    GENE_NAMES,
    ID_NAMES,
    LABEL_NAMES,
    Roles,
    class_columns,
    class_names,
)
from motifdask.formats.reading import Reading
from motifdask.formats.table import read_table
from motifdask.notes import note

_SAMPLE_NAMES = ("sample", "sample_id", "sample_name", "sampid", "run", "id", "name")
_TISSUE_NAMES = ("tissue", "smtsd", "cell_type", "group", "label", "condition")


def read_labels(source: Any, **columns: str | None) -> dict[str, str]:
    """Each id's label. ``id_column`` and ``label_column`` may name the two columns."""
    return _read_pairs(source, ID_NAMES, LABEL_NAMES, columns)


def read_samples(source: Any, **columns: str | None) -> dict[str, str]:
    """Each sample's tissue. ``id_column`` and ``label_column`` may name the two columns."""
    return _read_pairs(source, _SAMPLE_NAMES, _TISSUE_NAMES, columns)


def _read_pairs(
    source: Any, keys: tuple[str, ...], values: tuple[str, ...], columns: dict[str, Any]
) -> dict[str, str]:
    table = read_table(source, header=(*keys, *values, *filter(None, columns.values())))
    roles = Roles(table, Reading(**columns), table.header is not None)
    key, value = roles.choose("id", roles.find(keys)), roles.choose("label", roles.find(values))
    rest = roles.free()
    if len(rest) < (key is None) + (value is None):  # The numbers are the ids after all.
        rest = [column for column in range(table.width) if column not in roles.taken]
    if table.width < 2 or (value is None and len(rest) > 1 + (key is None)):
        raise InputError(
            f"{table.name} has {table.width} column(s). Give two, {keys[0]} and {values[0]}, "
            f"call those two so in a header, or name the {values[0]}'s with --label-column."
        )
    key = rest.pop(0) if key is None else key
    value = rest.pop(0) if value is None else value
    if rest:
        roles.taken = {key: keys[0], value: values[0]}
        roles.tell()
    pairs: dict[str, str] = {}
    for row, (name, given) in enumerate(
        zip(table.text(key), class_names(table, value), strict=True)
    ):
        if pairs.setdefault(name, given) != given:
            raise table.error(
                row,
                f"{name!r} is repeated, with {values[0]} {given!r} after {pairs[name]!r}. "
                f"Keep one row for each {keys[0]}.",
            )
    if empty := sum(not given for given in pairs.values()):
        note(f"{table.name}: left out {empty:,} row(s) whose {values[0]} is empty or NA.")
    return {name: given for name, given in pairs.items() if given}


@dataclass(frozen=True)
class GeneList:
    """``names`` has each column that could name the genes, the likeliest first.

    ``classes`` has a table's ``label``, or the ``change`` of a differential table.
    """

    source: str
    names: dict[str, list[str]]
    classes: dict[str, NDArray[Any]] = field(default_factory=dict)


def read_gene_list(source: Any, reading: Reading | None = None) -> GeneList:
    """Genes from a list, or from a table such as DESeq2's."""
    reading = reading or Reading()
    if isinstance(source, list | tuple | set | np.ndarray) or hasattr(source, "to_frame"):
        genes = GeneList("the genes given", {"genes": [str(gene).strip() for gene in source]})
    else:
        told = filter(None, (reading.id_column, reading.label_column))
        genes = _table_of_genes(read_table(source, header=(*GENE_NAMES, "x", *told)), reading)
    if not any(map(any, genes.names.values())):
        raise InputError(f"{genes.source} lists no genes. Give one id on each line.")
    return genes


def _table_of_genes(table: Table, reading: Reading) -> GeneList:
    if len(table) == 1 and table.header is None:
        return GeneList(table.name, {"genes": [table.text(j)[0] for j in range(table.width)]})
    roles = Roles(table, reading, table.header is not None)
    classes = class_columns(roles)
    columns = gene_columns(table, roles.free())
    if reading.id_column is not None:
        columns = [table.named(reading.id_column, "--id-column")]
    if classes or len(roles.free()) > len(columns):
        roles.take("genes", *columns)
        roles.tell()
    if not classes and table.find_all("pval(ue)?|log2?(fc|foldchange)") and not roles.told("label"):
        note(
            f"{table.name}: every row counts as a listed gene. Up and down are told apart only by "
            f"a fold change with an adjusted p, and it has {listing(table.header or [], 12)}."
        )
    return GeneList(table.name, {table.title(j): table.text(j) for j in columns}, classes)


def gene_columns(table: Table, among: list[int]) -> list[int]:
    """Those called as genes are, then those of text or row names; or else the first of all."""
    numeric = set(table.numeric_columns())
    named = [column for name in GENE_NAMES if (column := table.find(name)) in among]
    others = [j for j in among if j not in numeric or (j == 0 and not table.title_of(j))]
    others += [j for j in table.find_all("entrez.*|ncbigene.*") if j in among]
    return list(dict.fromkeys(j for j in named + others if j is not None)) or among[:1] or [0]
