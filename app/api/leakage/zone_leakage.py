"""One zone's night flow, by the night and by the week."""

from datetime import date

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from app.api.common.access import READ, Service, TheZone
from app.api.common.downloads import FILES, Format, Unit
from app.api.common.periods import When, recent
from app.api.leakage.common import days_of, table_reply
from app.core.time import DAY, date_of
from app.core.units import canonical, to_m3h
from app.service.ingestion import demand
from app.service.leakage.losses import facts_of, zone_weeks
from app.service.leakage.nights import night_flows

router = APIRouter(prefix="/v1/zones/{zone}", tags=["leakage"])


class Night(BaseModel):
    date: date
    flow: float


class NightList(BaseModel):
    unit: str
    nights: list[Night]


class Week(BaseModel):
    start: date = Field(description="A Monday.")
    night_flow: float | None = Field(description="The median of its nights.")
    leakage: float | None = Field(description="The night flow less the zone's `night_use`.")
    best: float | None = Field(description="The lowest that was held for four weeks, up to `end`.")
    excess: float | None = Field(description="Over the best.")
    excess_m3_per_day: float | None
    nights: int = Field(description="How many were measured.")


class WeekList(BaseModel):
    unit: str
    boundary_changes: list[date] = Field(description="No week is compared across one.")
    weeks: list[Week]


@router.get("/leakage", response_model=WeekList, responses=FILES, dependencies=[READ])
def read_leakage(
    service: Service,
    zone: TheZone,
    start: When = None,
    end: When = None,
    format: Format = "json",
    unit: Unit = None,
) -> Response:
    """Night flow from Monday to Sunday, by default in the zone's last five years."""
    unit, days = canonical(unit or zone.settings.unit), days_of(start, end, zone.settings.timezone)
    table = zone_weeks(service.database, zone, *days, unit).assign(unit=unit)
    changes = [date_of(day) for day in facts_of(zone.settings).boundary_days]
    about = {"unit": unit, "boundary_changes": changes}
    return table_reply(f"{zone.name}-leakage", "weeks", table, format, **about)


@router.get("/night-flow", dependencies=[READ])
def read_night_flow(
    service: Service, zone: TheZone, start: When = None, end: When = None
) -> NightList:
    """The lowest hourly mean between midnight and six, by default of the zone's last 90 nights."""
    latest, unit = demand.latest_or_now(service.database, zone), zone.settings.unit
    first, last = recent(start, end, zone.settings.timezone, (latest - 90 * DAY, latest))
    flows = night_flows(service.database, zone, first, last)
    nights = [Night(date=day, flow=round(flow / to_m3h(unit), 9)) for day, flow in flows.items()]
    return NightList(unit=unit, nights=nights)
