"""A column of times to milliseconds.

Cells of one date format are read together, as arrays of digits. pandas is as fast only for
ISO 8601, and takes over twenty times as long for a format such as 13.03.2024 14:05.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from app.core.time import DAY, HOUR, MINUTE, SECOND
from app.formats.batch import DateOrder, Question, shown
from app.formats.values.date_formats import MASK, NOON, DateFormat, date_format
from app.formats.values.numbers import normalise

NO_TIME = -(2**62)
FIRST_YEAR, END_YEAR = 1900, 2200
MONTHS = 12

# A spreadsheet counts days from 1899-12-30, and WinCC millionths of them.
_SERIAL_1970, _SERIAL_1982, _SERIAL_2119, _MILLION = 25_569, 30_000, 80_000, 1e6
_PIVOT_YEAR = 1970  # a two-digit year is in the hundred years from here
_LARGEST_OFFSET = 14 * HOUR
# An epoch time below each bound is in seconds, ms, µs or ns: so many milliseconds each.
_EPOCH_BOUNDS, _EPOCH_UNITS = np.array([1e11, 1e14, 1e17, 1e20]), np.array([1e3, 1, 1e-3, 1e-6])
_NUMBER = re.compile(r" *0+([.,]0*)?([eE]\+?0+)? *")
_FIRST_OF_MONTH = np.arange("0000-01", "10001-01", dtype="M8[M]").astype("M8[D]").astype(np.int64)


class Times(NamedTuple):
    time: np.ndarray  # NO_TIME where the cell is none
    local: np.ndarray  # true where `time` is a local time, with no offset
    timezone: np.ndarray  # objects: the zone that the cell names, or None

    @classmethod
    def of(cls, time: np.ndarray, *, local: bool = False) -> "Times":
        return cls(time, np.full(len(time), local), np.empty(len(time), object))


def read_times(cells: list[str], order: DateOrder | None, *, serials: bool = False) -> Times:
    """`serials` lets a number such as 45292.5 be a spreadsheet's count of days."""
    time, local, timezone = Times.of(np.full(len(cells), NO_TIME))
    for rows, mask, digits in group_by_mask(cells):
        form = date_format(mask)
        if form and (order or not form.needs_order):
            time[rows] = _instants(form, digits, order)
            local[rows] = form.offset is None
            if form.timezone:
                timezone[rows] = form.timezone
        if _NUMBER.fullmatch(mask):
            rows = rows[time[rows] == NO_TIME]
            numbers = np.array(
                [float(normalise(cells[row]).replace(",", ".")) for row in rows.tolist()]
            )
            days = np.where(numbers > _MILLION, numbers / _MILLION, numbers)
            serial = serials & (days > _SERIAL_1982) & (days < _SERIAL_2119)
            time[rows], local[rows] = from_epoch(numbers), serial
            time[rows[serial]] = np.rint((days[serial] - _SERIAL_1970) * (DAY / SECOND)) * SECOND
    return Times(time, local, timezone)


def read_formatted(cells: list[str], pattern: str) -> Times:
    """Times in the format that the user gave, as for strptime."""
    try:
        if not re.search("%[Yy]", pattern):
            raise ValueError
        read = pd.to_datetime(_padded(cells, pattern), format=pattern, errors="coerce", utc=True)
    except (ValueError, re.error):
        doubt = f"{shown(pattern)} is no format of a time, such as %d.%m.%Y %H:%M."
        raise Question(doubt, "time_format") from None
    time = np.where(read.isna(), NO_TIME, read.as_unit("ms").asi8)
    return Times.of(time, local="%z" not in pattern.lower())


def _padded(cells: list[str], pattern: str) -> list[str]:
    """With the leading zeros that numbers lose: to strptime, 130 as %H%M would be 13:00."""
    widths = [
        len(word) + 2 * word.count("%Y") if re.fullmatch("(%[YymdHMS]){2,}", word) else 0
        for word in pattern.split()
    ]
    if not any(widths):
        return list(map(str.strip, cells))
    return [" ".join(map(str.zfill, cell.split(), chain(widths, repeat(0)))) for cell in cells]


