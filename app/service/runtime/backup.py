"""Backups: a database's dump as lines of JSON in gzip, whose checksum guards them."""

import gzip
import json
import os
import zlib
from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from app.core.errors import BadInput
from app.store.engine.database import Database
from app.store.engine.dump import Chunk, dump, load

SIGNATURE = b'"Diurnal backup"\n'
_ENCODER = json.JSONEncoder(separators=(",", ":"), default=bytes.hex, check_circular=False)


def save(database: Database, path: Path) -> None:
    """The file appears once it is whole and on the disk. Only its owner can read it."""
    if path.exists():
        raise BadInput(f"{path} exists, and is never overwritten. Choose another name.")
    if not path.parent.is_dir():
        raise BadInput(f"There is no folder {path.parent}. Make it first.")
    with TemporaryDirectory(prefix=f"{path.name}.partial-", dir=path.parent) as folder:
        partial = Path(folder, path.name)
        partial.touch(mode=0o600)
        with partial.open("wb") as target:
            write(database, target)
            target.flush()
            os.fsync(target.fileno())
        path.touch(mode=0o600, exist_ok=False)  # another backup may have taken the name since
        partial.replace(path)


def write(database: Database, target: BinaryIO) -> None:
    with closing(dump(database)) as chunks:
        header = next(chunks)
        with gzip.GzipFile("", "wb", 1, target) as packed:
            packed.write(SIGNATURE)
            for chunk in chain([header], chunks):
                line = _ENCODER.encode(chunk)
                packed.write(f"{line}\n".encode())


def restore(database: Database, source: BinaryIO) -> None:
    """All of the backup or nothing. A file is checked whole before the database is touched."""
    if source.seekable():
        _check(_lines(source))
        source.seek(0)
    lines = _lines(source)
    try:
        load(database, _chunks(lines))
    except Exception:
        _check(lines)  # in a pipe, damage shows as any error until the checksum arrives
        raise


def _chunks(lines: Iterator[bytes]) -> Iterator[Chunk]:
    try:
        yield from map(json.loads, lines)
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise _damaged() from error


def _check(lines: Iterator[bytes]) -> None:
    for _ in lines:
        pass


def _lines(source: BinaryIO) -> Iterator[bytes]:
    line = b""
    try:
        with gzip.GzipFile(fileobj=source, mode="rb") as packed:
            if packed.read(len(SIGNATURE)) == SIGNATURE:
                for line in packed:
                    yield line
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise _damaged() from error
    if not line.startswith(b'{"last_ids"'):
        raise _damaged()


def _damaged() -> BadInput:
    return BadInput(
        "The file is cut short, damaged, or was not made by `diurnal backup`. Nothing was changed."
    )
