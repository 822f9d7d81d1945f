"""A simulated zone of 100 m3/h, and the two ways of judging it."""

from dataclasses import astuple, replace
from functools import cache
from unittest.mock import patch

import numpy as np
import pytest

from app.demand.alarms.replay import replay
from app.demand.alarms.rules import Watch, advance
from app.demand.alarms.yardstick import LEAD
from app.demand.calendar import Calendar
from app.demand.record import Feed, Meter, Record
from app.demand.simulate import simulated_flow
from app.demand.time import DAY, HOUR, SLOT
from app.demand.training import train
from tests.support import at

TIMEZONE = "Europe/Rome"
TODAY = at("2026-05-12")  # a Tuesday
START = TODAY + LEAD  # so that a replay's first model is that of `training`
NOON = TODAY + 12 * HOUR
SENSITIVITY = 0.5  # so that no chance alert comes between a test and its event


def zone(*, days=2, step=SLOT, today=TODAY, offset=0, seed=0, **meter):
    """Four weeks of history, and `days` more."""
    times = np.arange(today - 28 * DAY, today + days * DAY, step) + offset
    values = simulated_flow(times + (step - SLOT) // 2, timezone=TIMEZONE, seed=seed)
    return Record((Feed(Meter("inlet", "m3/h", **meter), times, values),), Calendar(TIMEZONE))


def changed(record, start, end, change):
    """With `change` applied to the first meter's values in that period."""
    feed, *others = record.feeds
    during = (feed.times >= start) & (feed.times < end)
    values = np.where(during, change(feed.values), feed.values)
    return replace(record, feeds=(replace(feed, values=values), *others))


def added(record, start, end, size):
    return changed(record, start, end, lambda values: values + size)


def only(record, wanted):
    """The readings at whose times `wanted` is true."""
    kept = [(feed, wanted(feed.times)) for feed in record.feeds]
    feeds = (replace(feed, times=feed.times[rows], values=feed.values[rows]) for feed, rows in kept)
    return replace(record, feeds=tuple(feeds))


def without(record, start, end):
    return only(record, lambda times: (times < start) | (times >= end))


@cache
def training():
    return train(zone(), TODAY - LEAD)


def replayed(record, days=2, sensitivity=SENSITIVITY):
    """With one model for all tests, which saves most of their time."""
    with patch("app.demand.alarms.replay.train", return_value=training()):
        return replay(record, START, TODAY + days * DAY, sensitivity=sensitivity)


def look(watch, record, now):
    """One live round, which knows `record` up to `now`."""
    known = record.between(watch.needs_from(now), now + 1)
    advance(watch, known, record.between, training().model, now, SENSITIVITY)
    return watch.alerts


def live(record, moments):
    watch = Watch()
    for now in moments:
        look(watch, record, int(now))
    return watch


def facts(alerts):
    """For comparing lists of alerts."""
    ordered = sorted(alerts, key=lambda alert: (alert.raised, alert.kind))
    return [(*astuple(a)[:5], a.size and pytest.approx(a.size, rel=1e-3)) for a in ordered]
