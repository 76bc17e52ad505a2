"""What ``predict`` and ``variants`` take from an earlier run."""

from typing import TYPE_CHECKING, Any

from motifdask.commands.options import RegionOptions
from motifdask.notes import note
from motifdask.runs.run import Run, open_run

if TYPE_CHECKING:
    from motifdask.models.stored import RunModels
    from motifdask.scanning.search import Search

WEAK_SITE_P = 1e-3
"""A model reads weak sites too, and its own scores say whether one counts."""


def inherited_reading(options: RegionOptions, trained: Run) -> dict[str, Any]:
    """Keywords for ``read_batches`` that read sequences as the run read its own."""
    settings, reading = trained.parameters, options.reading()
    if options.width is None and options.genome is not None:
        reading["width"] = settings.get("width")
    reading["mask_lowercase"] = settings.get("mask_lowercase", False)
    return reading | {"stranded": is_oriented(trained)}


def is_oriented(run: Run) -> bool:
    """Whether the run tells a sequence from its reverse complement."""
    return run.details.get("strand", run.parameters.get("strand")) == "forward"


def open_model(source: Any) -> tuple[Run | None, "RunModels | None"]:
    """The run, unless ``source`` is motifs; and its models, unless it has only motifs."""
    from motifdask.formats.motifs.stored import is_run
    from motifdask.models.stored import load_models, why_no_models

    if not is_run(source):
        return None, None
    run = open_run(source)
    if run.command == "compare":
        return run, None
    if (reason := why_no_models(run)) and _has_motifs(run):
        note(f"{reason} Only its motifs are used here.")
        return run, None
    return run, load_models(run)


def search_of(
    run: Run | None, given: Any, p: float | None, background: Any = "uniform"
) -> tuple["Search", dict[str, Any]]:
    """A search for the motifs given, or else the run's own, and their facts."""
    from motifdask.scanning.inputs import read_search

    motifs = _motifs_of(run, given)
    if run and run.command == "train" and given is None:
        p = p or WEAK_SITE_P
    return read_search(motifs, p, background=background), getattr(motifs, "facts", {})


def _motifs_of(run: Run | None, given: Any) -> Any:
    from motifdask.formats.motifs import read_motifs
    from motifdask.formats.motifs.stored import has_site_models
    from motifdask.motifs.families import with_families
    from motifdask.motifs.known import read_known

    if run is None or given is not None:
        return with_families(read_known(given) if run else read_motifs(given))
    return run if has_site_models(run.record) else run.motifs


def _has_motifs(run: Run) -> bool:
    return "matrices" in run.tables and len(run.table("motifs")) > 0
