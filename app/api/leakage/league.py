"""The league table of leakage."""

import datetime
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from app.api.common.access import Service
from app.api.common.downloads import FILES, Format, Unit
from app.api.leakage.common import ChosenOrAll, clock_of, day_of, table_reply
from app.core.time import date_of
from app.core.units import canonical
from app.service.leakage.losses import league_table

router = APIRouter(tags=["leakage"])


class LeagueRow(BaseModel):
    zone: str
    rank: int | None = Field(description="By `excess_m3_per_day`: survey the first one first.")
    unit: str = Field(description="Of the flows.")
    night_flow: float | None = Field(description="The median of the week's nights.")
    last_week: float | None
    last_year: float | None
    best: float | None = Field(description="The lowest that was held for four weeks.")
    excess: float | None = Field(description="Over the best.")
    excess_m3_per_day: float | None
    excess_cost_per_day: float | None
    leakage: float | None = Field(description="The night flow less the zone's `night_use`.")
    loss_m3_per_day: float | None
    loss_litres_per_connection_day: float | None
    loss_m3_per_km_day: float | None
    monthly_rise_m3_per_day: float | None = Field(description="The slope of the trend.")
    daytime_use_change: float | None = Field(description="Since the best. A leak leaves it at 0.")
    nights: int = Field(description="Of the seven, how many were measured.")
    coverage: float = Field(description="The share of the week that was measured.")
    trend: list[float | None] = Field(description="The night flows of 13 weeks, oldest first.")


class League(BaseModel):
    date: datetime.date = Field(description="The table is of the seven days before it.")
    zones: list[LeagueRow]


@router.get("/v1/leakage", response_model=League, responses=FILES)
def read_league_table(
    service: Service,
    chosen: ChosenOrAll,
    date: Annotated[
        str | None, Query(max_length=64, description="By default the day after the newest.")
    ] = None,
    format: Format = "json",
    unit: Unit = None,
) -> Response:
    """Each zone's night flow in the week before `date`, worst first. By default, of all zones."""
    wanted = day_of(date, clock_of(chosen))
    day, table = league_table(service.database, chosen, wanted, unit and canonical(unit))
    if format == "csv":
        del table["trend"]
    return table_reply(f"leakage-{date_of(day)}", "zones", table, format, date=date_of(day))
