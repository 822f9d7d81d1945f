"""The files that were loaded, and undoing them."""

from typing import Annotated

import pandas as pd
from fastapi import APIRouter, Path, Query, Response
from pydantic import BaseModel, Field

from app.api.common.access import ADMIN, READ, Service, check_meter, meters_of
from app.api.common.downloads import Format, table_download
from app.api.common.replies import Time
from app.service.catalog.keys import Key
from app.service.catalog.schemas import NormalName
from app.service.ingestion import undo
from app.service.ingestion.undo import Undone
from app.store.ingestion.imports import Kind

router = APIRouter(tags=["readings"])


class ImportedMeter(BaseModel):
    meter: str
    count: int = Field(validation_alias="readings")
    replaced: int
    first: Time
    last: Time


class Import(BaseModel):
    id: int
    kind: Kind
    created: Time
    key: str | None = Field(description="Its name. Null for `diurnal import`.")
    file: str | None
    meters: list[ImportedMeter]


class ImportList(BaseModel):
    imports: list[Import]


@router.get("/v1/imports", response_model=ImportList)
def list_imports(
    service: Service,
    key: Annotated[Key, READ],
    meter: NormalName | None = None,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 1000,
    format: Format = "json",
) -> ImportList | Response:
    """The files and the deletions of readings that can still be undone, newest first."""
    if meter:
        check_meter(service, key, meter)
    allowed, found = meters_of(service, key), []
    for one, its_meters in undo.listed(service.database, limit, meter):
        if seen := [its._asdict() for its in its_meters if allowed is None or its.meter in allowed]:
            found.append(Import.model_validate(one._asdict() | {"meters": seen}))
    if format == "json":
        return ImportList(imports=found)
    rows = [dict(one) | dict(its) for one in found for its in one.meters]
    columns = ["id", "kind", "created", "key", "file", *ImportedMeter.model_fields]
    return table_download("imports", pd.DataFrame(rows, columns=columns), format)


@router.delete("/v1/imports/{id}", dependencies=[ADMIN])
def undo_import(service: Service, id: Annotated[int, Path(ge=1, lt=2**31)]) -> Undone:
    """What it added goes, what it replaced comes back, and what was written since is `kept`."""
    return undo.undo(service.database, id)
