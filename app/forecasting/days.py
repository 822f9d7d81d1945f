"""A zone's demand, calendar and weather as a table of days in its local time."""

from dataclasses import dataclass

import numpy as np

from app.core.arrays import means_by
from app.core.time import DAY, EPOCH, HOUR, SLOT, WEEK, Duration, Instant, date_of, local_time
from app.metering.zone import Demand
from app.metering.zone_data import Weather, ZoneData

DAYS_AHEAD = 9  # a week that starts late on the eve of a clock change touches nine dates
LAG_DAYS = 21  # how many past days a forecast looks at one by one
STEPS = SLOT * np.array([1, 2, 3, 4, 6, 12])  # those that divide an hour
LEAST_COVERAGE = 0.6  # of the hours with a temperature on the day before or after


@dataclass(frozen=True)
class Days:
    """A zone's flows by local day and step. A position is an index into `flow.ravel()`.

    Attributes:
        first: The first day, counted from 1970.
        flow: m3/h, shape (days, steps). NaN where it is unknown or cleaning has flagged it.
        day_types: Shape (days + DAYS_AHEAD,). Like the weather, it covers the days to forecast.
        max_temperature: Degrees Celsius, NaN where unknown.
        rain: mm in the day, NaN where unknown.
    """

    first: int
    timezone: str
    flow: np.ndarray
    day_types: np.ndarray
    max_temperature: np.ndarray
    rain: np.ndarray

    @property
    def steps(self) -> int:
        """The number of steps in a day."""
        return self.flow.shape[1]

    @property
    def step(self) -> Duration:
        return DAY // self.steps

    def position(self, instants: np.ndarray, step: Duration | None = None) -> np.ndarray:
        """Each instant's position: in the table's own steps, unless another is given."""
        return (local_time(instants, self.timezone) - self.first * DAY) // (step or self.step)

    def known_before(self, positions: np.ndarray) -> np.ndarray:
        """Move positions back to just after the last known flow; to 0 if there is none."""
        ends = np.flatnonzero(np.insert(~np.isnan(self.flow.ravel()), 0, True))
        return ends[np.searchsorted(ends, np.maximum(positions, 0), side="right") - 1]

    def weekday(self, day: np.ndarray) -> np.ndarray:
        """The weekday of each of the table's days, with 0 for Monday."""
        return (self.first + day + EPOCH.weekday()) % 7


def tabulate(data: ZoneData, demand: Demand, step: Duration, until: Instant = 0) -> Days:
    """Resample the cleaned demand to local days of that step, beside day types and weather.

    The repeated autumn hour is averaged, and the missing spring hour is left as a gap.
    The table runs to the day on which the demand ends, or to that of `until` if it is later.
    """
    timezone = data.calendar.timezone
    edges = demand.start + SLOT * np.arange(len(demand.used) + 1)
    local = local_time(edges, timezone)
    first = int(local.min() // DAY)
    last = max(local.max() + step, local_time(np.array([until]), timezone)[0]) // DAY
    count = int(last) - first + 1
    flow = means_by((local[:-1] - first * DAY) // step, demand.adjusted, count * (DAY // step))
    return Days(
        first,
        timezone,
        flow.reshape(count, -1),
        data.calendar.day_types(date_of(first), count + DAYS_AHEAD),
        *_daily_weather(data.weather, timezone, first, count + DAYS_AHEAD),
    )


def reporting_step(demand: Demand) -> Duration:
    """The step at which the zone's meters reported over their last week of readings."""
    recent = demand.step[~np.isnan(demand.used)][-WEEK // SLOT :]
    return int(STEPS[np.abs(STEPS - np.median(recent)).argmin()])


def lagged(values: np.ndarray, days: np.ndarray, missing: float = np.nan) -> np.ndarray:
    """Each of those days' own values (lag 0) and those of the days before it.

    Returns shape (days, 1 + LAG_DAYS, ...), with `missing` before the table's first day.
    """
    padding = np.full((LAG_DAYS, *values.shape[1:]), missing, values.dtype)
    return np.concatenate([padding, values])[days[:, None] + LAG_DAYS - np.arange(LAG_DAYS + 1)]


def ewma_weights(half_life: float) -> np.ndarray:
    """Unnormalised EWMA weights for a half-life in days: shape (LAG_DAYS,), yesterday's 1 first."""
    return (0.5 ** (np.arange(LAG_DAYS) / half_life)).astype(np.float32)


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
    max_temperature[hours < LEAST_COVERAGE * np.maximum(around[:-2], around[2:])] = np.nan
    has_rain = ~np.isnan(rain)
    total = np.bincount(day[has_rain], rain[has_rain], count)
    return max_temperature, np.where(np.bincount(day[has_rain], minlength=count), total, np.nan)
