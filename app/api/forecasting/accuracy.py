"""How a zone's past forecasts turned out."""

from datetime import date

from fastapi import APIRouter
from pydantic import BaseModel, Field

from app import clock
from app.api.common.access import READ, Service, TheZone
from app.api.common.periods import When, recent
from app.service.forecasting import accuracy

router = APIRouter(tags=["accuracy"])


class Metrics(BaseModel):
    slots: int = Field(description="How many could be compared.")
    mae: float | None = Field(description="In the zone's unit.")
    bias: float | None = Field(description="Forecast less actual, in the zone's unit.")
    error: float | None = Field(description="The MAE in per cent of the mean flow.")
    mape: float | None
    coverage: float | None = Field(description="Per cent of slots inside p10 to p90.")
    within_8_percent: float | None


class LeadMetrics(Metrics):
    day: int


class DateMetrics(Metrics):
    date: date


class Correction(BaseModel):
    """The first days' error with the weekday correction and without, over the same forecasts."""

    forecasts: int
    error_with: float | None
    error_without: float | None


class Accuracy(Metrics):
    """The metrics at the top are of each forecast's first day."""

    unit: str
    forecasts: int
    frequencies: list[dict[str, int | float | None]] = Field(description="Of errors, in per cent.")
    correction: Correction
    by_lead: list[LeadMetrics]
    by_date: list[DateMetrics]


@router.get("/v1/zones/{zone}/accuracy", dependencies=[READ])
def read_accuracy(
    service: Service, zone: TheZone, start: When = None, end: When = None
) -> Accuracy:
    """The forecasts issued each midnight against what happened: by default, of 28 days."""
    now = clock.now()
    span = recent(start, end, zone.settings.timezone, (now - accuracy.RECENT, now))
    return Accuracy(**accuracy.evaluate(service.database, zone, *span))
