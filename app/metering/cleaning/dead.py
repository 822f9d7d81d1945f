"""Meters that have died at zero, as against outages, and zones and pumps that are off at times."""

from typing import NamedTuple

import numpy as np

from app.core.arrays import take
from app.core.time import DAY, HOUR, SLOT, SLOTS_A_DAY, WEEK
from app.metering.cleaning.extent import box
from app.metering.cleaning.flat import LEAST_OFF, OVER_WEEKLY, longest_rest
from app.metering.zone_data import Meter

NOISE = 1 / 1000, 1 / 50  # of a meter's high flows: how far from zero a dead one may read
LEAST_SHARE = 1 / 4  # of a zone's flow. The loss of a lesser meter's is like any day's change
LONGEST_OUTAGE, LONGEST_REFILLED = DAY, WEEK
REFILL_TIME, REFILL_FACTOR = 3 * HOUR, 1.25  # times the most that those hours took the week before


class ZeroRuns(NamedTuple):
    dead: np.ndarray  # water flowed, and was not measured
    outage: np.ndarray  # none flowed


def zero_runs(meter: Meter, flow: np.ndarray, step: np.ndarray, total: np.ndarray) -> ZeroRuns:
    """Flag hours at zero of a meter that is never off, if the zone's flow was lost with them.

    `flow` is the meter's signed part of the zone's `total`, both in m3/h. They, `step` (ms) and
    the results have shape (slots,). Gaps do not end a run.
    """
    dead, outage = np.zeros((2, len(flow)), bool)
    known = np.flatnonzero(~np.isnan(flow))
    if meter.kind == "level":  # a steady level is a full tank
        return ZeroRuns(dead, outage)
    sizes = np.abs(flow[known])
    allowed = np.broadcast_to(longest_rest(meter, step), flow.shape)[known] // SLOT
    for noise in box(sizes, tails=1 / 50)[1] * np.array(NOISE):
        for first, last in _unusual_stops(sizes <= noise, allowed):
            run = known[first:last]
            if _is_lost(flow, total, run, noise):
                (outage if _is_outage(total, run, noise) else dead)[run] = True
    return ZeroRuns(dead, outage & ~dead)


def _unusual_stops(off: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """The first slot and the end of each run of `off` that is longer than is allowed or usual.

    There is none if the meter is off as a routine, since a longer stop is then only a holiday,
    nor if it has not run for a day, which would show its routine.
    """
    stops = np.flatnonzero(np.diff(off, prepend=False, append=False)).reshape(-1, 2)
    lengths = stops[:, 1] - stops[:, 0]
    # The stop that comes every other week. It takes three to show that, or two in a young zone.
    weeks = len(off) * SLOT // WEEK
    count = max(weeks // 2, 3) if weeks >= 3 else 2
    usual = np.sort(lengths)[-count] if len(lengths) >= count else 0
    routine = np.minimum(lengths, usual).sum() >= LEAST_OFF * len(off)
    if routine or np.count_nonzero(~off) * SLOT < DAY:
        return stops[:0]
    return stops[lengths > np.maximum(allowed[stops[:, 0]], OVER_WEEKLY * usual)]


def _is_lost(flow: np.ndarray, total: np.ndarray, run: np.ndarray, noise: float) -> bool:
    """Whether the zone's flow went with the meter's. If an inlet is shut, the others take over."""
    if _is_dry(total[run], noise):
        return True
    onset = run[~np.isnan(total[run])][:SLOTS_A_DAY]
    onset = onset[onset >= SLOTS_A_DAY]
    onset = onset[~np.isnan(total[onset - SLOTS_A_DAY])]
    day_before = onset - SLOTS_A_DAY
    if not len(onset) or (np.abs(flow[day_before]) <= noise).any():
        return False
    part, before, after = flow[day_before].mean(), total[day_before].mean(), total[onset].mean()
    return bool(abs(part) > LEAST_SHARE * abs(before) and (before - after) / part > 1 / 2)


def _is_outage(total: np.ndarray, run: np.ndarray, noise: float) -> bool:
    """Whether the whole zone was dry for a short time, or had to fill its mains and tanks after."""
    length = (run[-1] + 1 - run[0]) * SLOT
    if length > LONGEST_REFILLED or not _is_dry(total[run], noise):
        return False
    after = run[-1] + 1 + np.arange(REFILL_TIME // SLOT)
    days_back = (length + REFILL_TIME) // DAY + np.arange(1, 8)
    usual = np.fmax.reduce(take(total, after - SLOTS_A_DAY * days_back[:, None]).mean(1))
    return bool(length <= LONGEST_OUTAGE or take(total, after).mean() > REFILL_FACTOR * usual)


def _is_dry(total: np.ndarray, noise: float) -> bool:
    total = total[~np.isnan(total)]
    return bool(len(total) and abs(total.mean()) <= noise)
