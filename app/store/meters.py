"""Meters, and the zones that they feed."""

from collections.abc import Collection
from typing import Any, NamedTuple

import sqlalchemy as sa

from app import clock
from app.core.time import Instant
from app.store.engine.database import Connection, upsert
from app.store.records import all_of
from app.store.tables import meters, zone_meters, zones

_NAMES_A_STATEMENT = 10_000  # either database refuses one with many more values


class StoredMeter(NamedTuple):
    id: int
    name: str
    settings: dict[str, Any]  # empty until it is declared, or a zone uses it
    revision: int
    history_changed: Instant
    watermark: Instant  # no stored reading is later
    declared: bool  # by a user, so that no zone changes its settings


def create_missing(connection: Connection, names: Collection[str]) -> None:
    insert = upsert(connection, meters).on_conflict_do_nothing()
    connection.execute(insert, [{"name": name} for name in sorted(names)])


def named(connection: Connection, names: Collection[str] | None = None) -> list[StoredMeter]:
    """Those that exist of the named meters, or all."""
    if names is None:
        return all_of(StoredMeter, connection.execute(meters.select()))
    wanted, found = list(names), []
    for at in range(0, len(wanted), _NAMES_A_STATEMENT):
        some = meters.c.name.in_(wanted[at : at + _NAMES_A_STATEMENT])
        found += all_of(StoredMeter, connection.execute(meters.select().where(some)))
    return found


def in_zones(connection: Connection, zone_names: Collection[str] | None) -> set[str]:
    """The meters that feed the named zones, or any zone."""
    query = sa.select(meters.c.name).select_from(zones.join(zone_meters).join(meters))
    if zone_names is not None:
        query = query.where(zones.c.name.in_(zone_names))
    return set(connection.scalars(query))


def zones_using(connection: Connection, meter_id: int) -> list[str]:
    query = sa.select(zones.c.name).join(zone_meters).where(zone_meters.c.meter_id == meter_id)
    return list(connection.scalars(query.order_by(zones.c.id)))


def revise(connection: Connection, meter_id: int, **values: Any) -> None:
    """Note that the meter's past or settings changed."""
    values |= {"revision": meters.c.revision + 1, "history_changed": clock.now()}
    connection.execute(meters.update().where(meters.c.id == meter_id).values(values))


def delete(connection: Connection, meter_id: int) -> None:
    connection.execute(meters.delete().where(meters.c.id == meter_id))
