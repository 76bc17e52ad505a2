"""The rows of a GTF or GFF3 file that describe genes, transcripts and their parts."""

from collections.abc import Iterable, Iterator
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from motifdask.errors import InputError
from motifdask.formats.cells import matches
from motifdask.formats.table import split_lines
from motifdask.formats.text import Source, decode_text

_GENE = r"(?i)^(\w+_)?(pseudo)?gene$"
_TRANSCRIPT = r"(?i)(RNA|transcript|transcript_region|gene_segment|ribozyme)$"
_PRODUCT = r"(?i)^(protein|polypeptide)$"
_PART = r"(?i)(^exon|_exon|^CDS|UTR|^start_codon|^stop_codon)$"
_KINDS = {"gene": _GENE, "transcript": _TRANSCRIPT, "parts": _PART, "product": _PRODUCT}
_ROW = r"^[^\t]+\t[^\t]*\t[^\t]+\t0*[1-9][0-9]{0,11}\t[0-9]{1,12}\t[^\t]*\t[-+.?*]\t[^\t]*\t"
_USUAL_IDS = (
    r'^gene_id "(?P<parent>[^" ]*)"; (?:gene_version "[^"]*"; )?transcript_id "(?P<id>[^" ]*)"'
)
_SYMBOL = "(?:gene_name|gene_symbol|gene)"
_SKIPPED = r"^(\s*(#|$)|track |browser )"


def read_features(blocks: Iterable[bytes], source: Source, is_gff3: bool) -> pd.DataFrame:
    """One row for each gene and transcript, and for the parts of each transcript together.

    The columns are ``kind`` (gene, transcript, parts or product), ``id``, ``parent``, ``name``,
    ``chromosome``, ``strand``, ``start`` (0-based) and ``end``. Parts have their transcript's id.
    """
    frames, first_line = [], 1
    for text in _whole_lines(blocks):
        lines = split_lines(decode_text(text, source))
        tail = np.flatnonzero(matches(lines, "^(##FASTA|>)"))
        rows = np.flatnonzero(~matches(lines[: tail[0]] if len(tail) else lines, _SKIPPED))
        if len(rows):
            frames.append(_features(lines.take(rows), rows + first_line, source, is_gff3))
        if len(tail):
            break
        first_line += len(lines) - 1
    for _ in blocks:  # Only its end shows that a compressed file is whole.
        pass
    if not sum(map(len, frames)):
        raise InputError(f"{source} has no gene, transcript or exon rows. Give a gene annotation.")
    return pa.concat_tables(frames).to_pandas()


def _whole_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    pending = bytearray()
    for block in blocks:
        end = block.rfind(b"\n") + 1
        if end:
            yield bytes(pending) + block[:end]
            pending.clear()
        pending += block[end:]
    yield bytes(pending)


def _features(lines: pa.Array, numbers: np.ndarray, source: Source, is_gff3: bool) -> pa.Table:
    def check(fine: np.ndarray, cause: str) -> None:
        if not fine.all():
            raise InputError(f"{source}, line {numbers[fine.argmin()]}: {cause}")

    check(
        matches(lines, _ROW),
        "expected nine tab-separated columns, with a 1-based start, an end and a strand in "
        "columns 4, 5 and 7. Mend the line; if it is the last one, the file may be cut short.",
    )
    cells = pc.split_pattern(lines, "\t", max_splits=8).values

    def column(index: int, rows: np.ndarray) -> pa.Array:
        return cells.take(9 * rows + index)

    rows = np.arange(len(lines))
    starts, ends = (column(index, rows).cast(pa.int64()).to_numpy() for index in (3, 4))
    check(starts <= ends, "the start is after the end. Put the smaller first.")
    types = column(2, rows).dictionary_encode()
    tables = []
    for kind, pattern in _KINDS.items():
        rows = np.flatnonzero(matches(types.dictionary, pattern)[types.indices.to_numpy()])
        if kind == "product" and not len(rows):
            continue
        tags = _unquoted(column(8, rows))
        names = _gff3_names(tags, column(2, rows), kind) if is_gff3 else _gtf_names(tags, kind)
        if not is_gff3 and kind != "product":
            whole = np.ones(len(lines), bool)
            whole[rows] = ~matches(names["id" if kind == "gene" else "parent"], "^$")
            whole[rows] |= ~matches(names["id"], "^$")
            # Only the last line of a block can have been cut.
            whole[-1] &= lines[-1].as_py().replace(r"\"", "").count('"') % 2 == 0
            check(whole, "the gene_id is missing or a quote is open. Is the file cut short?")
        place = {"chromosome": column(0, rows), "strand": column(6, rows)}
        table = pa.table(names | place | {"start": starts[rows] - 1, "end": ends[rows]})
        if kind == "parts":
            table = table.group_by([*names, *place], use_threads=False).aggregate(
                [("start", "min"), ("end", "max")]
            )
            table = table.rename_columns([*names, *place, "start", "end"])
        if is_gff3:
            table = _unescaped(table, split=kind == "parts")
        tables.append(table.append_column("kind", pa.repeat(kind, len(table))))
    return pa.concat_tables(tables)


