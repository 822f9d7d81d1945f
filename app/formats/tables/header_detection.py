"""Header detection: where a sheet's times are, and which row is its header."""

import re
from collections.abc import Callable, Sequence
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from app.core.errors import BadInput
from app.formats.batch import DateOrder, Question, ReadOptions, shown
from app.formats.headers import header_key, is_units_row, role_of
from app.formats.limits import EARLIEST
from app.formats.tables.sheet import Block, Sheet
from app.formats.text import factorize
from app.formats.values.date_formats import MASK, date_format
from app.formats.values.date_order import ORDERS
from app.formats.values.numbers import is_blank, is_number, normalise
from app.formats.values.times import Times, read_formatted, read_times
from app.formats.values.units import is_flow_unit

_CLOCK = re.compile(
    r"\d\d?[:h]\d\d(:\d\d([.,]\d+)?)? *([ap]\.?m\.?)? *(z|[a-z]{3,4})?([-+][\d:]+)?", re.IGNORECASE
)
_PACKED_CLOCK = re.compile(r"\d{3,6}").fullmatch  # 130 for half past one
_HALF_DAY = re.compile(r"[ap]\.?m\.?", re.IGNORECASE)
_BARE_DATE = re.compile(r"[^:]*?(?=([ T]0?0:00(:00)?)?$)")
_PERIOD = re.compile(r"(\d\d:\d\d)(?::00)? ?- ?(\d\d:\d\d)$")
_EPOCH = re.compile(r"0{9}|0[.,]?e", re.IGNORECASE)  # in a mask: large enough to be one
# Titles of times that are not those of the readings.
_OTHER_EVENT = re.compile(r"receiv|creat|insert|updat|upload|modif|ingest|export|max|min$|peak")
_YEAR_2100 = 4_102_444_800_000
_OWN_HEADERS = (["meter", "time", "value"], ["meter", "quality", "time", "value"])
_SAMPLE_ROWS, _SAMPLE_CELLS = 300, 30_000
_OWN_SAMPLE_ROWS = 10  # a header in our own words leaves nothing to guess
_TITLE_ROWS = 50  # how far down a time column's title is looked for
_COVER_SHEET_ROWS = 5  # a cover sheet may hold a few dates
# How much a row is like a header.
_Rank = IntEnum("_Rank", "NUMBERS UNITS WORDS TIME_AND_UNITS NAMES_TIME")


class Table(NamedTuple):
    """Where a sheet's readings are."""

    data: Sheet  # without the rows above it
    time_columns: list[int]  # a time, or its parts
    time_format: str | None
    title_rows: list[list[str]]  # all rows above the data
    header: list[str]  # all empty if there is none
    sample: list[list[str]]  # the first rows of data, as columns

    def title(self, place: int) -> str:
        return self.header[place] or f"column {place + 1}"

    def time_cells(self, block: Block, own: int | None = None) -> list[str]:
        """The table's times, or those in a meter's own column."""
        places = self.time_columns if own is None else [own]
        return _joined([block.column(place) for place in places], self.time_format)

    def read_times(self, cells: list[str], order: DateOrder | None) -> Times:
        if self.time_format:
            return read_formatted(cells, self.time_format)
        return read_times(cells, order, serials=True)


def find_table(sheets: list[Sheet], options: ReadOptions) -> Table:
    """The one sheet that holds readings."""
    sheets = [sheet.below(options.skip_rows) for sheet in sheets]
    found = (_own_table(sheet, options) or _detect_table(sheet, options) for sheet in sheets)
    if not (tables := list(filter(None, found))):
        raise _why_no_table([cells for sheet in sheets for _, cells in sheet.rows(1)], options)
    if (count := sum(len(table.sample[0]) > _COVER_SHEET_ROWS for table in tables)) > 1:
        raise BadInput(f"{count} sheets hold readings. Save each as a file of its own.")
    table = max(tables, key=lambda table: len(table.sample[0]))
    _refuse_periods(table.sample[table.time_columns[-1]])
    return table


def places_of(wanted: Sequence[str], header: list[str]) -> list[int] | None:
    """The columns that a user gave by header or by number; None if one is not there."""
    places = {str(place + 1): place for place in range(len(header))}
    places |= {f"column {number}": place for number, place in places.items()}
    places |= {normalise(title): place for place, title in enumerate(header) if title}
    keys = [normalise(title).strip() for title in wanted]
    return [places[key] for key in keys] if places.keys() >= set(keys) else None


def mostly(test: Callable[[str], object], cells: list[str]) -> bool:
    """Whether over half of the cells that hold anything pass a test."""
    filled = [cell for cell in cells if not is_blank(cell)]
    passing = set(filter(test, set(filled)))
    return 2 * sum(cell in passing for cell in filled) > len(filled)


def is_time(cell: str) -> bool:
    return is_date(cell) or _CLOCK.fullmatch(cell) is not None


def is_date(cell: str) -> bool:
    return date_format(normalise(cell).translate(MASK)) is not None and not is_number(cell)


