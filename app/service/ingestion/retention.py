"""Forgetting what is older than the operator wants kept. By default, nothing is."""

from collections.abc import Callable

from app import clock
from app.core.time import DAY
from app.service.catalog import meters
from app.service.ingestion.readings import ALWAYS, AT_A_TIME
from app.service.runtime.resources import Runtime
from app.store import issued, readings


def forget_old(runtime: Runtime, leading: Callable[[], bool]) -> None:
    days, database = runtime.settings.retention_days, runtime.database
    if days is None:
        return
    old = (ALWAYS[0], (clock.now() // DAY - days) * DAY)
    for meter in meters.every(database):
        count = AT_A_TIME
        while count == AT_A_TIME and leading():
            with meters.locked(database, [meter.name]) as (connection, _):
                readings.forget_replaced(connection, meter.id, old)
                # No revision: this is no correction, and need not retrain every zone each day.
                count = readings.delete(connection, meter.id, old, AT_A_TIME)
    with database.write() as connection:
        issued.forget(connection, old[1])
