"""Loading a zone's detector state, and storing it with the messages that its changes call for."""

import hashlib
from dataclasses import fields, replace
from typing import get_args

import orjson

from app.core.time import ALWAYS, DAY, SLOT, Instant
from app.detection.alert import LASTING_KINDS, Alert, Kind
from app.detection.deliveries import Delivery
from app.detection.detector import DetectorState
from app.detection.reference import FORMAT_VERSION, ReferenceForecast
from app.forecasting.forecast import CONTEXT
from app.service.alerting import alerts as handling
from app.service.catalog.zones import Zone
from app.store.alerting import alerts, detectors
from app.store.alerting.alerts import StoredAlert
from app.store.catalog import zones as stored_zones
from app.store.engine.database import Connection

MOST_LOADED = 10_000  # alerts of a zone
LEVELS_KEPT = 200 * DAY  # a level that was accepted stays so for the night flow's check
_DETECTED_FIELDS = [field.name for field in fields(Alert) if field.name != "id"]


def load(connection: Connection, zone: Zone, now: Instant) -> tuple[DetectorState, DetectorState]:
    """The state as it is stored, and a copy for `detect` to change.

    Reference forecasts of an unknown format are left out, so `detect` makes them again.
    """
    period = now - LEVELS_KEPT, ALWAYS[1]
    known = [
        handling.as_detected(alert)
        for alert in alerts.overlapping(connection, [zone.id], period, MOST_LOADED, get_args(Kind))
        if alert.kind in LASTING_KINDS or (alert.ended or now) > now - 2 * CONTEXT
    ][::-1]
    copies = [replace(alert) for alert in known]
    if not (stored := detectors.get(connection, zone.id)):
        return DetectorState(alerts=known), DetectorState(alerts=copies)
    blobs = detectors.references(connection, zone.id, FORMAT_VERSION)
    references = {day: ReferenceForecast.from_bytes(day, blob) for day, blob in blobs.items()}
    progress = stored.live_since, stored.watermark, dict(stored.checksums)
    deliveries = {
        meter: [Delivery(*one) for one in past] for meter, past in stored.deliveries.items()
    }
    state = DetectorState(*progress, known, references, deliveries)
    copy = replace(state, alerts=copies, references=dict(references))
    if stored.settings_hash != _settings_hash(zone):
        copy.start_afresh(now)
    return state, copy


def save(
    connection: Connection,
    zone: Zone,
    old: DetectorState,
    new: DetectorState,
    now: Instant,
    muted_until: Instant,
) -> None:
    """Store what differs between the two states of `load`. The caller holds the zone's lock."""
    deliveries = {meter: [list(one) for one in past] for meter, past in new.deliveries.items()}
    progress = new.live_since, new.watermark, list(new.checksums.items()), deliveries
    detectors.save(connection, detectors.StoredDetector(zone.id, _settings_hash(zone), *progress))
    made = {d: r.to_bytes() for d, r in new.references.items() if r is not old.references.get(d)}
    if made or new.references.keys() != old.references.keys():
        detectors.keep_references(connection, zone.id, FORMAT_VERSION, made, set(new.references))

    before = {alert.id: alert for alert in old.alerts}
    for alert in sorted(new.alerts, key=lambda alert: alert.raised):
        was = before.get(alert.id)
        if alert == was and not alert.stands:
            continue
        previous = alerts.get(connection, zone.id, alert.id) if alert.id else None
        if previous and previous.accepted:  # meanwhile, by an operator
            continue
        stored = _store(connection, zone, alert, was)
        if stored.exclusion_id and alert != was:
            _extend_exclusion(connection, stored, stored.exclusion_id, max(new.watermark, now))
        handling.announce_change(connection, zone, previous, stored, now, muted_until)


def _store(connection: Connection, zone: Zone, alert: Alert, was: Alert | None) -> StoredAlert:
    values = {name: getattr(alert, name) for name in _DETECTED_FIELDS}
    if alert.withdrawn:
        values["seen"] = True
    if not was or alert.id is None:
        return alerts.add(connection, zone.id, **values)
    if was.withdrawn and not alert.withdrawn:  # it was real after all
        values |= {"news": "new", "announced": False, "seen": False}
    elif alert.stands and not was.stands:  # late readings show that it was not over
        values["news"] = "new"
    elif alert.stands and alert.shifted and not was.shifted:
        values["news"] = "level_shift"
    if alert.stands and alert.raised_size != was.raised_size:  # it needs looking at again
        values |= {"news": "growth", "acknowledged": None, "seen": False}
    return alerts.update(connection, alert.id, **values)


def _extend_exclusion(
    connection: Connection, alert: StoredAlert, exclusion_id: int, checked: Instant
) -> None:
    """A burst that an operator has marked is left out of learning for as long as it lasts."""
    alerts.move_exclusion_end(connection, exclusion_id, alert.ended or checked + SLOT)
    stored_zones.revise(connection, alert.zone_id, history=alert.ended is not None)


def _settings_hash(zone: Zone) -> str:
    terms = [(one.settings.meter(one.name), one.coefficient, one.period) for one in zone.meters]
    return hashlib.sha256(orjson.dumps([zone.settings.timezone, terms])).hexdigest()
