"""Header detection: where a sheet's times are, which row is its header, and what its words mean."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from app.core.errors import BadInput
from app.formats.batch import DateOrder
from app.formats.limits import EARLIEST, MAX_LITERAL, MAX_NAME
from app.formats.tables.sheet import Block, Sheet
from app.formats.text import factorize
from app.formats.values.date_formats import MASK, ZONE, date_format
from app.formats.values.date_order import ORDERS
from app.formats.values.numbers import is_blank, is_number, normalise
from app.formats.values.times import NO_TIME, Times, read_times

# Header words that settle a column's role. A column with none of them is judged by its cells.
_WORDS = {
    "time": "time times timestamp timestring timems datetime date day ts epoch unixtime hour "
    "eventtime localtime starttime endtime start end datum zeit uhrzeit zeitpunkt zeitstempel "
    "tijd tijdstip datumtijd tid tidpunkt tidspunkt dato heure horodatage horodate dateheure "
    "fecha hora fechahora data ora dataora datahora tempo czas aika дата время 时间 日期 日時 時刻",
    "meter": "meter meterid metername tag tagname tagid varname variable name id sensor sensorid "
    "point pointname item itemid signal channel series station site zone dma device deviceid "
    "zahler messstelle meetpunt naam navn maler compteur capteur nom contador medidor nombre "
    "contatore nome тег 测点 名称",
    "value": "value values varvalue val reading realvalue wert messwert waarde verdi varde vaerdi "
    "valeur valor valore wartosc arvo значение 值 数值 値",
    "quality": "quality qualitycode opcquality status statuscode flag flags marker merking "
    "qualitat kwaliteit kvalitet qualite calidad qualita qualidade jakosc качество 质量",
    "validity": "validity valid",
    "questionable": "questionable",
    "ignored": "unit units uom einheit eenheid enhet unite unidad unita comment comments note "
    "remark remarks description bemerkung kommentar opmerking commentaire comentario weekday "
    "notes annotated substituted index row no nr 单位 备注",
}
_ROLES = {word: role for role, words in _WORDS.items() for word in words.split()}
_UNIT = re.compile(
    r"[\[(]?((m3|l|ml|gal|ft3|km|m|mm)/(s|sec|min|h|hr|u|t|d|day)|m3|m3h|lps|gpm|mgd|mld|cfs|bar|"
    r"kpa|psi|m|mm|cm|ft|l|%|°[cf]|-)[\])]?|\[.*\]|\(.*\)|units?:?"
)
_CLOCK = re.compile(r"\d\d?[:h]\d\d(:\d\d([.,]\d+)?)? *([ap]\.?m\.?)?(z|[-+][\d:]+)?", re.I)
_BARE_DATE = re.compile(r"[^:]*?(?=([ T]0?0:00(:00)?)?$)")
_OFFSET = re.compile(ZONE, re.IGNORECASE)
_HEADER_OFFSET = re.compile(r"(?<![a-z])(utc|gmt)( ?[-+]\d\d?(:?\d\d)?)?(?![a-z])", re.IGNORECASE)
_EPOCH = re.compile(r"0{9}|0[.,]?e", re.IGNORECASE)  # in a mask: large enough to be one
_YEAR_2100 = 4_102_444_800_000
_OWN_HEADERS = (["meter", "time", "value"], ["meter", "quality", "time", "value"])
_SAMPLE_ROWS, _SAMPLE_CELLS = 300, 30_000
_OWN_SAMPLE_ROWS = 10  # a header in our own words leaves nothing to guess
_TITLE_ROWS = 50  # how far down a time column's title is looked for
_COVER_SHEET_ROWS = 5  # a cover sheet may hold a few dates
_Rank = IntEnum("_Rank", "NUMBERS UNITS WORDS NAMES_TIME")  # how much a row is like a header


class Table(NamedTuple):
    """A sheet, and where its readings are."""

    sheet: Sheet
    time_columns: list[int]  # a date, and perhaps its clock and its offset
    first_line: int
    title_rows: list[list[str]]  # all rows above the data
    header: list[str]  # empty if there is none
    sample: list[list[str]]  # the first rows of data, as columns

    def blocks(self) -> Iterator[Block]:
        """The rows of data."""
        for block in self.sheet.blocks():
            if skip := int(np.searchsorted(block.lines, self.first_line)):
                block = Block(block.lines[skip:], [column[skip:] for column in block.columns])
            if len(block.lines):
                yield block

    def time_cells(self, block: Block, own: int | None = None) -> list[str]:
        """The table's times, or those in a meter's own column."""
        if own is not None:
            return block.column(own)
        first, *others = (block.column(place) for place in self.time_columns)
        if not others:
            return first
        if _CLOCK.fullmatch(next(filter(None, self.sample[self.time_columns[1]]))):
            dates = {cell: (_BARE_DATE.match(cell.strip()) or [cell])[0] for cell in set(first)}
            first = [dates[cell] for cell in first]
        return list(map(" ".join, zip(first, *others, strict=True)))

    def read_times(self, cells: list[str], order: DateOrder | None) -> Times:
        """Local times take the offset that a header such as "Time (UTC+1)" gives."""
        time, local = read_times(cells, order, serials=True)
        titles = " ".join(self.header[place] for place in self.time_columns if self.header)
        if match := _HEADER_OFFSET.search(titles):
            shift = read_times([f"1970-01-01 00:00 {match[0]}"], None).time[0]
            if shift != NO_TIME:
                time[local & (time != NO_TIME)] += shift
                local[:] = False
        return Times(time, local)


def find_table(sheets: list[Sheet]) -> Table:
    """The one sheet that holds readings."""
    tables = [table for sheet in sheets if (table := _own_table(sheet) or _detect_table(sheet))]
    if not tables:
        fault = "no table of readings: no row has a time such as 2026-03-02 13:05"
        raise BadInput(
            f"The body is {fault if any(sheet.rows(1) for sheet in sheets) else 'empty'}. "
            "Send CSV, xlsx or JSON with a time and a value in each row."
        )
    if (count := sum(len(table.sample[0]) > _COVER_SHEET_ROWS for table in tables)) > 1:
        raise BadInput(f"{count} sheets hold readings. Save each as a file of its own.")
    return max(tables, key=lambda table: len(table.sample[0]))


def header_key(header: str) -> str:
    """A header without its case, accents, punctuation, and unit in brackets."""
    text = unicodedata.normalize("NFKD", header[:MAX_NAME]).casefold()
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", text)


def role_of(header: str) -> str | None:
    return _ROLES.get(header_key(header).removesuffix("utc"))


def is_unit(cell: str) -> bool:
    return _UNIT.fullmatch(unicodedata.normalize("NFKC", cell[:MAX_LITERAL]).casefold()) is not None


def mostly(test: Callable[[str], object], cells: list[str]) -> bool:
    """Whether over half of the cells that hold anything pass a test."""
    filled = [cell for cell in cells if not is_blank(cell)]
    passing = set(filter(test, set(filled)))
    return 2 * sum(cell in passing for cell in filled) > len(filled)


def is_time(cell: str) -> bool:
    return is_date(cell) or _CLOCK.fullmatch(cell) is not None


def is_date(cell: str) -> bool:
    return date_format(normalise(cell).translate(MASK)) is not None and not is_number(cell)


def _own_table(sheet: Sheet) -> Table | None:
    """None unless the header is meter,time,value, in any order."""
    rows = sheet.rows(_OWN_SAMPLE_ROWS)
    if len(rows) > 1 and sorted(header := rows[0][1]) in _OWN_HEADERS:
        sample = [[cells[place] for _, cells in rows[1:]] for place in range(len(header))]
        if not is_unit(sample[header.index("value")][0]):
            return Table(sheet, [header.index("time")], rows[1][0], [header], header, sample)
    return None


def _detect_table(sheet: Sheet) -> Table | None:
    """None if no column holds times or is headed as if it did."""
    rows = sheet.rows(_SAMPLE_ROWS, _SAMPLE_CELLS)
    cells = [row for _, row in rows]
    columns = [list(column) for column in zip(*cells, strict=True)]
    if not (found := _first_time(cells, columns) or _time_header(cells)):
        return None
    start, place = found
    first = cells[start] if start < len(cells) else []
    above = _header_row(cells[:start], first, place)
    # Rows with a number but no time, just above the first time, are data with a bad time.
    while start - 1 > (-1 if above is None else above) and _lacks_only_time(
        cells[start - 1], place
    ):
        start -= 1
    sample = [column[start:] for column in columns]
    first_line = rows[start][0] if start < len(rows) else rows[-1][0] + 1
    header = [] if above is None else cells[above]
    time_columns = _time_columns(sample, place, header)
    return Table(sheet, time_columns, first_line, cells[:start], header, sample)


def _is_offset(cell: str, title: str) -> bool:
    if cell.lower() == "west" and (cell != "WEST" or role_of(title) == "meter"):
        return False  # a part of town, not Western European Summer Time
    return _OFFSET.fullmatch(cell.translate(MASK)) is not None and not is_number(cell)


def _lacks_only_time(row: list[str], place: int) -> bool:
    return not row[place].endswith(":") and any(map(is_number, row[:place] + row[place + 1 :]))


def _first_time(cells: list[list[str]], columns: list[list[str]]) -> tuple[int, int] | None:
    """The row and the column of the first reading's time."""
    found = {place: times for place, cells in enumerate(columns) if (times := _times_in(cells))}
    if not found:
        return None
    most = max(timed.sum() for _, timed in found.values())
    place = max((p for p in found if found[p][1].sum() * 2 >= most), key=lambda p: found[p][0])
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
        if "time" in roles and sum(map(bool, titles)) > 1 and "year" not in map(header_key, titles):
            return row + 1, roles.index("time")
    return None


