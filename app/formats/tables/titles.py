"""What a table's header and the rows around it say: meters' names, units and the time zone."""

import re
from collections import Counter
from itertools import takewhile
from typing import Literal

import numpy as np

from app.core.errors import BadInput
from app.core.names import normal_name
from app.core.time import ALWAYS
from app.formats.batch import Question, ReadOptions, shown
from app.formats.headers import SCALES, is_units_row, role_of, words_of
from app.formats.limits import MAX_NAME
from app.formats.tables.header_detection import Table, is_time, mostly
from app.formats.tables.sheet import Block
from app.formats.text import why_unstorable
from app.formats.values.timezones import (
    ABBREVIATION,
    is_timezone,
    timezone_in,
    timezone_in_header,
    unclear_clock,
)
from app.formats.values.units import (
    IN_DOUBT,
    bare_unit,
    is_flow_unit,
    is_unit,
    is_unknown_flow_unit,
    unclear_in,
    unit_in,
)

_SPEAKS_OF_TIMES = re.compile(
    r"\b(times|time ?zone|tz|timestamps|zeiten|zeitzone|tijden|tijdzone|fuseau|utc|gmt)\b",
    re.IGNORECASE,
)
_NOTE_CELLS = 8  # at the left of a row, in which a label and its text are looked for
_OWN_CELL = rf"{ABBREVIATION}|[(\[][^()]*[)\]]"  # of a row of units
_CLOCK = re.compile(r"(?<![-+\d])\d\d?:\d\d")  # a title with one says when the file was made


def timezone(table: Table, places: list[int], options: ReadOptions) -> str | None:
    """What the titles over those columns state, or else a title of the whole table."""
    for row in reversed(table.title_rows):
        over = " ".join(row[place] for place in places)[:MAX_NAME]
        is_own = row is table.header or is_timezone(over) or re.fullmatch(_OWN_CELL, over)
        if is_own and (stated := _clock(over, table, options)):
            return stated
    return _timezone_of_notes(_notes(table), table, options)


def _timezone_of_notes(rows: list[list[str]], table: Table, options: ReadOptions) -> str | None:
    """What a title or a footnote such as "All times are UTC" states."""
    for row in reversed(rows):
        text, stated = " ".join(filter(None, row))[:MAX_NAME], None
        if labelled := _labelled(row, "timezone"):
            stated = _clock(f"({labelled})" if "(" not in labelled else labelled, table, options)
        elif _SPEAKS_OF_TIMES.search(text) and not _CLOCK.search(text):
            stated = timezone_in(text, options.timezone)
        if stated:
            return stated
    return None


def _clock(title: str, table: Table, options: ReadOptions) -> str | None:
    stated = timezone_in_header(title, options.timezone)
    if not (stated or options.timezone) and (text := unclear_clock(title)) and _local(table):
        doubt = f"{shown(text)} over the times is no known time zone. Which are they in?"
        raise Question(doubt, "timezone")
    return stated


def _local(table: Table) -> bool:
    """Whether its times lack an offset."""
    cells = table.time_cells(Block(np.arange(len(table.sample[0])), table.sample))
    return bool(table.read_times(cells, "dmy").local.any())


def _notes(table: Table) -> list[list[str]]:
    return [row for row in table.title_rows if row is not table.header]


def _labelled(row: list[str], role: str) -> str | None:
    """What follows a label of that role, as in "Unit: m3/h". It may have a cell of its own."""
    label, *said = re.split("[:=]", "=".join(filter(None, row[:_NOTE_CELLS])), maxsplit=1)
    return (
        said[0][:MAX_NAME].strip(" =").replace("=", ", ")
        if said and role_of(label) == role
        else None
    )


def _titles_over(table: Table, values: list[int]) -> list[list[str]]:
    """Each title row's cell over each value column, or else over the marker column on its left."""
    starts = [max(table.time_columns) + 1, *(place + 1 for place in values[:-1])]
    spans = [slice(min(start, end), end + 1) for start, end in zip(starts, values, strict=True)]
    return [[next(filter(None, row[s][::-1]), "") for s in spans] for row in table.title_rows]


def _merged(titles: list[str]) -> list[str]:
    """A merged cell holds its text on the left, and is empty over its other columns."""
    filled = list(titles)
    for place in range(1, len(filled)):
        filled[place] = filled[place] or filled[place - 1]
    return filled


