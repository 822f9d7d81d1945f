"""A zone's demand: the signed sum of its meters, with the reason for each slot left out."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, reduce

import numpy as np

from app.core.time import ALWAYS, DAY, SLOT, Instant, Period, slot_of
from app.metering.boundary import Adjustment, adjusted, adjustments
from app.metering.cleaning.dead import Cause, zero_runs
from app.metering.cleaning.extent import usual_peak
from app.metering.cleaning.flat import flat_runs, is_fixed_draw
from app.metering.cleaning.outliers import outliers
from app.metering.cleaning.spikes import spikes
from app.metering.resampling import (
    LONGEST_STEP,
    flow_and_step,
    last_step,
    longest_hold,
    longest_span,
)
from app.metering.zone_data import MeterSeries, ZoneData

LONGEST_CONTEXT = 3 * 365 * DAY  # so that a reading stamped 1970 costs no memory
LEAST_DEMAND = 0.005  # m3/h: less than one household takes


class Flag(IntEnum):
    USED = 0
    GAP = 1
    SPIKE = 2
    OUTLIER = 3
    FLAT = 4
    EXCLUDED = 5
    OUTAGE = 6
    ZERO = 7  # an outage or a dead meter: the readings do not tell which


STUCK_OR_ZERO = Flag.FLAT, Flag.OUTAGE, Flag.ZERO  # of readings that do not follow the demand
# Where a zone's meters differ, the later one holds.
ZERO_FLAGS = {Cause.OUTAGE: Flag.OUTAGE, Cause.UNKNOWN: Flag.ZERO, Cause.DEAD: Flag.FLAT}


@dataclass(frozen=True)
class Demand:
    start: Instant
    flow: np.ndarray  # m3/h as measured, NaN where any meter is missing
    flag: np.ndarray
    step: np.ndarray  # of the slowest meter, in ms: a whole number of slots
    adjustments: tuple[Adjustment, ...] = ()  # for the zone's boundary changes
    meter_flag: np.ndarray | None = None  # as `metered` gives them, if `flag` is for learning

    @cached_property
    def times(self) -> np.ndarray:
        return self.start + SLOT * np.arange(len(self.flow))

    @cached_property
    def used(self) -> np.ndarray:
        return np.where(self.flag == Flag.USED, self.flow, np.nan)

    @cached_property
    def adjusted(self) -> np.ndarray:
        """`used`, as it would have been within the newest boundary. It is for learning only."""
        return adjusted(self.used, self.times, self.adjustments)


def demand(data: ZoneData, start: Instant, end: Instant) -> Demand:
    """Resample, sum and clean the zone's meters, for each slot of the period.

    Readings outside the period bear on the flags, so `data` should hold some weeks around it.
    """
    first, last = _extent(data, start, end)
    times = np.arange(first, last, SLOT)
    excluded = _during(data.excluded, times)
    flow, flag, meter_flag, step = _summed(data, first, last)
    unflagged = np.where(excluded | (flag != Flag.USED), np.nan, flow)
    steps = adjustments(unflagged, times, data.boundary_changes, data.calendar.timezone)
    flag[outliers(adjusted(unflagged, times, steps), step, times, data.calendar)] = Flag.OUTLIER
    flag[excluded & ~np.isnan(flow)] = Flag.EXCLUDED
    period = slice(*np.searchsorted(times, [start, end]))
    return Demand(start, flow[period], flag[period], step[period], steps, meter_flag[period])


def metered(data: ZoneData, start: Instant, end: Instant) -> Demand:
    """As `demand`, with the flags for reporting: gaps, meters' faults and runs at zero."""
    first, last = _extent(data, start, end)
    flow, _, flag, step = _summed(data, first, last)
    period = slice(*np.searchsorted(np.arange(first, last, SLOT), [start, end]))
    return Demand(start, flow[period], flag[period], step[period])


