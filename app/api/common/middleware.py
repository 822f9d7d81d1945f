"""What every request passes through: limits on size and number, metrics and the log."""

import time

import structlog
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.common.problems import problem
from app.service.runtime import metrics

BODY_LIMIT = "diurnal.body_limit"  # in the scope: an upload raises it, once its key is checked
SETTINGS_LIMIT = 2**20
MOST_AT_ONCE = 2000

log = structlog.get_logger()


def too_large(limit: int) -> HTTPException:
    return HTTPException(413, f"The body is over {limit // 2**20} MiB. Send it in parts.")


class LimitsMiddleware:
    """Starlette's own body limit answers in plain text, where we promise a problem document."""

    def __init__(self, app: ASGIApp) -> None:
        self.app, self._under_way = app, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        began, received, status = time.perf_counter(), 0, 500

        async def receive_within_limit() -> Message:
            nonlocal received
            limit = scope.get(BODY_LIMIT, SETTINGS_LIMIT)
            if not received and int(Headers(scope=scope).get("content-length", 0)) > limit:
                raise too_large(limit)
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise too_large(limit)
            return message

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        self._under_way += 1
        overloaded = self._under_way > MOST_AT_ONCE and scope["path"] != "/healthz"
        refusal = f"{MOST_AT_ONCE:,} requests are under way. Try again."
        try:
            app = problem(Request(scope), 429, refusal) if overloaded else self.app
            await app(scope, receive_within_limit, send_noting_status)
        finally:
            self._under_way -= 1
            # The route's pattern, never the URL, where a careless client may have put its key.
            route = getattr(scope.get("route"), "path", "other")
            method = scope["method"] if status != 405 and route != "other" else "other"
            metrics.LATENCY.labels(method, route, status).observe(time.perf_counter() - began)
            if status >= 400:
                log.info(
                    "refused", method=method, route=route, status=status, client=scope["client"]
                )
