"""A zone that gains or loses an area: finding the dates, and adjusting the demand before them."""

from collections.abc import Collection
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from app.core.arrays import means_by
from app.core.time import ALWAYS, DAY, HOUR, WEEK, Instant, Period, local_time

COMPARED = 2 * WEEK  # on each side of a change
MOST_EARLY_GAIN = 2  # a night's flow can be near zero, and its ratio then says nothing


class Adjustment(NamedTuple):
    """Demand before `change`, times `gain` plus `offset` (m3/h), is at the level after it."""

    change: Instant
    gain: float
    offset: float


def boundary_changes(terms: Collection[tuple[float, Period]]) -> tuple[Instant, ...]:
    """The dates at which the coefficients in service change, from each meter's and its dates.

    A meter that takes over from one with the same coefficient is a replacement, and no change.
    """
    dates = sorted({ALWAYS[0], *(date for _, period in terms for date in period)})
    stages = [
        (date, sorted(coefficient for coefficient, (start, end) in terms if start <= date < end))
        for date in dates
    ]
    metered = [(date, coefficients) for date, coefficients in stages if coefficients]
    return tuple(date for (_, before), (date, after) in pairwise(metered) if before != after)


def adjustments(
    flow: np.ndarray, times: np.ndarray, changes: tuple[Instant, ...], timezone: str
) -> tuple[Adjustment, ...]:
    """Estimate the step at each change, oldest first. `flow` (m3/h) and `times` are by slot.

    The hours of the week that are known on both sides are matched in mean and in spread (variance
    scaling). So an area of houses scales the daily pattern, and a steady transfer shifts it.
    """
    found: list[Adjustment] = []
    for change, following in pairwise([*changes, ALWAYS[1]]):
        near = slice(*np.searchsorted(times, [change - COMPARED, change + COMPARED]))
        values, when = adjusted(flow[near], times[near], found), times[near]
        hours = local_time(when, timezone) % WEEK // HOUR
        before, after = (
            means_by(hours[side], values[side], WEEK // HOUR)
            for side in (when < change, (when >= change) & (when < following))
        )
        if (both := ~np.isnan(before + after)).any():
            found.append(Adjustment(change, *_matched(before[both], after[both])))
    return tuple(found)


def adjusted(flow: np.ndarray, times: np.ndarray, steps: Collection[Adjustment]) -> np.ndarray:
    """The flow as it would have been within the newest boundary."""
    for change, gain, offset in steps:
        flow = np.where(times < change, gain * flow + offset, flow)
    return flow


def _matched(before: np.ndarray, after: np.ndarray) -> tuple[float, float]:
    if len(before) >= DAY // HOUR and before.std() > 0:
        gain = float(after.std() / before.std())
    elif before.mean() > 0 and after.mean() > 0:
        # Part of a day cannot tell a scaled pattern from a shifted one. This is half-way between.
        gain = float(np.sqrt(after.mean() / before.mean()).clip(max=MOST_EARLY_GAIN))
    else:
        gain = 1.0
    return gain, float(after.mean() - gain * before.mean())
