"""The zones' trained models."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from app.core.time import Instant
from app.store.engine.database import Connection
from app.store.records import all_of, first_of, one_of
from app.store.tables import models, zones


class StoredModel(NamedTuple):
    id: int
    zone_id: int
    created: Instant
    newest_reading: Instant
    settings_hash: str
    accepted: bool
    report: dict[str, Any]
    parameters: Any = None  # the model's JSON, which a listing leaves out


_NEWEST_FIRST = (models.c.created.desc(), models.c.id.desc())


def in_use(
    connection: Connection, zone_id: int, start: Instant, pinned: int | None = None
) -> StoredModel | None:
    """Of the models trained on nothing from `start` on: the pinned, else the newest accepted."""
    before = models.select().where(models.c.zone_id == zone_id, models.c.newest_reading < start)
    if pinned and (found := first_of(StoredModel, connection.execute(before.filter_by(id=pinned)))):
        return found
    newest = before.where(models.c.accepted).order_by(*_NEWEST_FIRST).limit(1)
    return first_of(StoredModel, connection.execute(newest))


def listed(connection: Connection, zone_id: int) -> list[StoredModel]:
    """Newest first, without their parameters."""
    query = sa.select(*(column for column in models.c if column.name != "parameters"))
    query = query.where(models.c.zone_id == zone_id).order_by(*_NEWEST_FIRST)
    return all_of(StoredModel, connection.execute(query))


def awaiting_refit(connection: Connection, zone_id: int) -> list[StoredModel]:
    query = models.select().filter_by(zone_id=zone_id)
    query = query.where(models.c.parameters["refit"].as_string() == "wanted")
    return all_of(StoredModel, connection.execute(query))


def newest_times(connection: Connection) -> dict[int, Instant]:
    """When each zone's newest accepted model was made."""
    # One look into the index for each zone: a GROUP BY would read every model's page.
    its_own = sa.select(models.c.created).where(models.c.zone_id == zones.c.id, models.c.accepted)
    newest = its_own.order_by(models.c.created.desc()).limit(1).scalar_subquery()
    rows = connection.execute(sa.select(zones.c.id, newest))
    return {zone_id: created for zone_id, created in rows if created}


def add(connection: Connection, **values: Any) -> StoredModel:
    return one_of(StoredModel, connection.execute(models.insert().values(values).returning(models)))


def rewrite(connection: Connection, model_id: int, parameters: dict[str, Any]) -> None:
    connection.execute(models.update().where(models.c.id == model_id).values(parameters=parameters))


def backdate(connection: Connection, zone_id: int, *, after: Instant, to: Instant) -> None:
    """Redate the models that a fast clock stamped: they would pass for the newest for ever."""
    ahead = models.update().where(models.c.zone_id == zone_id, models.c.created > after)
    connection.execute(ahead.values(created=to))


def delete(connection: Connection, model_ids: Sequence[int]) -> None:
    connection.execute(models.delete().where(models.c.id.in_(model_ids)))
