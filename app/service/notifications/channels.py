"""The channels that alerts are sent through."""

import uuid
from typing import Any

from app.core.errors import BadInput, NotFound
from app.service.notifications import messages
from app.service.notifications.channel_settings import ChannelSettings, Subscription
from app.service.notifications.senders import send
from app.store.alerting import channels
from app.store.alerting.channels import Channel, OutboxMessage
from app.store.engine.database import Connection, Database
from app.store.engine.locks import one_at_a_time

LIMIT = 100
MOST_LISTED = 200  # of a channel's messages


def listed(database: Database) -> list[Channel]:
    with database.read() as connection:
        return channels.listed(connection)


def get(database: Database, name: str) -> Channel:
    with database.read() as connection:
        return _find(connection, name)


def _find(connection: Connection, name: str) -> Channel:
    for channel in channels.listed(connection):
        if channel.name == name:
            return channel
    raise NotFound(f"There is no channel {name!r}. PUT /v1/channels/{{channel}} makes one.")


def put(database: Database, name: str, settings: ChannelSettings) -> tuple[Channel, bool]:
    """Create or replace the channel. Return it as this call left it, and whether it is new."""
    with database.write() as connection:
        one_at_a_time(connection)
        names = [channel.name for channel in channels.listed(connection)]
        if name not in names and len(names) >= LIMIT:
            raise BadInput(f"There are {LIMIT} channels, which is the most. Delete one first.")
        channels.save(connection, name, settings.model_dump())
        return _find(connection, name), name not in names


def subscribe(database: Database, name: str, changes: Subscription) -> Channel:
    """Change the fields that were sent, and keep the URL and the secret."""
    with database.write() as connection:
        one_at_a_time(connection)  # or it could put back a URL that has just been replaced
        channel = _find(connection, name)
        settings = channel.settings | changes.model_dump(exclude_unset=True)
        channels.note(connection, channel.id, settings=settings)
        return channel._replace(settings=settings)


def undelivered(database: Database, name: str) -> list[OutboxMessage]:
    with database.read() as connection:
        return channels.undelivered(connection, _find(connection, name).id, MOST_LISTED)


def retry(database: Database, name: str) -> None:
    with database.write() as connection:
        channels.start_afresh(connection, _find(connection, name).id)


def forget_given_up(database: Database, name: str) -> None:
    with database.write() as connection:
        channels.prune_given_up(connection, _find(connection, name).id, kept=0)


def delete(database: Database, name: str) -> None:
    with database.write() as connection:
        channels.delete(connection, _find(connection, name).id)


def try_out(database: Database, name: str) -> str | None:
    """Send a test message now, and say what went wrong, if anything did."""
    return send(settings_of(get(database, name)), addressed(messages.TEST)).problem


def settings_of(channel: Channel) -> ChannelSettings:
    return ChannelSettings.stored(channel.settings)


def addressed(message: dict[str, Any]) -> dict[str, Any]:
    """The id stays the same through retries, so that a receiver can drop repeats."""
    return {"delivery": str(uuid.uuid4())} | message
