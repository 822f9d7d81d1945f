"""Numbers as people spell them: 1234.5, 1.234,5, 1 234,5, (12) and 12-."""

import re
import unicodedata
from contextlib import suppress

import numpy as np

from app.errors import BadInput
from app.formats.batch import shown

BLANKS = frozenset(["", "-", "--", "---", "–", "—", "na", "n/a", "#n/a", "null", "none", "\\n"])

_SPELLINGS = {
    mark: re.compile(
        rf"([-+]?)(\d*|[1-9]\d{{0,2}}(?:[{group} '’]\d{{2,3}})*[{group} '’]\d{{3}})"
        rf"(?:[{mark}](\d*))?([eE][-+]?\d+)?"
    )
    for mark, group in (".,", ",.")
}


def tidy(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).strip().replace("−", "-")


def is_blank(cell: str) -> bool:
    return cell.strip().lower() in BLANKS


def readings_of(cell: str) -> dict[str, float]:
    """The number that a cell spells under each decimal mark that it allows."""
    text = tidy(cell).removeprefix("'")
    if len(text) > 60:
        return {}
    if negative := re.fullmatch(r"\((.*)\)|(.*)-", text):
        text = f"-{negative[1] or negative[2]}"
    found = {}
    for mark, spelling in _SPELLINGS.items():
        if (match := spelling.fullmatch(text)) and (match[2] or match[3]):
            sign, whole, fraction, power = match.groups("")
            found[mark] = float(f"{sign}{re.sub('[^0-9]', '', whole)}.{fraction}0{power}")
    return found


def is_number(cell: str) -> bool:
    return bool(readings_of(cell))


class Marks:
    """Collects what a whole file shows of its decimal mark."""

    def __init__(self) -> None:
        self.proven: set[str] = set()
        self.doubtful: dict[str, str] = {}  # by mark, a cell such as 1.234

    def see(self, cells: list[str]) -> None:
        text = "".join(cells)
        for mark in ".,":
            if mark in self.proven or mark not in text:
                continue
            for cell in dict.fromkeys(cell for cell in cells if mark in cell):
                found = readings_of(cell)
                if len(found) == 2:
                    self.doubtful.setdefault(mark, cell)
                elif found:
                    self.proven |= found.keys()
                    if mark in found:
                        break

    def decide(self, customary: str | None) -> str | None:
        """The file's mark, or None if it uses both: then each cell must speak for itself."""
        if self.proven:
            return min(self.proven) if len(self.proven) == 1 else None
        if not self.doubtful:
            return "."
        if customary in self.doubtful:
            return customary
        cell = min(self.doubtful.values())
        one, other = sorted(readings_of(cell).values())
        raise BadInput(
            f"{shown(cell)} can be {one:g} or {other:g}, and no other number in the file tells "
            "which. Name the decimal mark with --decimal (decimal= in a request), or save the "
            "numbers with another count of decimals and no thousands separator."
        )


def read_numbers(cells: list[str], mark: str | None) -> np.ndarray:
    """NaN stands for a cell that is empty or is no number."""
    text = "\n".join(cells)
    if mark is None or "_" in text or (mark == "," and "." in text):
        known = {cell: _number(cell, mark) for cell in set(cells)}
        return np.fromiter(map(known.__getitem__, cells), float, len(cells))
    plain = text.replace(",", ".").split("\n") if mark == "," else cells
    numbers: list[float] = []
    rest = map(float, [cell or "nan" for cell in plain])
    while len(numbers) < len(cells):
        with suppress(ValueError):
            numbers.extend(rest)
        if len(numbers) < len(cells):  # float() stopped at a cell that is not plain
            numbers.append(_number(cells[len(numbers)], mark))
    return np.array(numbers, float)


def _number(cell: str, mark: str | None) -> float:
    found = readings_of(cell)
    if mark:
        return found.get(mark, np.nan)
    return min(found.values()) if len(set(found.values())) == 1 else np.nan
