"""What the motif stages of ``discover`` store, with the gapped model."""

from motifdask.core.schemas import ArraySchema, Column, TableSchema, Variable
from motifdask.core.schemas.sites import HITS
from motifdask.core.schemas.words import COMMANDS, CONTRAST

_MOTIF_ID = Column("motif_id", "string", "M1, M2, ..., numbered through all contrasts.")
_SHARES = (
    Column("share_positive", "float64", "Fraction of all positives that have a site."),
    Column("share_negative", "float64", "Fraction of all controls that have a site."),
)
_THRESHOLD = Column(
    "threshold", "float64", "Score threshold of a site: log2 odds against a uniform background."
)
_LOG10_P = Column("log10_p", "float64", "log10 of p, not floored at 1e-300 as p is.")
_ODDS_RATIO = Column(
    "odds_ratio",
    "float64",
    "Effect size: the odds of a site outside repeats in positives over controls, adjusted "
    "for composition.",
)
_CENTRAL_P = Column(
    "central_p", "float64", "p-value for the enrichment of sites at the sequences' centres."
)
_FAMILY = Column("family", "string", "The known motif's family, as in families.")
_MATCH = (
    Column("rank", "int32", "1 is the closest match; accepted (real) matches come first."),
    Column("match_id", "string", "The known motif's id."),
    Column("match_name", "string", "Its name."),
    _FAMILY,
    Column("real", "bool", "Whether the match is similar and significant enough to give its name."),
    Column("similarity", "float64", "Cosine similarity, from 0 to 1 (identical)."),
    Column("strand", "string", "- if its reverse complement matches, else +."),
    Column("offset", "int32", "Its position, on that strand, that aligns with the query's first."),
    Column("p", "float64", "p-value of this one alignment."),
    Column("match_p", "float64", "The p-value corrected for the size of the database."),
)

MOTIFS = TableSchema(
    "motifs",
    COMMANDS,
    "The significant de novo motifs, strongest first. motifs.meme has their PWMs.",
    (
        CONTRAST,
        _MOTIF_ID,
        Column(
            "rank", "int32", "From 1 in each contrast: the positives' motifs, then the controls'."
        ),
        Column("enriched_in", "string", "The class in which it is enriched: positive or negative."),
        Column("consensus", "string", "The IUPAC consensus."),
        Column("width", "int32", "Width in bp, 6 to 25."),
        Column("n_sites", "int64", "Sequences of that class that have a site."),
        *_SHARES,
        _ODDS_RATIO,
        _THRESHOLD,
        Column("p", "float64", "p-value of the motif's seed, corrected for all seeds tried."),
        _LOG10_P,
        _CENTRAL_P,
        Column("central_width", "int32", "Width in bp of the most enriched central window."),
        Column("family", "string", "The family of the closest known motif: the name to report."),
        Column("match_id", "string", "The closest known motif; null if none matches well."),
        Column("match_name", "string", "Its name."),
        Column("match_p", "float64", "p-value of that match, corrected for the database's size."),
    ),
)

MOTIF_HITS = TableSchema(
    "hits",
    COMMANDS,
    "The sites of the de novo motifs in both classes, repeats included.",
    (
        *HITS.columns,
        CONTRAST,
        Column("label", "int8", "1 in a positive and 0 in a control."),
        Column(
            "record", "int64", "The sequence's row, from 0, in the contrast's part of sequences."
        ),
    ),
)

REPEATS = TableSchema(
    "repeats",
    COMMANDS,
    "The commonest repeats, which are kept out of the motifs.",
    (
        CONTRAST,
        Column("kind", "string", "interspersed, tandem, or tract (a low-complexity motif)."),
        Column("name", "string", "A tandem repeat's unit, or Alu, B1 or B2; else empty."),
        Column("consensus", "string", "Its consensus sequence."),
        Column(
            "share_positive", "float64", "Fraction of a sample of the positives that contain it."
        ),
        Column("share_negative", "float64", "The same of the controls; NaN if it was not sought."),
    ),
)

FAMILIES = TableSchema(
    "families",
    (*COMMANDS, "activity"),
    "The known motifs, clustered into families that sequence alone cannot tell apart.",
    (
        Column("family", "string", "The family's name, such as GATA or AP-1."),
        Column("motif_id", "string", "The known motif's id."),
        Column("name", "string", "Its name."),
    ),
)

