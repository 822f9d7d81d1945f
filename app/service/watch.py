"""The live round: each zone that has news is judged, forecast afresh, and summed up."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import structlog

from app import clock
from app.demand import zone as zone_maths
from app.demand.alarms.measured import Measured
from app.demand.alarms.rules import Watch, advance
from app.demand.alarms.yardstick import day_of
from app.demand.forecast import forecast
from app.demand.model import Model
from app.demand.record import Record
from app.demand.time import SLOT, WEEK, Instant, midnight, moment_of, slot_of
from app.errors import NotFound, NotReady, Unavailable
from app.service import accuracy, forecasts, metrics, models, records, watches, zones
from app.service.runtime import Runtime
from app.service.workers import outcome
from app.service.zones import Zone
from app.store import alerts
from app.store import zones as stored_zones
from app.store.database import Database, Row

log = structlog.get_logger()


def watch_due(runtime: Runtime, leading: Callable[[], bool]) -> None:
    now = clock.now()
    for name in [row.name for row in zones.every(runtime.database) if _is_due(row, now)]:
        if not leading():
            return
        try:
            outcome(runtime.watchers.submit(watch_zone, runtime.database, name, clock.now()))
        except NotFound:
            pass
        except Unavailable:
            raise
        except Exception:
            log.exception("watch failed", zone=name)
            metrics.JOB_FAILURES.labels("watch").inc()
            _note_failure(runtime.database, name, now)


def _is_due(zone: Row, now: Instant) -> bool:
    # Time alone is news too: a meter may have gone silent, or midnight passed.
    return zone.version != zone.watched_version or now // SLOT > zone.watched_at // SLOT


def _note_failure(database: Database, name: str, now: Instant) -> None:
    status = {"problem": "Judging and forecasting this zone failed: see the log."}
    with database.write() as connection:
        if found := stored_zones.named(connection, name):
            watched = {"watched_at": now, "watched_version": found[0].version}
            stored_zones.note(connection, found[0].id, **watched, status=status)


def watch_zone(database: Database, name: str, now: Instant) -> None:
    """It runs in a worker. Alerts, their messages and the rules' place are stored together."""
    with database.read() as connection:
        zone = zones.find(connection, name)
        stored, watch = watches.load(connection, zone, now)
        record = records.load(connection, zone, watch.needs_from(now), now + 1)
    model = None
    with suppress(NotReady):
        model = models.for_start(database, zone, slot_of(now))[1]

    def recall(start: Instant, end: Instant) -> Record:
        with database.read() as connection:
            return records.load(connection, zone, start, end)

    measured = advance(watch, record, recall, model, now, zone.settings.sensitivity)
    status = _outlook(database, zone, record, model, now) | _present(watch, measured)
    status["error"] = _weekly_error(database, zone, now)
    with database.write() as connection:
        # Of two leaders, as there can be for a moment, only the first gets through.
        locked = alerts.lock_zone(connection, zone.id)
        if locked and locked.watched_at == zone.state.watched_at:
            watched = {"watched_at": now, "watched_version": zone.state.version}
            stored_zones.note(connection, zone.id, **watched, status=status)
            watches.save(connection, zone, stored, watch, now, locked.muted_until)


def _outlook(
    database: Database, zone: Zone, record: Record, model: Model | None, now: Instant
) -> dict[str, Any]:
    """Volumes in m3."""
    status: dict[str, Any] = {"newest_reading": zone_maths.newest(record)}
    try:
        if model and status["newest_reading"]:
            volume = forecast(model, record, now).volume
        else:  # the long way, which says what is lacking
            with database.read() as connection:
                status["newest_reading"] = records.newest(connection, zone)
            volume = forecasts.issue(database, zone, now).forecast.volume
        return status | {"today": float(volume[0]), "tomorrow": float(volume[1])}
    except NotReady as problem:
        return status | {"problem": str(problem)}


def _present(watch: Watch, measured: Measured | None) -> dict[str, float]:
    """The newest flow, and the forecast that it was judged against, in m3/h."""
    if not measured or np.isnan(measured.flow[-1]):
        return {}
    slot = measured.start + SLOT * (len(measured.flow) - 1)
    present = {"flow": float(measured.flow[-1])}
    if yardstick := watch.yardsticks.get(day_of(slot, measured.record.calendar.timezone)):
        step = (slot - yardstick.edges[0]) // yardstick.step
        present["expected"] = float(yardstick.expected[step])
    return present


def _weekly_error(database: Database, zone: Zone, now: Instant) -> float | None:
    """Once a day, keep the forecast from midnight and mark those of the last week."""
    timezone = zone.settings.timezone
    today = midnight(moment_of(now, timezone).date(), timezone)
    if zone.state.issued_for == today:
        return (zone.state.status or {}).get("error")
    accuracy.keep_forecast(database, zone, today)
    return accuracy.marked(database, zone, today - WEEK, today)["error"]
