"""Bytes to text, in the encoding that the user named."""

import codecs
import io
from collections.abc import Iterator
from typing import BinaryIO

from app.core.errors import BadInput, TooLarge
from app.formats.batch import shown
from app.formats.limits import MIB

_PIECE = MIB // 4


def check_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise TooLarge(f"{what} may hold at most {limit // MIB:,} MiB. Send it in parts.")


def size_of(source: BinaryIO) -> int:
    """It leaves the file at its start."""
    size = source.seek(0, io.SEEK_END)
    source.seek(0)
    return size


def pieces(source: BinaryIO, encoding: str) -> Iterator[str]:
    """The text from its start, piece by piece, with every line end a line feed."""
    try:
        "a".encode(encoding)  # refuses codecs that are not for text, such as zlib
    except (LookupError, ValueError):
        raise BadInput(f"{shown(encoding)} is no known encoding. Try utf-8 or cp1252.") from None
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), True)
    source.seek(0)
    try:
        yield decoder.decode(source.read(_PIECE)).removeprefix("\ufeff")
        while data := source.read(_PIECE):
            yield decoder.decode(data)
        yield decoder.decode(b"", True)
    except UnicodeError:
        raise BadInput(
            f"The text is not {encoding}. Name its encoding with --encoding (encoding= or a "
            "charset in a request): often cp1252, or utf-16 for Excel's Unicode text."
        ) from None
