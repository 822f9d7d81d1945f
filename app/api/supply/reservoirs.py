"""Reservoirs, their plans, and the set-point for a SCADA system."""

from typing import Annotated, Any

import numpy as np
import pandas as pd
from fastapi import APIRouter, Depends, HTTPException, Path, Query, Response
from pydantic import BaseModel, Field

from app import clock
from app.api.common.access import ADMIN, READ, Service
from app.api.common.downloads import FILES, Format, table_download
from app.api.common.periods import When, instant
from app.api.common.replies import Json, Time, rounded
from app.core.time import HOUR, MINUTE, moment_of, moments_of
from app.core.units import canonical, to_m3h
from app.service.catalog.keys import Key
from app.service.catalog.schemas import Name
from app.service.supply import advice, plans, reservoirs
from app.service.supply.plans import PlanInputs
from app.service.supply.reservoirs import Site
from app.service.supply.schemas import ReservoirSettings
from app.supply.config import STEP
from app.supply.pumps import Pumps

router = APIRouter(tags=["supply"])

ReservoirName = Annotated[Name, Path(examples=["hill"])]
Unit = Annotated[str | None, Query(max_length=64, description="By default the reservoir's.")]


class ReservoirReply(ReservoirSettings):
    id: str


class ReservoirList(BaseModel):
    reservoirs: list[ReservoirReply]


class PlanPoint(BaseModel):
    time: Time
    flow: float = Field(description="The planned inflow, for 15 minutes.")
    level: float = Field(description="In m at that time, at the expected demand.")
    low: float
    high: float
    demand: float = Field(description="With what other reservoirs draw.")
    price: float | None


class HoursLeft(BaseModel):
    """Until the minimum level. Null if it holds for 48 hours."""

    stopped: float | None
    present: float | None = Field(description="Also null if `inflow` is.")
    full: float | None


class Shortfall(BaseModel):
    time: Time = Field(description="When the level falls under the minimum.")
    worst: Time
    volume: float = Field(description="The m3 that are missing then.")


class Change(BaseModel):
    time: Time
    flow: float
    text: str = Field(examples=["Start pump 2 at 22:00"])


class Plan(BaseModel):
    reservoir: str
    unit: str
    timezone: str
    start: Time
    sound: bool = Field(description="The models of its zones passed validation.")
    level: float = Field(description="The newest reading, in m.")
    level_time: Time
    inflow: float | None
    hours_left: HoursLeft
    shortfall: Shortfall | None = Field(description="Null if the plan holds the minimum.")
    next_change: Change | None
    starts: int | None
    energy: float | None = Field(description="In kWh.")
    currency: str | None
    cost: float | None
    saving: float | None = Field(description="Against level control, for as much water.")
    points: list[PlanPoint]


class SetPoint(BaseModel):
    flow: float
    unit: str
    pumps: list[str] | None = Field(description="Those that should run, if the station has modes.")
    until: Time
    holds: bool = Field(description="False if even this plan breaks the minimum level.")


def _seen(service: Service, key: Annotated[Key, READ], reservoir: ReservoirName) -> Site:
    allowed = reservoirs.limit_of(service.database, key)
    if allowed is not None and reservoir not in allowed:
        raise HTTPException(403, f"This key is limited to other zones than those of {reservoir!r}.")
    return reservoirs.get(service.database, reservoir)


def _inputs(
    service: Service, site: Annotated[Site, Depends(_seen)], start: When = None
) -> PlanInputs:
    database = service.database
    when = instant(start, plans.timezone_of(database, site)) if start else clock.now()
    return plans.inputs_at(database, site, when)


ThePlanInputs = Annotated[PlanInputs, Depends(_inputs)]


def _described(name: str, settings: ReservoirSettings) -> dict[str, Any]:
    return {"id": name, **settings.model_dump(mode="json")}


@router.get("/v1/reservoirs", response_model=ReservoirList)
def list_reservoirs(service: Service, key: Annotated[Key, READ]) -> Response:
    sites = reservoirs.seen_by(service.database, key)
    return Json({"reservoirs": [_described(site.name, site.settings) for site in sites]})


@router.get("/v1/reservoirs/{reservoir}", response_model=ReservoirReply)
def read_reservoir(site: Annotated[Site, Depends(_seen)]) -> Response:
    return Json(_described(site.name, site.settings))


