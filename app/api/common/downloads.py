"""Replies that are files: tables for spreadsheets and other programs."""

from typing import Annotated, Literal
from urllib.parse import quote

import pandas as pd
from fastapi import Query, Response

from app.formats.exports.writers import as_csv, as_json, as_xlsx

Format = Literal["csv", "xlsx", "json"]
Unit = Annotated[str | None, Query(max_length=64, description="By default the zone's.")]

MEDIA_TYPES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "json": "application/json",
    "inp": "text/plain",
}
# For a route's `responses`.
FILES: dict[int | str, dict] = {200: {"content": {media: {} for media in MEDIA_TYPES.values()}}}


def table_download(name: str, table: pd.DataFrame, format: str, sheet: str = "table") -> Response:
    if format == "xlsx":
        return download(name, format, as_xlsx(table, sheet))
    return download(name, format, as_csv(table) if format == "csv" else as_json(table))


def download(name: str, suffix: str, body: bytes) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}.{suffix}"
    return Response(body, 200, {"Content-Disposition": disposition}, MEDIA_TYPES[suffix])
