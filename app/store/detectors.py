"""What the alert rules remember of a zone, besides its alerts."""

from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from app.core.time import Instant
from app.store.engine.database import Connection, Row
from app.store.tables import detectors, reference_forecasts

_WATCH = detectors.select().where(detectors.c.zone_id == sa.bindparam("zone"))
_MOVE = detectors.update().where(detectors.c.zone_id == sa.bindparam("zone"))
_YARDSTICKS = sa.select(reference_forecasts.c.day, reference_forecasts.c.numbers).where(
    reference_forecasts.c.zone_id == sa.bindparam("zone")
)


def get(connection: Connection, zone_id: int) -> Row | None:
    return connection.execute(_WATCH, {"zone": zone_id}).first()


def save(connection: Connection, zone_id: int, **values: Any) -> None:
    """The caller holds the zone's lock."""
    if not connection.execute(_MOVE, values | {"zone": zone_id}).rowcount:
        connection.execute(detectors.insert(), values | {"zone_id": zone_id})


def references_of(connection: Connection, zone_id: int) -> dict[Instant, bytes]:
    return dict(connection.execute(_YARDSTICKS, {"zone": zone_id}).all())


def keep_references(
    connection: Connection, zone_id: int, fresh: Mapping[Instant, bytes], kept: list[Instant]
) -> None:
    """Store the fresh ones, and forget all others but those of the days `kept`."""
    outdated = reference_forecasts.c.day.not_in([day for day in kept if day not in fresh])
    connection.execute(
        reference_forecasts.delete().where(reference_forecasts.c.zone_id == zone_id, outdated)
    )
    if fresh:
        rows = [{"zone_id": zone_id, "day": day, "numbers": fresh[day]} for day in fresh]
        connection.execute(reference_forecasts.insert(), rows)
