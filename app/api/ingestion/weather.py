"""A zone's uploaded weather."""

from typing import Annotated, BinaryIO

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from app.api.common.access import WRITE, Service, TheZone
from app.api.common.uploads import documented, upload
from app.api.ingestion.ingest import ReceiptReply, TableOptions, receipt_reply
from app.formats.limits import MAX_WHOLE_BODY
from app.formats.weather import read_weather
from app.service.ingestion import weather
from app.service.ingestion.ingest import NAMED_REJECTIONS, Receipt

router = APIRouter(tags=["weather"])


@router.post(
    "/v1/zones/{zone}/weather",
    response_model=ReceiptReply,
    dependencies=[WRITE],
    openapi_extra=documented(
        {
            "text/csv": "time,temperature,rain\n2026-03-02T06:00:00Z,7.5,0.2\n",
            "application/json": {"weather": [{"time": "2026-03-02T06:00:00Z", "temperature": 7.5}]},
        }
    ),
)
async def post_weather(
    request: Request, service: Service, zone: TheZone, query: Annotated[TableOptions, Query()]
) -> Response:
    """Rows of time, temperature (°C), rain (mm), humidity and wind. Future rows are forecasts."""
    options = query.read_options(request, timezone=zone.settings.timezone)

    def store(body: BinaryIO) -> Receipt:
        table, rejected = read_weather(body, options)
        replaced = weather.save(service.database, zone, table, fetched=False)
        return Receipt(len(table), replaced, len(rejected), rejected[:NAMED_REJECTIONS])

    async with upload(request, MAX_WHOLE_BODY) as body:
        return receipt_reply(await run_in_threadpool(store, body))
