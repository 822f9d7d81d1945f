"""Years and months, as tables name them."""

import re

import pandas as pd

from app.core.errors import BadInput

FIRST_YEAR, LAST_YEAR = 1700, 2200
# Separators have all become hyphens. In a table of months or years, only one of day-first and
# month-first can give every row a period of its own.
FORMATS = [
    *("%Y", "%Y-%m", "%m-%Y", "%Y%m", "%b-%Y", "%B-%Y", "%Y-%b", "%b-%y", "%Y-%m-%d", "%Y%m%d"),
    *("%d-%m-%Y", "%m-%d-%Y", "%d-%m-%y", "%m-%d-%y", "%d-%b-%Y", "%d-%b-%y", "%d-%B-%Y"),
    *("%b-%d-%Y", "%B-%d-%Y"),
]


def text(cell: object) -> str:
    """A cell as it was typed: the reader makes 2009.0 of 2009."""
    if isinstance(cell, float):
        return "" if cell != cell else f"{cell:.15g}"
    return "" if cell is None else str(cell).strip()


def dates(cells: pd.Series) -> pd.Series:
    """The reading that explains most cells, and most months; NaT where it fails."""
    words = pd.Series([_hyphenated(text(cell)) for cell in cells], dtype=object)
    readings = [pd.to_datetime(words, format=form, errors="coerce") for form in FORMATS]
    readings = [read.where(read.dt.year.between(FIRST_YEAR, LAST_YEAR)) for read in readings]
    return max(readings, key=lambda read: (read.count(), read.dt.to_period("M").nunique()))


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
    return str(period) if period.freqstr == "M" else period.year
