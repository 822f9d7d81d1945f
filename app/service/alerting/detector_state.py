"""Loading a zone's detector state, and storing it with the messages that its changes call for."""

import hashlib
from dataclasses import fields, replace

import orjson

from app.core.time import SLOT, Instant
from app.detection.alert import FLOW_KINDS, Alert
from app.detection.detector import DetectorState
from app.detection.reference import FORMAT_VERSION, ReferenceForecast
from app.forecasting.forecast import CONTEXT
from app.service.catalog.zones import Zone
from app.service.ingestion.readings import ALWAYS
from app.service.notifications import delivery
from app.store import alerts, detectors
from app.store import zones as stored_zones
from app.store.alerts import StoredAlert
from app.store.engine.database import Connection

MOST_LOADED = 10_000  # alerts of a zone
_DETECTED_FIELDS = [field.name for field in fields(Alert) if field.name != "id"]


def load(connection: Connection, zone: Zone, now: Instant) -> tuple[DetectorState, DetectorState]:
    """The state as it is stored, and a copy for `detect` to change.

    Reference forecasts of an unknown format are left out, so `detect` makes them again.
    """
    stored = detectors.get(connection, zone.id)
    recent = alerts.overlapping(connection, zone.id, now - CONTEXT, ALWAYS[1], MOST_LOADED)
    known = [Alert(**_detected(alert), id=alert.id) for alert in reversed(recent)]
    if not stored or stored.settings_hash != _settings_hash(zone):
        # Other meters make another flow, of which nothing that was known holds.
        ended = [replace(alert, ended=alert.ended or now) for alert in known]
        return DetectorState(alerts=known), DetectorState(alerts=ended)
    blobs = detectors.references(connection, zone.id, FORMAT_VERSION)
    references = {day: ReferenceForecast.from_bytes(day, blob) for day, blob in blobs.items()}
    state = DetectorState(stored.live_since, stored.watermark, stored.gaps, known, references)
    return state, replace(state, alerts=[replace(a) for a in known], references=dict(references))


def save(
    connection: Connection,
    zone: Zone,
    old: DetectorState,
    new: DetectorState,
    now: Instant,
    muted_until: Instant,
) -> None:
    """Store what differs between the two states of `load`. The caller holds the zone's lock."""
    progress = new.live_since, new.watermark, new.gaps
    detectors.save(connection, detectors.StoredDetector(zone.id, _settings_hash(zone), *progress))
    made = {d: r.to_bytes() for d, r in new.references.items() if r is not old.references.get(d)}
    if made or new.live_since != old.live_since:
        detectors.keep_references(connection, zone.id, FORMAT_VERSION, made, set(new.references))

    before = {alert.id: alert for alert in old.alerts}
    for alert in new.alerts:
        was = before.get(alert.id)
        if alert == was and not alert.stands:
            continue
        stored = _store(connection, zone, alert, was)
        # A burst that an operator has marked is left out of learning for as long as it lasts.
        if stored.exclusion_id and alert.kind in FLOW_KINDS and alert != was:
            end = stored.ended or max(new.watermark, now) + SLOT
            alerts.move_exclusion_end(connection, stored.exclusion_id, end)
            stored_zones.revise(connection, zone.id, history=stored.ended is not None)
        # A mute holds back what is raised during it, for as long as the mute lasts.
        muted = now < muted_until or (not alert.stands and alert.raised < muted_until)
        if not stored.announced and not muted:
            alerts.update(connection, stored.id, announced=True)
            delivery.announce(connection, zone, stored, "raised")
        elif stored.announced and alert.ended and was and was.stands:
            delivery.announce(connection, zone, stored, "ended")


def _store(connection: Connection, zone: Zone, alert: Alert, was: Alert | None) -> StoredAlert:
    if not was or alert.id is None:
        return alerts.add(connection, zone.id, **_detected(alert))
    # Only what detection changed: an operator may have accepted the alert meanwhile.
    changes = dict(_detected(alert).items() - _detected(was).items())
    if alert.stands and not was.stands:  # late readings show that it was not over
        changes["announced"] = False
    return alerts.update(connection, alert.id, **changes | {"kind": alert.kind})  # never empty


def _detected(alert: Alert | StoredAlert) -> dict:
    return {name: getattr(alert, name) for name in _DETECTED_FIELDS}


def _settings_hash(zone: Zone) -> str:
    terms = [(meter.settings.meter(meter.name), meter.coefficient) for meter in zone.meters]
    return hashlib.sha256(orjson.dumps([zone.settings.timezone, terms])).hexdigest()
