"""A zone's measured demand."""

from contextlib import suppress

from app import clock
from app.core.errors import NotReady
from app.core.time import ALWAYS, WEEK, Instant, Period, slot_of
from app.forecasting.forecast import CONTEXT
from app.metering.zone import Demand, demand
from app.metering.zone_data import ZoneData
from app.service.catalog.zones import Zone
from app.service.ingestion import zone_data
from app.store.engine.database import Database


def between(database: Database, zone: Zone, start: Instant, end: Instant) -> Demand:
    """The period's slots, cleaned in the light of the weeks around them."""
    return demand(around(database, zone, start, end), start, end)


def around(database: Database, zone: Zone, start: Instant, end: Instant) -> ZoneData:
    """The readings that it takes to clean the period."""
    with database.read() as connection:
        return zone_data.load_with_past(connection, zone, start - CONTEXT, end + WEEK)


def extent(database: Database, zone: Zone) -> Period | None:
    """The times of the zone's oldest and newest readings, if it has any."""
    with database.read() as connection, suppress(NotReady):
        return zone_data.oldest(connection, zone, ALWAYS[0]), zone_data.newest(connection, zone)
    return None


def latest(database: Database, zone: Zone) -> Instant:
    with database.read() as connection:
        return zone_data.latest(connection, zone)


def latest_or_now(database: Database, zone: Zone) -> Instant:
    try:
        return latest(database, zone)
    except NotReady:
        return slot_of(clock.now())
