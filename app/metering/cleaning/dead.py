"""Runs of zero: meters that have died, outages, and zones and pumps that are off at times.

After an outage the mains and tanks refill, and people draw what they had to put off. After a
meter's fault the flow is back on its pattern at once, since it never left it.
"""

from enum import IntEnum

import numpy as np

from app.core.arrays import known, means, median, ratio, take
from app.core.time import DAY, HOUR, SLOT, SLOTS_A_DAY, WEEK
from app.metering.cleaning.extent import box
from app.metering.cleaning.flat import LEAST_OFF, OVER_WEEKLY, longest_rest
from app.metering.zone_data import Meter

NOISE = 1 / 1000, 1 / 50  # of a meter's high flows: how far from zero a dead one may read
LEAST_SHARE = 1 / 4  # of a zone's flow. The loss of a lesser meter's is like any day's change
LONGEST_JUDGED = 2 * WEEK  # after that the old pattern says little, and a zone may be shut
LONGEST_STANDSTILL = DAY  # of a counter that is believed. After that it may have jammed
# A refill lasts so long, and takes this share more than those hours do on any day nearby.
REFILLS = (HOUR, 1 / 2), (3 * HOUR, 1 / 4)
LEAST_DROP = 1 / 10  # of a meter's high flows: the usual flow from which a brief zero is a fault
CAUGHT_UP = 3 / 4  # of the water that a run has missed


class Cause(IntEnum):
    NONE = 0  # the slot is in no run, or in an ordinary stop
    DEAD = 1  # water flowed, and was not measured
    OUTAGE = 2  # none flowed
    UNKNOWN = 3  # the readings fit both
    LONG_STOP = 4  # so they do here, but the zone is often off: it is most likely a holiday
    DROPOUT = 5  # as `DEAD`, but too brief to be a flat run


def zero_runs(meter: Meter, flow: np.ndarray, step: np.ndarray, total: np.ndarray) -> np.ndarray:
    """The `Cause` of each slot in an unusual run at zero, if the zone's flow was lost with it.

    `flow` is the meter's signed part of the zone's `total`, both in m3/h. They, `step` (ms) and
    the result have shape (slots,). Gaps do not end a run.
    """
    causes, slots = np.zeros(len(flow), np.uint8), np.flatnonzero(~np.isnan(flow))
    if meter.kind == "level":  # a steady level is a full tank
        return causes
    sizes = np.abs(flow[slots])
    high = box(sizes, tails=1 / 50)[1]
    allowed = np.broadcast_to(longest_rest(meter, step), flow.shape) // SLOT

    for run in _unusual_stops(slots, sizes == 0)[0]:
        if len(run) <= allowed[run[0]] and _is_dropout(meter, total, run, step, high):
            causes[run] = Cause.DROPOUT
    for noise in high * np.array(NOISE):
        runs, routine = _unusual_stops(slots, sizes <= noise)
        for run in (run for run in runs if len(run) > allowed[run[0]]):
            reading, dry = step[run[-1]] // SLOT, _is_dry(total[run], noise)
            if routine:
                if dry:
                    causes[run[causes[run] == Cause.NONE]] = Cause.LONG_STOP
            elif dry and _has_caught_up(total, run, reading):
                causes[run[0] : run[-1] + 1 + reading] = Cause.DEAD
            elif dry:
                causes[run] = _cause(meter, total, run, reading)
            elif _is_lost(flow, total, run, noise):
                causes[run] = Cause.DEAD
    return causes


