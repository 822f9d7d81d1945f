"""Numbers as people spell them: 1234.5, 1.234,5, 1 234,5, (12) and 12-."""

import re
import unicodedata
from collections import Counter
from contextlib import suppress

import numpy as np

from app.core.errors import BadInput
from app.formats.batch import shown

BLANKS = frozenset(["", "-", "--", "---", "–", "—", "na", "n/a", "#n/a", "null", "none", "\\n"])

_SPELLINGS = {
    mark: re.compile(
        rf"([-+]?)(\d*|[1-9]\d{{0,2}}(?:[{group} '’]\d{{2,3}})*[{group} '’]\d{{3}})"
        rf"(?:[{mark}](\d*))?([eE][-+]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
_PLAIN = re.compile(r"-?[0-9]{1,20}(\.[0-9]{1,20})?")
_DOUBTFUL = {mark: rf"^ *-?[1-9]\d{{0,2}}[{mark}]\d{{3}} *$" for mark in ".,"}  # 1.234
# Any other cell whose last mark is this one.
_TELLING = {mark: rf"^(?!{_DOUBTFUL[mark]}).*[{mark}][^.,\n]*+$" for mark in ".,"}
_GROUPED = {
    mark: re.compile(rf"^-?[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+(?=[{mark}]\d+$|$)", re.MULTILINE)
    for mark, group in (".,", ",.")
}


def tidy(cell: str) -> str:
    """Full-width digits, no-break spaces and the like become plain ones."""
    return unicodedata.normalize("NFKC", cell).replace("−", "-").replace("\t", " ")


def is_blank(cell: str) -> bool:
    return cell.strip().lower() in BLANKS


def readings_of(cell: str) -> dict[str, float]:
    """The number that a cell spells under each decimal mark that it allows."""
    text = tidy(cell).strip().removeprefix("'")
    if len(text) > 60:
        return {}
    if negative := re.fullmatch(r"\((.*)\)|(.*)-", text):
        text = f"-{negative[1] or negative[2]}"
    found = {}
    for mark, spelling in _SPELLINGS.items():
        if (match := spelling.fullmatch(text)) and (match[2] or match[3]):
            sign, whole, fraction, power = match.groups("")
            found[mark] = float(f"{sign}{''.join(filter(str.isdigit, whole))}.{fraction}0{power}")
    return found


def is_number(cell: str) -> bool:
    return bool(_PLAIN.fullmatch(cell) or readings_of(cell))


class Marks:
    """Collects what a whole file shows of its decimal mark."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.proven: set[str] = set()  # the marks of cells that can be read in only one way
        self.doubtful: dict[str, str] = {}  # by mark, a cell such as 1.234

    def see(self, cells: list[str]) -> None:
        text = tidy("\n".join(cells))
        for mark in ".,":
            self.counts[mark] += text.count(mark)
            if mark in self.proven or mark not in text:
                continue
            if mark not in self.doubtful and (match := re.search(_DOUBTFUL[mark], text, re.M)):
                self.doubtful[mark] = match[0]
            for match in re.finditer(_TELLING[mark], text, re.M):
                found = readings_of(match[0])
                if len(found) == 2:
                    self.doubtful.setdefault(mark, match[0])
                else:
                    self.proven |= found.keys()
                    if mark in found:
                        break

    def decide(self, customary: str | None, fix: str = "Save") -> str:
        """The file's decimal mark. If it uses both, then both, the more frequent first."""
        if self.proven or not self.doubtful:
            return "".join(sorted(self.proven, key=lambda m: (-self.counts[m], m))) or "."
        if customary and self.doubtful.keys() == {customary}:
            return customary
        cell = min(cell for mark, cell in self.doubtful.items() if mark != customary)
        one, other = sorted(readings_of(cell).values())
        raise BadInput(
            f"{shown(cell)} can be {one:g} or {other:g}, and no other number in the file tells "
            f"which. {fix} the numbers with four decimals and no thousands separator."
        )


def read_numbers(cells: list[str], marks: str) -> np.ndarray:
    """NaN stands for a cell that is empty or is no number."""
    text = "\n".join(cells)
    if len(marks) == 1 and (group := ".,".replace(marks, "")) in text:
        text = _GROUPED[marks].sub(lambda match: match[0].replace(group, ""), text)
        cells = text.split("\n")
    if "_" in text or (marks[0] == "," and "." in text):  # float() would misread these
        known = {cell: _number(cell, marks) for cell in set(cells)}
        return np.fromiter(map(known.__getitem__, cells), float, len(cells))
    plain = text.replace(",", ".").split("\n") if marks[0] == "," else cells
    numbers: list[float] = []
    rest = map(float, [cell or "nan" for cell in plain])
    while len(numbers) < len(cells):
        with suppress(ValueError):
            numbers.extend(rest)
        if len(numbers) < len(cells):  # float() stopped at a cell that is not plain
            numbers.append(_number(cells[len(numbers)], marks))
    return np.array(numbers, float)


def _number(cell: str, marks: str) -> float:
    found = readings_of(cell)
    if len(marks) == 2 and len(set(found.values())) == 2 and marks[1] in cell:
        return np.nan  # 1,234 in a file that has shown both marks
    return next((found[mark] for mark in marks if mark in found), np.nan)
