"""Where alerts go, and the outbox of those that have yet to get there."""

from typing import Any, NamedTuple

import sqlalchemy as sa

from app.core.time import Instant
from app.store.engine.database import Connection, upsert
from app.store.records import all_of, first_of
from app.store.tables import channels, outbox, zones

_ITS_OUTBOX = outbox.c.channel_id == channels.c.id
_WAITS = outbox.c.given_up.is_(None)


class Channel(NamedTuple):
    id: int
    name: str
    settings: dict[str, Any]
    busy_until: Instant
    last_delivered: Instant | None
    problem: str | None
    # Messages in its outbox, which only `listed` counts.
    waiting: int | None = None
    given_up: int | None = None


class OutboxMessage(NamedTuple):
    id: int
    zone_id: int
    message: dict[str, Any]
    attempts: int
    due: Instant
    reached: list[str]  # the recipients that have it, while others do not
    problem: str | None
    given_up: Instant | None
    muted_until: Instant  # of its zone


_MESSAGES = sa.select(*outbox.c[OutboxMessage._fields[:-1]], zones.c.muted_until).join_from(
    outbox, zones
)


def listed(connection: Connection) -> list[Channel]:
    count = sa.select(sa.func.count()).where(_ITS_OUTBOX)
    waiting, given_up = count.where(_WAITS).label("waiting"), count.where(~_WAITS).label("given_up")
    query = sa.select(channels, waiting, given_up).order_by(channels.c.name)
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


def _due(now: Instant) -> sa.Select:
    """A mute holds every message of its zone."""
    return _MESSAGES.where(_WAITS, outbox.c.due <= now, zones.c.muted_until <= now)


def with_messages_due(connection: Connection, now: Instant) -> list[int]:
    """The ids of the idle channels that have a message due."""
    due = _due(now).where(_ITS_OUTBOX).exists()
    query = sa.select(channels.c.id).where(channels.c.busy_until <= now, due)
    return list(connection.scalars(query))


def claim(connection: Connection, channel_id: int, now: Instant, until: Instant) -> Channel | None:
    """Reserve an idle channel for one sender, and return it."""
    idle = channels.update().where(channels.c.id == channel_id, channels.c.busy_until <= now)
    return first_of(Channel, connection.execute(idle.values(busy_until=until).returning(channels)))


def next_due(connection: Connection, channel_id: int, now: Instant) -> OutboxMessage | None:
    """The oldest, so that after a mute an alert goes out before its ending."""
    query = _due(now).where(outbox.c.channel_id == channel_id).order_by(outbox.c.id).limit(1)
    return first_of(OutboxMessage, connection.execute(query))


def waiting_before(
    connection: Connection, channel_id: int, queued: OutboxMessage
) -> list[OutboxMessage]:
    """The earlier messages of its zone that still wait, oldest first."""
    its_own = outbox.c.channel_id == channel_id, outbox.c.zone_id == queued.zone_id
    query = _MESSAGES.where(*its_own, _WAITS, outbox.c.id < queued.id).order_by(outbox.c.id)
    return all_of(OutboxMessage, connection.execute(query))


def undelivered(connection: Connection, channel_id: int, most: int) -> list[OutboxMessage]:
    """Those that were given up and then those that wait, each newest first."""
    query = _MESSAGES.where(outbox.c.channel_id == channel_id).order_by(_WAITS, outbox.c.id.desc())
    return all_of(OutboxMessage, connection.execute(query.limit(most)))


def note_message(connection: Connection, message_id: int, **values: Any) -> None:
    connection.execute(outbox.update().where(outbox.c.id == message_id).values(values))


def start_afresh(connection: Connection, channel_id: int) -> None:
    """All its messages are due at once, for the recipients that lack them."""
    update = outbox.update().where(outbox.c.channel_id == channel_id)
    connection.execute(update.values(due=0, attempts=0, given_up=None))


def prune_given_up(connection: Connection, channel_id: int, kept: int) -> None:
    given_up = (outbox.c.channel_id == channel_id) & ~_WAITS
    newest = sa.select(outbox.c.id).where(given_up).order_by(outbox.c.id.desc()).limit(kept)
    connection.execute(outbox.delete().where(given_up, outbox.c.id.not_in(newest)))


def remove(connection: Connection, message_id: int) -> None:
    connection.execute(outbox.delete().where(outbox.c.id == message_id))