def units(table: Table, values: list[int]) -> list[str | None]:
    """What a row of units states, or each column's titles, or else a title of the whole table."""
    found = [_unit_of_notes(_notes(table))] * len(values)
    for row, over in zip(table.title_rows, _titles_over(table, values), strict=True):
        own = [row[place] for place in values]
        cells = own if any(own) else over
        # In the header, meters may be called L and M.
        is_of_units = row is not table.header and (
            role_of(row[0]) == "unit" or mostly(is_unit, cells)
        )
        is_merged = not is_of_units and row is not table.header and any(row[1:])
        stated = cells if is_of_units else map(unit_in, _merged(own) if is_merged else own)
        found = [new or old for new, old in zip(stated, found, strict=True)]
    return found


def checked_unit(
    table: Table, place: int, unit: str | None, meter: str, options: ReadOptions
) -> str | None:
    """The unit to take for a column. One that its titles may hide is a question."""
    title, given = table.title(place), options.units_given
    if unit and is_unknown_flow_unit(unit):
        if meter in given:
            return None
        doubt = f"The unit {shown(unit)} of {shown(title)} is not known."
        answer = f", or give its meter's unit as {meter}=m3/h" if meter else ""
        raise Question(f"{doubt} Write it as m3/h, L/s or the like{answer}.", "unit")
    if unit and unit.endswith(IN_DOUBT) and (None in given or meter in given):
        return None
    if unit or None in given or meter in given:
        return unit
    under = takewhile(lambda row: row is not table.header, reversed(table.title_rows))
    titles = [title, *(f"({bare_unit(row[place])})" for row in under if any(table.header))]
    titles += [f"({text})" for row in _notes(table) if (text := _labelled(row, "unit"))]
    text = next(filter(None, map(unclear_in, titles)), None)
    # In the name of a meter that is there already, such text is only a part of that name.
    if text and not (text in meter and _exists(meter, options)):
        doubt = f"{shown(text)} over the column {shown(title)} is no known unit."
        raise Question(f"{doubt} Which unit are its values in?", "unit")
    return None


def _exists(meter: str, options: ReadOptions) -> bool:
    if why_unstorable(meter):
        return False
    return bool(options.units_of([meter]) or options.history.last_time(meter, ALWAYS[1]))


def stated_in_notes(
    footnotes: list[list[str]], table: Table, options: ReadOptions
) -> list[tuple[str, str | None]]:
    """Roles, and what notes state of them, for readings that state nothing themselves."""
    scales = [(role, _labelled(row, role)) for row in _notes(table) + footnotes for role in SCALES]
    timezone = _timezone_of_notes(footnotes, table, options)
    return [("timezone", timezone), ("unit", _unit_of_notes(footnotes)), *scales]


def refuse_other_tables(table: Table, block: Block) -> None:
    """Exports that were joined end to end may differ in their columns, meter or unit."""
    place = table.time_columns[0]
    if (title := table.header[place]) and title in block.column(place):
        known = [[*filter(None, row)] for row in table.title_rows]
        for line, row in block.rows():
            is_title = row[place] == title or _labelled(row, "meter") or _labelled(row, "unit")
            if is_title and not is_time(row[place]) and [*filter(None, row)] not in known:
                raise BadInput(f"Line {line} is another header. Save each table as its own file.")


def stamp(table: Table) -> Literal["end"] | None:
    """What a title such as "Hour ending" or "EndTime" states."""
    words = {word.lower() for p in table.time_columns for word in words_of(table.header[p])}
    return "end" if words & {"end", "ending", "endtime", "ende"} else None


def _unit_of_notes(rows: list[list[str]]) -> str | None:
    """What a title or a footnote such as "Flows in m3/h" or "Unit: m3" states."""
    for row in rows:
        if (unit := _labelled(row, "unit")) and is_unit(unit):
            return unit
        unit = None if any(row[1:]) else unit_in(row[0])
        if unit and (is_flow_unit(unit) or is_unknown_flow_unit(unit)):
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
        joined = [f"{top}.{name}" for top, name in zip(_merged(above), own, strict=True)]
        if above[0] and all(own) and _distinct(joined):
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
