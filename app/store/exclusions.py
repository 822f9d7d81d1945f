from collections.abc import Sequence

import sqlalchemy as sa

from app.core.time import Instant
from app.store.engine.database import Connection, Row
from app.store.tables import exclusions

_OF_ZONE = exclusions.select().where(exclusions.c.zone_id == sa.bindparam("zone")).order_by("start")


def of_zone(connection: Connection, zone_id: int) -> Sequence[Row]:
    return connection.execute(_OF_ZONE, {"zone": zone_id}).all()


def add(connection: Connection, zone_id: int, start: Instant, end: Instant, reason: str) -> Row:
    insert = exclusions.insert().values(zone_id=zone_id, start=start, end=end, reason=reason)
    return connection.execute(insert.returning(exclusions)).one()


def delete(connection: Connection, zone_id: int, exclusion_id: int) -> bool:
    doomed = (exclusions.c.zone_id == zone_id) & (exclusions.c.id == exclusion_id)
    return connection.execute(exclusions.delete().where(doomed)).rowcount == 1
