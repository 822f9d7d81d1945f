from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from app.core.time import Instant
from app.store.engine.database import Connection, Row
from app.store.tables import alerts, exclusions, zones

_STANDS = alerts.c.ended.is_(None)
_OVERLAPPING = (
    alerts.select()
    .where(alerts.c.zone_id == sa.bindparam("zone"), alerts.c.began < sa.bindparam("end"))
    .where(_STANDS | (alerts.c.ended >= sa.bindparam("start")))
    .order_by(alerts.c.raised.desc(), alerts.c.id.desc())
    .limit(sa.bindparam("most"))
)
_LOCK = (
    sa.select(zones.c.detected_at, zones.c.muted_until)
    .where(zones.c.id == sa.bindparam("zone"))
    .with_for_update(key_share=True)
)


def lock_zone(connection: Connection, zone_id: int) -> Row | None:
    """Whoever changes a zone's alerts holds this to the transaction's end. None if it is gone."""
    return connection.execute(_LOCK, {"zone": zone_id}).first()


def overlapping(
    connection: Connection, zone_id: int, start: Instant, end: Instant, most: int
) -> Sequence[Row]:
    """Newest first."""
    values = {"zone": zone_id, "start": start, "end": end, "most": most}
    return connection.execute(_OVERLAPPING, values).all()


def standing(connection: Connection) -> Sequence[Row]:
    """Of all zones, newest first."""
    return connection.execute(alerts.select().where(_STANDS).order_by(alerts.c.raised.desc())).all()


def get(connection: Connection, zone_id: int, alert_id: int) -> Row | None:
    query = alerts.select().where(alerts.c.zone_id == zone_id, alerts.c.id == alert_id)
    return connection.execute(query).first()


def add(connection: Connection, zone_id: int, **values: Any) -> Row:
    insert = alerts.insert().values(zone_id=zone_id, announced=False, **values)
    return connection.execute(insert.returning(alerts)).one()


def update(connection: Connection, alert_id: int, **values: Any) -> Row:
    statement = alerts.update().where(alerts.c.id == alert_id).values(values)
    return connection.execute(statement.returning(alerts)).one()


def move_exclusion_end(connection: Connection, exclusion_id: int, end: Instant) -> None:
    connection.execute(exclusions.update().where(exclusions.c.id == exclusion_id).values(end=end))
