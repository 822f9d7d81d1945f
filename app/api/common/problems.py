"""Every error leaves as an RFC 9457 problem document."""

from collections.abc import Mapping
from http import HTTPStatus

import structlog
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from app.core.errors import (
    BadInput,
    DiurnalError,
    NotFound,
    NotReady,
    TooLarge,
    TooMany,
    Unavailable,
    explain,
)

STATUS = {
    TooLarge: 413,
    BadInput: 422,
    NotFound: 404,
    NotReady: 409,
    TooMany: 429,
    Unavailable: 503,
}
MEDIA_TYPE = "application/problem+json"
_UNROUTED = {  # the router's own words name no cause
    "Not Found": "There is no such call: /docs lists them. A path does not end in a slash, "
    "and the id of a zone or a channel cannot hold one.",
    "Method Not Allowed": "This path takes another method, such as PUT: /docs lists them.",
}

log = structlog.get_logger()


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str


DOCUMENTED: dict[int | str, dict] = {
    status: {"description": text, "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}}
    for status, text in {"4XX": "`detail` says what is wrong.", "503": "Send it again."}.items()
}


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    text = detail.encode(errors="replace").decode()  # it may quote input that is not Unicode
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=text)
    if status in (429, 503):
        headers = {"Retry-After": "5", **(headers or {})}
    return Response(body.model_dump_json(), status, headers, MEDIA_TYPE)


def install(app: FastAPI) -> None:
    @app.exception_handler(DiurnalError)
    async def ours(request: Request, error: DiurnalError) -> Response:
        status = next(STATUS[kind] for kind in STATUS if isinstance(error, kind))
        if status == 503:
            log.warning("unavailable", detail=str(error), cause=str(error.__cause__))
        return problem(status, str(error))

    @app.exception_handler(HTTPException)
    async def http(request: Request, error: HTTPException) -> Response:
        return problem(error.status_code, _UNROUTED.get(error.detail, error.detail), error.headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        if isinstance(error.body, bytes):
            return problem(415, "Send JSON, with the header Content-Type: application/json.")
        return problem(422, explain(error.errors()))

    @app.exception_handler(ClientDisconnect)
    async def gone(request: Request, error: ClientDisconnect) -> Response:
        return problem(400, "The connection closed before the body was complete.")

    @app.exception_handler(Exception)
    async def unexpected(request: Request, error: Exception) -> Response:
        return problem(500, "The service has a fault. Its log says more.")
