"""The forecasts as they were issued each midnight."""

import numpy as np

from app.core.time import SLOT, WEEK, Instant
from app.store.engine.database import Connection, upsert
from app.store.tables import issued_forecasts as issued


def keep(
    connection: Connection, zone_id: int, start: Instant, model: int, series: np.ndarray
) -> None:
    row = {"zone_id": zone_id, "start": start, "model": model}
    insert = upsert(connection, issued).values(**row, series=series.astype("<f4").tobytes())
    connection.execute(insert.on_conflict_do_nothing())


def between(
    connection: Connection, zone_id: int, start: Instant, end: Instant
) -> dict[Instant, np.ndarray]:
    """Each forecast's p10, flow, p90 and, if it was kept, uncorrected flow. Oldest first."""
    query = issued.select().where(
        issued.c.zone_id == zone_id, issued.c.start >= start, issued.c.start < end
    )
    return {
        row.start: np.frombuffer(row.series, "<f4").reshape(-1, WEEK // SLOT).astype(float)
        for row in connection.execute(query.order_by("start"))
    }


def forget(connection: Connection, before: Instant) -> None:
    connection.execute(issued.delete().where(issued.c.start < before))