def _times_in(cells: list[str]) -> tuple[tuple[bool, ...], np.ndarray] | None:
    """A column's rank, and which cells are times; None if none is.

    Spelled dates beat numbers, which may be flows. Then a clock counts, and then a title.
    """
    titled = any(role_of(cell) == "time" for cell in cells[:_TITLE_ROWS] if not cell[:1].isdigit())
    timed = np.zeros(len(cells), bool)
    masks = set(normalise("\n".join(cells)).translate(MASK).split("\n"))
    dates = list(filter(None, map(date_format, masks)))
    if not (titled or dates or any(map(_EPOCH.search, masks))):
        return None
    distinct, place = factorize(cells)
    for order in ORDERS if any(date.needs_order for date in dates) else [None]:
        times = read_times(distinct, order, serials=titled).time[place]
        timed |= (times >= EARLIEST) & (times < _YEAR_2100)
    spelled = np.array([is_date(cell) for cell in distinct])[place]
    if spelled.any() and spelled.sum() * 2 >= timed.sum():
        clocked = any(":" in cells[row] for row in np.flatnonzero(spelled))
        return (True, clocked, titled), spelled | timed
    return ((False, False, titled), timed) if timed.any() else None


def _time_columns(sample: list[list[str]], place: int, header: list[str]) -> list[int]:
    places = [place]
    if mostly(_BARE_DATE.match, sample[place]):
        clocks = [p for p, cells in enumerate(sample) if mostly(_CLOCK.fullmatch, cells)]
        places += sorted(clocks, key=lambda p: (abs(p - place), -p))[:1]
    if (after := places[-1] + 1) < len(sample):
        title = header[after] if header else ""
        if mostly(lambda cell: _is_offset(cell, title), sample[after]):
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
            ranks[row] = _Rank.NAMES_TIME
        elif 2 * sum(map(bool, cells)) < sum(map(bool, first)) or cells[place][:1].isdigit():
            continue
        elif not any(map(is_number, others)):
            ranks[row] = _Rank.UNITS if all(map(is_unit, others)) else _Rank.WORDS
        elif len(others) > 1 and all(other.isdigit() or not is_number(other) for other in others):
            ranks[row] = _Rank.NUMBERS  # meters with numbers for names
    return max(ranks, key=lambda row: (ranks[row], row), default=None)
