"""What InfluxDB's clients call, so that they can write here unchanged."""

from dataclasses import replace
from functools import partial
from typing import Annotated, BinaryIO, Literal

import structlog
from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from app import clock
from app.api.common.access import WRITE, Service, meters_of, runtime_of
from app.api.common.uploads import documented, upload
from app.core.errors import BadInput
from app.formats.batch import ReadOptions
from app.formats.gateways.line_protocol import read_lines
from app.formats.limits import MAX_WHOLE_BODY
from app.service.catalog import meters
from app.service.catalog.keys import Key
from app.service.ingestion.history import StoredHistory
from app.service.ingestion.ingest import Receipt, ingest

router = APIRouter(tags=["readings"])
log = structlog.get_logger()

API_VERSION = "2.0"  # of InfluxDB's API: some clients choose their protocol by it


@router.post(
    "/api/v2/write",
    status_code=204,
    openapi_extra=documented({"text/plain": "flow,site=north value=41.3 1772431200000000000"}),
)
async def write_line_protocol(
    request: Request, key: Annotated[Key, WRITE], precision: Literal["ns", "us", "ms", "s"] = "ns"
) -> Response:
    """InfluxDB's line protocol. The header Diurnal-Rejected counts the bad lines."""
    runtime = runtime_of(request)
    options = ReadOptions(clock.now(), units_of=partial(meters.units, runtime.database))

    def store(body: BinaryIO) -> Receipt:
        only = meters_of(runtime, key)
        history = StoredHistory(runtime.database, only)
        batch = read_lines(body.read(), precision, replace(options, history=history))
        return ingest(runtime.database, [batch], only)

    async with upload(request, MAX_WHOLE_BODY) as body:
        receipt = await run_in_threadpool(store, body)
    if words := receipt.account.unknown_qualities:
        log.warning("unknown quality taken for good", words=sorted(words)[:10])
    if receipt.rejected:
        first = f"Line {receipt.rejected[0].row}: {receipt.rejected[0].reason}"
        log.warning("lines rejected", count=receipt.rejected_count, first=first)
        if not receipt.accepted:
            raise BadInput(f"No line could be stored. {first}")
    headers = {"Diurnal-Rejected": str(receipt.rejected_count)}
    if separated := receipt.account.separated:
        headers["Diurnal-Separated"] = str(len(separated))
    return Response(status_code=204, headers=headers)


@router.get("/ping", status_code=204)
@router.head("/ping", include_in_schema=False)
async def ping() -> Response:
    """As /healthz, in InfluxDB's form."""
    return Response(status_code=204, headers={"X-Influxdb-Version": API_VERSION})


@router.get("/health")
def health(service: Service) -> dict[str, str]:
    """As /readyz, in InfluxDB's form."""
    service.database.check()
    return {
        "name": "diurnal",
        "status": "pass",
        "message": "ready for writes",
        "version": API_VERSION,
    }
