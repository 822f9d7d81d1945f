"""Training a zone, and deciding which zones are due."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

import structlog

from app import clock
from app.core.errors import DiurnalError, NotFound, NotReady, Unavailable
from app.core.time import HOUR, MINUTE, SECOND, SLOT, Instant, last_midnight, slot_of
from app.forecasting.training import TRAINING_SPAN, train
from app.service.catalog import zones
from app.service.ingestion import meter_series, zone_data
from app.service.runtime import metrics
from app.service.runtime.resources import Runtime
from app.service.runtime.workers import outcome
from app.store.catalog import due as due_zones
from app.store.catalog import zones as stored_zones
from app.store.engine.database import Connection, Database
from app.store.forecasting import models
from app.store.forecasting.models import StoredModel

PAUSE = 10 * SECOND  # after a backfill or a change of settings, in case more follows
RETRY = 30 * SECOND
NIGHTLY = 2 * HOUR  # after the zone's midnight
CLOCK_SKEW = 5 * MINUTE  # between servers. A time further ahead was noted by a wrong clock
MODELS_KEPT = 30
MOST_WAITING = 10_000

log = structlog.get_logger()


def train_zone(database: Database, name: str) -> StoredModel:
    """Clean, train and store. It runs in a worker, and holds no lock while it computes."""
    began = clock.now()
    with database.read() as connection:
        zone = zones.find(connection, name)
        outdated = models.awaiting_refit(connection, zone.id)
    for stored in outdated:
        _refit(database, zone, stored)
    attempt: dict[str, Any] = {
        "trained_at": began,
        "trained_version": zone.state.version,
        "trained_history": zone.state.history,
    }
    try:
        with database.read() as connection:
            # Not past the present slot: a forecast from now must be able to use the model.
            until = min(zone_data.latest(connection, zone), slot_of(began))
            data = zone_data.load(connection, zone, until - TRAINING_SPAN, until)
        trained = train(data, until, method=zone.settings.method)
    except NotReady as problem:
        with database.write() as connection:
            stored_zones.note(connection, zone.id, **attempt, training_problem=str(problem))
        raise

    with database.write() as connection:
        zones.revise(connection, zone, **attempt, training_problem=None)
        models.backdate(connection, zone.id, after=clock.now() + CLOCK_SKEW, to=began - 1)
        old = models.in_use(connection, zone.id, until)
        added = models.add(
            connection,
            zone_id=zone.id,
            created=began,
            newest_reading=max(
                int(series.times[-1]) for series in data.meter_series if len(series.times)
            ),
            settings_hash=zone.settings_hash,
            accepted=trained.passed_validation
            or not old
            or old.settings_hash != zone.settings_hash,
            report=trained.report,
            parameters=trained.model.to_json(),
        )
        _prune(connection, zones.find(connection, name))
    meter_series.update_caches(database, zone.meters, began)  # for the forecasts to come
    return added


def _refit(database: Database, zone: zones.Zone, stored: StoredModel) -> None:
    """Fit a model of another format again, on the same days and under the same id."""
    end = stored.newest_reading + 1
    with database.read() as connection:
        data = zone_data.load(connection, zone, end - TRAINING_SPAN, end)
    try:
        until = slot_of(stored.newest_reading) + SLOT
        parameters = train(data, until, method=stored.report["method"]).model.to_json()
    except NotReady:
        parameters = stored.parameters | {"refit": "failed", "history": zone.state.history}
    with database.write() as connection:
        models.rewrite(connection, stored.id, parameters)


def _prune(connection: Connection, zone: zones.Zone) -> None:
    listed = models.listed(connection, zone.id)
    needed = {zone.state.pinned_model, next(each.id for each in listed if each.accepted)}
    models.delete(connection, [old.id for old in listed[MODELS_KEPT:] if old.id not in needed])


def start(runtime: Runtime, name: str) -> Future[StoredModel]:
    """Begin a training. The future ends once a failure, if any, shows on the zone."""
    settled: Future[StoredModel] = Future()
    settled.set_running_or_notify_cancel()

    def settle(future: Future[StoredModel]) -> None:
        try:
            settled.set_result(_conclude(runtime, name, future))
        except Exception as error:
            settled.set_exception(error)

    task = (train_zone, runtime.database, name)
    runtime.trainers.submit_within(MOST_WAITING, "trainings", *task).add_done_callback(settle)
    return settled


def _conclude(runtime: Runtime, name: str, future: Future[StoredModel]) -> StoredModel:
    try:
        model = outcome(future)
    except (NotReady, NotFound):
        raise
    except Exception as error:
        if runtime.trainers.closed:  # the service is stopping, which is no fault of the zone
            raise
        log.exception("training failed", zone=name)
        metrics.JOB_FAILURES.labels("training").inc()
        problem = str(error) if isinstance(error, DiurnalError) else "Training failed: see the log."
        with runtime.database.write() as connection:
            failed = {"trained_at": clock.now(), "trained_version": None}
            if found := stored_zones.named(connection, name):  # its settings may be the fault
                stored_zones.note(connection, found[0].id, **failed, training_problem=problem)
        raise
    log.info("trained", zone=name, model=model.id, accepted=model.accepted)
    return model


def train_due(runtime: Runtime, leading: Callable[[], bool]) -> None:
    """Train until no zone is due, a few at a time, so that a new zone need not wait for all."""
    while leading() and (names := due(runtime.database, clock.now(), 4 * runtime.trainers.size)):
        done, _ = wait([start(runtime, name) for name in names])
        if any(isinstance(future.exception(), Unavailable) for future in done):
            return


def due(database: Database, now: Instant, most: int) -> list[str]:
    """The zones to train next: first those without a model, then changed ones, then nightly."""

    def last_night(timezone: str) -> Instant:
        return last_midnight(now - NIGHTLY, timezone) + NIGHTLY

    with database.read() as connection:
        return due_zones.for_training(
            connection,
            most,
            last_night=last_night,
            paused_since=now - PAUSE,
            retry_before=now - RETRY,
            ahead_from=now + CLOCK_SKEW,
        )
