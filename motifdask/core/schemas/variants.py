"""What ``variants`` stores."""

from motifdask.core.schemas import Column, TableSchema
from motifdask.core.schemas.models import CONTRAST, MODEL

_COMMANDS = ("variants",)
_KEYS = (
    Column("variant", "int64", "The allele's row in variants, from 0. Unlike an id, it is unique."),
    Column("id", "string", "As given; with :REF>ALT if alleles share it; or CHROM:POS:REF>ALT."),
)

VARIANTS = TableSchema(
    "variants",
    _COMMANDS,
    "A row for each alternative allele, in input order, whether it could be scored or not.",
    (
        *_KEYS,
        Column("chrom", "string", "As given; for sequences, their id."),
        Column("pos", "int64", "The position of ref's first base, 1-based, as in VCF."),
        Column("ref", "string", "The reference allele; - if it has no bases."),
        Column("alt", "string", "The alternative allele; - if it has no bases."),
        Column("used", "bool", "Whether it was scored."),
        Column("reason", "string", "If not, why."),
        Column("window_start", "int64", "Start of the scored window on the reference, 0-based."),
        Column("window_end", "int64", "Its end, exclusive."),
    ),
)

EFFECTS = TableSchema(
    "effects",
    _COMMANDS,
    "Each scored variant's effect under each contrast's model.",
    (
        CONTRAST,
        *_KEYS,
        MODEL,
        Column(
            "ref_score",
            "float64",
            "The reference window's score, as from predict; on a genome, the mean of both strands.",
        ),
        Column("alt_score", "float64", "The same with the alternative allele."),
        Column("delta", "float64", "alt_score minus ref_score."),
        Column(
            "p",
            "float64",
            "Empirical p-value: the fraction of similar random variants nearby with as large an "
            "absolute delta.",
        ),
    ),
)

MOTIF_EFFECTS = TableSchema(
    "motif_effects",
    _COMMANDS,
    "Sites that a variant changes: each motif's best match over it, if either allele has a site.",
    (
        *_KEYS,
        Column("motif_id", "string", "The motif's id."),
        Column("name", "string", "Its name; for a run's motif, that of its closest known motif."),
        Column("family", "string", "Its family."),
        Column("start", "int64", "Start of the better allele's match on the reference, 0-based."),
        Column("strand", "string", "The strand of that match: + or -."),
        Column(
            "ref_score",
            "float64",
            "Log2 odds of the reference's match; NaN if it has no ACGT window.",
        ),
        Column("alt_score", "float64", "The same for the alternative allele."),
        Column("ref_p", "float64", "p-value of the reference's match."),
        Column("alt_p", "float64", "The same for the alternative allele."),
        Column("delta", "float64", "alt_score minus ref_score: negative for a weakened site."),
    ),
)
