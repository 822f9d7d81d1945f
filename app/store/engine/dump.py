"""A whole database as a stream of plain values, and back. Either database takes the other's.

First comes a header, then chunks of tables, and last how far each table's ids have counted.
"""

from collections.abc import Generator, Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from app.core.errors import BadInput
from app.store import bulk, tables
from app.store.engine.database import Connection, Database
from app.store.engine.locks import one_at_a_time
from app.store.engine.migrate import check_known, maintained, schema_version, upgrade

Chunk = dict[str, Any]
ROWS, LARGE_ROWS = 10_000, 50  # in a chunk: a model or a forecast is one large row
CACHES = ("cached_readings",)  # the service fills them again
# A database or a backup may have an earlier schema.
FORMER_TABLES = ("watches", "yardsticks", "series_turns")


def dump(database: Database) -> Generator[Chunk]:
    """The database at one moment, in the schema that it has: a backup never upgrades it."""
    nothing = BadInput(f"{database} holds no Diurnal database. Check DIURNAL_DATABASE_URL.")
    if database.file and not database.file.exists():
        raise nothing
    with maintained(database) as untimed, untimed.snapshot() as connection:
        if not (version := schema_version(connection)):
            raise nothing
        check_known(version, f"The database {database}")
        yield {"schema": version}
        found = _tables(connection)
        for table in found.sorted_tables:
            for rows in () if table.name in CACHES else _rows(connection, table):
                yield {"table": table.name, "columns": table.c.keys(), "rows": rows}
        yield {"last_ids": {table.name: _last_id(connection, table) for table in _counted(found)}}


def load(database: Database, chunks: Iterator[Chunk]) -> None:
    """Fill an empty database and upgrade it, in one transaction."""
    version = next(chunks)["schema"]
    check_known(version, "The backup")
    with maintained(database) as untimed, untimed.write() as connection:
        one_at_a_time(connection)
        _clear(connection, database)
        upgrade(connection, version)
        found = _tables(connection)
        for chunk in chunks:
            if "table" in chunk:
                _insert(connection, found.tables[chunk["table"]], chunk)
        for table in _counted(found):
            _count_from(connection, table, chunk["last_ids"][table.name])
        upgrade(connection)


def _tables(connection: Connection) -> sa.MetaData:
    found = sa.MetaData()
    found.reflect(
        connection, only=lambda name, _: name in {*tables.metadata.tables, *FORMER_TABLES}
    )
    return found


def _rows(connection: Connection, table: sa.Table) -> Iterator[Sequence]:
    columns = [sa.cast(c, sa.Text) if isinstance(c.type, sa.JSON) else c for c in table.c]
    large = any(isinstance(column.type, sa.JSON | sa.LargeBinary) for column in table.c)
    query = sa.select(*columns).order_by(*table.primary_key)
    return bulk.stream(connection, str(query.compile(connection)), LARGE_ROWS if large else ROWS)


def _insert(connection: Connection, table: sa.Table, chunk: Chunk) -> None:
    sent = dict(zip(chunk["columns"], zip(*chunk["rows"], strict=True), strict=True))
    columns = [
        [None if cell is None else bytes.fromhex(cell) for cell in sent[column.name]]
        if isinstance(column.type, sa.LargeBinary)
        else sent[column.name]
        for column in table.c
    ]
    bulk.insert(connection, table.name, list(zip(*columns, strict=True)))


def _clear(connection: Connection, database: Database) -> None:
    """Drop the tables that a first start made, provided that nothing is in them."""

    def check_empty() -> None:
        for table in found.sorted_tables:
            if connection.scalar(sa.select(sa.exists().select_from(table))):
                raise BadInput(
                    f"The database {database} holds data (in {table.name}), and is never "
                    "overwritten. Point DIURNAL_DATABASE_URL at a new, empty one."
                )

    check_known(schema_version(connection), f"The database {database}")
    found = _tables(connection)
    check_empty()
    if found.tables and not database.file:
        connection.exec_driver_sql(f"LOCK TABLE {', '.join(found.tables)}")
        check_empty()  # a running service may have written since
    found.drop_all(connection)
    connection.exec_driver_sql("DROP TABLE IF EXISTS alembic_version")


def _counted(found: sa.MetaData) -> list[sa.Table]:
    return [t for t in found.sorted_tables if "id" in t.c and t.autoincrement_column is t.c.id]


def _last_id(connection: Connection, table: sa.Table) -> int:
    """Not just the highest that is left: a deleted row's id must never mean another."""
    if connection.dialect.name == "sqlite":
        counter = "SELECT seq FROM sqlite_sequence WHERE name = :name"
    else:
        counter = "SELECT pg_sequence_last_value(pg_get_serial_sequence(:name, 'id'))"
    counted = connection.scalar(sa.text(counter), {"name": table.name})
    return counted or connection.scalar(sa.func.max(table.c.id)) or 0


def _count_from(connection: Connection, table: sa.Table, last: int) -> None:
    if connection.dialect.name == "sqlite":
        statements = [
            "DELETE FROM sqlite_sequence WHERE name = :name",
            "INSERT INTO sqlite_sequence VALUES (:name, :last)",
        ]
    else:
        statements = ["SELECT setval(pg_get_serial_sequence(:name, 'id'), :last)"]
    for statement in statements if last else ():
        connection.execute(sa.text(statement), {"name": table.name, "last": last})
