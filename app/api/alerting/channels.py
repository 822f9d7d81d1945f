"""Where alerts are sent. A channel's URL and secret go in, and never come out."""

from typing import Annotated

from fastapi import APIRouter, Path, Response
from pydantic import BaseModel, Field

from app.api.common.access import ADMIN, Service
from app.api.common.replies import Time
from app.service.catalog.schemas import Name
from app.service.notifications import channels
from app.service.notifications.senders import ChannelSettings
from app.store.channels import Channel as StoredChannel

router = APIRouter(tags=["alerts"], dependencies=[ADMIN])

ChannelName = Annotated[Name, Path(examples=["on-call"])]


class Channel(BaseModel):
    id: str
    kind: str
    target: str = Field(description="The webhook's host, or the name of the Apprise service.")
    zones: list[str] | None
    endings: bool
    waiting: int = Field(description="Messages not yet delivered.")
    last_delivered: Time | None
    problem: str | None = Field(description="Why the last attempt failed, if it did.")


class ChannelList(BaseModel):
    channels: list[Channel]


class Trial(BaseModel):
    delivered: bool
    problem: str | None


def _described(stored: StoredChannel) -> Channel:
    target = channels.settings_of(stored).target()
    return Channel(**stored._asdict() | stored.settings | {"id": stored.name, "target": target})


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


@router.delete("/v1/channels/{channel}", status_code=204)
def delete_channel(service: Service, channel: ChannelName) -> None:
    """Remove the channel, and what was waiting for it."""
    channels.delete(service.database, channel)


@router.post("/v1/channels/{channel}/test")
def test_channel(service: Service, channel: ChannelName) -> Trial:
    """Send a test message now, once."""
    problem = channels.try_out(service.database, channel)
    return Trial(delivered=not problem, problem=problem)
