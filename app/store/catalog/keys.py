"""API keys, found by the digest of their secret."""

from typing import Any, Literal, NamedTuple

import sqlalchemy as sa

from app import clock
from app.core.time import Instant
from app.store.engine.database import Connection
from app.store.records import all_of, first_of
from app.store.tables import keys

Role = Literal["read", "write", "operate", "admin"]


class StoredKey(NamedTuple):
    name: str
    role: Role
    zones: list[str] | None
    created: Instant
    revoked: Instant | None


_ALL = sa.select(*keys.c[StoredKey._fields]).order_by(keys.c.id)
_VALID = _ALL.where(keys.c.digest == sa.bindparam("digest"), keys.c.revoked.is_(None))


def valid(connection: Connection, digest: str) -> StoredKey | None:
    return first_of(StoredKey, connection.execute(_VALID, {"digest": digest}))


def every(connection: Connection) -> list[StoredKey]:
    return all_of(StoredKey, connection.execute(_ALL))


def add(connection: Connection, **values: Any) -> None:
    connection.execute(keys.insert().values(**values, created=clock.now()))


def revoke(connection: Connection, name: str) -> bool:
    update = keys.update().where(keys.c.name == name, keys.c.revoked.is_(None))
    return connection.execute(update.values(revoked=clock.now())).rowcount > 0
