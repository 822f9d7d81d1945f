"""Periods that an operator has left out of learning."""

from app.core.errors import BadInput, NotFound
from app.core.time import Instant
from app.service.catalog import zones
from app.service.catalog.zones import Zone
from app.store import exclusions
from app.store.engine.database import Database
from app.store.exclusions import Exclusion


def listed(database: Database, zone: Zone) -> list[Exclusion]:
    with database.read() as connection:
        return exclusions.of_zone(connection, zone.id)


def add(database: Database, zone: Zone, start: Instant, end: Instant, reason: str) -> Exclusion:
    if end <= start:
        raise BadInput("The period's end must be after its start.")
    with database.write() as connection:
        zones.revise(connection, zone, history=True)
        return exclusions.add(connection, zone.id, start, end, reason)


def delete(database: Database, zone: Zone, exclusion_id: int) -> None:
    with database.write() as connection:
        zones.revise(connection, zone, history=True)
        if not exclusions.delete(connection, zone.id, exclusion_id):
            raise NotFound(f"Zone {zone.name!r} has no exclusion {exclusion_id}.")
