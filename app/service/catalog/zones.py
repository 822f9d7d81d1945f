"""Zones: describing, finding and deleting them."""

import hashlib
from dataclasses import dataclass

import orjson

from app.core.errors import NotFound
from app.service.catalog import meters
from app.service.catalog.schemas import MeterSettings, ZoneSettings
from app.store import jobs, weather, zones
from app.store import meters as stored_meters
from app.store.engine.database import Connection, Database, Row


@dataclass(frozen=True)
class ZoneMeter:
    id: int
    name: str
    settings: MeterSettings
    coefficient: float


@dataclass(frozen=True)
class Zone:
    id: int
    name: str
    settings: ZoneSettings
    meters: tuple[ZoneMeter, ...]
    state: Row  # its version, and what the scheduled jobs last did

    @property
    def settings_hash(self) -> str:
        """A digest of the settings that a model is only good for."""
        zone = self.settings.model_dump(mode="json", exclude={"unit", "sensitivity"})
        meter_series = [meter.settings.model_dump(mode="json") for meter in self.meters]
        return hashlib.sha256(
            orjson.dumps([zone, meter_series], option=orjson.OPT_SORT_KEYS)
        ).hexdigest()


def missing(name: str) -> NotFound:
    return NotFound(f"There is no zone {name!r}. PUT /v1/zones/{{zone}} makes one.")


def find(connection: Connection, name: str) -> Zone:
    found = zones.named(connection, name)
    if not found:
        raise missing(name)
    row, meter_rows = found
    settings, shares = ZoneSettings(**row.settings), row.settings["meters"]
    meter_series = tuple(
        ZoneMeter(meter.id, meter.name, MeterSettings(**meter.settings), shares[meter.name])
        for meter in meter_rows
        if meter.name in shares  # they differ only while the zone is being changed
    )
    return (
        Zone(row.id, name, settings, meter_series, row)
        if len(meter_series) == len(shares)
        else find(connection, name)
    )


def get(database: Database, name: str) -> Zone:
    with database.read() as connection:
        return find(connection, name)


def every(database: Database) -> list[Row]:
    with database.read() as connection:
        return list(zones.every(connection))


def put(database: Database, name: str, settings: ZoneSettings) -> tuple[Row, bool]:
    """Create or replace the zone. Return it as this call left it, and whether it is new."""
    fresh = settings.model_dump(mode="json") | {"meters": settings.meters or {name: 1.0}}
    with meters.locked(database, list(fresh["meters"])) as (connection, _):
        rows = stored_meters.named(connection, list(fresh["meters"]))
        for row in rows:
            meters.adopt(connection, row, name, settings.unit, settings.timezone)
        old = zones.named(connection, name)
        if old and old[0].settings == fresh:
            return old[0], False
        zones.save(connection, name, fresh, [row.id for row in rows])
        if old and any(old[0].settings[key] != fresh[key] for key in ("latitude", "longitude")):
            weather.forget_fetched(connection, old[0].id)
            zones.note(connection, old[0].id, weather_due=0, weather_problem=None)
        return find(connection, name).state, not old


def delete(database: Database, name: str) -> None:
    with database.write() as connection:
        zones.delete(connection, find(connection, name).id)
        jobs.forget(connection, name)


def revise(connection: Connection, zone: Zone, *, history: bool = False, **values: object) -> None:
    """Begin a change to what the zone holds. The zone cannot be deleted until the commit."""
    if not zones.revise(connection, zone.id, history=history, **values):
        raise missing(zone.name)
