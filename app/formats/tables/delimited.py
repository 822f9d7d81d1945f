"""CSV and its kin."""

import csv
import re
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from app.core.errors import BadInput, TooLarge
from app.formats.limits import MAX_LINE
from app.formats.tables.sheet import Block, Row, Sheet, blocks_of, check_width
from app.formats.text import pieces, size_of

_SEPARATORS = "\t;|,"  # a tie goes to the earlier: a comma may also be a decimal mark
_LONGEST_LONE_ROW = 300
_KEPT = 2**18  # bytes: a file this small is split once, not again for each pass
_JOINED = "curl -d joins a file's lines: use --data-binary."
_FIGURES = re.compile(r" *[-+]?\d[-+\d.,:/ TZ]*")


def open_delimited(source: BinaryIO, encoding: str) -> Sheet:
    runs = _runs_of_lines(source, encoding)
    head = next(runs, "")
    if head[:200].count("\0") > 20:
        raise BadInput(
            "The body is not text in that encoding. Send CSV, xlsx or JSON; for UTF-16, name it "
            "with --encoding (encoding= or a charset in a request)."
        )
    if head.count("\n") == 1 and len(head) > _LONGEST_LONE_ROW and not next(runs, ""):
        raise BadInput(f"The text is one long line, and no table. {_JOINED}")
    lines = [line[:2000] for line in head.split("\n", 200)[:200]]
    separator = _separator(lines)
    if size_of(source) <= _KEPT:
        kept = list(_blocks(source, encoding, separator))
        return Sheet(kept.__iter__, separator)
    return Sheet(lambda: _blocks(source, encoding, separator), separator)


def _separator(lines: list[str]) -> str:
    text = "".join(lines)
    used = [candidate for candidate in _SEPARATORS if candidate in text]
    if len(used) == 1:
        return used[0]
    return max(_SEPARATORS, key=lambda candidate: _score(lines, candidate))


def _score(lines: list[str], separator: str) -> tuple[int, int]:
    """The right separator sets the most times and numbers free."""
    rows = [cells for _, cells in _rows(lines, separator, 1) if len(cells) > 1]
    return sum(bool(_FIGURES.fullmatch(cell)) for cells in rows for cell in cells), len(rows)


def _runs_of_lines(source: BinaryIO, encoding: str) -> Iterator[str]:
    rest = ""
    for piece in pieces(source, encoding):
        text = rest + piece
        end = text.rfind("\n") + 1
        if text.count('"', 0, end) % 2 and len(text) < MAX_LINE // 2:
            end = 0  # a quoted cell may go on in the next piece
        if end:
            yield text[:end]
        rest = text[end:]
        if len(rest) > MAX_LINE:
            raise TooLarge(
                f"A line is longer than {MAX_LINE:,} characters: this is no table. {_JOINED}"
            )
    if rest:
        yield rest.removesuffix("\n") + "\n"


def _blocks(source: BinaryIO, encoding: str, separator: str) -> Iterator[Block]:
    line = 1
    for text in _runs_of_lines(source, encoding):
        count = text.count("\n")
        if not text.isspace():
            if columns := _plain_columns(text, separator, count):
                yield Block(np.arange(line, line + count), columns)
            else:
                yield from blocks_of(_rows(text[:-1].split("\n"), separator, line))
        line += count


def _plain_columns(text: str, separator: str, count: int) -> list[list[str]] | None:
    """Split lines of one width all at once, far faster than csv. None if they are not plain."""
    if '"' in text:
        parts = text.split('"')
        outside = '"'.join(parts[::2])  # one quote in the place of each quoted cell
        stray = re.search(rf'"(?:(?<=[^{separator}\n]")|[^{separator}\n])', outside)
        if stray or "\0" in text or outside.count("\n") != count:
            return None
        parts[::2] = outside.replace(separator, "\0").split('"')
        text, separator = "".join(parts), "\0"
    width = text.count(separator, 0, text.index("\n")) + 1
    check_width(width)
    cells = text.replace("\n", f"{separator}\n{separator}").split(separator)[:-1]
    if len(cells) != count * (width + 1) or cells[width :: width + 1].count("\n") != count:
        return None
    return [cells[place :: width + 1] for place in range(width)]


def _rows(lines: list[str], separator: str, first: int) -> Iterator[Row]:
    done = 0
    while done < len(lines):
        start = done
        rest = (lines[place] + "\n" for place in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                wrapped = start + reader.line_num > done + 1
                yield first + done, [c.replace("\n", " ") for c in cells] if wrapped else cells
                done = start + reader.line_num
        except csv.Error:  # a stray quote spoils its own line, and must not swallow the next
            yield first + done, _loosely(lines[done], separator)
            done += 1


def _loosely(line: str, separator: str) -> list[str]:
    if line.count('"') % 2 or len(line) > csv.field_size_limit():
        return line.split(separator)
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
