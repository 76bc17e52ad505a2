"""The one place where files are opened, decompressed and decoded."""

import filecmp
import os
import re
import sys
import tempfile
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from xopen import xopen

from motifdask.core.sequence_set import SequenceSet
from motifdask.errors import InputError
from motifdask.formats.kinds import HEAD_BYTES, refuse_placeholder
from motifdask.notes import note

Source = str | os.PathLike[str]

BLOCK_BYTES = 1 << 22
_BGZIP_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")


def name_of(source: object) -> str:
    """What a message calls an input."""
    if isinstance(source, SequenceSet):
        return source.source
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "the data given"


def local_file(source: object) -> Path | None:
    """The path of an input that is a regular file on this machine, however it was written."""
    if not isinstance(source, str | os.PathLike):
        return None
    name = os.fspath(source)
    if "://" in name:
        if not (local := re.fullmatch(r"(?:.*::)?(?:file|local)://(.*)", name)):
            return None
        name = local[1]
    name = os.path.expanduser(name)  # noqa: PTH111 (Path raises on an unknown user or a long name)
    return Path(name) if os.path.isfile(name) else None  # noqa: PTH113


def is_parquet_folder(source: Source) -> bool:
    """Whether this is a table in parts, as dask and Spark write one."""
    folder = os.path.expanduser(source)  # noqa: PTH111
    return os.path.isdir(folder) and any(Path(folder).glob("[!._]*.parquet"))  # noqa: PTH112


@contextmanager
def open_raw(source: Source) -> Iterator[BinaryIO]:
    """The bytes of a path, a pipe, ``-`` or an fsspec URL, as they are stored."""
    name = os.fspath(source)
    with ExitStack() as stack:
        if "://" in name:
            import fsspec

            # fsspec would believe a listing, and the sizes in it, for the life of the process.
            filesystem, path = fsspec.url_to_fs(name, use_listings_cache=False)
            if not name.startswith(("http://", "https://")):
                yield stack.enter_context(filesystem.open(path, "rb"))
                return
            # Not every web server sends the byte ranges that seeking needs.
            name = f"{stack.enter_context(tempfile.TemporaryDirectory())}/download"
            filesystem.get_file(path, name)
        raw = sys.stdin if name == "-" else stack.enter_context(Path(name).expanduser().open())
        # Opened by number, the file has no extension that xopen could believe.
        yield stack.enter_context(open(raw.fileno(), "rb", closefd=False))


@contextmanager
def _open(source: Source) -> Iterator[BinaryIO]:
    """The same, decompressed according to its content."""
    with open_raw(source) as raw:
        _refuse_unfinished_bgzip(raw)
        with xopen(raw, "rb", threads=0) as stream:
            yield stream


def _refuse_unfinished_bgzip(raw: BinaryIO) -> None:
    """bgzip writes whole blocks, so a file that it did not finish is still valid gzip."""
    if raw.seekable():
        start = raw.tell()
        if raw.read(16)[10:] == _BGZIP_END[10:16]:
            raw.seek(-len(_BGZIP_END), os.SEEK_END)
            if raw.read()[10:] != _BGZIP_END[10:]:
                raise EOFError("bgzip's closing block is missing")
        raw.seek(start)


def read_blocks(source: Source, size: int = BLOCK_BYTES) -> Iterator[bytes]:
    """The file's content, in blocks. Empty files and stand-ins for a download are refused."""

    try:
        with _open(source) as stream:
            block = stream.read(max(size, HEAD_BYTES))
            if block.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):  # The parsers work on UTF-8.
                block = (block + stream.read()).decode("utf-16").encode()
            refuse_placeholder(source, block)
            while block:
                yield block
                block = stream.read(size)
    except FileNotFoundError:
        raise InputError(f"{source}: no such file. Check the path.") from None
    except IsADirectoryError:
        raise InputError(f"{source} is a folder; give a file.") from None
    except PermissionError:
        raise InputError(f"{source}: you may not read this file.") from None
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Each decompressor and file system has errors of its own.
        if "://" in str(source) or isinstance(error, ImportError):
            raise InputError(f"{source} cannot be read, or is truncated: {error}") from None
        raise InputError(
            f"{source} is truncated or damaged ({error}). Download or copy it again."
        ) from None


def read_bytes(source: Source) -> bytes:
    return b"".join(read_blocks(source))


def decode_text(data: bytes, source: Source) -> str:
    """Text in UTF-8, in UTF-16 with a byte-order mark, or else in Windows' Western encoding."""
    if data.isascii():
        return data.decode()
    from bs4.dammit import UnicodeDammit

    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    if not str(decoded.original_encoding).startswith("utf"):
        note(f"{source}: this is not UTF-8 text, and was read as {decoded.original_encoding}.")
    return decoded.unicode_markup or ""


def read_text(source: Source) -> str:
    return decode_text(read_bytes(source), source)


def check_output_path(target: Source) -> None:
    """Refuse, before any work, a path that ``writing`` would refuse after it."""
    path = Path(target).expanduser()
    if path.exists() and not path.is_file():
        raise InputError(f"{target} is a folder or a device; give the name of a file.")
    if not path.absolute().parent.is_dir():
        raise InputError(f"{target}: its folder does not exist. Create it, or choose another.")


@contextmanager
def writing(target: Source, overwrite: bool) -> Iterator[BinaryIO]:
    """A file that appears whole or not at all, compressed as its suffix says.

    An existing file with other content is kept, and is an error, unless ``overwrite``.
    """
    path = Path(target).expanduser()
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".motifdask-") as drafts:
        draft = Path(drafts) / path.name
        with xopen(draft, "wb", threads=0) as stream:
            yield stream
        if path.exists() and not overwrite and not filecmp.cmp(draft, path, shallow=False):
            raise InputError(f"{target} exists already. Choose another name, or pass --overwrite.")
        draft.replace(path)
