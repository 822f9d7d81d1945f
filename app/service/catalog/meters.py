"""Meters: declaring, finding and deleting them."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from app.core.errors import BadInput, NotFound, Unavailable
from app.service.catalog.schemas import MeterSettings
from app.store import bulk, meters
from app.store.engine.database import Connection, Database
from app.store.meters import StoredMeter

# One attempt finds the meters and one follows making them. More are for a deletion in between.
LOCK_ATTEMPTS = 5


@contextmanager
def locked(database: Database, names: Sequence[str]) -> Iterator[tuple[Connection, np.ndarray]]:
    """A transaction that alone may write these meters. Those that do not exist are made."""
    for _ in range(LOCK_ATTEMPTS):
        with database.write() as connection:
            found = bulk.lock_meters(connection, names)
            if len(found) == len(names):
                yield connection, found
                return
        # In a transaction of its own: making meters while holding others could deadlock.
        with database.write() as connection:
            meters.create_missing(connection, set(names) - set(found["name"]))
    raise Unavailable("These meters are being deleted as fast as they are made. Try again.")


def get(database: Database, name: str) -> StoredMeter:
    if found := every(database, [name]):
        return found[0]
    raise NotFound(f"There is no meter {name!r}. GET /v1/meters lists those that there are.")


def every(database: Database, among: Collection[str] | None = None) -> list[StoredMeter]:
    with database.read() as connection:
        return sorted(meters.named(connection, among), key=lambda meter: meter.name)


def in_zones(database: Database, zones: Collection[str] | None = None) -> set[str]:
    with database.read() as connection:
        return meters.in_zones(connection, zones)


def timezones(database: Database, names: list[str]) -> dict[str, str]:
    stated = {meter.name: meter.settings.get("timezone") for meter in every(database, names)}
    return {name: timezone for name, timezone in stated.items() if timezone}


def put(database: Database, name: str, settings: MeterSettings) -> tuple[StoredMeter, bool]:
    """Declare the meter, which keeps a time zone that it has. Return it, and whether it is new."""
    with locked(database, [name]) as (connection, _):
        [meter] = meters.named(connection, [name])
        timezone = settings.timezone or meter.settings.get("timezone")
        fresh = settings.model_dump(mode="json") | {"timezone": timezone}
        _save(connection, meter, settings=fresh, declared=True)
        return meters.named(connection, [name])[0], not meter.settings


def declare(
    database: Database, names: list[str], settings: MeterSettings, *, dry_run: bool
) -> None:
    """Describe an import's meters. A dry run only checks that they could be so described."""
    if dry_run:
        for meter in every(database, names):
            _check_agrees(meter, settings)
        return
    fresh = settings.model_dump(mode="json")
    with locked(database, names) as (connection, _):
        for meter in meters.named(connection, names):
            _check_agrees(meter, settings)
            _save(connection, meter, settings=meter.settings or fresh, declared=True)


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
    _save(connection, meter, settings=settings | {"timezone": settings["timezone"] or timezone})


def _save(connection: Connection, meter: StoredMeter, **values: Any) -> None:
    """Only a real change is stored, since each one retrains the meter's zones."""
    if meter._replace(**values) != meter:
        meters.revise(connection, meter.id, **values)
