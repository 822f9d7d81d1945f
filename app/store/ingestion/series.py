"""Which of a gateway's series fed each meter, and since when."""

from collections.abc import Mapping, Sequence

import sqlalchemy as sa

from app.formats.batch import Turn
from app.store.bulk import among
from app.store.engine.database import Connection
from app.store.records import all_of
from app.store.tables import series_turns

_REVISION = sa.select(sa.func.max(series_turns.c.revision))


def revision(connection: Connection) -> int:
    """It rises with every change."""
    return connection.scalar(_REVISION) or 0


def lock(connection: Connection) -> None:
    """Keep other writers out until the transaction ends. SQLite has only one."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("LOCK TABLE series_turns IN EXCLUSIVE MODE")


def turns(
    connection: Connection, keys: Sequence[str], sources: Sequence[str], meters: Sequence[str]
) -> list[Turn]:
    """Every turn at those meters, and at the meters of those keys and sources."""
    column = series_turns.c
    wanted = {column.key: keys, column.source: sources, column.meter: meters}
    found = (sa.select(column.meter).where(among(connection, *one)) for one in wanted.items())
    query = sa.select(*column[Turn._fields]).where(column.meter.in_(sa.union(*found)))
    return all_of(Turn, connection.execute(query.order_by(column.meter, column.since)))


def replace(connection: Connection, turns: Mapping[str, list[Turn]], revision: int) -> None:
    """Store all the turns of some meters."""
    connection.execute(series_turns.delete().where(among(connection, series_turns.c.meter, turns)))
    rows = [turn._asdict() for some in turns.values() for turn in some]
    connection.execute(series_turns.insert().values(revision=revision), rows)
