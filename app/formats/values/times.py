"""A column of times to milliseconds. Cells of one shape are read together, as arrays of digits."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from app.core.time import DAY, HOUR, MINUTE, SECOND
from app.formats.batch import DateOrder
from app.formats.values.date_formats import ZEROS, Shape, shape_of
from app.formats.values.numbers import tidy

NO_TIME = -(2**62)
SERIAL_1970 = 25_569  # a spreadsheet counts days from 1899-12-30

_SERIALS = (30_000, 80_000)  # the years 1982 to 2119
_NUMBER = re.compile(r" *0+([.,]0*)?([eE]\+?0+)? *")
_FIRST_OF_MONTH = np.arange("0000-01", "10001-01", dtype="M8[M]").astype("M8[D]").astype(np.int64)


class Times(NamedTuple):
    time: np.ndarray  # NO_TIME where the cell is none
    local: np.ndarray  # true where `time` is a wall clock's, with no offset


def read_times(cells: list[str], order: DateOrder | None, *, serials: bool = False) -> Times:
    """`serials` lets a number such as 45292.5 be a spreadsheet's count of days."""
    time, local = np.full(len(cells), NO_TIME), np.zeros(len(cells), bool)
    for rows, zeroed, digits in by_shape(cells):
        shape = shape_of(zeroed)
        if shape and (order or not shape.needs_order):
            time[rows] = _instants(shape, digits, order)
            local[rows] = shape.offset is None
        if _NUMBER.fullmatch(zeroed):
            rows = rows[time[rows] == NO_TIME]
            numbers = np.array([float(tidy(cells[row]).replace(",", ".")) for row in rows.tolist()])
            serial = serials & (numbers > _SERIALS[0]) & (numbers < _SERIALS[1])
            time[rows], local[rows] = from_epoch(numbers), serial
            time[rows[serial]] = np.rint((numbers[serial] - SERIAL_1970) * (DAY / SECOND)) * SECOND
    return Times(time, local)


def from_epoch(numbers: np.ndarray) -> np.ndarray:
    """Seconds, ms, µs or ns since 1970: for any plausible time, the magnitude tells which."""
    scale = np.array([1e3, 1, 1e-3, 1e-6, 0])[np.searchsorted([1e11, 1e14, 1e17, 1e20], numbers)]
    fits = (numbers >= 0) & (numbers < 1e20)
    return np.where(fits, np.rint(np.where(fits, numbers, 0) * scale).astype(np.int64), NO_TIME)


def by_shape(cells: list[str]) -> Iterator[tuple[np.ndarray, str, np.ndarray]]:
    """Each shape's rows, its text, and the digits of those rows, a character to a column."""
    if not cells:
        return
    text = tidy("\n".join(cells)) + "\n"
    zeroed = text.translate(ZEROS)
    characters = np.frombuffer(text.encode("ascii", "replace"), np.uint8)
    digits = characters - ord("0")
    first = zeroed[: zeroed.index("\n") + 1]
    if len(first) * len(cells) == len(zeroed) and first * len(cells) == zeroed:
        yield np.arange(len(cells)), first[:-1], digits.reshape(len(cells), -1)
        return
    starts = np.r_[0, np.flatnonzero(characters == ord("\n")) + 1]
    groups = defaultdict(list)
    for row, shape in enumerate(zeroed[:-1].split("\n")):
        groups[shape].append(row)
    for shape, members in groups.items():
        if shape_of(shape) or _NUMBER.fullmatch(shape):
            rows = np.array(members)
            yield rows, shape, sliding_window_view(digits, len(shape))[starts[rows]]


def field(shape: Shape, digits: np.ndarray, name: str) -> np.ndarray:
    number = np.zeros(len(digits), np.int64)
    for column in digits[:, shape.spans.get(name, slice(0))].T:
        number *= 10
        number += column
    return number


def days(shape: Shape, digits: np.ndarray, order: DateOrder | None) -> np.ndarray:
    """Midnight of each date, or NO_TIME if the calendar has no such day."""
    a, b, c = (field(shape, digits, name) for name in "abc")
    if shape.month:
        b += shape.month
    short_year = shape.spans["c"].stop - shape.spans["c"].start < 4
    if shape.year_first or (order == "ymd" and short_year):
        year, month, day = a, b, c
    else:
        year, month, day = (c, a, b) if order == "mdy" and not shape.month else (c, b, a)
    if short_year and not shape.year_first:
        year = year + np.where(year < 70, 2000, 1900)
    place = year * 12 + np.clip(month, 1, 12) - 1
    date = _FIRST_OF_MONTH[place] + day - 1
    exists = (month >= 1) & (month <= 12) & (day >= 1) & (date < _FIRST_OF_MONTH[place + 1])
    if order == "ymd" and shape.needs_order and not short_year:
        exists[:] = False  # its year is plainly last
    return np.where(exists & (year >= 1900) & (year < 2200), date * DAY, NO_TIME)


def _instants(shape: Shape, digits: np.ndarray, order: DateOrder | None) -> np.ndarray:
    hour, minute, second = (field(shape, digits, name) for name in ("hour", "minute", "second"))
    midnight = days(shape, digits, order)
    exists = (midnight != NO_TIME) & (minute < 60) & (second < 60)
    if shape.half is not None:
        exists &= hour <= 12
        hour = hour % 12 + shape.half
    clock = hour * HOUR + minute * MINUTE + second * SECOND
    if span := shape.spans.get("fraction"):
        clock += field(shape, digits, "fraction") * 10 ** (3 - span.stop + span.start)
    exists &= clock <= DAY  # 24:00 ends the day
    if shape.offset is not None:
        offset = field(shape, digits, "hours") * HOUR + field(shape, digits, "minutes") * MINUTE
        exists &= offset <= 14 * HOUR
        clock -= shape.offset + shape.sign * offset
    return np.where(exists, midnight + clock, NO_TIME)
