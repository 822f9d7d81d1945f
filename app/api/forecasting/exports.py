"""Forecasts and cleaned demand for spreadsheets, Grafana and EPANET."""

from typing import Literal

import numpy as np
from fastapi import APIRouter, Response

from app import clock
from app.api.common.access import READ, ChosenZones, Service, TheZone
from app.api.common.downloads import FILES, Format, Unit, download, table_download
from app.api.common.periods import When, instant
from app.api.forecasting.forecasts import Offset, Start, issue
from app.api.ingestion.demand import slots
from app.core.errors import BadInput, NotReady
from app.core.time import DAY, Instant
from app.core.units import canonical
from app.formats.exports import epanet, tables
from app.formats.exports.tables import Step
from app.service.catalog import zones
from app.service.catalog.zones import Zone
from app.service.forecasting import forecasts
from app.service.forecasting.forecasts import Issued
from app.service.ingestion import demand
from app.store.engine.database import Database

router = APIRouter(tags=["exports"])

LONGEST = 5 * 366 * DAY
MOST_ZONES = 200  # in a total


@router.get("/v1/zones/{zone}/forecast/export", responses=FILES, dependencies=[READ])
def export_forecast(
    service: Service,
    zone: TheZone,
    start: Start = "",
    format: Format | Literal["epanet"] = "csv",
    step: Step = "5",
    unit: Unit = None,
    temperature_offset: Offset = 0,
) -> Response:
    issued = issue(service.database, zone, start, clock.now(), temperature_offset)
    return _forecast_file(service.database, zone.name, [issued], format, step, unit)


@router.get("/v1/forecast/total", responses=FILES)
def export_total(
    service: Service,
    chosen: ChosenZones,
    start: Start = "",
    format: Format | Literal["epanet"] = "json",
    step: Step = "5",
    unit: Unit = None,
    temperature_offset: Offset = 0,
) -> Response:
    """The sum of several zones, by default in the first one's unit and on its clock."""
    if not 0 < len(chosen) <= MOST_ZONES:
        raise BadInput(f"Name from 1 to {MOST_ZONES} zones, with `zone` or `group`.")
    members = [zones.get(service.database, name) for name in chosen]
    if start == "latest":
        # The latest of all: another zone's model may have been trained past any earlier one.
        origin = max(demand.latest(service.database, member) for member in members)
    else:
        origin = instant(start, members[0].settings.timezone) if start else clock.now()
    forecasts.refuse_shared_meters(members, origin)
    parts = [_part(service.database, member, origin, temperature_offset) for member in members]
    return _forecast_file(service.database, "total", parts, format, step, unit)


@router.get("/v1/zones/{zone}/demand/export", responses=FILES, dependencies=[READ])
def export_demand(
    service: Service,
    zone: TheZone,
    start: When = None,
    end: When = None,
    format: Format = "csv",
    step: Step = "5",
    unit: Unit = None,
) -> Response:
    """`flow` is empty for gaps and faults. `measured` is all that was read, beside its `flag`."""
    first, last = slots(service.database, zone, start, end)
    if last - first > LONGEST:
        raise BadInput("Export at most five years at a time.")
    found, flow = demand.with_throughput(service.database, zone, first, last)
    unit = canonical(unit or zone.settings.unit)
    table = tables.demand_table(found, flow, zone.settings.timezone, unit, step)
    return table_download(f"{zone.name}-demand", table, format, "flow")


def _part(database: Database, zone: Zone, start: Instant, offset: float) -> Issued:
    try:
        return forecasts.issue(database, zone, start, offset)
    except NotReady as error:
        raise NotReady(f"Zone {zone.name!r}: {error}") from error


def _forecast_file(
    database: Database, name: str, parts: list[Issued], format: str, step: Step, unit: str | None
) -> Response:
    settings, first = parts[0].zone.settings, parts[0].forecast
    unit, stale = canonical(unit or settings.unit), any(part.stale for part in parts)
    sound = all(part.sound for part in parts)
    if format != "epanet":
        intervals = tables.intervals(first.times, settings.timezone, step)
        means = forecasts.summed(database, parts, intervals, tables.duration(step))
        table = tables.forecast_table(first.times, means, settings.timezone, unit, step)
        p50 = table.pop("p50")  # after the columns that spreadsheets know by their place
        table = table.assign(stale=stale, p50=p50, sound=sound)
        return table_download(f"{name}-forecast", table, format, "flow")
    if any(part.zone.settings.timezone != settings.timezone for part in parts):
        raise BadInput("A pattern follows one wall clock, and these zones have different ones.")
    profile = np.sum([part.forecast.flow for part in parts], axis=0)
    body = epanet.pattern(name, first.dates[0], profile, unit, tables.duration(step), stale=stale)
    return download(name, "inp", body)
