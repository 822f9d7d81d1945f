"""What the user knows of the drivers' future: their bounds, and scenarios."""

import re

import numpy as np
import pandas as pd

from app.core.errors import BadInput, TooLarge
from app.studies.columns import LARGEST, assignment
from app.studies.options import MOST_SCENARIOS
from app.studies.table import Table

BASE = "base"
SHARE = re.compile(r"[%％]|比重|占比|(?<![a-z])(share|percent|pct)", re.IGNORECASE)


def bounds(factors: pd.DataFrame, given: list[str]) -> dict[str, tuple[float, float]]:
    """A driver that was never negative stays so; a share stays at or under the whole."""
    limits = {}
    for name in factors.columns:
        low, high = factors[name].min(), factors[name].max()
        share = SHARE.search(name) and low >= 0 and high <= 100
        whole = 1.0 if high <= 1 and "%" not in name else 100.0
        limits[name] = (0.0 if low >= 0 else -np.inf, whole if share else np.inf)
    for words in given:
        name, span = assignment(words, factors.columns, "factor")
        ends = span.split(":")
        limit = [
            _number(end, words) if end else kept
            for end, kept in zip(ends, limits[name], strict=False)
        ]
        if len(ends) != 2 or limit[0] > limit[1]:
            raise BadInput(f"'{words}' should have the form COLUMN=LOW:HIGH, as in share=0:100.")
        limits[name] = limit[0], limit[1]
    return limits


def scenarios(table: Table, given: list[str]) -> dict[str, pd.DataFrame]:
    """The drivers over the horizon, for each scenario. NaN is left to the projection.

    What a scenario does not set is as in the base, which the user may set too.
    """
    horizon = len(table.future)
    if given and not horizon:
        raise BadInput("A scenario needs periods to forecast: add --horizon.")
    changes: dict[str, dict[str, np.ndarray]] = {BASE: {}}
    for words in given:
        scenario, colon, rest = words.partition(":")
        if not (scenario and colon):
            raise BadInput(f"'{words}' should have the form NAME:COLUMN=2% or NAME:COLUMN=V1;V2.")
        name, path = assignment(rest, table.future.columns, "factor")
        if path.endswith("%"):
            growth = 1 + _number(path[:-1], words) / 100
            if not 0 <= growth <= 1.5:
                raise BadInput(f"'{words}': growth per period must be from -100% to 50%.")
            values = table.rows.factors[name].iloc[-1] * growth ** np.arange(1, horizon + 1)
        else:
            values = np.array([_number(word, words) for word in path.split(";")])
            if len(values) != horizon:
                raise BadInput(f"'{words}' needs {horizon} values, one for each period ahead.")
        changes.setdefault(scenario, {})[name] = values
    if len(changes) > MOST_SCENARIOS + 1:
        raise TooLarge(f"A study takes up to {MOST_SCENARIOS} scenarios.")
    return {
        scenario: pd.DataFrame(dict(table.future) | changes[BASE] | own, table.future.index)
        for scenario, own in changes.items()
    }


def _number(word: str, within: str) -> float:
    number = float(pd.to_numeric(word, errors="coerce"))
    if not abs(number) < LARGEST:
        raise BadInput(f"'{word}' in '{within}' is not a number such as 2.5.")
    return number
