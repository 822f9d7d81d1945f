"""When the leading scheduler last showed that it runs."""

import sqlalchemy as sa

from app.core.time import Instant
from app.store.engine.database import Connection, upsert
from app.store.tables import heartbeat


def note(connection: Connection, now: Instant) -> None:
    insert = upsert(connection, heartbeat).values(singleton=1, time=now)
    statement = insert.on_conflict_do_update(index_elements=["singleton"], set_={"time": now})
    connection.execute(statement)


def last(connection: Connection) -> Instant | None:
    return connection.scalar(sa.select(heartbeat.c.time))
