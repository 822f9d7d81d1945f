"""The weather of a zone, or of a group's zones."""

from datetime import datetime
from typing import Annotated, BinaryIO, Literal

from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from app import clock
from app.api.common.access import ADMIN, READ, WRITE, Service, TheZone, check_sees_group
from app.api.common.downloads import FILES, Format, table_download
from app.api.common.periods import When, period
from app.api.common.replies import Json
from app.api.common.uploads import documented, upload
from app.api.ingestion.ingest import ReceiptReply, TableOptions, receipt_reply
from app.core.errors import BadInput
from app.core.time import ALWAYS, WEEK
from app.formats.limits import MAX_WHOLE_BODY
from app.formats.weather import read_weather
from app.service.catalog import zones
from app.service.catalog.keys import Key
from app.service.catalog.schemas import Name
from app.service.catalog.zones import Zone
from app.service.ingestion import weather
from app.service.ingestion.ingest import NAMED_REJECTIONS, Receipt
from app.service.runtime.resources import Runtime

router = APIRouter(tags=["weather"])

GroupName = Annotated[Name, Path(examples=["coast"])]
Options = Annotated[TableOptions, Query()]

_BODY = documented(
    {
        "text/csv": "time,temperature,rain\n2026-03-02T06:00:00Z,7.5,0.2\n",
        "application/json": {"weather": [{"time": "2026-03-02T06:00:00Z", "temperature": 7.5}]},
    }
)


class WeatherRow(BaseModel):
    time: datetime
    temperature: float | None
    rain: float | None
    humidity: float | None
    wind: float | None
    source: Literal["uploaded", "fetched"]


class WeatherList(BaseModel):
    weather: list[WeatherRow]


class DeletedRows(BaseModel):
    deleted: int


@router.post(
    "/v1/zones/{zone}/weather",
    response_model=ReceiptReply,
    dependencies=[WRITE],
    openapi_extra=_BODY,
)
async def post_weather(
    request: Request, service: Service, zone: TheZone, query: Options
) -> Response:
    """Rows of time, temperature (°C), rain (mm), humidity and wind. Future rows are forecasts."""
    return await _store(request, service, [zone], query)


@router.post("/v1/groups/{group:path}/weather", response_model=ReceiptReply, openapi_extra=_BODY)
async def post_group_weather(
    request: Request, service: Service, key: Annotated[Key, WRITE], group: GroupName, query: Options
) -> Response:
    """The same, for every zone that is in the group now."""
    members = await run_in_threadpool(_members, service, key, group)
    return await _store(request, service, members, query)


@router.get(
    "/v1/zones/{zone}/weather", response_model=WeatherList, responses=FILES, dependencies=[READ]
)
def list_weather(
    service: Service, zone: TheZone, start: When = None, end: When = None, format: Format = "json"
) -> Response:
    """Uploaded and fetched rows, oldest first. Without a period, from a week ago on."""
    default = ALWAYS if end else (clock.now() - WEEK, ALWAYS[1])
    span = period(start, end, zone.settings.timezone, default)
    table = weather.listed(service.database, zone, span)
    if format == "json":
        return Json({"weather": table.to_dict("records")})
    return table_download(f"{zone.name}-weather", table, format, "weather")


@router.delete("/v1/zones/{zone}/weather", dependencies=[ADMIN])
def delete_weather(
    service: Service, zone: TheZone, start: When = None, end: When = None
) -> DeletedRows:
    """Remove the uploaded rows from `start` up to `end`. Fetched weather takes their place."""
    return _delete(service, [zone], start, end)


@router.delete("/v1/groups/{group:path}/weather")
def delete_group_weather(
    service: Service,
    key: Annotated[Key, ADMIN],
    group: GroupName,
    start: When = None,
    end: When = None,
) -> DeletedRows:
    """The same, for every zone that is in the group now."""
    return _delete(service, _members(service, key, group), start, end)


def _members(service: Runtime, key: Key, group: str) -> list[Zone]:
    names = zones.in_group(service.database, group)
    check_sees_group(key, names)
    return [zones.get(service.database, name) for name in names]


def _common_timezone(served: list[Zone]) -> str | None:
    timezones = {zone.settings.timezone for zone in served}
    return timezones.pop() if len(timezones) == 1 else None


async def _store(
    request: Request, service: Runtime, served: list[Zone], query: TableOptions
) -> Response:
    options = query.read_options(request, timezone=_common_timezone(served))

    def store(body: BinaryIO) -> Receipt:
        table, rejected = read_weather(body, options)
        replaced = weather.save(service.database, served, table, fetched=False)
        named = rejected[:NAMED_REJECTIONS]
        return Receipt(len(table), replaced, len(rejected), named, table.attrs["account"])

    async with upload(request, MAX_WHOLE_BODY) as body:
        return receipt_reply(await run_in_threadpool(store, body))


def _delete(service: Runtime, served: list[Zone], start: When, end: When) -> DeletedRows:
    if not start or not end:
        raise BadInput("Send both `start` and `end`, so that a slip cannot delete everything.")
    spans = {period(start, end, zone.settings.timezone, ALWAYS) for zone in served}
    if len(spans) > 1:
        raise BadInput("The zones' clocks differ, so give the times an offset, such as Z.")
    return DeletedRows(deleted=weather.delete(service.database, served, spans.pop()))
