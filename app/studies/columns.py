"""A table's columns by name, and their cells as numbers, years or months."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from app.core.errors import BadInput

LARGEST = 1e30  # of any number, so that its square cannot overflow
NUMBER = re.compile(r"[-+−]?[.,]?\d[\d.,'\s]*([eE][-+]?\d+)?%?")
FIRST_YEAR, LAST_YEAR = 1700, 2200
# Separators have all become hyphens. In a table of months or years, only one of day-first and
# month-first can give every row a period of its own.
DATE_FORMATS = [
    *("%Y", "%Y-%m", "%m-%Y", "%Y%m", "%b-%Y", "%B-%Y", "%Y-%b", "%b-%y", "%Y-%m-%d", "%Y%m%d"),
    *("%d-%m-%Y", "%m-%d-%Y", "%d-%m-%y", "%m-%d-%y", "%d-%b-%Y", "%d-%b-%y", "%d-%B-%Y"),
    *("%b-%d-%Y", "%B-%d-%Y"),
]


def folded(name: str) -> str:
    return re.sub(r"[\s_]+", " ", name).casefold()


def respelled(frame: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
    """Give the columns that the user named the user's spelling."""
    spellings: dict[str, str] = {}
    for name in names:
        if (first := spellings.setdefault(find_column(name, frame.columns), name)) != name:
            raise BadInput(f"'{first}' and '{name}' are one column. Spell it one way.")
    return frame.rename(columns=spellings)


def find_column(name: str, known: pd.Index, kind: str = "column") -> str:
    """`water_use` finds `Water Use`, unless two columns could be meant."""
    if name in known:
        return name
    alike = [column for column in known if folded(column) == folded(name)]
    if len(alike) != 1:
        names = ", ".join(known[:50]) or "none"
        raise BadInput(f"There is no {kind} '{name}'. The {kind}s are: {names}.")
    return alike[0]


def assignment(words: str, known: pd.Index, kind: str = "column") -> tuple[str, str]:
    """Split COLUMN=VALUE."""
    name, equals, value = (part.strip() for part in words.rpartition("="))
    if not equals:
        raise BadInput(f"'{words}' should have the form COLUMN=VALUE.")
    return find_column(name, known, kind), value


def text(cell: object) -> str:
    """A cell as it was typed: the reader makes 2009.0 of 2009."""
    if isinstance(cell, float):
        return "" if cell != cell else f"{cell:.15g}"
    return "" if cell is None else str(cell).strip()


def is_number_column(cells: pd.Series) -> bool:
    """True in spite of a few words: those are slips to report, no reason to pass a column over."""
    words = [word for word in map(text, cells) if word]
    return 2 * sum(bool(NUMBER.fullmatch(word)) for word in words) >= len(words) > 0


def numbers(cells: pd.Series) -> pd.Series:
    """Floats, and NaN for empty cells. The index holds the rows' periods."""
    words = cells.map(text)
    values = pd.to_numeric(cells, errors="coerce").astype(float)
    wrong = words[(words != "") & ~(np.abs(values) < LARGEST)]
    if len(wrong):
        raise BadInput(
            f"Column '{cells.name}' holds '{wrong.iloc[0]}' in {wrong.index[0]}, where a "
            f"number (below {LARGEST:g}) belongs. Correct it, or leave the column out."
        )
    return values


def check_filled(frame: pd.DataFrame) -> None:
    for name, values in frame.items():
        if len(empty := values.index[values.isna()]):
            more = f" and {len(empty) - 1} more" if len(empty) > 1 else ""
            raise BadInput(
                f"Column '{name}' has a gap in {empty[0]}{more}. Fill it in, remove those rows "
                "if they are the first or the last, or name other columns with --factors."
            )


def dates(cells: pd.Series) -> pd.Series:
    """Parse by the format that explains most cells, then most months; NaT where it fails."""
    words = pd.Series([_hyphenated(text(cell)) for cell in cells], dtype=object)
    parsed = [pd.to_datetime(words, format=form, errors="coerce") for form in DATE_FORMATS]
    parsed = [read.where(read.dt.year.between(FIRST_YEAR, LAST_YEAR)) for read in parsed]
    return max(parsed, key=lambda read: (read.count(), read.dt.to_period("M").nunique()))


def _hyphenated(word: str) -> str:
    if re.fullmatch(r"\d{4}\.\d{1,2}", word):
        return ""  # as a number, 2012.1 may be January or October
    word = re.sub(r"[T ]\d{1,2}:\d\d.*", "", word)
    return re.sub(r"(?:[\W_年月日년월일]|(?<=\d)M(?=\d))+", "-", word).strip("-")


def periods(cells: pd.Series) -> pd.PeriodIndex:
    """A period for each cell. Dates that all fall in one month of the year stand for years."""
    read = dates(cells)
    if read.isna().any():
        raise BadInput(
            f"Column '{cells.name}' holds '{text(cells.iloc[read.isna().argmax()])}', which is not "
            "a year or a month like the others. Write 2009 or 2009-03, or remove that row."
        )
    return pd.PeriodIndex(read.dt.to_period("Y" if read.dt.month.nunique() == 1 else "M"))


def rows_before(word: str, index: pd.PeriodIndex) -> int:
    """Count up to the period that a user typed. In a monthly table, a year means its January."""
    date = dates(pd.Series([word])).iloc[0]
    if pd.isna(date):
        raise BadInput(f"'{word}' is not a period. Write a year or a month: 2009 or 2009-03.")
    return int((index.end_time < date).sum())


def label(period: pd.Period) -> int | str:
    """A period as a result gives it: 2009 or "2009-03"."""
    return str(period) if period.freqstr == "M" else period.year
