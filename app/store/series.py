"""Which meter each of a gateway's series feeds."""

from collections.abc import Mapping, Sequence

import sqlalchemy as sa

from app.store.engine.database import Connection, upsert
from app.store.tables import series

_A_STATEMENT = 10_000  # either database refuses one with many more values


def meters_of(connection: Connection, keys: Sequence[str]) -> dict[str, str]:
    return _matching(connection, series.c.key, keys)


def fed(connection: Connection, meters: Sequence[str]) -> set[str]:
    """Those of the meters that a series feeds."""
    return set(_matching(connection, series.c.meter, meters).values())


def add(connection: Connection, meters_by_key: Mapping[str, str]) -> None:
    rows = [{"key": key, "meter": meter} for key, meter in sorted(meters_by_key.items())]
    connection.execute(upsert(connection, series).on_conflict_do_nothing(), rows)


def _matching(connection: Connection, column: sa.Column, wanted: Sequence[str]) -> dict[str, str]:
    parts = (wanted[at : at + _A_STATEMENT] for at in range(0, len(wanted), _A_STATEMENT))
    queries = (series.select().where(column.in_(part)) for part in parts)
    return {row.key: row.meter for query in queries for row in connection.execute(query)}
