from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from app.core.time import Instant
from app.metering.zone_data import Weather
from app.store.engine.database import Connection, upsert
from app.store.tables import weather

MEASURES = ("temperature", "rain", "humidity", "wind")

_ROW = np.dtype([("time", "i8"), ("temperature", "f8"), ("rain", "f8"), ("fetched", "?")])
_BETWEEN = sa.text(
    "SELECT time, temperature, rain, fetched FROM weather "
    "WHERE zone_id = :zone AND time >= :start AND time < :end ORDER BY time"
)


def between(connection: Connection, zone_id: int, start: Instant, end: Instant) -> Weather:
    with connection.execute(_BETWEEN, {"zone": zone_id, "start": start, "end": end}) as result:
        rows = np.array(result.cursor.fetchall(), _ROW)
    uploaded, fetched = (
        Weather(part["time"], part["temperature"], part["rain"])
        for part in (rows[~rows["fetched"]], rows[rows["fetched"]])
    )
    return uploaded.filled_from(fetched)


def save(
    connection: Connection, zone_id: int, rows: Sequence[dict[Any, Any]], *, fetched: bool
) -> None:
    """An absent measure leaves the stored one."""
    insert = upsert(connection, weather).values(zone_id=zone_id, fetched=fetched)
    merged = {name: sa.func.coalesce(insert.excluded[name], weather.c[name]) for name in MEASURES}
    key = weather.primary_key.columns
    connection.execute(insert.on_conflict_do_update(index_elements=key, set_=merged), rows)


def since(connection: Connection, zone_id: int, start: Instant, *, fetched: bool) -> pd.DataFrame:
    """One source's measures, by time."""
    names = ["time", *MEASURES]
    query = sa.select(*(weather.c[name] for name in names)).where(weather.c.time >= start)
    rows = connection.execute(query.filter_by(zone_id=zone_id, fetched=fetched))
    table = pd.DataFrame(rows.all(), columns=names).astype({"time": "int64"})
    return table.set_index("time").astype(float)


def forget_fetched(connection: Connection, zone_id: int) -> None:
    connection.execute(weather.delete().where(weather.c.zone_id == zone_id, weather.c.fetched))
