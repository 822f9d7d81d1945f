"""Which columns are meters' values, which names them, and which hold their quality."""

from dataclasses import dataclass
from typing import NamedTuple

from app.errors import BadInput
from app.formats.batch import shown
from app.formats.numbers import is_number
from app.formats.outline import Outline
from app.formats.roles import QUALITIES, qualified, role_of_column, share_filled
from app.formats.words import is_unit, role_of


class Series(NamedTuple):
    column: int
    name: str  # empty if the header gives none, or only a word such as "value"
    quality: int | None = None
    quality_role: str = "quality"


@dataclass(frozen=True)
class Layout:
    series: list[Series]
    name_column: int | None  # in a long table
    width: int


def layout_of(outline: Outline) -> Layout:
    data = outline.data
    header = outline.header or [""] * len(data)
    roles = {
        place: role_of_column(header[place], cells, outline.header)
        for place, cells in enumerate(data)
        if place not in outline.time_columns
    }
    times = list(zip(*(data[place] for place in outline.time_columns), strict=True))
    repeats = len(set(times)) <= 0.75 * len(times)
    values, name_column = _values_and_names(roles, data, repeats=repeats)
    if not values:
        raise BadInput("No column beside the times holds numbers. Put a value in each row.")
    dated = not any(":" in cell or is_number(cell) for time in times for cell in time)
    if name_column is None and dated and len(times) > 8 and len(set(times)) * 3 < len(times):
        raise BadInput("The times repeat. Give each row a time of day, such as 2026-03-02 13:05.")

    qualities = _pair(values, [place for place in roles if roles[place] in QUALITIES], header)
    series = [
        Series(place, name, qualities.get(place), roles.get(qualities.get(place, -1), "quality"))
        for place, name in zip(values, _names(outline, values), strict=True)
    ]
    used = [place for place, cells in enumerate(data) if header[place] or share_filled(cells) > 0.5]
    return Layout(series, name_column, max(*used, *values, *outline.time_columns) + 1)


def _values_and_names(
    roles: dict[int, str], data: list[list[str]], *, repeats: bool
) -> tuple[list[int], int | None]:
    def having(*wanted: str) -> list[int]:
        return [place for place, role in roles.items() if role in wanted]

    # Whole numbers under "meter" name meters, unless they run like a meter's own register.
    ids = [
        place
        for place in having("id")
        if having("value", "number")
        and (having("value") or repeats or len(set(data[place])) * 2 <= len(data[place]) + 1)
    ]
    values = [place for place in having("value", "number", "id") if place not in ids]
    if not (values := values or having("text")[-1:]):
        return [], None
    # Remarks stand after the values; names stand before them, or come with repeated times.
    guessed = [p for p in having("text") if p < values[0] or (repeats and p not in values)]
    names = having("meter") or ids or guessed
    if names and len(having("value")) == 1:
        values = having("value")
    # Of a site and a tag, the tag names the meter.
    return values, max(names, key=lambda place: (len(set(data[place])), place), default=None)


def _pair(values: list[int], qualities: list[int], header: list[str]) -> dict[int, int]:
    """Each value column's quality column."""
    if not qualities:
        return {}
    if len(qualities) == 1 and role_of(header[qualities[0]]) and qualities[0] > values[-1]:
        return dict.fromkeys(values, qualities[0])
    side = 1 if qualities[0] < values[0] else -1
    pairs = {}
    for place in reversed(qualities):
        beside = [value for value in values if (value - place) * side > 0]
        owner = qualified(header[place], header)
        if owner is not None or beside:
            pairs[owner if owner is not None else beside[0 if side > 0 else -1]] = place
    return pairs


def _names(outline: Outline, values: list[int]) -> list[str]:
    own = [outline.header[place] if outline.header else "" for place in values]
    if len(values) == 1:
        return ["" if role_of(own[0]) == "value" else own[0]]
    if _distinct(own):
        return own
    # Under "Value, Value" the names are in a title row, often over each value's marker column.
    starts = [max(outline.time_columns) + 1, *(place + 1 for place in values[:-1])]
    for cells in outline.titles:
        spans = (
            cells[min(start, place) : place + 1]
            for start, place in zip(starts, values, strict=True)
        )
        above = [next(filter(None, reversed(span)), "") for span in spans]
        if len(set(own)) == 1 and _distinct(above) and not any(map(is_unit, above)):
            return above
        for place in range(1, len(above)):
            above[place] = above[place] or above[place - 1]  # a merged cell
        joined = [f"{top}.{name}" for top, name in zip(above, own, strict=True)]
        if all(above) and all(own) and _distinct(joined) and not any(map(is_unit, above)):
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
