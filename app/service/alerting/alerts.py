"""What operators do with alerts (list, acknowledge, accept and mute), and when one is sent.

A reservoir's alert is stored with its first zone, but only a key that sees the reservoir sees it.
"""

from collections.abc import Collection
from dataclasses import fields
from typing import Any

from app import clock
from app.core.errors import BadInput, NotFound
from app.core.time import DAY, SLOT, Instant, Period
from app.detection.alert import EVENT_KINDS, Alert
from app.service.catalog import zones
from app.service.catalog.keys import Key
from app.service.catalog.zones import Zone
from app.service.notifications import delivery
from app.service.supply import reservoirs
from app.store.alerting import alerts
from app.store.alerting.alerts import Reservoirs, StoredAlert
from app.store.catalog import exclusions
from app.store.catalog import zones as stored_zones
from app.store.engine.database import Connection, Database

LONGEST_MUTE = 31 * DAY  # so that a slip of the year cannot silence a zone for good
MOST_NOTES = 200  # of one alert


def listed(
    database: Database,
    key: Key,
    zone_ids: Collection[int],
    period: Period,
    most: int,
    kinds: Collection[str] | None = None,
) -> list[StoredAlert]:
    allowed = reservoirs.limit_of(database, key)
    with database.read() as connection:
        return alerts.overlapping(connection, zone_ids, period, most, kinds, allowed)


def as_detected(alert: StoredAlert) -> Alert:
    return Alert(**{field.name: getattr(alert, field.name) for field in fields(Alert)})


def announce_change(
    connection: Connection,
    zone: Zone,
    before: StoredAlert | None,
    alert: StoredAlert,
    now: Instant,
    muted_until: Instant,
    others: Collection[str] = (),
) -> None:
    """Send the alert's news, or else its ending. A mute holds news back for as long as it lasts.

    The channels of the `others`, which are zones, are told too.
    """
    if alert.withdrawn:
        if alert.announced and before and not before.withdrawn:
            delivery.announce(connection, zone, alert, "ended")
    elif alert.ended and alert.announced:
        if before and not before.ended:
            delivery.announce(connection, zone, alert, "ended", others)
    elif alert.news and now >= muted_until and not (alert.ended and alert.raised < muted_until):
        alerts.update(connection, alert.id, announced=True, news=None)
        delivery.announce(connection, zone, alert, "raised", others)


def acknowledge(
    database: Database, key: Key, zone: Zone, alert_id: int, note: str | None, burst: bool | None
) -> StoredAlert:
    """What is not given stays as it was."""
    allowed = reservoirs.limit_of(database, key)
    with database.write() as connection:
        alert, now = _locked(connection, zone, alert_id, allowed), clock.now()
        changes: dict[str, Any] = {"acknowledged": alert.acknowledged or now, "seen": True}
        if note is not None:
            changes["note"] = note
        if note:
            if len(alert.notes) >= MOST_NOTES:
                raise BadInput(f"An alert takes at most {MOST_NOTES} notes.")
            changes["notes"] = [*alert.notes, {"time": now, "key": key.name, "text": note}]
        if burst is not None:
            changes["exclusion_id"] = _mark_burst(connection, zone, alert, burst, now)
        return alerts.update(connection, alert.id, **changes)


def acknowledge_unseen(database: Database, key: Key, zone: Zone) -> int:
    allowed = reservoirs.limit_of(database, key)
    with database.write() as connection:
        return alerts.acknowledge_unseen(connection, zone.id, clock.now(), allowed)


def _mark_burst(
    connection: Connection, zone: Zone, alert: StoredAlert, burst: bool, now: Instant
) -> int | None:
    if burst and alert.kind not in (*EVENT_KINDS, "night_flow"):
        raise BadInput(f"A {alert.kind} alert is no burst. Acknowledge it without `burst`.")
    if burst or alert.exclusion_id:
        zones.revise(connection, zone, history=True)
    if alert.exclusion_id:
        exclusions.delete(connection, zone.id, alert.exclusion_id)
    if not burst:
        return None
    period = alert.began, alert.ended or now + SLOT
    return exclusions.add(connection, zone.id, *period, f"Burst (alert {alert.id})").id


def accept(database: Database, key: Key, zone: Zone, alert_id: int) -> StoredAlert:
    allowed = reservoirs.limit_of(database, key)
    with database.write() as connection:
        before, now = _locked(connection, zone, alert_id, allowed), clock.now()
        alert = as_detected(before)
        alert.accept(now)
        if before.ended:
            return before
        seen = {"seen": True, "acknowledged": before.acknowledged or now, "news": None}
        stored = alerts.update(connection, alert_id, ended=alert.ended, accepted=True, **seen)
        announce_change(connection, zone, before, stored, now, zone.state.muted_until)
        return stored


def mute(database: Database, zone: Zone, until: Instant | None) -> None:
    if until is not None and not 0 < until - clock.now() <= LONGEST_MUTE:
        raise BadInput(f"`until` must be within the next {LONGEST_MUTE // DAY} days.")
    with database.write() as connection:
        # The round is due at once, to send what the mute has held back.
        changes = {"muted_until": until or 0, "detected_version": None}
        if not stored_zones.note(connection, zone.id, **changes):
            raise zones.missing(zone.name)


def _locked(connection: Connection, zone: Zone, alert_id: int, allowed: Reservoirs) -> StoredAlert:
    """The alert, which the live round cannot change until the transaction ends."""
    locked = stored_zones.lock(connection, zone.id)
    found = locked and alerts.get(connection, zone.id, alert_id, allowed)
    if not found:
        raise NotFound(f"Zone {zone.name!r} has no alert {alert_id}.")
    return found
