"""Zones' detector states, apart from their alerts."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from app.core.time import Instant
from app.store.engine.database import Connection, upsert
from app.store.records import all_of
from app.store.tables import detectors
from app.store.tables import reference_forecasts as forecasts


class StoredDetector(NamedTuple):
    zone_id: int
    settings_hash: str
    live_since: Instant | None
    watermark: Instant
    first_hour: Instant
    hourly_checksums: bytes | None
    deliveries: dict[str, list[list[Instant]]]  # as in `detection.deliveries`


def of_zones(connection: Connection, zone_ids: Collection[int]) -> dict[int, StoredDetector]:
    query = detectors.select().where(detectors.c.zone_id.in_(zone_ids))
    return {one.zone_id: one for one in all_of(StoredDetector, connection.execute(query))}


def save(connection: Connection, states: Sequence[StoredDetector]) -> None:
    insert = upsert(connection, detectors)
    statement = insert.on_conflict_do_update(index_elements=["zone_id"], set_=insert.excluded)
    if states:
        connection.execute(statement, [state._asdict() for state in states])


def references(
    connection: Connection, zone_ids: Collection[int], version: int, since: Instant
) -> defaultdict[int, dict[Instant, bytes | None]]:
    """Each zone's reference forecasts of that format, by day. Before `since` they are None."""
    numbers = sa.case((forecasts.c.day >= since, forecasts.c.numbers))
    query = sa.select(forecasts.c.zone_id, forecasts.c.day, numbers).filter_by(version=version)
    found: defaultdict[int, dict[Instant, bytes | None]] = defaultdict(dict)
    for zone_id, day, stored in connection.execute(query.where(forecasts.c.zone_id.in_(zone_ids))):
        found[zone_id][day] = stored
    return found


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
