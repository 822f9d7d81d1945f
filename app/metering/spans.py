"""The stretch of time that each reading stands for, and the flow during it."""

from typing import NamedTuple

import numpy as np

from app.core.time import DAY, HOUR, SLOT, Duration, slot_of
from app.core.units import to_m, to_m3, to_m3h
from app.metering.steps import LONGEST_STEP, MISSED, last_step, steps_between
from app.metering.totalizer import counted
from app.metering.zone_data import Meter, MeterSeries

LARGEST = 1e18  # keeps sums and squares finite


class Spans(NamedTuple):
    starts: np.ndarray
    ends: np.ndarray
    flow: np.ndarray  # m3/h, or m/h for a level; NaN where unknown


def spans(series: MeterSeries, steps: np.ndarray | None = None) -> Spans:
    """`steps` are those between the feed's readings, for a caller that has them."""
    meter, times = series.meter, series.times
    values = np.clip(series.values, -LARGEST, LARGEST)
    if not len(times):
        return Spans(times, times, values)
    steps = steps_between(times) if steps is None else steps
    if meter.kind in ("totalizer", "level"):
        return _changes(meter, times, values, steps)
    return _held(meter, times, values, steps)


def longest_hold(meter: Meter) -> Duration:
    """For how long an on-change meter's silence means "unchanged"."""
    return meter.max_gap or DAY


def longest_span(meter: Meter) -> Duration:
    """The most that another meter's reading stands for, beside a gap."""
    return meter.max_gap or LONGEST_STEP


def _held(meter: Meter, times: np.ndarray, values: np.ndarray, steps: np.ndarray) -> Spans:
    """A flow or a volume speaks of the interval on one side of its time."""
    backward = meter.stamp == "end" and not meter.on_change
    if backward:
        steps = np.append(steps[:1] if len(steps) else SLOT, steps)
        intervals = np.append(steps[0], np.diff(times))
    else:
        steps = np.append(steps, last_step(times))
        intervals = np.append(np.diff(times), longest_hold(meter) if meter.on_change else steps[-1])

    unbroken = _unbroken(meter, intervals, steps)
    # A reading stands for its length, and a volume passed in the time that was metered.
    if meter.on_change:
        lengths, metered = np.minimum(intervals, longest_hold(meter)), steps
    else:
        lengths = np.where(unbroken, intervals, np.minimum(steps, longest_span(meter)))
        metered = np.where(unbroken, intervals, steps)

    if meter.kind == "flow":
        flow = values * to_m3h(meter.unit)
    else:
        # A lone volume does not say how long it took to pass.
        flow = values * (to_m3(meter.unit) * HOUR / metered if len(times) > 1 else np.nan)
    return Spans(times - lengths, times, flow) if backward else Spans(times, times + lengths, flow)


def _changes(meter: Meter, times: np.ndarray, values: np.ndarray, steps: np.ndarray) -> Spans:
    """A totalizer or a level speaks through the difference between two readings."""
    intervals = np.diff(times)
    if meter.kind == "level":
        change = np.diff(values) * to_m(meter.unit)
    else:
        change = counted(values, intervals) * to_m3(meter.unit)
    flow = np.where(_unbroken(meter, intervals, steps), change * (HOUR / intervals), np.nan)
    if not meter.on_change:
        return Spans(times[:-1], times[1:], flow)
    # Silence counts from the next slot on: the rest of this one may not have happened yet.
    return Spans(
        np.append(times[:-1], slot_of(times[-1] + SLOT - 1)),
        np.append(times[1:], times[-1] + longest_hold(meter)),
        np.append(flow, 0 * values[-1]),  # NaN if that reading is unusable
    )


def _unbroken(meter: Meter, intervals: np.ndarray, steps: np.ndarray) -> np.ndarray:
    if meter.on_change:
        return intervals <= longest_hold(meter)
    return intervals <= (meter.max_gap or MISSED * np.minimum(steps, LONGEST_STEP))
