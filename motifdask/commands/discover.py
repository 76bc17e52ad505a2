"""The ``discover`` command."""

from dataclasses import replace

from motifdask.commands.contrast_options import ClassOptions, ContrastOptions
from motifdask.commands.options import option
from motifdask.commands.recipe import Job, command


class DiscoverOptions(ClassOptions, ContrastOptions):
    classify_shuffles: bool = option(
        False, "Fit classifiers even against shuffles, though they will call any real DNA positive."
    )


@command
def discover(options: DiscoverOptions, job: Job) -> str:
    """Find the motifs and k-mers that are enriched in peaks or other sequences."""
    from motifdask.commands.contrast_summary import summarise
    from motifdask.commands.contrasts import compare_classes
    from motifdask.design.classes import read_classes

    # Kept in no variable here, the sequences are freed as soon as they are packed.
    given = replace(options.class_arguments(), in_pieces=True)
    compare_classes(options, job, read_classes(given, options.seed), options.classify_shuffles)
    return summarise(job.run)
