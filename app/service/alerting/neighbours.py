"""Which zones a zone is compared with, and loading their flow."""

from collections import defaultdict
from collections.abc import Sequence

from app.core.errors import NotFound
from app.core.time import HOUR, Instant, slot_of
from app.detection.config import DetectionConfig
from app.detection.measured import MeasuredFlow
from app.detection.meter_faults import without_error_codes
from app.service.catalog import zones
from app.service.ingestion import zone_data
from app.store.catalog import zones as stored_zones
from app.store.catalog.zones import ZoneState
from app.store.engine.database import Connection, Database

MOST = 4  # more add little, and each has to be read in every round
MARGIN = 2 * HOUR  # of readings around a period, which bear on its flow


def of_each(every: Sequence[ZoneState]) -> dict[str, list[ZoneState]]:
    """By zone, others of its groups: those of its smallest group first, and then by name.

    A zone with one of its meters is left out, since the same burst may show in both.
    """
    members = defaultdict(list)
    for zone in every:
        for group in zone.settings.get("groups", ()):
            members[group].append(zone)

    def neighbours(zone: ZoneState) -> list[ZoneState]:
        found: dict[str, ZoneState] = {}
        for group in sorted((members[name] for name in zone.settings.get("groups", ())), key=len):
            for other in group:
                if zone.settings["meters"].keys().isdisjoint(other.settings["meters"]):
                    found[other.name] = other
                if len(found) == MOST:
                    return list(found.values())
        return list(found.values())

    return {zone.name: neighbours(zone) for zone in every}


def names_for(connection: Connection, zone: zones.Zone) -> list[str]:
    if not zone.settings.groups:
        return []
    return [other.name for other in of_each(stored_zones.every(connection)).get(zone.name, [])]


def flows(
    database: Database, names: Sequence[str], start: Instant, end: Instant
) -> list[MeasuredFlow]:
    """Nothing, if one of them has just been deleted."""
    if not names:
        return []
    try:
        with database.read() as connection:
            found = [zones.find(connection, name) for name in names]
            loaded = [
                zone_data.load(connection, zone, start - MARGIN, end + MARGIN) for zone in found
            ]
    except NotFound:
        return []
    checked = (without_error_codes(data, DetectionConfig()) for data in loaded)
    return [MeasuredFlow.of(data, slot_of(start), end) for data in checked]
