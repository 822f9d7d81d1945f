"""Volumes that can be reported: what was measured, and apart from it what was estimated."""

from collections.abc import Mapping
from datetime import datetime
from functools import cache
from typing import Literal

import numpy as np
import pandas as pd

from app.core.time import HOUR, Instant, date_of, day_number, midnight, moments_of
from app.leakage.daily import DailyFigures
from app.leakage.losses import monday_of

Step = Literal["day", "week", "month"]
ROUNDING = 0.01  # hours


def interval_of(day: int, step: Step) -> int:
    """The first day of the week (a Monday) or of the month that holds `day`."""
    if step == "month":
        return day_number(date_of(day).replace(day=1))
    return monday_of(day) if step == "week" else day


def volume_table(
    zones: Mapping[str, tuple[DailyFigures, str]], days: range, step: Step, total: str | None = None
) -> pd.DataFrame:
    """A row for each zone and interval, from each zone's figures for `days` and its time zone.

    An interval that `days` cuts begins or ends with them, and is not complete. With a name as
    `total`, there is one row for each interval, which sums the zones on the first one's clock.
    """
    _, starts = np.unique([interval_of(day, step) for day in days], return_index=True)
    dates = [date_of(days[start]) for start in starts]
    bounds = [*map(day_number, dates), days.stop]
    uncut = np.array([interval_of(day, step) == day for day in bounds])

    @cache
    def edges(timezone: str) -> list[Instant]:
        return [midnight(day, timezone) for day in (*dates, date_of(days.stop))]

    @cache
    def times(timezone: str) -> list[datetime]:
        return moments_of(edges(timezone)[:-1], timezone)

    def sums(figures: DailyFigures, timezone: str) -> np.ndarray:
        volumes = figures.measured_m3, figures.estimated_m3
        daily = np.nan_to_num([*volumes, figures.measured_hours, figures.estimated_hours])
        return np.vstack([np.add.reduceat(daily, starts, 1), np.diff(edges(timezone)) / HOUR])

    table = np.reshape([sums(*zone) for zone in zones.values()], (len(zones), 5, len(dates)))
    names, timezones = list(zones), [timezone for _, timezone in zones.values()]
    if total is not None and zones:
        names, timezones, table = [total], timezones[:1], table.sum(0, keepdims=True)
    columns = table.swapaxes(0, 1).reshape(5, -1)
    measured, estimated, measured_hours, estimated_hours, hours = columns
    known = measured_hours + estimated_hours
    return pd.DataFrame(
        {
            "zone": np.repeat(np.array(names, object), len(dates)),
            "time": pd.Series([time for zone in timezones for time in times(zone)], dtype=object),
            "measured_m3": measured,
            "estimated_m3": estimated,
            "total_m3": np.where(known > 0, measured + estimated, np.nan),
            "coverage": measured_hours / hours,
            "complete": (known > hours - ROUNDING) & np.tile(uncut[:-1] & uncut[1:], len(names)),
        }
    )
