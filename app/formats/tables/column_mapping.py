"""Which columns are meters' values, which names them, and which hold their quality."""

from dataclasses import dataclass
from typing import NamedTuple

from app.core.errors import BadInput
from app.formats.batch import shown
from app.formats.tables.header_detection import Outline, is_date, mostly
from app.formats.tables.roles import QUALITIES, qualified, role_of_column, share_filled
from app.formats.tables.sheet import Block
from app.formats.tables.words import is_unit, plain, role_of
from app.formats.values.numbers import is_number


class Series(NamedTuple):
    column: int
    name: str  # empty if the header gives none, or only a word such as "value"
    quality: int | None = None
    quality_role: str = "quality"
    time: int | None = None  # a trend export gives each meter a time column of its own


@dataclass(frozen=True)
class Layout:
    series: list[Series]
    name_columns: list[int]  # in a long table
    width: int

    @property
    def time_columns(self) -> set[int | None]:
        return {series.time for series in self.series}

    def name_cells(self, block: Block) -> list[str]:
        columns = [block.column(place) for place in self.name_columns]
        if len(columns) == 1:
            return columns[0]
        return [".".join(filter(None, map(str.strip, row))) for row in zip(*columns, strict=True)]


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
    values, names = _values_and_names(roles, header, data, repeats=repeats)
    if not values:
        raise BadInput("No column beside the times holds numbers. Put a value in each row.")
    dated = not any(":" in cell or is_number(cell) for time in times for cell in time)
    if not names and dated and len(times) > 8 and len(set(times)) * 3 < len(times):
        raise BadInput("The times repeat. Give each row a time of day, such as 2026-03-02 13:05.")

    qualities = _pair(values, [place for place in roles if roles[place] in QUALITIES], header)
    dates = [p for p in roles if values[0] < p < values[-1] and mostly(is_date, data[p])]
    series = []
    for place, name in zip(values, _names(outline, values), strict=True):
        quality, time = qualities.get(place), max((p for p in dates if p < place), default=None)
        role = "quality" if quality is None else roles[quality]
        series.append(Series(place, name, quality, role, None if names else time))
    used = [place for place, cells in enumerate(data) if header[place] or share_filled(cells) > 0.5]
    return Layout(series, names, max(*used, *values, *outline.time_columns) + 1)


def _values_and_names(
    roles: dict[int, str], header: list[str], data: list[list[str]], *, repeats: bool
) -> tuple[list[int], list[int]]:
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
        return [], []
    # Remarks stand after the values; names stand before them, or come with repeated times.
    guessed = [p for p in having("text") if p < values[0] or (repeats and p not in values)]
    names = sorted(having("meter") + ids) or guessed
    if names and len(having("value")) == 1:
        values = having("value")
    # A site and a tag name a meter together. "meter" needs no help, and "id" may number the rows.
    own = [place for place in names if plain(header[place]) in ("meter", "meterid")]
    return values, own[:1] or [place for place in names if plain(header[place]) != "id"] or names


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
