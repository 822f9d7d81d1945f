"""The hourly round: what the overview says of today and tomorrow, and each new day's records.

A zone is also due when its past, its settings or its model change, and while a burst stands.
None of this is urgent, so it takes turns with training and never holds up an alert.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from app import clock
from app.core.errors import NotReady
from app.core.time import WEEK, Instant, last_midnight
from app.service.catalog import zones
from app.service.catalog.zones import Zone
from app.service.forecasting import accuracy, forecasts
from app.service.ingestion import meter_series
from app.service.leakage import figures
from app.service.runtime.resources import Runtime
from app.service.runtime.rounds import Round, attempt_together
from app.store.catalog import due
from app.store.catalog import zones as stored_zones
from app.store.engine.database import Database

FAILED_VALIDATION = "Do not rely on its forecast: the model failed validation. Its report says why."


def update_due(runtime: Runtime, leading: Callable[[], bool]) -> None:
    def find_due() -> list[str]:
        with runtime.database.read() as connection:
            return due.for_forecast(connection, now := clock.now(), partial(last_midnight, now))

    # While Dask is away, the detection processes keep yesterday's figures from passing for today's.
    on_dask = runtime.settings.dask_address
    workers = (runtime.detectors, runtime.trainers) if on_dask else (runtime.trainers, None)
    Round("forecasts", leading, *workers).run(
        find_due, lambda names: partial(_update_batch, runtime.database, names)
    )


def update_zones(database: Database, names: Sequence[str], now: Instant) -> None:
    with database.read() as connection:
        found = zones.find_each(connection, names)
    statuses = {}
    for zone in found:
        meter_series.update_caches(database, zone.meters, now)
        statuses[zone.id] = _volumes(database, zone, now) | {"corrections": zone.corrections}
        _begin_day(database, zone, now)
    figures.update(database, [zone.state for zone in found])
    for zone in found:
        with database.write() as connection:
            done = {"forecast_version": zone.state.hour_version}
            stored_zones.update_status(connection, zone.id, statuses[zone.id], **done)


def _volumes(database: Database, zone: Zone, now: Instant) -> dict[str, Any]:
    """Today's and tomorrow's m3, or why there are none."""
    try:
        issued = forecasts.issue(database, zone, now)
    except NotReady as problem:
        return _no_volumes(str(problem))
    return {
        "today": issued.forecast.volume_today,
        "tomorrow": float(issued.forecast.volume[1]),
        "forecast_start": issued.start,
        "problem": None if issued.passed_validation else FAILED_VALIDATION,
    }


def _no_volumes(problem: str) -> dict[str, Any]:
    return {"today": None, "tomorrow": None, "forecast_start": None, "problem": problem}


def _begin_day(database: Database, zone: Zone, now: Instant) -> None:
    """Once a day, measure the error of the last week's forecasts, and keep midnight's."""
    today = last_midnight(now, zone.settings.timezone)
    if zone.state.issued_for == today:
        return
    error = accuracy.evaluate(database, zone, today - WEEK, today)["error"]
    with database.write() as connection:
        stored_zones.update_status(connection, zone.id, {"error": error})
    accuracy.keep_forecast(database, zone, today)  # last, since it notes that the day has begun


def _update_batch(database: Database, names: Sequence[str]) -> int:
    """It runs in a worker, and counts the failures."""
    task = partial(update_zones, database, now=clock.now())
    failed = attempt_together(task, names, "forecast failed")
    for name in failed:
        _note_failure(database, name)
    return len(failed)


def _note_failure(database: Database, name: str) -> None:
    """It is not tried again within the hour."""
    status = _no_volumes("Forecasting failed for this zone: see the log.")
    with database.write() as connection:
        if found := stored_zones.named(connection, name):
            zone = found[0]
            today = last_midnight(clock.now(), zone.settings["timezone"])
            done = {"forecast_version": zone.hour_version, "issued_for": today}
            stored_zones.update_status(connection, zone.id, status, **done)
