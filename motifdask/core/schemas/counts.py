"""What ``count`` stores."""

from motifdask.core.schemas import ArraySchema, Column, TableSchema, Variable

ID = Column("id", "string", "The record's name: the first word of its header.")
LENGTH = Column("length", "int64", "Length in bases, N included.")
GC = Column("gc", "float64", "GC fraction, ignoring N; NaN if there is no A, C, G or T.")

COUNTED_SEQUENCES = TableSchema(
    "sequences", ("count",), "One row for each input record, in input order.", (ID, LENGTH, GC)
)

COUNTS = ArraySchema(
    "counts",
    ("count", "discover", "tissues"),
    "The k-mer counts, labelled by sequence id and k-mer.",
    (
        Variable(
            "counts",
            ("sequence", "kmer"),
            "uint16 or uint32",
            "Occurrences, overlapping ones included; uint32 if a sequence exceeds 65,535 bp.",
        ),
    ),
)
