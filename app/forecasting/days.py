"""A zone's demand, calendar and weather as a table of days on its wall clock."""

from dataclasses import dataclass

import numpy as np

from app.core.arrays import means_by
from app.core.time import DAY, EPOCH, HOUR, SLOT, WEEK, Duration, Instant, date_of, local_time
from app.metering.zone import Demand
from app.metering.zone_data import Weather, ZoneData

AHEAD = 9  # a week that starts late on the eve of a clock change touches nine dates
WINDOW = 21  # how many past days a forecast looks at one by one
AGES = np.arange(WINDOW + 1)
STEPS = SLOT * np.array([1, 2, 3, 4, 6, 12])  # those that divide an hour
FULL_DAY = 0.6  # of the hours with a temperature on the day before or after


@dataclass(frozen=True)
class Days:
    """A position counts steps along the wall clock from the first day's midnight."""

    first: int  # days since 1970
    timezone: str
    flow: np.ndarray  # days by steps, NaN where not to be learned from
    # These run on past the flows, through the days to be forecast.
    roles: np.ndarray
    max_temperature: np.ndarray  # the day's highest temperature
    rain: np.ndarray  # mm in the day

    @property
    def steps(self) -> int:
        """In a day."""
        return self.flow.shape[1]

    @property
    def step(self) -> Duration:
        return DAY // self.steps

    def position(self, instants: np.ndarray) -> np.ndarray:
        return (local_time(instants, self.timezone) - self.first * DAY) // self.step

    def known_before(self, positions: np.ndarray) -> np.ndarray:
        """Move positions back to just after the last known flow; to 0 if there is none."""
        ends = np.flatnonzero(np.insert(~np.isnan(self.flow.ravel()), 0, True))
        return ends[np.searchsorted(ends, np.maximum(positions, 0), side="right") - 1]

    def weekday(self, day: np.ndarray) -> np.ndarray:
        return (self.first + day + EPOCH.weekday()) % 7


def tabulate(data: ZoneData, demand: Demand, step: Duration, until: Instant = 0) -> Days:
    """Average the repeated autumn hour, and leave the missing spring hour as a gap.

    The table runs to the day on which the demand ends, or to that of `until` if it is later.
    """
    timezone = data.calendar.timezone
    edges = demand.start + SLOT * np.arange(len(demand.used) + 1)
    local = local_time(edges, timezone)
    first = int(local.min() // DAY)
    last = max(local.max() + step, local_time(np.array([until]), timezone)[0]) // DAY
    count = int(last) - first + 1
    flow = means_by((local[:-1] - first * DAY) // step, demand.used, count * (DAY // step))
    return Days(
        first,
        timezone,
        flow.reshape(count, -1),
        data.calendar.day_types(date_of(first), count + AHEAD),
        *_daily_weather(data.weather, timezone, first, count + AHEAD),
    )


def reporting_step(demand: Demand) -> Duration:
    """The step at which the zone's meters reported over their last week of readings."""
    recent = demand.step[~np.isnan(demand.used)][-WEEK // SLOT :]
    return int(STEPS[np.abs(STEPS - np.median(recent)).argmin()])


def past(values: np.ndarray, days: np.ndarray, missing: float = np.nan) -> np.ndarray:
    """For each of those days, its own values (age 0) and those of the days before it, by age."""
    padding = np.full((WINDOW, *values.shape[1:]), missing, values.dtype)
    return np.concatenate([padding, values])[days[:, None] + WINDOW - AGES]


def fading(half_life: float) -> np.ndarray:
    """A weight for each past day, yesterday first."""
    return (0.5 ** (np.arange(WINDOW) / half_life)).astype(np.float32)


def _daily_weather(
    weather: Weather, timezone: str, first: int, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each day's highest temperature, and its rain."""
    near = slice(*np.searchsorted(weather.times, [(first - 1) * DAY, (first + count + 1) * DAY]))
    day = local_time(weather.times[near], timezone) // DAY - first
    inside = (day >= 0) & (day < count)
    day, temperature = day[inside], weather.temperature[near][inside]
    rain = weather.rain[near][inside]

    max_temperature = np.full(count, np.nan)
    np.fmax.at(max_temperature, day, temperature)
    # The few night hours at the end of a weather forecast say nothing of that day's heat.
    measured = ~np.isnan(temperature)
    _, once = np.unique(weather.times[near][inside][measured] // HOUR, return_index=True)
    hours = np.bincount(day[measured][once], minlength=count)
    around = np.pad(hours, 1)
    max_temperature[hours < FULL_DAY * np.maximum(around[:-2], around[2:])] = np.nan
    told = ~np.isnan(rain)
    total = np.bincount(day[told], rain[told], count)
    return max_temperature, np.where(np.bincount(day[told], minlength=count), total, np.nan)
