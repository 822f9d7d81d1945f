import json
from collections.abc import Sequence
from typing import Any

from app import clock
from app.store.database import Connection, Database, Row
from app.store.tables import keys

_VALID = "SELECT name, role, CAST(zones AS TEXT) FROM keys WHERE digest = ? AND revoked IS NULL"


async def valid(database: Database, digest: str) -> tuple[str, Any, list[str] | None] | None:
    """The key's name, role and zones."""
    row = await database.glance(_VALID, digest)
    return (row[0], row[1], row[2] and json.loads(row[2])) if row else None


def every(connection: Connection) -> Sequence[Row]:
    return connection.execute(keys.select().order_by("id")).all()


def add(connection: Connection, **values: Any) -> None:
    connection.execute(keys.insert().values(**values, created=clock.now()))


def revoke(connection: Connection, name: str) -> bool:
    update = keys.update().where(keys.c.name == name, keys.c.revoked.is_(None))
    return connection.execute(update.values(revoked=clock.now())).rowcount > 0
