"""Where readings come in."""

from functools import partial
from typing import Annotated, Any, BinaryIO, Literal

import structlog
from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from app import clock
from app.api.common.access import WRITE, meters_of, runtime_of
from app.api.common.replies import Json
from app.api.common.uploads import charset, documented, upload
from app.core.errors import BadInput
from app.formats.batch import DateOrder, DecimalMark, ReadOptions
from app.formats.gateways.line_protocol import read_lines
from app.formats.limits import MAX_BODY, MAX_WHOLE_BODY
from app.formats.readings import read_readings
from app.service.catalog import meters
from app.service.catalog.keys import Key
from app.service.catalog.schemas import Name, Timezone
from app.service.ingestion.ingest import NAMED_REJECTIONS, Receipt, ingest

router = APIRouter()
log = structlog.get_logger()


class TableOptions(BaseModel):
    timezone: Timezone | None = Field(None, description="For times without an offset.")
    date_order: DateOrder | None = Field(None, description="If the file cannot decide it.")
    decimal: DecimalMark | None = Field(None, description="If the file cannot decide it.")
    encoding: Name | None = Field(None, description="By default Content-Type's charset, or UTF-8.")

    def read_options(self, request: Request, **defaults: Any) -> ReadOptions:
        defaults["encoding"] = charset(request)
        return ReadOptions(clock.now(), **defaults | self.model_dump(exclude_none=True))


class FileOptions(TableOptions):
    meter: Name | None = Field(None, description="The meter of a file with one column of values.")


class RejectedRow(BaseModel):
    row: int
    reason: str


class ReceiptReply(BaseModel):
    accepted: int
    replaced: int = Field(description="How many of those took the place of another value.")
    rejected_count: int
    rejected: list[RejectedRow] = Field(description=f"The first {NAMED_REJECTIONS}.")


def receipt_reply(receipt: Receipt) -> Response:
    return Json(vars(receipt) | {"rejected": [row._asdict() for row in receipt.rejected]})


@router.post(
    "/v1/readings",
    tags=["readings"],
    response_model=ReceiptReply,
    openapi_extra=documented(
        {
            "application/json": {
                "readings": [{"meter": "north", "time": "2026-03-02T06:00:00Z", "value": 41.3}]
            },
            "text/csv": "time,north,south\n2026-03-02T06:00:00Z,41.3,12.9\n",
        }
    ),
)
async def post_readings(
    request: Request, key: Annotated[Key, WRITE], query: Annotated[FileOptions, Query()]
) -> Response:
    """Our JSON, Telegraf's, Kepware's, or a CSV or xlsx file. Accepted rows are durable."""
    runtime = runtime_of(request)
    options = query.read_options(request, timezones_of=partial(meters.timezones, runtime.database))

    def store(body: BinaryIO) -> Receipt:
        return ingest(runtime.database, read_readings(body, options), meters_of(runtime, key))

    async with upload(request, MAX_BODY) as body:
        return receipt_reply(await run_in_threadpool(store, body))


@router.post(
    "/api/v2/write",
    tags=["readings"],
    status_code=204,
    openapi_extra=documented({"text/plain": "flow,site=north value=41.3 1772431200000000000"}),
)
async def write_line_protocol(
    request: Request, key: Annotated[Key, WRITE], precision: Literal["ns", "us", "ms", "s"] = "ns"
) -> Response:
    """InfluxDB's line protocol. The header Diurnal-Rejected counts the bad lines."""
    runtime, options = runtime_of(request), ReadOptions(arrived=clock.now())

    def store(body: BinaryIO) -> Receipt:
        batch = read_lines(body.read(), precision, options)
        return ingest(runtime.database, [batch], meters_of(runtime, key))

    async with upload(request, MAX_WHOLE_BODY) as body:
        receipt = await run_in_threadpool(store, body)
    if receipt.rejected:
        first = f"Line {receipt.rejected[0].row}: {receipt.rejected[0].reason}"
        log.warning("lines rejected", count=receipt.rejected_count, first=first)
        if not receipt.accepted:
            raise BadInput(f"No line could be stored. {first}")
    return Response(status_code=204, headers={"Diurnal-Rejected": str(receipt.rejected_count)})
