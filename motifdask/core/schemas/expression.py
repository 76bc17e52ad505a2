"""What ``tissues`` and ``influence`` store."""

from motifdask.core.schemas import Column, TableSchema

GENES = TableSchema(
    "genes",
    ("tissues",),
    "One row for each gene of the expression table.",
    (
        Column("gene", "string", "The gene's id."),
        Column("label", "string", "specific, broad or other."),
        Column("n_high", "int32", "The number of tissues in which the gene is high."),
        Column("tissues", "string", "Their names, in alphabetical order and joined by commas."),
        Column(
            "tau", "float64", "Specificity index: 0 if uniform, 1 if in one tissue; NaN if silent."
        ),
    ),
)

_PAIR = (
    Column("source", "string", "The candidate regulator."),
    Column("target", "string", "The candidate target."),
)

INFLUENCE = TableSchema(
    "influence",
    ("influence",),
    "One row for each ordered pair of genes. X is the source and Y the target.",
    (
        *_PAIR,
        Column(
            "dti", "float64", "Directed information, I(X_n, X_n-1; Y_n | Y_n-1), in nats per step."
        ),
        Column("dti_rho", "float64", "dti on a scale of 0 to 1: sqrt(1 - exp(-2 dti))."),
        Column(
            "transfer", "float64", "Transfer entropy, I(X_n-1; Y_n | Y_n-1), which shows direction."
        ),
        Column("dti_p", "float64", "p-value of dti, against randomised copies of the source."),
        Column("dti_q", "float64", "FDR over all pairs, from their pooled null distribution."),
        Column("transfer_p", "float64", "As dti_p, for transfer."),
        Column("transfer_q", "float64", "As dti_q, for transfer."),
    ),
)

PAIR_NULLS = TableSchema(
    "top_nulls",
    ("influence",),
    "The null distributions of the strongest pairs, strongest first, as drawn in the report.",
    (
        *_PAIR,
        Column("permutation", "int32", "The randomised copy of the source, from 0."),
        Column("dti", "float64", "dti for this copy."),
        Column("transfer", "float64", "transfer for this copy."),
    ),
)
