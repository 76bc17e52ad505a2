"""Write a finished scan's hits to a BED file outside the run."""

import filecmp
import tempfile
from pathlib import Path

import pyarrow.parquet as pq
from xopen import xopen

from motifdask.engine.folder import Folder
from motifdask.engine.run import RECORD, Run
from motifdask.engine.schemas.sites import HITS
from motifdask.errors import InputError
from motifdask.formats.hits import bed_lines
from motifdask.workflows.common import PathLike


def check_bed_path(bed: PathLike, out: PathLike, overwrite: bool) -> None:
    """Refuse, before any work, a path that the export would refuse after it."""
    path, folder = Path(bed).expanduser().absolute(), Folder.at(out)
    if path.exists() and not path.is_file():
        raise InputError(f"{bed} is a folder or a device; give --bed the name of a file.")
    if not path.parent.is_dir() and path.parent != Path(folder.url):
        raise InputError(f"{bed}: its folder does not exist. Create it, or choose another.")
    if path.exists() and not overwrite and not folder.exists(RECORD):
        raise _taken(bed)


def export_bed(run: Run, bed: PathLike, overwrite: bool) -> None:
    """The file appears whole or not at all. An earlier export of the same hits is no obstacle."""
    path = Path(bed).expanduser()
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".motifdask-") as drafts:
        draft = Path(drafts) / path.name
        with run.folder.open(HITS.file) as stream, xopen(draft, "wb", threads=0) as lines:
            hits = pq.ParquetFile(stream)
            for group in range(hits.num_row_groups):
                for batch in hits.iter_batches(row_groups=[group], use_threads=False):
                    lines.write(bed_lines(batch))
        if path.exists() and not overwrite and not filecmp.cmp(draft, path, shallow=False):
            raise _taken(bed)
        draft.replace(path)


def _taken(bed: PathLike) -> InputError:
    return InputError(f"{bed} exists already. Choose another name, or pass --overwrite.")
