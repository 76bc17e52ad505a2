"""Read each kind of input as one thing: chunks of alleles, and the sequences that they lie on."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from hashlib import file_digest
from operator import getitem
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from motifdask.core.lazy import chunk_size, once, spans, task
from motifdask.core.sequence_set import SequenceSet
from motifdask.core.sequences import Sequences
from motifdask.errors import InputError
from motifdask.formats import vcf
from motifdask.formats.text import local_file, name_of
from motifdask.formats.variants import Pairs, read_variants
from motifdask.notes import note
from motifdask.scanning.search import Stretch
from motifdask.variants.alleles import LONGEST, from_pairs, saturated, with_names
from motifdask.variants.null import GENOME_REACH
from motifdask.variants.reference import Stretches, read_stretches

Pack = Callable[[Any], Any]
"""``Job.pack``."""

CHUNK_VARIANTS = 20_000
PARTITIONED_BYTES = 1 << 20
"""A smaller file is read at once, index or not, which spares reading whole chromosomes."""

_BYTES_PER_PART = 1 << 20
_MOST_PARTS = 2000
_CHECKED_RECORDS = 200


@dataclass(frozen=True)
class VariantSource:
    """Variants, ready to be placed.

    Attributes
    ----------
    chunks
        Gives the tables of alleles, or tasks that read them.
    reference, stretches
        The sequences on which they lie, and where those come from.
    kind
        genome, pairs or saturation.
    content
        What identifies the variants.
    """

    chunks: Callable[[], list[Any]]
    reference: Any
    stretches: Stretches
    kind: str
    content: tuple[Any, ...]

    def stored_chunks(self, store: Callable[[dict[str, Any]], list[Any]]) -> list[Any]:
        """The chunks, as handles that ``Job.store`` gave, so that none travels in a graph."""
        if isinstance((chunks := self.chunks())[0], pa.Table):
            return store({f"alleles-{number}": one for number, one in enumerate(chunks)})
        if self.kind == "saturation":
            return chunks
        # An index does not say how many variants a span holds, so each is cut once it is read.
        parts, sizes = store({"alleles": chunks, "sizes": [task(len, one) for one in chunks]})
        return [
            task(getitem, part, slice(*span))
            for part, size in zip(parts, sizes, strict=True)
            for span in spans(size.compute(), CHUNK_VARIANTS)
        ]


def open_variants(source: Any, genome: Any, reach: int, pack: Pack) -> VariantSource:
    """Open a VCF or a table. ``reach`` is the flank needed, and ``pack`` keeps the reference."""
    path = local_file(source)
    in_parts = path and vcf.has_index(path) and path.stat().st_size > PARTITIONED_BYTES
    read = vcf.first_alleles(path, _CHECKED_RECORDS) if path and in_parts else read_variants(source)
    if isinstance(read, Pairs):
        if genome is not None:
            note(f"{name_of(source)}: ignored --genome, as both sequences are given.")
        alleles, content = from_pairs(*read), (read.ids, read.alt.codes & 7, read.alt.offsets)
        reference = pack(read.ref)
        starts = np.zeros(len(read.ids), np.int64)
        return VariantSource(partial(_slices, alleles), reference, _apart(starts), "pairs", content)
    if genome is None:
        raise InputError(
            f"{name_of(source)} gives places, not sequences. Add --genome with the FASTA or 2bit "
            "file of the assembly on which the variants were called."
        )
    if not len(read):
        raise InputError(f"{name_of(source)} holds no variants. Check the step that wrote it.")
    margin = None if in_parts else reach + GENOME_REACH + 2 * LONGEST + 1
    reference, stretches = read_stretches(genome, read, margin, name_of(source), pack)
    if path and in_parts:
        with path.open("rb") as stream:
            digest = file_digest(stream, "sha256").hexdigest()
        chunks = partial(_spans, path.absolute(), read["chrom"].unique().to_pylist(), stretches)
        return VariantSource(chunks, reference, stretches, "genome", (digest,))
    chunks = partial(_slices, with_names(read))
    return VariantSource(chunks, reference, stretches, "genome", (read,))


def open_saturation(batches: Iterable[SequenceSet], pack: Pack) -> VariantSource:
    """Every substitution in some sequences. Regions on the plus strand keep their coordinates."""
    records = pack(batches)
    regions, ids, rows = records.regions, records.ids, records.sequences
    chroms, starts = ids, np.zeros(len(ids), np.int64)
    if regions is not None:
        chroms = np.where(regions.reverse, np.array(ids, object), regions.chromosomes).tolist()
        starts = np.where(regions.reverse, 0, regions.starts)

    def chunks() -> list[Any]:
        shared, total = once((chroms, starts, ids)), max(int(rows.offsets[-1]), 1)
        return [task(_saturate, rows, *span, shared) for span in spans(total, CHUNK_VARIANTS // 3)]

    return VariantSource(chunks, rows, _apart(starts), "saturation", (ids, chroms, starts))


def _apart(starts: np.ndarray) -> Stretches:
    """Sequences that stand by themselves, which their alleles find by number."""
    return Stretches({}, starts, np.zeros_like(starts))


def _slices(alleles: pa.Table) -> list[Any]:
    return [alleles[start:stop] for start, stop in spans(len(alleles), CHUNK_VARIANTS)]


def _spans(path: Path, chroms: list[str], stretches: Stretches) -> list[Any]:
    """Spans of chromosomes, as many as the file's size calls for if variants lie evenly."""
    sizes = {name: int(stretches.sizes[row]) for name, (row, _) in stretches.rows.items()}
    step = chunk_size(
        sum(sizes.values()) * max(_BYTES_PER_PART / path.stat().st_size, 1 / _MOST_PARTS)
    )
    parts = []
    for name in chroms:
        size = sizes.get(name, 0)
        for first in range(0, size + 1, step + 1):
            last = first + step if first + step < size else None
            parts.append(task(with_names, task(vcf.read_span, path, name, first, last)))
    return parts


def _saturate(rows: Sequences, start: int, stop: int, names: tuple[Any, ...]) -> pa.Table:
    pieces, _, row, skipped = Stretch.cut(rows, start, stop, 1)
    return saturated(pieces, row, skipped, *(own[row : row + len(pieces)] for own in names))
