"""The ``report`` command."""

from motifdask.engine.run import Run, open_run
from motifdask.workflows.common import PathLike, command


@command
def report(run: PathLike) -> Run:
    """Draw a run's report.html again, from its stored results alone.

    Parameters
    ----------
    run
        A finished run folder.
    """
    from motifdask.engine.lifecycle import locked
    from motifdask.engine.scheduler import connect
    from motifdask.workflows.execution import draw_report

    finished = open_run(run)
    with connect("sync") as scheduler, locked(finished.folder):
        draw_report(finished, scheduler)
    return finished
