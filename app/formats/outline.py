"""Where a sheet's times are, where its data begins, and which row is its header."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from app.formats.date_order import ORDERS
from app.formats.limits import EARLIEST
from app.formats.numbers import is_blank, is_number
from app.formats.shapes import ZEROS, ZONE, shape_of
from app.formats.sheet import Block, Row
from app.formats.times import read_times
from app.formats.words import is_unit, role_of

_CLOCK = re.compile(r"\d\d?[:h]\d\d(:\d\d([.,]\d+)?)? *([ap]\.?m\.?)?(z|[-+][\d:]+)?", re.I)
_OFFSET = re.compile(ZONE, re.IGNORECASE)
_HEADER_OFFSET = re.compile(r"(?<![a-z])(utc|gmt)( ?[-+]\d\d?(:?\d\d)?)?(?![a-z])", re.IGNORECASE)
_YEAR_2100 = 4_102_444_800_000


@dataclass(frozen=True)
class Outline:
    time_columns: list[int]  # a date, and perhaps its clock and its offset
    first_line: int
    titles: list[list[str]]  # the rows above the data
    header: list[str] | None
    data: list[list[str]]  # the first rows of data, as columns

    def time_cells(self, block: Block) -> list[str]:
        columns = [block.column(place) for place in self.time_columns]
        if len(columns) == 1:
            return columns[0]
        dates = [date.strip().removesuffix(" 00:00:00") for date in columns[0]]
        return list(map(" ".join, zip(dates, *columns[1:], strict=True)))

    @property
    def offset(self) -> int | None:
        """The offset from UTC that a header such as "Time (UTC+1)" gives."""
        titles = " ".join(self.header[place] for place in self.time_columns) if self.header else ""
        if match := _HEADER_OFFSET.search(titles):
            return -int(read_times([f"1970-01-01 00:00 {match[0]}"], None).time[0])
        return None


def outline_of(rows: list[Row]) -> Outline | None:
    """None if no column holds times."""
    columns = [list(column) for column in zip(*(cells for _, cells in rows), strict=True)]
    found = [_times_in(column) for column in columns]
    if not any(rank for rank, _ in found):
        return None
    most = max(timed.sum() for rank, timed in found if rank)
    place = max(range(len(found)), key=lambda p: (found[p][1].sum() * 2 >= most) * found[p][0])
    timed = found[place][1]

    # A title may hold a date too, but not beside a number.
    numeric = (
        row
        for row in np.flatnonzero(timed).tolist()
        if any(is_number(cell) for p, cell in enumerate(rows[row][1]) if p != place)
    )
    start = next(numeric, int(np.flatnonzero(timed)[-1]))
    while start and timed[start - 1]:
        start -= 1
    above = _header_row([cells for _, cells in rows[:start]], rows[start][1], place)
    if above is not None:  # what stands between header and data is units, or a bad row
        start = next(r for r in range(above + 1, start + 1) if r == start or _is_data(rows[r][1]))
    elif start and _is_data(rows[start - 1][1]):
        start -= 1

    data = [column[start:] for column in columns]
    time_columns = [place]
    if clocks := [p for p, cells in enumerate(data) if mostly(_CLOCK.fullmatch, cells)]:
        if all(re.fullmatch(r"[^:]*( 00:00:00)?", cell) for cell in data[place]):
            time_columns.append(min(clocks, key=lambda p: (abs(p - place), -p)))
    if time_columns[-1] + 1 < len(data) and mostly(_is_offset, data[time_columns[-1] + 1]):
        time_columns.append(time_columns[-1] + 1)
    titles = [cells for _, cells in rows[:start]]
    header = None if above is None else rows[above][1]
    return Outline(time_columns, rows[start][0], titles, header, data)


def mostly(test: Callable[[str], object], cells: list[str]) -> bool:
    """Whether over half of the cells that hold anything pass a test."""
    filled = [cell for cell in cells if not is_blank(cell)]
    passing = {cell for cell in set(filled) if test(cell)}
    return 2 * sum(cell in passing for cell in filled) > len(filled)


def is_time(cell: str) -> bool:
    if _CLOCK.fullmatch(cell):
        return True
    return not is_number(cell) and shape_of(cell.translate(ZEROS)) is not None


def _is_offset(cell: str) -> bool:
    return not is_number(cell) and _OFFSET.fullmatch(cell.translate(ZEROS)) is not None


def _is_data(cells: list[str]) -> bool:
    return any(map(is_number, cells))


def _times_in(cells: list[str]) -> tuple[int, np.ndarray]:
    """Which cells are times, and the column's rank: spelled dates beat numbers that may be flows."""
    titled = any(role_of(cell) == "time" for cell in cells[:50] if not cell[:1].isdigit())
    timed = np.zeros(len(cells), bool)
    if not titled and max(map(len, cells)) < 6:
        return 0, timed
    for order in ORDERS:
        times = read_times(cells, order, serials=titled).time
        timed |= (times >= EARLIEST) & (times < _YEAR_2100)
    spelled = np.array(
        [len(cell) > 5 and is_time(cell) and not _CLOCK.match(cell) for cell in cells]
    )
    if spelled.any() and spelled.sum() * 2 >= timed.sum():
        clocked = any(":" in cell for cell, spelt in zip(cells, spelled, strict=True) if spelt)
        return 3 + clocked, spelled | timed
    return (1 + titled) * int(timed.any()), timed


def _header_row(titles: list[list[str]], first: list[str], time_column: int) -> int | None:
    """The lowest row that names the time column, or else the lowest that is no title or units."""
    wide = [
        row
        for row, cells in enumerate(titles)
        if any(c for p, c in enumerate(cells) if p != time_column)
    ]
    for row in reversed(wide):
        if role_of(titles[row][time_column]) == "time" and not any(map(is_time, titles[row])):
            return row
    filled = sum(map(bool, first))
    candidates = [
        row
        for row in wide
        if 2 * sum(map(bool, titles[row])) >= filled
        and not any(map(is_time, titles[row]))
        and not titles[row][time_column][:1].isdigit()
    ]

    def is_names(row: int) -> bool:
        others = [cell for p, cell in enumerate(titles[row]) if cell and p != time_column]
        return not all(is_unit(cell) or is_number(cell) for cell in others)

    return max(candidates, key=lambda row: (is_names(row), row), default=None)
