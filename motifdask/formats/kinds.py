"""Tell what kind of file this is from its first bytes, so that a mix-up is named."""

import re

from motifdask.errors import InputError

HEAD_BYTES = 1 << 16

FASTA = "a FASTA file"
FASTQ = "a FASTQ file"
TWO_BIT = "a 2bit file"
BED = "a BED file"
GTF = "a GTF"
GFF3 = "a GFF3 file"
MOTIFS = "a motif file"
WORKBOOK = "an Excel workbook or zip archive"
PARQUET = "a Parquet file"
BIG_BED = "a bigBed file"
TABLES = (None, BED, WORKBOOK, PARQUET, BIG_BED)
"""What ``recognise`` may say of a table."""

_ANY_LINE = rb"(.*+\n)*?"
_FEATURE = _ANY_LINE + rb"[^\t\n]++\t[^\t\n]*\t[^\t\n]+\t\d+\t\d+\t[^\t\n]*\t[-+.?*]\t[^\t\n]*\t"
_REPORT = b"var data = {"  # The reports of MEME and STREME hold their motifs so.
# Each is matched from the first byte, and the first match wins.
_SIGNATURES = {
    TWO_BIT: rb"(\x43\x27\x41\x1a|\x1a\x41\x27\x43)",
    WORKBOOK: rb"PK\x03\x04",
    "a BAM file": rb"BAM\x01",
    PARQUET: rb"PAR1\x15",
    BIG_BED: rb"\xeb\xf2\x89\x87",
    "a bigWig file": rb"\x26\xfc\x8f\x88",
    "an old Excel workbook (save it as xlsx)": rb"\xd0\xcf\x11\xe0",
    "a PDF": rb"%PDF",
    "a binary file": rb"[^\x00]*+\x00",
    "a VCF": rb"##fileformat=VCF",
    "a SAM file": rb"@(HD|SQ)\t",
    "a GenBank record": rb"LOCUS ",
    MOTIFS: _ANY_LINE
    + rb"([ \t]*var data = \{|MEME version|P[0O]\s+A\s+C)"
    + rb"|>.*\n\s*(A\s*[\[|:]?\s*)?-?[\d.]+\s+-?[\d.]+\s",
    GFF3: rb"##gff-version\s+3|" + _FEATURE + rb"\w+=",
    GTF: _FEATURE,
    FASTA: rb"([;#].*+\s++)*+>",
    FASTQ: rb"@",
    BED: rb"((#|track|browser).*+\s++)*+\S++[ \t]+\d+[ \t]+\d+(\s|\Z)",
}


def strip_start(data: bytes) -> bytes:
    return data.removeprefix(b"\xef\xbb\xbf").lstrip()


def recognise(head: bytes) -> str | None:
    """A phrase such as ``GTF`` above, or None for text with no clear signature."""
    head = strip_start(head[:HEAD_BYTES]).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, head):
            return kind
    return None


def wrong_kind(source: object, head: bytes, expected: str) -> InputError:
    """The error for a file that is not ``expected``, such as "sequences (FASTA or FASTQ)"."""
    kind = recognise(head)
    found = f"this looks like {kind}" if kind else f"it begins with {strip_start(head)[:30]!r}"
    return InputError(
        f"{source}: expected {expected}, but {found}. Check that it is the right file."
    )


def refuse_placeholder(source: object, head: bytes) -> None:
    """Stop at what failed downloads leave behind."""
    head = strip_start(head[:HEAD_BYTES])
    if not head:
        raise InputError(f"{source} is empty. Check the step that wrote it.")
    if head.startswith(b"version https://git-lfs"):
        raise InputError(f"{source} is a Git LFS pointer, not the data. Run 'git lfs pull'.")
    if (
        head[:15].lower().startswith((b"<!doctype html", b"<html", b"<head"))
        and _REPORT not in head
    ):
        raise InputError(f"{source} is an HTML page, not the data. Download the raw file.")
