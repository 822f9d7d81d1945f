"""Excel workbooks, as sheets of text."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from functools import partial
from typing import IO, BinaryIO

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from app.errors import BadInput, TooLarge
from app.formats.limits import MAX_SHEET_CELLS, MAX_WORKBOOK, MIB
from app.formats.sheet import Block, Sheet, blocks_of
from app.formats.text import check_size

_REFERENCE = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]*)(\d+)""")
_BROKEN = (zipfile.BadZipFile, zlib.error, CalamineError, EOFError, OSError, RuntimeError)


def open_workbook(source: BinaryIO) -> list[Sheet]:
    try:
        with zipfile.ZipFile(source) as archive:
            parts = archive.infolist()
            check_size(sum(part.file_size for part in parts), MAX_WORKBOOK, "An unzipped xlsx")
            archive.getinfo("xl/workbook.xml")
            cells = sum(_extent(archive.open(part)) for part in parts if _is_sheet(part.filename))
        if cells > MAX_SHEET_CELLS:
            raise TooLarge(f"The sheets span more than {MAX_SHEET_CELLS:,} cells. Save as CSV.")
        source.seek(0)
        book = CalamineWorkbook.from_filelike(source)
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        return [Sheet(partial(_blocks, book.get_sheet_by_name(name))) for name in names]
    except TooLarge:
        raise
    except (*_BROKEN, KeyError, ValueError):
        raise BadInput(
            "The file is a zip archive but no readable xlsx. Save it again as xlsx or CSV."
        ) from None


def _is_sheet(path: str) -> bool:
    return not path.endswith(("calcChain.xml", "sharedStrings.xml"))


def _extent(part: IO[bytes]) -> int:
    """Rows times columns: calamine fills that rectangle, however few cells it is sent."""
    height, width, tail = 0, 0, b""
    while piece := part.read(MIB):
        if references := _REFERENCE.findall(tail + piece):
            columns, rows = zip(*references, strict=True)
            height = max(height, *map(int, set(rows)))
            width = max(width, *map(_column_number, set(columns)))
        tail = piece[-40:]
    return height * width


def _column_number(letters: bytes) -> int:
    return sum((letter % 32) * 26**place for place, letter in enumerate(letters[:8][::-1]))


def _blocks(sheet: CalamineSheet) -> Iterator[Block]:
    rows = sheet.iter_rows() if sheet.height else ()
    return blocks_of((line, list(map(_text, cells))) for line, cells in enumerate(rows, 1))


def _text(cell: object) -> str:
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        # A fourth decimal keeps 1.234 from being taken for a thousand.
        return text + "0" if text[-4:-3] == "." else text
    if isinstance(cell, datetime):
        # Times that were filled down by adding fractions of a day drift by milliseconds.
        near = cell + timedelta(milliseconds=10) if cell.year < 9999 else cell
        return (near.replace(microsecond=0) if near.microsecond <= 20_000 else cell).isoformat()
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    if isinstance(cell, time):
        return cell.isoformat()
    return " ".join(str(cell).splitlines())
