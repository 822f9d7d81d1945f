"""A zone's detector state, apart from its alerts."""

from typing import NamedTuple

import sqlalchemy as sa

from app.core.time import Instant
from app.store.engine.database import Connection, upsert
from app.store.records import first_of
from app.store.tables import detectors
from app.store.tables import reference_forecasts as forecasts


class StoredDetector(NamedTuple):
    zone_id: int
    settings_hash: str
    live_since: Instant | None
    watermark: Instant
    checksums: list[tuple[Instant, int]]  # each hour, and that of its flow
    deliveries: dict[str, list[list[Instant]]]  # as in `detection.deliveries`


def get(connection: Connection, zone_id: int) -> StoredDetector | None:
    query = detectors.select().where(detectors.c.zone_id == zone_id)
    return first_of(StoredDetector, connection.execute(query))


def save(connection: Connection, detector: StoredDetector) -> None:
    values = detector._asdict()
    insert = upsert(connection, detectors).values(values)
    connection.execute(insert.on_conflict_do_update(index_elements=["zone_id"], set_=values))


def references(connection: Connection, zone_id: int, version: int) -> dict[Instant, bytes]:
    """The zone's reference forecasts by day, leaving out those of any other format."""
    query = sa.select(forecasts.c.day, forecasts.c.numbers)
    return dict(connection.execute(query.filter_by(zone_id=zone_id, version=version)).all())


def keep_references(
    connection: Connection,
    zone_id: int,
    version: int,
    new: dict[Instant, bytes],
    kept: set[Instant],
) -> None:
    """Store the new reference forecasts, and delete all others but those of the days `kept`."""
    outdated = forecasts.c.day.not_in(kept - new.keys())
    connection.execute(forecasts.delete().where(forecasts.c.zone_id == zone_id, outdated))
    if rows := [{"day": day, "numbers": numbers} for day, numbers in new.items()]:
        connection.execute(forecasts.insert().values(zone_id=zone_id, version=version), rows)
