"""When the leading scheduler last showed that it runs."""

import sqlalchemy as sa

from app.core.time import Instant
from app.store.engine.database import Connection, upsert
from app.store.tables import heartbeat


def note(connection: Connection, now: Instant) -> None:
    insert = upsert(connection, heartbeat).values(id=1, time=now)
    connection.execute(insert.on_conflict_do_update(index_elements=["id"], set_={"time": now}))


def last(connection: Connection) -> Instant | None:
    return connection.scalar(sa.select(heartbeat.c.time))
