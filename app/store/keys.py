from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from app import clock
from app.store.database import Connection, Row
from app.store.tables import keys

_VALID = keys.select().where(keys.c.digest == sa.bindparam("digest"), keys.c.revoked.is_(None))


def valid(connection: Connection, digest: str) -> Row | None:
    return connection.execute(_VALID, {"digest": digest}).first()


def every(connection: Connection) -> Sequence[Row]:
    return connection.execute(keys.select().order_by("id")).all()


def add(connection: Connection, **values: Any) -> None:
    connection.execute(keys.insert().values(**values, created=clock.now()))


def revoke(connection: Connection, name: str) -> bool:
    update = keys.update().where(keys.c.name == name, keys.c.revoked.is_(None))
    return connection.execute(update.values(revoked=clock.now())).rowcount > 0
