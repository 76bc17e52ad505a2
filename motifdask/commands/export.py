"""The ``export`` command."""

from collections import Counter
from pathlib import Path
from typing import Literal

from motifdask.commands.options import (
    REQUIRED,
    OutputFolder,
    PathSource,
    RunOptions,
    argument,
    option,
)
from motifdask.commands.recipe import command, say_done
from motifdask.runs.folder import Folder
from motifdask.runs.run import open_run
from motifdask.runs.study import STUDY_RECORD, Study, open_study

_KINDS = {"tables": "table", "logos": "logo", "figures": "figure", "sites": "BED file"}


class ExportOptions(RunOptions):
    run: PathSource = argument("A finished run or study.")
    out: OutputFolder = option(REQUIRED, "The output folder.")
    format: Literal["tsv", "xlsx"] = option(
        "tsv", "The format of the tables. For a spreadsheet, use xlsx."
    )
    figures: Literal["svg", "pdf", "png"] = option("svg", "The format of the logos and figures.")
    overwrite: bool = option(False, "Replace an earlier export.", shapes_results=False)


@command
def export(options: ExportOptions) -> Path | str:
    """Write a run's tables, logos, figures and sites as plain files, for a paper."""
    import tempfile

    from motifdask.exporting.contents import write_run, write_study
    from motifdask.exporting.delivery import check_destination, deliver

    source = options.run.folder if isinstance(options.run, Study) else Folder.at(options.run)
    out, kinds = Folder.at(options.out), (options.format, options.figures)
    check_destination(out)
    with tempfile.TemporaryDirectory(prefix="motifdask-") as draft:
        with source.explained():
            is_study = source.exists(STUDY_RECORD)
        if is_study:
            write_study(open_study(source.url), Path(draft), *kinds)
        else:
            write_run(open_run(source.url), Path(draft), *kinds)
        names = deliver(Path(draft), out, options.overwrite)
    counts = Counter(part for name in names for part in name.split("/")[-3:-1])
    written = [f"{counts[part]:,} {kind}(s)" for part, kind in _KINDS.items() if counts[part]]
    say_done(options, f"Wrote {', '.join(written)}. README.txt says what each file is.")
    return Path(out.url) if out.is_local else out.url
