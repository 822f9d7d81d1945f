"""Meters' names are in normal form."""

from itertools import count

import sqlalchemy as sa
from alembic import op

from app.core.names import normal_name

revision = "0010"
down_revision = "0009"

NUMBERS = ("id", "revision", "watermark")
meters = sa.table(
    "meters", *map(sa.column, (*NUMBERS, "name", "declared")), sa.column("settings", sa.JSON)
)
zones = sa.table("zones", sa.column("id"), sa.column("revision"), sa.column("settings", sa.JSON))
zone_meters = sa.table("zone_meters", sa.column("zone_id"), sa.column("meter_id"))

# The twin's reading stands where both have one, and the other is kept as replaced.
MERGE = (
    "INSERT INTO replaced_readings (meter_id, time, value, quality, verdict, replaced) "
    "SELECT :twin, time, value, quality, verdict, time FROM readings WHERE meter_id = :odd "
    "AND time IN (SELECT time FROM readings WHERE meter_id = :twin)",
    "UPDATE readings SET meter_id = :twin WHERE meter_id = :odd "
    "AND time NOT IN (SELECT time FROM readings WHERE meter_id = :twin)",
    "DELETE FROM readings WHERE meter_id = :odd",
    "UPDATE replaced_readings SET meter_id = :twin WHERE meter_id = :odd",
    "UPDATE zone_meters SET meter_id = :twin WHERE meter_id = :odd",
    "DELETE FROM meters WHERE id = :odd",
)


def upgrade() -> None:
    connection = op.get_bind()
    for odd in connection.execute(meters.select().order_by(meters.c.id)).all():
        if (name := normal_name(odd.name)) != odd.name:
            _rename(connection, odd, name)


def _rename(connection: sa.Connection, odd: sa.Row, name: str) -> None:
    """A meter joins the twin that has its normal name, unless that would change a zone's flow."""
    users, twin = _zones_of(connection, odd), _named(connection, name)
    if twin and _may_merge(odd, twin) and not users & _zones_of(connection, twin):
        for statement in MERGE:
            connection.execute(sa.text(statement), {"odd": odd.id, "twin": twin.id})
        model = max(twin, odd, key=lambda meter: (bool(meter.settings), bool(meter.watermark)))
        kept, changes = twin, {"settings": model.settings, "declared": bool(model.declared)}
        changes["watermark"] = max(odd.watermark, twin.watermark)
    else:
        if twin or not name:
            numbered = (f"{name[:190]} ({number})".strip() for number in count(2))
            name = next(other for other in numbered if not _named(connection, other))
        kept, changes = odd, {"name": name}
    changes["revision"] = kept.revision + 1
    connection.execute(meters.update().where(meters.c.id == kept.id).values(changes))
    for zone in connection.execute(zones.select().where(zones.c.id.in_(users))).all():
        terms = zone.settings["meters"]
        terms = {name if meter == odd.name else meter: terms[meter] for meter in terms}
        changes = {"settings": zone.settings | {"meters": terms}, "revision": zone.revision + 1}
        connection.execute(zones.update().where(zones.c.id == zone.id).values(changes))


def _may_merge(*pair: sa.Row) -> bool:
    described = [meter.settings for meter in pair if meter.settings and meter.watermark]
    return len({(settings["unit"], settings["kind"]) for settings in described}) <= 1


def _named(connection: sa.Connection, name: str) -> sa.Row | None:
    return connection.execute(meters.select().where(meters.c.name == name)).first()


def _zones_of(connection: sa.Connection, meter: sa.Row) -> set[int]:
    query = sa.select(zone_meters.c.zone_id).where(zone_meters.c.meter_id == meter.id)
    return set(connection.scalars(query))
