"""Which kind of day each date is."""

from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True)
class Calendar:
    timezone: str
    country: str | None = None
    subdivision: str | None = None
    days_off: tuple[tuple[date, str], ...] = ()  # the zone's own, with their names
    working_days: tuple[date, ...] = ()
