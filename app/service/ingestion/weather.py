"""Zones' weather: storing it as it is uploaded or fetched, listing and deleting it."""

from collections.abc import Collection

import pandas as pd

from app import clock
from app.core.time import WEEK, Period, moments_of
from app.service.catalog import zones
from app.service.catalog.zones import Zone
from app.store.catalog import zones as stored_zones
from app.store.engine.database import Connection, Database
from app.store.ingestion import weather

SOURCES = {"uploaded": False, "fetched": True}


def save(
    database: Database, served: Collection[Zone], table: pd.DataFrame, *, fetched: bool
) -> int:
    """Store rows of time and measures for all these zones, or for none.

    Returns how many rows changed a stored one, in the zone where most did.
    """
    rows = table.drop_duplicates("time", keep="last").reindex(columns=["time", *weather.MEASURES])
    if rows.empty:
        return 0
    with database.write() as connection:
        return max(_save(connection, zone, rows, fetched) for zone in _in_lock_order(served))


def _save(connection: Connection, zone: Zone, rows: pd.DataFrame, fetched: bool) -> int:
    zones.revise(connection, zone)
    sent = rows.set_index("time")
    period = int(sent.index.min()), int(sent.index.max()) + 1
    stored = pd.DataFrame(weather.of_source(connection, zone.id, period, fetched=fetched))
    stored = stored.set_index("time")
    news = sent.index[(sent.notna() & (sent != stored.reindex(sent.index))).any(axis=1)]
    if (news < clock.now() - WEEK).any():
        zones.revise(connection, zone, history=True)
    cells = rows.astype(object).where(rows.notna(), None)
    weather.save(connection, zone.id, cells.to_dict("records"), fetched=fetched)
    return int(news.isin(stored.index).sum())


def listed(database: Database, zone: Zone, period: Period) -> pd.DataFrame:
    """The rows of both sources, oldest first, with times on the zone's clock."""
    with database.read() as connection:
        parts = [
            pd.DataFrame(weather.of_source(connection, zone.id, period, fetched=fetched))
            for fetched in SOURCES.values()
        ]
    table = pd.concat(part.assign(source=name) for name, part in zip(SOURCES, parts, strict=True))
    table = table.sort_values("time", kind="stable", ignore_index=True)
    times = moments_of(table["time"].tolist(), zone.settings.timezone)
    return table.assign(time=pd.Series(times, dtype=object))


def delete(database: Database, served: Collection[Zone], period: Period) -> int:
    """Remove these zones' uploaded rows in the period, and say how many went."""
    deleted = 0
    with database.write() as connection:
        for zone in _in_lock_order(served):
            zones.revise(connection, zone)
            if count := weather.delete(connection, zone.id, period, fetched=False):
                # Fetched weather may now be needed for those days.
                stored_zones.revise(connection, zone.id, history=True, weather_due=0)
            deleted += count
    return deleted


def _in_lock_order(served: Collection[Zone]) -> list[Zone]:
    return sorted(served, key=lambda zone: zone.name)
