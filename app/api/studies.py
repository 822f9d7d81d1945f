"""Long-range studies of an uploaded table."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse

from app.api.common.access import OPERATE, READ, Service
from app.api.common.replies import Job
from app.api.common.uploads import charset, documented, upload
from app.core.errors import NotReady
from app.formats.limits import MAX_WHOLE_BODY
from app.formats.reports.page import report
from app.service import studies
from app.service.catalog.keys import Key
from app.service.catalog.schemas import Name
from app.service.runtime import jobs
from app.studies.options import Options

router = APIRouter(tags=["studies"])

EXAMPLE = "year,use,population\n" + "".join(
    f"{2010 + year},{50 + 2 * year + year % 3},{100 + 3 * year}\n" for year in range(12)
)


@router.post(
    "/v1/studies",
    status_code=202,
    openapi_extra=documented({"text/csv": EXAMPLE}),
)
async def start_study(
    request: Request,
    key: Annotated[Key, OPERATE],
    service: Service,
    response: Response,
    options: Annotated[Options, Query()],
) -> Job:
    """Study the yearly or monthly table in the body. GET the Location for progress and result."""
    if "encoding" not in request.query_params:
        options = options.model_copy(update={"encoding": charset(request)})
    async with upload(request, MAX_WHOLE_BODY) as body:
        table = await run_in_threadpool(studies.read, body, options)
    job = await run_in_threadpool(
        jobs.start, service, "study", studies.run, table, options, owner=_owner(key)
    )
    response.headers["Location"] = f"studies/{job}"
    return await run_in_threadpool(read_study, key, service, job)


@router.get("/v1/studies/{job}")
def read_study(key: Annotated[Key, READ], service: Service, job: Name) -> Job:
    """A key that is limited to zones sees only the studies that it started."""
    return Job(**jobs.get(service.database, job, "study", owner=_owner(key)))


@router.get("/v1/studies/{job}/report", response_class=HTMLResponse)
def read_report(key: Annotated[Key, READ], service: Service, job: Name) -> str:
    """The result as one page that needs no other file."""
    study = read_study(key, service, job)
    if study.result is None:
        raise NotReady(f"There is no report: {study.problem or 'the study is still running.'}")
    return report(study.result)


def _owner(key: Key) -> str | None:
    return None if key.zones is None else key.digest
