"""What a table's header and the rows around it say: meters' names, units and the time zone."""

import re
from collections import Counter

from app.core.errors import BadInput
from app.core.names import normal_name
from app.formats.batch import ReadOptions, shown
from app.formats.headers import is_flow_unit, is_unit, is_units_row, role_of, unit_in
from app.formats.limits import MAX_NAME
from app.formats.tables.header_detection import Table, mostly
from app.formats.values.timezones import ABBREVIATION, is_timezone, timezone_in

_SPEAKS_OF_TIMES = re.compile(
    r"\b(times|time ?zone|tz|timestamps|zeiten|zeitzone|tijden|tijdzone|fuseau)\b", re.IGNORECASE
)
_CLOCK = re.compile(r"(?<![-+\d])\d\d?:\d\d")  # a title with one says when the file was made


def timezone(table: Table, places: list[int], options: ReadOptions) -> str | None:
    """What the titles over those columns state, or else a title of the whole table."""
    for row in reversed(table.title_rows):
        over = " ".join(row[place] for place in places)[:MAX_NAME]
        bare = over.strip("[]() ")
        is_own = row is table.header or is_timezone(bare) or re.fullmatch(ABBREVIATION, bare)
        if is_own and (stated := timezone_in(over, options.timezone)):
            return stated
    return timezone_of_notes([row for row in table.title_rows if row is not table.header], options)


def timezone_of_notes(rows: list[list[str]], options: ReadOptions) -> str | None:
    """What a title or a footnote such as "All times are UTC" states."""
    for row in reversed(rows):
        text = " ".join(filter(None, row))[:MAX_NAME]
        is_note = _SPEAKS_OF_TIMES.search(text) and not _CLOCK.search(text)
        if is_note and (stated := timezone_in(text, options.timezone)):
            return stated
    return None


def _titles_over(table: Table, values: list[int]) -> list[list[str]]:
    """Each title row's cell over each value column, or else over the marker column on its left."""
    starts = [max(table.time_columns) + 1, *(place + 1 for place in values[:-1])]
    spans = [slice(min(start, end), end + 1) for start, end in zip(starts, values, strict=True)]
    return [[next(filter(None, row[s][::-1]), "") for s in spans] for row in table.title_rows]


def units(table: Table, values: list[int]) -> list[str | None]:
    """What a row of units states, or each column's titles, or else a title of the whole table."""
    found = [_unit_of_table(table)] * len(values)
    for row, over in zip(table.title_rows, _titles_over(table, values), strict=True):
        own = [row[place] for place in values]
        cells = own if any(own) else over
        if row is table.header:  # meters may be called L and M
            stated = [cell if "/" in cell and is_unit(cell) else unit_in(cell) for cell in own]
        elif role_of(row[0]) == "unit" or mostly(is_unit, cells):
            stated = list(cells)
        else:
            stated = list(map(unit_in, own))
        found = [new or old for new, old in zip(stated, found, strict=True)]
    return found


def _unit_of_table(table: Table) -> str | None:
    """The unit of a title such as "Flows in m3/h" or "Unit: m3/h"."""
    for first, *others in (row for row in table.title_rows if row is not table.header):
        if sum(map(bool, others)) <= (role_of(first) == "unit"):
            unit = unit_in(" ".join([first, *others]).strip())
            if unit and is_flow_unit(unit):
                return unit
    return None


def meter_names(table: Table, values: list[int]) -> list[str]:
    own = [table.header[place] for place in values]
    if len(values) == 1:
        return ["" if role_of(own[0]) == "value" else own[0]]
    if _distinct(own):
        return own
    # Under "Value, Value" the names are in a title row, often over each value's marker column.
    for above in _titles_over(table, values):
        if is_units_row(above) or mostly(is_unit, above):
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
    [(twice, _)] = Counter(map(normal_name, own)).most_common(1)
    raise BadInput(f"Two columns are named {shown(twice)}. Give each meter its own name.")


def _distinct(names: list[str]) -> bool:
    return all(names) and len(set(map(normal_name, names))) == len(names)
