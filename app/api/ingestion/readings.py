"""Stored readings, as they were sent."""

from typing import Annotated, Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from app.api.common.access import ADMIN, READ, Service, check_meter
from app.api.common.periods import Limit, When, period
from app.api.common.replies import Json, Time, next_page
from app.core.errors import BadInput
from app.core.time import ALWAYS, moment_of
from app.service.catalog import meters
from app.service.catalog.keys import Key
from app.service.catalog.schemas import NormalName
from app.service.ingestion import readings
from app.store.ingestion.readings import Reading as StoredReading

router = APIRouter(tags=["readings"])


class Reading(BaseModel):
    time: Time
    value: float | None
    quality: str | None
    usable: bool
    replaced: Time | None = Field(None, description="Only among replaced readings.")


class ReadingPage(BaseModel):
    readings: list[Reading]
    next: str | None


class Deleted(BaseModel):
    deleted: int
    import_id: int | None = Field(alias="import", description="To undo it by.")


def _described(reading: StoredReading) -> dict[str, Any]:
    time, value, quality, usable, replaced = reading
    described = {"time": moment_of(time), "value": value, "quality": quality, "usable": usable}
    return described if replaced is None else described | {"replaced": moment_of(replaced)}


@router.get("/v1/readings", response_model=ReadingPage)
def list_readings(
    request: Request,
    service: Service,
    key: Annotated[Key, READ],
    meter: NormalName,
    start: When = None,
    end: When = None,
    limit: Limit = 10_000,
    replaced: bool = False,
) -> Response:
    """Oldest first. With `replaced`, the values that later ones took the place of."""
    check_meter(service, key, meter)
    stored = meters.get(service.database, meter)
    span = period(start, end, stored.settings.get("timezone") or "UTC", ALWAYS)
    found, following = readings.page(service.database, stored, span, limit, replaced=replaced)
    described = [_described(reading) for reading in found]
    return Json({"readings": described, "next": following and next_page(request, following)})


@router.delete("/v1/readings", response_model=Deleted)
def delete_readings(
    service: Service,
    key: Annotated[Key, ADMIN],
    meter: NormalName,
    start: When = None,
    end: When = None,
) -> Response:
    """Remove the meter's readings from `start` up to `end`. It can be undone like an import."""
    if not start or not end:
        raise BadInput("Send both `start` and `end`, so that a slip cannot delete everything.")
    stored = meters.get(service.database, meter)
    span = period(start, end, stored.settings.get("timezone"), ALWAYS)
    deleted, import_id = readings.delete(service.database, stored, span, key.name)
    return Json({"deleted": deleted, "import": import_id})
