"""A zone's night flows."""

from datetime import date

import numpy as np

from app.core.errors import BadInput
from app.core.time import DAY, Instant, slot_of
from app.detection import night_flow
from app.detection.config import DetectionConfig
from app.service.catalog.zones import Zone
from app.service.ingestion import demand
from app.store.engine.database import Database

MOST_NIGHTS = 3 * 366


def night_flows(database: Database, zone: Zone, start: Instant, end: Instant) -> dict[date, float]:
    """In m3/h, for the nights that end in the period and were measured."""
    if end - start > MOST_NIGHTS * DAY:
        raise BadInput("Ask for at most three years at a time.")
    nights = night_flow.nights(start, end, zone.settings.timezone)
    found = demand.between(database, zone, slot_of(start - night_flow.NIGHT), slot_of(end))
    midnights = list(nights.values())
    lows = night_flow.minimum_night_flows(found.start, found.used, midnights, DetectionConfig())
    return {day: float(low) for day, low in zip(nights, lows, strict=True) if not np.isnan(low)}
