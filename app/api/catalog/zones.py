"""Zones: their settings and their state."""

from typing import Annotated, Any, BinaryIO

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from app import clock
from app.api.common.access import ADMIN, READ, ChosenZones, Service, TheZone, ZoneName
from app.api.common.downloads import FILES, Format, Unit, table_download
from app.api.common.replies import Json, Time
from app.api.common.uploads import charset, documented, upload
from app.core.time import moment_of
from app.core.units import canonical
from app.formats.limits import MAX_ZONE_TABLE
from app.formats.tables.zone_table import read_zone_table
from app.service.catalog import zone_preview, zone_table, zones
from app.service.catalog.keys import Key
from app.service.catalog.schemas import Name, ZoneSettings
from app.service.catalog.zone_preview import Action, MeterChange, ZoneChange
from app.service.catalog.zones import Setup
from app.store.catalog.zones import ZoneState

router = APIRouter(tags=["zones"])


DryRun = Annotated[bool, Query(description="Only say what would change, and store nothing.")]

# For settings that were stored before a field existed.
_DEFAULTS = {name: field.default for name, field in ZoneSettings.model_fields.items()}


class State(BaseModel):
    pinned_model: int | None
    training_tried: Time | None
    training_problem: str | None = Field(description="Why the last try made no model.")
    weather_problem: str | None
    muted_until: Time | None


class ZoneReply(ZoneSettings):
    id: str
    state: State


class ZoneList(BaseModel):
    zones: list[ZoneReply]


class Difference(BaseModel):
    field: str
    old: Any
    new: Any


class Change(BaseModel):
    action: Action
    changes: list[Difference]
    warnings: list[str]


class ZoneChangeReply(Change):
    zone: str
    days_before: int = Field(description="Of history: every meter in service has readings.")
    days_after: int


class MeterChangeReply(Change):
    meter: str


class TableReply(BaseModel):
    zones: list[ZoneChangeReply]
    meters: list[MeterChangeReply]
    ignored: list[str] = Field(description="The columns that were not used.")


def _change(change: ZoneChange | MeterChange) -> dict[str, Any]:
    return change._asdict() | {"changes": [difference._asdict() for difference in change.changes]}


def _described(state: ZoneState) -> dict[str, Any]:
    jobs = {
        "pinned_model": state.pinned_model,
        "training_tried": moment_of(state.trained_at) if state.trained_at else None,
        "training_problem": state.training_problem,
        "weather_problem": state.weather_problem,
        "muted_until": moment_of(state.muted_until) if state.muted_until > clock.now() else None,
    }
    return {"id": state.name, **_DEFAULTS | state.settings, "state": jobs}


@router.get("/v1/zones", response_model=ZoneList, responses=FILES)
def list_zones(
    service: Service, key: Annotated[Key, READ], chosen: ChosenZones, format: Format = "json"
) -> Response:
    """As CSV or xlsx, it is the table that POST takes: a row for each meter of each zone."""
    seen = [state for state in zones.every(service.database) if key.sees(state.name)]
    states = [state for state in seen if state.name in chosen] if chosen else seen
    if format == "json":
        return Json({"zones": [_described(state) for state in states]})
    table = zone_table.export(service.database, {state.name for state in states})
    return table_download("zones", table, format, "zones")


@router.post(
    "/v1/zones",
    response_model=TableReply,
    dependencies=[ADMIN],
    openapi_extra=documented(
        {"text/csv": "zone,meter,coefficient,timezone,unit\nnorth,inlet,1,Europe/Rome,L/s\n"}
    ),
)
async def post_zones(
    request: Request, service: Service, dry_run: DryRun = False, encoding: Name | None = None
) -> Response:
    """Create and change zones from a table, all or none. Other zones stay as they are."""

    def apply(body: BinaryIO) -> Response:
        rows, ignored = read_zone_table(body, encoding or charset(request))
        setup = zone_table.setup_from(service.database, rows)
        preview = zone_preview.preview(service.database, setup)
        if not dry_run:
            zones.apply(service.database, setup)
        changes = {name: list(map(_change, each)) for name, each in preview._asdict().items()}
        return Json(changes | {"ignored": ignored})

    async with upload(request, MAX_ZONE_TABLE) as body:
        return await run_in_threadpool(apply, body)


@router.get("/v1/zones/{zone}", response_model=ZoneReply, dependencies=[READ])
def read_zone(zone: TheZone) -> Response:
    return Json(_described(zone.state))


@router.put(
    "/v1/zones/{zone}",
    response_model=ZoneReply | ZoneChangeReply,
    responses={201: {"model": ZoneReply}},
    dependencies=[ADMIN],
)
def put_zone(
    service: Service,
    zone: ZoneName,
    settings: ZoneSettings,
    dry_run: DryRun = False,
    night_use_unit: Unit = None,
) -> Response:
    """Create the zone, or replace all its settings. A dry run warns of history that would go."""
    if night_use_unit:
        settings = settings.with_night_use_from(canonical(night_use_unit))
    if dry_run:
        [change] = zone_preview.preview(service.database, Setup({zone: settings})).zones
        return Json(_change(change))
    state, created = zones.put(service.database, zone, settings)
    return Json(_described(state), 201 if created else 200)


@router.delete("/v1/zones/{zone}", status_code=204, dependencies=[ADMIN])
def delete_zone(service: Service, zone: ZoneName) -> None:
    """Remove the zone and its models. Its meters keep their readings."""
    zones.delete(service.database, zone)
