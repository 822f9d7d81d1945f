"""Loading what the alert rules remember of a zone, and storing what they made of the news."""

import hashlib
from copy import deepcopy
from dataclasses import fields, replace

import orjson

from app.core.time import SLOT, Instant
from app.detection.alert import FLOW_KINDS, Alert
from app.detection.detector import DetectorState
from app.detection.reference import ReferenceForecast
from app.forecasting.forecast import CONTEXT
from app.service.catalog.zones import Zone
from app.service.ingestion.readings import ALWAYS
from app.service.notifications import delivery
from app.store import alerts, detectors
from app.store import zones as stored_zones
from app.store.engine.database import Connection, Row

MOST_RECALLED = 10_000  # alerts of a zone
_FACTS = [field.name for field in fields(Alert) if field.name != "id"]


def load(connection: Connection, zone: Zone, now: Instant) -> tuple[DetectorState, DetectorState]:
    """The watch as it is stored, and a copy for the rules to advance."""
    row = detectors.get(connection, zone.id)
    recent = alerts.overlapping(connection, zone.id, now - CONTEXT, ALWAYS[1], MOST_RECALLED)
    stored = DetectorState(alerts=[_alert(found) for found in reversed(recent)])
    if not row or row.settings_hash != _settings_hash(zone):
        # Other meters make another flow, of which nothing that was known holds.
        return stored, DetectorState(
            alerts=[replace(a, ended=a.ended or now) for a in stored.alerts]
        )
    stored.since, stored.judged, stored.holes = (
        row.live_since,
        row.watermark,
        [*map(tuple, row.gaps)],
    )
    days = detectors.references_of(connection, zone.id)
    stored.references = {day: ReferenceForecast.from_bytes(day, days[day]) for day in days}
    return stored, replace(stored, alerts=deepcopy(stored.alerts), references={**stored.references})


def save(
    connection: Connection,
    zone: Zone,
    old: DetectorState,
    new: DetectorState,
    now: Instant,
    muted_until: Instant,
) -> None:
    """The caller holds the zone's lock."""
    place = {"live_since": new.since, "watermark": new.judged, "gaps": new.holes}
    detectors.save(connection, zone.id, settings_hash=_settings_hash(zone), **place)
    made = {day: one for day, one in new.references.items() if one is not old.references.get(day)}
    if made or new.since != old.since:
        fresh = {day: one.to_bytes() for day, one in made.items()}
        detectors.keep_references(connection, zone.id, fresh, list(new.references))

    was = {alert.id: alert for alert in old.alerts}
    news = [alert for alert in new.alerts if alert.stands or alert != was.get(alert.id)]
    for alert in news:
        row = _store(connection, zone, alert, was.get(alert.id))
        # A burst that an operator has marked is left out of learning for as long as it lasts.
        if row.exclusion_id and alert.kind in FLOW_KINDS and alert != was.get(alert.id):
            end = row.ended or max(new.judged, now) + SLOT
            alerts.move_exclusion_end(connection, row.exclusion_id, end)
            stored_zones.revise(connection, zone.id, history=row.ended is not None)
        # A mute holds back what is raised during it, for as long as the mute lasts.
        held = now < muted_until or (not alert.stands and alert.raised < muted_until)
        if not row.announced and not held:
            alerts.update(connection, row.id, announced=True)
            delivery.announce(connection, zone, row, "raised")
        elif row.announced and alert.ended and was[alert.id].stands:
            delivery.announce(connection, zone, row, "ended")


def _store(connection: Connection, zone: Zone, alert: Alert, was: Alert | None) -> Row:
    facts = {name: getattr(alert, name) for name in _FACTS}
    if alert.id is None:
        return alerts.add(connection, zone.id, **facts)
    # Only what the rules changed: an operator may have accepted the alert meanwhile.
    changes = {name: fact for name, fact in facts.items() if fact != getattr(was, name)}
    if was and alert.stands and not was.stands:  # late readings show that it was not over
        changes["announced"] = False
    return alerts.update(connection, alert.id, **changes | {"kind": alert.kind})  # never empty


def _alert(row: Row) -> Alert:
    return Alert(**{name: getattr(row, name) for name in _FACTS}, id=row.id)


def _settings_hash(zone: Zone) -> str:
    meter_series = [(meter.settings.meter(meter.name), meter.coefficient) for meter in zone.meters]
    return hashlib.sha256(orjson.dumps([zone.settings.timezone, meter_series])).hexdigest()
