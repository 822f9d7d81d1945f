"""Where files and gateways' JSON come in."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, BinaryIO

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field, ValidationError

from app import clock
from app.api.common.access import WRITE, meters_of, runtime_of
from app.api.common.replies import Json, Time
from app.api.common.uploads import charset, documented, upload
from app.core.errors import BadInput, explain
from app.core.time import moment_of
from app.formats.batch import Batch, DateOrder, DecimalMark, ReadOptions, Role
from app.formats.limits import MAX_BODY, MAX_NAME, MIB
from app.formats.readings import read_readings
from app.formats.tables.file_types import is_json
from app.formats.text import size_of
from app.service.catalog import meters
from app.service.catalog.keys import Key
from app.service.catalog.schemas import Name, Timezone
from app.service.ingestion import importing
from app.service.ingestion.history import StoredHistory
from app.service.ingestion.importing import ImportOptions, MeterSummary, Summary
from app.service.ingestion.ingest import NAMED_REJECTIONS, Receipt, continues_feed, ingest

router = APIRouter(tags=["readings"])

Columns = Annotated[list[Name] | None, Field(max_length=1000)]  # more would not fit in a URL
Text = Annotated[str | None, Field(max_length=MAX_NAME, pattern=r"^[^\x00]*$")]


class TableOptions(BaseModel):
    timezone: Timezone | None = Field(None, description="For times without an offset.")
    date_order: DateOrder | None = Field(None, description="If the file cannot decide it.")
    decimal: DecimalMark | None = Field(None, description="If the file cannot decide it.")
    encoding: Name | None = Field(None, description="By default Content-Type's charset, or UTF-8.")
    time_columns: Columns = Field(None, description="A header, or a number from 1. Repeatable.")
    time_format: Text = Field(None, description="As for strptime, such as %d.%m.%Y %H.")
    skip_rows: int | None = Field(None, ge=0, le=10**6, description="Lines above the table.")

    def read_options(self, request: Request, **defaults: Any) -> ReadOptions:
        defaults["encoding"] = charset(request)
        given = self.model_dump(include=set(ReadOptions.__annotations__), exclude_none=True)
        return ReadOptions(clock.now(), **defaults | given)


class FileOptions(TableOptions):
    meter: Name | None = Field(None, description="The meter of a file with one column of values.")
    name_columns: Columns = Field(None, description="Those that name a row's meter. Repeatable.")
    columns: Columns = Field(None, description="The columns of values to take. Repeatable.")
    prefix: Text = Field(None, description="Put before each meter's name.")
    unit: Columns = Field(None, description="Of all meters, or of one: T1=m. Repeatable.")
    kind: Columns = Field(None, description="As `unit`, where that is a volume's or a total's.")
    dry_run: bool = Field(False, description="Give the receipt, and store nothing.")
    replace: bool = Field(True, description="If false, a file that changes a value gets a 409.")
    chart: bool = Field(False, description="Give a few points of the first meters, to draw.")
    file: Text = Field(None, description="Its name, for the list of imports.")


class RejectedRow(BaseModel):
    row: int
    reason: str


class ReceiptReply(BaseModel):
    accepted: int
    replaced: int = Field(description="How many of those took the place of another value.")
    rejected_count: int
    rejected: list[RejectedRow] = Field(description=f"The first {NAMED_REJECTIONS}.")
    ignored: list[str] = Field(description="The columns or keys that were not used.")
    unknown_qualities: list[str] = Field(description="Words whose readings were taken for good.")
    separated: dict[str, str] = Field(
        description="Each meter that a series was just given, and the one it would have shared."
    )


class ColumnReply(BaseModel):
    name: str
    role: Role


class LoadedMeter(BaseModel):
    meter: str
    count: int
    usable: int
    first: Time
    last: Time
    mean: float | None = Field(description="Of the usable values.")
    unit: str | None
    kind: str | None
    stated_unit: str | None = Field(description="The file's. Its values are converted to `unit`.")
    replaced: int
    zones: list[str]
    chart: list[tuple[float, float]] | None = Field(None, description="Epoch ms, and the value.")


class FileReceipt(ReceiptReply):
    import_id: int | None = Field(alias="import", description="Null if nothing was stored.")
    columns: list[ColumnReply]
    meters: list[LoadedMeter]


def receipt_reply(receipt: Receipt, **more: Any) -> Response:
    return Json(
        {
            "accepted": receipt.accepted,
            "replaced": receipt.replaced,
            "rejected_count": receipt.rejected_count,
            "rejected": [row._asdict() for row in receipt.rejected],
            "ignored": receipt.account.ignored,
            "unknown_qualities": sorted(receipt.account.unknown_qualities),
            "separated": receipt.account.separated,
            **more,
        }
    )


def _file_reply(summary: Summary, key: Key) -> Response:
    more = {
        "import": summary.import_id,
        "columns": [column._asdict() for column in summary.receipt.account.columns],
        "meters": [_described(name, meter, key) for name, meter in summary.meters.items()],
    }
    return receipt_reply(summary.receipt, **more)


def _described(name: str, meter: MeterSummary, key: Key) -> dict[str, Any]:
    return {
        "meter": name,
        "count": meter.count,
        "usable": meter.usable,
        "first": moment_of(meter.first),
        "last": moment_of(meter.last),
        "mean": meter.mean,
        "unit": meter.settings.get("unit"),
        "kind": meter.settings.get("kind"),
        "stated_unit": meter.stated_unit,
        "replaced": meter.replaced,
        "zones": list(filter(key.sees, meter.zones)),
    } | ({} if meter.chart is None else {"chart": meter.chart})


@router.post(
    "/v1/readings",
    response_model=FileReceipt | ReceiptReply,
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
    """Our JSON, Telegraf's, Kepware's, or a CSV or xlsx file. Accepted rows are durable.

    A file is an import, which can be undone. So is JSON that comes with `file` or `replace=false`.
    A write key's CSV that only continues its meters' readings is a gateway's batch, and no import.
    """
    runtime = runtime_of(request)
    database = runtime.database
    options = query.read_options(
        request,
        timezones_of=partial(meters.timezones, database),
        units_of=partial(meters.units, database),
    )
    try:
        declared = importing.described({"unit": query.unit, "kind": query.kind}, options)
    except ValidationError as error:
        raise BadInput(explain(error.errors())) from None
    as_import = query.file or query.unit or query.dry_run or query.chart or not query.replace

    def store(body: BinaryIO) -> Response:
        only = meters_of(runtime, key)
        history = StoredHistory(database, set() if query.dry_run else only)
        read = replace(options, history=history, units_given=declared)
        batches: Iterable[Batch] = read_readings(body, read)
        from_gateway = not as_import and is_json(body, options.encoding)
        if not (as_import or from_gateway) and key.role == "write" and size_of(body) <= MIB:
            batches = list(batches)
            from_gateway = all(continues_feed(database, batch) for batch in batches)
        if from_gateway:
            return receipt_reply(ingest(database, batches, only))
        how = query.model_dump(include={"file", "dry_run", "replace", "chart"})
        how |= {"only": only, "declared": declared}
        summary = importing.load(database, batches, ImportOptions(key.name, **how))
        return _file_reply(summary, key)

    async with upload(request, MAX_BODY) as body:
        return await run_in_threadpool(store, body)
