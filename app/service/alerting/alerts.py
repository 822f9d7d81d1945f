"""What operators do with alerts: list, acknowledge, accept and mute."""

from app import clock
from app.core.errors import BadInput, NotFound, NotReady
from app.core.time import DAY, SLOT, Instant
from app.detection.alert import FLOW_KINDS, LASTING_KINDS
from app.service.catalog import zones
from app.service.catalog.zones import Zone
from app.service.notifications import delivery
from app.store import alerts, exclusions
from app.store import zones as stored_zones
from app.store.alerts import StoredAlert
from app.store.engine.database import Connection, Database

LONGEST_MUTE = 31 * DAY  # so that a slip of the year cannot silence a zone for good


def listed(
    database: Database, zone: Zone, start: Instant, end: Instant, most: int
) -> list[StoredAlert]:
    with database.read() as connection:
        return alerts.overlapping(connection, zone.id, start, end, most)


def acknowledge(
    database: Database, zone: Zone, alert_id: int, note: str | None, burst: bool | None
) -> StoredAlert:
    """What is not given stays as it was."""
    with database.write() as connection:
        alert, now = _locked(connection, zone, alert_id), clock.now()
        changes: dict[str, Instant | str | None] = {"acknowledged": alert.acknowledged or now}
        if note is not None:
            changes["note"] = note
        if burst is not None:
            changes["exclusion_id"] = _mark_burst(connection, zone, alert, burst, now)
        return alerts.update(connection, alert.id, **changes)


def _mark_burst(
    connection: Connection, zone: Zone, alert: StoredAlert, burst: bool, now: Instant
) -> int | None:
    if burst and alert.kind not in (*FLOW_KINDS, *LASTING_KINDS):
        raise BadInput(f"A {alert.kind} alert is no burst. Acknowledge it without `burst`.")
    if burst or alert.exclusion_id:
        zones.revise(connection, zone, history=True)
    if alert.exclusion_id:
        exclusions.delete(connection, zone.id, alert.exclusion_id)
    if not burst:
        return None
    period = alert.began, alert.ended or now + SLOT
    return exclusions.add(connection, zone.id, *period, f"Burst (alert {alert.id})").id


def accept(database: Database, zone: Zone, alert_id: int) -> StoredAlert:
    with database.write() as connection:
        alert, now = _locked(connection, zone, alert_id), clock.now()
        if alert.kind not in LASTING_KINDS:
            raise NotReady(f"A {alert.kind} alert ends by itself. Acknowledge it instead.")
        if alert.ended is None:
            ending = {"ended": max(now, alert.raised), "acknowledged": alert.acknowledged or now}
            alert = alerts.update(connection, alert.id, **ending)
            if alert.announced:
                delivery.announce(connection, zone, alert, "ended")
        return alert


def mute(database: Database, zone: Zone, until: Instant | None) -> None:
    if until is not None and not 0 < until - clock.now() <= LONGEST_MUTE:
        raise BadInput(f"`until` must be within the next {LONGEST_MUTE // DAY} days.")
    with database.write() as connection:
        # The round is due at once, to send what the mute has held back.
        changes = {"muted_until": until or 0, "detected_version": None}
        if not stored_zones.note(connection, zone.id, **changes):
            raise zones.missing(zone.name)


def _locked(connection: Connection, zone: Zone, alert_id: int) -> StoredAlert:
    """The alert, which the live round cannot change until the transaction ends."""
    found = alerts.lock_zone(connection, zone.id) and alerts.get(connection, zone.id, alert_id)
    if not found:
        raise NotFound(f"Zone {zone.name!r} has no alert {alert_id}.")
    return found
