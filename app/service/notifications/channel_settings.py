"""How an admin describes a channel, and the Apprise service that its URL stands for."""

import logging
import re
from typing import Any, Literal, Self

import httpx
from pydantic import Field, model_validator

from app.core.errors import BadInput
from app.service.catalog.schemas import Name, Schema

# These bots hand out what they call a webhook, but take only messages of their own form.
CHAT_BOTS = {
    "dingtalk": r"oapi\.dingtalk\.com/robot/send\?(?:.*&)?access_token=",
    "feishu": r"open\.feishu\.cn/open-apis/bot/v2/hook/",
    "lark": r"open\.larksuite\.com/open-apis/bot/v2/hook/",
    "wecombot": r"qyapi\.weixin\.qq\.com/cgi-bin/webhook/send\?(?:.*&)?key=",
}

# Apprise logs URLs and receivers' replies, which can hold secrets.
logging.getLogger("apprise").propagate = False


class Subscription(Schema):
    """Which messages a channel gets."""

    zones: list[Name] | None = Field(
        None, min_length=1, max_length=10_000, description="By default, all."
    )
    endings: bool = Field(False, description="Also tell when an alert ends.")


class ChannelSettings(Subscription):
    kind: Literal["webhook", "apprise"]
    url: str = Field(max_length=2000, examples=["https://scada.example.org/alerts"])
    secret: str | None = Field(
        None, min_length=16, max_length=256, description="With which a webhook is signed."
    )

    @classmethod
    def stored(cls, settings: dict[str, Any]) -> "ChannelSettings":
        """Without the checks, which would load Apprise for every alert."""
        return cls.model_construct(**settings)._in_apprise_form()

    @model_validator(mode="after")
    def _can_send(self) -> Self:
        self._in_apprise_form()
        if self.kind == "webhook" and not self.secret:
            raise BadInput("A webhook is signed: send a `secret` of 16 characters or more.")
        if self.kind == "apprise" and self.secret:
            raise BadInput("An Apprise channel takes no `secret`: its `url` holds the password.")
        self.target()
        return self

    def _in_apprise_form(self) -> Self:
        """Turn a chat bot's own URL into Apprise's. DingTalk's signing secrets begin with SEC."""
        for scheme, address in CHAT_BOTS.items():
            if found := re.match(rf"\s*https?://{address}([\w-]+)", self.url, re.IGNORECASE):
                signed = scheme == "dingtalk" and (self.secret or "").startswith("SEC")
                user = f"{self.secret}@" if signed else ""
                self.kind, self.url, self.secret = "apprise", f"{scheme}://{user}{found[1]}", None
        return self

    def target(self) -> str:
        """Enough to recognise the channel by, without the parts of a URL that can be secret."""
        return _host(self.url) if self.kind == "webhook" else str(self.service().service_name)

    def service(self) -> Any:
        """Apprise's plugin for the URL."""
        from apprise import Apprise, AppriseAsset  # slow to import, and seldom needed

        # Without images, a message makes its reader fetch nothing from the internet.
        asset = AppriseAsset(
            app_id="Diurnal", app_desc="Diurnal", image_url_mask="", image_url_logo=""
        )
        service = Apprise.instantiate(self.url, asset)
        if service is None:
            raise BadInput(
                "Apprise cannot use that `url`. Send one like mailtos://USER:PASSWORD@HOST."
            )
        return service


def _host(url: str) -> str:
    try:
        parts = httpx.URL(url)
        if parts.scheme in ("http", "https") and parts.host:
            return f"{parts.scheme}://{parts.netloc.decode()}"
    except (httpx.InvalidURL, ValueError):
        pass
    raise BadInput("A webhook's `url` must be like https://HOST/PATH.")
