from typing import Annotated

from fastapi import APIRouter, Query, Response

from app.api.common.access import OPERATE, READ, Service, TheZone
from app.api.common.replies import Job
from app.service.catalog.schemas import Name
from app.service.forecasting.backtests import backtest_zone
from app.service.runtime import jobs

router = APIRouter(tags=["accuracy"])


@router.post("/v1/zones/{zone}/backtest", status_code=202, dependencies=[OPERATE])
def start_backtest(
    service: Service,
    zone: TheZone,
    response: Response,
    origins: Annotated[int, Query(ge=1, le=104)] = 8,
) -> Job:
    """Forecast past weeks as if live, by each method. GET the Location for progress and result."""
    task = (backtest_zone, service.database, zone.name, origins)
    job = jobs.start(service, "backtest", *task, zone=zone.name)
    response.headers["Location"] = f"backtest/{job}"
    return read_backtest(service, zone, job)


@router.get("/v1/zones/{zone}/backtest/{job}", dependencies=[READ])
def read_backtest(service: Service, zone: TheZone, job: Name) -> Job:
    return Job(**jobs.get(service.database, job, "backtest", zone.name))
