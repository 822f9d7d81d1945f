"""A zone's forecast from a given start."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from app import clock
from app.core.time import HOUR, Instant, slot_of
from app.forecasting.forecast import CONTEXT, LONGEST_SILENCE, Forecast, forecast, too_old
from app.forecasting.total import total
from app.metering.zone import demand
from app.service.catalog.zones import Zone
from app.service.forecasting import models
from app.service.ingestion import zone_data
from app.store.engine.database import Database

STALE_AFTER = 26 * HOUR


@dataclass(frozen=True)
class Issued:
    zone: Zone
    model: int
    issued: Instant
    start: Instant
    newest_reading: Instant
    forecast: Forecast

    @property
    def stale(self) -> bool:
        return self.start - self.newest_reading > STALE_AFTER


def issue(database: Database, zone: Zone, start: Instant | Literal["latest"]) -> Issued:
    with database.read() as connection:
        origin = zone_data.latest(connection, zone) if start == "latest" else slot_of(start)
        newest = zone_data.newest(connection, zone, origin)
        if origin - newest > LONGEST_SILENCE:
            raise too_old()
        data = zone_data.load(connection, zone, newest - CONTEXT, origin)
    model_id, model = models.for_start(database, zone, origin)
    return Issued(zone, model_id, clock.now(), origin, newest, forecast(model, data, origin))


def summed(database: Database, parts: Sequence[Issued]) -> np.ndarray:
    """The p10, flow and p90 of several zones together. The parts have one start."""
    start, recent = parts[0].start, []
    for part in parts:
        with database.read() as connection:
            data = zone_data.load(connection, part.zone, start - CONTEXT, start)
        recent.append(demand(data, start - CONTEXT, start).used)
    return total(np.array([part.forecast.series for part in parts]), np.array(recent))
