"""A simulated zone whose flows a test can bend, and the metrics of a forecast of them."""

from datetime import date

import numpy as np

from app.core.calendar import Calendar
from app.core.time import DAY, HOUR, SLOT, WEEK, local_time, midnight
from app.metering.simulation import simulated_flow
from app.metering.zone_data import Meter, MeterSeries, ZoneData

ROME = Calendar("Europe/Rome")
MONDAY = midnight(date(2026, 3, 2), ROME.timezone)


def slots(days, until=MONDAY):
    return np.arange(until - round(days * DAY), until, SLOT)


def ordinary(times):
    return simulated_flow(times, timezone=ROME.timezone)


def hour_of(times):
    return local_time(times, ROME.timezone) % DAY / HOUR


def metered_zone(times, flow=ordinary, step=SLOT, calendar=ROME, **rest):
    """A zone with one meter. `flow` is a function of time, and NaN while the meter is silent."""
    values = flow(times).reshape(-1, step // SLOT).mean(axis=1)
    sent = ~np.isnan(values)
    series = MeterSeries(Meter("m", "m3/h"), times[:: step // SLOT][sent], values[sent])
    return ZoneData((series,), calendar, **rest)


def error(week, flow=ordinary, part=slice(WEEK // SLOT)):
    """The mean absolute error, in per cent of the mean flow."""
    actual = flow(week.times)[part]
    return 100 * np.abs(week.series[1][part] - actual).mean() / actual.mean()


def coverage(week, flow=ordinary):
    actual = flow(week.times)
    return 100 * np.mean((week.series[0] <= actual) & (actual <= week.series[2]))
