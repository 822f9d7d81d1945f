"""Backtests of a zone, and the forecasts that they made."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from app.api.common.access import OPERATE, READ, Service, TheZone
from app.api.common.downloads import FILES, Format, Unit, table_download
from app.api.common.periods import When, instant
from app.api.common.replies import Job
from app.core.errors import NotFound, NotReady
from app.core.units import canonical
from app.forecasting.evaluation.backtest import MOST_ORIGINS, check_period
from app.formats.exports.backtests import backtest_table
from app.service.catalog.schemas import Name
from app.service.forecasting.backtests import Options, backtest_zone
from app.service.runtime import jobs

router = APIRouter(tags=["accuracy"])


@router.post("/v1/zones/{zone}/backtest", status_code=202, dependencies=[OPERATE])
def start_backtest(
    service: Service,
    zone: TheZone,
    response: Response,
    origins: Annotated[int, Query(ge=1, le=MOST_ORIGINS)] = 8,
    start: When = None,
    end: When = None,
    forecasts: Annotated[bool, Query(description="Keep the forecasts for download.")] = False,
) -> Job:
    """Forecast past weeks as if live, by each method. GET the Location for progress and result.

    The first forecast is made at `start`, and nothing from `end` on is scored.
    """
    first, last = (instant(text, zone.settings.timezone) if text else None for text in (start, end))
    check_period(first, last)
    task = (backtest_zone, service.database, zone.name, Options(origins, first, last, forecasts))
    job = jobs.start(service, "backtest", *task, zone=zone.name)
    response.headers["Location"] = f"backtest/{job}"
    return read_backtest(service, zone, job)


@router.get("/v1/zones/{zone}/backtest/{job}", dependencies=[READ])
def read_backtest(service: Service, zone: TheZone, job: Name) -> Job:
    found = Job(**jobs.get(service.database, job, "backtest", zone.name))
    if found.result:
        found.result.pop("forecasts", None)
    return found


@router.get("/v1/zones/{zone}/backtest/{job}/forecasts", responses=FILES, dependencies=[READ])
def export_backtest(
    service: Service, zone: TheZone, job: Name, format: Format = "csv", unit: Unit = None
) -> Response:
    """The forecasts that the zone's method made in a backtest, beside the measured flow."""
    found = Job(**jobs.get(service.database, job, "backtest", zone.name))
    if found.result is None:
        raise NotReady(f"There are no forecasts: {found.problem or 'it is still running.'}")
    if "forecasts" not in found.result:
        raise NotFound("This backtest kept no forecasts. Run it again with forecasts=true.")
    unit = canonical(unit or zone.settings.unit)
    table = backtest_table(found.result["forecasts"], zone.settings.timezone, unit)
    return table_download(f"{zone.name}-backtest", table, format, "flow")
