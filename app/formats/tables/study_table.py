"""The small yearly or monthly table of a long-range study."""

import re
from collections import Counter
from typing import BinaryIO

import numpy as np
import pandas as pd

from app.core.errors import BadInput, TooLarge
from app.formats.batch import Question, shown
from app.formats.headers import is_units_row
from app.formats.limits import MAX_TABLE_CELLS
from app.formats.tables.file_types import open_sheets
from app.formats.tables.sheet import Row, Sheet
from app.formats.values.numbers import DecimalMarkDetector, is_blank, is_number, read_numbers

_TOTAL = re.compile(r"(grand )?(total\w*|sum|summe|gesamt|totaal|mean|average|合计|总计):?", re.I)
_HEADER_CELLS_A_NUMBER = 3  # a header has more cells than this for each that is a number


def read_table(source: BinaryIO, *, encoding: str = "utf-8") -> pd.DataFrame:
    """Number columns are floats. Any other is text, with its numbers spelled plainly."""
    sheets = [(sheet, _rows(sheet)) for sheet in open_sheets(source, encoding)]
    if not any(rows for _, rows in sheets):
        raise BadInput("The file is empty. Send a table with a header row.")
    sheet, rows = max(sheets, key=lambda pair: sum(_count_numbers(row) for _, row in pair[1]))
    header, body = _split(rows)
    columns = {}
    for place, name in enumerate(header):
        cells = _without_per_cent([row[place] for _, row in body])
        if name in columns:
            raise BadInput(f"Two columns are named {shown(name)}. Give each its own name.")
        if name:
            columns[name] = cells
        elif any(cells) and place:
            line = next(line for line, row in body if row[place])
            raise BadInput(
                f"Line {line} has a cell in column {place + 1}, which has no name. Name the "
                "column, and quote cells that hold a separator."
            )
        elif any(cells) and cells != [str(row) for row in range(len(cells))]:
            columns["column 1"] = cells  # periods often stand under an empty corner
    marks = DecimalMarkDetector()
    for cells in columns.values():
        marks.feed(cells)
    try:
        mark = marks.decide("," if sheet.separator == ";" else ".")
    except Question as question:  # a study has no option that answers it
        fix = "Save the numbers with four decimals and no thousands separator."
        raise BadInput(f"{question.doubt} {fix}") from None
    return pd.DataFrame({name: _column(cells, mark) for name, cells in columns.items()})


def _rows(sheet: Sheet) -> list[Row]:
    height = width = 0
    for block in sheet.blocks():
        height, width = height + len(block.lines), max(width, len(block.columns))
        if height * width > MAX_TABLE_CELLS:
            raise TooLarge(f"A study's table may hold at most {MAX_TABLE_CELLS:,} cells.")
    return sheet.rows(height)


def _count_numbers(cells: list[str]) -> int:
    return sum(is_number(cell.removesuffix("%")) for cell in cells)


def _without_per_cent(cells: list[str]) -> list[str]:
    """Only if every number has the sign: beside 20%, a bare 0.2 could be either."""
    if all(is_blank(cell) or (cell.endswith("%") and is_number(cell[:-1])) for cell in cells):
        return [cell.rstrip("% ") for cell in cells]
    return cells


def _split(rows: list[Row]) -> tuple[list[str], list[Row]]:
    """The header and the rows of data, without titles, units, totals and footnotes."""
    sizes = [(sum(map(bool, cells)), _count_numbers(cells)) for _, cells in rows]
    if not (usual := Counter(size for size in sizes if size[1])):
        raise BadInput("The file holds no numbers. Send a table with a row for each period.")
    full = max(usual, key=lambda size: (usual[size] * size[0], size))
    first = sizes.index(full)
    titles = {
        row: (not is_units_row(rows[row][1][1:]), -numbers, filled, row)
        for row, (filled, numbers) in enumerate(sizes[:first])
        if filled * 2 >= full[0]
        and numbers * _HEADER_CELLS_A_NUMBER < filled
        and (full[0] == 1 or any(rows[row][1][1:]))
    }
    if not titles:
        raise BadInput(
            "The table has no header. It needs a row of column names, then a row for each period."
        )
    above = max(titles, key=titles.__getitem__)
    header = rows[above][1]
    body = [
        rows[row]
        for row in range(above + 1, len(rows))
        if (sizes[row][1] or (row >= first and sizes[row][0] > 1)) and rows[row][1] != header
    ]
    if body and _TOTAL.fullmatch(body[-1][1][0]):
        body.pop()
    return header, body


def _column(cells: list[str], mark: str) -> pd.Series:
    numbers = read_numbers(cells, mark)
    texts = [
        np.format_float_positional(number, trim="-")
        if np.isfinite(number)
        else (None if is_blank(cell) or cell.lower() == "nan" else cell)
        for cell, number in zip(cells, numbers, strict=True)
    ]
    if sum(text is not None for text in texts) == np.isfinite(numbers).sum():
        return pd.Series(numbers)
    return pd.Series(texts)
