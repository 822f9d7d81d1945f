"""Meters: declaring, finding and deleting them."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from app.core.errors import BadInput, NotFound, NotReady
from app.service.catalog.schemas import MeterSettings
from app.store import bulk, meters
from app.store.engine.database import Connection, Database
from app.store.meters import StoredMeter


@contextmanager
def locked(
    database: Database, names: Sequence[str]
) -> Iterator[tuple[Connection, dict[str, tuple[str, int, int]]]]:
    """A transaction that alone may write these meters. Those that do not exist are made."""
    while True:
        with database.write() as connection:
            found = {row[0]: row for row in bulk.lock_meters(connection, names)}
            if len(found) == len(names):
                yield connection, found
                return
        # In a transaction of its own: making meters while holding others could deadlock.
        with database.write() as connection:
            meters.create_missing(connection, set(names) - set(found))


def find(connection: Connection, name: str) -> StoredMeter:
    for meter in meters.named(connection, [name]):
        return meter
    raise NotFound(f"There is no meter {name!r}. GET /v1/meters lists those that there are.")


def get(database: Database, name: str) -> StoredMeter:
    with database.read() as connection:
        return find(connection, name)


def every(database: Database) -> list[StoredMeter]:
    with database.read() as connection:
        return sorted(meters.named(connection), key=lambda meter: meter.name)


def in_zones(database: Database, zones: Collection[str] | None = None) -> set[str]:
    with database.read() as connection:
        return meters.in_zones(connection, zones)


def named(database: Database, names: Collection[str]) -> list[StoredMeter]:
    with database.read() as connection:
        return meters.named(connection, names)


def timezones(database: Database, names: list[str]) -> dict[str, str]:
    found = named(database, names)
    return {
        meter.name: meter.settings["timezone"] for meter in found if meter.settings.get("timezone")
    }


def put(database: Database, name: str, settings: MeterSettings) -> tuple[StoredMeter, bool]:
    """Declare the meter, which keeps a time zone that it has. Return it, and whether it is new."""
    with locked(database, [name]) as (connection, _):
        meter = find(connection, name)
        timezone = settings.timezone or meter.settings.get("timezone")
        fresh = settings.model_dump(mode="json") | {"timezone": timezone}
        _save(connection, meter, fresh, declared=True)
        return find(connection, name), not meter.settings


def declare(database: Database, names: Sequence[str], settings: MeterSettings) -> None:
    """Describe an import's meters."""
    with locked(database, names) as (connection, _):
        for meter in meters.named(connection, names):
            _check_agrees(meter, settings)
            _save(
                connection, meter, meter.settings or settings.model_dump(mode="json"), declared=True
            )


def check_declarable(database: Database, names: Sequence[str], settings: MeterSettings) -> None:
    for meter in named(database, names):
        _check_agrees(meter, settings)


def _check_agrees(meter: StoredMeter, settings: MeterSettings) -> None:
    """An import must not change what a meter's other readings mean."""
    stated = settings.model_dump(mode="json", include=settings.model_fields_set - {"timezone"})
    if meter.settings and meter.settings | stated != meter.settings:
        known = ", ".join(f"{name} {meter.settings[name]}" for name in stated)
        raise BadInput(
            f"Meter {meter.name!r} is declared with {known}. Import under another name, "
            "or correct it first with PUT /v1/meters/{meter}."
        )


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
    fresh = settings | {"timezone": settings["timezone"] or timezone}
    _save(connection, meter, fresh, declared=meter.declared)


def _save(
    connection: Connection, meter: StoredMeter, settings: dict[str, Any], *, declared: bool
) -> None:
    if (settings, declared) != (meter.settings, meter.declared):
        meters.revise(connection, meter.id, settings=settings, declared=declared)


def check_unused(connection: Connection, meter: StoredMeter) -> None:
    if users := meters.zones_using(connection, meter.id):
        raise NotReady(
            f"Meter {meter.name!r} feeds {', '.join(users)}. Take it out of there first."
        )
