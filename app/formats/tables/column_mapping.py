"""Column mapping: which columns hold meters' values, which name them, and which their quality."""

import re
from typing import NamedTuple

from app.core.errors import BadInput
from app.formats.batch import shown
from app.formats.limits import MAX_LITERAL, MAX_NAME
from app.formats.tables.header_detection import (
    Table,
    header_key,
    is_date,
    is_time,
    is_unit,
    mostly,
    role_of,
)
from app.formats.tables.sheet import Block
from app.formats.values.date_formats import weekdays
from app.formats.values.numbers import is_blank, is_number
from app.formats.values.quality import QUALITY_RULES, is_quality, is_state

_ON_OFF = ("on", "off", "true", "false", "open", "closed", "running", "stopped", "yes", "no")
_WITH_UNIT = re.compile(r"[-+]?[\d.,]+ *(.+)")
_NAME_AND_WORD = re.compile(rf"(.{{1,{MAX_NAME}}}?)[ _.:(\[-]+([^\W_]+)[)\]]?")
_SPARSE, _FULL = 0.5, 0.9  # shares of a column's cells that are filled
_MOST_DISTINCT_TIMES = 0.75  # as a share of the rows, in a long table
_FEW_ROWS = 8  # too few to show that dates repeat
_ROWS_A_DATE = 3  # more than this, and the rows lack their time of day


class ValueColumn(NamedTuple):
    place: int
    name: str  # empty if the header gives none, or only a word such as "value"
    quality: int | None = None
    quality_role: str = "quality"
    time: int | None = None  # a trend export gives each meter a time column of its own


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


def map_columns(table: Table) -> ColumnMapping:
    sample = table.sample
    header = table.header or [""] * len(sample)
    roles = {
        place: _role_of_column(header[place], cells, table.header)
        for place, cells in enumerate(sample)
        if place not in table.time_columns
    }
    times = list(zip(*(sample[place] for place in table.time_columns), strict=True))
    repeats = len(set(times)) <= _MOST_DISTINCT_TIMES * len(times)
    values, names = _values_and_names(roles, header, sample, repeats=repeats)
    if not values:
        raise BadInput("No column beside the times holds numbers. Put a value in each row.")
    dated = not any(":" in cell or is_number(cell) for time in times for cell in time)
    several_a_day = len(times) > max(_FEW_ROWS, _ROWS_A_DATE * len(set(times)))
    if dated and several_a_day and not names:
        raise BadInput("The times repeat. Give each row a time of day, such as 2026-03-02 13:05.")

    qualities = _quality_columns(values, roles, header)
    dates = [p for p in roles if values[0] < p < values[-1] and mostly(is_date, sample[p])]
    columns = []
    for place, name in zip(values, _meter_names(table, values), strict=True):
        quality, time = qualities.get(place), max((p for p in dates if p < place), default=None)
        role = "quality" if quality is None else roles[quality]
        columns.append(ValueColumn(place, name, quality, role, None if names else time))
    used = [p for p, cells in enumerate(sample) if header[p] or _share_filled(cells) > _SPARSE]
    return ColumnMapping(columns, names, max(*used, *values, *table.time_columns) + 1)


def _values_and_names(
    roles: dict[int, str], header: list[str], sample: list[list[str]], *, repeats: bool
) -> tuple[list[int], list[int]]:
    def having(*wanted: str) -> list[int]:
        return [place for place, role in roles.items() if role in wanted]

    # Whole numbers under "meter" name meters, unless they run like a meter's own register.
    ids = [
        place
        for place in having("id")
        if having("value", "number")
        and (having("value") or repeats or len(set(sample[place])) * 2 <= len(sample[place]) + 1)
    ]
    values = [place for place in having("value", "number", "id") if place not in ids]
    if not (values := values or having("text")[-1:]):
        return [], []
    # Remarks stand after the values; names stand before them, or come with repeated times.
    guessed = [p for p in having("text") if p < values[0] or (repeats and p not in values)]
    names = sorted(having("meter") + ids) or guessed
    if names and len(having("value")) == 1:
        values = having("value")
    # A site and a tag name a meter together. "meter" needs no help, and "id" may number the rows.
    own = [place for place in names if header_key(header[place]) in ("meter", "meterid")]
    not_ids = [place for place in names if header_key(header[place]) != "id"]
    return values, own[:1] or not_ids or names


def _quality_columns(values: list[int], roles: dict[int, str], header: list[str]) -> dict[int, int]:
    """Each value column's quality column."""
    if not (qualities := [place for place, role in roles.items() if role in QUALITY_RULES]):
        return {}
    if len(qualities) == 1 and role_of(header[qualities[0]]) and qualities[0] > values[-1]:
        return dict.fromkeys(values, qualities[0])
    side = 1 if qualities[0] < values[0] else -1
    pairs = {}
    for place in reversed(qualities):
        beside = [value for value in values if (value - place) * side > 0]
        owner = _quality_owner(header[place], header)
        if owner is not None or beside:
            pairs[owner if owner is not None else beside[0 if side > 0 else -1]] = place
    return pairs


