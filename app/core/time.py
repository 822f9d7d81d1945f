"""Instants are milliseconds since 1970 UTC, and durations are milliseconds."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

from app.core.errors import BadInput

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

ALWAYS: Period = (-(2**62), 2**62)
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@cache
def _timezones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones() - {"localtime"}}


def known_timezone(name: str) -> str:
    if name.lower() not in _timezones():
        raise BadInput(f"Unknown time zone {name!r}. Send an IANA name, such as Europe/Rome.")
    return _timezones()[name.lower()]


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


def last_midnight(instant: Instant, timezone: str) -> Instant:
    """When the local day of that instant began."""
    return midnight(moment_of(instant, timezone).date(), timezone)


def date_of(day: int) -> date:
    """`day` counts from 1970."""
    return EPOCH.date() + timedelta(int(day))


def day_number(day: date) -> int:
    """The inverse of `date_of`."""
    return (day - EPOCH.date()).days


def day_at(instant: Instant, timezone: str) -> int:
    """The number of the day that the zone's clock shows."""
    return day_number(moment_of(instant, timezone).date())


def local_time(instants: np.ndarray, timezone: str) -> np.ndarray:
    """What the zone's clock shows at those instants, as milliseconds since 1970."""
    # Between clock changes one offset serves, and pandas takes long to start.
    first, last = (int(instants.min()), int(instants.max())) if instants.size else ALWAYS
    if 0 <= first <= last < min(first + 60 * DAY, 2**42):
        days = [*range(first, last, DAY), last]
        if len(offsets := {moment.utcoffset() for moment in moments_of(days, timezone)}) == 1:
            return instants.astype(np.int64) + (offsets.pop() or timedelta()) // timedelta(
                milliseconds=1
            )
    utc = pd.DatetimeIndex(instants.ravel().astype("datetime64[ms]"), tz="UTC")
    return (
        utc.tz_convert(timezone)
        .tz_localize(None)
        .to_numpy()
        .astype(np.int64)
        .reshape(instants.shape)
    )
