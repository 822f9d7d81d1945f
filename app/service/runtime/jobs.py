"""Long work whose progress and result are stored, so that any process can be asked for them."""

import threading
import uuid
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from typing import Any

import structlog

from app import clock
from app.core.errors import DiurnalError, NotFound, TooMany, Unavailable
from app.core.time import MINUTE
from app.service.runtime import metrics
from app.service.runtime.resources import Runtime
from app.service.runtime.workers import outcome
from app.store import jobs
from app.store.engine.database import Database

MOST_AT_ONCE = 16
KEPT = 100  # of the studies, and of each zone's backtests
HEARTBEAT_SECONDS = 10
ABANDONED_AFTER = 2 * MINUTE  # without a heartbeat: its service must have been killed

log = structlog.get_logger()


def start(
    runtime: Runtime,
    kind: str,
    task: Callable[..., Any],
    *arguments: Any,
    zone: str | None = None,
    owner: str | None = None,
) -> str:
    """Run `task(*arguments, progress=f)` in a worker, where `f` takes the steps done and due.

    The task returns plain JSON values. Returns the job's id, which `get` takes.
    """
    job_id, database = uuid.uuid4().hex, runtime.database
    with database.write() as connection:
        if jobs.running(connection, clock.now() - ABANDONED_AFTER) >= MOST_AT_ONCE:
            raise TooMany(f"{MOST_AT_ONCE} backtests and studies are running. Try again soon.")
        jobs.prune(connection, kind, zone, KEPT - 1)
        jobs.add(connection, job_id, kind, zone, owner)
    try:
        future = runtime.trainers.submit(_run, database, job_id, task, arguments)
    except Unavailable as error:
        _update(database, job_id, state="failed", problem=str(error))
        raise
    future.add_done_callback(partial(_record_failure, database, job_id, kind))
    threading.Thread(target=_heartbeat, args=(database, job_id, future), daemon=True).start()
    return job_id


def get(
    database: Database, job_id: str, kind: str, zone: str | None = None, owner: str | None = None
) -> dict[str, Any]:
    """With an `owner`, a job that was started under another is as good as unknown."""
    with database.read() as connection:
        job = jobs.get(connection, job_id, kind, zone, owner)
    if not job:
        raise NotFound(f"There is no {kind} {job_id!r}.")
    if job.state == "running" and clock.now() - job.updated > ABANDONED_AFTER:
        job = job._replace(state="failed", problem="It was interrupted. Ask again.")
    return job._asdict()


def _run(database: Database, job_id: str, task: Callable[..., Any], arguments: tuple) -> None:
    def progress(done: int, total: int) -> None:
        with suppress(Unavailable):  # the database may be back by the end
            _update(database, job_id, progress=done / total)

    try:
        _update(
            database, job_id, result=task(*arguments, progress=progress), state="done", progress=1
        )
    except DiurnalError as error:
        _update(database, job_id, state="failed", problem=str(error))


def _heartbeat(database: Database, job_id: str, future: Future[None]) -> None:
    while wait([future], HEARTBEAT_SECONDS).not_done:
        with suppress(Unavailable):
            _update(database, job_id)


def _record_failure(database: Database, job_id: str, kind: str, future: Future[None]) -> None:
    try:
        outcome(future)
    except Exception as error:
        log.exception("job failed", kind=kind, job=job_id)
        metrics.JOB_FAILURES.labels(kind).inc()
        problem = str(error) if isinstance(error, DiurnalError) else "It failed: see the log."
        with suppress(Unavailable):  # then it counts as abandoned
            _update(database, job_id, state="failed", problem=problem)


def _update(database: Database, job_id: str, **values: Any) -> None:
    with database.write() as connection:
        jobs.update(connection, job_id, **values)
