from collections.abc import Collection, Sequence
from typing import Any

import sqlalchemy as sa

from app import clock
from app.store.engine.database import Connection, Row, upsert
from app.store.tables import meters, zone_meters, zones

_NAMES_A_STATEMENT = 10_000  # either database refuses one with many more values


def create_missing(connection: Connection, names: Collection[str]) -> None:
    insert = upsert(connection, meters).on_conflict_do_nothing()
    connection.execute(insert, [{"name": name} for name in sorted(names)])


def named(connection: Connection, names: Collection[str] | None = None) -> Sequence[Row]:
    """Those that exist of the named meters, or all."""
    if names is None:
        return connection.execute(meters.select()).all()
    wanted, rows = list(names), list[Row]()
    for at in range(0, len(wanted), _NAMES_A_STATEMENT):
        some = meters.c.name.in_(wanted[at : at + _NAMES_A_STATEMENT])
        rows += connection.execute(meters.select().where(some)).all()
    return rows


def in_zones(connection: Connection, zone_names: Collection[str] | None) -> set[str]:
    """The meters that feed the named zones, or any zone."""
    query = sa.select(meters.c.name).select_from(zones.join(zone_meters).join(meters))
    if zone_names is not None:
        query = query.where(zones.c.name.in_(zone_names))
    return set(connection.scalars(query))


def zones_using(connection: Connection, meter_id: int) -> Sequence[Row]:
    query = sa.select(zones.c.name).select_from(zones.join(zone_meters))
    return connection.execute(
        query.where(zone_meters.c.meter_id == meter_id).order_by(zones.c.id)
    ).all()


def revise(connection: Connection, meter_id: int, **values: Any) -> None:
    """Note that the meter's past or settings changed."""
    values |= {"revision": meters.c.revision + 1, "history_changed": clock.now()}
    connection.execute(meters.update().where(meters.c.id == meter_id).values(values))


def delete(connection: Connection, meter_id: int) -> None:
    connection.execute(meters.delete().where(meters.c.id == meter_id))
