"""Zones, with what the scheduled jobs last did for each."""

from collections.abc import Collection, Mapping
from functools import reduce
from itertools import groupby
from typing import Any, NamedTuple

import sqlalchemy as sa

from app import clock
from app.core.time import HOUR, MINUTE, SLOT, Instant, Period
from app.detection.measured import STAMP_TOLERANCE
from app.store.bulk import among
from app.store.catalog.meters import StoredMeter
from app.store.engine.database import Connection, upsert
from app.store.records import all_of, first_of
from app.store.tables import meters, zone_groups, zone_meters, zones

CLOCK_ERROR = MINUTE  # a gateway whose clock is a little fast must not wait a slot for it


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
    slot_version: str  # as `version`, but of readings in order only the first of a slot counts
    hour_version: str  # the same by the hour. It also changes with each attempt to train
    history: int  # changes whenever the past or the settings do, its own or its meters'
    meters_changed: Instant  # when the past or the settings of one of its meters last did
    watermark: Instant  # of the meter in service that lags most


class LockedZone(NamedTuple):
    id: int
    detected_at: Instant
    muted_until: Instant
    status: dict[str, Any] | None
    forecast_version: str | None


class Group(NamedTuple):
    size: int
    first: list[ZoneState]  # by name


def _dotted(*numbers: sa.ColumnElement) -> sa.ColumnElement:
    texts = (sa.cast(number, sa.Text) for number in numbers)
    return reduce(lambda text, following: text + "." + following, texts)


