"""Readings by meter and period. `bulk` writes them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa

from app.core.time import Instant, Period
from app.formats.batch import Verdict
from app.store.bulk import READING, among
from app.store.engine.database import Connection
from app.store.tables import meters, readings, replaced_readings, undo_log


class Reading(NamedTuple):
    time: Instant
    value: float | None
    quality: str | None
    usable: bool
    replaced: Instant | None = None


def is_good(verdict: Any, ua: Any) -> Any:
    """Whether a reading's quality lets it be used. It takes arrays and SQL expressions alike.

    `ua` says that the meter's quality codes are those of OPC UA.
    """
    return (verdict == Verdict.GOOD.value) | ((verdict == Verdict.GOOD_IF_UA.value) & ua)


def _usable(table: sa.Table) -> sa.ColumnElement:
    ua = sa.bindparam("ua", type_=sa.Boolean)
    return is_good(table.c.verdict, ua) & table.c.value.is_not(None)


def _within(table: sa.Table, meter_id: object, period: tuple) -> sa.ColumnElement:
    start, end = period
    return (table.c.meter_id == meter_id) & (table.c.time >= start) & (table.c.time < end)


SAMPLE = np.dtype([("time", "<i8"), ("value", "<f8")])
_SAMPLES = (
    sa.select(readings.c.time, sa.case((_usable(readings), readings.c.value)))
    .where(_within(readings, sa.bindparam("meter"), (sa.bindparam("start"), sa.bindparam("end"))))
    .limit(sa.bindparam("limit"))
)
_FIRST = _SAMPLES.order_by(readings.c.time)
_LAST_USABLE = _SAMPLES.where(_usable(readings)).order_by(readings.c.time.desc())


def samples(
    connection: Connection, meter_id: int, period: Period, limit: int, *, ua: bool, last: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Times and values (NaN if unusable), oldest first: the first, or the `last` usable."""
    start, end = period
    values = {"meter": meter_id, "start": start, "end": end, "limit": limit, "ua": ua}
    with connection.execute(_LAST_USABLE if last else _FIRST, values) as result:
        # The driver's own rows: wrapping each would double the time.
        rows = np.array(result.cursor.fetchall(), SAMPLE)[:: -1 if last else 1]
    return rows["time"].copy(), rows["value"].copy()


def page(
    connection: Connection, meter_id: int, period: Period, limit: int, *, ua: bool, replaced: bool
) -> tuple[list[Reading], Instant | None]:
    """Up to `limit` instants' readings, and where the next page starts."""
    table = replaced_readings if replaced else readings
    following = _after(connection, table, meter_id, period, limit)
    query = sa.select(table.c.time, table.c.value, table.c.quality, _usable(table))
    query = query.where(_within(table, meter_id, (period[0], following or period[1])))
    query = query.order_by(table.c.time)
    if replaced:
        query = query.add_columns(table.c.replaced).order_by(table.c.replaced)
    return [Reading(*row) for row in connection.execute(query, {"ua": ua})], following


def oldest(connection: Connection, meter_id: int, period: Period, limit: int) -> np.ndarray:
    """Up to `limit` of the period's readings, as `bulk.READING`."""
    query = readings.select().where(_within(readings, meter_id, period)).order_by(readings.c.time)
    return np.array([tuple(row) for row in connection.execute(query.limit(limit))], READING)


def last_time(connection: Connection, meter: str, end: Instant) -> Instant:
    """That of the named meter's last reading before `end`, or 0."""
    meter_id = sa.select(meters.c.id).where(meters.c.name == meter).scalar_subquery()
    query = sa.select(readings.c.time).where(_within(readings, meter_id, (0, end)))
    return connection.scalar(query.order_by(readings.c.time.desc()).limit(1)) or 0


def periods(connection: Connection, meter_ids: Sequence[int]) -> dict[int, tuple[Instant, Instant]]:
    """The times of the first and the last reading, for each meter that has any."""
    query = sa.select(
        meters.c.id, _own(sa.func.min, readings.c.time), _own(sa.func.max, readings.c.time)
    )
    rows = connection.execute(query.where(among(connection, meters.c.id, meter_ids)))
    return {id: (first, last) for id, first, last in rows if first is not None}


def watermarks(connection: Connection, meter_ids: Sequence[int]) -> dict[int, Instant]:
    """For each meter, the latest time that holds a reading or that an undo may touch."""
    query = sa.select(
        meters.c.id, _own(sa.func.max, readings.c.time), _own(sa.func.max, undo_log.c.last)
    )
    rows = connection.execute(query.where(among(connection, meters.c.id, meter_ids)))
    return {id: max(stored or 0, logged or 0) for id, stored, logged in rows}


def _own(aggregate: Any, column: sa.Column) -> sa.ScalarSelect:
    """A figure of each meter's rows. As a subquery it is one step into an index."""
    own = column.table.c.meter_id == meters.c.id
    return sa.select(aggregate(column)).where(own).scalar_subquery()


def delete(connection: Connection, meter_id: int, period: Period, limit: int) -> int:
    """Remove up to `limit` of the period's readings, and say how many went."""
    stop = _after(connection, readings, meter_id, period, limit) or period[1]
    doomed = _within(readings, meter_id, (period[0], stop))
    return connection.execute(readings.delete().where(doomed)).rowcount


def forget_replaced(connection: Connection, meter_id: int, period: Period) -> None:
    doomed = _within(replaced_readings, meter_id, period)
    connection.execute(replaced_readings.delete().where(doomed))


def _after(
    connection: Connection, table: sa.Table, meter_id: int, period: Period, count: int
) -> Instant | None:
    """The instant that follows the period's first `count`."""
    times = sa.select(table.c.time).distinct().where(_within(table, meter_id, period))
    return connection.scalar(times.order_by("time").offset(count).limit(1))
