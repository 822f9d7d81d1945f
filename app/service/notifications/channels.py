"""The channels that alerts are sent through."""

import uuid
from typing import Any

from app.core.errors import BadInput, NotFound
from app.service.notifications import messages
from app.service.notifications.senders import ChannelSettings, send
from app.store import channels
from app.store.channels import Channel
from app.store.engine.database import Connection, Database

LIMIT = 100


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
        names = [channel.name for channel in channels.listed(connection)]
        if name not in names and len(names) >= LIMIT:
            raise BadInput(f"There are {LIMIT} channels, which is the most. Delete one first.")
        channels.save(connection, name, settings.model_dump())
        return _find(connection, name), name not in names


def delete(database: Database, name: str) -> None:
    with database.write() as connection:
        channels.delete(connection, _find(connection, name).id)


def try_out(database: Database, name: str) -> str | None:
    """Send a test message now, and say what went wrong, if anything did."""
    return send(settings_of(get(database, name)), addressed(messages.TEST))


def settings_of(channel: Channel) -> ChannelSettings:
    return ChannelSettings.model_construct(**channel.settings)


def addressed(message: dict[str, Any]) -> dict[str, Any]:
    """The id stays the same through retries, so that a receiver can drop repeats."""
    return {"delivery": str(uuid.uuid4())} | message
