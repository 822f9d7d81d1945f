"""The dashboard's files. They hold no data, so they need no key."""

import hashlib
import mimetypes
import re
from base64 import b64encode
from functools import cache
from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.staticfiles import StaticFiles

router = APIRouter(include_in_schema=False)

OWN_FILES = StaticFiles(packages=[("app", "web")])
PLOTLY_FILES, PLOTLY = StaticFiles(packages=[("plotly", "package_data")]), "plotly.min.js"
mimetypes.add_type("text/javascript", ".js")  # Windows may call it plain text


@router.get("/")
async def read_page(request: Request) -> Response:
    return await read_file(request, "index.html")


@router.get("/web/{name:path}")
async def read_file(request: Request, name: str) -> Response:
    files, path = (PLOTLY_FILES, PLOTLY) if name == "plotly.js" else (OWN_FILES, name)
    response = await files.get_response(path, request.scope)
    response.headers["Content-Security-Policy"] = _policy()
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Referrer-Policy"] = "no-referrer"
    response.headers["Cache-Control"] = "no-cache"  # checked by ETag, so an upgrade shows at once
    return response


@cache
def _policy() -> str:
    """Plotly adds <style> elements: an empty one, and one for its maps. Only those are let in."""
    script = Path(PLOTLY_FILES.all_directories[0], PLOTLY).read_bytes()
    styles = [b"", *re.findall(rb"textContent=`(.*?)`", script, re.S)]
    digests = (b64encode(hashlib.sha256(style).digest()).decode() for style in styles)
    allowed = " ".join(f"'sha256-{digest}'" for digest in digests)
    return (
        f"default-src 'none'; script-src 'self'; style-src 'self' {allowed}; connect-src 'self'; "
        "img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
