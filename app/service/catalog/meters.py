"""Meters: declaring, finding and deleting them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from app.core.errors import BadInput, NotFound, Unavailable
from app.core.time import Instant
from app.core.units import kinds_of
from app.service.catalog.schemas import MeterSettings
from app.store import bulk
from app.store.catalog import meters, zones
from app.store.catalog.meters import StoredMeter
from app.store.engine.database import Connection, Database
from app.store.ingestion import imports, readings

# One attempt finds the meters and one follows making them. More are for a deletion in between.
LOCK_ATTEMPTS = 5


@contextmanager
def locked(database: Database, names: Sequence[str]) -> Iterator[tuple[Connection, np.ndarray]]:
    """A transaction that alone may write these meters. Those that do not exist are made."""
    for _ in range(LOCK_ATTEMPTS):
        with locked_if_there(database, names) as (connection, found):
            if len(found) == len(names):
                yield connection, found
                return
        # In a transaction of its own: making meters while holding others could deadlock.
        with database.write() as connection:
            meters.create_missing(connection, set(names) - set(found["name"]))
    raise Unavailable("These meters are being deleted as fast as they are made. Try again.")


@contextmanager
def locked_if_there(
    database: Database, names: Sequence[str]
) -> Iterator[tuple[Connection, np.ndarray]]:
    """As `locked`, but a meter that has been deleted is left out."""
    with database.write() as connection:
        yield connection, bulk.lock_meters(connection, names)


def get(database: Database, name: str) -> StoredMeter:
    if found := every(database, [name]):
        return found[0]
    raise NotFound(f"There is no meter {name!r}. GET /v1/meters lists those that there are.")


def every(database: Database, among: Collection[str] | None = None) -> list[StoredMeter]:
    with database.read() as connection:
        return sorted(meters.named(connection, among), key=lambda meter: meter.name)


def in_zones(database: Database, names: Collection[str] | None = None) -> set[str]:
    with database.read() as connection:
        return meters.in_zones(connection, names)


def zones_of(database: Database, among: Collection[str] | None = None) -> dict[str, list[str]]:
    """The zones of each meter that feeds any."""
    with database.read() as connection:
        return meters.zones_by_meter(connection, among)


def periods(database: Database, among: list[StoredMeter]) -> dict[int, tuple[Instant, Instant]]:
    """By id, the times of the first and the last reading of each meter that has any."""
    with database.read() as connection:
        return readings.periods(connection, [meter.id for meter in among])


def settings_of(database: Database, names: Collection[str]) -> dict[str, dict[str, Any]]:
    """By name, for those that exist. A meter that nobody has described has none."""
    with database.read() as connection:
        return bulk.meter_settings(connection, list(names))


def timezones(database: Database, names: list[str]) -> dict[str, str]:
    return _setting(database, names, "timezone")


def units(database: Database, names: list[str]) -> dict[str, str]:
    return _setting(database, names, "unit")


def _setting(database: Database, names: list[str], field: str) -> dict[str, str]:
    found = settings_of(database, names).items()
    return {name: settings[field] for name, settings in found if settings.get(field)}


def put(database: Database, name: str, settings: MeterSettings) -> tuple[StoredMeter, bool]:
    """Declare the meter, which keeps a time zone that it has. Return it, and whether it is new."""
    with locked(database, [name]) as (connection, _):
        [meter] = meters.named(connection, [name])
        timezone = settings.timezone or meter.settings.get("timezone")
        fresh = settings.model_dump(mode="json") | {"timezone": timezone}
        _save(connection, meter, settings=fresh, declared=True)
        return meters.named(connection, [name])[0], not meter.settings


def declare(database: Database, declared: Mapping[str, MeterSettings], import_id: int) -> None:
    """Describe an import's meters, and note for its undo which of them it was the first to."""
    if not declared:
        return
    given = {}
    with locked(database, list(declared)) as (connection, _):
        for meter in meters.named(connection, declared):
            check_agrees(meter.name, meter.settings, declared[meter.name])
            if not meter.declared:
                given[meter.name] = meter.settings or declared[meter.name].model_dump(mode="json")
                _save(connection, meter, settings=given[meter.name], declared=True)
        imports.note_declared(connection, import_id, given)


def check_agrees(name: str, stored: dict[str, Any], settings: MeterSettings) -> None:
    """An import must not change what a meter's other readings mean."""
    stated = settings.model_dump(mode="json", include=settings.model_fields_set - {"timezone"})
    if stored and stored | stated != stored:
        known = ", ".join(f"{field} {stored[field]}" for field in stated)
        raise BadInput(
            f"Meter {name!r} is declared with {known}. Import under another name, "
            "or correct it first with PUT /v1/meters/{meter}."
        )


def measuring(unit: str) -> MeterSettings | None:
    """The settings that a unit implies, if it is one of ours. A volume is taken for no total."""
    for kind, spelling in kinds_of(unit).items():
        return MeterSettings.model_validate({"unit": spelling, "kind": kind})
    return None


def take_units(database: Database, stated: Mapping[str, str]) -> None:
    """Give meters that have no unit the one that their sender states, lest a zone give its own."""
    lacking = [name for name, settings in settings_of(database, stated).items() if not settings]
    implied = {name: settings for name in lacking if (settings := measuring(stated[name]))}
    if implied:
        with locked_if_there(database, list(implied)) as (connection, _):
            for meter in meters.named(connection, implied):
                fresh = implied[meter.name].model_dump(mode="json")
                _save(connection, meter, settings=meter.settings or fresh, declared=True)


def release(database: Database, names: Sequence[str], declared: Mapping[str, Any]) -> None:
    """After an undo, take from meters that are left empty what the import gave them.

    `declared` are the settings that it gave. A meter that nobody else has described starts afresh
    from its zone, or goes if it has none.
    """
    with locked_if_there(database, names) as (connection, _):
        users = meters.zones_by_meter(connection, names)
        for meter in meters.named(connection, names):
            if meter.watermark or (meter.declared and meter.settings != declared.get(meter.name)):
                continue
            if meter.name not in users:
                meters.delete(connection, meter.id)
            elif len(users[meter.name]) == 1 and (
                zone := zones.named(connection, *users[meter.name])
            ):
                its = zone[0].settings
                fresh = MeterSettings(unit=its["unit"], timezone=its["timezone"])
                _save(connection, meter, settings=fresh.model_dump(mode="json"), declared=False)


def adopt(connection: Connection, meter: StoredMeter, zone: str, unit: str, timezone: str) -> None:
    """Give a meter what it lacks from the first zone that uses it.

    Until it has a reading, there is none to misread, so it follows that zone's corrections.
    """
    settled = meter.settings and (
        meter.declared
        or meter.watermark
        or any(user != zone for user in meters.zones_using(connection, meter.id))
    )
    settings = meter.settings if settled else MeterSettings(unit=unit).model_dump(mode="json")
    _save(connection, meter, settings=settings | {"timezone": settings["timezone"] or timezone})


def _save(connection: Connection, meter: StoredMeter, **values: Any) -> None:
    """Only a real change is stored, since each one retrains the meter's zones."""
    if meter._replace(**values) != meter:
        meters.revise(connection, meter.id, **values)
