"""Zones, with what the scheduled jobs last did for each."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import sqlalchemy as sa

from app import clock
from app.core.time import Instant, Period
from app.store.catalog.meters import StoredMeter
from app.store.engine.database import Connection, upsert
from app.store.records import all_of
from app.store.tables import meters, zone_groups, zone_meters, zones


class ZoneState(NamedTuple):
    id: int
    name: str
    settings: dict[str, Any]
    revision: int
    history_changed: Instant
    pinned_model: int | None
    trained_at: Instant
    trained_version: str | None
    trained_history: int
    training_problem: str | None
    detected_at: Instant
    detected_version: str | None
    status: dict[str, Any] | None
    issued_for: Instant
    weather_due: Instant
    weather_failures: int
    weather_problem: str | None
    muted_until: Instant
    forecast_version: str | None
    version: str  # changes whenever anything that a forecast of the zone rests on does
    history: int  # changes whenever the past or the settings do, its own or its meters'
    meters_changed: Instant  # when the past or the settings of one of its meters last did
    watermark: Instant  # of the meter in service that lags most


_VERSION = "zones.history_changed || '.' || zones.revision || '.' || sum(meters.revision)"
# A sum, unlike the latest time, also moves when the writer's clock is behind.
_HISTORY = sa.cast(zones.c.history_changed + sa.func.sum(meters.c.history_changed), sa.BigInteger)
_NOW = sa.bindparam("now", callable_=lambda: clock.now(), type_=sa.BigInteger)
_IN_SERVICE = (zone_meters.c.start <= _NOW) & (zone_meters.c.end > _NOW)
_WATERMARK = sa.func.coalesce(
    sa.func.min(meters.c.watermark).filter(_IN_SERVICE), sa.func.max(meters.c.watermark)
)
_STATES = (
    sa.select(
        zones,
        sa.literal_column(_VERSION, sa.Text).label("version"),
        _HISTORY.label("history"),
        sa.func.max(meters.c.history_changed).label("meters_changed"),
        _WATERMARK.label("watermark"),
    )
    .select_from(zones.join(zone_meters).join(meters))
    .group_by(zones.c.id)
)
_STATE = _STATES.where(zones.c.name == sa.bindparam("zone")).subquery()
_WITH_METERS = (
    sa.select(*_STATE.c[ZoneState._fields], *meters.c[StoredMeter._fields])
    .select_from(_STATE.join(zone_meters).join(meters))
    .order_by(meters.c.name)
)


def named(connection: Connection, name: str) -> tuple[ZoneState, list[StoredMeter]] | None:
    """The zone and its meters. One statement reads both, so they agree even while it changes."""
    rows = connection.execute(_WITH_METERS, {"zone": name}).all()
    if not rows:
        return None
    width = len(ZoneState._fields)
    return ZoneState(*rows[0][:width]), [StoredMeter(*row[width:]) for row in rows]


def every(connection: Connection) -> list[ZoneState]:
    return all_of(ZoneState, connection.execute(_STATES.order_by(zones.c.name)))


def in_group(connection: Connection, group: str) -> list[str]:
    members = sa.select(zones.c.name).join(zone_groups).where(zone_groups.c.name == group)
    return list(connection.scalars(members.order_by(zones.c.name)))


def save(
    connection: Connection,
    name: str,
    settings: dict[str, Any],
    periods: Mapping[int, Period],
    *,
    history: bool,
) -> None:
    """`periods` are the times in service of its meters, by their ids.

    `history` says that the change outdates the zone's model.
    """
    fresh = {"settings": settings} | ({"history_changed": clock.now()} if history else {})
    insert = upsert(connection, zones).values(name=name, **fresh)
    changed = fresh | {"revision": zones.c.revision + 1}
    zone_id = connection.scalar(
        insert.on_conflict_do_update(index_elements=["name"], set_=changed).returning(zones.c.id)
    )
    connection.execute(zone_meters.delete().where(zone_meters.c.zone_id == zone_id))
    links = [
        {"zone_id": zone_id, "meter_id": meter_id, "start": start, "end": end}
        for meter_id, (start, end) in periods.items()
    ]
    connection.execute(zone_meters.insert(), links)
    connection.execute(zone_groups.delete().where(zone_groups.c.zone_id == zone_id))
    if groups := [{"zone_id": zone_id, "name": name} for name in settings["groups"]]:
        connection.execute(zone_groups.insert(), groups)


def note(connection: Connection, zone_id: int, **values: Any) -> bool:
    """Set columns, and hold the zone's lock to the transaction's end. False if the zone is gone."""
    update = zones.update().where(zones.c.id == zone_id).values(values)
    return connection.execute(update).rowcount == 1


def revise(connection: Connection, zone_id: int, *, history: bool = False, **values: Any) -> bool:
    """As `note`, for a change that outdates the zone's forecasts, or with `history` its model."""
    if history:
        values["history_changed"] = clock.now()
    return note(connection, zone_id, revision=zones.c.revision + 1, **values)


def delete(connection: Connection, zone_id: int) -> None:
    connection.execute(zones.delete().where(zones.c.id == zone_id))
