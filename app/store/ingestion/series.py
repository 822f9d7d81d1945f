"""Which meter each of a gateway's series feeds."""

from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from app.core.time import Instant
from app.store.bulk import among
from app.store.engine.database import Connection, upsert
from app.store.records import all_of
from app.store.tables import series


class StoredSeries(NamedTuple):
    key: str
    meter: str
    source: str
    since: Instant
    own_meter: str


def with_keys(connection: Connection, keys: Sequence[str]) -> list[StoredSeries]:
    return _where(connection, among(connection, series.c.key, keys))


def feeding(connection: Connection, meters: Sequence[str]) -> list[StoredSeries]:
    return _where(connection, among(connection, series.c.meter, meters))


def successors(connection: Connection, since: Instant) -> list[StoredSeries]:
    return _where(connection, series.c.since >= since)


def add(connection: Connection, new: Sequence[StoredSeries]) -> None:
    rows = [one._asdict() for one in sorted(new)]
    connection.execute(upsert(connection, series).on_conflict_do_nothing(), rows)


def separate(connection: Connection, key: str) -> bool:
    """Let a successor feed its own meter. False if it already does."""
    update = series.update().where(series.c.key == key, series.c.since > 0)
    return connection.execute(update.values(meter=series.c.own_meter, since=0)).rowcount > 0


def _where(connection: Connection, condition: sa.ColumnElement) -> list[StoredSeries]:
    return all_of(StoredSeries, connection.execute(series.select().where(condition)))
