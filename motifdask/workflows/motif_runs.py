"""Earlier runs given where motifs are expected."""

import os
from os.path import realpath

from motifdask.dna.motif import Motif
from motifdask.engine.folder import Folder
from motifdask.engine.run import RECORD, Run, open_run
from motifdask.errors import InputError
from motifdask.formats.motifs import read_motifs
from motifdask.workflows.common import MotifSource, PathLike

_DISCOVERED = "motifs.meme"


def source_run(source: MotifSource, out: PathLike) -> Run | None:
    """The run that ``source`` names, if any. Writing to ``out`` must not replace the source."""
    if not isinstance(source, str | os.PathLike):
        return None
    given, target = Folder.at(source), Folder.at(out)
    replaced = realpath(target.url), realpath(target.path(_DISCOVERED))
    if realpath(given.url) in replaced and target.exists(RECORD):
        raise InputError(f"{target.url} holds the motifs. Write the results to another folder.")
    return open_run(source) if given.exists(RECORD) else None


def discovered_motifs(run: Run, notes: list[str]) -> list[Motif]:
    """The motifs that a run found, strongest first."""
    if "motifs" not in run.tables or run.table("motifs").empty:
        raise InputError(
            f"The {run.command} run in {run.path} holds no motifs. "
            "Give a discover run that found motifs, or a motif file."
        )
    return read_motifs(run.folder.path(_DISCOVERED), notes)