def are_times(cells: list[str], pattern: str | None = None, *, serials: bool = False) -> np.ndarray:
    """Which cells are plausible times, in any order of day and month."""
    distinct, place = factorize(cells)
    if pattern:
        times = np.array([read_formatted(distinct, pattern).time])
    else:
        times = np.array([read_times(distinct, order, serials=serials).time for order in ORDERS])
    return ((times >= EARLIEST) & (times < _YEAR_2100))[:, place].max(axis=0)


def _why_no_table(first_rows: list[list[str]], options: ReadOptions) -> BadInput:
    if not first_rows:
        return BadInput("The body is empty. Send CSV, xlsx or JSON with a time and a value a row.")
    if len(titles := max(first_rows, key=len)) == 1:
        return BadInput(
            "The body is no table: put commas, semicolons, tabs or | between its cells, not spaces."
        )
    if options.time_format or options.time_columns:
        doubt = "No row has a time in those columns and that format, such as %d.%m.%Y %H:%M."
        return Question(doubt, "time_format" if options.time_columns else "time_columns")
    doubt = "The body is no table of readings: no row has a time such as 2026-03-02 13:05."
    return Question(f"{doubt} Which columns hold the times?", "time_columns", titles)


def _own_table(sheet: Sheet, options: ReadOptions) -> Table | None:
    """None unless the header is meter,time,value, in any order."""
    rows = sheet.rows(_OWN_SAMPLE_ROWS)
    if len(rows) > 1 and sorted(header := rows[0][1]) in _OWN_HEADERS and not options.time_columns:
        sample = [[cells[place] for _, cells in rows[1:]] for place in range(len(header))]
        if not ((first := sample[header.index("value")][0]) and is_units_row([first])):
            data, time = sheet.below(rows[0][0]), [header.index("time")]
            return Table(data, time, options.time_format, [header], header, sample)
    return None


def _detect_table(sheet: Sheet, options: ReadOptions) -> Table | None:
    """None if no column holds times or is headed as if it did."""
    rows = sheet.rows(_SAMPLE_ROWS, _SAMPLE_CELLS)
    cells = [row for _, row in rows]
    columns = [list(column) for column in zip(*cells, strict=True)]
    _refuse_times_across(cells)
    if options.time_columns:
        found = _named_times(cells, columns, options)
    else:
        found = _likeliest_times(columns, options.time_format)
    if found:
        places, start = found[0], _first_row(cells, *found)
    elif not options.time_columns and (titled := _time_header(cells)):
        places, start = titled
    else:
        return None
    place = places[0]
    above = _header_row(cells[:start], cells[start] if start < len(cells) else [], place, options)
    # Rows with a number but no time, just above the first time, are data with a bad time.
    while start - 1 > above and _lacks_only_time(cells[start - 1], place):
        start -= 1
    sample = [column[start:] for column in columns]
    header = cells[above] if above >= 0 else [""] * len(columns)
    if not options.time_columns and mostly(_BARE_DATE.match, sample[place]):
        clocks = [p for p, column in enumerate(sample) if mostly(_CLOCK.fullmatch, column)]
        clocks = [p for p in clocks if not _OTHER_EVENT.search(header_key(header[p]))]
        places += sorted(clocks, key=lambda p: (abs(p - place), -p))[:1]
        after = sample[places[-1] + 1 :][:1]
        places += [places[-1] + 1 for cells in after if mostly(_HALF_DAY.fullmatch, cells)]
    data = sheet.below(rows[start - 1][0] if start else 0)
    return Table(data, places, options.time_format, cells[:start], header, sample)


def _refuse_times_across(cells: list[list[str]]) -> None:
    for row, below in pairwise(cells[:_TITLE_ROWS]):
        last = [place for place, cell in enumerate(row) if cell][-2:]
        if len(last) > 1 and all(is_time(row[p]) and is_number(below[p]) for p in last):
            raise BadInput(
                f"The times run across the columns, as {shown(row[last[0]])} does. Transpose the "
                "table, so that each row has one time."
            )


def _refuse_periods(times: list[str]) -> None:
    """In 01:00-02:00 the end would pass for an offset. Unlike one, it moves with the start."""
    periods = {match.groups() for match in map(_PERIOD.search, times) if match}
    starts, ends = {start for start, _ in periods}, {end for _, end in periods}
    if len(periods) == len(starts) == len(ends) > 1 and starts & ends:
        example = shown("-".join(min(periods)))
        raise BadInput(f"The times are periods, such as {example}. Keep only the start or the end.")


def _joined(parts: list[list[str]], pattern: str | None) -> list[str]:
    """The times whose parts are in several columns. A date's second part is its clock or hour."""
    if len(parts) > 1 and not pattern:
        dates = {cell: (_BARE_DATE.match(cell.strip()) or [cell])[0] for cell in set(parts[0])}
        clocks = [f"{cell.strip()}:00" if cell.strip().isdigit() else cell for cell in parts[1]]
        parts = [[dates[cell] for cell in parts[0]], clocks, *parts[2:]]
    return list(map(" ".join, zip(*parts, strict=True))) if len(parts) > 1 else parts[0]


