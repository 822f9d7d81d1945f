"""The spreadsheet of zones and meters, as rows of plain values."""

import re
from collections.abc import Collection
from datetime import date
from itertools import compress
from typing import BinaryIO, NamedTuple

from app.core.errors import BadInput, TooLarge
from app.core.names import normal_name
from app.core.time import DAY, date_of
from app.formats.batch import DateOrder, shown
from app.formats.exports.writers import FORMULA_STARTS
from app.formats.limits import MAX_ZONE_ROWS
from app.formats.tables.file_types import open_sheets
from app.formats.tables.sheet import Row, Sheet
from app.formats.values.date_order import YEAR_LAST
from app.formats.values.numbers import DecimalMarkDetector, number_candidates
from app.formats.values.times import read_times

TERM_COLUMNS = ("coefficient", "from", "until")
METER_COLUMNS = ("meter_unit", "kind", "stamp")
ZONE_COLUMNS = (
    *("timezone", "unit", "country", "subdivision", "groups", "latitude", "longitude"),
    *("connections", "mains_km", "night_use", "hour_day_factor", "water_cost"),
    *("method", "sensitivity"),
)
COLUMNS = ("zone", "meter", *TERM_COLUMNS, *METER_COLUMNS, *ZONE_COLUMNS)

_NUMBERS = {
    *("coefficient", "latitude", "longitude", "connections", "mains_km", "night_use"),
    *("hour_day_factor", "water_cost", "sensitivity"),
}
_DATES = {"from", "until"}
_KEYWORDS = {"kind", "stamp", "method"}

Value = str | float | date | None


class ZoneRow(NamedTuple):
    line: int
    cells: dict[str, Value]  # of the columns that the file has. An empty cell is None


def read_zone_table(source: BinaryIO, encoding: str = "utf-8") -> tuple[list[ZoneRow], list[str]]:
    """The rows under the header, and the headings of the columns that mean nothing here."""
    sheet, header, body = _find_table(open_sheets(source, encoding))
    names = [_column_name(heading) for heading in header]
    if twice := next((name for name in COLUMNS if names.count(name) > 1), None):
        raise BadInput(f"Two columns are named {twice!r}. Keep one of them.")
    places = {name: place for place, name in enumerate(names) if name}
    ignored = [
        heading or f"column {place + 1}"
        for place, heading in enumerate(header)
        if not names[place] and (heading or any(cells[place] for _, cells in body))
    ]

    def cells_of(columns: set[str]) -> list[str]:
        return [cells[places[name]] for name in columns & places.keys() for _, cells in body]

    marks = DecimalMarkDetector()
    marks.feed(cells_of(_NUMBERS))
    mark, dates = marks.decide("," if sheet.separator == ";" else "."), _dates(cells_of(_DATES))

    def value(line: int, name: str, cell: str) -> Value:
        if not (text := normal_name(cell)):
            return None
        if name in _NUMBERS:
            found = number_candidates(text)
            numbers = {found[one] for one in mark if one in found}
            if len(numbers) != 1:
                raise BadInput(f"Line {line}: {name} is {shown(text)}, which is no clear number.")
            return numbers.pop()
        if name in _DATES:
            if cell not in dates:
                raise BadInput(f"Line {line}: {name} is {shown(text)}. Write it like 2026-03-15.")
            return dates[cell]
        if text.startswith("'") and text[1:].startswith(FORMULA_STARTS):  # as an export guards it
            return text[1:]
        return text.lower() if name in _KEYWORDS else text

    rows = [
        ZoneRow(line, {name: value(line, name, cells[place]) for name, place in places.items()})
        for line, cells in body
        if cells != header and any(cells[place] for place in places.values())
    ]
    if not rows:
        raise BadInput("The table has no rows under its header. Add one for each zone and meter.")
    return rows, ignored


def _find_table(sheets: list[Sheet]) -> tuple[Sheet, list[str], list[Row]]:
    """The one sheet that has a header, the header, and the rows under it."""
    found = []
    for sheet in sheets:
        rows = sheet.rows(MAX_ZONE_ROWS + 1, cells=MAX_ZONE_ROWS * 2 * len(COLUMNS))
        if (at := next((at for at, row in enumerate(rows) if _is_header(row[1])), None)) is None:
            continue
        if len(rows) > MAX_ZONE_ROWS or len(rows[at][1]) > 2 * len(COLUMNS):
            raise TooLarge(
                f"A table of zones may have {MAX_ZONE_ROWS:,} rows and {2 * len(COLUMNS)} columns."
            )
        found.append((sheet, rows[at][1], rows[at + 1 :]))
    if not found:
        raise BadInput(
            "No row is a header of zones. It needs a column named zone, and any of "
            f"{', '.join(COLUMNS[1:])}."
        )
    if len(found) > 1:
        raise BadInput("Several sheets hold a table of zones. Keep one, or hide the others.")
    return found[0]


def _is_header(cells: list[str]) -> bool:
    names = set(map(_column_name, cells)) - {None}
    return "zone" in names and len(names) > 1


_BY_LETTERS = {name.replace("_", ""): name for name in COLUMNS} | {"group": "groups"}


def _column_name(heading: str) -> str | None:
    """`Time zone` is timezone, and `Mains (km)` is mains_km."""
    return _BY_LETTERS.get(re.sub(r"[\W_]", "", heading.lower()))


def _dates(cells: Collection[str]) -> dict[str, date]:
    """Those cells that are dates. Day and month keep one order throughout the file."""
    readings = [_days(sorted(set(cells)), order) for order in YEAR_LAST]
    fewer, more = sorted(readings, key=len)
    if len(fewer) == len(more) and fewer != more:
        cell = min(cell for cell in more if fewer.get(cell) != more[cell])
        raise BadInput(
            f"The file does not tell whether {shown(cell)} has the day or the month first. "
            "Write dates like 2026-03-15."
        )
    return more


def _days(cells: list[str], order: DateOrder) -> dict[str, date]:
    times = read_times(cells, order)
    is_day = times.local & (times.time % DAY == 0)
    days = (times.time[is_day] // DAY).tolist()
    return dict(zip(compress(cells, is_day), map(date_of, days), strict=True))