def _unquoted(tags: pa.Array) -> pa.Array:
    """A spreadsheet saves the attributes in quotes, and doubles those within them."""
    if not pc.any(quoted := pc.starts_with(tags, '"')).as_py():
        return tags
    inner = pc.replace_substring(pc.utf8_slice_codeunits(tags, 1, -1), '""', '"')
    return pc.if_else(quoted, inner, tags)


def _extract(tags: pa.Array, pattern: str) -> pa.Array:
    return pc.struct_field(pc.extract_regex(tags, pattern), "value").fill_null("")


def _gtf_names(tags: pa.Array, kind: str) -> dict[str, pa.Array]:
    def tag(name: str) -> pa.Array:
        # Earlier tags are stepped over whole, so a quoted value is never taken for a tag.
        earlier = r'(?:(?:[^";]|"[^"]*")*;)*?'
        return pc.utf8_trim(
            _extract(tags, rf'^{earlier}\s*{name}\s+(?P<value>"[^"]*"|[^\s;]*)'), '" '
        )

    blank = pc.utf8_slice_codeunits(tags, 0, 0)
    if kind == "gene":
        return {"id": tag("gene_id"), "parent": blank, "name": tag(_SYMBOL)}
    name = blank if kind == "parts" else tag(_SYMBOL)
    usual = pc.extract_regex(tags, _USUAL_IDS)  # Several times quicker than the search.
    if usual.null_count:
        return {"id": tag("transcript_id"), "parent": tag("gene_id"), "name": name}
    return {"id": usual.field("id"), "parent": usual.field("parent"), "name": name}


def _gff3_names(tags: pa.Array, types: pa.Array, kind: str) -> dict[str, pa.Array]:
    def tag(name: str) -> pa.Array:
        return pc.utf8_trim_whitespace(_extract(tags, rf"(?:^|;) *{name}=(?P<value>[^;]*)"))

    blank = pc.utf8_slice_codeunits(tags, 0, 0)
    if kind == "parts":
        # A bacterial CDS with no parent is the gene itself.
        parents = tag("Parent")
        if not pc.any(alone := pc.equal(parents, "")).as_py():
            return {"id": parents, "parent": blank, "name": blank}
        ids = pc.if_else(pc.and_(alone, pc.equal(types, "CDS")), tag("ID"), parents)
        return {"id": ids, "parent": blank, "name": pc.if_else(alone, tag("gene"), blank)}
    if kind == "product":
        return {"id": tag("ID"), "parent": blank, "name": blank}
    # A mature miRNA derives from a transcript and has no promoter of its own.
    ids = pc.if_else(pc.match_substring(tags, "Derives_from="), blank, tag("ID"))
    parents = pc.list_element(pc.split_pattern(tag("Parent"), ","), 0)
    return {
        "id": ids,
        "parent": parents,
        "name": tag("(?:gene_name|Name)") if kind == "gene" else blank,
    }


def _unescaped(table: pa.Table, split: bool) -> pa.Table:
    """Give each of an exon's parents a row, and undo percent escapes."""
    if split:
        parents = pc.split_pattern(table["id"], ",")
        table = table.take(pc.list_parent_indices(parents))
        table = table.set_column(0, "id", pc.list_flatten(parents))
    for index, name in enumerate(("id", "parent", "name")):
        values = table[name]
        if pc.any(pc.match_substring(values, "%")).as_py():
            values = pa.array(
                [" ".join(unquote(v).split()) for v in values.to_pylist()], values.type
            )
        table = table.set_column(index, name, values)
    return table
