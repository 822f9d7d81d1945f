from typing import Annotated, Any

from fastapi import APIRouter, Path, Response
from pydantic import BaseModel, Field

from app.api.common.access import ADMIN, READ, Service, check_meter, meters_of
from app.api.common.replies import Json
from app.service.catalog import meters
from app.service.catalog.keys import Key
from app.service.catalog.schemas import MeterSettings, Name
from app.service.ingestion import readings
from app.store.meters import StoredMeter

router = APIRouter(tags=["meters"])

MeterName = Annotated[Name, Path(examples=["north/inlet"])]


class MeterReply(MeterSettings):
    id: str
    unit: str | None = Field(description="Null until declared, or used by a zone.")  # type: ignore[assignment]


class MeterList(BaseModel):
    meters: list[MeterReply]


_UNDECLARED = MeterSettings(unit="L/s").model_dump(mode="json") | {"unit": None}


def _described(stored: StoredMeter) -> dict[str, Any]:
    return {"id": stored.name, **(stored.settings or _UNDECLARED)}


@router.get("/v1/meters", response_model=MeterList)
def list_meters(service: Service, key: Annotated[Key, READ]) -> Response:
    """Every meter that was declared, is used by a zone, or has sent a reading."""
    allowed = meters_of(service, key)
    seen = (one for one in meters.every(service.database) if allowed is None or one.name in allowed)
    return Json({"meters": [_described(meter) for meter in seen]})


@router.get("/v1/meters/{meter:path}", response_model=MeterReply)
def read_meter(service: Service, key: Annotated[Key, READ], meter: MeterName) -> Response:
    check_meter(service, key, meter)
    return Json(_described(meters.get(service.database, meter)))


@router.put(
    "/v1/meters/{meter:path}",
    response_model=MeterReply,
    responses={201: {"model": MeterReply}},
    dependencies=[ADMIN],
)
def put_meter(service: Service, meter: MeterName, settings: MeterSettings) -> Response:
    """Say what the meter measures. Stored readings are read the new way, with no new upload."""
    stored, created = meters.put(service.database, meter, settings)
    return Json(_described(stored), 201 if created else 200)


@router.delete("/v1/meters/{meter:path}", status_code=204, dependencies=[ADMIN])
def delete_meter(service: Service, meter: MeterName) -> None:
    """Remove a meter that no zone uses, and all its readings."""
    readings.delete_meter(service.database, meters.get(service.database, meter))
