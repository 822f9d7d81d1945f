"""A backtest's forecasts as a table."""

from typing import Any

import numpy as np
import pandas as pd

from app.core.time import SLOT, WEEK
from app.formats.exports.tables import flow_table


def backtest_table(forecasts: list[dict[str, Any]], timezone: str, unit: str) -> pd.DataFrame:
    """A row for each origin and slot of its week: the forecast, and what was then measured."""
    weeks = []
    for forecast in forecasts:
        times = np.arange(forecast["origin"], forecast["origin"] + WEEK, SLOT)
        flows = {name: np.array(curve, float) for name, curve in forecast["curves"].items()}
        week = flow_table(times, flows, timezone, unit, "5")[["time", *flows, "unit"]]
        week.insert(0, "origin", pd.Series(week["time"].iloc[0], week.index, object))
        weeks.append(week)
    return pd.concat(weeks, ignore_index=True)
