from collections.abc import Collection, Sequence
from typing import Any

import sqlalchemy as sa

from app import clock
from app.store.engine.database import Connection, Row, upsert
from app.store.tables import meters, zone_meters, zones

_JOINED = zones.join(zone_meters).join(meters)
# Changes whenever anything that a forecast of the zone rests on does.
_VERSION = "zones.history_changed || '.' || zones.revision || '.' || sum(meters.revision)"
ITS_VERSION = (
    f"SELECT {_VERSION} FROM zones JOIN zone_meters ON zone_id = zones.id "
    "JOIN meters ON meter_id = meters.id WHERE zones.name = $1 GROUP BY zones.id"
)
# A sum, unlike the latest time, also moves when the writer's clock is behind.
_HISTORY = sa.cast(zones.c.history_changed + sa.func.sum(meters.c.history_changed), sa.BigInteger)
_ALL = (
    sa.select(
        zones,
        sa.literal_column(_VERSION, sa.Text).label("version"),
        _HISTORY.label("history"),
        sa.func.max(meters.c.history_changed).label("meters_changed"),
        sa.func.min(meters.c.watermark).label("watermark"),
    )
    .select_from(_JOINED)
    .group_by(zones.c.id)
)
_ONE = _ALL.where(zones.c.name == sa.bindparam("zone"))
_ITS_METERS = (
    sa.select(meters)
    .join(zone_meters)
    .where(zone_meters.c.zone_id == sa.bindparam("zone"))
    .order_by(meters.c.name)
)


def named(connection: Connection, name: str) -> tuple[Row, Sequence[Row]] | None:
    """The zone and its meters."""
    zone = connection.execute(_ONE, {"zone": name}).first()
    return zone and (zone, connection.execute(_ITS_METERS, {"zone": zone.id}).all())


def every(connection: Connection) -> Sequence[Row]:
    return connection.execute(_ALL.order_by(zones.c.name)).all()


def save(
    connection: Connection, name: str, settings: dict[str, Any], meter_ids: Collection[int]
) -> None:
    fresh = {"settings": settings, "history_changed": clock.now()}
    insert = upsert(connection, zones).values(name=name, **fresh)
    changed = fresh | {"revision": zones.c.revision + 1}
    zone_id = connection.scalar(
        insert.on_conflict_do_update(index_elements=["name"], set_=changed).returning(zones.c.id)
    )
    connection.execute(zone_meters.delete().where(zone_meters.c.zone_id == zone_id))
    links = [{"zone_id": zone_id, "meter_id": meter_id} for meter_id in meter_ids]
    connection.execute(zone_meters.insert(), links)


def note(connection: Connection, zone_id: int, **values: Any) -> bool:
    """Set columns, and hold the zone's lock to the transaction's end. False if the zone is gone."""
    update = zones.update().where(zones.c.id == zone_id).values(values)
    return connection.execute(update).rowcount == 1


def revise(connection: Connection, zone_id: int, *, history: bool = False, **values: Any) -> bool:
    """As `note`, for a change that outdates the zone's forecasts, or with `history` its model."""
    if history:
        values["history_changed"] = clock.now()
    return note(connection, zone_id, revision=zones.c.revision + 1, **values)


def delete(connection: Connection, zone_id: int) -> None:
    connection.execute(zones.delete().where(zones.c.id == zone_id))
