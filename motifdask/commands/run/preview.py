"""What ``--dry-run`` shows."""

from itertools import groupby
from typing import Any

import pandas as pd

from motifdask.commands.run.plan import FILE_STEPS, Planned
from motifdask.errors import listing
from motifdask.exporting.delivery import MANIFEST
from motifdask.formats.catalog import DataSet, find_copy
from motifdask.runs.folder import Folder
from motifdask.runs.run import read_record


def describe_plan(planned: list[Planned], study: Folder) -> str:
    rows: list[dict[str, Any]] = []
    sizes: dict[Any, int | None] = {}
    for step, group in groupby(planned, lambda run: run.step):
        runs = list(group)
        own = {source: _size(source) for run in runs for source in run.inputs(study)}
        sizes |= own
        earlier = {need.partition("/")[0]: None for run in runs for need in run.needs}
        rows.append(
            {
                "step": step,
                "command": runs[0].command,
                "runs": len(runs),
                "finished": sum(_is_finished(run, study) for run in runs),
                "input MB": round(sum(filter(None, own.values())) / 1e6, 1),
                "after": ", ".join(earlier) or "-",
                "data sets": listing((run.member.name for run in runs), 3) or "-",
            }
        )
    absent = [source for source, size in sizes.items() if size is None]
    downloads = [one.url for one in absent if isinstance(one, DataSet) and one.url]
    missing = [getattr(one, "file", one) for one in absent if not getattr(one, "url", None)]
    lines = [
        pd.DataFrame(rows).to_string(index=False),
        f"{len(planned):,} runs in {study.url}, of which {sum(row['finished'] for row in rows):,} "
        f"have finished. Input: {sum(filter(None, sizes.values())) / 1e6:,.1f} MB.",
        *(f"To download: {url}" for url in downloads),
        *(f"Missing: {name}" for name in missing),
    ]
    return "\n".join(lines)


def _size(source: str | DataSet) -> int | None:
    if isinstance(source, DataSet):
        copy = find_copy(source)
        return copy.stat().st_size if copy else None
    file = Folder.at(source)
    try:
        with file.explained(FileNotFoundError):
            return file.filesystem.size(file.url)
    except FileNotFoundError:
        return None


def _is_finished(run: Planned, study: Folder) -> bool:
    if run.command in FILE_STEPS:
        return study.exists(run.output)
    if run.command == "export":
        return study.exists(f"{run.path}/{MANIFEST}")
    record = read_record(Folder(study.path(run.path)))
    return record is not None and record["status"] == "complete"
