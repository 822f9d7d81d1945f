"""A table's columns by name, and their cells as numbers."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from app.core.errors import BadInput
from app.studies.periods import text

LARGEST = 1e30


def folded(name: str) -> str:
    return re.sub(r"[\s_]+", " ", name).casefold()


def respelled(frame: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
    """Give the columns that the user named the user's spelling."""
    spellings: dict[str, str] = {}
    for name in names:
        if (first := spellings.setdefault(meant(name, frame.columns), name)) != name:
            raise BadInput(f"'{first}' and '{name}' are one column. Spell it one way.")
    return frame.rename(columns=spellings)


def meant(name: str, known: pd.Index, kind: str = "column") -> str:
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
    return meant(name, known, kind), value


def is_number_column(cells: pd.Series) -> bool:
    """True in spite of a few words: those are slips to report, no reason to pass a column over."""
    words = [word for word in map(text, cells) if word]
    return 2 * sum(map(_looks_like_number, words)) >= len(words) > 0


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


def _looks_like_number(word: str) -> bool:
    return bool(re.fullmatch(r"[-+−]?[.,]?\d[\d.,'\s]*([eE][-+]?\d+)?%?", word))
