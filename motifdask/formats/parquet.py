"""Parquet files, and folders of parts."""

from __future__ import annotations

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from motifdask.errors import InputError
from motifdask.formats.cells import Table
from motifdask.formats.text import Source


def parquet_files(source: Source) -> list[str]:
    """The parts in a local folder, with part.10 after part.9; none for anything else."""
    parts = Path(source).expanduser().absolute().glob("[!._]*.parquet")
    return sorted(map(str, parts), key=lambda name: (len(name), name))


def read_parquet(source: Source, data: bytes | None = None) -> Table:
    """The table in a folder of parts, or in a file's ``data``."""
    try:
        parts = [pa.BufferReader(data)] if data else parquet_files(source)
        frame = pa.concat_tables([pq.ParquetFile(part).read() for part in parts]).to_pandas()
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{source} cannot be read as Parquet ({error}). Copy it again.") from None
    return Table.from_frame(frame, str(source))
