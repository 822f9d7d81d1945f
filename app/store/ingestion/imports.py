"""The files that were loaded and the deletions of readings, while they can be undone."""

from collections import defaultdict
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa

from app import clock
from app.core.time import Instant
from app.store.catalog.meters import own_name
from app.store.engine.database import Connection
from app.store.records import all_of, first_of
from app.store.tables import imports, meters, undo_log

Kind = Literal["file", "deletion"]


class Import(NamedTuple):
    id: int
    kind: Kind
    created: Instant
    key: str | None  # its name; None on the command line
    file: str | None
    declared: dict[str, dict[str, Any]]  # the settings that it gave to meters, by name


class ImportedMeter(NamedTuple):
    meter: str
    readings: int
    replaced: int
    first: Instant
    last: Instant


def add(connection: Connection, kind: Kind, key: str | None, file: str | None = None) -> int:
    insert = imports.insert().values(
        kind=kind, created=clock.now(), key=key, file=file, declared={}
    )
    return connection.execute(insert.returning(imports.c.id)).scalar_one()


def lock(connection: Connection, import_id: int) -> Import | None:
    """The import, which nobody else can then remove or add to until the transaction ends."""
    query = imports.select().where(imports.c.id == import_id).with_for_update()
    return first_of(Import, connection.execute(query))


def note_declared(connection: Connection, import_id: int, declared: dict[str, Any]) -> None:
    connection.execute(imports.update().where(imports.c.id == import_id).values(declared=declared))


def newest(
    connection: Connection, limit: int, meter_id: int | None = None
) -> list[tuple[Import, list[ImportedMeter]]]:
    """Newest first, each with its meters. With `meter_id`, only those of that meter."""
    ids = sa.select(undo_log.c.import_id).distinct().order_by(undo_log.c.import_id.desc())
    if meter_id is not None:
        ids = ids.where(undo_log.c.meter_id == meter_id)
    ids = ids.limit(limit)
    totals = (
        sa.select(
            undo_log.c.import_id,
            meters.c.name,
            sa.func.sum(undo_log.c["count"]),
            sa.func.sum(undo_log.c.replaced),
            sa.func.min(undo_log.c.first),
            sa.func.max(undo_log.c.last),
        )
        .join_from(undo_log, meters)
        .where(undo_log.c.import_id.in_(ids))
        .group_by(undo_log.c.import_id, meters.c.name)
    )
    its_meters = defaultdict(list)
    for import_id, name, *figures in connection.execute(totals):
        its_meters[import_id].append(ImportedMeter(own_name(name), *figures))
    query = imports.select().where(imports.c.id.in_(ids)).order_by(imports.c.id.desc())
    return [(one, sorted(its_meters[one.id])) for one in all_of(Import, connection.execute(query))]


def older_than(connection: Connection, time: Instant) -> list[int]:
    query = sa.select(imports.c.id).where(imports.c.created < time).order_by(imports.c.id)
    return list(connection.scalars(query))


def delete(connection: Connection, import_id: int) -> None:
    connection.execute(imports.delete().where(imports.c.id == import_id))
