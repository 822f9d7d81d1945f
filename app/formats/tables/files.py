"""The rows of a CSV file or a workbook, as unvalidated readings.

A file is read twice. The first pass settles its dialect, which no single row can, so that
whatever refuses the file is raised before any reading is given out.
"""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from app.core.errors import BadInput
from app.core.time import DAY, MINUTE
from app.formats.batch import DateOrder, ReadOptions, shown
from app.formats.limits import check_meter_count
from app.formats.tables.column_mapping import ColumnMapping
from app.formats.tables.header_detection import Table
from app.formats.tables.sheet import Block
from app.formats.text import factorize
from app.formats.validation import UnvalidatedReadings
from app.formats.values.date_order import ORDERS, DateOrderDetector
from app.formats.values.numbers import DecimalMarkDetector, is_blank, read_numbers
from app.formats.values.quality import QUALITY_RULES
from app.formats.values.times import NO_TIME, SERIAL_1970, read_times

_OPTION = "--meter (meter= in a request)"
_WINCC_EVENTS = {"$RT_OFF$", "$RT_ON$", "$RT_DIS$", "$RT_ERR$", "$RT_COUNT$"}  # no tags
_WINCC_TICKS_A_DAY = 1e6


class Unnamed(BadInput):
    """The file has one column of values and does not say whose they are."""


class Dialect(NamedTuple):
    date_order: DateOrder | None
    decimal_marks: str


def read_rows(
    table: Table, mapping: ColumnMapping, options: ReadOptions
) -> Iterator[UnvalidatedReadings]:
    dialect, name_cells = _first_pass(table, mapping, options)
    meters, places = _meters(mapping, name_cells, options.meter)
    for block in table.blocks():
        names, name_of_row = factorize(mapping.name_cells(block))
        meter = np.array([places[name] for name in names])[name_of_row].ravel()
        yield _read_block(block, table, mapping, dialect, meters, meter)


def _first_pass(
    table: Table, mapping: ColumnMapping, options: ReadOptions
) -> tuple[Dialect, set[str]]:
    """The file's dialect, and the distinct cells that name its rows' meters."""
    dates, marks = DateOrderDetector(), DecimalMarkDetector()
    names: set[str] = set()
    for block in table.blocks():
        for place in mapping.time_columns:
            dates.feed(table.time_cells(block, place))
        marks.feed(list(chain.from_iterable(block.column(one.place) for one in mapping.values)))
        if mapping.name_columns:
            names.update(mapping.name_cells(block))
            check_meter_count(len(names) * len(mapping.values))
    order = dates.decide(options.date_order, _wincc_orders(table))
    # Semicolons go with decimal commas; commas, and the ISO dates of programs, with points.
    customary = {";": ",", ",": "."}.get(table.sheet.separator, None if dates.examples else ".")
    fix = "Name the decimal mark with --decimal (decimal= in a request), or save"
    return Dialect(order, options.decimal or marks.decide(customary, fix)), names


def _wincc_orders(table: Table) -> list[DateOrder]:
    """The date orders that agree with Time_ms, where WinCC repeats each time as a serial day."""
    if "Time_ms" not in table.header:
        return []
    serials = read_numbers(table.sample[table.header.index("Time_ms")], ",.") / _WINCC_TICKS_A_DAY
    cells, times = table.sample[table.time_columns[0]], (serials - SERIAL_1970) * DAY
    return [o for o in ORDERS if not (abs(read_times(cells, o).time - times) > MINUTE).any()]


def _meters(
    mapping: ColumnMapping, name_cells: set[str], named: str | None
) -> tuple[list[str], dict[str, list[int]]]:
    """The file's meters, and for each name cell the places of its row's meters among them."""
    columns = [column.name for column in mapping.values]
    suffixes = [f".{column}" for column in columns] if len(columns) > 1 else [""]
    names = {"": columns} if not mapping.name_columns else {}
    for cell in sorted(name_cells):
        names[cell] = [cell.strip() and cell.strip() + suffix for suffix in suffixes]
    meters = list(dict.fromkeys(chain.from_iterable(names.values())))
    if named is not None:
        if len(several := list(filter(None, meters))) > 1:
            raise BadInput(
                f"The file names its own meters, such as {shown(several[0])} and "
                f"{shown(several[1])}. Leave out {_OPTION}."
            )
        return [named], {cell: [0] * len(columns) for cell in names}
    if not any(meters) and not mapping.name_columns:
        raise Unnamed(f"The file does not name its meter. Name it with {_OPTION}.")
    places = {meter: place for place, meter in enumerate(meters)}
    return meters, {cell: [places[meter] for meter in row] for cell, row in names.items()}


def _read_block(
    block: Block,
    table: Table,
    mapping: ColumnMapping,
    dialect: Dialect,
    meters: list[str],
    meter: np.ndarray,
) -> UnvalidatedReadings:
    """A reading for each cell of the value columns, row by row."""
    width = len(mapping.values)
    time_cells = {place: table.time_cells(block, place) for place in mapping.time_columns}
    times = {place: table.read_times(time_cells[place], dialect.date_order) for place in time_cells}
    time = np.column_stack([times[column.time].time for column in mapping.values]).ravel()
    local = np.column_stack([times[column.time].local for column in mapping.values]).ravel()
    cells = [""] * len(time)
    for place, column in enumerate(mapping.values):
        cells[place::width] = block.column(column.place)
    value = read_numbers(cells, dialect.decimal_marks)
    readings = UnvalidatedReadings(meters, block.lines.repeat(width), meter, time, local, value)

    non_numbers = np.flatnonzero(np.isnan(value)).tolist()
    readings.present[[place for place in non_numbers if not cells[place].strip()]] = False
    for event in _WINCC_EVENTS.intersection(meters if mapping.name_columns else ()):
        readings.present[meter == meters.index(event)] = False
    for place, column in enumerate(mapping.values):
        if column.quality is not None:
            codes, rule = (
                factorize(block.column(column.quality)),
                QUALITY_RULES[column.quality_role],
            )
            readings.set_qualities(*codes, slice(place, None, width), rule)
    for surplus in block.columns[mapping.width :]:
        if "".join(surplus).strip():
            readings.reject(
                np.repeat([not is_blank(cell) for cell in surplus], width),
                "the row has more cells than the table: quote cells that hold a separator",
            )
    for place in np.flatnonzero(time == NO_TIME).tolist():
        cell = time_cells[mapping.values[place % width].time][place // width]
        readings.reject_one(place, f"{shown(cell)} is not a time")
    for place in non_numbers:
        if cells[place]:
            readings.set_text(place, cells[place])
    return readings
