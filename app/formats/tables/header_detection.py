"""Where a sheet's times are, where its data begins, and which row is its header."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from app.formats.limits import EARLIEST
from app.formats.tables.sheet import Block, Row
from app.formats.tables.words import is_unit, plain, role_of
from app.formats.unvalidated import numbered
from app.formats.values.date_formats import ZEROS, ZONE, shape_of
from app.formats.values.date_order import ORDERS
from app.formats.values.numbers import is_blank, is_number, tidy
from app.formats.values.times import read_times

_CLOCK = re.compile(r"\d\d?[:h]\d\d(:\d\d([.,]\d+)?)? *([ap]\.?m\.?)?(z|[-+][\d:]+)?", re.I)
_BARE_DATE = re.compile(r"[^:]*?(?=([ T]0?0:00(:00)?)?$)")
_OFFSET = re.compile(ZONE, re.IGNORECASE)
_HEADER_OFFSET = re.compile(r"(?<![a-z])(utc|gmt)( ?[-+]\d\d?(:?\d\d)?)?(?![a-z])", re.IGNORECASE)
_EPOCH = re.compile(r"0{9}|0[.,]?e", re.IGNORECASE)  # in a shape: large enough to be one
_YEAR_2100 = 4_102_444_800_000


@dataclass(frozen=True)
class Outline:
    time_columns: list[int]  # a date, and perhaps its clock and its offset
    first_line: int
    titles: list[list[str]]  # the rows above the data
    header: list[str] | None
    data: list[list[str]]  # the first rows of data, as columns

    def time_cells(self, block: Block, own: int | None = None) -> list[str]:
        """The table's times, or those in a meter's own column."""
        if own is not None:
            return block.column(own)
        first, *others = (block.column(place) for place in self.time_columns)
        if not others:
            return first
        if _CLOCK.fullmatch(next(filter(None, self.data[self.time_columns[1]]))):
            dates = {cell: (_BARE_DATE.match(cell.strip()) or [cell])[0] for cell in set(first)}
            first = [dates[cell] for cell in first]
        return list(map(" ".join, zip(first, *others, strict=True)))

    @property
    def offset(self) -> int | None:
        """The offset from UTC that a header such as "Time (UTC+1)" gives."""
        titles = " ".join(self.header[place] for place in self.time_columns) if self.header else ""
        if match := _HEADER_OFFSET.search(titles):
            offset = -int(read_times([f"1970-01-01 00:00 {match[0]}"], None).time[0])
            return offset if abs(offset) < EARLIEST else None
        return None


def outline_of(rows: list[Row]) -> Outline | None:
    """None if no column holds times or is headed as if it did."""
    cells = [row for _, row in rows]
    columns = [list(column) for column in zip(*cells, strict=True)]
    if not (found := _first_time(cells, columns) or _time_header(cells)):
        return None
    start, place = found
    first = cells[start] if start < len(cells) else []
    above = _header_row(cells[:start], first, place)
    # Rows with a number but no time, just above the first time, are data with a fault.
    while start - 1 > (-1 if above is None else above) and _is_faulty(cells[start - 1], place):
        start -= 1
    data = [column[start:] for column in columns]
    first_line = rows[start][0] if start < len(rows) else rows[-1][0] + 1
    header = None if above is None else cells[above]
    return Outline(_time_columns(data, place, header), first_line, cells[:start], header, data)


def mostly(test: Callable[[str], object], cells: list[str]) -> bool:
    """Whether over half of the cells that hold anything pass a test."""
    filled = [cell for cell in cells if not is_blank(cell)]
    passing = set(filter(test, set(filled)))
    return 2 * sum(cell in passing for cell in filled) > len(filled)


def is_time(cell: str) -> bool:
    return is_date(cell) or _CLOCK.fullmatch(cell) is not None


def is_date(cell: str) -> bool:
    return shape_of(tidy(cell).translate(ZEROS)) is not None and not is_number(cell)


def _is_offset(cell: str, title: str) -> bool:
    if cell.lower() == "west" and (cell != "WEST" or role_of(title) == "meter"):
        return False  # a part of town, not Western European Summer Time
    return _OFFSET.fullmatch(cell.translate(ZEROS)) is not None and not is_number(cell)


def _is_faulty(row: list[str], place: int) -> bool:
    return not row[place].endswith(":") and any(map(is_number, row[:place] + row[place + 1 :]))


def _first_time(cells: list[list[str]], columns: list[list[str]]) -> tuple[int, int] | None:
    """The row and the column of the first reading's time."""
    found = [_times_in(column) for column in columns]
    if not (most := max((timed.sum() for rank, timed in found if rank), default=0)):
        return None
    place = max(range(len(found)), key=lambda p: (found[p][1].sum() * 2 >= most) * found[p][0])
    timed = found[place][1]
    # A title may hold a date too, but not beside a number.
    rows = np.flatnonzero(timed).tolist()
    numeric = (r for r in rows if any(is_number(c) for p, c in enumerate(cells[r]) if p != place))
    start = next(numeric, rows[-1])
    while start and timed[start - 1]:
        start -= 1
    return start, place


