"""The demo's simulated town, which lives through the same calls as a real one."""

import threading

import numpy as np

from app import clock
from app.demand.simulate import simulated_flow, with_faults
from app.demand.time import DAY, SLOT, WEEK, Instant, midnight, moment_of
from app.formats.batch import Batch, Verdict
from app.service import accuracy, training, zones
from app.service.descriptions import ZoneSettings
from app.service.ingest import ingest
from app.store.database import Database

TIMEZONE, UNIT = "Europe/Amsterdam", "L/s"
MEAN_FLOWS = {"simulated-centre": 86, "simulated-harbour": 41, "simulated-hills": 23}
HISTORY, MARKED_DAYS = 10 * WEEK, 10


def found(database: Database) -> Instant:
    """Make the zones with their past, train them, and return up to when they have readings."""
    now = clock.now()
    earlier = now - (MARKED_DAYS + 1) * DAY
    for name in MEAN_FLOWS:
        zones.put(database, name, ZoneSettings(timezone=TIMEZONE, unit=UNIT))
    # In two parts, so that the last days are forecast by a model that had not seen them.
    for start, end in ((now - HISTORY, earlier), (earlier, now)):
        send(database, start, end)
        for name in MEAN_FLOWS:
            training.train_zone(database, name)
    for name in MEAN_FLOWS:
        for days in range(1, MARKED_DAYS + 1):
            day = moment_of(now - days * DAY, TIMEZONE).date()
            accuracy.keep_forecast(database, zones.get(database, name), midnight(day, TIMEZONE))
    return now


def keep_sending(database: Database, since: Instant, stop: threading.Event) -> None:
    while not stop.wait(5):
        now = clock.now()
        send(database, since, now)
        since = now


def send(database: Database, start: Instant, end: Instant) -> None:
    slots = np.arange(start + -start % SLOT, end, SLOT)
    if len(slots):
        ingest(database, (_readings(name, seed, slots) for seed, name in enumerate(MEAN_FLOWS)))


def _readings(name: str, seed: int, slots: np.ndarray) -> Batch:
    flow = simulated_flow(slots, timezone=TIMEZONE, mean=MEAN_FLOWS[name], seed=seed)
    times, values = with_faults(slots, flow, seed)
    count = len(times)
    verdict = np.full(count, Verdict.GOOD)
    return Batch(
        [name], np.zeros(count, int), times, values.round(2), np.full(count, None), verdict, []
    )
