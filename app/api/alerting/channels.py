"""Where alerts are sent. A channel's URL and secret go in, and never come out."""

from typing import Annotated, Literal

from fastapi import APIRouter, Path, Response
from pydantic import BaseModel, Field

from app import clock
from app.api.common.access import ADMIN, Service
from app.api.common.replies import Time
from app.service.catalog.schemas import Name
from app.service.notifications import channels
from app.service.notifications.channel_settings import ChannelSettings, Subscription
from app.store.alerting.channels import Channel as StoredChannel
from app.store.alerting.channels import OutboxMessage

router = APIRouter(tags=["alerts"], dependencies=[ADMIN])

ChannelName = Annotated[Name, Path(examples=["on-call"])]


class Channel(BaseModel):
    id: str
    kind: str
    target: str = Field(description="The webhook's host, or the name of the Apprise service.")
    zones: list[str] | None
    endings: bool
    waiting: int = Field(description="Messages not yet delivered.")
    given_up: int = Field(description="Messages that are no longer tried.")
    last_delivered: Time | None
    problem: str | None = Field(description="Why the last attempt failed, if it did.")


class ChannelList(BaseModel):
    channels: list[Channel]


class Message(BaseModel):
    delivery: str
    zone: str
    title: str
    state: Literal["waiting", "muted", "given_up"]
    attempts: int
    problem: str | None = Field(description="Why the last attempt failed.")
    next_attempt: Time | None
    given_up: Time | None


class MessageList(BaseModel):
    messages: list[Message]


class Trial(BaseModel):
    delivered: bool
    problem: str | None


def _described(stored: StoredChannel) -> Channel:
    settings = channels.settings_of(stored)
    names = {"id": stored.name, "target": settings.target()}
    return Channel(**stored._asdict() | dict(settings) | names)


def _described_message(queued: OutboxMessage) -> Message:
    now = clock.now()
    progress: dict[str, object] = {
        "state": "muted" if queued.muted_until > now else "waiting",
        "next_attempt": max(queued.due, queued.muted_until, now),
    }
    if queued.given_up:
        progress = {"state": "given_up", "next_attempt": None}
    return Message(**queued.message | queued._asdict() | progress)


@router.get("/v1/channels")
def list_channels(service: Service) -> ChannelList:
    return ChannelList(
        channels=[_described(stored) for stored in channels.listed(service.database)]
    )


@router.get("/v1/channels/{channel}")
def read_channel(service: Service, channel: ChannelName) -> Channel:
    return _described(channels.get(service.database, channel))


@router.put("/v1/channels/{channel}", responses={201: {"model": Channel}})
def put_channel(
    service: Service, channel: ChannelName, settings: ChannelSettings, response: Response
) -> Channel:
    """Create the channel, or replace all its settings."""
    stored, created = channels.put(service.database, channel, settings)
    response.status_code = 201 if created else 200
    return _described(stored)


@router.patch("/v1/channels/{channel}")
def change_channel(service: Service, channel: ChannelName, changes: Subscription) -> Channel:
    """Change `zones` or `endings`, without sending the URL and the secret again."""
    return _described(channels.subscribe(service.database, channel, changes))


@router.delete("/v1/channels/{channel}", status_code=204)
def delete_channel(service: Service, channel: ChannelName) -> None:
    """Remove the channel, and what was waiting for it."""
    channels.delete(service.database, channel)


@router.post("/v1/channels/{channel}/test")
def test_channel(service: Service, channel: ChannelName) -> Trial:
    """Send a test message now, once."""
    problem = channels.try_out(service.database, channel)
    return Trial(delivered=not problem, problem=problem)


@router.get("/v1/channels/{channel}/messages")
def list_undelivered(service: Service, channel: ChannelName) -> MessageList:
    """Those that were given up and then those that wait, newest first, up to 200."""
    queued = channels.undelivered(service.database, channel)
    return MessageList(messages=[_described_message(message) for message in queued])


@router.post("/v1/channels/{channel}/retry", status_code=204)
def retry_channel(service: Service, channel: ChannelName) -> None:
    """Try at once what waits and what was given up. Whoever has a message does not get it again."""
    channels.retry(service.database, channel)


@router.delete("/v1/channels/{channel}/given-up", status_code=204)
def forget_given_up(service: Service, channel: ChannelName) -> None:
    channels.forget_given_up(service.database, channel)
