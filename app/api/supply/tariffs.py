"""Tariffs, and their dated prices."""

from typing import Annotated, Any, BinaryIO

import pandas as pd
from fastapi import APIRouter, Depends, HTTPException, Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from app import clock
from app.api.common.access import ADMIN, READ, WRITE, Service
from app.api.common.downloads import FILES, Format, table_download
from app.api.common.periods import When, period, recent
from app.api.common.replies import Json, Time
from app.api.common.uploads import documented, upload
from app.api.ingestion.ingest import Columns, ReceiptReply, TableOptions, receipt_reply
from app.api.ingestion.weather import DeletedRows
from app.core.errors import BadInput
from app.core.time import ALWAYS, MINUTE, WEEK, moments_of
from app.formats.limits import MAX_WHOLE_BODY
from app.formats.prices import PriceUnit, read_prices
from app.service.catalog.keys import Key
from app.service.catalog.schemas import Name
from app.service.ingestion.ingest import NAMED_REJECTIONS, Receipt
from app.service.supply import tariffs
from app.service.supply.schemas import TariffSettings
from app.service.supply.tariffs import Tariff
from app.supply.tariff import DatedPrices

router = APIRouter(tags=["supply"])

TariffName = Annotated[Name, Path(examples=["grid"])]


class TariffReply(TariffSettings):
    id: str


class TariffList(BaseModel):
    tariffs: list[TariffReply]


class DatedPrice(BaseModel):
    time: Time
    price: float = Field(description="Of a kWh.")
    minutes: float = Field(description="For how long it holds.")


class PriceList(BaseModel):
    prices: list[DatedPrice]


class PriceOptions(TableOptions):
    columns: Columns = Field(None, description="That of the prices, if several hold numbers.")
    unit: PriceUnit | None = Field(
        None, description="`cents` are of a kWh. By default as the header says, or else kWh."
    )


def _seen(service: Service, key: Annotated[Key, READ], tariff: TariffName) -> Tariff:
    if key.zones is not None and all(
        t.name != tariff for t in tariffs.every(service.database, key)
    ):
        raise HTTPException(403, f"This key is limited to zones that do not use {tariff!r}.")
    return tariffs.get(service.database, tariff)


def _writable(service: Service, key: Annotated[Key, WRITE], tariff: TariffName) -> Tariff:
    """Its prices move the pumps of every reservoir that uses it."""
    users = tariffs.users(service.database, tariff)
    if key.zones is not None and not (users and all(site.is_seen_by(key) for site in users)):
        raise HTTPException(
            403, f"This key is limited to other zones than all that use {tariff!r}."
        )
    return tariffs.get(service.database, tariff)


def _described(name: str, settings: TariffSettings) -> dict[str, Any]:
    return {"id": name, **settings.model_dump(mode="json")}


@router.get("/v1/tariffs", response_model=TariffList)
def list_tariffs(service: Service, key: Annotated[Key, READ]) -> Response:
    seen = tariffs.every(service.database, key)
    return Json({"tariffs": [_described(tariff.name, tariff.settings) for tariff in seen]})


@router.get("/v1/tariffs/{tariff}", response_model=TariffReply)
def read_tariff(found: Annotated[Tariff, Depends(_seen)]) -> Response:
    return Json(_described(found.name, found.settings))


@router.put(
    "/v1/tariffs/{tariff}",
    response_model=TariffReply,
    responses={201: {"model": TariffReply}},
    dependencies=[ADMIN],
)
def put_tariff(service: Service, tariff: TariffName, settings: TariffSettings) -> Response:
    """Create the tariff, or replace all its settings. It keeps its dated prices."""
    created = tariffs.put(service.database, tariff, settings)
    return Json(_described(tariff, settings), 201 if created else 200)


@router.delete("/v1/tariffs/{tariff}", status_code=204, dependencies=[ADMIN])
def delete_tariff(service: Service, tariff: TariffName) -> None:
    """Remove a tariff that no reservoir uses, with its dated prices."""
    tariffs.delete(service.database, tariff)


@router.post(
    "/v1/tariffs/{tariff}/prices",
    response_model=ReceiptReply,
    openapi_extra=documented(
        {
            "text/csv": "time,eur_per_mwh\n2026-03-02T06:00:00Z,84.2\n",
            "application/json": {"prices": [{"time": "2026-03-02T06:00:00Z", "price": 0.0842}]},
        }
    ),
)
async def post_prices(
    request: Request,
    service: Service,
    found: Annotated[Tariff, Depends(_writable)],
    query: Annotated[PriceOptions, Query()],
) -> Response:
    """Rows of a time and a price, which go before the tariff's periods."""
    options = query.read_options(request, timezone=found.settings.timezone)

    def store(body: BinaryIO) -> Receipt:
        times, prices, rejected = read_prices(body, options, query.unit, found.settings.price)
        replaced = tariffs.save_prices(service.database, found.name, DatedPrices.of(times, prices))
        return Receipt(len(times), replaced, len(rejected), rejected[:NAMED_REJECTIONS])

    async with upload(request, MAX_WHOLE_BODY) as body:
        return receipt_reply(await run_in_threadpool(store, body))


@router.get("/v1/tariffs/{tariff}/prices", response_model=PriceList, responses=FILES)
def list_prices(
    service: Service,
    found: Annotated[Tariff, Depends(_seen)],
    start: When = None,
    end: When = None,
    format: Format | None = None,
) -> Response:
    """The dated prices: by default from a week ago to a week ahead."""
    timezone, now = found.settings.timezone, clock.now()
    wanted = recent(start, end, timezone, (now - WEEK, now + WEEK))
    times, ends, prices = tariffs.dated_prices(service.database, found, wanted)
    moments = pd.Series(moments_of(times.tolist(), timezone), dtype=object)
    table = pd.DataFrame({"time": moments, "price": prices, "minutes": (ends - times) / MINUTE})
    if format:
        return table_download(f"{found.name}-prices", table, format, "prices")
    return Json({"prices": table.to_dict("records")})


@router.delete("/v1/tariffs/{tariff}/prices", dependencies=[ADMIN])
def delete_prices(service: Service, tariff: TariffName, start: When, end: When) -> DeletedRows:
    """Remove the dated prices that begin in a period."""
    if not start or not end:
        raise BadInput("Send both `start` and `end`, so that a slip cannot delete everything.")
    found = tariffs.get(service.database, tariff)
    doomed = period(start, end, found.settings.timezone, ALWAYS)
    return DeletedRows(deleted=tariffs.delete_prices(service.database, found, doomed))
