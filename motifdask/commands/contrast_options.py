"""The options of the commands that set classes of sequences against each other."""

from typing import TYPE_CHECKING, Literal

from motifdask.commands.options import (
    ColumnClassOptions,
    LookupSource,
    MotifSource,
    SequenceOptions,
    SequenceSource,
    TableSource,
    WindowOptions,
    argument,
    option,
)
from motifdask.errors import InputError

if TYPE_CHECKING:
    from motifdask.design.classes import ClassArguments


class PromoterOptions(WindowOptions, SequenceOptions):
    """Where the sequences of genes come from."""

    promoters: SequenceSource = option(
        None, "Promoter sequences named by gene, for input that is genes."
    )
    annotation: TableSource = option(
        None, "Gene annotation (GTF, GFF3 or BED12), to extract promoters from --genome."
    )
    genome: LookupSource = option(
        None, "The genome (FASTA or 2bit), for regions, promoters and matched controls."
    )


class ClassOptions(ColumnClassOptions, PromoterOptions):
    """The many ways of naming two classes, or several."""

    positives: SequenceSource = argument(
        "The sequences of interest: FASTA or a table, regions with --genome, or genes with "
        "--promoters or --annotation.",
        None,
    )
    negatives: SequenceSource = argument(
        "The background sequences. [default: matched regions of --genome, or else shuffles]",
        None,
    )
    labels: TableSource = option(
        None, "A table of id and class label. Each class is compared with the rest."
    )
    positive: str | None = option(
        None, "A regular expression that picks the positives by header or label."
    )
    negative: str | None = option(None, "A regular expression that picks the controls.")

    def __post_init__(self) -> None:
        from motifdask.design.classes import is_pattern

        if self.positives is None:  # Python callers may name the sets, as discover(positive=...).
            self.positives, self.positive = self.positive, None
        splits = self.positive is not None or self.labels is not None or is_pattern(self.negative)
        if self.negatives is None and not splits:
            self.negatives, self.negative = self.negative, None
        if self.positives is None:
            raise InputError("No sequences were given: give the positives first.")
        super().__post_init__()

    def class_arguments(self) -> "ClassArguments":
        """For ``read_classes``."""
        from motifdask.design.classes import ClassArguments

        names = (
            "labels",
            "label_column",
            "signal",
            "positive",
            "negative",
            "promoters",
            "annotation",
            "upstream",
            "downstream",
        )
        naming = {name: getattr(self, name) for name in names}
        return ClassArguments(self.positives, self.negatives, **naming, **self.reading())


class ContrastOptions(PromoterOptions):
    """How the two classes of each contrast are compared."""

    known: MotifSource = option(
        "auto",
        "The motif database, to test for enrichment and to name de novo motifs; or none. auto "
        "picks the JASPAR collection of the likeliest taxon.",
    )
    max_motifs: int = option(
        10, "The most de novo motifs to find in each class; 0 skips the search.", 0, 100
    )
    de_novo: bool = option(
        False, "Start de novo motifs from k-mers only. By default, small sets also try JASPAR's."
    )
    control: Literal["composition", "none"] = option(
        "composition",
        "composition adjusts tests for GC, length and dinucleotides, and counts near duplicates "
        "once; none does neither.",
    )
    k: int = option(6, "The length of the k-mers that are tested, 1 to 8.", 1, 8)
    word: list[str] | None = option(
        None, "An IUPAC consensus, such as CANNTG, to test along with the k-mers. Repeat for more."
    )
    motifs: MotifSource = option(None, "PWMs whose site counts to test along with the k-mers.")
    permutations: int = option(
        1000,
        "Label permutations for the k-mer tests. The smallest p is 1 / (this + 1).",
        19,
        100_000,
    )
    levels: int = option(4, "Quantile bins for each sequence's k-mer counts.", 2, 16)
    estimator: Literal["quantile", "adaptive"] = option(
        "quantile",
        "How mutual (mi) and directed (dti) information are estimated: from --levels bins, or "
        "from Darbellay and Vajda's adaptive ones.",
    )
    rank_by: Literal["score", "mi", "dti"] = option(
        "score",
        "What ranks the k-mers: score is mutual information adjusted for composition; mi and dti "
        "rank by their z-scores.",
    )
    prefilter: Literal["welch", "js"] | None = option(
        None, "Rank only the --keep best k-mers by Welch's t or Jensen-Shannon divergence."
    )
    keep: int = option(1000, "How many k-mers --prefilter keeps.", 1)
    folds: int = option(5, "Cross-validation folds.", 2, 100)
