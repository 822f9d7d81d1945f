"""A zone's flow as measured. Cleaning would hide a gross burst, and uses hindsight."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self
from zlib import crc32

import numpy as np

from app.core.time import SECOND, SLOT, Duration, Instant, Period, slot_of
from app.metering.resampling import REACH, longest_hold, spans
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

    @property
    def times(self) -> np.ndarray:
        return self.start + SLOT * np.arange(len(self.flow))

    def slots(self, start: Instant, end: Instant) -> slice:
        return slice(*(max((time - self.start) // SLOT, 0) for time in (start, end)))

    def without(self, periods: list[Period]) -> Self:
        flow = self.flow.copy()
        for period in periods:
            flow[self.slots(*period)] = np.nan
        return replace(self, flow=flow)

    def at(self, times: np.ndarray) -> np.ndarray:
        """The flow in the slots that begin at `times`, shaped as it."""
        slots = (times - self.start) // SLOT
        inside = (slots >= 0) & (slots < len(self.flow))
        return np.where(inside, self.flow.take(slots, mode="clip"), np.nan)

    def means(self, edges: np.ndarray, step: Duration) -> np.ndarray:
        """Mean flow in the steps that begin at `edges`, shaped as it. NaN if a meter is slower."""
        times = edges[..., None] + np.arange(0, step, SLOT)
        slower = self.step.take((times - self.start) // SLOT, mode="clip") > step
        return np.where(slower, np.nan, self.at(times)).mean(-1)

    def step_before(self, end: Instant) -> Duration:
        return int(self.step.take((end - self.start) // SLOT - 1, mode="clip"))

    def first_slower(self, step: Duration, start: Instant, end: Instant) -> Instant | None:
        """The period's first known slot in which a meter reports less often than `step`."""
        slots = self.slots(start, end)
        slower = np.flatnonzero((self.step[slots] > step) & ~np.isnan(self.flow[slots]))
        return self.start + SLOT * (slots.start + int(slower[0])) if len(slower) else None

    def known_time(self, start: Instant, end: Instant) -> Duration:
        return SLOT * int(np.count_nonzero(~np.isnan(self.flow[self.slots(start, end)])))

    def known_until(self, end: Instant) -> Instant:
        """The end of the last known slot before `end`."""
        known = np.flatnonzero(~np.isnan(self.flow[self.slots(self.start, end)]))
        return self.start + SLOT * (int(known[-1]) + 1 if len(known) else 0)

    def checksums(self, starts: range, end: Instant) -> list[int]:
        """For each period from one of the starts to the next, or to `end`.

        It changes with the period's flow or step, and is never 0.
        """
        slots = self.slots(starts.start, end)
        flow, step = self.flow[slots], self.step[slots]
        table = np.where(np.isnan(flow), 0.0, [flow, step]).T.tobytes()
        size = starts.step // SLOT * 2 * flow.itemsize
        return [crc32(table[at : at + size]) or 1 for at in range(0, size * len(starts), size)]

    def is_missing(self, start: Instant, end: Instant) -> bool:
        return bool(np.isnan(self.flow[self.slots(start, end)]).all())

    def decided_at(self, end: Instant) -> Instant:
        """The time of the reading that completed the flow up to `end`."""
        reporting = (series for series in self.data.meter_series if len(series.times))
        serving = (series for series in reporting if series.in_service(end - 1))
        return max((_completing_reading(series, int(end)) for series in serving), default=int(end))


def complete_until(
    data: ZoneData, heard_until: Instant = 0, late: Mapping[str, Instant] | None = None
) -> Instant | None:
    """The end of the last slot that every meter in service has reported in full.

    A meter that reports on change is as up to date as the newest reading of any. Up to
    `heard_until` its silence, too, means that nothing has changed. One that is `late` is known
    only up to its own time there.
    """
    serving = data.in_service()
    if not all(len(series.times) for series in serving):
        return None
    newest = max(int(series.times[-1]) for series in serving)

    def end_of(series: MeterSeries) -> Instant:
        if not series.meter.on_change:
            return int(_span_ends(series, len(series.times))[1][-1])
        held_until = int(series.times[-1]) + longest_hold(series.meter)
        if late and series.meter.id in late:
            return max(int(series.times[-1]), min(late[series.meter.id], held_until))
        return max(newest, min(heard_until, held_until))

    return slot_of(min(map(end_of, serving)) + STAMP_TOLERANCE)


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
