"""Where alerts go, and the outbox of those that have yet to get there."""

from typing import Any, NamedTuple

import sqlalchemy as sa

from app.core.time import Instant
from app.store.engine.database import Connection, upsert
from app.store.records import all_of, first_of
from app.store.tables import channels, outbox

_ITS_OUTBOX = outbox.c.channel_id == channels.c.id
_WAITING = sa.select(sa.func.count()).where(_ITS_OUTBOX).scalar_subquery().label("waiting")


class Channel(NamedTuple):
    id: int
    name: str
    settings: dict[str, Any]
    busy_until: Instant
    last_delivered: Instant | None
    problem: str | None
    waiting: int | None = None  # messages in its outbox, which only `listed` counts


class OutboxMessage(NamedTuple):
    id: int
    message: dict[str, Any]
    attempts: int


def listed(connection: Connection) -> list[Channel]:
    query = sa.select(channels, _WAITING).order_by(channels.c.name)
    return all_of(Channel, connection.execute(query))


def held(connection: Connection) -> list[Channel]:
    """All channels. None can be deleted until the transaction ends."""
    query = channels.select().with_for_update(read=True, key_share=True)
    return all_of(Channel, connection.execute(query))


def save(connection: Connection, name: str, settings: dict[str, Any]) -> None:
    """What waits for the channel is due at once: the change may have mended it."""
    fresh = {"settings": settings, "problem": None}
    insert = upsert(connection, channels).values(name=name, **fresh)
    channel_id = connection.scalar(
        insert.on_conflict_do_update(index_elements=["name"], set_=fresh).returning(channels.c.id)
    )
    connection.execute(outbox.update().where(outbox.c.channel_id == channel_id).values(due=0))


def note(connection: Connection, channel_id: int, **values: Any) -> None:
    connection.execute(channels.update().where(channels.c.id == channel_id).values(values))


def delete(connection: Connection, channel_id: int) -> None:
    connection.execute(channels.delete().where(channels.c.id == channel_id))


def enqueue(connection: Connection, channel_id: int, zone_id: int, message: dict[str, Any]) -> None:
    row = {"channel_id": channel_id, "zone_id": zone_id, "message": message}
    connection.execute(outbox.insert().values(row))


def with_messages_due(connection: Connection, now: Instant) -> list[int]:
    """The ids of the idle channels that have a message due."""
    due = sa.exists().where(_ITS_OUTBOX, outbox.c.due <= now)
    query = sa.select(channels.c.id).where(channels.c.busy_until <= now, due)
    return list(connection.scalars(query))


def claim(connection: Connection, channel_id: int, now: Instant, until: Instant) -> Channel | None:
    """Reserve an idle channel for one sender, and return it."""
    idle = channels.update().where(channels.c.id == channel_id, channels.c.busy_until <= now)
    return first_of(Channel, connection.execute(idle.values(busy_until=until).returning(channels)))


def next_due(connection: Connection, channel_id: int, now: Instant) -> OutboxMessage | None:
    due = (outbox.c.channel_id == channel_id) & (outbox.c.due <= now)
    query = sa.select(*outbox.c[OutboxMessage._fields]).where(due).order_by("due", "id").limit(1)
    return first_of(OutboxMessage, connection.execute(query))


def postpone(connection: Connection, message_id: int, due: Instant) -> None:
    update = outbox.update().where(outbox.c.id == message_id)
    connection.execute(update.values(due=due, attempts=outbox.c.attempts + 1))


def remove(connection: Connection, message_id: int) -> None:
    connection.execute(outbox.delete().where(outbox.c.id == message_id))
