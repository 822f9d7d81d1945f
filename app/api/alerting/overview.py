from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field

from app.api.common.access import READ, Service
from app.api.common.replies import Time
from app.detection.alert import Kind
from app.service.alerting.overview import overview
from app.service.catalog.keys import Key

router = APIRouter(tags=["zones"])


class Standing(BaseModel):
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
    return Overview(
        zones=[Summary(**row) for row in overview(service.database) if key.sees(row["id"])]
    )
