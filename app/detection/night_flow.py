"""The minimum night flow. Few people draw water then, so a leak that grows slowly shows there."""

from datetime import date, timedelta
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from app.core.arrays import means_by, take
from app.core.time import (
    DAY,
    HOUR,
    SLOT,
    Instant,
    date_of,
    local_time,
    midnight,
    moment_of,
)

NIGHT = 6 * HOUR  # from midnight
MOST_MISSING = 0.25  # of a night, or of a day for its mean


class Nights(NamedTuple):
    """Flows in m3/h for each day from `first_day`, NaN where too little was measured."""

    first_day: int  # counted from 1970, on the zone's clock
    minimum: np.ndarray  # the night flow, in the first hours of that day
    mean: np.ndarray  # of the whole day

    @classmethod
    def of(cls, start: Instant, flow: np.ndarray, timezone: str) -> Self:
        """`flow` is by slot from `start`."""
        days = local_time(start + SLOT * np.arange(len(flow)), timezone) // DAY
        first, count = int(days[0]), int(days[-1] - days[0]) + 1
        midnights = [midnight(date_of(first + day), timezone) for day in range(count)]
        known = np.bincount(days - first, ~np.isnan(flow))
        enough = known * SLOT >= (1 - MOST_MISSING) * DAY
        mean = np.where(enough, means_by(days - first, flow, count), np.nan)
        return cls(first, minimum_night_flows(start, flow, midnights), mean)

    def at_dawn(self, today: int, days: int, tonight: float = np.nan) -> Self:
        """So many days before today, and today with its night flow but not yet its mean."""
        places = np.arange(today - days, today) - self.first_day
        minimum, mean = take(self.minimum, places), take(self.mean, places)
        return type(self)(today - days, np.append(minimum, tonight), np.append(mean, np.nan))


def nights(start: Instant, end: Instant, timezone: str) -> dict[date, Instant]:
    """The midnights of the nights that end after `start`, up to `end`."""
    first, last = (moment_of(time, timezone).date() for time in (start, end))
    dates = (first + timedelta(days) for days in range((last - first).days + 1))
    found = {day: midnight(day, timezone) for day in dates}
    return {day: time for day, time in found.items() if start < time + NIGHT <= end}


def minimum_night_flows(start: Instant, flow: np.ndarray, midnights: list[Instant]) -> np.ndarray:
    """Each night's lowest moving trimmed mean over an hour, shape (nights,).

    `flow` is by slot from `start`, and the result is in its unit: NaN if too much is missing.
    """
    slots = (np.array(midnights, int)[:, None] - start) // SLOT + np.arange(NIGHT // SLOT)
    table = take(flow, slots)  # by night and slot
    # An hour's highest and lowest slot are left out: either may be a spike, or a gap.
    hours = np.sort(sliding_window_view(table, HOUR // SLOT, -1))[..., 1:-1].mean(-1)
    enough = np.isnan(table).mean(-1) <= MOST_MISSING
    return np.where(enough, np.fmin.reduce(hours, -1), np.nan)
