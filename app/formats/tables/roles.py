"""What a column holds, by its header and its first cells."""

import re

from app.formats.tables.header_detection import is_time, mostly
from app.formats.tables.words import is_unit, plain, role_of
from app.formats.values.months import weekdays
from app.formats.values.numbers import is_blank, is_number
from app.formats.values.quality import is_quality, is_state

QUALITIES = ("quality", "validity", "questionable")

_SWITCHES = ("on", "off", "true", "false", "open", "closed", "running", "stopped", "yes", "no")
_WITH_UNIT = re.compile(r"[-+]?[\d.,]+ *(.+)")


def role_of_column(title: str, cells: list[str], header: list[str] | None) -> str:
    """One of QUALITIES, or:

    value   numbers under a word such as "value"      number  other numbers
    meter   names under a word such as "tag"          id      numbers for names, under such a word
    text    other text in every row, perhaps names    aside   nothing that is kept
    """
    role, filled = role_of(title), share_filled(cells)
    if role in (*QUALITIES, "value"):
        return role
    if header and qualified(title, header) is not None:
        return "quality"
    if mostly(_is_value, cells) and (any(map(is_number, cells)) or (title and not role)):
        return _role_of_numbers(title, cells, header)
    if role:
        return "meter" if role == "meter" else "aside"
    if not filled:
        return "number" if title else "aside"
    if mostly(lambda cell: cell.lower() in _SWITCHES, cells):
        return "aside"
    if mostly(is_quality, cells):
        return "quality"
    if mostly(lambda cell: is_time(cell) or is_unit(cell) or plain(cell) in weekdays(), cells):
        return "aside"
    if title and (any(map(is_number, cells)) or mostly(_has_unit, cells)):
        return "number"  # its text is then rejected by row, not passed over
    return "text" if filled > 0.9 else "aside"


def share_filled(cells: list[str]) -> float:
    return sum(not is_blank(cell) for cell in cells) / max(len(cells), 1)


def qualified(title: str, header: list[str]) -> int | None:
    """The column that a title such as "North quality" speaks of."""
    match = re.fullmatch(r"(.{1,200}?)[ _.:(\[-]+([^\W_]+)[)\]]?", title)
    if not match or role_of(match[2]) not in QUALITIES:
        return None
    owners = (match[1], *(f"{match[1]}{mark}value" for mark in " _."))
    wanted = {owner.casefold() for owner in owners}
    return next((place for place, other in enumerate(header) if other.casefold() in wanted), None)


def _role_of_numbers(title: str, cells: list[str], header: list[str] | None) -> str:
    role = role_of(title)
    if role == "time" and plain(title) != "data":  # Italian for date, but English for values
        return "aside"
    if header and (not title or role == "aside" or plain(title) == "id") and _counts(cells):
        return "aside"
    if header and not title and share_filled(cells) <= 0.5:
        return "aside"
    if role == "meter" and all(cell.isdigit() or not is_number(cell) for cell in cells):
        return "id"
    if role == "meter" and "value" in map(role_of, header or ()):
        return "id"  # such as 1.10, since the values are elsewhere
    return "number"


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_state(cell) or cell.lower().lstrip("+-") in ("nan", "inf")


def _has_unit(cell: str) -> bool:
    return bool((match := _WITH_UNIT.fullmatch(cell[:60])) and is_unit(match[1]))


def _counts(cells: list[str]) -> bool:
    """Whether the cells number their rows."""
    if not all(cell.isascii() and cell.isdigit() and len(cell) < 19 for cell in cells):
        return False
    return all(int(cell) == int(cells[0]) + place for place, cell in enumerate(cells))
