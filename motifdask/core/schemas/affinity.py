"""What ``affinity`` stores."""

from motifdask.core.schemas import Column, TableSchema

_MODEL = Column("model", "string", "wm, fe or fe_pairs.")
_OR_COMPOSITION = Column("model", "string", "wm, fe, fe_pairs, or composition (assay bias alone).")

ENERGIES = TableSchema(
    "models",
    ("affinity",),
    "The energy matrix of each binding mode. A site's log Boltzmann weight is the intercept plus "
    "its weights and couplings.",
    (
        _MODEL,
        Column("mode", "int64", "1, or 2 for a second binding mode."),
        Column("position", "int64", "The position in the site, from 0."),
        Column("base", "string", "A, C, G or T."),
        Column(
            "weight", "float64", "Minus the binding energy, in RT. Each position's four sum to 0."
        ),
        Column("intercept", "float64", "The mode's constant, relative to non-specific binding."),
        Column("stderr", "float64", "The approximate standard error of the weight; NaN for wm."),
        Column("energy", "float64", "The cost in RT of putting this base into the best site."),
    ),
)

BIASES = TableSchema(
    "biases",
    ("affinity",),
    "The assay's biases in each model. Positions are 0-based, along flank and insert.",
    (
        _MODEL,
        Column(
            "term",
            "string",
            "word or base (composition), mode 1 or mode 2 (a site's position), saturation, "
            "response.",
        ),
        Column("of", "string", "The k-mer; the position and base; the site's centre and strand."),
        Column("weight", "float64", "In nats."),
    ),
)

HELD_OUT = TableSchema(
    "scores",
    ("affinity",),
    "The held-out fifth of the sequences, predicted by models fitted without them.",
    (
        Column("sequence", "string", "The probe or read, without constant flanks."),
        _OR_COMPOSITION,
        Column("measured", "float64", "PBM: ln intensity. SELEX: its reads' mean round, from 0."),
        Column("score", "float64", "The model's prediction of that."),
    ),
)

ACCURACY = TableSchema(
    "accuracy",
    ("affinity",),
    "How well each model predicts the held-out sequences.",
    (
        _OR_COMPOSITION,
        Column("modes", "int64", "The number of binding modes."),
        Column("pairs", "int64", "The number of interacting pairs of positions."),
        Column("pearson", "float64", "The correlation of measured and score."),
        Column("gain", "float64", "Log likelihood gained over the composition model."),
        Column("z", "float64", "The gain over its standard error."),
    ),
)

SELECTION = TableSchema(
    "selection",
    ("affinity",),
    "The cross-validation that selects interactions, within the training sequences.",
    (
        Column("pairs", "int64", "How many of the leading pairs were fitted, at most."),
        Column("penalty", "float64", "The ridge penalty on their couplings."),
        Column("gain", "float64", "The gain in log likelihood over no pairs, summed over folds."),
        Column("stderr", "float64", "Its standard error."),
        Column("chosen", "bool", "Whether this went on to be tested on the held-out sequences."),
    ),
)
