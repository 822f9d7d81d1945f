"""Zones: describing, finding and deleting them, and the periods left out of their learning."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import orjson

from app.core.errors import BadInput, NotFound
from app.core.names import normal_name
from app.core.time import ALWAYS, Instant, Period
from app.service.catalog import meters
from app.service.catalog.schemas import MeterSettings, ZoneSettings
from app.store import jobs
from app.store.catalog import exclusions, zones
from app.store.catalog import meters as stored_meters
from app.store.catalog.exclusions import Cause, Exclusion
from app.store.catalog.meters import StoredMeter
from app.store.catalog.zones import ZoneState
from app.store.engine.database import Connection, Database
from app.store.ingestion import weather

# The settings that have no bearing on a model.
NOT_LEARNED_FROM = {
    *("unit", "sensitivity", "groups"),
    *("connections", "mains_km", "night_use", "hour_day_factor", "water_cost"),
}


@dataclass(frozen=True)
class ZoneMeter:
    id: int
    name: str
    settings: MeterSettings
    coefficient: float
    period: Period  # when it is in service
    stored: StoredMeter  # its revision and changes


@dataclass(frozen=True)
class Zone:
    id: int
    name: str
    settings: ZoneSettings
    meters: tuple[ZoneMeter, ...]
    state: ZoneState  # its version, and what the scheduled jobs last did

    @property
    def settings_hash(self) -> str:
        """A digest of the settings that a model is only good for."""
        zone = self.settings.model_dump(mode="json", exclude=NOT_LEARNED_FROM)
        its_meters = [meter.settings.model_dump(mode="json") for meter in self.meters]
        described = orjson.dumps([zone, its_meters], option=orjson.OPT_SORT_KEYS)
        return hashlib.sha256(described).hexdigest()

    @property
    def corrections(self) -> int:
        """It grows whenever a meter's readings change, other than by arriving in order."""
        return sum(meter.stored.changes[-1][0] for meter in self.meters if meter.stored.changes)


class Setup(NamedTuple):
    """The wanted settings of some zones, and of some of their meters, by name."""

    zones: Mapping[str, ZoneSettings]
    meters: Mapping[str, MeterSettings] = {}


def missing(name: str) -> NotFound:
    return NotFound(f"There is no zone {name!r}. PUT /v1/zones/{{zone}} makes one.")


def find(connection: Connection, name: str) -> Zone:
    if found := find_each(connection, [name]):
        return found[0]
    raise missing(name)


def find_each(connection: Connection, names: Collection[str]) -> list[Zone]:
    """Those that exist."""
    found = []
    for state, stored in zones.each_named(connection, names):
        settings = ZoneSettings.stored(state.settings)
        found.append(Zone(state.id, state.name, settings, _zone_meters(settings, stored), state))
    return found


def _zone_meters(settings: ZoneSettings, stored: list[StoredMeter]) -> tuple[ZoneMeter, ...]:
    terms = settings.terms()
    return tuple(
        ZoneMeter(
            meter.id,
            meter.name,
            MeterSettings(**meter.settings),
            terms[meter.name].coefficient,
            terms[meter.name].period(settings.timezone),
            meter,
        )
        for meter in stored
    )


def get(database: Database, name: str) -> Zone:
    with database.read() as connection:
        return find(connection, name)


def every(database: Database) -> list[ZoneState]:
    with database.read() as connection:
        return zones.every(connection)


def in_group(database: Database, group: str) -> list[str]:
    """The names of its zones. A group exists as long as a zone names it."""
    group = normal_name(group)
    with database.read() as connection:
        names = zones.in_group(connection, group)
    if not names:
        raise NotFound(f"No zone is in the group {group!r}. Name it in a zone's `groups`.")
    return names


def put(database: Database, name: str, settings: ZoneSettings) -> tuple[ZoneState, bool]:
    """Create or replace the zone. Return it as this call left it, and whether it is new."""
    return apply(database, Setup({name: settings}))[name]


def apply(database: Database, setup: Setup) -> dict[str, tuple[ZoneState, bool]]:
    """As `put`, for several zones and their meters: all are stored, or none."""
    wanted = {name: settings.of_zone(name) for name, settings in setup.zones.items()}
    names = sorted({meter for settings in wanted.values() for meter in settings.terms()})
    with meters.locked(database, names) as (connection, _):
        # By name, so that two calls cannot each hold a zone that the other waits for.
        new = {name: _save(connection, name, wanted[name]) for name in sorted(wanted)}
        for meter in stored_meters.named(connection, setup.meters):
            settings = setup.meters[meter.name].model_dump(mode="json")
            settings["timezone"] = settings["timezone"] or meter.settings["timezone"]
            if settings != meter.settings:
                stored_meters.revise(connection, meter.id, settings=settings, declared=True)
        saved = (zones.named(connection, name) for name in wanted)
        return {state.name: (state, new[state.name]) for state, _ in filter(None, saved)}


def _save(connection: Connection, name: str, settings: ZoneSettings) -> bool:
    """Store what differs, and say whether the zone is new."""
    terms = settings.terms()
    its_meters = stored_meters.named(connection, terms)
    for meter in its_meters:
        meters.adopt(connection, meter, name, settings.unit, settings.timezone)
    found = zones.named(connection, name)
    old = ZoneSettings.stored(found[0].settings) if found else None
    changed = {difference.field for difference in settings.differences_from(old)}
    if changed:
        periods = {meter.id: terms[meter.name].period(settings.timezone) for meter in its_meters}
        history = bool(changed - NOT_LEARNED_FROM)
        zones.save(connection, name, settings.model_dump(mode="json"), periods, history=history)
    if found and changed & {"latitude", "longitude"}:
        weather.delete(connection, found[0].id, ALWAYS, fetched=True)
        zones.note(connection, found[0].id, weather_due=0, weather_problem=None)
    return not found


def delete(database: Database, name: str) -> None:
    with database.write() as connection:
        zones.delete(connection, find(connection, name).id)
        jobs.forget(connection, name)


def revise(connection: Connection, zone: Zone, *, history: bool = False, **values: object) -> None:
    """Begin a change to what the zone holds. The zone cannot be deleted until the commit."""
    if not zones.revise(connection, zone.id, history=history, **values):
        raise missing(zone.name)


def exclusions_of(database: Database, zone: Zone) -> list[Exclusion]:
    with database.read() as connection:
        return exclusions.of_zone(connection, zone.id)


def exclude(
    database: Database, zone: Zone, start: Instant, end: Instant, reason: str, cause: Cause | None
) -> Exclusion:
    if end <= start:
        raise BadInput("The period's end must be after its start.")
    with database.write() as connection:
        revise(connection, zone, history=True)
        return exclusions.add(connection, zone.id, start, end, reason, cause)


def delete_exclusion(database: Database, zone: Zone, exclusion_id: int) -> None:
    with database.write() as connection:
        revise(connection, zone, history=True)
        if not exclusions.delete(connection, zone.id, exclusion_id):
            raise NotFound(f"Zone {zone.name!r} has no exclusion {exclusion_id}.")
