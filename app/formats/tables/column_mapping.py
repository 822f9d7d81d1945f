"""Column mapping: which columns hold meters' values, which name them, and which describe them."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from app.core.errors import BadInput
from app.formats.batch import Column, Question, ReadOptions, shown
from app.formats.headers import (
    DESCRIPTIONS,
    SCALES,
    column_as,
    header_key,
    is_direction,
    role_of,
    role_of_flag,
    words_of,
)
from app.formats.limits import MAX_LITERAL, MAX_NAME
from app.formats.tables import titles
from app.formats.tables.header_detection import (
    Table,
    are_times,
    is_date,
    is_time,
    mostly,
    places_of,
)
from app.formats.tables.sheet import Block
from app.formats.values.date_formats import weekdays
from app.formats.values.numbers import is_blank, is_number
from app.formats.values.quality import (
    QUALITY_RULES,
    is_opc_quality,
    is_quality,
    is_state,
    is_yes_or_no,
)
from app.formats.values.timezones import ABBREVIATION, is_timezone
from app.formats.values.units import is_unit

_ON_OFF = ("on", "off", "true", "false", "open", "closed", "running", "stopped", "yes", "no")
_WITH_UNIT = re.compile(r" *([-+]?\d[\d.,' ]*?) *([^\d.,' ].*)")
_NAME_AND_WORD = re.compile(rf"(.{{1,{MAX_NAME}}}?)[ _.:(\[-]+([^\W_]+(?i:[ _]code)?)[)\]]?")
_SPEAKS_OF_QUALITY = re.compile(r"(validity)|quality", re.IGNORECASE)
_DIGITS_OF_A_CLOCK = re.compile(r"\d{1,6}").fullmatch
_HAS_TIME_OF_DAY = re.compile(r":|\d{9}").search  # or is an epoch
_SPARSE, _FULL = 0.5, 0.9  # shares of a column's cells that are filled
_MOST_DISTINCT_TIMES = 0.75  # as a share of the rows, in a long table


class ValueColumn(NamedTuple):
    place: int
    name: str  # empty if the header gives none, or only a word such as "value"
    described_by: Sequence[tuple[str, int]] = ()  # the role and the place of each such column
    time: int | None = None  # a trend export gives each meter a time column of its own
    timezone: str | None = None  # as the titles state them
    unit: str | None = None
    units_in_cells: bool = False

    def cells(self, block: Block) -> tuple[list[str], list[str]]:
        """The numbers, and the units that follow them in their cells, if any do."""
        cells = block.column(self.place)
        if not self.units_in_cells:
            return cells, []
        numbers, units = zip(*map(_number_and_unit, cells), strict=True)
        return list(numbers), list(units)


class ColumnMapping(NamedTuple):
    values: list[ValueColumn]
    name_columns: list[int]  # in a long table
    width: int

    @property
    def time_columns(self) -> set[int | None]:
        return {column.time for column in self.values}

    def name_cells(self, block: Block) -> list[str]:
        """What names each row's meter: nothing, in a wide table."""
        columns = [block.column(place) for place in self.name_columns]
        if len(columns) <= 1:
            return columns[0] if columns else [""] * len(block.lines)
        return [".".join(filter(None, map(str.strip, row))) for row in zip(*columns, strict=True)]

    def account(self, table: Table) -> dict[int, Column]:
        """How each column is read, by its place."""
        roles: dict[int, str] = dict.fromkeys(self.name_columns, "name")
        for column in self.values:
            times = table.time_columns if column.time is None else [column.time]
            roles |= dict.fromkeys(times, "time")
            roles[column.place] = "value"
            roles |= {place: role for role, place in column.described_by}
        return {
            place: column_as(table.title(place), roles.get(place))
            for place, cells in enumerate(table.sample)
            if place in roles or table.header[place] or any(cells)
        }


def map_columns(
    table: Table, options: ReadOptions, known: dict[int, str] | None = None
) -> ColumnMapping:
    """`known` gives the columns of values and their names, where the caller knows them."""
    sample, header = table.sample, table.header
    values = list(known or _chosen(table, options, "columns"))
    names = [] if known else _chosen(table, options, "name_columns")
    has_value = "value" in map(role_of, header)
    roles = {
        place: _role_of_column(table, place, has_value)
        for place in range(len(sample))
        if place not in (*table.time_columns, *values, *names)
    }
    if not known:
        values, names = _values_and_names(table, roles, values, names)
    if not (known or options.columns or options.time_columns):
        _refuse_clock_as_meter(table, values)
    own_names = known.values() if known else titles.meter_names(table, values)
    described = _descriptions(values, roles, header)
    own_times = {} if names else _own_times(table, values, roles)
    shared_timezone = titles.timezone(table, table.time_columns, options)
    columns = []
    for place, name, stated in zip(values, own_names, titles.units(table, values), strict=True):
        [meter] = options.meter_names([options.meter or ("" if names else name)])
        unit = stated if known else titles.checked_unit(table, place, stated, meter, options)
        time = own_times.get(place)
        timezone = shared_timezone if time is None else titles.timezone(table, [time], options)
        in_cells = any(_number_and_unit(cell)[1] for cell in set(sample[place]))
        columns.append(ValueColumn(place, name, described[place], time, timezone, unit, in_cells))
    used = [p for p, cells in enumerate(sample) if header[p] or _share_filled(cells) > _SPARSE]
    return ColumnMapping(columns, names, max(*used, *values, *table.time_columns) + 1)


