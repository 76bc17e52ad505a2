"""What the word tests and classifiers of ``discover`` store."""

from motifdask.core.schemas import ArraySchema, Column, TableSchema, Variable
from motifdask.core.schemas.counts import GC, ID, LENGTH

COMMANDS = ("discover", "tissues")

CONTRAST = Column("contrast", "string", "The class that is compared with the others.")
_FOLD = Column("fold", "int32", "The cross-validation fold, from 0.")
_LABEL = Column("label", "int8", "1 for a positive and 0 for a control.")

SEQUENCES = TableSchema(
    "sequences",
    COMMANDS,
    "For each contrast, one row for each input record and each control that was made for it. "
    "A record in neither class has no label. It has -1 for its group, stratum, fold and order, "
    "as has a record for which no sequence was found.",
    (
        CONTRAST,
        ID,
        _LABEL,
        LENGTH,
        GC,
        Column(
            "group",
            "int64",
            "Shared by near duplicates and overlapping sequences, on either strand.",
        ),
        Column("stratum", "int64", "Shared by sequences of similar composition; -1 if none."),
        _FOLD,
        Column("order", "int64", "The sequence's place in the random order that dti follows."),
        Column("used", "bool", "Whether the sequence enters the enrichment tests."),
        Column("reason", "string", "Why it does not; empty if it does."),
    ),
)


def _information(name: str, meaning: str) -> tuple[Column, ...]:
    return (
        Column(name, "float64", meaning),
        Column(f"{name}_rho", "float64", f"{name} from 0 to 1: sqrt(1 - exp(-2 {name}))."),
        Column(f"{name}_z", "float64", "z-score against the permutations; 0 if they do not vary."),
        Column(f"{name}_p", "float64", "Permutation p-value, not corrected for multiple testing."),
        Column(f"{name}_p_kde", "float64", "The same from a kernel density of the permutations."),
        Column(f"{name}_bound", "float64", "The 95th percentile of the permutations."),
    )


KMERS = TableSchema(
    "kmers",
    COMMANDS,
    "The test of each k-mer, over the sequences that were used, best first. If nothing can be "
    "tested, statistics are NaN and every p is 1.",
    (
        CONTRAST,
        Column("kmer", "string", "The k-mer, or the name of a --word or --motifs feature."),
        Column("rank", "int64", "1 is best, by --rank-by."),
        Column("count_positive", "int64", "Occurrences in the positives."),
        Column("count_negative", "int64", "Occurrences in the controls."),
        Column(
            "enrichment",
            "float64",
            "log2 fold enrichment in positives over controls, adjusted for composition.",
        ),
        Column(
            "score",
            "float64",
            "Mutual information with the class, adjusted for composition, in nats.",
        ),
        Column("fwer", "float64", "p-value corrected for all k-mers (family-wise error rate)."),
        Column("q", "float64", "FDR, from the pooled permutations of all k-mers."),
        *_information("mi", "Mutual information of the binned count and the class, in nats."),
        *_information("dti", "Directed information from binned count to class, in nats per step."),
        Column("dti_reverse", "float64", "Directed information from class to binned count."),
        Column("kept", "bool", "False for k-mers that --prefilter ranks after all the others."),
    ),
)

NULL = ArraySchema(
    "null",
    COMMANDS,
    "The statistics under permuted labels. All k-mers share each permutation.",
    tuple(
        Variable(name, ("contrast", "permutation", "kmer"), "float32", f"As {name} in kmers.")
        for name in ("score", "mi", "dti")
    ),
)

CURVE = TableSchema(
    "curve",
    COMMANDS,
    "The cross-validated error of an SVM on the top k-mers, selected inside each training fold.",
    (
        CONTRAST,
        Column("ranked_by", "string", "score, mi or dti."),
        Column("n_kmers", "int32", "The number of k-mers given to the SVM."),
        _FOLD,
        Column("error", "float64", "Fraction of held-out sequences that are misclassified."),
        Column("balanced_error", "float64", "The mean of the two classes' errors."),
        Column("auroc", "float64", "The area under the ROC curve."),
    ),
)

SCORES = TableSchema(
    "scores",
    COMMANDS,
    "Each sequence's cross-validated scores. Empty against shuffles, without --classify-shuffles.",
    (
        CONTRAST,
        ID,
        _LABEL,
        _FOLD,
        Column("model", "string", "svm, composition or gapped."),
        Column("score", "float64", "Higher means more like the positives."),
    ),
)

SVM = ArraySchema(
    "svm",
    COMMANDS,
    "The final svm model, as predict uses it.",
    (
        Variable("column", ("contrast", "word"), "int64", "The k-mer's column in counts.zarr."),
        Variable("mean", ("contrast", "word"), "float64", "The mean square root of its frequency."),
        Variable("scale", ("contrast", "word"), "float64", "Its standard deviation."),
        Variable(
            "support",
            ("contrast", "vector", "word"),
            "int8",
            "Support vectors, in eighths of scale.",
        ),
        Variable("weights", ("contrast", "vector"), "float64", "Dual weights; 0 pads the end."),
        Variable("intercept", ("contrast",), "float64", "The constant of the decision value."),
    ),
)

COMPOSITION = TableSchema(
    "composition",
    COMMANDS,
    "The composition model, a logistic regression, as predict uses it.",
    (
        CONTRAST,
        Column("term", "string", "intercept, gc, cpg, log_length, or the square of one."),
        Column("weight", "float64", "The term's weight in the logit."),
    ),
)
