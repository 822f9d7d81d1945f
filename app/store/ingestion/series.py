"""Which of a gateway's series fed each meter, and since when."""

from collections.abc import Mapping, Sequence

import sqlalchemy as sa

from app.formats.history import Assignment
from app.store.bulk import among
from app.store.engine.database import Connection
from app.store.records import all_of
from app.store.tables import series_assignments

_REVISION = sa.select(sa.func.max(series_assignments.c.revision))


def revision(connection: Connection) -> int:
    """It rises with every change."""
    return connection.scalar(_REVISION) or 0


def lock(connection: Connection) -> None:
    """Keep other writers out until the transaction ends. SQLite has only one."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("LOCK TABLE series_assignments IN EXCLUSIVE MODE")


def assignments(
    connection: Connection, keys: Sequence[str], sources: Sequence[str], meters: Sequence[str]
) -> list[Assignment]:
    """Every assignment of those meters, and of the meters of those keys and sources."""
    column = series_assignments.c
    wanted = {column.key: keys, column.source: sources, column.meter: meters}
    found = (sa.select(column.meter).where(among(connection, *one)) for one in wanted.items())
    query = sa.select(*column[Assignment._fields]).where(column.meter.in_(sa.union(*found)))
    return all_of(Assignment, connection.execute(query.order_by(column.meter, column.since)))


def replace(
    connection: Connection, by_meter: Mapping[str, list[Assignment]], revision: int
) -> None:
    """Store all the assignments of some meters."""
    of_these = among(connection, series_assignments.c.meter, by_meter)
    connection.execute(series_assignments.delete().where(of_these))
    rows = [one._asdict() for some in by_meter.values() for one in some]
    connection.execute(series_assignments.insert().values(revision=revision), rows)
