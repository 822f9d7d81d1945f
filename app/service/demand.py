"""A zone's measured demand."""

from app import clock
from app.demand.forecast import CONTEXT
from app.demand.time import WEEK, Instant, slot_of
from app.demand.zone import Demand, demand
from app.errors import NotReady
from app.service import records
from app.service.zones import Zone
from app.store.database import Database


def between(database: Database, zone: Zone, start: Instant, end: Instant) -> Demand:
    """The period's slots, cleaned in the light of the weeks around them."""
    with database.read() as connection:
        record = records.load(connection, zone, start - CONTEXT, end + WEEK)
    return demand(record, start, end)


def latest(database: Database, zone: Zone) -> Instant:
    with database.read() as connection:
        return records.latest(connection, zone)


def latest_or_now(database: Database, zone: Zone) -> Instant:
    try:
        return latest(database, zone)
    except NotReady:
        return slot_of(clock.now())