MATCHES = TableSchema(
    "matches",
    COMMANDS,
    "The five known motifs closest to each de novo motif.",
    (CONTRAST, _MOTIF_ID, *_MATCH),
)

WORD_MATCHES = TableSchema(
    "word_matches",
    COMMANDS,
    "The five known motifs that best fit each of the ten best k-mers, for k of 4 or more.",
    (CONTRAST, Column("kmer", "string", "The k-mer."), *_MATCH),
)

POSITIONS = TableSchema(
    "positions",
    COMMANDS,
    "The positional distribution of each motif's best site in the tested sequences, in 20 bins.",
    (
        CONTRAST,
        _MOTIF_ID,
        Column("position", "float64", "The bin's middle: 0 is a sequence's start and 1 its end."),
        Column("sites_positive", "float64", "Sites in the bin, per positive."),
        Column("sites_negative", "float64", "Sites in the bin, per control."),
    ),
)

MATRICES = TableSchema(
    "matrices",
    (*COMMANDS, "activity"),
    "The position probability matrices of the de novo and the known motifs.",
    (
        Column("known", "bool", "True for a motif of --known."),
        Column("motif_id", "string", "As in motifs or known."),
        Column("position", "int32", "From 0."),
        *(Column(base, "float64", f"The probability of {base}.") for base in "ACGT"),
    ),
)

KNOWN = TableSchema(
    "known",
    COMMANDS,
    "The enrichment of each motif of --known in the positives, strongest first.",
    (
        CONTRAST,
        Column("motif_id", "string", "The known motif's id."),
        Column("name", "string", "Its name."),
        _FAMILY,
        Column("leads_family", "bool", "True for the family's most significant member."),
        *_SHARES,
        _ODDS_RATIO,
        _THRESHOLD,
        Column("p", "float64", "One-sided enrichment p-value, stratified by composition."),
        _LOG10_P,
        Column("q", "float64", "Benjamini-Hochberg FDR within the contrast."),
        Column("q_depleted", "float64", "The same for enrichment in the controls; 1 for shuffles."),
        _CENTRAL_P,
    ),
)

_PAIR = (
    CONTRAST,
    Column("enriched_in", "string", "The class whose sequences and motifs were searched."),
    Column("pair", "int32", "Numbers the two motifs and their orientation, from 1 in each class."),
)
_GAP = Column("gap", "int32", "Bases between the two sites, without the motifs' weak flanks.")
_COUNT = Column("count", "int64", "Non-redundant sequences with this gap, outside repeats.")

PAIRS = TableSchema(
    "pairs",
    COMMANDS,
    "Preferred spacings among the de novo and the top known motifs, strongest first.",
    (
        *_PAIR,
        Column("motif_a", "string", "The id of the motif that comes first."),
        Column("motif_b", "string", "That of the one that follows, which may be the same."),
        Column("orientation", "string", "same, convergent (b reversed) or divergent (a reversed)."),
        _GAP,
        _COUNT,
        Column("expected", "float64", "The count expected from the neighbouring gaps."),
        Column("p", "float64", "Binomial p-value, against the 20 neighbouring gaps."),
        Column("q", "float64", "FDR over all pairs and gaps; at most 0.05."),
        Column("pattern", "string", "The two sites as they read, such as CAGCTG n7 AGATAA."),
        Column("name_a", "string", "A known motif's name, or a de novo one's consensus."),
        Column("name_b", "string", "The same for motif_b."),
        Column("known_a", "bool", "True if motif_a is one of --known."),
        Column("known_b", "bool", "The same for motif_b."),
    ),
)

GAPS = TableSchema(
    "gaps",
    COMMANDS,
    "The histogram of each pair in pairs, over gaps of 0 to 50.",
    (*_PAIR, _GAP, _COUNT),
)

GAPPED = ArraySchema(
    "gapped",
    COMMANDS,
    "The final gapped k-mer model, as predict uses it.",
    (
        Variable(
            "weights",
            ("contrast", "lmer"),
            "float16",
            "The weight of every 11-mer, in alphabetical order.",
        ),
        Variable("intercept", ("contrast",), "float64", "The constant of the score."),
    ),
)
