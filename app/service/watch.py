"""The live round: each zone that has news gets a fresh forecast and a summary of its state."""

from collections.abc import Callable
from typing import Any

import structlog

from app import clock
from app.demand.time import SLOT, WEEK, Instant, midnight, moment_of
from app.errors import NotFound, NotReady, Unavailable
from app.service import accuracy, forecasts, metrics, records, zones
from app.service.runtime import Runtime
from app.service.workers import outcome
from app.service.zones import Zone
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
            zone = zones.get(runtime.database, name)
            _note(runtime.database, zone, now, {"problem": "The forecast failed: see the log."})


def _is_due(zone: Row, now: Instant) -> bool:
    # Time alone is news too: a meter may have gone silent, or midnight passed.
    return zone.version != zone.watched_version or now // SLOT > zone.watched_at // SLOT


def watch_zone(database: Database, name: str, now: Instant) -> None:
    """It runs in a worker."""
    zone = zones.get(database, name)
    timezone = zone.settings.timezone
    today = midnight(moment_of(now, timezone).date(), timezone)
    error = (zone.state.status or {}).get("error")
    if zone.state.issued_for != today:
        accuracy.keep_forecast(database, zone, today)
        error = accuracy.marked(database, zone, today - WEEK, today)["error"]
    _note(database, zone, now, _status(database, zone, now) | {"error": error})


def _status(database: Database, zone: Zone, now: Instant) -> dict[str, Any]:
    """Flows in m3/h and volumes in m3."""
    status: dict[str, Any] = {}
    try:
        with database.read() as connection:
            status["newest_reading"] = records.newest(connection, zone)
        volume = forecasts.issue(database, zone, now).forecast.volume
        status |= {"today": float(volume[0]), "tomorrow": float(volume[1])}
    except NotReady as problem:
        status["problem"] = str(problem)
    return status


def _note(database: Database, zone: Zone, now: Instant, status: dict[str, Any]) -> None:
    with database.write() as connection:
        watched = {"watched_at": now, "watched_version": zone.state.version}
        stored_zones.note(connection, zone.id, **watched, status=status)
