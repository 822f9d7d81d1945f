"""A zone's status, as the live and hourly rounds note it, and whether it is being checked."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from app import clock
from app.core.errors import NotFound, NotReady
from app.core.time import MINUTE, SECOND, SLOT, Instant
from app.detection.flow.reference import References, day_of
from app.detection.measured import MeasuredFlow
from app.service.catalog.zones import find
from app.service.ingestion import zone_data
from app.service.runtime.resources import Runtime
from app.store.alerting import heartbeat
from app.store.alerting.overview import ListedZone
from app.store.catalog import zones
from app.store.engine.database import Connection, Database
from app.store.forecasting import models

IDLE = SLOT + MINUTE  # after this a zone is due without readings: a meter may have gone silent
OVERDUE = IDLE + 2 * MINUTE
STOPPED = 40 * SECOND  # without a heartbeat

# Why a zone's flow is not being checked.
UNCHECKED = {
    "no_scheduler": "No scheduler is checking it. "
    "Run a process with DIURNAL_SCHEDULER=true, and if one runs, see its log.",
    "failed": "Checking it failed: see the log.",
    "no_readings": "No recent readings give its flow. Each of its meters must report.",
    "meter_silent": "One of its meters is silent.",
    "meter_stuck": "One of its meters is stuck on one value.",
    "meter_late": "A meter that reports on change may be late. Its next reading will tell.",
    "boundary_moved": "Its boundary has moved, and the new flow takes up to 54 hours to learn.",
    "no_model": "It has no model yet. Training needs two days of readings.",
    "too_little_history": "Its usual error is not known yet, which takes four days of readings.",
}


class Status(NamedTuple):
    """It is stored as a zone's `status`. From `today` on, the fields are the hourly round's."""

    newest_reading: Instant | None = None
    flow: float | None = None  # m3/h, as last measured
    expected: float | None = None  # m3/h, the reference forecast for then
    unchecked: str | None = None  # one of `UNCHECKED`
    today: float | None = None  # m3, measured so far and forecast for the rest
    tomorrow: float | None = None
    forecast_start: Instant | None = None  # of the forecast that those two are from
    corrections: int | None = None  # the zone's, when that forecast was made
    error: float | None = None  # per cent, of the last week's forecasts
    problem: str | None = None


def newest_flow(measured: MeasuredFlow | None, references: References) -> dict[str, Any]:
    """A status's `flow`, and the reference forecast that it was compared with."""
    if not measured or np.isnan(measured.flow[-1]):
        return {"flow": None, "expected": None}
    slot, expected = measured.start + SLOT * (len(measured.flow) - 1), None
    if reference := references.get(day_of(slot, measured.timezone)):
        expected = float(reference.expected[reference.steps(slot, slot).start])
    return {"flow": float(measured.flow[-1]), "expected": expected}


def status_of(zone: zones.ZoneState | ListedZone) -> Status:
    return Status(**zone.status or {})


def beat(runtime: Runtime, leading: Callable[[], bool]) -> None:
    with runtime.database.write() as connection:
        heartbeat.note(connection, clock.now())


def checked_since(connection: Connection, now: Instant) -> Instant:
    """A zone that was last checked before this has no scheduler.

    One may be idle for minutes, but not once the scheduler's heartbeat has stopped.
    """
    last = heartbeat.last(connection)
    return now - (STOPPED if last and now - last > STOPPED else OVERDUE)


def why_unchecked(zone: zones.ZoneState | ListedZone, since: Instant) -> str | None:
    """One of `UNCHECKED`, or None if a burst would be found now. `since` is `checked_since`."""
    return "no_scheduler" if zone.detected_at < since else status_of(zone).unchecked


class Health(NamedTuple):
    zone: str
    newest_reading: Instant | None
    newest_model: Instant | None
    unchecked: str | None


def health(database: Database, now: Instant) -> list[Health]:
    with database.read() as connection:
        trained, since = models.newest_times(connection), checked_since(connection, now)
        return [
            Health(
                zone.name,
                _newest_reading(connection, zone, now),
                trained.get(zone.id),
                why_unchecked(zone, since),
            )
            for zone in zones.every(connection)
        ]


def _newest_reading(connection: Connection, zone: zones.ZoneState, now: Instant) -> Instant | None:
    # A watermark stays when its reading is deleted, which a later round will have seen.
    if zone.watermark + OVERDUE < zone.detected_at and now - zone.detected_at <= OVERDUE:
        return status_of(zone).newest_reading
    if zone.watermark <= now:
        return zone.watermark or None
    try:  # the watermark is that of a reading from the future
        return zone_data.newest(connection, find(connection, zone.name))
    except (NotReady, NotFound):
        return None
