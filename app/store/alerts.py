"""Alerts, with what operators have done about them."""

from typing import Any, NamedTuple

import sqlalchemy as sa

from app.core.time import Instant
from app.store.engine.database import Connection
from app.store.records import all_of, first_of, one_of
from app.store.tables import alerts, exclusions, zones

_STANDS = alerts.c.ended.is_(None)
_NEWEST_FIRST = alerts.select().order_by(alerts.c.raised.desc(), alerts.c.id.desc())


class StoredAlert(NamedTuple):
    """The fields of `detection.alert.Alert`, and those of its handling."""

    id: int
    zone_id: int
    kind: str
    meter: str | None
    began: Instant
    raised: Instant
    ended: Instant | None
    size: float | None
    volume: float | None
    normal: float | None
    announced: bool
    acknowledged: Instant | None
    note: str | None
    exclusion_id: int | None  # set when an operator has marked it as a burst


class LockedZone(NamedTuple):
    detected_at: Instant
    muted_until: Instant


def lock_zone(connection: Connection, zone_id: int) -> LockedZone | None:
    """Whoever changes a zone's alerts holds this to the transaction's end. None if it is gone."""
    query = sa.select(zones.c.detected_at, zones.c.muted_until).where(zones.c.id == zone_id)
    return first_of(LockedZone, connection.execute(query.with_for_update(key_share=True)))


def overlapping(
    connection: Connection, zone_id: int, start: Instant, end: Instant, most: int
) -> list[StoredAlert]:
    """Newest first."""
    during = (alerts.c.began < end) & (_STANDS | (alerts.c.ended >= start))
    query = _NEWEST_FIRST.where(alerts.c.zone_id == zone_id, during).limit(most)
    return all_of(StoredAlert, connection.execute(query))


def standing(connection: Connection) -> list[StoredAlert]:
    """Of all zones, newest first."""
    return all_of(StoredAlert, connection.execute(_NEWEST_FIRST.where(_STANDS)))


def get(connection: Connection, zone_id: int, alert_id: int) -> StoredAlert | None:
    query = alerts.select().where(alerts.c.zone_id == zone_id, alerts.c.id == alert_id)
    return first_of(StoredAlert, connection.execute(query))


def add(connection: Connection, zone_id: int, **values: Any) -> StoredAlert:
    insert = alerts.insert().values(zone_id=zone_id, announced=False, **values)
    return one_of(StoredAlert, connection.execute(insert.returning(alerts)))


def update(connection: Connection, alert_id: int, **values: Any) -> StoredAlert:
    statement = alerts.update().where(alerts.c.id == alert_id).values(values)
    return one_of(StoredAlert, connection.execute(statement.returning(alerts)))


def move_exclusion_end(connection: Connection, exclusion_id: int, end: Instant) -> None:
    connection.execute(exclusions.update().where(exclusions.c.id == exclusion_id).values(end=end))