def _unusual_stops(slots: np.ndarray, off: np.ndarray) -> tuple[list[np.ndarray], bool]:
    """The slots of each run of `off` that is far longer than usual, and whether stops are routine.

    There is none if the meter has not run for a day, which would show its routine.
    """
    if np.count_nonzero(~off) * SLOT < DAY:
        return [], False
    stops = np.flatnonzero(np.diff(off, prepend=False, append=False)).reshape(-1, 2)
    lengths = stops[:, 1] - stops[:, 0]
    # The stop that comes every other week. It takes three to show that, or two in a young zone.
    weeks = len(off) * SLOT // WEEK
    count = max(weeks // 2, 3) if weeks >= 3 else 2
    usual = np.sort(lengths)[-count] if len(lengths) >= count else 0
    routine = np.minimum(lengths, usual).sum() >= LEAST_OFF * len(off)
    return [slots[first:end] for first, end in stops[lengths > OVER_WEEKLY * usual]], bool(routine)


def _is_lost(flow: np.ndarray, total: np.ndarray, run: np.ndarray, noise: float) -> bool:
    """Whether the zone's flow went with one inlet's. If that was shut, the others take over."""
    onset = run[~np.isnan(total[run])][:SLOTS_A_DAY]
    onset = onset[onset >= SLOTS_A_DAY]
    onset = onset[~np.isnan(total[onset - SLOTS_A_DAY])]
    day_before = onset - SLOTS_A_DAY
    if not len(onset) or (np.abs(flow[day_before]) <= noise).any():
        return False
    part, before, after = flow[day_before].mean(), total[day_before].mean(), total[onset].mean()
    return bool(abs(part) > LEAST_SHARE * abs(before) and (before - after) / part > 1 / 2)


def _is_dry(total: np.ndarray, noise: float) -> bool:
    total = known(total)
    return bool(len(total) and abs(total.mean()) <= noise)


def _cause(meter: Meter, total: np.ndarray, run: np.ndarray, reading: int) -> Cause:
    """Of a run in which the whole zone read zero. A `reading` is so many slots long."""
    length, end = (run[-1] + 1 - run[0]) * SLOT, run[-1] + 1
    before = length // DAY + 1 + np.arange(7)  # days from its end
    refill = _refill(total, end, np.r_[-before, 2:8])
    if length > LONGEST_JUDGED or np.isnan(refill):
        return Cause.UNKNOWN
    if refill > 1:
        return Cause.OUTAGE
    if meter.kind == "totalizer":  # it would have caught up with what a logger had missed
        return Cause.OUTAGE if length <= LONGEST_STANDSTILL else Cause.UNKNOWN
    # The reading on each side of the run holds a part of it.
    hour = reading + np.arange(HOUR // SLOT)
    abrupt = all(
        means(take(total, slots)) > np.fmin.reduce(_week_before(total, slots, run)) / 2
        for slots in (run[0] - 1 - hour, end + hour)
    )
    # A weekend's higher peak must not hide a refill on a Monday.
    on_weekday = _refill(total, end, 7 * np.array([-3, -2, -1, 1, 2]))
    return Cause.DEAD if abrupt and np.fmax(refill, on_weekday) < 1 / 2 else Cause.UNKNOWN


def _is_dropout(
    meter: Meter, total: np.ndarray, run: np.ndarray, step: np.ndarray, high: float
) -> bool:
    """Whether brief, exact zeros were a meter's fault. A quiet night's are none."""
    busy = np.fmin.reduce(_week_before(total, run, run)) > LEAST_DROP * high
    reading = step[run[-1]] // SLOT
    return busy and _is_dry(total[run], 0) and _cause(meter, total, run, reading) == Cause.DEAD


def _has_caught_up(total: np.ndarray, run: np.ndarray, reading: int) -> bool:
    """Whether the next reading holds the run's water, as a counter's does after a frozen logger."""
    late = run[-1] + 1 + np.arange(reading)
    slots = np.concatenate([run, late])
    usual = len(slots) * median(_week_before(total, slots, run))
    return bool(take(total, late).sum() > CAUGHT_UP * usual > 0)


def _refill(total: np.ndarray, end: int, days: np.ndarray) -> float:
    """How far the hours from slot `end` pass the same hours so many `days` away. A refill is 1."""
    sizes = []
    for time, share in REFILLS:
        slots = end + np.arange(time // SLOT)
        most = np.fmax.reduce(means(take(total, slots + SLOTS_A_DAY * days[:, None])))
        sizes.append((ratio(means(take(total, slots)), most, np.nan) - 1) / share)
    return float(np.fmax.reduce(sizes))


def _week_before(total: np.ndarray, slots: np.ndarray, run: np.ndarray) -> np.ndarray:
    """The mean flow at those times of day on the last seven days before the run, shape (7,)."""
    days_back = max(slots.max() - run[0], 0) // SLOTS_A_DAY + np.arange(1, 8)
    return means(take(total, slots - SLOTS_A_DAY * days_back[:, None]))