def _meter_names(table: Table, values: list[int]) -> list[str]:
    own = [table.header[place] if table.header else "" for place in values]
    if len(values) == 1:
        return ["" if role_of(own[0]) == "value" else own[0]]
    if _distinct(own):
        return own
    # Under "Value, Value" the names are in a title row, often over each value's marker column.
    starts = [max(table.time_columns) + 1, *(place + 1 for place in values[:-1])]
    spans = [slice(min(start, end), end + 1) for start, end in zip(starts, values, strict=True)]
    for cells in table.title_rows:
        above = [next(filter(None, reversed(cells[span])), "") for span in spans]
        if any(map(is_unit, above)):
            continue
        if len(set(own)) == 1 and _distinct(above):
            return above
        for place in range(1, len(above)):
            above[place] = above[place] or above[place - 1]  # a merged cell
        joined = [f"{top}.{name}" for top, name in zip(above, own, strict=True)]
        if all(above) and all(own) and _distinct(joined):
            return joined
    if "" in own:
        raise BadInput(
            f"Column {values[own.index('')] + 1} holds numbers and has no name. Give the file a "
            "header row that names each meter."
        )
    twice = next(name for name in own if own.count(name) > 1)
    raise BadInput(f"Two columns are named {shown(twice)}. Give each meter its own name.")


def _distinct(names: list[str]) -> bool:
    return all(names) and len(set(names)) == len(names)


def _role_of_column(title: str, cells: list[str], header: list[str]) -> str:
    """A key of QUALITY_RULES, or:

    value    numbers under a word such as "value"
    number   other numbers
    meter    names under a word such as "tag"
    id       numbers for names, under such a word
    text     other text in every row, perhaps names
    ignored  nothing that is kept
    """
    role, filled = role_of(title), _share_filled(cells)
    if role in (*QUALITY_RULES, "value"):
        return role
    if _quality_owner(title, header) is not None:
        return "quality"
    if mostly(_is_value, cells) and (any(map(is_number, cells)) or (title and not role)):
        return _role_of_numbers(title, cells, header)
    if role:
        return "meter" if role == "meter" else "ignored"
    if not filled:
        return "number" if title else "ignored"
    if mostly(lambda cell: cell.lower() in _ON_OFF, cells):
        return "ignored"
    if mostly(is_quality, cells):
        return "quality"
    if mostly(lambda cell: is_time(cell) or is_unit(cell) or header_key(cell) in weekdays(), cells):
        return "ignored"
    if title and (any(map(is_number, cells)) or mostly(_has_unit, cells)):
        return "number"  # its text is then rejected by row, not passed over
    return "text" if filled > _FULL else "ignored"


def _share_filled(cells: list[str]) -> float:
    return sum(not is_blank(cell) for cell in cells) / max(len(cells), 1)


def _quality_owner(title: str, header: list[str]) -> int | None:
    """The column that a title such as "North quality" speaks of."""
    match = _NAME_AND_WORD.fullmatch(title)
    if not match or role_of(match[2]) not in QUALITY_RULES:
        return None
    owners = (match[1], *(f"{match[1]}{mark}value" for mark in " _."))
    wanted = {owner.casefold() for owner in owners}
    return next((place for place, other in enumerate(header) if other.casefold() in wanted), None)


def _role_of_numbers(title: str, cells: list[str], header: list[str]) -> str:
    role = role_of(title)
    if role == "time" and header_key(title) != "data":  # Italian for date, but English for values
        return "ignored"
    may_be_index = not title or role == "ignored" or header_key(title) == "id"
    if header and may_be_index and _is_row_index(cells):
        return "ignored"
    if header and not title and _share_filled(cells) <= _SPARSE:
        return "ignored"
    whole = all(cell.isdigit() or not is_number(cell) for cell in cells)
    # Even 1.10 is a name, if the values are elsewhere.
    return "id" if role == "meter" and (whole or "value" in map(role_of, header)) else "number"


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_state(cell) or cell.lower().lstrip("+-") in ("nan", "inf")


def _has_unit(cell: str) -> bool:
    return bool((match := _WITH_UNIT.fullmatch(cell[:MAX_LITERAL])) and is_unit(match[1]))


def _is_row_index(cells: list[str]) -> bool:
    """Whether the cells number their rows."""
    if not all(re.fullmatch("[0-9]{1,18}", cell) for cell in cells):
        return False
    return all(int(cell) == int(cells[0]) + place for place, cell in enumerate(cells))
