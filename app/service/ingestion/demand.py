"""A zone's measured demand."""

from app import clock
from app.core.errors import NotReady
from app.core.time import WEEK, Instant, slot_of
from app.forecasting.forecast import CONTEXT
from app.metering.zone import Demand, demand
from app.service.catalog.zones import Zone
from app.service.ingestion import zone_data
from app.store.engine.database import Database


def between(database: Database, zone: Zone, start: Instant, end: Instant) -> Demand:
    """The period's slots, cleaned in the light of the weeks around them."""
    with database.read() as connection:
        data = zone_data.load_with_past(connection, zone, start - CONTEXT, end + WEEK)
    return demand(data, start, end)


def latest(database: Database, zone: Zone) -> Instant:
    with database.read() as connection:
        return zone_data.latest(connection, zone)


def latest_or_now(database: Database, zone: Zone) -> Instant:
    try:
        return latest(database, zone)
    except NotReady:
        return slot_of(clock.now())