def from_epoch(numbers: np.ndarray) -> np.ndarray:
    """Seconds, ms, µs or ns since 1970: for any plausible time, the magnitude tells which."""
    fits = (numbers >= 0) & (numbers < _EPOCH_BOUNDS[-1])
    numbers = np.where(fits, numbers, 0)
    times = np.rint(numbers * _EPOCH_UNITS[np.searchsorted(_EPOCH_BOUNDS, numbers)])
    return np.where(fits, times.astype(np.int64), NO_TIME)


def group_by_mask(cells: list[str]) -> Iterator[tuple[np.ndarray, str, np.ndarray]]:
    """Each mask's rows, the mask, and the digits of those rows, a character to a column."""
    if not cells:
        return
    text = normalise("\n".join(cells)) + "\n"
    masks = text.translate(MASK)
    characters = np.frombuffer(text.encode("ascii", "replace"), np.uint8)
    digits = characters - ord("0")
    first = masks[: masks.index("\n") + 1]
    if len(first) * len(cells) == len(masks) and first * len(cells) == masks:
        yield np.arange(len(cells)), first[:-1], digits.reshape(len(cells), -1)
        return
    starts = np.r_[0, np.flatnonzero(characters == ord("\n")) + 1]
    groups = defaultdict(list)
    for row, mask in enumerate(masks[:-1].split("\n")):
        groups[mask].append(row)
    for mask, members in groups.items():
        if date_format(mask) or _NUMBER.fullmatch(mask):
            rows = np.array(members)
            yield rows, mask, sliding_window_view(digits, len(mask))[starts[rows]]


def field(form: DateFormat, digits: np.ndarray, name: str) -> np.ndarray:
    """The number in each row's field of that name; 0 if the format has no such field."""
    number = np.zeros(len(digits), np.int64)
    for column in digits[:, form.spans.get(name, slice(0))].T:
        number = number * 10 + column
    return number


def _midnights(form: DateFormat, digits: np.ndarray, order: DateOrder | None) -> np.ndarray:
    """Midnight of each date, or NO_TIME if the calendar has no such day."""
    a, b, c = (field(form, digits, name) for name in "abc")
    b += form.month or 0
    if form.year_first or (order == "ymd" and form.short_year):
        year, month, day = a, b, c
    elif order == "ymd" and form.needs_order:  # but its year is plainly last
        return np.full(len(digits), NO_TIME)
    else:
        year, month, day = (c, a, b) if order == "mdy" and not form.month else (c, b, a)
    if form.short_year:
        year = _PIVOT_YEAR + (year - _PIVOT_YEAR) % 100
    place = year * MONTHS + np.clip(month, 1, MONTHS) - 1
    date = _FIRST_OF_MONTH[place] + day - 1
    exists = (month >= 1) & (month <= MONTHS) & (day >= 1) & (date < _FIRST_OF_MONTH[place + 1])
    return np.where(exists & (year >= FIRST_YEAR) & (year < END_YEAR), date * DAY, NO_TIME)


def _instants(form: DateFormat, digits: np.ndarray, order: DateOrder | None) -> np.ndarray:
    hour, minute, second = (field(form, digits, name) for name in ("hour", "minute", "second"))
    midnight = _midnights(form, digits, order)
    exists = (midnight != NO_TIME) & (minute * MINUTE < HOUR) & (second * SECOND < MINUTE)
    if form.half_day is not None:
        exists &= hour <= NOON
        hour = hour % NOON + form.half_day
    clock = hour * HOUR + minute * MINUTE + second * SECOND
    if span := form.spans.get("fraction"):
        clock += field(form, digits, "fraction") * SECOND // 10 ** (span.stop - span.start)
    exists &= clock <= DAY  # 24:00 ends the day
    if form.offset is not None:
        offset = field(form, digits, "hours") * HOUR + field(form, digits, "minutes") * MINUTE
        exists &= offset <= _LARGEST_OFFSET
        clock -= form.offset + form.sign * offset
    return np.where(exists, midnight + clock, NO_TIME)
