"""Numbers as people spell them: 1234.5, 1.234,5, 1 234,5, (12) and 12-."""

import re
import unicodedata
from collections import Counter

import numpy as np
import pandas as pd

from app.formats.batch import Question, shown
from app.formats.limits import MAX_LITERAL

_BLANKS = frozenset(["", "-", "--", "---", "–", "—", "na", "n/a", "#n/a", "null", "none", "\\n"])

_SPELLINGS = {
    mark: re.compile(
        rf"([-+]?)(\d*|[1-9]\d{{0,2}}(?:[{group} '’]\d{{2,3}})*[{group} '’]\d{{3}})"
        rf"(?:[{mark}](\d*))?([eE][-+]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
_SWAP_MARKS = str.maketrans(".,", ",.")
_PLAIN = re.compile(r"-?[0-9]{1,20}(\.[0-9]{1,20})?")
_AMBIGUOUS = {mark: rf"^ *-?[1-9]\d{{0,2}}[{mark}]\d{{3}} *$" for mark in ".,"}  # 1.234
# Any other cell whose last mark is this one.
_DECISIVE = {mark: rf"^(?!{_AMBIGUOUS[mark]}).*[{mark}][^.,\n]*+$" for mark in ".,"}
_GROUPED = {
    mark: re.compile(rf"^-?[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+(?=[{mark}]\d+$|$)", re.MULTILINE)
    for mark, group in (".,", ",.")
}


def normalise(cell: str) -> str:
    """Full-width digits, no-break spaces and the like become plain ones."""
    return unicodedata.normalize("NFKC", cell).replace("−", "-").replace("\t", " ")


def is_blank(cell: str) -> bool:
    return cell.strip().lower() in _BLANKS


def number_candidates(cell: str) -> dict[str, float]:
    """The number that a cell spells under each decimal mark that it allows."""
    text = normalise(cell).strip().removeprefix("'")
    if len(text) > MAX_LITERAL:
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
    return bool(_PLAIN.fullmatch(cell) or number_candidates(cell))


class DecimalMarkDetector:
    """Collects what a whole file shows of its decimal mark."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.proven: set[str] = set()  # the marks of cells that can be read in only one way
        self.ambiguous: dict[str, str] = {}  # by mark, a cell such as 1.234

    def feed(self, cells: list[str]) -> None:
        text = normalise("\n".join(cells))
        for mark in ".,":
            self.counts[mark] += text.count(mark)
            if mark in self.proven or mark not in text:
                continue
            if mark not in self.ambiguous and (match := re.search(_AMBIGUOUS[mark], text, re.M)):
                self.ambiguous[mark] = match[0]
            for match in re.finditer(_DECISIVE[mark], text, re.M):
                found = number_candidates(match[0])
                if len(found) == 2:
                    self.ambiguous.setdefault(mark, match[0])
                else:
                    self.proven |= found.keys()
                    if mark in found:
                        break

    def decide(self, customary: str | None) -> str:
        """The file's decimal mark. If it uses both, then both, the more frequent first."""
        if self.proven or not self.ambiguous:
            return "".join(sorted(self.proven, key=lambda m: (-self.counts[m], m))) or "."
        if customary and self.ambiguous.keys() == {customary}:
            return customary
        cell = min(cell for mark, cell in self.ambiguous.items() if mark != customary)
        one, other = sorted(number_candidates(cell).values())
        raise Question(
            f"{shown(cell)} can be {one:g} or {other:g}, and no other number in the file tells "
            "which. Is the decimal mark a point or a comma?",
            "decimal",
            ".,",
        )


def read_numbers(cells: list[str], marks: str) -> np.ndarray:
    """Read cells by the decimal marks of their file. NaN stands for any that is no number."""
    text = "\n".join(cells)
    if len(marks) == 1 and (group := ".,".replace(marks, "")) in text:
        text = _GROUPED[marks].sub(lambda match: match[0].replace(group, ""), text)
        cells = text.split("\n")
    plain = text.translate(_SWAP_MARKS).split("\n") if marks[0] == "," and cells else cells
    numbers = pd.to_numeric(np.array(plain, object), errors="coerce").astype(float)
    others = np.flatnonzero(np.isnan(numbers)).tolist()
    spelled = {cell: _number(cell, marks) for cell in {cells[place] for place in others}}
    numbers[others] = [spelled[cells[place]] for place in others]
    return numbers


def _number(cell: str, marks: str) -> float:
    found = number_candidates(cell)
    if len(marks) == 2 and len(set(found.values())) == 2 and marks[1] in cell:
        return np.nan  # 1,234 in a file that has shown both marks
    return next((found[mark] for mark in marks if mark in found), np.nan)
