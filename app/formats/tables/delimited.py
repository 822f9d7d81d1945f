"""CSV and its kin."""

import csv
import re
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from app.core.errors import BadInput, TooLarge
from app.formats.limits import MAX_LINE
from app.formats.tables.sheet import Block, Row, Sheet, blocks_of, check_width
from app.formats.text import CHUNK, decode_chunks, size_of

_SEPARATORS = "\t;|,"  # a tie goes to the earlier: a comma may also be a decimal mark
_LONGEST_LONE_ROW = 300
_SAMPLE_LINES, _SAMPLE_WIDTH = 200, 2000  # what the separator is detected from
_BINARY_SAMPLE, _MOST_NULS = 200, 20  # text has no more NULs than this in its first characters
_CURL_HINT = "curl -d joins a file's lines: use --data-binary."
_NUMBER_OR_TIME = re.compile(r" *[-+]?\d[-+\d.,:/ TZ]*")


def open_delimited(source: BinaryIO, encoding: str) -> Sheet:
    chunks = _line_chunks(source, encoding)
    head = next(chunks, "")
    if head[:_BINARY_SAMPLE].count("\0") > _MOST_NULS:
        raise BadInput(
            "The body is not text in that encoding. Send CSV, xlsx or JSON; for UTF-16, name it "
            "with --encoding (encoding= or a charset in a request)."
        )
    if head.count("\n") == 1 and len(head) > _LONGEST_LONE_ROW and not next(chunks, ""):
        raise BadInput(f"The text is one long line, and no table. {_CURL_HINT}")
    lines = [line[:_SAMPLE_WIDTH] for line in head.split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]]
    separator = _separator(lines)
    if size_of(source) <= CHUNK:  # split a small file once, not again for each pass
        return Sheet(list(_blocks(source, encoding, separator)).__iter__, separator)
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
    return sum(bool(_NUMBER_OR_TIME.fullmatch(cell)) for cells in rows for cell in cells), len(rows)


def _line_chunks(source: BinaryIO, encoding: str) -> Iterator[str]:
    rest = ""
    for chunk in decode_chunks(source, encoding):
        text = rest + chunk
        end = text.rfind("\n") + 1
        if text.count('"', 0, end) % 2 and len(text) < MAX_LINE // 2:
            end = 0  # a quoted cell may go on in the next chunk
        if end:
            yield text[:end]
        rest = text[end:]
        if len(rest) > MAX_LINE:
            raise TooLarge(
                f"A line is longer than {MAX_LINE:,} characters: this is no table. {_CURL_HINT}"
            )
    if rest:
        yield rest.removesuffix("\n") + "\n"


def _blocks(source: BinaryIO, encoding: str, separator: str) -> Iterator[Block]:
    line = 1
    for text in _line_chunks(source, encoding):
        count = text.count("\n")
        if not text.isspace():
            if columns := _plain_columns(text, separator, count):
                yield Block(np.arange(line, line + count), columns)
            else:
                yield from blocks_of(_rows(text[:-1].split("\n"), separator, line))
        line += count


def _plain_columns(text: str, separator: str, count: int) -> list[list[str]] | None:
    """Split lines of one width all at once, several times faster than csv or pandas.

    None if the widths differ, or a quote does not simply enclose a cell.
    """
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
            yield first + done, _split_leniently(lines[done], separator)
            done += 1


def _split_leniently(line: str, separator: str) -> list[str]:
    if line.count('"') % 2 or len(line) > csv.field_size_limit():
        return line.split(separator)
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
