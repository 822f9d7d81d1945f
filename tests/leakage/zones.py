"""A simulated zone of 100 m3/h, and its daily figures."""

import numpy as np

from app.core.calendar import Calendar
from app.core.time import DAY, HOUR, day_at
from app.leakage.config import LeakageConfig
from app.leakage.daily import DailyFigures, daily_blocks
from app.metering import zone as zone_maths
from app.metering.simulation import simulated_flow
from app.metering.zone_data import Meter, MeterSeries, ZoneData
from tests.support import at

CONFIG, TIMEZONE = LeakageConfig(), "Europe/Rome"
END = at("2026-06-01T00:00+02:00")  # a Monday
END_DAY = day_at(END, TIMEZONE)


def readings(days, step=HOUR, seed=0):
    times = np.arange(END - days * DAY, END, step)
    return times, simulated_flow(times, timezone=TIMEZONE, seed=seed)


def zone_data(times, flow, calendar=Calendar(TIMEZONE), **fields):  # noqa: B008
    known = ~np.isnan(flow)
    series = MeterSeries(Meter("inlet", "m3/h"), times[known], flow[known])
    return ZoneData((series,), calendar, **fields)


def figures_of(data, first_day, end_day):
    record, timezone = (zone_maths.oldest(data), zone_maths.latest(data)), data.calendar.timezone
    blocks = dict(daily_blocks(data.between, record, timezone, CONFIG))
    return DailyFigures.of_blocks(blocks, first_day, end_day)


def of_nights(nights, first_day, end_day=END_DAY):
    """Figures that end with these night flows, and whose days take 50 m3/h more."""
    nights = np.append(np.full(end_day - first_day - len(nights), np.nan), nights)
    hours = 24.0 * ~np.isnan(nights)
    return DailyFigures(
        first_day, nights, nights + 50, hours * (nights + 50), hours, *[0 * hours] * 2
    )
