"""Where alerts go, and the outbox of those that have yet to get there."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from app.core.time import Instant
from app.store.engine.database import Connection, Row, upsert
from app.store.tables import channels, outbox

_ITS_OUTBOX = outbox.c.channel_id == channels.c.id
_WAITING = sa.select(sa.func.count()).where(_ITS_OUTBOX).scalar_subquery().label("waiting")


def listed(connection: Connection) -> Sequence[Row]:
    return connection.execute(sa.select(channels, _WAITING).order_by(channels.c.name)).all()


def held(connection: Connection) -> Sequence[Row]:
    """All channels. None can be deleted until the transaction ends."""
    return connection.execute(channels.select().with_for_update(read=True, key_share=True)).all()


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


def delete(connection: Connection, name: str) -> bool:
    return connection.execute(channels.delete().where(channels.c.name == name)).rowcount == 1


def enqueue(connection: Connection, channel_id: int, zone_id: int, message: dict[str, Any]) -> None:
    row = {"channel_id": channel_id, "zone_id": zone_id, "message": message}
    connection.execute(outbox.insert().values(row))


def with_mail(connection: Connection, now: Instant) -> Sequence[int]:
    """The ids of the idle channels that have a message due."""
    due = sa.exists().where(_ITS_OUTBOX, outbox.c.due <= now)
    query = sa.select(channels.c.id).where(channels.c.busy_until <= now, due)
    return connection.scalars(query).all()


def claim(connection: Connection, channel_id: int, now: Instant, until: Instant) -> Row | None:
    """Reserve an idle channel for one sender, and return it."""
    idle = channels.update().where(channels.c.id == channel_id, channels.c.busy_until <= now)
    return connection.execute(idle.values(busy_until=until).returning(channels)).first()


def next_due(connection: Connection, channel_id: int, now: Instant) -> Row | None:
    query = outbox.select().where(outbox.c.channel_id == channel_id, outbox.c.due <= now)
    return connection.execute(query.order_by(outbox.c.due, outbox.c.id).limit(1)).first()


def postpone(connection: Connection, mail_id: int, due: Instant) -> None:
    update = outbox.update().where(outbox.c.id == mail_id)
    connection.execute(update.values(due=due, attempts=outbox.c.attempts + 1))


def remove(connection: Connection, mail_id: int) -> None:
    connection.execute(outbox.delete().where(outbox.c.id == mail_id))
