"""A zone's demand: the signed sum of its meters, with the reason for each slot left out."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, reduce

import numpy as np

from app.demand import cleaning
from app.demand.calendar import HOLIDAY, SATURDAY, SUNDAY, Calendar
from app.demand.days import date_of, wall_clock
from app.demand.grid import flow_and_step
from app.demand.record import Feed, Meter, Record
from app.demand.spans import longest_hold
from app.demand.steps import last_step
from app.demand.time import DAY, HOUR, SLOT, Duration, Instant, slot_of

FURTHEST_CONTEXT = 3 * 365 * DAY  # so that a reading stamped 1970 costs no memory


class Flag(IntEnum):
    USED = 0
    GAP = 1
    SPIKE = 2
    OUTLIER = 3
    FLAT = 4
    EXCLUDED = 5


@dataclass(frozen=True)
class Demand:
    start: Instant
    flow: np.ndarray  # m3/h as measured, NaN where any meter is missing
    flag: np.ndarray
    step: np.ndarray  # of the slowest meter, in ms: a whole number of slots

    @cached_property
    def times(self) -> np.ndarray:
        return self.start + SLOT * np.arange(len(self.flow))

    @cached_property
    def used(self) -> np.ndarray:
        return np.where(self.flag == Flag.USED, self.flow, np.nan)


def demand(record: Record, start: Instant, end: Instant) -> Demand:
    """The period's slots, judged in the light of all the record's readings."""
    first, last = _extent(record, start, end)
    times = np.arange(first, last, SLOT)
    excluded = np.zeros(len(times), bool)
    for since, until in record.excluded:
        excluded[slice(*np.searchsorted(times, [slot_of(since), until]))] = True

    flow, flag, step = _summed(record.feeds, first, last)
    judged = np.where(excluded | (flag != Flag.USED), np.nan, flow)
    flag[_outliers(judged, step, times, record.calendar)] = Flag.OUTLIER
    flag[excluded] = Flag.EXCLUDED
    flag[np.isnan(flow)] = Flag.GAP
    period = slice(*np.searchsorted(times, [start, end]))
    return Demand(start, flow[period], flag[period], step[period])


def newest(record: Record) -> Instant | None:
    """The time of the newest usable reading of the meter that lags most."""
    reaches = _reaches(record)
    return min(time for time, _ in reaches) if reaches else None


def latest(record: Record) -> Instant | None:
    """The first slot that comes after that reading, and after the time that it stands for."""
    reaches = _reaches(record)
    return min(slot_of(end - 1) + SLOT for _, end in reaches) if reaches else None


def _reaches(record: Record) -> list[tuple[Instant, Instant]]:
    """For each meter, the time of its newest word and the end of what that word covers."""
    usable = [feed.times[~np.isnan(feed.values)] for feed in record.feeds]
    if not all(map(len, usable)):
        return []
    front = max((int(times[-1]) for times in usable), default=0)
    reaches = []
    for feed, times in zip(record.feeds, usable, strict=True):
        meter, time, length = feed.meter, int(times[-1]), 1
        if meter.on_change:
            broken = feed.times[feed.times > time][:1]
            time = int(min(front, time + longest_hold(meter), *broken))
        elif meter.stamp == "start" and meter.kind in ("flow", "volume"):
            length = min(last_step(feed.times[feed.times <= time]), meter.max_gap or HOUR)
        reaches.append((time, time + length))
    return reaches


def _extent(record: Record, start: Instant, end: Instant) -> tuple[Instant, Instant]:
    ends = [int(feed.times[at]) for feed in record.feeds if len(feed.times) for at in (0, -1)]
    first = max(slot_of(min(ends, default=start)) - HOUR, start - FURTHEST_CONTEXT)
    last = min(slot_of(max(ends, default=start)) + HOUR, end + FURTHEST_CONTEXT)
    return min(first, start), max(last, end)


def _summed(
    feeds: tuple[Feed, ...], start: Instant, end: Instant
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Flow, flag and step. Spikes and flat runs are sought per meter: a sum hides a stuck inlet."""
    meters = []
    for feed in feeds:
        flow, step = flow_and_step(feed, start, end)
        flow *= feed.coefficient
        flat = cleaning.flat_runs(flow, longer_than=_longest_rest(feed.meter, step))
        meters.append((flow, step, flat))
    # A stuck value must not set the fences.
    peak = max(cleaning.usual_peak(flow[~flat]) for flow, _, flat in meters)

    flag = np.zeros(len(meters[0][0]), np.uint8)
    for flow, step, flat in meters:
        fixed = _is_fixed_draw(flow, flat, peak)
        moving = flow if fixed else np.where(flat, np.nan, flow)
        flag[cleaning.spikes(moving, step, peak=peak)] = Flag.SPIKE
        flag[flat & (not fixed)] = Flag.FLAT
    flows, steps, _ = zip(*meters, strict=True)
    return reduce(np.add, flows), flag, reduce(np.maximum, steps)


def _longest_rest(meter: Meter, step: np.ndarray) -> Duration | np.ndarray:
    if meter.kind == "level":
        return FURTHEST_CONTEXT  # a steady rise is a tank that fills
    if meter.on_change:
        return max(meter.max_gap or 6 * HOUR, 2 * HOUR) + SLOT
    return np.maximum(2 * HOUR, 5 * step)


def _is_fixed_draw(flow: np.ndarray, flat: np.ndarray, peak: float) -> bool:
    """A lesser meter that hardly ever moves, such as an export at a contracted rate."""
    always = flat.sum() > 0.9 * np.count_nonzero(np.abs(flow) > 0)
    return bool(always and np.abs(flow[flat]).max() < peak)


def _outliers(
    flow: np.ndarray, step: np.ndarray, times: np.ndarray, calendar: Calendar
) -> np.ndarray:
    wall = wall_clock(times, calendar.timezone)
    first, last = int(wall.min() // DAY), int(wall.max() // DAY)
    slots = (wall - first * DAY) // SLOT
    roles = calendar.roles(date_of(first), last - first + 1)
    # No other day says what is usual on a holiday.
    kinds = np.where(roles == HOLIDAY, -1, np.digitize(roles, [SATURDAY, SUNDAY]))
    return cleaning.outliers(flow, step, slots, kinds)
