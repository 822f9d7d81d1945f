"""The rows of a CSV file or a workbook, as unvalidated readings.

A file is read twice. The first pass settles its dialect, which no single row can, so that
whatever refuses the file is raised before any reading is given out.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from app.core.errors import BadInput
from app.core.time import DAY
from app.formats.batch import Account, Batch, DateOrder, Question, ReadOptions, shown
from app.formats.headers import role_of
from app.formats.limits import check_meter_count
from app.formats.tables import titles
from app.formats.tables.column_mapping import ColumnMapping
from app.formats.tables.header_detection import Table, is_time
from app.formats.tables.mixed_series import TimeSample, refuse_interleaving, refuse_overwriting
from app.formats.tables.sheet import Block
from app.formats.text import factorize
from app.formats.unvalidated import UnvalidatedReadings
from app.formats.validation import validate
from app.formats.values.date_order import ORDERS, DateOrderDetector
from app.formats.values.numbers import DecimalMarkDetector, is_blank, read_numbers
from app.formats.values.times import NO_TIME
from app.formats.values.units import unit_in_name

_WINCC_EVENTS = {"$RT_OFF$", "$RT_ON$", "$RT_DIS$", "$RT_ERR$", "$RT_COUNT$"}  # no tags
_CUSTOMARY_MARKS = {";": ",", ",": "."}  # by separator
_FOOTNOTES = 5  # rows at a file's end that may be notes


class Unnamed(Question):
    """The file has one column of values and does not say whose they are."""


class Dialect(NamedTuple):
    date_order: DateOrder | None
    decimal_marks: str
    meters: list[str]
    names: dict[str, int]  # each name cell's row in `places`
    places: np.ndarray  # among the meters, shape (name cells, columns of values)
    units: dict[str, str]  # of name cells such as "North (L/s)"
    notes: list[tuple[str, str | None]]  # roles, and what notes state of them


def read_rows(
    table: Table, mapping: ColumnMapping, options: ReadOptions
) -> Iterator[UnvalidatedReadings]:
    dialect, sample = _first_pass(table, mapping, options)

    def read(block: Block) -> Batch:
        return validate(_read_block(block, table, mapping, dialect, Account()), options, 366 * DAY)

    refuse_overwriting(read, sample, table, mapping)
    if not (options.name_columns or options.columns):
        refuse_interleaving(read, sample, table, mapping)
    account = Account(list(mapping.account(table).values()), stamp=titles.stamp(table))
    for block in table.data.blocks():
        yield _read_block(block, table, mapping, dialect, account)


def _first_pass(
    table: Table, mapping: ColumnMapping, options: ReadOptions
) -> tuple[Dialect, Block]:
    """The file's dialect, and a sample of its rows."""
    dates, marks, sample = DateOrderDetector(), DecimalMarkDetector(), TimeSample(mapping.width)
    names: dict[str, None] = {}  # in the order of the rows
    last_rows: list[list[str]] = []
    for block in table.data.blocks():
        last_rows = [cells for _, cells in block.take(slice(-_FOOTNOTES, None)).rows()]
        titles.refuse_other_tables(table, block)
        sample.feed(block, table.time_cells(block))
        for place in () if table.time_format else mapping.time_columns:
            dates.feed(table.time_cells(block, place))
        marks.feed(list(chain.from_iterable(column.cells(block)[0] for column in mapping.values)))
        if mapping.name_columns:
            names |= dict.fromkeys(mapping.name_cells(block))
            check_meter_count(len(names) * len(mapping.values))
    notes = [row for row in last_rows if not any(map(is_time, row))]
    order = dates.decide(options.date_order, _orders_that_agree(table))
    mark = options.decimal or marks.decide(_CUSTOMARY_MARKS.get(table.data.separator))
    stated = titles.stated_in_notes(notes, table, options)
    units = {name: unit for name in names if (unit := unit_in_name(name))}
    return Dialect(order, mark, *_meters(mapping, names, options), units, stated), sample.block


def _orders_that_agree(table: Table) -> Iterator[DateOrder]:
    """The date orders under which the times agree with another column of times."""
    cells = table.sample[table.time_columns[0]]
    for place, title in enumerate(table.header):
        if role_of(title) == "time" and place not in table.time_columns:
            other = table.read_times(table.sample[place], None).time
            for order in ORDERS if (known := other != NO_TIME).any() else ():
                if (abs(table.read_times(cells, order).time - other)[known] < DAY).all():
                    yield order


