"""Stored readings as they were sent: listing, deleting and retention."""

from collections.abc import Callable

import numpy as np

from app import clock
from app.core.errors import NotReady
from app.core.time import ALWAYS, DAY, Instant, Period
from app.service.catalog import meters
from app.service.runtime.resources import Runtime
from app.service.supply import reservoirs
from app.store.catalog import meters as stored_meters
from app.store.catalog.meters import StoredMeter
from app.store.engine.database import Connection, Database
from app.store.forecasting import issued
from app.store.ingestion import cached_readings, imports, readings, undo_log
from app.store.ingestion.readings import Reading

# Deleted in one transaction: few enough that live readings do not wait for long.
AT_A_TIME = 100_000


def page(
    database: Database, meter: StoredMeter, period: Period, limit: int, *, replaced: bool
) -> tuple[list[Reading], Instant | None]:
    """Up to `limit` instants' readings, and where the next page starts."""
    ua = meter.settings.get("quality") == "ua"
    with database.read() as connection:
        return readings.page(connection, meter.id, period, limit, ua=ua, replaced=replaced)


def delete(
    database: Database, meter: StoredMeter, period: Period, key: str
) -> tuple[int, int | None]:
    """Remove a period's readings. Return their count, and the id by which that can be undone."""
    total, import_id = 0, None
    while True:
        with meters.locked_if_there(database, [meter.name]) as (connection, _):
            doomed = readings.oldest(connection, meter.id, period, AT_A_TIME)
            if not len(doomed):
                return total, import_id
            import_id = import_id or imports.add(connection, "deletion", key)
            if not imports.lock(connection, import_id):
                raise NotReady("This deletion was undone before it had ended.")
            undo_log.add(connection, import_id, doomed, np.zeros(len(doomed), bool), clock.now())
            first, last = doomed["time"][[0, -1]].tolist()
            total += readings.delete(connection, meter.id, (first, last + 1), AT_A_TIME)
            stored_meters.revise(connection, meter.id, first)
        period = last + 1, period[1]


def delete_meter(database: Database, meter: StoredMeter, key: str) -> None:
    """Remove a meter that no zone or reservoir uses. Undoing its readings' deletion restores it."""
    with database.read() as connection:
        _refuse_if_used(connection, meter)
    _, import_id = delete(database, meter, ALWAYS, key)
    with meters.locked_if_there(database, [meter.name]) as (connection, locked):
        _refuse_if_used(connection, meter)
        if import_id and imports.lock(connection, import_id):
            stored_meters.hide(connection, meter, import_id)
        elif readings.periods(connection, locked["id"].tolist()):
            raise NotReady(f"Meter {meter.name!r} got readings meanwhile. Try again.")
        elif meter.id in locked["id"]:
            stored_meters.delete(connection, meter.id)


def _refuse_if_used(connection: Connection, meter: StoredMeter) -> None:
    zones = stored_meters.zones_using(connection, meter.id)
    if users := ", ".join([*zones, *reservoirs.using_meter(connection, meter.name)]):
        raise NotReady(f"Meter {meter.name!r} feeds {users}. Take it out of there first.")


def forget_old(runtime: Runtime, leading: Callable[[], bool]) -> None:
    """Forget what is older than the operator wants kept. By default, nothing is."""
    days, database = runtime.settings.retention_days, runtime.database
    if days is None:
        return
    old = (ALWAYS[0], (clock.now() // DAY - days) * DAY)
    for meter in meters.every(database):
        count = AT_A_TIME
        while count == AT_A_TIME and leading():
            with meters.locked_if_there(database, [meter.name]) as (connection, _):
                readings.forget_replaced(connection, meter.id, old)
                # No revision: this is no correction, and need not retrain every zone each day.
                count = readings.delete(connection, meter.id, old, AT_A_TIME)
    with database.write() as connection:
        issued.forget(connection, old[1])
        cached_readings.forget(connection, old[1])
