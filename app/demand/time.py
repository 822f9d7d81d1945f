"""Instants are milliseconds since 1970 UTC, and durations are milliseconds."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

Instant = int
Duration = int
Period = tuple[Instant, Instant]  # the end is not included

SECOND = 1000
MINUTE = 60 * SECOND
SLOT = 5 * MINUTE
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY
SLOTS_A_DAY = DAY // SLOT

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def slot_of(instant: Instant) -> Instant:
    return instant - instant % SLOT


def instant_of(moment: datetime) -> Instant:
    return (moment - EPOCH) // timedelta(milliseconds=1)


def moment_of(instant: Instant, timezone: str = "UTC") -> datetime:
    return (EPOCH + timedelta(milliseconds=int(instant))).astimezone(ZoneInfo(timezone))


def moments_of(instants: Iterable[Instant], timezone: str = "UTC") -> list[datetime]:
    zone = ZoneInfo(timezone)
    return [datetime.fromtimestamp(instant / SECOND, zone) for instant in instants]


def midnight(day: date, timezone: str) -> Instant:
    return instant_of(datetime.combine(day, time(), ZoneInfo(timezone)))