def _refuse_clock_as_meter(table: Table, values: list[int]) -> None:
    """Beside dates alone, 130 under a word such as "time" may be half past one."""
    if any(map(_HAS_TIME_OF_DAY, table.sample[table.time_columns[-1]])):
        return
    for place in values:
        if role_of(table.header[place]) == "time" and mostly(
            _DIGITS_OF_A_CLOCK, table.sample[place]
        ):
            choices = list(map(table.title, [*table.time_columns, place]))
            doubt = f"The column {shown(table.title(place))} may hold times of day."
            raise Question(f"{doubt} Which columns hold the times?", "time_columns", choices)


def _own_times(table: Table, values: list[int], others: Iterable[int]) -> dict[int, int]:
    """The times on the left of each value column, where times stand between those columns."""
    main = table.time_columns[0]
    start = -1 if values[0] < main < values[-1] else values[0]
    dates = [p for p in others if start < p < values[-1] and mostly(is_date, table.sample[p])]
    nearest = {v: max((p for p in (main, *dates) if p < v), default=main) for v in values}
    return {value: time for value, time in nearest.items() if time != main}


def _chosen(table: Table, options: ReadOptions, option: str) -> list[int]:
    wanted = list(dict.fromkeys(getattr(options, option)))
    if (places := places_of(wanted, table.header) if wanted else []) is None:
        absent = next(title for title in wanted if not places_of([title], table.header))
        choices = list(map(table.title, range(len(table.header))))
        raise Question(f"The file has no column {shown(absent)}.", option, choices)
    return sorted(set(places)) if option == "columns" else places


def _values_and_names(
    table: Table, roles: dict[int, str], values: list[int], names: list[int]
) -> tuple[list[int], list[int]]:
    """Those that the user chose, and otherwise those that the roles suggest."""

    def having(*wanted: str) -> list[int]:
        return [place for place, role in roles.items() if role in wanted]

    sample, keys = table.sample, list(map(header_key, table.header))
    times = list(zip(*(sample[place] for place in table.time_columns), strict=True))
    repeats = len(set(times)) <= _MOST_DISTINCT_TIMES * len(times)
    # Whole numbers under "meter" name meters, unless they run like a meter's own register.
    ids = [
        place
        for place in having("id")
        if (values or having("value", "number"))
        and (having("value") or repeats or len(set(sample[place])) * 2 <= len(sample[place]) + 1)
    ]
    numbers = [place for place in having("value", "number", "id") if place not in ids]
    if not (found := values or numbers or having("text")[-1:]):
        raise BadInput("No column beside the times holds numbers. Put a value in each row.")
    if not names:
        # Remarks stand after the values; names stand before them, or come with repeated times.
        guessed = [p for p in having("text") if p < found[0] or (repeats and p not in found)]
        names = sorted(having("meter") + ids) or guessed
        # A site and a tag name a meter together. "meter" needs no help, and "id" may number rows.
        own = [place for place in names if keys[place] in ("meter", "meterid")]
        names = (own[:1] or [p for p in names if keys[p] != "id"] or names) + having("parameter")
    return values or (having("value") if names and len(having("value")) == 1 else found), names


def _descriptions(
    values: list[int], roles: dict[int, str], header: list[str]
) -> dict[int, list[tuple[str, int]]]:
    """The columns that give each value column's time zone, unit or quality."""
    described: dict[int, list[tuple[str, int]]] = {value: [] for value in values}
    # A column that the user left out still owns the quality beside it.
    numbers = sorted(values + [p for p, role in roles.items() if role in ("value", "number")])
    is_long = [role_of(header[value]) for value in values] == ["value"]
    for role in DESCRIPTIONS:
        places = [place for place in roles if roles[place] == role]
        for place in places:
            before, after = [p for p in numbers if p < place], [p for p in numbers if p > place]
            beside = after[:1] if places[0] < numbers[0] else before[-1:]
            at_edge = role_of(header[place]) and not (before and after)
            if (owner := _owner(header[place], header)) is not None:
                beside = [owner]
            elif is_long or (len(places) == 1 and (at_edge or role == "timezone")):
                beside = values
            for value in described.keys() & beside:
                described[value].append((role, place))
    return described