_VERSION = _dotted(zones.c.history_changed, zones.c.revision, sa.func.sum(meters.c.revision))
# A sum, unlike the latest time, also moves when the writer's clock is behind.
_HISTORY = sa.cast(zones.c.history_changed + sa.func.sum(meters.c.history_changed), sa.BigInteger)
_NOW = sa.bindparam("now", callable_=lambda: clock.now(), type_=sa.BigInteger)
_IN_SERVICE = (zone_meters.c.start <= _NOW) & (zone_meters.c.end > _NOW)
_WATERMARK = sa.func.coalesce(
    sa.func.min(meters.c.watermark).filter(_IN_SERVICE), sa.func.max(meters.c.watermark)
)
# A meter that reports on change may say nothing all day, so the newest meter counts too.
_NEWEST = sa.case(
    (sa.func.max(meters.c.watermark) > _NOW, _NOW), else_=sa.func.max(meters.c.watermark)
)
_AHEAD = sa.case((_NEWEST > _WATERMARK + 2 * SLOT, _NEWEST), else_=0)
_SLOTS = [(time + STAMP_TOLERANCE) // SLOT for time in (_WATERMARK, _AHEAD)]
_SLOT_VERSION = sa.case(
    # A reading from the future hides the others' arrival.
    (_WATERMARK > _NOW + CLOCK_ERROR, _VERSION),
    else_=_dotted(zones.c.revision, _HISTORY, *_SLOTS),
)
_HOURS = [sa.case((_WATERMARK > _NOW, _NOW), else_=_WATERMARK) // HOUR, _NEWEST // HOUR]
_HOUR_VERSION = _dotted(zones.c.revision, _HISTORY, zones.c.trained_at, *_HOURS)
STATES = (
    sa.select(
        zones,
        _VERSION.label("version"),
        _SLOT_VERSION.label("slot_version"),
        _HOUR_VERSION.label("hour_version"),
        _HISTORY.label("history"),
        sa.func.max(meters.c.history_changed).label("meters_changed"),
        _WATERMARK.label("watermark"),
    )
    .select_from(zones.join(zone_meters).join(meters))
    .group_by(zones.c.id)
)
_NAMED = STATES.where(zones.c.name.in_(sa.bindparam("zones", expanding=True))).subquery()
_WITH_METERS = (
    sa.select(*_NAMED.c[ZoneState._fields], *meters.c[StoredMeter._fields])
    .select_from(_NAMED.join(zone_meters).join(meters))
    .order_by(_NAMED.c.name, meters.c.name)
)
_LOCKED = sa.select(*zones.c[LockedZone._fields])


def each_named(
    connection: Connection, names: Collection[str]
) -> list[tuple[ZoneState, list[StoredMeter]]]:
    """The zones and their meters. One statement reads both, so they agree while they change."""
    rows, width = connection.execute(_WITH_METERS, {"zones": list(names)}), len(ZoneState._fields)
    by_zone = (list(its_rows) for _, its_rows in groupby(rows, lambda row: row[0]))
    return [
        (ZoneState(*its_rows[0][:width]), [StoredMeter(*row[width:]) for row in its_rows])
        for its_rows in by_zone
    ]


def named(connection: Connection, name: str) -> tuple[ZoneState, list[StoredMeter]] | None:
    return next(iter(each_named(connection, [name])), None)


def every(connection: Connection) -> list[ZoneState]:
    return all_of(ZoneState, connection.execute(STATES.order_by(zones.c.name)))


def names_of(connection: Connection, zone_ids: Collection[int]) -> dict[int, str]:
    query = sa.select(zones.c.id, zones.c.name).where(among(connection, zones.c.id, zone_ids))
    return dict(connection.execute(query).all())


def in_group(connection: Connection, group: str) -> list[str]:
    members = sa.select(zones.c.name).join(zone_groups).where(zone_groups.c.name == group)
    return list(connection.scalars(members.order_by(zones.c.name)))


def first_members(connection: Connection, groups: Collection[str], most: int) -> dict[str, Group]:
    """Each of those groups that has a zone, with up to `most` of its zones."""
    group = zone_groups.c.name
    size = sa.func.count().over(partition_by=group)
    place = sa.func.row_number().over(partition_by=group, order_by=zones.c.name)
    members = sa.select(group, zones.c.id, size.label("size"), place.label("place"))
    ranked = members.join(zones).where(among(connection, group, groups)).subquery()
    rows = connection.execute(ranked.select().where(ranked.c.place <= most).order_by("place")).all()
    query = STATES.where(among(connection, zones.c.id, {row.id for row in rows}))
    states = {zone.id: zone for zone in all_of(ZoneState, connection.execute(query))}
    found: dict[str, Group] = {}
    for row in rows:
        if row.id in states:
            found.setdefault(row.name, Group(row.size, [])).first.append(states[row.id])
    return found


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


def note_each(connection: Connection, values: Mapping[int, dict[str, Any]]) -> None:
    """By zone id, for the same columns of each."""
    if rows := [{"zone": zone_id, **columns} for zone_id, columns in values.items()]:
        connection.execute(zones.update().where(zones.c.id == sa.bindparam("zone")), rows)


def update_status(
    connection: Connection, zone_id: int, fields: dict[str, Any], **values: Any
) -> None:
    """As `note`, and set those fields of the zone's status."""
    if zone := lock(connection, zone_id):
        note(connection, zone_id, **values, status=(zone.status or {}) | fields)


def lock(connection: Connection, zone_id: int) -> LockedZone | None:
    """Whoever changes a zone's alerts holds this to the transaction's end. None if it is gone."""
    query = _LOCKED.where(zones.c.id == zone_id).with_for_update(key_share=True)
    return first_of(LockedZone, connection.execute(query))


def lock_available(connection: Connection, zone_ids: Collection[int]) -> dict[int, LockedZone]:
    """As `lock`, for those that nobody holds. It never waits, and so cannot deadlock."""
    query = _LOCKED.where(zones.c.id.in_(zone_ids))
    rows = connection.execute(query.with_for_update(key_share=True, skip_locked=True))
    return {zone.id: zone for zone in all_of(LockedZone, rows)}


def revise(connection: Connection, zone_id: int, *, history: bool = False, **values: Any) -> bool:
    """As `note`, for a change that outdates the zone's forecasts, or with `history` its model."""
    if history:
        values["history_changed"] = clock.now()
    return note(connection, zone_id, revision=zones.c.revision + 1, **values)


def delete(connection: Connection, zone_id: int) -> None:
    connection.execute(zones.delete().where(zones.c.id == zone_id))
