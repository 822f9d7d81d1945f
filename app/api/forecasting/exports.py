"""Forecasts and cleaned demand for spreadsheets, Grafana and EPANET."""

from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from app import clock
from app.api.common.access import READ, ChosenZones, Service, TheZone
from app.api.common.downloads import FILES, Format, Unit, table_download
from app.api.common.periods import When, instant
from app.api.forecasting.forecasts import Offset, Start, issue
from app.api.forecasting.patterns import forecast_patterns, measured_patterns, shared_timezone
from app.api.ingestion.demand import slots
from app.core.errors import BadInput, NotReady
from app.core.time import DAY, Instant, Period
from app.core.units import canonical
from app.formats.exports import tables
from app.formats.exports.tables import Step
from app.metering.throughput import throughput_of
from app.service.catalog import zones
from app.service.catalog.zones import Zone
from app.service.forecasting import forecasts
from app.service.forecasting.forecasts import Issued
from app.service.ingestion import demand
from app.store.engine.database import Database

router = APIRouter(tags=["exports"])

LONGEST = 5 * 366 * DAY
MOST_ZONES = 200  # in a total, or in a file of patterns

WholeDays = Annotated[
    bool, Query(description="Seven dates from midnight, the first as measured up to the start.")
]


@router.get("/v1/zones/{zone}/forecast/export", responses=FILES, dependencies=[READ])
def export_forecast(
    service: Service,
    zone: TheZone,
    start: Start = "",
    format: Format | Literal["epanet"] = "csv",
    step: Step = "5",
    unit: Unit = None,
    temperature_offset: Offset = 0,
    whole_days: WholeDays = False,
) -> Response:
    parts = [issue(service.database, zone, start, clock.now(), temperature_offset)]
    if format == "epanet":
        return forecast_patterns(zone.name, {zone.name: parts}, step, unit)
    return _forecast_table(service.database, zone.name, parts, format, step, unit, whole_days)


@router.get("/v1/forecast/total", responses=FILES)
def export_total(
    service: Service,
    chosen: ChosenZones,
    start: Start = "",
    format: Format | Literal["epanet"] = "json",
    step: Step = "5",
    unit: Unit = None,
    temperature_offset: Offset = 0,
    whole_days: WholeDays = False,
) -> Response:
    """The sum of several zones, by default in the first one's unit and on its clock."""
    members = _members(service.database, chosen)
    origin = _origin(service.database, members, start)
    forecasts.refuse_shared_meters(members, origin)
    parts = [_part(service.database, member, origin, temperature_offset) for member in members]
    if format == "epanet":
        label = "/".join(["total", *sorted(chosen)])  # no zone's name holds a slash
        return forecast_patterns("total", {label: parts}, step, unit)
    return _forecast_table(service.database, "total", parts, format, step, unit, whole_days)


@router.get("/v1/forecast/patterns", responses=FILES)
def export_forecast_patterns(
    service: Service,
    chosen: ChosenZones,
    start: Start = "",
    step: Step = "60",
    unit: Unit = None,
    temperature_offset: Offset = 0,
) -> Response:
    """One EPANET file, with a pattern of each zone's forecast."""
    members = _members(service.database, chosen)
    origin = _origin(service.database, members, start)
    parts = {
        zone.name: [_part(service.database, zone, origin, temperature_offset)] for zone in members
    }
    return forecast_patterns("patterns", parts, step, unit)


@router.get("/v1/zones/{zone}/demand/export", responses=FILES, dependencies=[READ])
def export_demand(
    service: Service,
    zone: TheZone,
    start: When = None,
    end: When = None,
    format: Format | Literal["epanet"] = "csv",
    step: Step = "5",
    unit: Unit = None,
) -> Response:
    """`flow` is empty for gaps and faults. `measured` is all that was read, beside its `flag`."""
    if format == "epanet":
        return measured_patterns(service.database, zone.name, [zone], start, end, step, unit)
    found = demand.between(service.database, zone, *long_period(service.database, zone, start, end))
    unit = canonical(unit or zone.settings.unit)
    table = tables.demand_table(found, throughput_of(found), zone.settings.timezone, unit, step)
    return table_download(f"{zone.name}-demand", tables.with_gallons(table, unit), format, "flow")


@router.get("/v1/demand/patterns", responses=FILES)
def export_measured_patterns(
    service: Service,
    chosen: ChosenZones,
    start: When = None,
    end: When = None,
    step: Step = "60",
    unit: Unit = None,
) -> Response:
    """One EPANET file, with a pattern of each zone's measured flow: by default, of one day."""
    members = _members(service.database, chosen)
    return measured_patterns(service.database, "patterns", members, start, end, step, unit)


def long_period(database: Database, zone: Zone, start: str | None, end: str | None) -> Period:
    first, last = slots(database, zone, start, end)
    if last - first > LONGEST:
        raise BadInput("Ask for at most five years at a time.")
    return first, last


def _members(database: Database, chosen: list[str]) -> list[Zone]:
    if not 0 < len(chosen) <= MOST_ZONES:
        raise BadInput(f"Name from 1 to {MOST_ZONES} zones, with `zone` or `group`.")
    return [zones.get(database, name) for name in chosen]


def _origin(database: Database, members: list[Zone], start: str) -> Instant:
    if start == "latest":
        # The latest of all: another zone's model may have been trained past any earlier one.
        return max(demand.latest(database, member) for member in members)
    return instant(start, members[0].settings.timezone) if start else clock.now()


def _part(database: Database, zone: Zone, start: Instant, offset: float) -> Issued:
    try:
        return forecasts.issue(database, zone, start, offset)
    except NotReady as error:
        raise NotReady(f"Zone {zone.name!r}: {error}") from error


def _forecast_table(
    database: Database,
    name: str,
    parts: list[Issued],
    format: str,
    step: Step,
    unit: str | None,
    whole_days: bool,
) -> Response:
    if whole_days:
        shared_timezone([part.zone for part in parts])
        parts = [replace(part, forecast=part.forecast.whole_days()) for part in parts]
    settings, times = parts[0].zone.settings, parts[0].forecast.times
    unit = canonical(unit or settings.unit)
    intervals = tables.intervals(times, settings.timezone, step)
    means = forecasts.summed(database, parts, intervals, tables.duration(step))
    table = tables.forecast_table(times, means, settings.timezone, unit, step)
    p50 = table.pop("p50")  # after the columns that spreadsheets know by their place
    table = table.assign(
        stale=any(part.stale for part in parts),
        p50=p50,
        sound=all(part.passed_validation for part in parts),
    )
    return table_download(f"{name}-forecast", tables.with_gallons(table, unit), format, "flow")
