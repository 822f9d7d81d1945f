"""Volumes for reports: measured, estimated and total."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from app.api.common.access import Service
from app.api.common.downloads import FILES, Format
from app.api.common.periods import When
from app.api.common.replies import Time
from app.api.leakage.common import ChosenOrAll, clock_of, days_of, table_reply
from app.core.units import canonical, to_m3
from app.leakage.volumes import Step
from app.service.leakage.volumes import volumes

router = APIRouter(tags=["volumes"])

Unit = Annotated[
    str | None, Query(max_length=64, description="A volume, such as ML or MG, to add columns in.")
]


class VolumeRow(BaseModel, extra="allow"):
    zone: str
    time: Time = Field(description="The midnight at which the interval begins.")
    measured_m3: float
    estimated_m3: float = Field(description="For gaps, and where a meter was faulty.")
    total_m3: float | None
    coverage: float = Field(description="The share of the interval that was measured.")
    complete: bool = Field(description="Whether the total is of a whole day, week or month.")


class Volumes(BaseModel):
    rows: list[VolumeRow]


@router.get("/v1/volumes", response_model=Volumes, responses=FILES)
def read_volumes(
    service: Service,
    chosen: ChosenOrAll,
    step: Step = "day",
    start: When = None,
    end: When = None,
    total: Annotated[bool, Query(description="Sum the zones, as one named `total`.")] = False,
    format: Format = "json",
    unit: Unit = None,
) -> Response:
    """Whole days on each zone's clock, by default of all zones. Weeks begin on Monday."""
    unit = unit and canonical(unit, "volume")
    first, last = days_of(start, end, clock_of(chosen))
    table = volumes(service.database, chosen, first, last, step, "total" if total else None)
    if unit:
        for part in "measured", "estimated", "total":
            table[f"{part}_{unit}"] = (table[f"{part}_m3"] / to_m3(unit)).round(9)
    return table_reply(f"volumes-by-{step}", "rows", table, format)
