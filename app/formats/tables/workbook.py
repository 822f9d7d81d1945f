"""Excel workbooks, as sheets of text."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import MAXYEAR, datetime, timedelta
from functools import lru_cache, partial, reduce
from string import ascii_uppercase, digits
from typing import BinaryIO
from xml.parsers.expat import ExpatError, ParserCreate

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from app.core.errors import BadInput, TooLarge
from app.formats.limits import MAX_COLUMNS, MAX_SHEET_CELLS, MAX_WORKBOOK, check_size
from app.formats.tables.sheet import Block, Sheet, blocks_of

_BROKEN = (zipfile.BadZipFile, zlib.error, CalamineError, EOFError, OSError, RuntimeError)
_LOADED = re.compile(r"sharedstrings|sheets[/\\].|sheet[^/]*\.xml$", re.IGNORECASE)
_DRIFT = timedelta(milliseconds=10)  # of times that were filled down by adding fractions of a day
_MOST_LETTERS = 8  # a longer column reference is far past the limit already


def open_workbook(source: BinaryIO) -> list[Sheet]:
    try:
        _check_size(source)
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
        second = (cell + _DRIFT if cell.year < MAXYEAR else cell).replace(microsecond=0)
        return (second if abs(cell - second) <= _DRIFT else cell).isoformat()
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return " ".join(str(cell).splitlines())


def _check_size(source: BinaryIO) -> None:
    """Measure an xlsx before calamine loads it: a small file can ask for any amount of memory.

    Calamine fills the rectangle up to a sheet's farthest cell, and copies a shared string into
    every cell that uses it.
    """
    with zipfile.ZipFile(source) as archive:
        parts = archive.infolist()
        check_size(sum(part.file_size for part in parts), MAX_WORKBOOK, "An unzipped xlsx")
        archive.getinfo("xl/workbook.xml")  # raises for an xlsb or ods, which are not measured
        counter = _SizeCounter()
        for part in sorted(parts, key=lambda part: "sharedstrings" not in part.filename.lower()):
            if _LOADED.search(part.filename):
                parser = ParserCreate()
                parser.buffer_text = True
                parser.StartElementHandler, parser.CharacterDataHandler = counter.open, counter.text
                with archive.open(part) as content:
                    parser.ParseFile(content)


class _SizeCounter:
    """Follows the XML: c is a cell, v or is its value, si a shared string, and t its text."""

    def __init__(self) -> None:
        self.lengths: list[int] = []  # of the shared strings
        self.characters = self.earlier_cells = 0
        self.row = self.column = self.height = self.width = 0
        self.tag = self.kind = ""

    def open(self, name: str, attributes: dict[str, str]) -> None:
        self.tag = tag = name.rpartition(":")[2]
        if tag == "c":
            self.kind = attributes.get("t", "")
            if reference := attributes.get("r"):
                letters = reference.rstrip(digits)
                self.row, self.column = int(reference[len(letters) :]), _column_number(letters)
            else:
                self.column += 1
        elif tag in ("v", "is") and (self.row > self.height or self.column > self.width):
            self.height, self.width = max(self.height, self.row), max(self.width, self.column)
            if self.earlier_cells + self.height * self.width > MAX_SHEET_CELLS:
                raise TooLarge(f"The sheets span more than {MAX_SHEET_CELLS:,} cells. Save as CSV.")
        elif tag == "row":
            self.row, self.column = int(attributes.get("r", self.row + 1)), 0
        elif tag == "si":
            self.lengths.append(0)
        elif tag == "sheetData":
            self.earlier_cells += self.height * self.width
            self.row = self.column = self.height = self.width = 0

    def text(self, text: str) -> None:
        if self.tag == "v" and self.kind == "s" and text.strip():
            self.characters += self.lengths[int(text)]
            check_size(self.characters, MAX_WORKBOOK, "The text of an xlsx")
        elif self.tag == "t" and self.lengths and not self.row:
            self.lengths[-1] += len(text)


@lru_cache(maxsize=MAX_COLUMNS)
def _column_number(letters: str) -> int:
    """A is 1, and AA is 27."""
    values = (ascii_uppercase.index(letter) + 1 for letter in letters[:_MOST_LETTERS].upper())
    return reduce(lambda number, value: number * len(ascii_uppercase) + value, values, 0)
