"""The demo's simulated zones, which go through the same calls as real ones."""

import threading
from typing import NamedTuple

import numpy as np

from app import clock
from app.core.time import DAY, HOUR, MINUTE, SLOT, WEEK, Instant, midnight, moment_of, slot_of
from app.formats.batch import Batch, Verdict
from app.metering.simulation import simulated_flow, with_faults
from app.service.alerting import alerts, live_round
from app.service.catalog import zones
from app.service.catalog.keys import Key
from app.service.catalog.schemas import ZoneSettings
from app.service.forecasting import accuracy, hourly_round, training
from app.service.ingestion.ingest import ingest
from app.service.leakage import repairs
from app.service.supply import demo as reservoir
from app.store.engine.database import Database


class Leak(NamedTuple):
    """It grows steadily to a share of the zone's mean flow. Its times are days ago."""

    share: float
    began: int
    repaired: int | None = None


TIMEZONE, UNIT = "Europe/Amsterdam", "L/s"
# The town has past forecasts to score, and the outskirts have the leaks.
TOWN = {"simulated-centre": 86, "simulated-harbour": 41, "simulated-hills": 23}
OUTSKIRTS = {"simulated-meadows": 31, "simulated-mill": 18, "simulated-orchards": 12}
MEAN_FLOWS = TOWN | OUTSKIRTS
HISTORY, SCORED_DAYS = 10 * WEEK, 10
ARCHIVE = 80 * WEEK  # of the outskirts, which is hourly before `HISTORY`
SUPPLIED = "simulated-centre"  # from a reservoir
BURSTING, BURST_SHARE, BURST_AGE = "simulated-harbour", 0.45, 50 * MINUTE
LEAKS = {"simulated-meadows": Leak(0.6, 130), "simulated-mill": Leak(0.35, 230, repaired=45)}
# For each L/s of a zone's mean flow.
CONNECTIONS, MAINS_KM, NIGHT_USE = 210, 3.1, 0.2


def create(database: Database) -> Instant:
    """Make the zones with their past, train them, and return the present. A burst has begun."""
    now = clock.now()
    earlier = now - (SCORED_DAYS + 1) * DAY
    for name in MEAN_FLOWS:
        zones.put(database, name, _settings(name))
    # In two parts, so that the last days are forecast by a model that had not seen them.
    for start, end in ((now - ARCHIVE, earlier), (earlier, now)):
        send(database, start, end, now)
        for name in TOWN:
            training.train_zone(database, name)
    for name, leak in LEAKS.items():
        _live_through(database, name, leak, now)
    for name in OUTSKIRTS:
        training.train_zone(database, name)
    for name in TOWN:
        for days in range(1, SCORED_DAYS + 1):
            day = moment_of(now - days * DAY, TIMEZONE).date()
            accuracy.keep_forecast(database, zones.get(database, name), midnight(day, TIMEZONE))
    for name in MEAN_FLOWS:
        live_round.detect_zone(database, name, clock.now())
        alerts.acknowledge_unseen(database, Key("demo", "operate"), zones.get(database, name))
    hourly_round.update_zones(database, list(MEAN_FLOWS), now)
    reservoir.create(database, SUPPLIED, now)
    return now


def _live_through(database: Database, name: str, leak: Leak, now: Instant) -> None:
    """Check the zone on the days that raise its leak's alert and, after a repair, end it."""
    mended = now - (leak.repaired or 0) * DAY
    for time in mended - 3 * DAY, mended - DAY:
        live_round.detect_zone(database, name, time)
    if leak.repaired:
        day = moment_of(mended, TIMEZONE).date()
        repairs.record(database, zones.get(database, name), day, "A cracked 150 mm main.")
        live_round.detect_zone(database, name, mended + 5 * DAY)


def keep_sending(database: Database, created: Instant, stop: threading.Event) -> None:
    since = created
    while not stop.wait(5):
        now = clock.now()
        send(database, since, now, created)
        if slot_of(now) > slot_of(since):
            reservoir.advance(database, now)
        since = now


def send(database: Database, start: Instant, end: Instant, created: Instant) -> None:
    slots = np.arange(start + -start % SLOT, end, SLOT)
    if len(slots):
        batches = (_readings(name, seed, slots, created) for seed, name in enumerate(MEAN_FLOWS))
        ingest(database, batches)


def _settings(name: str) -> ZoneSettings:
    mean = MEAN_FLOWS[name]
    return ZoneSettings(
        timezone=TIMEZONE,
        unit=UNIT,
        groups=["town" if name in TOWN else "outskirts"],
        connections=CONNECTIONS * mean,
        mains_km=round(MAINS_KM * mean),
        night_use=round(NIGHT_USE * mean, 1),
        water_cost=0.45,
    )


def _readings(name: str, seed: int, slots: np.ndarray, created: Instant) -> Batch:
    slots = slots[(slots >= created - HISTORY) | ((slots % HOUR == 0) & (name in OUTSKIRTS))]
    flow = simulated_flow(slots, timezone=TIMEZONE, mean=MEAN_FLOWS[name], seed=seed)
    flow += MEAN_FLOWS[name] * _lost_share(name, slots, created)
    # The meters' faults stay in the past, where they cannot hide the burst.
    past = slots < created - 2 * DAY
    times, values = with_faults(slots[past], flow[past], seed)
    times, values = np.append(times, slots[~past]), np.append(values, flow[~past])
    count = len(times)
    first, quality, verdict = (np.full(count, same) for same in (0, None, Verdict.GOOD))
    return Batch([name], np.arange(count) + 1, first, times, values.round(2), quality, verdict, [])


def _lost_share(name: str, slots: np.ndarray, created: Instant) -> np.ndarray:
    """What the zone's burst or leak adds, as a share of its mean flow."""
    if leak := LEAKS.get(name):
        days_ago, largest = (created - slots) / DAY, leak.repaired or 0
        share = np.interp(days_ago, [largest, leak.began], [leak.share, 0])
        return share * (days_ago > leak.repaired) if leak.repaired else share
    return BURST_SHARE * (name == BURSTING) * (slots >= slot_of(created - BURST_AGE))
