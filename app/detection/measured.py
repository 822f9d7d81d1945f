"""A zone's flow as measured. Cleaning would hide a gross burst, and uses hindsight."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from app.core.arrays import take
from app.core.time import SECOND, SLOT, Duration, Instant, Period, slot_of
from app.metering.resampling import REACH, spans
from app.metering.zone import meter_parts, total_flow
from app.metering.zone_data import MeterSeries, ZoneData

STAMP_TOLERANCE = 5 * SECOND  # a reading this early still completes its slot


@dataclass(frozen=True)
class MeasuredFlow:
    """Flows in m3/h by five-minute slot from `start`, NaN where unknown."""

    data: ZoneData
    start: Instant
    meter_flows: np.ndarray  # each meter's part of the flow, shape (meters, slots); NaN if idle
    flow: np.ndarray  # their sum
    step: np.ndarray  # the time between the slowest meter's readings, by slot

    @classmethod
    def of(cls, data: ZoneData, start: Instant, end: Instant) -> Self:
        flows, steps = zip(*meter_parts(data.meter_series, start, end), strict=True)
        total = total_flow(data.meter_series, flows, start)
        return cls(data, start, np.array(flows), total, np.maximum.reduce(steps))

    @property
    def timezone(self) -> str:
        return self.data.calendar.timezone

    def slots(self, start: Instant, end: Instant) -> slice:
        return slice(*(max((time - self.start) // SLOT, 0) for time in (start, end)))

    def without(self, periods: list[Period]) -> Self:
        flow = self.flow.copy()
        for period in periods:
            flow[self.slots(*period)] = np.nan
        return replace(self, flow=flow)

    def means(self, edges: np.ndarray, step: Duration) -> np.ndarray:
        """Mean flow in the steps that begin at `edges`, shaped as it. NaN if a meter is slower."""
        slots = (edges[..., None] - self.start + np.arange(0, step, SLOT)) // SLOT
        return take(np.where(self.step <= step, self.flow, np.nan), slots).mean(-1)

    def gaps(self, start: Instant, end: Instant) -> list[Period]:
        missing = np.isnan(self.flow[self.slots(start, end)])
        edges = start + SLOT * np.flatnonzero(np.diff(missing, prepend=False, append=False))
        return [(first, last) for first, last in edges.reshape(-1, 2).tolist()]

    def first_within(self, periods: list[Period]) -> Instant | None:
        """The first slot of these periods whose flow is known."""
        for start, end in periods:
            if len(known := np.flatnonzero(~np.isnan(self.flow[self.slots(start, end)]))):
                return max(start, self.start) + SLOT * int(known[0])
        return None

    def is_missing(self, start: Instant, end: Instant) -> bool:
        return bool(np.isnan(self.flow[self.slots(start, end)]).all())

    def decided_at(self, end: Instant) -> Instant:
        """The time of the reading that completed the flow up to `end`."""
        reporting = (series for series in self.data.meter_series if len(series.times))
        serving = (series for series in reporting if series.in_service(end - 1))
        return max((_completing_reading(series, int(end)) for series in serving), default=int(end))


def complete_until(data: ZoneData) -> Instant | None:
    """The end of the last slot that every meter in service has reported in full."""
    serving = data.in_service()
    if not all(len(series.times) for series in serving):
        return None
    # A meter that reports on change is as up to date as the newest reading of any.
    newest = max(int(series.times[-1]) for series in serving)
    ends = [
        newest if series.meter.on_change else int(_span_ends(series, len(series.times))[1][-1])
        for series in serving
    ]
    return slot_of(min(ends) + STAMP_TOLERANCE)


def _completing_reading(series: MeterSeries, end: Instant) -> Instant:
    if series.meter.on_change:
        return end
    times, ends = _span_ends(series, int(np.searchsorted(series.times, end)) + 1)
    return int(times[min(int(np.searchsorted(ends, end - STAMP_TOLERANCE)), len(times) - 1)])


def _span_ends(series: MeterSeries, stop: int) -> tuple[np.ndarray, np.ndarray]:
    """The last few readings before row `stop`, and where the time that each stands for ends."""
    rows = slice(max(stop - 2 * REACH, 0), stop)
    times = series.times[rows]
    ends = spans(replace(series, times=times, values=series.values[rows])).ends
    return times, ends if len(ends) == len(times) else times
