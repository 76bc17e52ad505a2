"""Motifs from files, folders and JASPAR. A file's format is told from its content."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

from motifdask.core.motif import Motif
from motifdask.core.motif_set import MotifSet, joined
from motifdask.errors import InputError, listing
from motifdask.formats import kinds
from motifdask.formats.motifs import (
    cisbp,
    folders,
    homer,
    meme,
    objects,
    plain,
    sites,
    structured,
    transfac,
    uniprobe,
)
from motifdask.formats.motifs.jaspar import is_jaspar_name, read_jaspar
from motifdask.formats.motifs.matrix import Document
from motifdask.formats.motifs.stored import is_run, read_run
from motifdask.formats.text import Source, decode_text, read_blocks
from motifdask.notes import kept_in, note

MotifSource: TypeAlias = Any
"""Anything that ``read_motifs`` takes."""

# The first that matches reads the file, so the formats with the plainest marks come first.
_FORMATS = (structured, meme, uniprobe, transfac, cisbp, homer, sites, plain)
_REASONS = 5
_NOT_MOTIFS = re.compile(rb"track\s|browser\s|[A-Za-z][\w.]+\s+\d+\s+\d|>.*\n[A-Za-z\s]{500}")


def read_motifs(source: MotifSource) -> MotifSet:
    """Load motifs, from wherever they are.

    Parameters
    ----------
    source
        A motif file in any common format, or a folder or archive of them; a name such as
        ``jaspar:vertebrates`` or ``jaspar:CTCF``; a run that found motifs; a consensus in IUPAC
        letters; a DataFrame with the columns A, C, G and T; a Biopython motif; a ``Motif``; a dict
        of any of these by name; or a list of any of these. A ``train`` run gives the motifs that
        its model relies on, and an ``affinity`` or ``compare`` run the base frequencies that its
        best model implies, without interactions.

    Returns
    -------
    MotifSet
        At least one motif, and no two with the same id.

    Examples
    --------
    >>> read_motifs("jaspar2024:vertebrates")["MAX"]
    <Motif MA0058.4 (MAX): CACGTG, 7,059 sites>
    >>> read_motifs({"AP-1": "TGASTCA", "NFY": "CCAAT"})
    <MotifSet of 2: AP-1, NFY>
    """
    if not (motifs := _read(source)):
        where = source if isinstance(source, str | os.PathLike) else "The list of motifs"
        raise InputError(f"{where} holds no motif with a matrix; give at least one.")
    return motifs


def read_motif(source: MotifSource, notes: list[str] | None = None) -> Motif:
    """As ``read_motifs``, for exactly one; of a run, the strongest.

    A list of ``notes`` takes the place of warnings.
    """
    with kept_in(notes):
        first, *others = motifs = read_motifs(source)
        if others and is_run(source):
            note(f"{os.fspath(source)}: took the first motif, {first.id} ({first.consensus}).")
        elif others:
            raise InputError(
                f"One motif is needed, but there are {len(motifs):,} ({listing(motifs.ids)}); "
                "give a file of one motif, or one id such as jaspar:MA0139.2."
            )
    return first


def _read(source: MotifSource) -> MotifSet:
    if isinstance(source, MotifSet):
        return source
    if isinstance(source, Motif):
        return MotifSet([source])
    if is_jaspar_name(source):
        return read_jaspar(source)
    if is_run(source):
        return read_run(source)
    if objects.is_consensus(source):
        return MotifSet(map(Motif.from_consensus, source.split(",")))
    if isinstance(source, str | os.PathLike):
        return MotifSet(_read_files(source))
    if (motifs := objects.convert(source)) is not None:
        return MotifSet(motifs)
    if hasattr(source, "items"):
        return MotifSet(
            replace(motif, id=str(name), name=str(name))
            for name, item in source.items()
            for motif in _read(item)
        )
    if isinstance(source, Iterable) and not isinstance(source, bytes):
        return joined([_read(item) for item in source])
    raise InputError(
        f"Motifs cannot be read from a {type(source).__name__}; give a path, a jaspar: name, "
        "a consensus or Motif(id, name, counts)."
    )


def _read_files(source: Source) -> list[Motif]:
    tally: Counter[str] = Counter()
    motifs = _read_path(source, os.fspath(source), tally)
    for what, count in (+tally).items():
        note(f"{os.fspath(source)}: {what} ({count:,}).")
    return motifs


def _read_path(path: Source, name: str, tally: Counter[str], unpack: bool = True) -> list[Motif]:
    if (folder := Path(os.path.expanduser(path))).is_dir():  # noqa: PTH111
        return _read_folder(folder, name, tally)
    blocks = read_blocks(path)
    head = next(blocks)
    if unpack and folders.is_archive(head):
        with TemporaryDirectory() as unpacked:
            folders.unpack(b"".join([head, *blocks]), name, unpacked)
            return _read_folder(Path(unpacked), name, tally)
    kind = kinds.recognise(head)
    # Rows of whole counts resemble BED, and aligned sites may be FASTA.
    if kind in (kinds.BED, kinds.FASTA):
        is_other = _NOT_MOTIFS.match(kinds.strip_start(head)) is not None
    else:
        is_other = kind not in (None, kinds.MOTIFS)
    if is_other:
        raise kinds.wrong_kind(name, head, "motifs")
    text = decode_text(b"".join([head, *blocks]), name)
    document = Document(name, Path(Path(name).name.removesuffix(".gz")).stem, text)
    reader = next((form for form in _FORMATS if form.matches(document)), None)
    if reader is None:
        raise InputError(
            f"{name} is not a motif file. The formats are those of MEME, STREME, JASPAR, TRANSFAC, "
            "HOMER, HOCOMOCO, CIS-BP and UniPROBE, aligned sites and consensus words."
        )
    motifs = reader.parse(document)
    tally += document.tally
    _note_left_out("motif", document.skipped)
    return motifs


def _read_folder(folder: Path, name: str, tally: Counter[str]) -> list[Motif]:
    paths, passed_over = folders.list_files(folder)
    motifs, errors = [], []
    for path in paths:
        try:
            motifs += _read_path(path, f"{name}/{path.relative_to(folder)}", tally, unpack=False)
        except InputError as error:
            errors.append(error)
    if errors and not motifs:
        raise errors[0]
    _note_left_out("file", errors)
    if passed_over:
        others = listing(path.name for path in passed_over)
        note(f"{name}: read the tool's main results, and skipped {others}.")
    return motifs


def _note_left_out(noun: str, errors: list[InputError]) -> None:
    for error in errors[:_REASONS]:
        note(f"Skipped a {noun}. {error}")
    if len(errors) > _REASONS:
        note(f"Skipped {len(errors):,} {noun}s in all.")
