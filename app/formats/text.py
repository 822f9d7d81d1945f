"""Bytes to text, in the encoding that the user named, and columns of text to codes."""

import codecs
import io
from collections.abc import Hashable, Iterator, Sequence
from typing import BinaryIO, TypeVar

import numpy as np

from app.core.errors import BadInput
from app.formats.batch import shown
from app.formats.limits import MAX_NAME, MIB

CHUNK = MIB // 4
Key = TypeVar("Key", bound=Hashable)


def size_of(source: BinaryIO) -> int:
    """It leaves the file at its start."""
    size = source.seek(0, io.SEEK_END)
    source.seek(0)
    return size


def decode_chunks(source: BinaryIO, encoding: str) -> Iterator[str]:
    """The text from its start, chunk by chunk, with every line end a line feed."""
    try:
        "a".encode(encoding)  # refuses codecs that are not for text, such as zlib
    except (LookupError, ValueError):
        raise BadInput(f"{shown(encoding)} is no known encoding. Try utf-8 or cp1252.") from None
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), True)
    source.seek(0)
    try:
        yield decoder.decode(source.read(CHUNK)).removeprefix("\ufeff")
        while data := source.read(CHUNK):
            yield decoder.decode(data)
        yield decoder.decode(b"", True)
    except UnicodeError:
        raise BadInput(
            f"The text is not {encoding}. Name its encoding with --encoding (encoding= or a "
            "charset in a request): often cp1252, or utf-16 for Excel's Unicode text."
        ) from None


def why_unstorable(text: str) -> str | None:
    """What is wrong with a name or a quality code, if anything."""
    if not text:
        return "is missing"
    if len(text) > MAX_NAME:
        return f"is longer than {MAX_NAME} characters"
    if not text.isprintable() and any(c == "\0" or "\ud800" <= c <= "\udfff" for c in text):
        return "holds a NUL or a broken character"
    return None


def factorize(keys: Sequence[Key]) -> tuple[list[Key], np.ndarray]:
    """The distinct keys, and each key's place among them.

    That of pandas would not do: it takes strings that differ only after a NUL for the same.
    """
    distinct = list(dict.fromkeys(keys))
    if len(distinct) == 1:
        return distinct, np.zeros(len(keys), np.intp)
    if len(distinct) == len(keys):
        return distinct, np.arange(len(keys))
    places = {key: place for place, key in enumerate(distinct)}
    return distinct, np.fromiter(map(places.__getitem__, keys), np.intp, len(keys))
