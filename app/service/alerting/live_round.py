"""The live round: detection for each zone that has new readings, shared among the workers."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any, NamedTuple

from app import clock
from app.core.errors import NotReady
from app.core.time import HOUR, SECOND, SLOT, Instant, slot_of
from app.detection.alert import FLOW_KINDS, of_kind
from app.detection.config import DetectionConfig
from app.detection.detector import DetectorState, Loaders, detect
from app.forecasting.model import Model
from app.metering.zone import newest
from app.service.alerting import detector_state, neighbours, overview
from app.service.catalog import zones
from app.service.catalog.zones import Zone
from app.service.forecasting import models
from app.service.ingestion import zone_data
from app.service.leakage import nights
from app.service.runtime.resources import Runtime
from app.service.runtime.rounds import Round, Task, attempt_together
from app.store.catalog import due
from app.store.catalog import zones as stored_zones
from app.store.catalog.zones import CLOCK_ERROR, LockedZone
from app.store.engine.database import Database

WAIT = 20 * SECOND  # for the neighbours' readings of the same step


class Found(NamedTuple):
    status: dict[str, Any]  # some fields of `overview.Status`
    forecast_outdated: bool  # so that it is made again before its hour is over


def detect_due(runtime: Runtime, leading: Callable[[], bool]) -> None:
    beside: dict[str, list[str]] = {}

    def find_due() -> list[str]:
        """Zones with the same neighbours go together, so that a batch reads those once."""
        beside.update(found := due_zones(runtime, clock.now()))
        return sorted(found, key=lambda name: sorted([name, *found[name]]))

    def task_for(names: list[str]) -> Task:
        return partial(_detect_batch, runtime.database, {name: beside[name] for name in names})

    Round("watch", leading, runtime.detectors, runtime.remote_detectors).run(find_due, task_for)


def due_zones(runtime: Runtime, now: Instant) -> dict[str, list[str]]:
    """Their neighbours' names, by zone. One whose neighbour has yet to report waits a moment."""
    with runtime.database.read() as connection:
        found = due.for_detection(connection, now, overview.IDLE)
        beside = neighbours.of_each(connection, found)
    since, earlier = runtime.waiting_since, dict(runtime.waiting_since)
    since.clear()
    for zone in found:
        if any(SLOT // 2 < zone.watermark - one.watermark <= HOUR for one in beside[zone.name]):
            since[zone.name] = earlier.get(zone.name, now)
    return {
        name: [one.name for one in others]
        for name, others in beside.items()
        if not 0 <= now - since.get(name, 0) < WAIT
    }


def detect_zone(database: Database, name: str, now: Instant) -> None:
    """One zone, whether it is due or not."""
    with database.read() as connection:
        beside = neighbours.names_for(connection, zones.find(connection, name))
    detect_zones(database, {name: beside}, now)


def detect_zones(database: Database, beside: Mapping[str, Sequence[str]], now: Instant) -> None:
    """Check the zones, given with their neighbours' names. What is found is stored together."""
    with database.read() as connection:
        loaded = detector_state.load(database, connection, zones.find_each(connection, beside), now)
    flows = neighbours.Flows(database)
    found = {
        zone.id: _detect(database, zone, state, beside[zone.name], flows, now)
        for zone, state, *_ in loaded
    }
    with database.write() as connection:
        locked = stored_zones.lock_available(connection, list(found))
        # Of two leaders, as there can be for a moment, only the first gets through.
        first = [
            one
            for one in loaded
            if one.zone.id in locked
            and locked[one.zone.id].detected_at == one.zone.state.detected_at
        ]
        noted = {zone.id: _noted(zone, found[zone.id], locked[zone.id], now) for zone, *_ in first}
        stored_zones.note_each(connection, noted)
        muted_until = {zone_id: zone.muted_until for zone_id, zone in locked.items()}
        detector_state.save(connection, first, now, muted_until)


def _detect(
    database: Database,
    zone: Zone,
    state: DetectorState,
    beside: Sequence[str],
    flows: neighbours.Flows,
    now: Instant,
) -> Found:
    @cache
    def load_model() -> Model | None:
        with suppress(NotReady):
            return models.for_start(database, zone, slot_of(now))[1]
        return None

    config = DetectionConfig(sensitivity=zone.settings.sensitivity)
    with database.read() as connection:
        period = state.needs_from(now, config), now + CLOCK_ERROR
        data = zone_data.load_readings(connection, zone, *period)
        newest_reading = newest(data)
        if newest_reading is None:  # it may be older than those weeks
            with suppress(NotReady):
                newest_reading = zone_data.newest(connection, zone)
    past = zone_data.Past(database, zone, now + CLOCK_ERROR)
    load_nights = nights.loader(database, zone, beside, now, now)
    load = Loaders(load_model, past.between, load_nights, partial(flows.of, beside))
    outcome = detect(state, data, load, now, config)
    status = {"newest_reading": newest_reading, "unchecked": outcome.unchecked}
    status |= overview.newest_flow(outcome.measured, state.references)
    corrected = overview.status_of(zone.state).corrections not in (None, zone.corrections)
    events = of_kind(state.alerts, *FLOW_KINDS)
    return Found(status, corrected or any(one.overlaps(now - SLOT, None) for one in events))


def _noted(zone: Zone, found: Found, locked: LockedZone, now: Instant) -> dict[str, Any]:
    return {
        "detected_at": now,
        "detected_version": zone.state.slot_version,
        "status": (locked.status or {}) | found.status,
        "forecast_version": None if found.forecast_outdated else locked.forecast_version,
    }


def _detect_batch(database: Database, beside: Mapping[str, Sequence[str]]) -> int:
    """It runs in a worker, and counts the failures."""

    def detect_some(names: Sequence[str]) -> None:
        detect_zones(database, {name: beside[name] for name in names}, clock.now())

    failed = attempt_together(detect_some, list(beside), "detection failed")
    for name in failed:
        _note_failure(database, name)
    return len(failed)


def _note_failure(database: Database, name: str) -> None:
    """It is not tried again before its next reading."""
    with database.write() as connection:
        if found := stored_zones.named(connection, name):
            zone = found[0]
            done = {"detected_at": clock.now(), "detected_version": zone.slot_version}
            stored_zones.update_status(connection, zone.id, {"unchecked": "failed"}, **done)
