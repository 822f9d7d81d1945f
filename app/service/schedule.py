"""Scheduled work. Each job finds what is due in the database, so there is no queue to lose."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

import structlog
from apscheduler.schedulers.background import BackgroundScheduler

from app.errors import DiurnalError
from app.service import metrics
from app.service.open_meteo import fetch_due
from app.service.retention import forget_old
from app.service.runtime import Runtime
from app.service.training import train_due
from app.service.watch import watch_due
from app.store.locks import Leadership

Job = Callable[[Runtime, Callable[[], bool]], None]

# Each job, and the seconds between its looks.
JOBS: dict[str, tuple[Job, int]] = {
    "training": (train_due, 3),
    "watch": (watch_due, 2),
    "weather": (fetch_due, 10),
    "retention": (forget_old, 3600),
}

log = structlog.get_logger()


@contextmanager
def scheduled(runtime: Runtime) -> Iterator[None]:
    """Every process runs a scheduler, and only the one that leads does anything."""
    leadership, stopping = Leadership(runtime.database), threading.Event()

    def leading() -> bool:
        return not stopping.is_set() and leadership.held()

    def run(name: str, job: Job) -> None:
        try:
            if leading():
                job(runtime, leading)
        except Exception as error:
            if not stopping.is_set():
                expected = isinstance(error, DiurnalError)
                log.error("job failed", job=name, problem=str(error), exc_info=not expected)
                metrics.JOB_FAILURES.labels(name).inc()

    scheduler = BackgroundScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
    for name, (job, seconds) in JOBS.items():
        first = datetime.now(UTC)
        scheduler.add_job(run, "interval", (name, job), seconds=seconds, next_run_time=first)
    scheduler.start()
    try:
        yield
    finally:
        stopping.set()
        runtime.stop_workers()
        scheduler.shutdown()
        leadership.release()
