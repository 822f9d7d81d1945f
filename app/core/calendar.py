"""Which type of day each date is."""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache

import holidays
import numpy as np
from holidays.constants import DE_FACTO, PUBLIC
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
        if self._is_made_up(day):
            return MIDWEEK
        monday = day - timedelta(day.weekday())
        return _working_week(self.country, self.subdivision, monday)[day.weekday()]

    def day_types(self, first: date, days: int) -> np.ndarray:
        return np.array([self.day_type(first + timedelta(day)) for day in range(days)])

    def is_working_day(self, day: date) -> bool:
        weekend = self._public(day).is_weekend(day)
        return self.holiday(day) is None and (not weekend or self._is_made_up(day))

    def _is_made_up(self, day: date) -> bool:
        """Whether it falls on a weekend, and is worked all the same."""
        public = self._public(day)
        worked = day in self.working_days or day in public.weekend_workdays
        return worked and public.is_weekend(day)

    def _public(self, day: date) -> holidays.HolidayBase:
        return _public_holidays(self.country, self.subdivision, day.year)


def region_codes(country: str | None, subdivision: str | None) -> tuple[str | None, str | None]:
    """The two codes in capitals. Either may be given as ISO 3166-2 writes them, as in US-CA.

    A subdivision may also go by its name.
    """
    for text in country, subdivision:
        if text and (whole := re.fullmatch(r"([A-Z]{2})-(\w{1,3})", text.upper())):
            agreeing = {None, text.upper(), *whole.groups()}
            if not {part and part.upper() for part in (country, subdivision)} <= agreeing:
                raise BadInput(f"Country {country!r} and subdivision {subdivision!r} disagree.")
            return whole[1], whole[2]
    if subdivision and len(subdivision) <= 3 and subdivision.islower():
        subdivision = subdivision.upper()
    return country and country.upper(), subdivision


def check_has_subdivision(country: str | None, subdivision: str | None) -> None:
    """The United Kingdom as a whole has neither Easter Monday nor a summer bank holiday."""
    if country in ("GB", "GBR", "UK") and not subdivision:
        raise BadInput(
            "Bank holidays differ within the United Kingdom, so give a subdivision: "
            "ENG, NIR, SCT or WLS."
        )


@lru_cache(maxsize=16_384)
def _working_week(country: str | None, subdivision: str | None, monday: date) -> tuple[int, ...]:
    """That week's day types from Monday on: working days count up to the weekend.

    A weekend may be split, as Brunei's Friday and Sunday are, and may change over the years.
    """
    public = _public_holidays(country, subdivision, monday.year)
    weekend = {day for day in range(7) if public.is_weekend(monday + timedelta(day))}
    end = max((day for day in weekend if (day + 1) % 7 not in weekend), default=SUNDAY)
    order = sorted(range(7), key=lambda day: (day in weekend, (day - end - 1) % 7))
    return tuple(max(order.index(day), SATURDAY if day in weekend else 0) for day in range(7))


@lru_cache(maxsize=1024)
def _public_holidays(
    country: str | None, subdivision: str | None, year: int
) -> holidays.HolidayBase:
    if country is None:
        return holidays.HolidayBase()
    # De facto holidays, such as Sweden's Midsummer Eve, are days off in all but law.
    kinds = {PUBLIC, DE_FACTO} & set(holidays.country_holidays(country).supported_categories)
    # Without a language, names would follow the server's locale.
    return holidays.country_holidays(
        country, subdivision, years=year, language="en_US", categories=kinds
    )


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
