"""Periods that a zone leaves out of learning."""

from typing import NamedTuple

import sqlalchemy as sa

from app.core.time import Instant
from app.store.engine.database import Connection
from app.store.records import all_of, one_of
from app.store.tables import exclusions

_OF_ZONE = exclusions.select().where(exclusions.c.zone_id == sa.bindparam("zone")).order_by("start")


class Exclusion(NamedTuple):
    id: int
    zone_id: int
    start: Instant
    end: Instant
    reason: str


def of_zone(connection: Connection, zone_id: int) -> list[Exclusion]:
    return all_of(Exclusion, connection.execute(_OF_ZONE, {"zone": zone_id}))


def add(
    connection: Connection, zone_id: int, start: Instant, end: Instant, reason: str
) -> Exclusion:
    insert = exclusions.insert().values(zone_id=zone_id, start=start, end=end, reason=reason)
    return one_of(Exclusion, connection.execute(insert.returning(exclusions)))


def delete(connection: Connection, zone_id: int, exclusion_id: int) -> bool:
    doomed = (exclusions.c.zone_id == zone_id) & (exclusions.c.id == exclusion_id)
    return connection.execute(exclusions.delete().where(doomed)).rowcount == 1
