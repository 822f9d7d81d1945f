"""One attempt to hand one message to a webhook, or to e-mail or chat through Apprise."""

import asyncio
import hmac
import logging
from typing import Any, Literal, Self

import httpx
import orjson
from pydantic import Field, model_validator

from app import clock
from app.core.errors import BadInput, root_cause
from app.core.time import SECOND
from app.service.catalog.schemas import Name, Schema

TIMEOUT_SECONDS = 15  # for a whole attempt, however slowly the receiver drips its reply

# Apprise logs URLs and receivers' replies, which can hold secrets.
logging.getLogger("apprise").propagate = False


class ChannelSettings(Schema):
    kind: Literal["webhook", "apprise"]
    url: str = Field(max_length=2000, examples=["https://scada.example.org/alerts"])
    secret: str | None = Field(
        None, min_length=16, max_length=256, description="With which a webhook is signed."
    )
    zones: list[Name] | None = Field(
        None, min_length=1, max_length=10_000, description="By default, all."
    )
    endings: bool = Field(False, description="Also tell when an alert ends.")

    @model_validator(mode="after")
    def _can_send(self) -> Self:
        if self.kind == "webhook" and not self.secret:
            raise BadInput("A webhook is signed: send a `secret` of 16 characters or more.")
        if self.kind == "apprise" and self.secret:
            raise BadInput("An Apprise channel takes no `secret`: its `url` holds the password.")
        self.target()
        return self

    def target(self) -> str:
        """Enough to recognise the channel by, without the parts of a URL that can be secret."""
        return _host(self.url) if self.kind == "webhook" else str(_service(self.url).service_name)


def send(channel: ChannelSettings, message: dict[str, Any]) -> str | None:
    """Say what went wrong, if anything did. A library's own words might quote the URL."""
    try:
        if channel.secret:
            return asyncio.run(_post(channel.url, channel.secret, message))
        return _notify(channel.url, message)
    except TimeoutError:
        return f"The receiver did not answer within {TIMEOUT_SECONDS} seconds."
    except Exception as error:
        return f"The receiver could not be reached ({root_cause(error)})."


async def _post(url: str, secret: str, message: dict[str, Any]) -> str | None:
    body, timestamp = orjson.dumps(message), str(clock.now() // SECOND)
    signature = hmac.digest(secret.encode(), f"{timestamp}.".encode() + body, "sha256").hex()
    headers = {
        "Content-Type": "application/json",
        "Diurnal-Delivery": message["delivery"],
        "Diurnal-Timestamp": timestamp,
        "Diurnal-Signature": f"sha256={signature}",
    }
    async with (
        asyncio.timeout(TIMEOUT_SECONDS),
        httpx.AsyncClient(timeout=None, follow_redirects=False) as client,
        client.stream("POST", url, content=body, headers=headers) as reply,
    ):
        return None if reply.is_success else f"The receiver answered {reply.status_code}."


def _notify(url: str, message: dict[str, Any]) -> str | None:
    from apprise import Apprise

    sent = Apprise(_service(url)).notify(
        message["text"], message["title"], "warning", body_format="text", timeout=TIMEOUT_SECONDS
    )
    return None if sent else "The service could not be reached, or refused the message."


def _host(url: str) -> str:
    try:
        parts = httpx.URL(url)
        if parts.scheme in ("http", "https") and parts.host:
            return f"{parts.scheme}://{parts.netloc.decode()}"
    except (httpx.InvalidURL, ValueError):
        pass
    raise BadInput("A webhook's `url` must be like https://HOST/PATH.")


def _service(url: str) -> Any:
    from apprise import Apprise, AppriseAsset  # slow to import, and seldom needed

    # Without images, a message makes its reader fetch nothing from the internet.
    asset = AppriseAsset(app_id="Diurnal", app_desc="Diurnal", image_url_mask="", image_url_logo="")
    service = Apprise.instantiate(url, asset)
    if service is None:
        raise BadInput("Apprise cannot use that `url`. Send one like mailtos://USER:PASSWORD@HOST.")
    return service
