"""A simulated zone of 100 m3/h, and the two ways of detecting its alerts."""

from dataclasses import astuple, replace
from functools import cache, partial
from unittest.mock import patch

import numpy as np
import pytest

from app.core.calendar import Calendar
from app.core.time import DAY, HOUR, SLOT, slot_of
from app.detection.config import DetectionConfig
from app.detection.detector import DetectorState, Loaders, detect
from app.detection.flow.reference import LEAD
from app.detection.measured import MeasuredFlow
from app.detection.night_flow import Nights
from app.detection.night_rise import LoadNights
from app.detection.replay import replay
from app.forecasting.training import train
from app.metering import zone as zone_maths
from app.metering.simulation import simulated_flow
from app.metering.throughput import flow_in_supply
from app.metering.zone_data import Meter, MeterSeries, ZoneData
from tests.support import at

TIMEZONE = "Europe/Rome"
TODAY = at("2026-05-12")  # a Tuesday
START = TODAY + LEAD  # so that a replay's first model is that of `training`
NOON = TODAY + 12 * HOUR
CONFIG = DetectionConfig(sensitivity=0.5)  # so that no chance alert comes before a test's event


def zone(*, days=2, step=SLOT, today=TODAY, offset=0, seed=0, **meter):
    """Four weeks of history, and `days` more."""
    times = np.arange(today - 28 * DAY, today + days * DAY, step) + offset
    values = simulated_flow(times + (step - SLOT) // 2, timezone=TIMEZONE, seed=seed)
    return ZoneData(
        (MeterSeries(Meter("inlet", "m3/h", **meter), times, values),), Calendar(TIMEZONE)
    )


def changed(data, start, end, change):
    """With `change` applied to the first meter's values in that period."""
    series, *others = data.meter_series
    during = (series.times >= start) & (series.times < end)
    values = np.where(during, change(series.values), series.values)
    return replace(data, meter_series=(replace(series, values=values), *others))


def added(data, start, end, size):
    return changed(data, start, end, lambda values: values + size)


def only(data, wanted):
    """The readings at whose times `wanted` is true."""
    kept = [(series, wanted(series.times)) for series in data.meter_series]
    meter_series = (
        replace(series, times=series.times[rows], values=series.values[rows])
        for series, rows in kept
    )
    return replace(data, meter_series=tuple(meter_series))


def without(data, start, end):
    return only(data, lambda times: (times < start) | (times >= end))


@cache
def training():
    return train(zone(), TODAY - LEAD)


def flows_of(neighbours, now):
    known = (data.between(0, now + 1) for data in neighbours)
    return [MeasuredFlow.of(data, TODAY - 30 * DAY, slot_of(now) + SLOT) for data in known]


def replayed(data, days=2, neighbours=(), **settings):
    """With one model for all tests, which saves most of their time."""
    with patch("app.detection.replay.train", return_value=training()):
        end, config = TODAY + round(days * DAY), replace(CONFIG, **settings)
        return replay(data, START, end, config, neighbours=flows_of(neighbours, end)).alerts


def detect_at(state, data, now, neighbours=()):
    """One live round, which knows `data` up to `now`."""
    known = data.between(state.needs_from(now, CONFIG), now + 1)

    def load_nights():
        found = zone_maths.metered(data.between(first, now), first, now)
        return Nights.of(first, flow_in_supply(found), TIMEZONE)

    first = slot_of(zone_maths.oldest(data))
    load = Loaders(
        lambda: training().model,
        data.between,
        LoadNights(load_nights),
        lambda *_: flows_of(neighbours, now),
    )
    detect(state, known, load, now, CONFIG)
    return state.alerts


def live(data, moments, state=None):
    state = state or DetectorState()
    for now in moments:
        detect_at(state, data, int(now))
    return state


def as_the_replay_begins():
    return DetectorState(START, TODAY)


def facts(alerts, rel=1e-3):
    """For comparing lists of alerts."""
    ordered = sorted(alerts, key=lambda alert: (alert.raised, alert.kind))
    close = partial(pytest.approx, rel=rel)
    return [(*astuple(a)[:5], a.shifted, close(a.size or 0), close(a.volume or 0)) for a in ordered]
