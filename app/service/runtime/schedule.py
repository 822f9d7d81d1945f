"""Scheduled work. Each job finds what is due in the database, so there is no queue to lose."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

import structlog
from apscheduler.schedulers.background import BackgroundScheduler

from app.core.errors import DiurnalError
from app.service.alerting.live_round import detect_due
from app.service.forecasting.training import train_due
from app.service.ingestion.open_meteo import fetch_due
from app.service.ingestion.retention import forget_old
from app.service.notifications.delivery import deliver_due
from app.service.runtime import metrics
from app.service.runtime.resources import Runtime
from app.store.engine.locks import Leadership

Job = Callable[[Runtime, Callable[[], bool]], None]

# Each job, and the seconds between its looks.
JOBS: dict[str, tuple[Job, int]] = {
    "training": (train_due, 3),
    "watch": (detect_due, 2),
    "delivery": (deliver_due, 1),
    "weather": (fetch_due, 10),
    "retention": (forget_old, 3600),
}
GRACE_SECONDS = 5  # at a stop, for a call that is under way

log = structlog.get_logger()


@contextmanager
def scheduled(runtime: Runtime) -> Iterator[None]:
    """Every process runs a scheduler, and only the one that leads does anything."""
    rounds = _Rounds(runtime)
    scheduler = BackgroundScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
    for name, (job, seconds) in (JOBS | {"leadership": (rounds.announce, 2)}).items():
        metrics.JOB_FAILURES.labels(name)  # at zero, so that Prometheus sees the first rise
        first = datetime.now(UTC)
        scheduler.add_job(
            rounds.begin, "interval", (name, job), seconds=seconds, next_run_time=first
        )
    scheduler.start()
    try:
        yield
    finally:
        scheduler.shutdown()
        rounds.stop()


class _Rounds:
    """Each round has a thread that can be left behind, so that no hanging call holds up a stop."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._leadership = runtime, Leadership(runtime.database)
        self._threads: dict[str, threading.Thread] = {}
        self._problems: dict[str, str] = {}
        self._stopping = self._announced = False

    def begin(self, name: str, job: Job) -> None:
        if name not in self._threads or not self._threads[name].is_alive():
            self._threads[name] = _started(f"job {name}", self._run, name, job)

    def announce(self, *_: object) -> None:
        """As a job, it keeps the lead while every other job is busy."""
        if not self._announced:
            log.info("leading")
        self._announced = True

    def stop(self) -> None:
        self._stopping, deadline = True, time.monotonic() + GRACE_SECONDS
        self._runtime.stop_workers()
        for thread in threading.enumerate():
            if thread.name.startswith("job ") and thread.is_alive():  # a job can start more
                thread.join(deadline - time.monotonic())
        _started("resign", self._leadership.release).join(1)

    def _leading(self) -> bool:
        held = not self._stopping and self._leadership.held()
        self._announced &= held
        return held

    def _run(self, name: str, job: Job) -> None:
        try:
            if self._leading():
                job(self._runtime, self._leading)
            self._problems.pop(name, None)
        except Exception as error:
            if self._stopping:
                return
            metrics.JOB_FAILURES.labels(name).inc()
            if self._problems.get(name) != str(error):  # once, not every few seconds
                expected = isinstance(error, DiurnalError)
                log.error("job failed", job=name, problem=str(error), exc_info=not expected)
            self._problems[name] = str(error)


def _started(name: str, work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(name=name, target=work, args=arguments, daemon=True)
    thread.start()
    return thread
