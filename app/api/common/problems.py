"""Every error leaves as an RFC 9457 problem document."""

import json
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
from app.formats.batch import Question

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
_INFLUXDB_CODES = {
    401: "unauthorized",
    403: "forbidden",
    404: "not found",
    413: "request too large",
    415: "unsupported media type",
    422: "unprocessable entity",
    429: "too many requests",
    500: "internal error",
    503: "unavailable",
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


def problem(
    request: Request,
    status: int,
    detail: str,
    headers: Mapping[str, str] | None = None,
    **more: object,
) -> Response:
    if request.scope["path"].startswith("/api/v2/"):  # InfluxDB's clients log only these two
        more |= {"code": _INFLUXDB_CODES.get(status, "invalid"), "message": detail}
    body = Problem.model_construct(title=HTTPStatus(status).phrase, status=status, detail=detail)
    # It may quote input that is not Unicode.
    text = json.dumps(dict(body) | more, ensure_ascii=False).encode(errors="replace")
    if status in (429, 503):
        headers = {"Retry-After": "5", **(headers or {})}
    return Response(text, status, headers, MEDIA_TYPE)


def install(app: FastAPI) -> None:
    @app.exception_handler(DiurnalError)
    async def ours(request: Request, error: DiurnalError) -> Response:
        status = next(STATUS[kind] for kind in STATUS if isinstance(error, kind))
        if status == 503:
            log.warning("unavailable", detail=str(error), cause=str(error.__cause__))
        question = vars(error) if isinstance(error, Question) else {}  # doubt, option and choices
        return problem(request, status, str(error), **question)

    @app.exception_handler(HTTPException)
    async def http(request: Request, error: HTTPException) -> Response:
        return problem(
            request, error.status_code, _UNROUTED.get(error.detail, error.detail), error.headers
        )

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        if isinstance(error.body, bytes):
            return problem(
                request, 415, "Send JSON, with the header Content-Type: application/json."
            )
        return problem(request, 422, explain(error.errors()))

    @app.exception_handler(ClientDisconnect)
    async def gone(request: Request, error: ClientDisconnect) -> Response:
        return problem(request, 400, "The connection closed before the body was complete.")

    @app.exception_handler(Exception)
    async def unexpected(request: Request, error: Exception) -> Response:
        return problem(request, 500, "The service has a fault. Its log says more.")
