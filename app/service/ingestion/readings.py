"""Stored readings as they were sent: listing and deleting them."""

from typing import Any

from app.core.time import Instant
from app.service.catalog import meters
from app.store import meters as stored_meters
from app.store import readings
from app.store.engine.database import Connection, Database

ALWAYS = (-(2**62), 2**62)
# Deleted in one transaction: few enough that live readings do not wait for long.
AT_A_TIME = 100_000


def page(
    database: Database, name: str, start: Instant, end: Instant, limit: int, *, replaced: bool
) -> tuple[list[dict[str, Any]], Instant | None]:
    """Up to `limit` instants' readings, and where the next page starts."""
    with database.read() as connection:
        meter = meters.find(connection, name)
        rows, following = readings.page(connection, meter.id, start, end, limit, replaced=replaced)
    good = readings.good_verdicts(speaks_ua=meter.settings.get("quality") == "ua")
    for row in rows:
        row["usable"] = row.pop("verdict") in good and row["value"] is not None
    return rows, following


def delete(database: Database, name: str, start: Instant, end: Instant) -> int:
    """Remove a period's readings. The values that they once replaced stay on record."""
    meters.get(database, name)
    total = 0
    while True:
        with meters.locked(database, [name]) as (connection, found):
            count = _delete_some(connection, found[name][1], start, end)
        total += count
        if count < AT_A_TIME:
            return total


def delete_meter(database: Database, name: str) -> None:
    """Remove a meter that no zone uses, with all its readings."""
    meters.get(database, name)
    while True:
        with meters.locked(database, [name]) as (connection, _):
            row = meters.find(connection, name)
            meters.check_unused(connection, row)
            if _delete_some(connection, row.id, *ALWAYS) < AT_A_TIME:
                readings.forget_replaced(connection, row.id, *ALWAYS)
                stored_meters.delete(connection, row.id)
                return


def _delete_some(connection: Connection, meter_id: int, start: Instant, end: Instant) -> int:
    count = readings.delete(connection, meter_id, start, end, AT_A_TIME)
    if count:
        stored_meters.revise(connection, meter_id)
    return count
