"""Taking a body of any size and format, in bounded memory."""

import gzip
import zlib
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, nullcontext
from email.message import Message
from tempfile import SpooledTemporaryFile
from typing import BinaryIO, cast

from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool

from app.api.common.middleware import BODY_LIMIT, too_large
from app.core.errors import BadInput, Unavailable
from app.formats.text import size_of

IN_MEMORY = 4 * 2**20
LARGE, LARGE_AT_ONCE = 2**20, 4  # bodies that take much memory to read wait their turn


@asynccontextmanager
async def upload(request: Request, limit: int) -> AsyncIterator[BinaryIO]:
    """The body as a file, after gzip. It may have `limit` bytes, before gzip and after."""
    request.scope[BODY_LIMIT] = limit
    encoding = request.headers.get("content-encoding", "identity").lower()
    if encoding not in ("identity", "gzip"):
        raise HTTPException(415, "Send the body as it is, or with Content-Encoding: gzip.")
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise HTTPException(415, "Send the file itself as the body: curl --data-binary @FILE.")
    with ExitStack() as files:

        def spool() -> BinaryIO:
            return cast(BinaryIO, files.enter_context(SpooledTemporaryFile(IN_MEMORY)))

        try:
            body = spool()
            async for chunk in request.stream():
                body.write(chunk)
            if encoding == "gzip":
                body = await run_in_threadpool(_unpack, body, spool(), limit)
        except OSError as error:
            raise Unavailable("There is no room for the upload now. Try again.") from error
        async with request.app.state.large_uploads if size_of(body) > LARGE else nullcontext():
            yield body


def _unpack(packed: BinaryIO, plain: BinaryIO, limit: int) -> BinaryIO:
    packed.seek(0)
    try:
        with gzip.GzipFile(fileobj=packed, mode="rb") as source:
            while chunk := source.read(2**20):
                plain.write(chunk)
                if plain.tell() > limit:
                    raise too_large(limit)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise BadInput(f"Content-Encoding says gzip, but the body is not: {error}.") from error
    return plain


def charset(request: Request) -> str:
    header = Message()
    header["content-type"] = request.headers.get("content-type", "")
    return header.get_content_charset() or "utf-8"


def documented(examples: dict[str, object]) -> dict:
    """OpenAPI for a route that reads its own body: an example for each media type."""
    content = {
        media: {
            "schema": {"type": "string" if isinstance(shown, str) else "object"},
            "example": shown,
        }
        for media, shown in examples.items()
    }
    return {"requestBody": {"required": True, "content": content}}
