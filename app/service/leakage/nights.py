"""A zone's night flows, for people and for its alerts."""

from collections.abc import Sequence
from datetime import date
from functools import cache

import numpy as np

from app.core.errors import BadInput
from app.core.time import DAY, Instant, day_at, slot_of
from app.detection import night_flow
from app.detection.night_flow import Nights
from app.detection.night_rise import HISTORY, LoadNights
from app.metering.throughput import flow_in_supply
from app.metering.zone import metered
from app.service.catalog import zones
from app.service.catalog.zones import Zone
from app.service.ingestion import demand
from app.service.leakage import figures
from app.store.engine.database import Database

MOST_NIGHTS = 3 * 366


def night_flows(database: Database, zone: Zone, start: Instant, end: Instant) -> dict[date, float]:
    """In m3/h, for the nights that end in the period and were measured. Today's is among them."""
    if end - start > MOST_NIGHTS * DAY:
        raise BadInput("Ask for at most three years at a time.")
    nights = night_flow.nights(start, end, zone.settings.timezone)
    first, last = slot_of(start - night_flow.NIGHT), slot_of(end)
    flow = flow_in_supply(metered(demand.around(database, zone, first, last), first, last))
    lows = night_flow.minimum_night_flows(first, flow, list(nights.values()))
    return {day: float(low) for day, low in zip(nights, lows, strict=True) if not np.isnan(low)}


def loader(
    database: Database, zone: Zone, neighbours: Sequence[str], start: Instant, end: Instant
) -> LoadNights:
    """What the period's `night_flow` alerts compare with. Each part is loaded at most once."""
    first, last = (day_at(time, zone.settings.timezone) for time in (start, end))

    def load(chosen: list[Zone]) -> list[Nights]:
        states = [one.state for one in chosen]
        figures.update(database, states)
        return [one.nights for one in figures.load(database, states, first - HISTORY, last)]

    def of_neighbours() -> list[Nights]:
        with database.read() as connection:
            found = zones.find_each(connection, neighbours)
        return load(found) if found else []

    return LoadNights(cache(lambda: load([zone])[0]), cache(of_neighbours))
