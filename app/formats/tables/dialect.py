"""A first pass over a whole file, to settle what no single row can."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from app.core.errors import BadInput
from app.core.time import DAY, MINUTE
from app.formats.batch import DateOrder, ReadOptions
from app.formats.tables.column_mapping import Layout
from app.formats.tables.header_detection import Outline, outline_of
from app.formats.tables.sheet import Block, Sheet
from app.formats.tables.words import is_unit
from app.formats.validation import check_meter_count
from app.formats.values.date_order import ORDERS, Dates
from app.formats.values.numbers import Marks, read_numbers
from app.formats.values.times import SERIAL_1970, read_times

_SAMPLE = (300, 30_000)  # rows and cells
_FEW = 10
_OUR_HEADERS = (["meter", "time", "value"], ["meter", "quality", "time", "value"])


@dataclass(frozen=True)
class Survey:
    order: DateOrder | None
    marks: str
    names: set[str]  # those of a long table


def find_table(sheets: list[Sheet]) -> tuple[Sheet, Outline]:
    found = [(s, outline) for s in sheets if (outline := _outline(s))]
    if not found:
        fault = "no table of readings: no row has a time such as 2026-03-02 13:05"
        raise BadInput(
            f"The body is {fault if any(sheet.rows(1) for sheet in sheets) else 'empty'}. "
            "Send CSV, xlsx or JSON with a time and a value in each row."
        )
    # A cover sheet may hold a date or two.
    tables = [(sheet, outline) for sheet, outline in found if len(outline.data[0]) > 5]
    if len(tables) > 1:
        raise BadInput(f"{len(tables)} sheets hold readings. Save each as a file of its own.")
    return max(found, key=lambda table: len(table[1].data[0]))


def _outline(sheet: Sheet) -> Outline | None:
    """A header in our own words leaves nothing to guess, so a few rows under it will do."""
    rows = sheet.rows(_FEW)
    if len(rows) > 1 and sorted(header := rows[0][1]) in _OUR_HEADERS:
        data = [[cells[place] for _, cells in rows[1:]] for place in range(len(header))]
        if not is_unit(data[header.index("value")][0]):
            return Outline([header.index("time")], rows[1][0], [header], header, data)
    return outline_of(sheet.rows(*_SAMPLE))


def data_blocks(sheet: Sheet, outline: Outline) -> Iterator[Block]:
    for block in sheet.blocks():
        if skip := int(np.searchsorted(block.lines, outline.first_line)):
            block = Block(block.lines[skip:], [column[skip:] for column in block.columns])
        if len(block.lines):
            yield block


def survey(sheet: Sheet, outline: Outline, layout: Layout, options: ReadOptions) -> Survey:
    dates, marks = Dates(), Marks()
    names: set[str] = set()
    for block in data_blocks(sheet, outline):
        for place in layout.time_columns:
            dates.see(outline.time_cells(block, place))
        marks.see(list(chain.from_iterable(block.column(one.column) for one in layout.series)))
        if layout.name_columns:
            names.update(layout.name_cells(block))
            check_meter_count(len(names) * len(layout.series))
    order = dates.decide(options.date_order, _wincc_orders(outline))
    # Semicolons go with decimal commas; commas, and the ISO dates of programs, with points.
    customary = {";": ",", ",": "."}.get(sheet.separator, None if dates.cells else ".")
    fix = "Name the decimal mark with --decimal (decimal= in a request), or save"
    return Survey(order, options.decimal or marks.decide(customary, fix), names)


def _wincc_orders(outline: Outline) -> list[DateOrder]:
    """WinCC repeats each time in Time_ms, as a spreadsheet's day times a million."""
    if not outline.header or "Time_ms" not in outline.header:
        return []
    serials = read_numbers(outline.data[outline.header.index("Time_ms")], ",.") / 1e6
    cells = outline.data[outline.time_columns[0]]
    return [
        order
        for order in ORDERS
        if not (abs(read_times(cells, order).time - (serials - SERIAL_1970) * DAY) > MINUTE).any()
    ]