def meter_parts(
    meter_series: tuple[MeterSeries, ...], start: Instant, end: Instant
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each meter's signed flow (m3/h) and its step, by slot. Out of service, the flow is NaN."""
    parts, times = [], np.arange(start, end, SLOT)
    for series in meter_series:
        flow, step = flow_and_step(series, start, end)
        idle = ~series.in_service(times)
        flow[idle], step[idle] = np.nan, SLOT
        parts.append((flow * series.coefficient, step))
    return parts


def total_flow(
    meter_series: tuple[MeterSeries, ...], flows: Sequence[np.ndarray], start: Instant
) -> np.ndarray:
    """The sum of those flows over the meters in service: NaN if one is missing, or none serves."""
    times = start + SLOT * np.arange(len(flows[0]))
    total, metered = np.zeros(len(times)), np.zeros(len(times), bool)
    for series, flow in zip(meter_series, flows, strict=True):
        serving = series.in_service(times)
        total += np.where(serving, flow, 0)
        metered |= serving
    return np.where(metered, total, np.nan)


def draws_nothing(data: ZoneData, start: Instant, end: Instant) -> bool:
    """Whether the period has flows, and they come to no water at all."""
    series = data.between(start, end).meter_series
    total = total_flow(series, [flow for flow, _ in meter_parts(series, start, end)], start)
    known = total[~np.isnan(total)]
    return bool(len(known) and abs(known.mean()) < LEAST_DEMAND)


def stuck_since(found: Demand) -> Instant | None:
    """If the last flows are flat or at zero, the end of the slot before those."""
    still = np.isin(found.flag, STUCK_OR_ZERO)
    stuck, moving = found.times[still], found.times[~still & (found.flag != Flag.GAP)]
    return int(moving[-1]) + SLOT if len(stuck) and len(moving) and stuck[-1] > moving[-1] else None


def oldest(data: ZoneData) -> Instant:
    """The time of the first reading of any meter. There must be one."""
    return min(int(series.times[0]) for series in data.meter_series if len(series.times))


def newest(data: ZoneData) -> Instant | None:
    """The time of the newest usable reading of the meter that lags most."""
    spans = _newest_spans(data)
    return min(time for time, _ in spans) if spans else None


def latest(data: ZoneData) -> Instant | None:
    """The first slot that comes after that reading, and after the time that it stands for."""
    spans = _newest_spans(data)
    return min(slot_of(end - 1) + SLOT for _, end in spans) if spans else None


def _newest_spans(data: ZoneData) -> list[tuple[Instant, Instant]]:
    """For each meter in service, the time of its newest usable reading and its span's end."""
    serving = data.in_service()
    usable = [series.times[~np.isnan(series.values)] for series in serving]
    front = max((int(times[-1]) for times in usable if len(times)), default=None)
    spans = []
    for series, times in zip(serving, usable, strict=True):
        if front is None or not (len(times) or series.period[0] > ALWAYS[0]):
            return []
        if not len(times):  # a meter that is yet to report: the zone is known up to its date
            spans.append((series.period[0] - 1, series.period[0]))
            continue
        meter, time, length = series.meter, int(times[-1]), 1
        if meter.on_change:
            broken = series.times[series.times > time][:1]
            time = int(min(front, time + longest_hold(meter), *broken))
        elif meter.stamp == "start" and meter.kind in ("flow", "volume"):
            length = min(last_step(series.times[series.times <= time]), longest_span(meter))
        spans.append((time, time + length))
    return spans


def _extent(data: ZoneData, start: Instant, end: Instant) -> tuple[Instant, Instant]:
    """The period, widened to take in the readings around it."""
    ends = [
        int(series.times[at]) for series in data.meter_series if len(series.times) for at in (0, -1)
    ]
    first = max(slot_of(min(ends, default=start)) - LONGEST_STEP, start - LONGEST_CONTEXT)
    last = min(slot_of(max(ends, default=start)) + LONGEST_STEP, end + LONGEST_CONTEXT)
    return min(first, start), max(last, end)


def _during(periods: tuple[Period, ...], times: np.ndarray) -> np.ndarray:
    """Which of the slots that begin at `times` are touched by one of the periods."""
    inside = np.zeros(len(times), bool)
    for since, until in periods:
        inside[slice(*np.searchsorted(times, [slot_of(since), until]))] = True
    return inside


def _summed(
    data: ZoneData, start: Instant, end: Instant
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Flow, the flags for learning, those for reporting, and step.

    Spikes and flat runs are sought per meter: a sum hides a stuck inlet.
    """
    meter_series, times = data.meter_series, np.arange(start, end, SLOT)
    parts = zip(meter_series, meter_parts(meter_series, start, end), strict=True)
    meters = [(flow, step, flat_runs(series.meter, flow, step)) for series, (flow, step) in parts]
    # A stuck value must not set the fences.
    peak = max(usual_peak(flow[~flat]) for flow, _, flat in meters)

    flag, no_water = np.zeros(len(times), np.uint8), _during(data.no_water, times)
    for flow, step, flat in meters:
        stuck = flat & (not is_fixed_draw(flow, flat, peak))
        faulty = spikes(np.where(stuck, np.nan, flow), step, peak=peak)
        flag[faulty], flag[stuck] = Flag.SPIKE, Flag.FLAT
        flow[no_water & (faulty | stuck | np.isnan(flow))] = 0
    flows, steps, _ = zip(*meters, strict=True)
    total = total_flow(meter_series, flows, start)

    unflagged = (flag == Flag.USED) & ~no_water
    causes = np.array(
        [
            zero_runs(series.meter, np.where(unflagged, flow, np.nan), step, total)
            for series, flow, step in zip(meter_series, flows, steps, strict=True)
        ]
    )
    for cause, its_flag in ZERO_FLAGS.items():
        flag[(causes == cause).any(0)] = its_flag
    flag[no_water], flag[_during(data.meter_faults, times)] = Flag.OUTAGE, Flag.FLAT
    flag[np.isnan(total)] = Flag.GAP
    # Learning follows a holiday, and takes a dropout as an outlier. A report vouches for neither.
    reported = flag.copy()
    for cause, its_flag in (Cause.LONG_STOP, Flag.ZERO), (Cause.DROPOUT, Flag.FLAT):
        reported[(flag == Flag.USED) & (causes == cause).any(0)] = its_flag
    return total, flag, reported, reduce(np.maximum, steps)