def _role_of_column(table: Table, place: int, has_value: bool) -> str:
    """One of DESCRIPTIONS, or:

    value      numbers under a word such as "value"
    number     other numbers
    meter      names under a word such as "tag"
    id         numbers for names, under such a word
    parameter  what a meter measures, which ends its name
    text       other text in every row, perhaps names
    ignored    nothing that is kept

    `has_value` tells whether some column is headed by a word such as "value".
    """
    title, cells = table.header[place], table.sample[place]
    role = role_of(title)
    if _owner(title, table.header) is not None:
        role = role_of(_NAME_AND_WORD.sub(r"\2", title))
    # Among other meters, "Scale" may weigh chlorine.
    if role == "value" or (role in SCALES and (has_value or header_key(title) != "scale")):
        return role
    if header_key(title) != "meter" and mostly(is_timezone, cells):
        return "timezone"
    bare = str if role == "meter" else lambda cell: _number_and_unit(cell)[0]  # 12M is a name
    numbers = {cell for cell in set(cells) if is_number(bare(cell))}
    # Among several meters, "Pump 2 fault" is one of them and says nothing of the others.
    may_be_flag = has_value or (not numbers and len(words_of(title)) == 1)
    if not role and may_be_flag and mostly(is_yes_or_no, cells):
        role = role_of_flag(title)
    if (has_value or not numbers) and header_key(title) in ("q", "qc", "qual"):  # or else a flow
        role = "quality"
    are_codes = all(re.fullmatch(r"-?\d+([.,]0*)?", cell) for cell in numbers)
    if role == "timezone" or (role in QUALITY_RULES and are_codes):
        return role
    if numbers and mostly(lambda cell: cell in numbers or _is_state(cell), cells):
        return _role_of_numbers(title, cells, table.header, has_value)
    if role:
        return role if role in ("meter", "parameter", *DESCRIPTIONS) else "ignored"
    return "number" if title and numbers else _role_of_text(title, cells, has_value)


def _role_of_text(title: str, cells: list[str], has_value: bool) -> str:
    if spoken := _SPEAKS_OF_QUALITY.search(title):
        return "validity" if spoken[1] else "quality"
    has_no_reading = title and all(is_blank(cell) or _is_state(cell) for cell in cells)
    if has_no_reading and not (has_value and mostly(is_opc_quality, cells)):
        return "number"  # a meter that starts late, or is out of order
    if mostly(is_direction, cells):
        return "scale"
    if mostly(lambda cell: cell.lower() in _ON_OFF, cells):
        return "ignored"
    if mostly(lambda cell: is_quality(cell) or _is_state(cell), cells):
        return "quality"
    if mostly(lambda cell: is_unit(cell) and not re.fullmatch("[A-Z]{1,2}|in", cell), cells):
        return "unit"
    if all(re.fullmatch(f"Z|{ABBREVIATION}", cell) for cell in cells) and cells:
        raise Question(
            f"The column {shown(title or cells[0])} may hold time zones or names. Head it "
            "'timezone' if it holds time zones. Does it name the meters?",
            "name_columns",
            [title] if title else [],
        )
    if mostly(lambda cell: is_time(cell) or header_key(cell) in weekdays(), cells):
        return "ignored"
    return "text" if _share_filled(cells) > _FULL else "ignored"


def _role_of_numbers(title: str, cells: list[str], header: list[str], has_value: bool) -> str:
    role = role_of(title)
    if role == "time" and are_times(cells).all():
        return "ignored"
    may_be_index = role == "ignored" or header_key(title) in ("", "id")
    if any(header) and may_be_index and _is_row_index(cells):
        return "ignored"
    if any(header) and not title and _share_filled(cells) <= _SPARSE:
        return "ignored"
    whole = all(cell.isdigit() or not is_number(cell) for cell in cells)
    # Even 1.10 is a name, if the values are elsewhere.
    return "id" if role == "meter" and (whole or has_value) else "number"


def _share_filled(cells: list[str]) -> float:
    return sum(not is_blank(cell) for cell in cells) / max(len(cells), 1)


def _owner(title: str, header: list[str]) -> int | None:
    """The column that a title such as "North quality" or "flow_unit" speaks of."""
    match = _NAME_AND_WORD.fullmatch(title)
    if not match or role_of(match[2]) not in ("unit", *SCALES, *QUALITY_RULES):
        return None
    places = _places_by_title(tuple(header))
    owners = (match[1], *(f"{match[1]}{mark}value" for mark in " _."))
    found = (places[key] for owner in owners if (key := _bare(owner)) in places)
    return next((place for place in found if header[place] != title), None)


@lru_cache(maxsize=4)
def _places_by_title(header: tuple[str, ...]) -> dict[str, int]:
    return {_bare(title): place for place, title in reversed(list(enumerate(header)))}


def _bare(title: str) -> str:
    return re.sub(r" *[(\[].*[)\]]$", "", title[:MAX_NAME]).casefold()


def _is_state(cell: str) -> bool:
    return is_state(cell[:MAX_NAME]) or cell.lower().lstrip("+-") in ("nan", "inf")


def _number_and_unit(cell: str) -> tuple[str, str]:
    match = _WITH_UNIT.fullmatch(cell) if len(cell) <= MAX_LITERAL else None
    return (match[1], match[2]) if match and is_unit(match[2]) else (cell, "")


def _is_row_index(cells: list[str]) -> bool:
    """Whether the cells number their rows."""
    if not all(re.fullmatch("[0-9]{1,18}", cell) for cell in cells):
        return False
    return all(int(cell) == int(cells[0]) + place for place, cell in enumerate(cells))
