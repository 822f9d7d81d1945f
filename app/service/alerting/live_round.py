"""The live round: detection and a fresh status for each zone that has new readings."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial

from app import clock
from app.core.errors import NotReady
from app.core.time import HOUR, MINUTE, SECOND, SLOT, WEEK, Instant, midnight, moment_of, slot_of
from app.detection.config import DetectionConfig
from app.detection.detector import Loaders, detect
from app.detection.measured import STAMP_TOLERANCE
from app.metering.zone_data import ZoneData
from app.service.alerting import detector_state, neighbours, overview
from app.service.catalog import zones
from app.service.forecasting import accuracy, models
from app.service.ingestion import zone_data
from app.service.leakage import nights
from app.service.runtime import metrics
from app.service.runtime.resources import Runtime
from app.service.runtime.workers import attempt_each, outcome
from app.store.alerting import alerts
from app.store.catalog import zones as stored_zones
from app.store.catalog.zones import ZoneState
from app.store.engine.database import Database

Task = Callable[[Database, str, Instant], None]

BATCH = 20  # zones for one call of the worker
CLOCK_ERROR = MINUTE  # a gateway whose clock is a little fast must not wait a slot for it
WAIT = 20 * SECOND  # for the neighbours' readings of the same step


def detect_due(runtime: Runtime, leading: Callable[[], bool]) -> None:
    """Alerts come first: of the midnight work, a round does only one batch."""
    every, now = zones.every(runtime.database), clock.now()
    beside = neighbours.of_each(every)
    due = _without_waiting(runtime, [zone for zone in every if _is_due(zone, now)], beside, now)
    batches: list[tuple[Task, list[str]]] = []
    for first in range(0, len(due), BATCH):
        batch = {name: [one.name for one in beside[name]] for name in due[first : first + BATCH]}
        batches.append((partial(detect_zone, beside=batch), list(batch)))
    new_day = [zone.name for zone in every if zone.issued_for != _midnight(zone, now)]
    for task, names in [*batches, (begin_day, new_day[:BATCH])]:
        if names and leading():
            failures = outcome(runtime.detectors.submit(_each, task, runtime.database, names))
            metrics.JOB_FAILURES.labels("watch").inc(failures)


def detect_zone(
    database: Database, name: str, now: Instant, beside: dict[str, list[str]] | None = None
) -> None:
    """Alerts, their messages and the detector state are stored together.

    A round finds each zone's neighbours once, and gives their names in `beside`.
    """
    with database.read() as connection:
        zone = zones.find(connection, name)
        names = beside[name] if beside else neighbours.names_for(connection, zone)
        config = DetectionConfig(sensitivity=zone.settings.sensitivity)
        stored, state = detector_state.load(connection, zone, now)
        data = zone_data.load(connection, zone, state.needs_from(now, config), now + CLOCK_ERROR)
    model = None
    with suppress(NotReady):
        model = models.for_start(database, zone, slot_of(now))[1]

    def load_period(start: Instant, end: Instant) -> ZoneData:
        with database.read() as connection:
            return zone_data.load(connection, zone, start, end)

    load_nights = cache(lambda: nights.history(database, zone, now))
    load = Loaders(
        lambda: model, load_period, load_nights, partial(neighbours.flows, database, names)
    )
    measured, unchecked, _ = detect(state, data, load, now, config)
    status = overview.forecast_status(database, zone, data, model, now)
    status = overview.with_flow(status, measured, state.references)
    status = status._replace(error=overview.status_of(zone.state).error, unchecked=unchecked)
    with database.write() as connection:
        # Of two leaders, as there can be for a moment, only the first gets through.
        locked = alerts.lock_zone(connection, zone.id)
        if locked and locked.detected_at == zone.state.detected_at:
            done = {"detected_at": now, "detected_version": _version(zone.state, now)}
            stored_zones.note(connection, zone.id, **done, status=status._asdict())
            detector_state.save(connection, zone, stored, state, now, locked.muted_until)


def begin_day(database: Database, name: str, now: Instant) -> None:
    """Keep the forecast from midnight, and measure the error of those of the last week."""
    zone = zones.get(database, name)
    today = _midnight(zone.state, now)
    accuracy.keep_forecast(database, zone, today)
    error = accuracy.evaluate(database, zone, today - WEEK, today)["error"]
    with database.write() as connection:
        stored_zones.note(connection, zone.id, status=(zone.state.status or {}) | {"error": error})


def _is_due(zone: ZoneState, now: Instant) -> bool:
    return (
        _version(zone, now) != zone.detected_version or abs(now - zone.detected_at) >= overview.IDLE
    )


def _without_waiting(
    runtime: Runtime, due: list[ZoneState], beside: dict[str, list[ZoneState]], now: Instant
) -> list[str]:
    """The names of the zones, less those that wait a moment for a neighbour's reading."""
    since, earlier = runtime.waiting_since, dict(runtime.waiting_since)
    since.clear()
    for zone in due:
        if any(SLOT // 2 < zone.watermark - one.watermark <= HOUR for one in beside[zone.name]):
            since[zone.name] = earlier.get(zone.name, now)
    return [zone.name for zone in due if not 0 <= now - since.get(zone.name, 0) < WAIT]


def _version(zone: ZoneState, now: Instant) -> str:
    """It changes with the zone or its past, and once a slot however often the meters report."""
    if zone.watermark > now + CLOCK_ERROR:  # a reading from the future hides the others' arrival
        return zone.version
    return f"{zone.revision}.{zone.history}.{slot_of(zone.watermark + STAMP_TOLERANCE)}"


def _midnight(zone: ZoneState, now: Instant) -> Instant:
    timezone = zone.settings["timezone"]
    return midnight(moment_of(now, timezone).date(), timezone)


def _each(task: Task, database: Database, names: list[str]) -> int:
    """It runs in the worker, and counts the failures."""
    failed = attempt_each(lambda name: task(database, name, clock.now()), names, "detection failed")
    for name in failed:
        _note_failure(database, name)
    return len(failed)


def _note_failure(database: Database, name: str) -> None:
    problem = {"problem": "Detecting alerts and forecasting failed for this zone: see the log."}
    problem["unchecked"] = "failed"
    with database.write() as connection:
        if found := stored_zones.named(connection, name):
            zone, now = found[0], clock.now()
            # Neither task is tried again at once.
            done = {"detected_at": now, "detected_version": _version(zone, now)}
            done["issued_for"] = _midnight(zone, now)
            stored_zones.note(connection, zone.id, **done, status=(zone.status or {}) | problem)
