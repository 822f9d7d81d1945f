"""Which zones a zone is compared with, and loading their flow."""

from collections.abc import Sequence
from functools import cache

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
MOST_CANDIDATES = 20  # of each group
MARGIN = 2 * HOUR  # of readings around a period, which bear on its flow


def of_each(connection: Connection, chosen: Sequence[ZoneState]) -> dict[str, list[ZoneState]]:
    """By zone, others of its groups: those of its smallest group first, and then by name.

    A zone with one of its meters is left out, since the same burst may show in both.
    """
    names = {group for zone in chosen for group in zone.settings.get("groups", ())}
    groups = stored_zones.first_members(connection, names, MOST_CANDIDATES) if names else {}

    def neighbours(zone: ZoneState) -> list[ZoneState]:
        its_groups = (groups[name] for name in zone.settings.get("groups", ()) if name in groups)
        candidates = {
            other.name: other
            for group in sorted(its_groups, key=lambda group: group.size)
            for other in group.first
            if zone.settings["meters"].keys().isdisjoint(other.settings["meters"])
        }
        return list(candidates.values())[:MOST]

    return {zone.name: neighbours(zone) for zone in chosen}


def names_for(connection: Connection, zone: zones.Zone) -> list[str]:
    return [other.name for other in of_each(connection, [zone.state])[zone.name]]


class Flows:
    """Neighbours' measured flows. One that several zones ask for is loaded once."""

    def __init__(self, database: Database) -> None:
        self._database, self._flow = database, cache(self._load)

    def of(self, names: Sequence[str], start: Instant, end: Instant) -> list[MeasuredFlow]:
        """Nothing, if one of them has just been deleted."""
        try:
            return [self._flow(name, start, end) for name in names]
        except NotFound:
            return []

    def _load(self, name: str, start: Instant, end: Instant) -> MeasuredFlow:
        with self._database.read() as connection:
            zone = zones.find(connection, name)
            data = zone_data.load_readings(connection, zone, start - MARGIN, end + MARGIN)
        return MeasuredFlow.of(without_error_codes(data, DetectionConfig()), slot_of(start), end)
