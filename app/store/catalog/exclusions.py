"""Periods that a zone leaves out of learning."""

from collections.abc import Collection
from typing import Literal, NamedTuple

import sqlalchemy as sa

from app.core.time import Instant
from app.store.bulk import among
from app.store.engine.database import Connection
from app.store.records import all_of, one_of
from app.store.tables import exclusions

_OF_ZONE = exclusions.select().where(exclusions.c.zone_id == sa.bindparam("zone")).order_by("start")

Cause = Literal["no_water", "meter_fault"]


class Exclusion(NamedTuple):
    id: int
    zone_id: int
    start: Instant
    end: Instant
    reason: str
    cause: Cause | None  # without one, the readings are true


def of_zone(connection: Connection, zone_id: int) -> list[Exclusion]:
    return all_of(Exclusion, connection.execute(_OF_ZONE, {"zone": zone_id}))


def with_cause(connection: Connection, zone_ids: Collection[int]) -> dict[int, list[Exclusion]]:
    """Those that bear on volumes, by zone and oldest first."""
    chosen = among(connection, exclusions.c.zone_id, zone_ids), exclusions.c.cause.is_not(None)
    query = exclusions.select().where(*chosen).order_by("id")
    found: dict[int, list[Exclusion]] = {zone_id: [] for zone_id in zone_ids}
    for one in all_of(Exclusion, connection.execute(query)):
        found[one.zone_id].append(one)
    return found


def add(
    connection: Connection,
    zone_id: int,
    start: Instant,
    end: Instant,
    reason: str,
    cause: Cause | None = None,
) -> Exclusion:
    values = {"zone_id": zone_id, "start": start, "end": end, "reason": reason, "cause": cause}
    insert = exclusions.insert().values(values)
    return one_of(Exclusion, connection.execute(insert.returning(exclusions)))


def delete(connection: Connection, zone_id: int, exclusion_id: int) -> bool:
    doomed = (exclusions.c.zone_id == zone_id) & (exclusions.c.id == exclusion_id)
    return connection.execute(exclusions.delete().where(doomed)).rowcount == 1