def _meters(
    mapping: ColumnMapping, name_cells: Iterable[str], options: ReadOptions
) -> tuple[list[str], dict[str, int], np.ndarray]:
    """The meters, the names and the places of a Dialect."""
    columns = [column.name for column in mapping.values]
    suffixes = [f".{column}" for column in columns] if len(columns) > 1 else [""]
    cells, sent = [""], columns
    if mapping.name_columns:
        cells = list(name_cells)
        sent = [name and name + suffix for name in map(str.strip, cells) for suffix in suffixes]
    meters, places = factorize(options.meter_names(sent))
    if options.meter is not None:
        if len(several := sorted(filter(None, meters))) > 1:
            raise BadInput(
                f"The file names its own meters, such as {shown(several[0])} and "
                f"{shown(several[1])}. Leave out --meter (meter= in a request), or take one "
                "column with --columns (columns=)."
            )
        meters, places = options.meter_names([options.meter]), np.zeros_like(places)
    elif not any(meters) and not mapping.name_columns:
        raise Unnamed("The file does not name its meter. Which is it?", "meter")
    return meters, dict(zip(cells, count(), strict=False)), places.reshape(-1, len(columns))


def _read_block(
    block: Block, table: Table, mapping: ColumnMapping, dialect: Dialect, account: Account
) -> UnvalidatedReadings:
    """A reading for each cell of the value columns, row by row."""
    width = len(mapping.values)
    name = np.fromiter(map(dialect.names.__getitem__, mapping.name_cells(block)), np.intp)
    meter = dialect.places[name].ravel()
    time_cells = {place: table.time_cells(block, place) for place in mapping.time_columns}
    times = {place: table.read_times(time_cells[place], dialect.date_order) for place in time_cells}
    parts = zip(*(times[column.time] for column in mapping.values), strict=True)
    time, local, timezone = (np.column_stack(part).ravel() for part in parts)
    numbers, units = zip(*(column.cells(block) for column in mapping.values), strict=True)
    cells = [""] * len(time)
    for place in range(width):
        cells[place::width] = numbers[place]
    value, rows = read_numbers(cells, dialect.decimal_marks), block.lines.repeat(width)
    readings = UnvalidatedReadings(
        dialect.meters, rows, meter, time, local, timezone, value, account
    )

    non_numbers = np.flatnonzero(np.isnan(value)).tolist()
    readings.present[[place for place in non_numbers if not cells[place].strip()]] = False
    for event in dialect.names.keys() & _WINCC_EVENTS:
        readings.present[np.repeat(name == dialect.names[event], width)] = False
    named_units = [*map(dialect.units.get, mapping.name_cells(block))] if dialect.units else []
    for place, column in enumerate(mapping.values):
        # A cell's own word goes before its row's, and that before a title's.
        stated: list[tuple[str, Sequence[str | None]]] = [("unit", units[place])]
        stated += [(role, block.column(other)) for role, other in column.described_by]
        stated += [("unit", named_units)]
        titled = [("unit", column.unit), ("timezone", column.timezone), *dialect.notes]
        stated += [(role, [text] * len(block.lines)) for role, text in titled if text]
        for role, texts in stated:
            if texts:
                readings.describe(role, *factorize(texts), slice(place, None, width))
    for surplus in block.columns[mapping.width :]:
        if "".join(surplus).strip():
            readings.reject(
                np.repeat([not is_blank(cell) for cell in surplus], width),
                "the row has more cells than the table: quote cells that hold a separator",
            )

    def time_cell(place: int) -> str:
        return time_cells[mapping.values[place % width].time][place // width]

    readings.reject(time == NO_TIME, lambda place: f"{shown(time_cell(place))} is not a time")
    _reject_false_midnights(readings, time_cell)
    for place in non_numbers:
        if cells[place]:
            readings.set_text(place, cells[place])
    return readings


def _reject_false_midnights(readings: UnvalidatedReadings, time_cell: Callable[[int], str]) -> None:
    """A day's total and its 24:00 may both look like the midnight that began it."""
    midnights = np.flatnonzero(readings.local & readings.present & (readings.time % DAY == 0))
    if not len(midnights):
        return
    days = {place: (readings.meter[place], readings.time[place]) for place in midnights.tolist()}
    spelled = {day: readings.value[p] for p, day in days.items() if ":" in time_cell(p)}
    for place, day in days.items():
        differs = day in spelled and spelled[day] != readings.value[place]
        if differs and ":" not in (cell := time_cell(place)):
            readings.reject_one(place, f"{shown(cell)} has no time of day: it may be a total")
    order = np.argsort(readings.meter, kind="stable")
    steps = np.diff(readings.time[order])
    a_day_early = (steps[:-1] > 0) & (steps[:-1] < DAY / 2) & (steps[1:] == steps[:-1] - DAY)
    a_day_early &= readings.meter[order[:-2]] == readings.meter[order[2:]]
    for place in days.keys() & order[2:][a_day_early].tolist():
        reason = "follows the last row of its day: write 24:00 if it is no total"
        readings.reject_one(place, f"{shown(time_cell(place))} {reason}")
