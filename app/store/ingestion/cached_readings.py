"""A copy of each meter's last weeks, in one row. It can always be made again."""

from typing import NamedTuple

import numpy as np
import orjson
import sqlalchemy as sa

from app.core.time import Instant
from app.store import bulk
from app.store.engine.database import Connection, upsert
from app.store.ingestion.readings import SAMPLE
from app.store.tables import cached_readings, meters


class CachedReadings(NamedTuple):
    meter_id: int
    bookmark: list[int]
    start: Instant
    end: Instant
    readings: np.ndarray  # of `SAMPLE`: those that condensing kept
    slots: np.ndarray  # the same, with the flows of the slots that it condensed


def covering(connection: Connection, meter_id: int, time: Instant) -> CachedReadings | None:
    if not (row := bulk.cached_readings_of(connection, meter_id, int(time))):
        return None
    bookmark, start, end, readings, slots = row
    arrays = np.frombuffer(readings, SAMPLE), np.frombuffer(slots, SAMPLE)
    return CachedReadings(meter_id, orjson.loads(bookmark), start, end, *arrays)


def save(connection: Connection, cached: CachedReadings) -> None:
    """Nothing is stored for a meter that has been deleted."""
    meter = sa.select(meters.c.id).filter_by(id=cached.meter_id)
    if connection.scalar(meter.with_for_update(read=True, key_share=True)):
        arrays = {"readings": cached.readings.tobytes(), "slots": cached.slots.tobytes()}
        insert = upsert(connection, cached_readings).values(cached._asdict() | arrays)
        statement = insert.on_conflict_do_update(index_elements=["meter_id"], set_=insert.excluded)
        connection.execute(statement)


def forget(connection: Connection, before: Instant) -> None:
    connection.execute(cached_readings.delete().where(cached_readings.c.start < before))
