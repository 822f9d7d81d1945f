"""Meters: what each measures, and what it has sent."""

from typing import Annotated, Any

from fastapi import APIRouter, Path, Response
from pydantic import BaseModel, Field

from app.api.common.access import ADMIN, READ, Service, check_meter, meters_of
from app.api.common.replies import Json, Time
from app.core.time import moment_of
from app.service.catalog import meters
from app.service.catalog.keys import Key
from app.service.catalog.schemas import MeterSettings, NormalName
from app.service.ingestion import readings
from app.store.catalog.meters import StoredMeter
from app.store.engine.database import Database

router = APIRouter(tags=["meters"])

MeterName = Annotated[NormalName, Path(examples=["north/inlet"])]


class MeterState(BaseModel):
    first: Time | None = Field(description="Of its readings.")
    last: Time | None
    zones: list[str]


class MeterReply(MeterSettings):
    id: str
    unit: str | None = Field(description="Null until declared, or used by a zone.")  # type: ignore[assignment]
    state: MeterState


class MeterList(BaseModel):
    meters: list[MeterReply]


_UNDECLARED = MeterSettings(unit="L/s").model_dump(mode="json") | {"unit": None}


def _described(database: Database, key: Key, stored: list[StoredMeter]) -> list[dict[str, Any]]:
    zones, periods = meters.zones_of(database), meters.periods(database, stored)

    def state(meter: StoredMeter) -> dict[str, Any]:
        first, last = map(moment_of, periods[meter.id]) if meter.id in periods else (None, None)
        seen = list(filter(key.sees, zones.get(meter.name, ())))
        return {"first": first, "last": last, "zones": seen}

    return [
        {"id": one.name, **(one.settings or _UNDECLARED), "state": state(one)} for one in stored
    ]


@router.get("/v1/meters", response_model=MeterList)
def list_meters(service: Service, key: Annotated[Key, READ]) -> Response:
    """Every meter that was declared, is used by a zone, or has sent a reading."""
    seen = meters.every(service.database, meters_of(service, key))
    return Json({"meters": _described(service.database, key, seen)})


@router.get("/v1/meters/{meter:path}", response_model=MeterReply)
def read_meter(service: Service, key: Annotated[Key, READ], meter: MeterName) -> Response:
    check_meter(service, key, meter)
    return Json(_described(service.database, key, [meters.get(service.database, meter)])[0])


@router.put(
    "/v1/meters/{meter:path}",
    response_model=MeterReply,
    responses={201: {"model": MeterReply}},
)
def put_meter(
    service: Service, key: Annotated[Key, ADMIN], meter: MeterName, settings: MeterSettings
) -> Response:
    """Say what the meter measures. Stored readings are read the new way, with no new upload."""
    stored, created = meters.put(service.database, meter, settings)
    return Json(_described(service.database, key, [stored])[0], 201 if created else 200)


@router.delete("/v1/meters/{meter:path}", status_code=204)
def delete_meter(service: Service, key: Annotated[Key, ADMIN], meter: MeterName) -> None:
    """Remove a meter that no zone uses, and all its readings. It is undone like an import."""
    readings.delete_meter(service.database, meters.get(service.database, meter), key.name)