def _named_times(
    cells: list[list[str]], columns: list[list[str]], options: ReadOptions
) -> tuple[list[int], np.ndarray] | None:
    """The columns that the user named, and which rows have a time in them."""
    if len(columns) <= 1:
        return None
    headers = (row for row in cells[:_TITLE_ROWS] if not any(map(is_time, row)))
    matches = (places_of(options.time_columns, row) for row in ([""] * len(columns), *headers))
    if not (places := next(filter(None, matches), None)):
        doubt = f"No row has the header {shown(' and '.join(options.time_columns))}."
        raise Question(f"{doubt} Which columns hold the times?", "time_columns", cells[0])
    if len(places) > 1 and not options.time_format and mostly(_PACKED_CLOCK, columns[places[1]]):
        raise Question("What is the times' format, as in %Y-%m-%d %H%M?", "time_format")
    times = _joined([columns[place] for place in places], options.time_format)
    timed = are_times(times, options.time_format, serials=True)
    return (places, timed) if timed.any() else None


def _likeliest_times(
    columns: list[list[str]], pattern: str | None
) -> tuple[list[int], np.ndarray] | None:
    """The column of the readings' times, and which rows have a time in it.

    Spelled dates beat numbers, which may be flows. Then a clock counts, then times that vary (an
    export may repeat its period in each row), then what the titles say, and then the leftmost.
    """
    found = {}
    for place, cells in enumerate(columns):
        titles = {header_key(cell) for cell in cells[:_TITLE_ROWS] if not cell[:1].isdigit()}
        titled = "time" in map(role_of, titles)
        masks = set(normalise("\n".join(cells)).translate(MASK).split("\n"))
        if pattern or titled or any(date_format(mask) or _EPOCH.search(mask) for mask in masks):
            dates = set(filter(is_date, set(cells)))
            spelled = np.array([cell in dates for cell in cells])
            timed = are_times(cells, pattern, serials=titled)
            if is_spelled := bool(dates) and not pattern and spelled.sum() * 2 >= timed.sum():
                timed |= spelled
            clocked = is_spelled and any(":" in date for date in dates)
            varied = len(set(np.array(cells, object)[timed])) > 1
            is_own = not any(map(_OTHER_EVENT.search, titles))
            in_utc = any(title.startswith("utc") or title.endswith("utc") for title in titles)
            rank = (is_spelled, clocked, varied, is_own, in_utc, "time" in titles, titled)
            found[place] = timed, rank
    if not (most := max((timed.sum() for timed, _ in found.values()), default=0)):
        return None
    place = max((p for p in found if found[p][0].sum() * 2 >= most), key=lambda p: found[p][1])
    return [place], found[place][0]


def _first_row(cells: list[list[str]], places: list[int], timed: np.ndarray) -> int:
    """A title may hold a date too, but not beside a number."""
    rows = np.flatnonzero(timed).tolist()
    others = [place for place in range(len(cells[0])) if place not in places]
    start = next((row for row in rows if any(is_number(cells[row][p]) for p in others)), rows[-1])
    while start and timed[start - 1]:
        start -= 1
    return start


def _time_header(cells: list[list[str]]) -> tuple[list[int], int] | None:
    """The column and the first row under a header such as "time", where no time could be read."""
    for row, titles in enumerate(cells):
        roles = [role_of(title) for title in titles]
        if "time" in roles and sum(map(bool, titles)) > 1 and "year" not in map(header_key, titles):
            place = roles.index("time")
            if len(unread := [below[place] for below in cells[row + 1 :]]) > 1:
                doubt = f"{shown(unread[-1])} is not a time. What is its format, as in %d.%m.%Y %H?"
                raise Question(doubt, "time_format")
            return [place], row + 1
    return None


def _lacks_only_time(row: list[str], place: int) -> bool:
    return not row[place].endswith(":") and any(map(is_number, row[:place] + row[place + 1 :]))


def _header_row(titles: list[list[str]], first: list[str], place: int, options: ReadOptions) -> int:
    """The lowest row that names the time column, or else that is no title or units; else -1."""
    ranks = {}
    for row, cells in enumerate(titles):
        others = list(filter(None, cells[:place] + cells[place + 1 :]))
        if not others or any(map(is_time, cells)):
            continue
        if role_of(cells[place]) == "time" or cells[place] in options.time_columns:
            ranks[row] = (
                _Rank.TIME_AND_UNITS if any(map(is_flow_unit, others)) else _Rank.NAMES_TIME
            )
        elif 2 * sum(map(bool, cells)) < sum(map(bool, first)) or cells[place][:1].isdigit():
            continue
        elif not any(map(is_number, others)):
            ranks[row] = _Rank.UNITS if is_units_row(others) else _Rank.WORDS
        elif len(others) > 1 and all(other.isdigit() or not is_number(other) for other in others):
            ranks[row] = _Rank.NUMBERS  # meters with numbers for names
    return max(ranks, key=lambda row: (ranks[row], row), default=-1)
