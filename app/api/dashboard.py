"""The dashboard's files. They hold no data, so they need no key."""

import gzip
import hashlib
import re
from base64 import b64encode
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from fastapi import APIRouter, Request, Response

from app.core.errors import NotFound

router = APIRouter(include_in_schema=False)

WEB = Path(__file__).parents[1] / "web"
MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' {styles}; connect-src 'self'; "
    "img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",  # kept, but checked by its ETag, so that an upgrade shows at once
    "Vary": "Accept-Encoding",
}


@router.get("/")
def read_page(request: Request) -> Response:
    return read_file(request, "index.html")


@router.get("/web/{name:path}")
def read_file(request: Request, name: str) -> Response:
    if name not in _files():
        raise NotFound("The dashboard has no such file.")
    path = _files()[name]
    packed, etag = _packed(path)
    headers = HEADERS | {"ETag": etag, "Content-Security-Policy": _policy()}
    media_type = MEDIA_TYPES[path.suffix]
    if etag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    if "gzip" in request.headers.get("accept-encoding", ""):
        return Response(packed, 200, headers | {"Content-Encoding": "gzip"}, media_type)
    return Response(path.read_bytes(), 200, headers, media_type)


@cache
def _files() -> dict[str, Path]:
    plotly = distribution("plotly").locate_file("plotly/package_data/plotly.min.js")
    own = (path for path in WEB.rglob("*") if path.suffix in MEDIA_TYPES)
    files = {path.relative_to(WEB).as_posix(): path for path in own}
    return files | {"plotly.js": Path(str(plotly))}


@cache
def _policy() -> str:
    """Plotly adds <style> elements: an empty one, and one for its maps. Only those are let in."""
    styles = [b"", *re.findall(rb"textContent=`(.*?)`", _files()["plotly.js"].read_bytes(), re.S)]
    digests = (b64encode(hashlib.sha256(style).digest()).decode() for style in styles)
    return POLICY.format(styles=" ".join(f"'sha256-{digest}'" for digest in digests))


@cache
def _packed(path: Path) -> tuple[bytes, str]:
    body = path.read_bytes()
    return gzip.compress(body, 6), f'W/"{hashlib.blake2s(body, digest_size=12).hexdigest()}"'