def _time_header(cells: list[list[str]]) -> tuple[int, int] | None:
    for row, titles in enumerate(cells):
        roles = [role_of(title) for title in titles]
        if "time" in roles and sum(map(bool, titles)) > 1 and "year" not in map(plain, titles):
            return row + 1, roles.index("time")
    return None


def _times_in(cells: list[str]) -> tuple[int, np.ndarray]:
    """A column's rank and which cells are times. Spelled dates beat numbers, which may be flows."""
    titled = any(role_of(cell) == "time" for cell in cells[:50] if not cell[:1].isdigit())
    timed = np.zeros(len(cells), bool)
    shapes = set(tidy("\n".join(cells)).translate(ZEROS).split("\n"))
    dates = list(filter(None, map(shape_of, shapes)))
    if not (titled or dates or any(map(_EPOCH.search, shapes))):
        return 0, timed
    distinct, place = numbered(cells)
    for order in ORDERS if any(date.needs_order for date in dates) else [None]:
        times = read_times(distinct, order, serials=titled).time[place]
        timed |= (times >= EARLIEST) & (times < _YEAR_2100)
    spelled = np.array([is_date(cell) for cell in distinct])[place]
    if spelled.any() and spelled.sum() * 2 >= timed.sum():
        clocked = any(":" in cells[row] for row in np.flatnonzero(spelled))
        return 4 + 2 * clocked + titled, spelled | timed
    return (1 + titled) * int(timed.any()), timed


def _time_columns(data: list[list[str]], place: int, header: list[str] | None) -> list[int]:
    places = [place]
    if mostly(_BARE_DATE.match, data[place]):
        clocks = [p for p, cells in enumerate(data) if mostly(_CLOCK.fullmatch, cells)]
        places += sorted(clocks, key=lambda p: (abs(p - place), -p))[:1]
    if (after := places[-1] + 1) < len(data):
        title = header[after] if header else ""
        if mostly(lambda cell: _is_offset(cell, title), data[after]):
            places.append(after)
    return places


def _header_row(titles: list[list[str]], first: list[str], place: int) -> int | None:
    """The lowest row that names the time column, or else the lowest that is no title or units."""
    ranks = {}
    for row, cells in enumerate(titles):
        others = list(filter(None, cells[:place] + cells[place + 1 :]))
        if not others or any(map(is_time, cells)):
            continue
        if role_of(cells[place]) == "time":
            ranks[row] = 3
        elif 2 * sum(map(bool, cells)) < sum(map(bool, first)) or cells[place][:1].isdigit():
            continue
        elif not any(map(is_number, others)):
            ranks[row] = 1 if all(map(is_unit, others)) else 2
        elif len(others) > 1 and all(other.isdigit() or not is_number(other) for other in others):
            ranks[row] = 0  # meters with numbers for names
    return max(ranks, key=lambda row: (ranks[row], row), default=None)
