"""What ``activity`` stores."""

from motifdask.core.schemas import ArraySchema, Column, TableSchema, Variable
from motifdask.core.schemas.motifs import MOTIFS

_COMMANDS = ("activity",)
_SIGNAL = Column("signal", "string", "The measurement: a column or sample.")
_MOTIF_ID = Column("motif_id", "string", "The known motif's id.")
_NUMBERS = (
    Column(
        "effect",
        "float64",
        "Change in the normalised signal for a full-strength site; NaN if untestable.",
    ),
    Column("se", "float64", "The standard error of the effect."),
    Column("z", "float64", "The z-score of p, with the sign of the effect."),
    Column("p", "float64", "Two-sided p-value, floored at 1e-300."),
    Column("q", "float64", "FDR: the higher of that within the signal and that over all signals."),
)
_EFFECTS = (
    _MOTIF_ID,
    Column("name", "string", "Its name."),
    Column("family", "string", "Its family, as in families."),
    *_NUMBERS,
    Column("independent", "bool", "Whether it stays significant given the other such motifs."),
    Column("explained_by", "string", "The id of the independent motif that accounts for this one."),
)
_OF_MOTIFS = {column.name: column for column in MOTIFS.columns}

ACTIVITY = TableSchema(
    "activity",
    _COMMANDS,
    "Each known motif's effect on each of up to 100 signals, strongest first.",
    (_SIGNAL, *_EFFECTS),
)

ACTIVITY_ARRAY = ArraySchema(
    "activity",
    _COMMANDS,
    "The same for over 100 signals, in place of the table.",
    (
        *(Variable(one.name, ("motif", "signal"), one.type, one.description) for one in _NUMBERS),
        Variable("variability", ("motif",), "float64", "Root mean square z: 1 or less by chance."),
        Variable(
            "called", ("motif",), "int64", "The number of signals in which q is 0.05 or less."
        ),
    ),
)

GROUPS = TableSchema(
    "groups",
    _COMMANDS,
    "With --samples: each group against the others, tested across regions and replicates.",
    (Column("group", "string", "The group of samples."), *_EFFECTS),
)

BINS = TableSchema(
    "bins",
    _COMMANDS,
    "Each known motif's frequency from low to high values of a signal; empty for over ten signals.",
    (
        _SIGNAL,
        Column("bin", "int32", "From 1, for the lowest values."),
        _MOTIF_ID,
        Column(
            "share", "float64", "Fraction of the bin's sequences with a strength of 50 or more."
        ),
        Column("enrichment", "float64", "log2 of that over what their composition predicts."),
        Column("low", "float64", "The bin's lowest value, after normalising and centring."),
        Column("high", "float64", "Its highest value."),
        Column("sequences", "int64", "The number of sequences in it."),
    ),
)

BUILT_MOTIFS = TableSchema(
    "motifs",
    _COMMANDS,
    "De novo motifs for each of up to ten signals or groups. motifs.meme has their PWMs.",
    (
        Column("signal", "string", "The signal or, with --samples, the group."),
        Column("motif_id", "string", "M1, M2, ..., numbered through all signals."),
        Column("rank", "int32", "From 1 in each signal: those that go up, then down."),
        Column("direction", "string", "up if it goes with high values, down if with low ones."),
        *(_OF_MOTIFS[name] for name in ("consensus", "width")),
        Column("n_sites", "int64", "Sequences at that end of the signal that have a site."),
        Column("share_high", "float64", "Fraction of the highest sequences that have a site."),
        Column("share_low", "float64", "Fraction of the lowest sequences that have a site."),
        *(_OF_MOTIFS[name] for name in ("threshold", "p", "log10_p", "family")),
        *(_OF_MOTIFS[name] for name in ("match_id", "match_name", "match_p")),
    ),
)

STRENGTHS = ArraySchema(
    "strengths",
    _COMMANDS,
    "Each motif's site strength in each non-redundant sequence that was tested.",
    (
        Variable(
            "strength",
            ("sequence", "motif"),
            "uint8",
            "Of the best site outside repeats: 0 for chance, up to 100 for a typical site.",
        ),
    ),
)