@router.put(
    "/v1/reservoirs/{reservoir}",
    response_model=ReservoirReply,
    responses={201: {"model": ReservoirReply}},
    dependencies=[ADMIN],
)
def put_reservoir(
    service: Service, reservoir: ReservoirName, settings: ReservoirSettings
) -> Response:
    """Create the reservoir, or replace all its settings."""
    created = reservoirs.put(service.database, reservoir, settings)
    return Json(_described(reservoir, settings), 201 if created else 200)


@router.delete("/v1/reservoirs/{reservoir}", status_code=204, dependencies=[ADMIN])
def delete_reservoir(service: Service, reservoir: ReservoirName) -> None:
    """Its meters keep their readings."""
    reservoirs.delete(service.database, reservoir)


@router.get("/v1/reservoirs/{reservoir}/plan", response_model=Plan, responses=FILES)
def read_plan(inputs: ThePlanInputs, unit: Unit = None, format: Format | None = None) -> Response:
    """48 hours in steps of 15 minutes, as advice. With `format`, the points as flat rows."""
    unit = canonical(unit or inputs.site.settings.unit)
    points = _points(inputs, unit)
    if format:
        return table_download(f"{inputs.site.name}-plan", points.assign(unit=unit), format, "plan")
    return Json(_summary(inputs, unit) | {"points": points.to_dict("records")})


@router.get("/v1/reservoirs/{reservoir}/setpoint")
def read_set_point(inputs: ThePlanInputs, unit: Unit = None) -> SetPoint:
    """The plan's first step. On any reply but 200, fall back on level control."""
    unit, station = canonical(unit or inputs.site.settings.unit), inputs.station
    flow = inputs.plan.flow[0]
    return SetPoint(
        flow=_in_unit(inputs.plan.flow, unit)[0],
        unit=unit,
        pumps=sorted(station.pumps_at(flow)) if isinstance(station, Pumps) else None,
        until=moment_of(inputs.times[0] + STEP, inputs.timezone),
        holds=inputs.plan.shortfall is None,
    )


def _in_unit(flows: np.ndarray | float, unit: str) -> Any:
    return rounded(np.atleast_1d(flows) / to_m3h(unit)).reshape(np.shape(flows)).tolist()


def _points(inputs: PlanInputs, unit: str) -> pd.DataFrame:
    plan, times = inputs.plan, moments_of(inputs.times.tolist(), inputs.timezone)
    columns = {
        "time": pd.Series(times, dtype=object),
        "flow": _in_unit(plan.flow, unit),
        **{name: getattr(plan, name).round(4) for name in ("level", "low", "high")},
        "demand": _in_unit(inputs.outflow.flow, unit),
        "price": np.nan if inputs.prices is None else rounded(inputs.prices),
    }
    return pd.DataFrame(columns)


def _summary(inputs: PlanInputs, unit: str) -> dict[str, Any]:
    plan, timezone, level = inputs.plan, inputs.timezone, inputs.gauges.level
    change, short = advice.next_change(inputs), plan.shortfall

    def after(hours: float) -> Time:
        return moment_of(inputs.times[0] + int(hours * HOUR) // MINUTE * MINUTE, timezone)

    def two_places(**figures: float | None) -> dict[str, float | None]:
        return {name: figure and round(figure, 2) for name, figure in figures.items()}

    return {
        "reservoir": inputs.site.name,
        "unit": unit,
        "timezone": timezone,
        "start": moment_of(inputs.gauges.now, timezone),
        "sound": inputs.passed_validation,
        "level": round(level.metres, 4),
        "level_time": moment_of(level.time, timezone),
        "inflow": inputs.inflow and _in_unit(inputs.inflow, unit),
        "hours_left": two_places(**inputs.hours_left._asdict()),
        "shortfall": short
        and {"time": after(short.hours), "worst": after(short.worst_hours)}
        | two_places(volume=short.volume),
        "next_change": change
        and {
            "time": moment_of(change.time, timezone),
            "flow": _in_unit(change.flow, unit),
            "text": change.text,
        },
        "starts": plan.starts,
        "currency": inputs.currency,
        **two_places(energy=plan.energy, cost=plan.cost, saving=plan.saving),
    }
