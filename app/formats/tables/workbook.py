"""Excel workbooks, as sheets of text."""

import zipfile
import zlib
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from functools import partial
from typing import BinaryIO
from xml.parsers.expat import ExpatError

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from app.core.errors import BadInput, TooLarge
from app.formats.tables.sheet import Block, Sheet, blocks_of
from app.formats.tables.workbook_size import check_workbook

_BROKEN = (zipfile.BadZipFile, zlib.error, CalamineError, EOFError, OSError, RuntimeError)


def open_workbook(source: BinaryIO) -> list[Sheet]:
    try:
        check_workbook(source)
        source.seek(0)
        book = CalamineWorkbook.from_filelike(source)
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
        return [Sheet(partial(_blocks, sheet)) for sheet in sheets]
    except TooLarge:
        raise
    except (*_BROKEN, ExpatError, LookupError, ValueError):
        raise BadInput(
            "The file is a zip archive but no readable xlsx. Save it again as xlsx or CSV."
        ) from None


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
