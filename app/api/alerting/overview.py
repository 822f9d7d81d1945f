from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field

from app import clock
from app.api.common.access import READ, Service
from app.api.common.replies import Time
from app.core.units import to_m3h
from app.detection.alert import Kind
from app.service.alerting.overview import status_of, zones_with_alerts
from app.service.catalog.keys import Key

router = APIRouter(tags=["zones"])


class Standing(BaseModel, from_attributes=True):
    id: int
    kind: Kind
    raised: Time
    acknowledged: Time | None


class Summary(BaseModel):
    id: str
    unit: str
    timezone: str
    flow: float | None = Field(description="As last measured.")
    expected: float | None = Field(description="What had been forecast for then.")
    today: float | None = Field(description="Forecast volume in m3.")
    tomorrow: float | None
    error: float | None = Field(description="Of the last week's forecasts, in per cent.")
    newest_reading: Time | None
    problem: str | None
    alerts: list[Standing] = Field(description="Those that stand, newest first.")
    muted_until: Time | None


class Overview(BaseModel):
    zones: list[Summary]


@router.get("/v1/overview")
def read_overview(service: Service, key: Annotated[Key, READ]) -> Overview:
    """Every zone as the scheduler last saw it."""
    summaries = []
    for zone, standing in zones_with_alerts(service.database):
        if key.sees(zone.name):
            status, unit = status_of(zone), zone.settings["unit"]
            summary = status._asdict() | {
                "id": zone.name,
                "unit": unit,
                "timezone": zone.settings["timezone"],
                "flow": status.flow and status.flow / to_m3h(unit),
                "expected": status.expected and status.expected / to_m3h(unit),
                "problem": status.problem or zone.training_problem,
                "alerts": standing,
                "muted_until": zone.muted_until if zone.muted_until > clock.now() else None,
            }
            summaries.append(Summary(**summary))
    return Overview(zones=summaries)
