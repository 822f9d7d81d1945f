"""What each column beside the time holds: a meter's values, meters' names, or quality codes."""

from dataclasses import dataclass
from typing import NamedTuple

from app.errors import BadInput
from app.formats.batch import shown
from app.formats.numbers import is_blank, is_number
from app.formats.outline import Outline, is_time, mostly
from app.formats.quality import is_quality, is_state
from app.formats.words import is_unit, plain, role_of

_QUALITIES = ("quality", "validity", "questionable")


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
    header = outline.header or [""] * len(outline.data)
    roles = {
        place: _role(header[place], cells, header, headed=outline.header is not None)
        for place, cells in enumerate(outline.data)
        if place not in outline.time_columns
    }

    def having(*wanted: str) -> list[int]:
        return [place for place, role in roles.items() if role in wanted]

    times = list(zip(*(outline.data[place] for place in outline.time_columns), strict=True))
    repeats = len(set(times)) <= 0.75 * len(times)
    if not (having("value") or repeats) or not having("value", "number"):
        roles |= dict.fromkeys(having("id"), "number")
    values = having("value", "number")
    named = having("meter", "id")
    if len(having("value")) == 1 and (named or having("text")):
        values = having("value")
    if not values:
        raise BadInput(
            "No column beside the times holds numbers. Put one plain number in each cell, with "
            "any unit in the header."
        )
    if not named and (len(values) == 1 or repeats):
        named = having("text")
    # Of a site and a tag, or of a row's id and a tag, the tag names the meter.
    name_column = max(
        named, key=lambda p: (roles[p] != "id", len(set(outline.data[p]))), default=None
    )
    if name_column is None and repeats and len(times) > 8:
        if not any(":" in cell or is_number(cell) for time in times for cell in time):
            raise BadInput("The dates repeat, and no column holds a time of day such as 13:05.")

    names = _names(outline, values)
    qualities = _pair(values, having(*_QUALITIES), header)
    series = [
        Series(place, name, qualities.get(place), roles.get(qualities.get(place, -1), "quality"))
        for place, name in zip(values, names, strict=True)
    ]
    used = [p for p, cells in enumerate(outline.data) if header[p] or _filled(cells) > 0.5]
    return Layout(series, name_column, max(*used, *values, *outline.time_columns) + 1)


def _filled(cells: list[str]) -> float:
    return sum(not is_blank(cell) for cell in cells) / len(cells)


def _role(title: str, cells: list[str], header: list[str], *, headed: bool) -> str:
    role, filled = role_of(title), _filled(cells)
    numeric = mostly(lambda cell: is_number(cell) or is_state(cell) or _is_nan(cell), cells)
    if role in (*_QUALITIES, "value", "aside"):
        return role
    if role == "time" and not (numeric and plain(title) == "data"):
        return "aside"
    if _qualified(title, header) is not None:
        return "quality"
    if not filled:
        return "number" if title else "aside"
    if mostly(is_quality, cells) and not any(map(is_number, cells)):
        return "number" if title and all(is_state(c) or is_blank(c) for c in cells) else "quality"
    if numeric:
        if headed and not title and (_counts(cells) or filled <= 0.5):
            return "aside"
        if role == "meter" and all(cell.isdigit() or not is_number(cell) for cell in cells):
            return "aside" if _counts(cells) and plain(title) == "id" and len(cells) > 20 else "id"
        return "number"
    if role == "meter":
        return "meter"
    if mostly(lambda cell: is_time(cell) or is_unit(cell), cells):
        return "aside"
    if title and any(map(is_number, cells)):
        return "number"  # its text is then rejected by row, not passed over
    return "text" if filled > 0.9 else "aside"


def _is_nan(cell: str) -> bool:
    return cell.lower().lstrip("+-") in ("nan", "inf", "infinity")


def _counts(cells: list[str]) -> bool:
    """Whether the cells number their rows."""
    if not all(cell.isascii() and cell.isdigit() and len(cell) < 19 for cell in cells):
        return False
    return all(int(cell) == int(cells[0]) + place for place, cell in enumerate(cells))


def _qualified(title: str, header: list[str]) -> int | None:
    """The column that a title such as "North quality" speaks of."""
    for mark in " _.:-":
        name, _, last = title.rpartition(mark)
        if name and role_of(last.strip("()[]")) in _QUALITIES:
            if name.strip() in header:
                return header.index(name.strip())
            if plain(last.strip("()[]")) == "quality":
                return header.index(title) - 1
    return None


def _pair(values: list[int], qualities: list[int], header: list[str]) -> dict[int, int]:
    """Each value column's quality column."""
    if not qualities:
        return {}
    if len(qualities) == 1 and qualities[0] > values[-1] and role_of(header[qualities[0]]):
        return dict.fromkeys(values, qualities[0])
    side = 1 if qualities[0] < values[0] else -1
    pairs = {}
    for place in reversed(qualities):
        beside = [value for value in values if (value - place) * side > 0]
        owner = _qualified(header[place], header)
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
    starts = [max(outline.time_columns) + 1, *(place + 1 for place in values)]
    for cells in outline.titles:
        spans = (cells[min(start, place) : place + 1] for start, place in zip(starts, values))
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
