"""A reservoir's present level and inflow, from the readings of its meters."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.core.time import HOUR, SLOT, Duration, Instant, slot_of
from app.core.units import to_m
from app.metering.resampling import longest_hold, meter_flow
from app.metering.zone_data import Meter, MeterSeries
from app.supply.config import STEP

FRESH: Duration = 2 * HOUR  # an hourly logger may miss one reading
RESOLUTION = 0.1  # m: any gauge shows a change of this much


class Level(NamedTuple):
    time: Instant
    metres: float


def fresh_for(meter: Meter) -> Duration:
    """For how long a reading tells the present."""
    return longest_hold(meter) if meter.on_change else max(meter.max_gap or 0, FRESH)


@dataclass(frozen=True)
class Gauges:
    """The readings up to and including `now`. `levels` holds usable ones only, and one at least."""

    levels: MeterSeries
    inflows: MeterSeries | None
    now: Instant

    @property
    def level(self) -> Level:
        metres = self.levels.values[-1] * to_m(self.levels.meter.unit)
        return Level(int(self.levels.times[-1]), float(metres))

    def metered_inflow(self, start: Instant) -> np.ndarray:
        """In m3/h for each slot from `start` up to now. It is NaN where unknown."""
        start, end = slot_of(start), slot_of(self.now) + SLOT
        if self.inflows is None:
            return np.full(len(range(start, end, SLOT)), np.nan)
        return meter_flow(self.inflows, start, end)

    def inflow(self, area: float, outflow: float) -> float | None:
        """The newest that was metered, or else what the level's last rise implies, in m3/h."""
        metered = self.metered_inflow(self.now - FRESH)
        if len(known := metered[~np.isnan(metered)]):
            return max(float(known[-1]), 0)
        times, values = self.levels.times, self.levels.values
        earlier = np.searchsorted(times, times[-1] - STEP, side="right") - 1
        if earlier < 0 or times[-1] - times[earlier] > fresh_for(self.levels.meter):
            return None
        rise = (values[-1] - values[earlier]) * to_m(self.levels.meter.unit)
        return max(float(area * rise * HOUR / (times[-1] - times[earlier])) + outflow, 0)

    def is_frozen(self, area: float, outflow: float, possible_inflows: np.ndarray) -> bool:
        """Whether the level has kept one value for hours in which the flows must have moved it.

        `possible_inflows` stand in for an inflow that was not metered. Flows are in m3/h.
        """
        times, values = self.levels.times, self.levels.values
        first = np.searchsorted(times, self.now - FRESH, side="right") - 1
        if first < 0 or np.ptp(values[first:]) > 0:
            return False
        metered = self.metered_inflow(self.now - FRESH)
        inflows = possible_inflows if np.isnan(metered).all() else metered[~np.isnan(metered)]
        return bool(np.abs(inflows - outflow).min() * FRESH / HOUR / area > RESOLUTION)

    def level_at(self, instant: Instant, area: float, outflow: float) -> float:
        """The newest level, carried to a nearby instant by the flows in between."""
        time, metres = self.level
        inflow = self.inflow(area, outflow)
        if inflow is None or self.levels.meter.on_change:
            return metres
        since = np.nan_to_num(self.metered_inflow(min(time, instant)), nan=inflow).mean()
        return metres + float(since - outflow) * (instant - time) / HOUR / area
