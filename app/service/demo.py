"""The demo's simulated zones, which go through the same calls as real ones."""

import threading

import numpy as np

from app import clock
from app.core.time import DAY, MINUTE, SLOT, WEEK, Instant, midnight, moment_of, slot_of
from app.formats.batch import Batch, Verdict
from app.metering.simulation import simulated_flow, with_faults
from app.service.alerting import live_round
from app.service.catalog import zones
from app.service.catalog.schemas import ZoneSettings
from app.service.forecasting import accuracy, training
from app.service.ingestion.ingest import ingest
from app.store.engine.database import Database

TIMEZONE, UNIT = "Europe/Amsterdam", "L/s"
MEAN_FLOWS = {"simulated-centre": 86, "simulated-harbour": 41, "simulated-hills": 23}
HISTORY, SCORED_DAYS = 10 * WEEK, 10
BURSTING, BURST_SHARE, BURST_AGE = "simulated-harbour", 0.45, 50 * MINUTE


def create(database: Database) -> Instant:
    """Make the zones with their past, train them, and return the present. A burst has begun."""
    now = clock.now()
    earlier = now - (SCORED_DAYS + 1) * DAY
    for name in MEAN_FLOWS:
        zones.put(database, name, ZoneSettings(timezone=TIMEZONE, unit=UNIT))
    # In two parts, so that the last days are forecast by a model that had not seen them.
    for start, end in ((now - HISTORY, earlier), (earlier, now)):
        send(database, start, end, now)
        for name in MEAN_FLOWS:
            training.train_zone(database, name)
    for name in MEAN_FLOWS:
        for days in range(1, SCORED_DAYS + 1):
            day = moment_of(now - days * DAY, TIMEZONE).date()
            accuracy.keep_forecast(database, zones.get(database, name), midnight(day, TIMEZONE))
        live_round.detect_zone(database, name, clock.now())
        live_round.begin_day(database, name, now)
    return now


def keep_sending(database: Database, created: Instant, stop: threading.Event) -> None:
    since = created
    while not stop.wait(5):
        now = clock.now()
        send(database, since, now, created)
        since = now


def send(database: Database, start: Instant, end: Instant, created: Instant) -> None:
    slots = np.arange(start + -start % SLOT, end, SLOT)
    if len(slots):
        batches = (_readings(name, seed, slots, created) for seed, name in enumerate(MEAN_FLOWS))
        ingest(database, batches)


def _readings(name: str, seed: int, slots: np.ndarray, created: Instant) -> Batch:
    flow = simulated_flow(slots, timezone=TIMEZONE, mean=MEAN_FLOWS[name], seed=seed)
    if name == BURSTING:
        flow += BURST_SHARE * MEAN_FLOWS[name] * (slots >= slot_of(created - BURST_AGE))
    # The meters' faults stay in the past, where they cannot hide the burst.
    past = slots < created - DAY
    times, values = with_faults(slots[past], flow[past], seed)
    times, values = np.append(times, slots[~past]), np.append(values, flow[~past])
    count = len(times)
    first, quality, verdict = (np.full(count, same) for same in (0, None, Verdict.GOOD))
    return Batch([name], np.arange(count) + 1, first, times, values.round(2), quality, verdict, [])
