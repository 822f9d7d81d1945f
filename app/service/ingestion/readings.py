"""Stored readings as they were sent: listing, deleting and retention."""

from collections.abc import Callable

from app import clock
from app.core.errors import NotReady
from app.core.time import DAY, Instant, Period
from app.service.catalog import meters
from app.service.runtime.resources import Runtime
from app.store import issued, readings
from app.store import meters as stored_meters
from app.store.engine.database import Connection, Database
from app.store.meters import StoredMeter
from app.store.readings import Reading

ALWAYS = (-(2**62), 2**62)
# Deleted in one transaction: few enough that live readings do not wait for long.
AT_A_TIME = 100_000


def page(
    database: Database, meter: StoredMeter, period: Period, limit: int, *, replaced: bool
) -> tuple[list[Reading], Instant | None]:
    """Up to `limit` instants' readings, and where the next page starts."""
    ua = meter.settings.get("quality") == "ua"
    with database.read() as connection:
        return readings.page(connection, meter.id, period, limit, ua=ua, replaced=replaced)


def delete(database: Database, meter: StoredMeter, period: Period) -> int:
    """Remove a period's readings. The values that they once replaced stay on record."""
    total, count = 0, AT_A_TIME
    while count == AT_A_TIME:
        with meters.locked(database, [meter.name]) as (connection, _):
            count = _delete_some(connection, meter.id, period)
        total += count
    return total


def delete_meter(database: Database, meter: StoredMeter) -> None:
    """Remove a meter that no zone uses, with all its readings."""
    while True:
        with meters.locked(database, [meter.name]) as (connection, locked):
            meter_id = locked["id"].item()  # another deletion may have come first
            if zones := ", ".join(stored_meters.zones_using(connection, meter_id)):
                raise NotReady(f"Meter {meter.name!r} feeds {zones}. Take it out of there first.")
            if _delete_some(connection, meter_id, ALWAYS) < AT_A_TIME:
                readings.forget_replaced(connection, meter_id, ALWAYS)
                stored_meters.delete(connection, meter_id)
                return


def forget_old(runtime: Runtime, leading: Callable[[], bool]) -> None:
    """Forget what is older than the operator wants kept. By default, nothing is."""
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


def _delete_some(connection: Connection, meter_id: int, period: Period) -> int:
    count = readings.delete(connection, meter_id, period, AT_A_TIME)
    if count:
        stored_meters.revise(connection, meter_id, max(period[0], 0))
    return count
