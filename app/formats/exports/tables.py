"""Flows per slot as a table for other tools: at any step, and in any unit."""

from typing import Literal

import numpy as np
import pandas as pd

from app.core.time import DAY, HOUR, MINUTE, SLOT, local_time, moments_of
from app.core.units import to_m3h

Step = Literal["5", "15", "60", "day"]
_DECIMALS = 9
_COLUMN_WIDTH = 19  # characters


def duration(step: Step) -> int:
    return DAY if step == "day" else int(step) * MINUTE


def forecast_table(
    times: np.ndarray, series: np.ndarray, timezone: str, unit: str, step: Step = "5"
) -> pd.DataFrame:
    p10, flow, p90 = series
    return flow_table(times, {"flow": flow, "p10": p10, "p90": p90}, timezone, unit, step)


def flow_table(
    times: np.ndarray, flows: dict[str, np.ndarray], timezone: str, unit: str, step: Step
) -> pd.DataFrame:
    """Mean flows over intervals of local time.

    `volume_m3` and `minutes` count only the slots that have a flow, so volumes add up to the
    same at every step, and a gap or a part of an interval shows.
    """
    clock = local_time(times, timezone)
    begins = np.diff(clock // duration(step), prepend=-1) != 0
    if step != "day":
        begins |= clock % duration(step) == 0  # the repeated autumn hour is an hour of its own
    slots = pd.DataFrame(flows).groupby(begins.cumsum())
    table = (slots.mean() / to_m3h(unit)).round(_DECIMALS)
    table.insert(
        0, "time", pd.Series(moments_of(times[begins].tolist(), timezone), table.index, object)
    )
    return table.assign(
        unit=unit,
        volume_m3=(slots["flow"].sum(min_count=1) * SLOT / HOUR).round(_DECIMALS),
        minutes=slots["flow"].count() * SLOT // MINUTE,
    )
