"""Recording a zone's repairs, and what each saved."""

from datetime import date

from app import clock
from app.core.errors import BadInput, NotFound
from app.core.time import day_at, day_number
from app.leakage.losses import Saving, savings
from app.service.catalog import zones
from app.service.catalog.zones import Zone
from app.service.leakage import figures
from app.service.leakage.losses import CONFIG, facts_of
from app.store.engine.database import Database
from app.store.leakage import repairs
from app.store.leakage.repairs import Repair

MOST_REPAIRS = 2000  # of a zone


def listed(database: Database, zone: Zone) -> list[tuple[Repair, Saving]]:
    """Newest first."""
    with database.read() as connection:
        found = repairs.of_zone(connection, zone.id)
    if not found:
        return []
    days, reach = [repair.day for repair in found], CONFIG.repair_nights
    figures.update(database, [zone.state])
    [around] = figures.load(database, [zone.state], min(days) - reach, max(days) + reach + 1)
    return list(zip(found, savings(around, days, facts_of(zone.settings), CONFIG), strict=True))


def record(database: Database, zone: Zone, when: date, note: str) -> Repair:
    if not 0 <= day_number(when) <= day_at(clock.now(), zone.settings.timezone):
        raise BadInput(f"A repair's date must be from 1970 to today, and {when} is not.")
    with database.write() as connection:
        zones.revise(connection, zone)
        if len(repairs.of_zone(connection, zone.id)) >= MOST_REPAIRS:
            raise BadInput(f"A zone holds at most {MOST_REPAIRS:,} repairs. Delete an old one.")
        return repairs.add(connection, zone.id, day_number(when), note)


def delete(database: Database, zone: Zone, repair_id: int) -> None:
    with database.write() as connection:
        if not repairs.delete(connection, zone.id, repair_id):
            raise NotFound(f"Zone {zone.name!r} has no repair {repair_id}.")
