from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from app.core.time import Instant
from app.store.engine.database import Connection, Row
from app.store.tables import models, zones

_NEWEST_FIRST = (models.c.created.desc(), models.c.id.desc())
_IN_USE = (
    models.select()
    .where(models.c.zone_id == sa.bindparam("zone"))
    .where(models.c.newest_reading < sa.bindparam("start"))
    .limit(1)
)
_PINNED = _IN_USE.where(models.c.id == sa.bindparam("pinned"))
_ACCEPTED = _IN_USE.where(models.c.accepted).order_by(*_NEWEST_FIRST)


def in_use(
    connection: Connection, zone_id: int, start: Instant, pinned: int | None = None
) -> Row | None:
    """Of the models trained on nothing from `start` on: the pinned, else the newest accepted."""
    values = {"zone": zone_id, "start": start}
    found = connection.execute(_PINNED, values | {"pinned": pinned}).first() if pinned else None
    return found or connection.execute(_ACCEPTED, values).first()


def listed(connection: Connection, zone_id: int) -> Sequence[Row]:
    """Newest first, without their parameters."""
    query = sa.select(*(column for column in models.c if column.name != "parameters"))
    return connection.execute(
        query.where(models.c.zone_id == zone_id).order_by(*_NEWEST_FIRST)
    ).all()


def newest_times(connection: Connection) -> dict[int, Instant]:
    """When each zone's newest accepted model was made."""
    # One look into the index for each zone: a GROUP BY would read every model's page.
    its_own = sa.select(models.c.created).where(models.c.zone_id == zones.c.id, models.c.accepted)
    newest = its_own.order_by(models.c.created.desc()).limit(1).scalar_subquery()
    rows = connection.execute(sa.select(zones.c.id, newest))
    return {zone_id: created for zone_id, created in rows if created}


def add(connection: Connection, **values: Any) -> Row:
    return connection.execute(models.insert().values(values).returning(models)).one()


def rewrite(connection: Connection, model_id: int, parameters: dict[str, Any]) -> None:
    connection.execute(models.update().where(models.c.id == model_id).values(parameters=parameters))


def delete(connection: Connection, model_ids: Sequence[int]) -> None:
    connection.execute(models.delete().where(models.c.id.in_(model_ids)))
