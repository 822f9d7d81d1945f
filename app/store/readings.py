"""Readings by meter and period. `bulk` writes them."""

from typing import Any

import numpy as np
import sqlalchemy as sa

from app.core.time import Instant
from app.formats.batch import Verdict
from app.store.engine.database import Connection
from app.store.tables import readings, replaced_readings

_SAMPLE = np.dtype([("time", "i8"), ("value", "f8")])
_IN_PERIOD = "meter_id = :meter AND time >= :start AND time < :end"
_USABLE = "verdict BETWEEN 1 AND :best"

_SAMPLES = sa.text(
    f"SELECT time, CASE WHEN {_USABLE} THEN value END FROM readings WHERE {_IN_PERIOD} "
    "ORDER BY time LIMIT :limit"
)
_LAST_SAMPLES = sa.text(
    f"SELECT time, value FROM readings WHERE {_IN_PERIOD} AND {_USABLE} AND value IS NOT NULL "
    "ORDER BY time DESC LIMIT :limit"
)


def good_verdicts(*, speaks_ua: bool) -> range:
    return range(Verdict.GOOD, (Verdict.GOOD_IF_UA if speaks_ua else Verdict.GOOD) + 1)


def samples(
    connection: Connection,
    meter_id: int,
    start: Instant,
    end: Instant,
    *,
    limit: int,
    speaks_ua: bool,
    last_usable: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """Times and values (NaN if unusable), oldest first: the first readings, or the last usable."""
    best = good_verdicts(speaks_ua=speaks_ua)[-1]
    values = {"meter": meter_id, "start": start, "end": end, "limit": limit, "best": best}
    with connection.execute(_LAST_SAMPLES if last_usable else _SAMPLES, values) as result:
        # The driver's own rows: wrapping each would double the time.
        rows = np.array(result.cursor.fetchall(), _SAMPLE)[:: -1 if last_usable else 1]
    return rows["time"].copy(), rows["value"].copy()


def page(
    connection: Connection,
    meter_id: int,
    start: Instant,
    end: Instant,
    limit: int,
    *,
    replaced: bool,
) -> tuple[list[dict[str, Any]], Instant | None]:
    table = replaced_readings if replaced else readings
    following = _after(connection, table, meter_id, start, end, limit)
    query = sa.select(*(column for column in table.c if column.name != "meter_id"))
    query = query.where(_within(table, meter_id, start, following or end))
    rows = connection.execute(query.order_by("time", *["replaced"] * replaced))
    names = list(map(str, rows.keys()))
    return [dict(zip(names, row, strict=True)) for row in rows], following


def delete(connection: Connection, meter_id: int, start: Instant, end: Instant, limit: int) -> int:
    """Remove up to `limit` of the period's readings, and say how many went."""
    stop = _after(connection, readings, meter_id, start, end, limit) or end
    return connection.execute(
        readings.delete().where(_within(readings, meter_id, start, stop))
    ).rowcount


def forget_replaced(connection: Connection, meter_id: int, start: Instant, end: Instant) -> None:
    doomed = _within(replaced_readings, meter_id, start, end)
    connection.execute(replaced_readings.delete().where(doomed))


def _within(table: sa.Table, meter_id: int, start: Instant, end: Instant) -> sa.ColumnElement:
    return (table.c.meter_id == meter_id) & (table.c.time >= start) & (table.c.time < end)


def _after(
    connection: Connection, table: sa.Table, meter_id: int, start: Instant, end: Instant, count: int
) -> Instant | None:
    """The instant that follows the period's first `count`."""
    times = sa.select(table.c.time).distinct().where(_within(table, meter_id, start, end))
    return connection.scalar(times.order_by("time").offset(count).limit(1))
