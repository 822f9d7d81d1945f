"""Flows per slot as a table for other tools: at any step, and in any unit."""

from typing import Literal

import numpy as np
import pandas as pd

from app.core.time import DAY, HOUR, MINUTE, SLOT, local_time, moments_of
from app.core.units import to_m3, to_m3h
from app.forecasting.sums import Estimate
from app.metering.zone import Demand, Flag

Step = Literal["5", "15", "60", "day"]
_DECIMALS = 9
_GALLONS = dict.fromkeys(["gpm", "gph", "gpd", "MGD"], "gal") | dict.fromkeys(
    ["igpm", "IMGD"], "impgal"
)


def duration(step: Step) -> int:
    return DAY if step == "day" else int(step) * MINUTE


def intervals(times: np.ndarray, timezone: str, step: Step) -> tuple[np.ndarray, np.ndarray]:
    """The first slot of each interval of local time, and the slot after its last."""
    first = np.flatnonzero(_begins(times, timezone, step))
    return first, np.append(first, len(times))[1:]


def forecast_table(
    times: np.ndarray, means: Estimate, timezone: str, unit: str, step: Step
) -> pd.DataFrame:
    """A row for each of the `intervals`, over which `means` are the mean flows in m3/h."""
    first, end = intervals(times, timezone, step)
    flows = {name: values.repeat(end - first) for name, values in means._asdict().items()}
    return flow_table(times, flows, timezone, unit, step)


def demand_table(
    demand: Demand, throughput: np.ndarray, timezone: str, unit: str, step: Step
) -> pd.DataFrame:
    """`flow` is the `throughput`. Beside it are the flow as measured, and an interval's flags."""
    flows = {"flow": throughput, "measured": demand.flow}
    table = flow_table(demand.times, flows, timezone, unit, step)
    first, _ = intervals(demand.times, timezone, step)
    found = np.bitwise_or.reduceat(1 << demand.flag.astype(int), first)  # a bit for each flag
    names = {
        bits: " ".join(flag.name.lower() for flag in Flag if flag and bits >> flag & 1) or None
        for bits in set(found.tolist())
    }
    measured = table.pop("measured")
    return table.assign(measured=measured, flag=pd.Series(found, table.index).map(names))


def flow_table(
    times: np.ndarray, flows: dict[str, np.ndarray], timezone: str, unit: str, step: Step
) -> pd.DataFrame:
    """Mean flows over intervals of local time.

    `volume_m3` and `minutes` count only the slots that have a flow, so volumes add up to the
    same at every step, and a gap or a part of an interval shows.
    """
    begins = _begins(times, timezone, step)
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


def with_gallons(table: pd.DataFrame, unit: str) -> pd.DataFrame:
    """A table of flows in gallons gets its volumes in gallons too, as a last column."""
    if gallon := _GALLONS.get(unit):
        return table.assign(**{f"volume_{gallon}": table["volume_m3"] / to_m3(gallon)})
    return table


def _begins(times: np.ndarray, timezone: str, step: Step) -> np.ndarray:
    clock = local_time(times, timezone)
    begins = np.diff(clock // duration(step), prepend=-1) != 0
    if step != "day":
        begins |= clock % duration(step) == 0  # the repeated autumn hour is an hour of its own
    return begins
