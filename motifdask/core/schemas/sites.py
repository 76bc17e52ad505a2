"""What ``compare`` and ``scan`` store."""

from motifdask.core.schemas import ArraySchema, Column, TableSchema, Variable

_MODEL = Column("model", "string", "wm, fe_mle, fe or fe_pairs.")
_MOTIF = Column("motif_id", "string", "The motif's id, or the name of a fitted model.")

SITES = TableSchema(
    "sites",
    ("compare",),
    "The labelled k-mers: sites first, then background. Each occurrence has a row.",
    (
        Column("word", "string", "The k-mer, on the strand on which the models read it."),
        Column("label", "int8", "1 for a site, 0 for background."),
    ),
)

CV = TableSchema(
    "cv",
    ("compare",),
    "Test errors: a row for each model, training size and replicate. Models share each split.",
    (
        _MODEL,
        Column("n_sites", "int64", "Sites in the training set."),
        Column("replicate", "int64", "The random split, from 0."),
        Column("error", "float64", "False positives plus false negatives, over n_test."),
        Column("false_positives", "int64", "Background k-mers of the test set called sites."),
        Column("false_negatives", "int64", "Sites of the test set that were missed."),
        Column("n_test", "int64", "k-mers in the test set: all that were not trained on."),
        Column(
            "converged", "bool", "False if there is no unique optimum, as with separable classes."
        ),
    ),
)

DEPENDENCE = TableSchema(
    "dependence",
    ("compare",),
    "Tests of independence between each two positions of the sites.",
    (
        Column("position_a", "int64", "The earlier position, from 0."),
        Column("position_b", "int64", "The later position."),
        Column("chi2", "float64", "Pearson's chi-square statistic."),
        Column("p", "float64", "Its p-value; by simulation if an expected count is under 5."),
        Column("q", "float64", "Benjamini-Hochberg FDR of p, over all pairs."),
        Column("p_paper", "float64", "The chi-square distribution's p-value, whatever the counts."),
    ),
)

MODELS = TableSchema(
    "models",
    ("compare",),
    "The models fitted to all the data. A k-mer's log odds are the intercept plus its weights and "
    "couplings.",
    (
        _MODEL,
        Column("position", "int64", "The position in the site, from 0."),
        Column("base", "string", "A, C, G or T."),
        Column("weight", "float64", "Natural log odds. An FE model's sum to 0 at each position."),
        Column("intercept", "float64", "The model's constant, in natural log odds."),
        Column("stderr", "float64", "The weight's standard error; NaN in a model with pairs."),
        Column("converged", "bool", "False if the fit found no unique optimum."),
        Column("background", "float64", "The base's frequency in the WM's background; else NaN."),
        *(
            Column(
                f"background_to_{base.lower()}",
                "float64",
                f"The probability that {base} follows this base in the WM's background; else NaN.",
            )
            for base in "ACGT"
        ),
    ),
)

COUPLINGS = TableSchema(
    "couplings",
    ("compare", "affinity"),
    "Interactions: what two bases add to a site's score beyond their own weights. Each pair of "
    "positions that held-out data support has 16 rows.",
    (
        Column("model", "string", "fe_pairs."),
        Column("position_a", "int64", "The earlier position, from 0."),
        Column("position_b", "int64", "The later position."),
        Column("base_a", "string", "The base at the earlier one."),
        Column("base_b", "string", "The base at the later one."),
        Column(
            "weight",
            "float64",
            "In the units of the model's weights. A pair's sum to 0 over either base.",
        ),
    ),
)

HITS = TableSchema(
    "hits",
    ("scan",),
    "Every site that reaches its motif's threshold, by input record and then along it.",
    (
        _MOTIF,
        Column("sequence", "string", "The record's id; for a region, its chromosome."),
        Column("start", "int64", "0-based, on the forward strand; for a region, on the genome."),
        Column("end", "int64", "The end, exclusive, as in BED."),
        Column("strand", "string", "+ or -."),
        Column("score", "float64", "Log2 odds. A fitted model's score includes its intercept."),
        Column("p", "float64", "p-value of the score, not corrected for the windows scanned."),
        Column("region", "string", "The id of the region that holds the site; else null."),
    ),
)

BEST = ArraySchema(
    "best",
    ("scan",),
    "With --best: the best site of each sequence, labelled by sequence id and motif id.",
    (
        Variable(
            "score",
            ("sequence", "motif"),
            "float32",
            "Log2 odds; NaN if the sequence has no window of A, C, G and T as wide as the motif.",
        ),
    ),
)

SCANNED = TableSchema(
    "scanned",
    ("scan",),
    "One row for each motif that was scanned for.",
    (
        _MOTIF,
        Column("name", "string", "The motif's name."),
        Column("width", "int64", "Its width."),
        Column("threshold", "float64", "The score threshold of a hit."),
        Column("threshold_p", "float64", "That score's p-value; above -p if the motif is short."),
        Column("n_hits", "int64", "The number of hits; with --best, of sequences with one."),
    ),
)
