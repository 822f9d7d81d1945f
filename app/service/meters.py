"""Meters: declaring, finding and deleting them."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from app.errors import BadInput, NotFound, NotReady
from app.service.descriptions import MeterSettings
from app.store import bulk, meters
from app.store.database import Connection, Database, Row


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


def find(connection: Connection, name: str) -> Row:
    for row in meters.named(connection, [name]):
        return row
    raise NotFound(f"There is no meter {name!r}. GET /v1/meters lists those that there are.")


def get(database: Database, name: str) -> Row:
    with database.read() as connection:
        return find(connection, name)


def every(database: Database) -> list[Row]:
    with database.read() as connection:
        return sorted(meters.named(connection), key=lambda row: row.name)


def in_zones(database: Database, zones: Collection[str]) -> set[str]:
    with database.read() as connection:
        return meters.in_zones(connection, zones)


def timezones(database: Database, names: list[str]) -> dict[str, str]:
    with database.read() as connection:
        rows = meters.named(connection, names)
    return {row.name: row.settings["timezone"] for row in rows if row.settings.get("timezone")}


def put(database: Database, name: str, settings: MeterSettings) -> bool:
    """Declare the meter, and say whether it was undeclared. It keeps a time zone that it has."""
    with locked(database, [name]) as (connection, _):
        row = find(connection, name)
        timezone = settings.timezone or row.settings.get("timezone")
        _save(connection, row, settings.model_dump(mode="json") | {"timezone": timezone})
    return not row.settings


def declare(database: Database, names: Sequence[str], settings: MeterSettings) -> None:
    """Describe an import's meters, unless that would change what their stored readings mean."""
    stated = settings.model_dump(mode="json", include=settings.model_fields_set - {"timezone"})
    with locked(database, names) as (connection, _):
        for row in meters.named(connection, names):
            if row.settings and row.settings | stated != row.settings:
                known = ", ".join(f"{name} {row.settings[name]}" for name in stated)
                raise BadInput(
                    f"Meter {row.name!r} is declared with {known}. Import under another name, "
                    "or correct it first with PUT /v1/meters/{meter}."
                )
            _save(connection, row, row.settings or settings.model_dump(mode="json"))


def adopt(connection: Connection, row: Row, unit: str, timezone: str) -> None:
    """Give a meter what it lacks from the first zone that uses it."""
    settings = row.settings or MeterSettings(unit=unit).model_dump(mode="json")
    _save(connection, row, settings | {"timezone": settings["timezone"] or timezone})


def _save(connection: Connection, row: Row, settings: dict[str, Any]) -> None:
    if settings != row.settings:
        meters.revise(connection, row.id, settings=settings)


def check_unused(connection: Connection, row: Row) -> None:
    if users := [zone.name for zone in meters.zones_using(connection, row.id)]:
        raise NotReady(f"Meter {row.name!r} feeds {', '.join(users)}. Take it out of there first.")
