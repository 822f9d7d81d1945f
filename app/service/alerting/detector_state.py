"""Loading zones' detector states, and storing them with the messages that changes call for."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from itertools import count
from typing import NamedTuple, get_args

import numpy as np
import orjson

from app.core.time import ALWAYS, DAY, HOUR, SLOT, Instant
from app.detection.alert import LASTING_KINDS, Alert, Kind
from app.detection.deliveries import Delivery
from app.detection.detector import DetectorState
from app.detection.flow.reference import FORMAT_VERSION
from app.forecasting.forecast import CONTEXT
from app.service.alerting import alerts as handling
from app.service.alerting.stored_references import StoredReferences
from app.service.catalog.zones import Zone
from app.store.alerting import alerts, detectors
from app.store.alerting.alerts import StoredAlert
from app.store.alerting.detectors import StoredDetector
from app.store.catalog import zones as stored_zones
from app.store.engine.database import Connection, Database

MOST_LOADED = 10_000  # alerts of a zone
LEVELS_KEPT = 200 * DAY  # a level that was accepted stays so for the night flow's check
CHECKSUM = "<u4"
_DETECTED_FIELDS = [
    field.name for field in fields(Alert) if field.name not in ("id", "exclusion_id")
]


class Loaded(NamedTuple):
    zone: Zone
    state: DetectorState  # for `detect` to change
    references: StoredReferences  # the state's
    stored_alerts: list[Alert]


def load(
    database: Database, connection: Connection, zones: Sequence[Zone], now: Instant
) -> list[Loaded]:
    """Reference forecasts of an unknown format are left out, so `detect` makes them again."""
    ids = [zone.id for zone in zones]
    progress, known = detectors.of_zones(connection, ids), _recent_alerts(connection, ids, now)
    blobs = detectors.references(connection, ids, FORMAT_VERSION, now - DAY)
    loaded = []
    for zone in zones:
        references = StoredReferences(database, zone.id, blobs[zone.id])
        state = DetectorState(
            alerts=[replace(one) for one in known[zone.id]], references=references
        )
        if stored := progress.get(zone.id):
            state.live_since, state.watermark = stored.live_since, stored.watermark
            checksums = np.frombuffer(stored.hourly_checksums or b"", CHECKSUM).tolist()
            state.checksums = dict(zip(count(stored.first_hour, HOUR), checksums))
            for meter, past in stored.deliveries.items():
                state.deliveries[meter] = [Delivery(*one) for one in past]
            if stored.settings_hash != _settings_hash(zone):
                state.start_afresh(now)
        loaded.append(Loaded(zone, state, references, known[zone.id]))
    return loaded


def save(
    connection: Connection,
    loaded: Sequence[Loaded],
    now: Instant,
    muted_until: Mapping[int, Instant],
) -> None:
    """Store what has changed since `load`. The caller holds the zones' locks."""
    detectors.save(connection, [_progress(one.zone, one.state) for one in loaded])
    for zone, state, references, stored_alerts in loaded:
        references.save(connection)
        _save_alerts(connection, zone, stored_alerts, state, now, muted_until[zone.id])


def _recent_alerts(
    connection: Connection, zone_ids: Sequence[int], now: Instant
) -> defaultdict[int, list[Alert]]:
    """By zone, oldest first."""
    most, brief = MOST_LOADED * len(zone_ids), set(get_args(Kind)) - set(LASTING_KINDS)
    found = [
        alert
        for kinds, kept in ((LASTING_KINDS, LEVELS_KEPT), (brief, 2 * CONTEXT))
        for alert in alerts.overlapping(connection, zone_ids, (now - kept, ALWAYS[1]), most, kinds)
    ]
    by_zone = defaultdict(list)
    for alert in sorted(found, key=lambda alert: (alert.raised, alert.id)):
        by_zone[alert.zone_id].append(handling.as_detected(alert))
    return by_zone


def _progress(zone: Zone, state: DetectorState) -> StoredDetector:
    deliveries = {meter: [list(one) for one in past] for meter, past in state.deliveries.items()}
    checksums = np.array(list(state.checksums.values()), CHECKSUM).tobytes()
    first_hour = min(state.checksums, default=0)
    progress = state.live_since, state.watermark, first_hour, checksums, deliveries
    return StoredDetector(zone.id, _settings_hash(zone), *progress)


def _save_alerts(
    connection: Connection,
    zone: Zone,
    stored_alerts: list[Alert],
    new: DetectorState,
    now: Instant,
    muted_until: Instant,
) -> None:
    before = {alert.id: alert for alert in stored_alerts}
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
