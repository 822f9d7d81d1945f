"""Alerts, with what operators have done about them."""

from collections.abc import Collection
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.core.time import Instant, Period
from app.store.engine.database import Connection
from app.store.records import all_of, first_of, one_of
from app.store.tables import alerts, exclusions

# The only reservoirs whose alerts count, beside those of the zones themselves. None: all.
Reservoirs = Collection[str] | None

STANDS = alerts.c.ended.is_(None)
UNSEEN = ~STANDS & (alerts.c.seen == sa.false())
# A union, since with OR a database may scan all the alerts that are long over.
UNSETTLED = alerts.c.id.in_(
    sa.union(*(sa.select(alerts.c.id).where(one).correlate(None) for one in (STANDS, UNSEEN)))
)
_NEWEST_FIRST = alerts.select().order_by(alerts.c.raised.desc(), alerts.c.id.desc())


class StoredAlert(NamedTuple):
    """The fields of `detection.alert.Alert`, and those of its handling."""

    id: int
    zone_id: int
    kind: str
    meter: str | None
    began: Instant
    raised: Instant
    ended: Instant | None
    size: float | None
    volume: float | None
    normal: float | None
    shifted: Instant | None
    accepted: bool
    present_size: float | None
    first_size: float | None
    raised_size: float | None
    baseline: bytes | None
    settled_weeks: int
    settled_volume: float
    announced: bool  # it has been sent, so its ending will be
    news: str | None  # why it is still to be sent: "new", "level_shift" or "growth"
    seen: bool  # it need not stay in the overview once it has ended
    acknowledged: Instant | None
    note: str | None  # the text of the last of `notes`, unless that was cleared
    notes: list[dict[str, Any]]  # each with its "time", the "key"'s name and its "text"
    exclusion_id: int | None  # set when an operator has marked it as a burst
    reservoir: str | None
    due: Instant | None  # when that is expected to fall under its minimum level
    withdrawn: bool
    doubt: str | None


def overlapping(
    connection: Connection,
    zone_ids: Collection[int],
    period: Period,
    most: int,
    kinds: Collection[str] | None = None,
    reservoirs: Reservoirs = None,
) -> list[StoredAlert]:
    """Newest first."""
    during = (alerts.c.began < period[1]) & (STANDS | (alerts.c.ended >= period[0]))
    query = _NEWEST_FIRST.where(alerts.c.zone_id.in_(zone_ids), during, among(reservoirs))
    query = query.where(alerts.c.kind.in_(kinds)) if kinds else query
    return all_of(StoredAlert, connection.execute(query.limit(most)))


def standing(connection: Connection) -> list[StoredAlert]:
    """Of all zones, newest first."""
    return all_of(StoredAlert, connection.execute(_NEWEST_FIRST.where(STANDS)))


def unsettled(
    connection: Connection, zone_ids: Collection[int], most: int, reservoirs: Reservoirs
) -> list[StoredAlert]:
    """Those that stand, and each zone's `most` newest that have ended unseen. Newest first.

    Those of a meter that often falls silent do not crowd out a burst.
    """
    place = sa.func.row_number().over(
        partition_by=(alerts.c.zone_id, STANDS),
        order_by=(alerts.c.meter.is_not(None), alerts.c.raised.desc()),
    )
    chosen = alerts.c.zone_id.in_(zone_ids), UNSETTLED, among(reservoirs)
    ranked = sa.select(alerts.c.id, alerts.c.ended, place.label("place")).where(*chosen).subquery()
    kept = ranked.c.ended.is_(None) | (ranked.c.place <= most)
    newest = alerts.c.id.in_(sa.select(ranked.c.id).where(kept))
    return all_of(StoredAlert, connection.execute(_NEWEST_FIRST.where(newest)))


def acknowledge_unseen(
    connection: Connection, zone_id: int, now: Instant, reservoirs: Reservoirs
) -> int:
    """Returns how many there were."""
    statement = alerts.update().where(alerts.c.zone_id == zone_id, UNSEEN, among(reservoirs))
    return connection.execute(statement.values(seen=True, acknowledged=now)).rowcount


def get(
    connection: Connection, zone_id: int, alert_id: int, reservoirs: Reservoirs = None
) -> StoredAlert | None:
    query = alerts.select().filter_by(zone_id=zone_id, id=alert_id).where(among(reservoirs))
    return first_of(StoredAlert, connection.execute(query))


def add(connection: Connection, zone_id: int, **values: Any) -> StoredAlert:
    insert = alerts.insert().values(zone_id=zone_id, announced=False, news="new", **values)
    return one_of(StoredAlert, connection.execute(insert.returning(alerts)))


def update(connection: Connection, alert_id: int, **values: Any) -> StoredAlert:
    statement = alerts.update().where(alerts.c.id == alert_id).values(values)
    return one_of(StoredAlert, connection.execute(statement.returning(alerts)))


def move_exclusion_end(connection: Connection, exclusion_id: int, end: Instant) -> None:
    connection.execute(exclusions.update().where(exclusions.c.id == exclusion_id).values(end=end))


def among(reservoirs: Reservoirs) -> sa.ColumnElement:
    if reservoirs is None:
        return sa.true()
    return alerts.c.reservoir.is_(None) | alerts.c.reservoir.in_(reservoirs)
