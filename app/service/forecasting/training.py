"""Training a zone, and deciding which zones are due."""

from collections.abc import Callable
from concurrent.futures import Future, wait

import structlog

from app import clock
from app.core.errors import DiurnalError, NotFound, NotReady, Unavailable
from app.core.time import HOUR, SECOND, Instant, midnight, moment_of, slot_of
from app.forecasting.training import TRAINING_SPAN, train
from app.service.catalog import zones
from app.service.ingestion import zone_data
from app.service.runtime import metrics
from app.service.runtime.resources import Runtime
from app.service.runtime.workers import outcome
from app.store import models
from app.store import zones as stored_zones
from app.store.engine.database import Connection, Database, Row

PAUSE = 10 * SECOND  # after a backfill or a change of settings, in case more follows
RETRY = 30 * SECOND
NIGHTLY = 2 * HOUR  # after the zone's midnight
MODELS_KEPT = 30
MOST_WAITING = 10_000

log = structlog.get_logger()


def train_zone(database: Database, name: str) -> dict:
    """Clean, train and store. It runs in a worker, and holds no lock while it computes."""
    began = clock.now()
    with database.read() as connection:
        zone = zones.find(connection, name)
    attempt = {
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
        old = models.in_use(connection, zone.id, until)
        row = models.add(
            connection,
            zone_id=zone.id,
            created=began,
            newest_reading=max(
                int(series.times[-1]) for series in data.meter_series if len(series.times)
            ),
            settings_hash=zone.settings_hash,
            accepted=trained.sound or not old or old.settings_hash != zone.settings_hash,
            report=trained.report | {"method": zone.settings.method},
            parameters=trained.model.to_json(),
        )
        _prune(connection, zones.find(connection, name))
    return row._asdict()


def _prune(connection: Connection, zone: zones.Zone) -> None:
    listed = models.listed(connection, zone.id)
    needed = {zone.state.pinned_model, next(row.id for row in listed if row.accepted)}
    models.delete(connection, [row.id for row in listed[MODELS_KEPT:] if row.id not in needed])


def start(runtime: Runtime, name: str) -> Future[dict]:
    """Begin a training. The future ends once a failure, if any, shows on the zone."""
    settled: Future[dict] = Future()
    settled.set_running_or_notify_cancel()

    def settle(future: Future[dict]) -> None:
        try:
            settled.set_result(_conclude(runtime.database, name, future))
        except Exception as error:
            settled.set_exception(error)

    task = (train_zone, runtime.database, name)
    runtime.trainers.submit_within(MOST_WAITING, "trainings", *task).add_done_callback(settle)
    return settled


def _conclude(database: Database, name: str, future: Future[dict]) -> dict:
    try:
        model = outcome(future)
    except (NotReady, NotFound):
        raise
    except Exception as error:
        log.exception("training failed", zone=name)
        metrics.JOB_FAILURES.labels("training").inc()
        problem = str(error) if isinstance(error, DiurnalError) else "Training failed: see the log."
        with database.write() as connection:
            failed = {"trained_at": clock.now(), "trained_version": None}
            if found := stored_zones.named(connection, name):  # its settings may be the fault
                stored_zones.note(connection, found[0].id, **failed, training_problem=problem)
        raise
    log.info("trained", zone=name, model=model["id"], accepted=model["accepted"])
    return model


def train_due(runtime: Runtime, leading: Callable[[], bool]) -> None:
    """Train until no zone is due, a few at a time, so that a new zone need not wait for all."""
    while leading() and (names := due(runtime.database, clock.now(), 4 * runtime.trainers.size)):
        done, _ = wait([start(runtime, name) for name in names])
        if any(isinstance(future.exception(), Unavailable) for future in done):
            return


def due(database: Database, now: Instant, most: int) -> list[str]:
    """The zones to train next: first those without a model, then changed ones, then nightly."""
    with database.read() as connection:
        rows, trained = stored_zones.every(connection), models.newest_times(connection)
    waiting = [row for row in rows if _is_due(row, now)]
    waiting.sort(key=lambda row: (row.id in trained, row.history == row.trained_history))
    # A zone whose training broke is tried alone, in case it is what kills the workers.
    return [row.name for row in waiting if not _broke(row)][:most] or [
        row.name for row in waiting[:1]
    ]


def _broke(zone: Row) -> bool:
    return zone.trained_version is None and zone.training_problem is not None


def _is_due(zone: Row, now: Instant) -> bool:
    if _broke(zone):
        return now - zone.trained_at >= RETRY
    if zone.history != zone.trained_history:
        paused = now - max(zone.history_changed, zone.meters_changed) >= PAUSE
        # Changes that never pause must not hold training off for ever.
        return paused or (zone.trained_at > 0 and zone.trained_at < _last_night(zone, now))
    if zone.training_problem and zone.version != zone.trained_version:
        return now - zone.trained_at >= RETRY
    return zone.trained_at < _last_night(zone, now)


def _last_night(zone: Row, now: Instant) -> Instant:
    timezone = zone.settings["timezone"]
    return midnight(moment_of(now - NIGHTLY, timezone).date(), timezone) + NIGHTLY
