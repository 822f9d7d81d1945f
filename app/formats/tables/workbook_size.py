"""Measures an xlsx before calamine loads it: a small file can ask for any amount of memory.

Calamine fills the rectangle up to a sheet's farthest cell, and copies a shared string into
every cell that uses it.
"""

import re
import zipfile
from functools import lru_cache
from typing import BinaryIO
from xml.parsers import expat

from app.core.errors import TooLarge
from app.formats.limits import MAX_SHEET_CELLS, MAX_WORKBOOK
from app.formats.text import check_size

_LOADED = re.compile(r"sharedstrings|sheets[/\\].|sheet[^/]*\.xml$", re.IGNORECASE)


def check_workbook(source: BinaryIO) -> None:
    with zipfile.ZipFile(source) as archive:
        parts = archive.infolist()
        check_size(sum(part.file_size for part in parts), MAX_WORKBOOK, "An unzipped xlsx")
        archive.getinfo("xl/workbook.xml")  # raises for an xlsb or ods, which are not measured
        measure = _Measure()
        for part in sorted(parts, key=lambda part: "sharedstrings" not in part.filename.lower()):
            if _LOADED.search(part.filename):
                parser = expat.ParserCreate()
                parser.buffer_text = True
                parser.StartElementHandler, parser.CharacterDataHandler = measure.open, measure.text
                with archive.open(part) as content:
                    parser.ParseFile(content)


class _Measure:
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
                letters = reference.rstrip("0123456789")
                self.row, self.column = int(reference[len(letters) :]), _number(letters[:8])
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


@lru_cache(maxsize=16_384)
def _number(letters: str) -> int:
    return sum(ord(letter) % 32 * 26**place for place, letter in enumerate(reversed(letters)))
