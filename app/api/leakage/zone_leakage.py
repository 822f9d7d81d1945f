"""One zone's night flow."""

from datetime import date

from fastapi import APIRouter
from pydantic import BaseModel

from app.api.common.access import READ, Service, TheZone
from app.api.common.periods import When, recent
from app.core.time import DAY
from app.core.units import to_m3h
from app.service.ingestion import demand
from app.service.leakage.nights import night_flows

router = APIRouter(prefix="/v1/zones/{zone}", tags=["leakage"])


class Night(BaseModel):
    date: date
    flow: float


class NightList(BaseModel):
    unit: str
    nights: list[Night]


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
