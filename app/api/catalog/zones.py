from typing import Annotated, Any

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from app.api.common.access import ADMIN, READ, Service, TheZone, ZoneName
from app.api.common.replies import Json, Time
from app.core.time import moment_of
from app.service.catalog import zones
from app.service.catalog.keys import Key
from app.service.catalog.schemas import ZoneSettings
from app.store.zones import ZoneState

router = APIRouter(tags=["zones"])


class State(BaseModel):
    pinned_model: int | None
    training_tried: Time | None
    training_problem: str | None = Field(description="Why the last try made no model.")
    weather_problem: str | None


class ZoneReply(ZoneSettings):
    id: str
    state: State


class ZoneList(BaseModel):
    zones: list[ZoneReply]


def _described(state: ZoneState) -> dict[str, Any]:
    jobs = {
        "pinned_model": state.pinned_model,
        "training_tried": moment_of(state.trained_at) if state.trained_at else None,
        "training_problem": state.training_problem,
        "weather_problem": state.weather_problem,
    }
    return {"id": state.name, **state.settings, "state": jobs}


@router.get("/v1/zones", response_model=ZoneList)
def list_zones(service: Service, key: Annotated[Key, READ]) -> Response:
    states = zones.every(service.database)
    return Json({"zones": [_described(state) for state in states if key.sees(state.name)]})


@router.get("/v1/zones/{zone}", response_model=ZoneReply, dependencies=[READ])
def read_zone(zone: TheZone) -> Response:
    return Json(_described(zone.state))


@router.put(
    "/v1/zones/{zone}",
    response_model=ZoneReply,
    responses={201: {"model": ZoneReply}},
    dependencies=[ADMIN],
)
def put_zone(service: Service, zone: ZoneName, settings: ZoneSettings) -> Response:
    """Create the zone, or replace all its settings."""
    state, created = zones.put(service.database, zone, settings)
    return Json(_described(state), 201 if created else 200)


@router.delete("/v1/zones/{zone}", status_code=204, dependencies=[ADMIN])
def delete_zone(service: Service, zone: ZoneName) -> None:
    """Remove the zone and its models. Its meters keep their readings."""
    zones.delete(service.database, zone)
