"""A zone's forecast from a given start."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from app import clock
from app.demand.forecast import CONTEXT, LONGEST_SILENCE, Forecast, forecast, too_old
from app.demand.time import HOUR, Instant, slot_of
from app.demand.total import total
from app.demand.zone import demand
from app.service import models, records
from app.service.zones import Zone
from app.store.database import Database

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
        origin = records.latest(connection, zone) if start == "latest" else slot_of(start)
        newest = records.newest(connection, zone, origin)
        if origin - newest > LONGEST_SILENCE:
            raise too_old()
        record = records.load(connection, zone, newest - CONTEXT, origin)
    model_id, model = models.for_start(database, zone, origin)
    return Issued(zone, model_id, clock.now(), origin, newest, forecast(model, record, origin))


def summed(database: Database, parts: Sequence[Issued]) -> np.ndarray:
    """The p10, flow and p90 of several zones together. The parts have one start."""
    start, recent = parts[0].start, []
    for part in parts:
        with database.read() as connection:
            record = records.load(connection, part.zone, start - CONTEXT, start)
        recent.append(demand(record, start - CONTEXT, start).used)
    return total(np.array([part.forecast.series for part in parts]), np.array(recent))
