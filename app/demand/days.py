"""A zone's demand, calendar and weather as a table of days on its wall clock."""

from bisect import bisect_left
from dataclasses import dataclass
from datetime import date, timedelta
from typing import TYPE_CHECKING

import numpy as np

from app.demand.record import Record, Weather
from app.demand.time import DAY, EPOCH, SECOND, SLOT, WEEK, Duration, Instant, moment_of, slot_of

if TYPE_CHECKING:
    from app.demand.zone import Demand

AHEAD = 9  # a week that starts late on the eve of a clock change touches nine dates
WINDOW = 21  # how many past days a forecast looks at one by one
AGES = np.arange(WINDOW + 1)
STEPS = SLOT * np.array([1, 2, 3, 4, 6, 12])  # those that divide an hour


@dataclass(frozen=True)
class Days:
    """A position counts steps along the wall clock from the first day's midnight."""

    first: int  # days since 1970
    timezone: str
    flow: np.ndarray  # days by steps, NaN where not to be learned from
    # These run on past the flows, through the days to be forecast.
    roles: np.ndarray
    warmth: np.ndarray  # the day's highest temperature
    rain: np.ndarray

    @property
    def steps(self) -> int:
        return self.flow.shape[1]

    @property
    def step(self) -> Duration:
        return DAY // self.steps

    def position(self, instants: np.ndarray) -> np.ndarray:
        return (wall_clock(instants, self.timezone) - self.first * DAY) // self.step

    def known_before(self, positions: np.ndarray) -> np.ndarray:
        """Move positions back to just after the last known flow; to 0 if there is none."""
        ends = np.flatnonzero(np.insert(~np.isnan(self.flow.ravel()), 0, True))
        return ends[np.searchsorted(ends, np.maximum(positions, 0), side="right") - 1]

    def weekday(self, day: np.ndarray) -> np.ndarray:
        return (self.first + day + EPOCH.weekday()) % 7


def tabulate(record: Record, demand: "Demand", step: Duration, until: Instant = 0) -> Days:
    """Average the repeated autumn hour, and leave the missing spring hour as a gap.

    The table runs to the day on which the demand ends, or to that of `until` if it is later.
    """
    timezone = record.calendar.timezone
    edges = demand.start + SLOT * np.arange(len(demand.used) + 1)
    wall = wall_clock(edges, timezone)
    first = int(wall.min() // DAY)
    last = max(wall.max() + step, wall_clock(np.array([until]), timezone)[0]) // DAY
    count = int(last) - first + 1
    flow = means_by((wall[:-1] - first * DAY) // step, demand.used, count * (DAY // step))
    return Days(
        first,
        timezone,
        flow.reshape(count, -1),
        record.calendar.roles(date_of(first), count + AHEAD),
        *_daily_weather(record.weather, timezone, first, count + AHEAD),
    )


def reporting_step(demand: "Demand") -> Duration:
    """The step at which the zone's meters reported over their last week of readings."""
    recent = demand.step[~np.isnan(demand.used)][-7 * DAY // SLOT :]
    return int(STEPS[np.abs(STEPS - np.median(recent)).argmin()])


def date_of(day: int) -> date:
    return EPOCH.date() + timedelta(int(day))


def wall_clock(instants: np.ndarray, timezone: str) -> np.ndarray:
    """What the zone's clock shows at those instants, as milliseconds since 1970."""

    def offset(instant: Instant) -> Duration:
        shift = moment_of(instant, timezone).utcoffset() or timedelta()
        return int(shift.total_seconds()) * SECOND

    def change_after(start: Instant) -> Instant:
        slots = range(start, start + WEEK + SLOT, SLOT)
        return slots[bisect_left(slots, True, key=lambda slot: offset(slot) != offset(start))]

    if not len(instants):
        return instants
    # Asking for each instant is slow: look once a week, and bisect where the clock has changed.
    weeks = range(slot_of(int(instants.min())), int(instants.max()) + 1, WEEK)
    wall = instants + offset(weeks[0])
    for week in weeks:
        before, after = offset(week), offset(week + WEEK)
        if before != after:
            wall[instants >= change_after(week)] += after - before
    return wall


def past(values: np.ndarray, days: np.ndarray, missing: float = np.nan) -> np.ndarray:
    """For each of those days, its own values and those of the days before it, by age."""
    padding = np.full((WINDOW, *values.shape[1:]), missing, values.dtype)
    return np.concatenate([padding, values])[days[:, None] + WINDOW - AGES]


def fading(half_life: float) -> np.ndarray:
    """A weight for each past day, yesterday first."""
    return (0.5 ** (np.arange(WINDOW) / half_life)).astype(np.float32)


def means_by(group: np.ndarray, values: np.ndarray, groups: int) -> np.ndarray:
    """The mean of each group's known values; NaN if it has none."""
    known = ~np.isnan(values)
    total = np.bincount(group[known], values[known], groups)
    return ratio(total, np.bincount(group[known], minlength=groups), np.nan)


def medians(rows: np.ndarray) -> np.ndarray:
    """Of each row's known values, as a column. Unlike numpy's, it is quick and does not warn."""
    count, ordered = (~np.isnan(rows)).sum(1, keepdims=True), np.sort(rows)
    low, high = (np.take_along_axis(ordered, at // 2, 1) for at in (count - 1, count))
    return (low + high) / 2


def ratio(above: np.ndarray, below: np.ndarray, otherwise: float | np.ndarray = 0.0) -> np.ndarray:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(below > 0, above / below, otherwise)


def _daily_weather(
    weather: Weather, timezone: str, first: int, count: int
) -> tuple[np.ndarray, np.ndarray]:
    near = slice(*np.searchsorted(weather.times, [(first - 1) * DAY, (first + count + 1) * DAY]))
    day = wall_clock(weather.times[near], timezone) // DAY - first
    inside = (day >= 0) & (day < count)
    day, temperature = day[inside], weather.temperature[near][inside]
    rain = weather.rain[near][inside]

    warmth = np.full(count, np.nan)
    np.fmax.at(warmth, day, temperature)
    # The few night hours at the end of a weather forecast say nothing of that day's heat.
    rows = np.bincount(day[~np.isnan(temperature)], minlength=count)
    around = np.pad(rows, 1)
    warmth[rows < 0.6 * np.maximum(around[:-2], around[2:])] = np.nan
    return warmth, means_by(day, rain, count) * np.bincount(day, minlength=count)
