"""A zone's measured demand, and the periods left out of learning."""

from typing import Annotated

from fastapi import APIRouter, Path, Request, Response
from pydantic import BaseModel, Field

from app.api.common.access import OPERATE, READ, Service, TheZone
from app.api.common.periods import Limit, When, instant, recent
from app.api.common.replies import Json, Time, next_page
from app.core.time import SLOT, WEEK, Period, moments_of, slot_of
from app.core.units import to_m3h
from app.metering.zone import Flag
from app.service.catalog import zones
from app.service.catalog.schemas import Note, Schema
from app.service.catalog.zones import Zone
from app.service.ingestion import demand
from app.store.catalog.exclusions import Cause
from app.store.engine.database import Database

router = APIRouter(tags=["demand"])

FLAG_NAMES = {flag.value: flag.name.lower() if flag else None for flag in Flag}


class Slot(BaseModel):
    time: Time
    flow: float | None
    flag: str | None = Field(description=", ".join(filter(None, FLAG_NAMES.values())))


class DemandPage(BaseModel):
    unit: str
    points: list[Slot]
    next: str | None


class NewExclusion(Schema):
    start: str = Field(examples=["2026-03-02T06:00:00+01:00"])
    end: str = Field(examples=["2026-03-02T10:00:00+01:00"])
    reason: Note = ""
    cause: Cause | None = Field(
        None,
        description="Volumes count `no_water` as zero, and estimate a `meter_fault`. "
        "Without a cause they keep the readings.",
    )


class Exclusion(BaseModel):
    id: int
    start: Time
    end: Time
    reason: str
    cause: Cause | None


class ExclusionList(BaseModel):
    exclusions: list[Exclusion]


def slots(database: Database, zone: Zone, start: str | None, end: str | None) -> Period:
    """Whole slots: by default the week up to the newest reading."""
    latest = demand.latest_or_now(database, zone)
    first, last = recent(start, end, zone.settings.timezone, (latest - WEEK, latest))
    return slot_of(first), slot_of(last + SLOT - 1)


@router.get("/v1/zones/{zone}/demand", response_model=DemandPage, dependencies=[READ])
def read_demand(
    request: Request,
    service: Service,
    zone: TheZone,
    start: When = None,
    end: When = None,
    limit: Limit = 10_000,
) -> Response:
    """Flow per slot. `flag` says why cleaning left a slot out, and is null where it is used."""
    first, last = slots(service.database, zone, start, end)
    stop, settings = min(last, first + limit * SLOT), zone.settings
    found = demand.between(service.database, zone, first, stop)
    times = moments_of(found.times.tolist(), settings.timezone)
    flows = (found.flow / to_m3h(settings.unit)).round(9).tolist()
    points = [
        {"time": time, "flow": flow, "flag": FLAG_NAMES[flag]}
        for time, flow, flag in zip(times, flows, found.flag.tolist(), strict=True)
    ]
    following = next_page(request, stop) if stop < last else None
    return Json({"unit": settings.unit, "points": points, "next": following})


@router.get("/v1/zones/{zone}/exclusions", dependencies=[READ])
def list_exclusions(service: Service, zone: TheZone) -> ExclusionList:
    stored = zones.exclusions_of(service.database, zone)
    return ExclusionList(exclusions=[Exclusion(**one._asdict()) for one in stored])


@router.post("/v1/zones/{zone}/exclusions", status_code=201, dependencies=[OPERATE])
def exclude_period(service: Service, zone: TheZone, period: NewExclusion) -> Exclusion:
    """Leave a period out of learning, such as a burst, a shutdown or a meter's fault."""
    start, end = (instant(text, zone.settings.timezone) for text in (period.start, period.end))
    stored = zones.exclude(service.database, zone, start, end, period.reason, period.cause)
    return Exclusion(**stored._asdict())


@router.delete("/v1/zones/{zone}/exclusions/{exclusion}", status_code=204, dependencies=[OPERATE])
def delete_exclusion(
    service: Service, zone: TheZone, exclusion: Annotated[int, Path(ge=1, lt=2**31)]
) -> None:
    zones.delete_exclusion(service.database, zone, exclusion)
