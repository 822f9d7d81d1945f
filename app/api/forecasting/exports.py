"""Forecasts and cleaned demand for spreadsheets, Grafana and EPANET."""

from typing import Annotated, Literal
from urllib.parse import quote

import numpy as np
import pandas as pd
from fastapi import APIRouter, Query, Response

from app import clock
from app.api.common.access import READ, Service, TheZone, check_sees
from app.api.common.periods import When, instant
from app.api.forecasting.forecasts import Start, issue
from app.api.ingestion.demand import slots
from app.core.errors import BadInput, NotReady
from app.core.time import DAY, Instant
from app.core.units import canonical
from app.formats.exports import epanet, tables
from app.formats.exports.tables import Step
from app.service.catalog import zones
from app.service.catalog.keys import Key
from app.service.catalog.schemas import Name
from app.service.catalog.zones import Zone
from app.service.forecasting import forecasts
from app.service.forecasting.forecasts import Issued
from app.service.ingestion import demand
from app.store.engine.database import Database

router = APIRouter(tags=["exports"])

Format = Literal["csv", "xlsx", "json"]
Unit = Annotated[str | None, Query(max_length=64, description="By default the zone's.")]

WRITERS = {"csv": tables.as_csv, "xlsx": tables.as_xlsx, "json": tables.as_json}
MEDIA_TYPES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "json": "application/json",
    "inp": "text/plain",
}
FILES: dict[int | str, dict] = {200: {"content": {media: {} for media in MEDIA_TYPES.values()}}}
LONGEST = 5 * 366 * DAY


@router.get("/v1/zones/{zone}/forecast/export", responses=FILES, dependencies=[READ])
def export_forecast(
    service: Service,
    zone: TheZone,
    start: Start = "",
    format: Format | Literal["epanet"] = "csv",
    step: Step = "5",
    unit: Unit = None,
) -> Response:
    issued = issue(service.database, zone, start, clock.now())
    return _forecast_file(zone.name, [issued], issued.forecast.series, format, step, unit)


@router.get("/v1/forecast/total", responses=FILES)
def export_total(
    service: Service,
    key: Annotated[Key, READ],
    zone: Annotated[list[Name], Query(min_length=1, max_length=200, description="Once for each.")],
    start: Start = "",
    format: Format | Literal["epanet"] = "json",
    step: Step = "5",
    unit: Unit = None,
) -> Response:
    """The sum of several zones, by default in the first one's unit and on its clock."""
    for name in zone:
        check_sees(key, name)
    members = [zones.get(service.database, name) for name in dict.fromkeys(zone)]
    if start == "latest":
        # The latest of all: another zone's model may have been trained past any earlier one.
        origin = max(demand.latest(service.database, member) for member in members)
    else:
        origin = instant(start, members[0].settings.timezone) if start else clock.now()
    parts = [_part(service.database, member, origin) for member in members]
    series = forecasts.summed(service.database, parts)
    return _forecast_file("total", parts, series, format, step, unit)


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
    """Cleaned demand: what cleaning left out is empty, and `minutes` says how much remains."""
    first, last = slots(service.database, zone, start, end)
    if last - first > LONGEST:
        raise BadInput("Export at most five years at a time.")
    found, settings = demand.between(service.database, zone, first, last), zone.settings
    flows, unit = {"flow": found.used}, canonical(unit or settings.unit)
    table = tables.flow_table(found.times, flows, settings.timezone, unit, step)
    return _table_file(f"{zone.name}-demand", table, format)


def _part(database: Database, zone: Zone, start: Instant) -> Issued:
    try:
        return forecasts.issue(database, zone, start)
    except NotReady as error:
        raise NotReady(f"Zone {zone.name!r}: {error}") from error


def _forecast_file(
    name: str, parts: list[Issued], series: np.ndarray, format: str, step: Step, unit: str | None
) -> Response:
    settings, first = parts[0].zone.settings, parts[0].forecast
    unit, stale = canonical(unit or settings.unit), any(part.stale for part in parts)
    if format != "epanet":
        table = tables.forecast_table(first.times, series, settings.timezone, unit, step)
        return _table_file(f"{name}-forecast", table.assign(stale=stale), format)
    if any(part.zone.settings.timezone != settings.timezone for part in parts):
        raise BadInput("A pattern follows one wall clock, and these zones have different ones.")
    profile = np.sum([part.forecast.flow for part in parts], axis=0)
    body = epanet.pattern(name, first.dates[0], profile, unit, tables.duration(step), stale=stale)
    return _file(name, "inp", body)


def _table_file(name: str, table: pd.DataFrame, format: str) -> Response:
    return _file(name, format, WRITERS[format](table))


def _file(name: str, suffix: str, body: bytes) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}.{suffix}"
    return Response(body, 200, {"Content-Disposition": disposition}, MEDIA_TYPES[suffix])
