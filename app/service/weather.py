"""A zone's weather: stored as it is uploaded or fetched."""

import numpy as np
import pandas as pd

from app import clock
from app.demand.time import WEEK
from app.service import zones
from app.service.zones import Zone
from app.store import weather
from app.store.database import Database


def save(database: Database, zone: Zone, table: pd.DataFrame, *, fetched: bool) -> int:
    """Store rows of time and measures, and say how many were for a time already stored."""
    rows = table.drop_duplicates("time", keep="last").reindex(columns=["time", *weather.MEASURES])
    if rows.empty:
        return 0
    earliest = int(rows["time"].min())
    with database.write() as connection:
        zones.revise(connection, zone, history=earliest < clock.now() - WEEK)
        known = np.isin(rows["time"], weather.times_since(connection, zone.id, earliest))
        cells = rows.astype(object).where(rows.notna(), None)
        weather.save(connection, zone.id, cells.to_dict("records"), fetched=fetched)
    return int(known.sum())
