"""The repairs that operators have recorded."""

from typing import NamedTuple

from app.store.engine.database import Connection
from app.store.records import all_of, one_of
from app.store.tables import repairs


class Repair(NamedTuple):
    id: int
    zone_id: int
    day: int  # counted from 1970, on the zone's clock
    note: str


def of_zone(connection: Connection, zone_id: int) -> list[Repair]:
    """Newest first."""
    query = repairs.select().filter_by(zone_id=zone_id)
    query = query.order_by(repairs.c.day.desc(), repairs.c.id.desc())
    return all_of(Repair, connection.execute(query))


def add(connection: Connection, zone_id: int, day: int, note: str) -> Repair:
    insert = repairs.insert().values(zone_id=zone_id, day=day, note=note)
    return one_of(Repair, connection.execute(insert.returning(repairs)))


def delete(connection: Connection, zone_id: int, repair_id: int) -> bool:
    doomed = repairs.delete().filter_by(zone_id=zone_id, id=repair_id)
    return connection.execute(doomed).rowcount == 1
