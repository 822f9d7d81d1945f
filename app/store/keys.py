import json
from collections.abc import Sequence
from typing import Any

from app import clock
from app.store.engine.database import Connection, Database, Row
from app.store.tables import keys
from app.store.zones import ITS_VERSION

_VALID = (
    f"SELECT ({ITS_VERSION}), name, role, CAST(keys.zones AS TEXT) "
    "FROM (SELECT 1) AS one LEFT JOIN keys ON digest = $2 AND revoked IS NULL"
)


async def valid(database: Database, digest: str, zone: str) -> tuple[tuple | None, str | None]:
    """The key's name, role and zones, and in the same round trip the zone's version."""
    version, name, role, zones = await database.glance(_VALID, zone, digest)
    return (name, role, zones and json.loads(zones)) if role else None, version


def every(connection: Connection) -> Sequence[Row]:
    return connection.execute(keys.select().order_by("id")).all()


def add(connection: Connection, **values: Any) -> None:
    connection.execute(keys.insert().values(**values, created=clock.now()))


def revoke(connection: Connection, name: str) -> bool:
    update = keys.update().where(keys.c.name == name, keys.c.revoked.is_(None))
    return connection.execute(update.values(revoked=clock.now())).rowcount > 0
