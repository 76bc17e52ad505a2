"""What ``survey`` and ``enumerate`` store."""

from motifdask.core.schemas import ArraySchema, Column, TableSchema, Variable

_MOTIF_ID = Column("motif_id", "string", "The motif's id.")
_ODDS = Column("odds", "float64", "Background k-mers for each site, q0 / q1.")
_CASE = (
    _MOTIF_ID,
    Column("name", "string", "The motif's name."),
    Column("width", "int64", "Its width."),
    _ODDS,
    Column("method", "string", "exact, enumerate or sample."),
)
_REASON = Column("reason", "string", "Why a figure in this row is NaN; otherwise empty.")

EFFICIENCY = TableSchema(
    "efficiency",
    ("survey",),
    "How many sites a free-energy model (FE) needs beside a PWM (WM), if the WM is true: a row "
    "for each motif and odds.",
    (
        *_CASE,
        Column("bits", "float64", "Information content, with the pseudocount added."),
        Column(
            "alpha_wm", "float64", "WM's convergence rate, min h^2 / V; an upper bound if sampled."
        ),
        Column("alpha_fe", "float64", "The same for logistic regression."),
        Column("are", "float64", "Asymptotic relative efficiency: alpha_fe / alpha_wm."),
        Column(
            "are_logloss", "float64", "Sites that WM needs over those FE needs, for equal log-loss."
        ),
        Column("word_wm", "string", "The k-mer that gives alpha_wm."),
        Column("word_fe", "string", "The k-mer that gives alpha_fe."),
        _REASON,
    ),
)

LIMITS = TableSchema(
    "limits",
    ("survey", "compare"),
    "Error rates with unlimited training data: a row for each motif, odds, truth and background.",
    (
        *_CASE,
        Column("truth", "string", "The model that generates the data: wm or fe."),
        Column("background", "string", "iid (independent bases) or markov."),
        Column("ideal_error", "float64", "The lowest possible (Bayes) error rate."),
        Column("wm_excess", "float64", "The PWM's error rate above that."),
        Column("fe_excess", "float64", "The free-energy model's error rate above that."),
        Column(
            "fe_excess_paper", "float64", "The same by Zhou's equation 26, with a fixed intercept."
        ),
        Column("stderr", "float64", "The largest standard error in the row; 0 where exact."),
        Column("excess_stderr", "float64", "The largest among the three excesses alone."),
        _REASON,
    ),
)

LEARNING = TableSchema(
    "learning",
    ("survey",),
    "With --sites: the expected excess error with a finite training set (Zhou's equation 18).",
    (
        _MOTIF_ID,
        _ODDS,
        Column("n_sites", "int64", "Training sites, with odds times as many background k-mers."),
        Column("wm_excess", "float64", "The PWM's error rate above the lowest possible."),
        Column("fe_excess", "float64", "The same for the free-energy model."),
    ),
)

WMERS = ArraySchema(
    "wmers",
    ("enumerate",),
    "Every k-mer of the motif's width under the PWM model (WM), in alphabetical order.",
    tuple(
        Variable(name, ("wmer",), "float64", description)
        for name, description in {
            "h": "The natural log odds that the k-mer is a site.",
            "p_site": "The k-mer's probability among sites.",
            "p_background": "The k-mer's probability in the background.",
            "var_wm": "The variance of the WM's estimate of h, times the sample size.",
            "var_fe": "The same for logistic regression.",
        }.items()
    ),
)
