from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from app.demand.record import Weather
from app.demand.time import Instant
from app.store.database import Connection, upsert
from app.store.tables import weather

MEASURES = ("temperature", "rain", "humidity", "wind")

_BETWEEN = sa.text(
    "SELECT time, temperature, rain FROM weather "
    "WHERE zone_id = :zone AND time >= :start AND time < :end ORDER BY time"
)


def between(connection: Connection, zone_id: int, start: Instant, end: Instant) -> Weather:
    with connection.execute(_BETWEEN, {"zone": zone_id, "start": start, "end": end}) as result:
        rows = np.array(result.cursor.fetchall(), "i8,f8,f8")
    return Weather(rows["f0"].copy(), rows["f1"].copy(), rows["f2"].copy())


def save(
    connection: Connection, zone_id: int, rows: Sequence[dict[Any, Any]], *, fetched: bool
) -> None:
    """An absent measure leaves the stored one. Fetched weather only fills the gaps in uploaded."""
    insert = upsert(connection, weather).values(zone_id=zone_id, fetched=fetched)
    sent, stored = insert.excluded, weather.c
    outranked = sent.fetched & ~stored.fetched
    merged: dict[str, Any] = {
        name: sa.func.coalesce(sa.case((outranked, stored[name])), sent[name], stored[name])
        for name in MEASURES
    }
    merged["fetched"] = sent.fetched & stored.fetched
    connection.execute(
        insert.on_conflict_do_update(index_elements=["zone_id", "time"], set_=merged), rows
    )


def since(connection: Connection, zone_id: int, start: Instant) -> pd.DataFrame:
    """The measures, by time."""
    names = ["time", *MEASURES]
    query = sa.select(*(weather.c[name] for name in names))
    rows = connection.execute(query.where(weather.c.zone_id == zone_id, weather.c.time >= start))
    table = pd.DataFrame(rows.all(), columns=names).astype({"time": "int64"})
    return table.set_index("time").astype(float)


def forget_fetched(connection: Connection, zone_id: int) -> None:
    connection.execute(weather.delete().where(weather.c.zone_id == zone_id, weather.c.fetched))
