"""A zone's repairs, and what each saved."""

import datetime
from typing import Annotated

import pandas as pd
from fastapi import APIRouter, Path, Response
from pydantic import BaseModel, Field

from app.api.common.access import OPERATE, READ, Service, TheZone
from app.api.common.downloads import FILES, Format, Unit
from app.api.leakage.common import table_reply
from app.core.time import date_of
from app.core.units import canonical, to_m3h
from app.service.catalog.schemas import Day, Note, Schema
from app.service.leakage import repairs
from app.service.leakage.losses import rounded

router = APIRouter(prefix="/v1/zones/{zone}/repairs", tags=["leakage"])


class NewRepair(Schema):
    date: Day = Field(description="The day on which the leak was stopped, on the zone's clock.")
    note: Note = ""


class Repair(BaseModel):
    id: int
    date: datetime.date
    note: str


class RepairWithSaving(Repair):
    before: float | None = Field(description="The median night flow of the week before.")
    after: float | None = Field(description="That of the week after, once three nights are known.")
    saved: float | None
    saved_m3_per_day: float | None
    saved_cost_per_day: float | None


class RepairList(BaseModel):
    unit: str
    repairs: list[RepairWithSaving]


@router.get("", response_model=RepairList, responses=FILES, dependencies=[READ])
def list_repairs(
    service: Service, zone: TheZone, format: Format = "json", unit: Unit = None
) -> Response:
    """Newest first. Repairs of one day all show that day's saving."""
    unit = canonical(unit or zone.settings.unit)
    rows = [
        (repair.id, date_of(repair.day), repair.note, *saving)
        for repair, saving in repairs.listed(service.database, zone)
    ]
    table = pd.DataFrame(rows, columns=list(RepairWithSaving.model_fields))
    table[["before", "after", "saved"]] /= to_m3h(unit)
    table = rounded(table).assign(unit=unit)
    return table_reply(f"{zone.name}-repairs", "repairs", table, format, unit=unit)


@router.post("", status_code=201, dependencies=[OPERATE])
def record_repair(service: Service, zone: TheZone, repair: NewRepair) -> Repair:
    stored = repairs.record(service.database, zone, repair.date, repair.note)
    return Repair(id=stored.id, date=repair.date, note=stored.note)


@router.delete("/{repair}", status_code=204, dependencies=[OPERATE])
def delete_repair(
    service: Service, zone: TheZone, repair: Annotated[int, Path(ge=1, lt=2**31)]
) -> None:
    repairs.delete(service.database, zone, repair)
