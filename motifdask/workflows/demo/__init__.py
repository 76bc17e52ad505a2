"""The ``demo`` command."""

from typing import Unpack

from motifdask.engine.study import Study
from motifdask.resources import bundled
from motifdask.workflows.common import PathLike, RunOptions, command
from motifdask.workflows.run import run


@command
def demo(*, out: PathLike = "demo-run", **options: Unpack[RunOptions]) -> Study | str:
    """Run a small study of simulated peaks. It needs no input and no download.

    Parameters
    ----------
    out
        The study folder.
    """
    return run(bundled("pipelines") / "demo.toml", out=out, **options)
