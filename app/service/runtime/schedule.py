"""Scheduled work. Each job finds what is due in the database, so there is no queue to lose."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

import structlog
from apscheduler.executors.base import BaseExecutor, run_job
from apscheduler.schedulers.background import BackgroundScheduler

from app.core.errors import DiurnalError
from app.service.alerting.live_round import detect_due
from app.service.alerting.overview import beat
from app.service.forecasting.hourly_round import update_due
from app.service.forecasting.training import train_due
from app.service.ingestion.open_meteo import fetch_due
from app.service.ingestion.readings import forget_old
from app.service.ingestion.undo import forget_expired
from app.service.notifications.delivery import deliver_due
from app.service.runtime import metrics
from app.service.runtime.resources import Runtime
from app.service.supply.alerts import check_due
from app.store.engine.locks import Leadership

Job = Callable[[Runtime, Callable[[], bool]], None]

# Each job, and the seconds between its polls.
JOBS: dict[str, tuple[Job, int]] = {
    "heartbeat": (beat, 10),
    "training": (train_due, 3),
    "watch": (detect_due, 2),
    "reservoirs": (check_due, 5),
    "delivery": (deliver_due, 1),
    "weather": (fetch_due, 10),
    "forecasts": (update_due, 3),
    "retention": (forget_old, 3600),
    "imports": (forget_expired, 3600),
}
GRACE_SECONDS = 5  # at a stop, for a call that is under way

log = structlog.get_logger()


@contextmanager
def scheduled(runtime: Runtime) -> Iterator[None]:
    """Every process runs a scheduler, and only the one that leads does anything."""
    leadership, stopping = Leadership(runtime.database), threading.Event()
    last_problems: dict[str, str] = {}

    def leading() -> bool:
        return not stopping.is_set() and leadership.held()

    def run(name: str, job: Job) -> None:
        try:
            if leading():
                job(runtime, leading)
            last_problems.pop(name, None)
        except Exception as error:
            if stopping.is_set():
                return
            metrics.JOB_FAILURES.labels(name).inc()
            if last_problems.get(name) != str(error):  # once, not every few seconds
                expected = isinstance(error, DiurnalError)
                log.error("job failed", job=name, problem=str(error), exc_info=not expected)
            last_problems[name] = str(error)

    scheduler = BackgroundScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
    scheduler.add_executor(_DaemonThreads())
    scheduler.add_job(leading, "interval", seconds=2)  # keeps the lead while every job is busy
    for name, (job, seconds) in JOBS.items():
        metrics.JOB_FAILURES.labels(name)  # at zero, so that Prometheus sees the first rise
        first = datetime.now(UTC)
        scheduler.add_job(run, "interval", (name, job), seconds=seconds, next_run_time=first)
    scheduler.start()
    try:
        yield
    finally:
        stopping.set()
        scheduler.shutdown()
        runtime.stop_workers()
        _await_jobs()
        _start_thread("resign", leadership.release).join(1)  # the database may be frozen


class _DaemonThreads(BaseExecutor):
    """APScheduler's own thread pool would let a hanging call keep the process from ending."""

    def _do_submit_job(self, job: Any, run_times: list[datetime]) -> None:
        def run() -> None:
            self._run_job_success(job.id, run_job(job, "default", run_times, self._logger.name))

        _start_thread(f"job {job.name}", run)


def _start_thread(name: str, work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(name=name, target=work, daemon=True)
    thread.start()
    return thread


def _await_jobs() -> None:
    deadline = time.monotonic() + GRACE_SECONDS
    for thread in threading.enumerate():
        if thread.name.startswith("job ") and thread.is_alive():  # a job can start more
            thread.join(deadline - time.monotonic())
