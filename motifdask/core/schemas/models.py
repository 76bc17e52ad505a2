"""What ``train`` and ``predict`` store."""

from motifdask.core.schemas import ArraySchema, Column, TableSchema, Variable
from motifdask.core.schemas.counts import ID

CONTRAST = Column("contrast", "string", "The class compared with the others, or the signal.")
MODEL = Column("model", "string", "The model's name. details['best_model'] is the one to use.")

_TRAIN = ("train",)
_NETWORK = ("contrast", "network")

TRAIN_SCORES = TableSchema(
    "scores",
    _TRAIN,
    "Cross-validated scores, from models not trained on the sequence's fold, in input order.",
    (
        CONTRAST,
        ID,
        Column("label", "int8", "1 for a positive and 0 for a control; null for a signal."),
        Column("signal", "float64", "The measurement; null for classes."),
        Column("group", "int64", "Shared by near duplicates and overlaps, which share a fold."),
        Column("fold", "int32", "The cross-validation fold, from 0."),
        Column("model", "string", "ensemble; its parts network and gapped; or composition."),
        Column("score", "float64", "For classes, above 0 means positive. Else in signal units."),
    ),
)

ACCURACY = TableSchema(
    "accuracy",
    _TRAIN,
    "Each model's cross-validated accuracy.",
    (
        CONTRAST,
        Column("model", "string", "As in scores."),
        Column("measure", "string", "AUROC and MCC; or Pearson, Spearman and R2."),
        Column("value", "float64", "The measure, over the sequences of all folds."),
        Column("error", "float64", "Its standard error: over folds, or by a jackknife if larger."),
    ),
)

IMPORTANCE = TableSchema(
    "importance",
    _TRAIN,
    "The motifs on which the networks rely, most important first. motifs.meme has their PWMs.",
    (
        CONTRAST,
        Column(
            "motif_id", "string", "F1, F2, ..., after the contrast's name if there are several."
        ),
        Column("consensus", "string", "The IUPAC consensus."),
        Column("effect", "string", "Whether a site raises or lowers the score."),
        Column(
            "importance",
            "float64",
            "Held-out covariance of its contribution to the score with the standardised target.",
        ),
        Column("z", "float64", "z-score of what it adds to composition and the motifs above it."),
        Column("n_filters", "int32", "The number of similar filters, in all networks."),
        Column("match_id", "string", "The closest known motif; null if none matches well."),
        Column("match_name", "string", "Its name."),
        Column("family", "string", "Its family."),
    ),
)

BASELINE = TableSchema(
    "composition",
    _TRAIN,
    "The composition model: a logistic regression for classes, and a linear one for a signal.",
    (
        CONTRAST,
        Column("term", "string", "intercept, gc, cpg, log_length, or the square of one."),
        Column("weight", "float64", "The term's weight."),
    ),
)

ENSEMBLE = ArraySchema(
    "ensemble",
    _TRAIN,
    "The ensemble, as predict and variants use it.",
    (
        Variable("filters", (*_NETWORK, "filter", "column", "base"), "float32", "Log odds."),
        Variable(
            "profile",
            (*_NETWORK, "bin", "lane"),
            "float32",
            "A site's weight by position: for each filter forward, then for each in reverse.",
        ),
        Variable("centres", (*_NETWORK, "feature"), "float32", "Subtracted from each feature."),
        Variable("scales", (*_NETWORK, "feature"), "float32", "Multiplies each centred feature."),
        Variable("hidden", (*_NETWORK, "feature", "node"), "float32", "The hidden layer."),
        Variable("biases", (*_NETWORK, "node"), "float32", "Its biases."),
        Variable("output", (*_NETWORK, "node"), "float32", "The last layer."),
        Variable(
            "words",
            ("contrast", "weighting", "lmer"),
            "float16",
            "Each 11-mer's weight: uniform along a sequence, and weighted to its centre.",
        ),
        Variable("intercept", ("contrast",), "float64", "The constant of the score."),
        Variable("unit", ("contrast",), "float64", "Multiplies the rest of the score."),
    ),
)

PREDICTIONS = TableSchema(
    "predictions",
    ("predict",),
    "Each new sequence's score under each model of each contrast, in input order.",
    (
        CONTRAST,
        ID,
        MODEL,
        Column(
            "score",
            "float64",
            "For classes, above 0 means more like the positives. For a signal, in its units.",
        ),
    ),
)

CONTRIBUTIONS = TableSchema(
    "contributions",
    ("predict",),
    "With --explain: what each base adds to its sequence's score under the best model.",
    (
        CONTRAST,
        ID,
        MODEL,
        Column("position", "int32", "Position in the sequence, 0-based."),
        Column("base", "string", "A, C, G, T or N."),
        Column("contribution", "float64", "The score minus the mean of the three substitutions."),
    ),
)

SITE_CONTRIBUTIONS = TableSchema(
    "site_contributions",
    ("predict",),
    "With --explain: the best non-overlapping sites of the run's motifs, at p <= 0.001.",
    (
        CONTRAST,
        ID,
        Column("motif_id", "string", "As in the run that holds the model."),
        Column("name", "string", "That of its closest known motif, or else its own."),
        Column("family", "string", "Its family."),
        Column("start", "int64", "Position in the sequence, 0-based."),
        Column("end", "int64", "The end, exclusive, as in BED."),
        Column("strand", "string", "+ or -."),
        Column("p", "float64", "p-value of the motif match."),
        Column("contribution", "float64", "The sum of its bases' contributions."),
    ),
)
