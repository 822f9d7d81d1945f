"""Each zone's weather, as posted and as fetched."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import sqlalchemy as sa

from app.core.time import Instant, Period
from app.metering.zone_data import Weather
from app.store.engine.database import Connection, upsert
from app.store.tables import weather

MEASURES = ("temperature", "rain", "humidity", "wind")

_ROW = np.dtype([("time", "i8"), *((name, "f8") for name in MEASURES)])
_OF_SOURCE = sa.text(
    f"SELECT time, {', '.join(MEASURES)} FROM weather "
    "WHERE zone_id = :zone AND fetched = :fetched AND time >= :start AND time < :end ORDER BY time"
)


def of_source(connection: Connection, zone_id: int, period: Period, *, fetched: bool) -> np.ndarray:
    """Fetched or uploaded weather, as a structured array of `time` and the measures."""
    values = {"zone": zone_id, "fetched": fetched, "start": period[0], "end": period[1]}
    with connection.execute(_OF_SOURCE, values) as result:
        return np.array(result.cursor.fetchall(), _ROW)


def between(connection: Connection, zone_id: int, start: Instant, end: Instant) -> Weather:
    sources = (of_source(connection, zone_id, (start, end), fetched=it) for it in (False, True))
    uploaded, fetched = (Weather(one["time"], one["temperature"], one["rain"]) for one in sources)
    return uploaded.filled_from(fetched)


def save(
    connection: Connection, zone_id: int, rows: Sequence[dict[Any, Any]], *, fetched: bool
) -> None:
    """An absent measure leaves the stored one."""
    insert = upsert(connection, weather).values(zone_id=zone_id, fetched=fetched)
    merged = {name: sa.func.coalesce(insert.excluded[name], weather.c[name]) for name in MEASURES}
    key = weather.primary_key.columns
    connection.execute(insert.on_conflict_do_update(index_elements=key, set_=merged), rows)


def delete(connection: Connection, zone_id: int, period: Period, *, fetched: bool) -> int:
    """Remove that source's rows in the period, and say how many went."""
    source = (weather.c.zone_id == zone_id) & (weather.c.fetched == fetched)
    within = (weather.c.time >= period[0]) & (weather.c.time < period[1])
    return connection.execute(weather.delete().where(source & within)).rowcount
