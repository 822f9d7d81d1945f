"""A zone's weather: stored as it is uploaded or fetched."""

import pandas as pd

from app import clock
from app.core.time import WEEK
from app.service.catalog import zones
from app.service.catalog.zones import Zone
from app.store import weather
from app.store.engine.database import Database


def save(database: Database, zone: Zone, table: pd.DataFrame, *, fetched: bool) -> int:
    """Store rows of time and measures, and say how many changed a stored one."""
    rows = table.drop_duplicates("time", keep="last").reindex(columns=["time", *weather.MEASURES])
    if rows.empty:
        return 0
    sent = rows.set_index("time")
    with database.write() as connection:
        zones.revise(connection, zone)
        period = int(sent.index.min()), int(sent.index.max()) + 1
        stored = pd.DataFrame(weather.of_source(connection, zone.id, period, fetched=fetched))
        stored = stored.set_index("time")
        news = sent.index[(sent.notna() & (sent != stored.reindex(sent.index))).any(axis=1)]
        if (news < clock.now() - WEEK).any():
            zones.revise(connection, zone, history=True)
        cells = rows.astype(object).where(rows.notna(), None)
        weather.save(connection, zone.id, cells.to_dict("records"), fetched=fetched)
    return int(news.isin(stored.index).sum())
