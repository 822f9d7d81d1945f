"""Which type of day each date is."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache

import holidays
import numpy as np
from holidays.registry import EntityLoader

from app.core.errors import BadInput

# A day's type is its place in the working week. The names are those of a Saturday and Sunday
# weekend: where the weekend ends on Saturday, that day has the type SUNDAY.
MIDWEEK, SATURDAY, SUNDAY, HOLIDAY = 2, 5, 6, 7
DAY_TYPES = 8
# By day type: working day, Saturday, or Sunday and holiday.
DAY_CLASSES = np.array([0, 0, 0, 0, 0, 1, 2, 2])


@dataclass(frozen=True)
class Calendar:
    timezone: str
    country: str | None = None
    subdivision: str | None = None
    days_off: tuple[tuple[date, str], ...] = ()  # the zone's own, with their names
    working_days: tuple[date, ...] = ()

    def __post_init__(self) -> None:
        _check_region(self.country, self.subdivision)

    def holiday(self, day: date) -> str | None:
        """The day's name if it is a holiday here. The zone's own dates overrule the country's."""
        if day in self.working_days:
            return None
        own = next((name for off, name in self.days_off if off == day), None)
        return self._public(day).get(day) if own is None else own

    def day_type(self, day: date) -> int:
        if self.holiday(day) is not None:
            return HOLIDAY
        public = self._public(day)
        weekend = public.weekend or {SUNDAY}
        weekend_end = next(off for off in weekend if (off + 1) % 7 not in weekend)
        place = (day.weekday() + SUNDAY - weekend_end) % 7
        made_up = day in self.working_days or day in public.weekend_workdays
        return MIDWEEK if made_up and day.weekday() in weekend else place

    def day_types(self, first: date, days: int) -> np.ndarray:
        return np.array([self.day_type(first + timedelta(day)) for day in range(days)])

    def is_working_day(self, day: date) -> bool:
        day_type = self.day_type(day)
        return day_type < SATURDAY or (
            day_type != HOLIDAY and day.weekday() not in self._public(day).weekend
        )

    def _public(self, day: date) -> holidays.HolidayBase:
        return _public_holidays(self.country, self.subdivision, day.year)


@lru_cache(maxsize=1024)
def _public_holidays(
    country: str | None, subdivision: str | None, year: int
) -> holidays.HolidayBase:
    if country is None:
        return holidays.HolidayBase()
    # Without a language, names would follow the server's locale.
    return holidays.country_holidays(country, subdivision, years=year, language="en_US")


@lru_cache(maxsize=1024)
def _check_region(country: str | None, subdivision: str | None) -> None:
    if country is None:
        if subdivision is not None:
            raise BadInput(f"The subdivision {subdivision!r} needs a country, such as IT.")
        return
    if country not in set(EntityLoader.get_country_codes()):
        raise BadInput(f"Unknown country {country!r}. Use its ISO 3166 code, such as IT or US.")
    region = holidays.country_holidays(country)
    if subdivision not in (None, *region.subdivisions, *region.subdivisions_aliases):
        choices = ", ".join(region.subdivisions)
        advice = f"Use one of: {choices}." if choices else "It has none: leave it out."
        raise BadInput(f"Unknown subdivision {subdivision!r} of {country}. {advice}")
