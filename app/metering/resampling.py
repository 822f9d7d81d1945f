"""A meter's readings as one flow for each five-minute slot of UTC.

The times of the readings tell the meter's step. The step tells the span of time that each reading
stands for. A slot's flow is the time-weighted mean of the spans that overlap it.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from app.core.time import DAY, HOUR, SLOT, Duration, Instant, slot_of
from app.core.units import to_m, to_m3, to_m3h
from app.metering.totalizer import counted
from app.metering.zone_data import Meter, MeterSeries

REACH = 14  # how many intervals on each side bear on a step
LONGEST_STEP = HOUR
MISSED = 1.5  # steps: in a longer interval, a reading is missing
LONGEST_OFF, FEWEST_SILENCES = 3 * DAY, 2  # of a meter that says nothing while nothing flows
LARGEST = 1e18  # keeps sums and squares finite


class Spans(NamedTuple):
    starts: np.ndarray
    ends: np.ndarray
    flow: np.ndarray  # m3/h, or m/h for a level; NaN where unknown


def meter_flow(series: MeterSeries, start: Instant, end: Instant) -> np.ndarray:
    """Each slot's mean flow in m3/h (a level's rise in m/h), without the coefficient."""
    return flow_and_step(series, start, end)[0]


def flow_and_step(
    series: MeterSeries, start: Instant, end: Instant
) -> tuple[np.ndarray, np.ndarray]:
    """`meter_flow`, and the meter's step at each slot, rounded to a whole number of slots."""
    steps = steps_between(series.times)
    flow = _slot_means(spans(series, steps), start, end)
    condensed = series.between(start, start + SLOT * len(flow)).condensed
    flow[(condensed.times - start) // SLOT] = condensed.flow
    if series.meter.on_change or steps.max(initial=0) < 1.5 * SLOT:
        return flow, np.full(len(flow), SLOT)
    middles = start + SLOT // 2 + SLOT * np.arange(len(flow))
    step = steps[np.searchsorted(series.times[1:-1], middles, side="right")]
    return flow, np.clip((step + SLOT // 2) // SLOT * SLOT, SLOT, LONGEST_STEP)


def steps_between(times: np.ndarray) -> np.ndarray:
    """The meter's step at each interval between two readings."""
    intervals = np.diff(times)
    if not (changes := intervals[1:] != intervals[:-1]).any():
        return intervals
    # Far from any change of interval, that interval is the step.
    margin, steps = REACH + 1, intervals.copy()
    near = np.convolve(changes, np.ones(2 * margin + 2))[margin:-margin] > 0
    steps[near] = _robust_steps(intervals[near])
    return steps


def _robust_steps(intervals: np.ndarray) -> np.ndarray:
    padded, half = np.pad(intervals, REACH, "reflect"), REACH // 2
    nearby = np.sort(sliding_window_view(padded, REACH + 1))
    # A median keeps a change of step sharp.
    median = nearby[half:-half, half]
    # Where every other reading is lost, it is a multiple of the step that the rest still keep.
    lower_quartile = nearby[:, half // 2]
    before, after = lower_quartile[:-REACH], lower_quartile[REACH:]
    shorter_step = np.maximum(np.maximum(before, after), 1)
    multiple = median / shorter_step
    whole = np.abs(multiple - multiple.round()) < 0.05
    return np.where((multiple > MISSED) & whole, shorter_step, median)


def last_step(times: np.ndarray) -> int:
    """The step at the newest reading. It follows a meter that speeds up within two readings."""
    if len(times) < 2:
        return SLOT
    return int(min(steps_between(times[-2 * REACH :])[-1], np.diff(times[-3:]).max()))


def spans(series: MeterSeries, steps: np.ndarray | None = None) -> Spans:
    """`steps` are those between the readings, for a caller that has them."""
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
    """A flow or a volume describes the interval on one side of its time."""
    backward = meter.stamp == "end" and not meter.on_change
    if backward:
        steps = np.append(steps[:1] if len(steps) else SLOT, steps)
        intervals = np.append(steps[0], np.diff(times))
    else:
        steps = np.append(steps, last_step(times))
        intervals = np.append(np.diff(times), longest_hold(meter) if meter.on_change else steps[-1])

    unbroken = _unbroken(meter, intervals, steps)
    if meter.kind == "flow" and not (backward or meter.max_gap):
        unbroken |= _silent_while_off(values, intervals, unbroken)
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


def _silent_while_off(
    values: np.ndarray, intervals: np.ndarray, unbroken: np.ndarray
) -> np.ndarray:
    """The zeros that hold until the next reading, if the meter falls silent whenever it is off.

    It must do so after most of its zeros, and more than once, which could be a failure.
    """
    silent = (values == 0) & ~unbroken & (intervals <= LONGEST_OFF)
    habit = silent.sum() >= max(FEWEST_SILENCES, np.count_nonzero(values == 0) / 2)
    return silent & habit


def _changes(meter: Meter, times: np.ndarray, values: np.ndarray, steps: np.ndarray) -> Spans:
    """A totalizer or a level gives a flow by the difference between two readings."""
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


def _slot_means(readings: Spans, start: Instant, end: Instant) -> np.ndarray:
    count = len(range(start, end, SLOT))
    starts = np.maximum(readings.starts - start, 0)
    ends = np.minimum(readings.ends - start, count * SLOT)
    inside = (starts < ends) & ~np.isnan(readings.flow)
    starts, ends, flow = starts[inside], ends[inside], readings.flow[inside]

    # Cut spans at the slots' edges. A running sum would be shorter, but one absurd value would
    # drown every slot after it.
    slot = starts // SLOT
    pieces = (ends - 1) // SLOT - slot + 1
    if pieces.max(initial=1) > 1:
        slot = np.repeat(slot - np.cumsum(pieces) + pieces, pieces) + np.arange(pieces.sum())
        starts = np.maximum(np.repeat(starts, pieces), slot * SLOT)
        ends = np.minimum(np.repeat(ends, pieces), (slot + 1) * SLOT)
        flow = np.repeat(flow, pieces)
    share = (ends - starts) / SLOT
    covered = np.bincount(slot, share, count)

    # A reading counts for its own slot at once, but the seconds by which a late one overhangs
    # the next slot do not make that slot known.
    own = ((readings.starts + readings.ends)[inside] // 2 - start) // SLOT
    known = covered >= 0.5
    known[own[(own >= 0) & (own < count)]] = True
    total = np.bincount(slot, share * flow, count)
    return np.divide(total, covered, out=np.full(count, np.nan), where=known)
