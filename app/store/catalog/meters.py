"""Meters, and the zones that they feed."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import sqlalchemy as sa

from app import clock
from app.core.time import Instant
from app.store import bulk
from app.store.engine.database import Connection, upsert
from app.store.records import all_of
from app.store.tables import meters, replaced_readings, zone_meters, zones

_MOST_CHANGES, _KEPT_CHANGES = 12, 8  # a meter's list is cut back only now and then
_HIDDEN = "\t"  # before and after a deletion's id, in front of a name. No other name has it


class StoredMeter(NamedTuple):
    id: int
    name: str
    settings: dict[str, Any]  # empty until it is declared, or a zone uses it
    revision: int
    history_changed: Instant
    watermark: Instant  # no stored reading is later
    declared: bool  # by a user, so that no zone changes its settings
    changes: list[list[int]]  # pairs of a revision and the earliest time that it altered

    @property
    def bookmark(self) -> list[int]:
        """How the meter stands now, for a later `changed_since`. It can be kept as JSON."""
        return [self.id, self.revision, self.watermark]

    def changed_since(self, bookmark: Sequence[int] | None) -> Instant | None:
        """A time before which the readings are as they were at the bookmark. None if all are.

        Readings that came in order count from the bookmark's watermark. New settings, and a
        bookmark that is missing or of another meter, give 0.
        """
        if not bookmark or bookmark[0] != self.id:
            return 0
        _, revision, watermark = bookmark
        times = [time for changed_in, time in self.changes if changed_in > revision]
        if self.watermark > watermark:
            times.append(watermark + 1)
        return min(times, default=None)


def create_missing(connection: Connection, names: Collection[str]) -> None:
    insert = upsert(connection, meters).on_conflict_do_nothing()
    connection.execute(insert, [{"name": name} for name in sorted(names)])


def named(connection: Connection, names: Collection[str] | None = None) -> list[StoredMeter]:
    """Those that exist of the named meters, or all."""
    query = meters.select()
    if names is None:
        query = query.where(~meters.c.name.startswith(_HIDDEN))
    else:
        query = query.where(bulk.among(connection, meters.c.name, names))
    return all_of(StoredMeter, connection.execute(query))


def in_zones(connection: Connection, zone_names: Collection[str] | None) -> set[str]:
    """The meters that feed the named zones, or any zone."""
    query = sa.select(meters.c.name).select_from(zones.join(zone_meters).join(meters))
    if zone_names is not None:
        query = query.where(zones.c.name.in_(zone_names))
    return set(connection.scalars(query))


def zones_using(connection: Connection, meter_id: int) -> list[str]:
    query = sa.select(zones.c.name).join(zone_meters).where(zone_meters.c.meter_id == meter_id)
    return list(connection.scalars(query.order_by(zones.c.id)))


def zones_by_meter(
    connection: Connection, names: Collection[str] | None = None
) -> dict[str, list[str]]:
    """The names of the zones that each meter feeds, oldest zone first."""
    query = sa.select(meters.c.name, zones.c.name).select_from(zones.join(zone_meters).join(meters))
    if names is not None:
        query = query.where(bulk.among(connection, meters.c.name, names))
    found = defaultdict(list)
    for meter, zone in connection.execute(query.order_by(zones.c.id)):
        found[meter].append(zone)
    return dict(found)


def revise(connection: Connection, meter_id: int, since: Instant = 0, **values: Any) -> None:
    """Note that the meter's settings changed, or its readings from `since` on."""
    values |= {"revision": meters.c.revision + 1, "history_changed": clock.now()}
    connection.execute(meters.update().where(meters.c.id == meter_id).values(values))
    note_changes(connection, {meter_id: since})


def set_watermarks(
    connection: Connection, watermarks: Mapping[int, Instant], earliest: Mapping[int, Instant]
) -> None:
    """They may go back, as after an undo. `earliest` notes from when readings were changed."""
    values = {"revision": meters.c.revision + 1, "history_changed": clock.now()}
    update = meters.update().where(meters.c.id == sa.bindparam("meter")).values(values)
    connection.execute(update, [{"meter": id, "watermark": at} for id, at in watermarks.items()])
    # What now comes in order may lie before the watermark of someone's bookmark.
    since = {id: min(earliest.get(id, at + 1), at + 1) for id, at in watermarks.items()}
    note_changes(connection, since)


def note_changes(connection: Connection, earliest: Mapping[int, Instant]) -> None:
    """Note, by meter id, the earliest time that each meter's newest revision altered."""
    if too_long := bulk.append_changes(connection, earliest, _MOST_CHANGES):
        bulk.set_changes(connection, {id: _shortened(its) for id, its in too_long.items()})


def _shortened(changes: list[list[int]]) -> list[list[int]]:
    """A change covers earlier ones that began later. Beyond that, two neighbours become one.

    As in an exponential histogram, they are the two that are closest for their age. So a bookmark
    of a minute ago gets a close answer, and only an old one a rough answer.
    """
    kept: list[list[int]] = []
    for change in changes:
        while kept and kept[-1][1] >= change[1]:
            kept.pop()
        kept.append(change)
    while len(kept) > _KEPT_CHANGES:
        *times, newest = (time for _, time in kept)
        losses = [(later - earlier) / (newest - later) for earlier, later in pairwise(times)]
        at = losses.index(min(losses))
        kept[at : at + 2] = [[kept[at + 1][0], kept[at][1]]]
    return kept


def hide(connection: Connection, meter: StoredMeter, import_id: int) -> None:
    """Free the meter's name, and keep the meter for as long as that deletion can be undone."""
    rename(connection, meter.id, f"{_HIDDEN}{import_id}{_HIDDEN}{meter.name}")


def hidden_by(connection: Connection, import_id: int) -> list[StoredMeter]:
    query = meters.select().where(meters.c.name.startswith(f"{_HIDDEN}{import_id}{_HIDDEN}"))
    return all_of(StoredMeter, connection.execute(query))


def own_name(name: str) -> str:
    """As it was before the meter was hidden."""
    return name.rpartition(_HIDDEN)[2]


def rename(connection: Connection, meter_id: int, name: str) -> None:
    connection.execute(meters.update().where(meters.c.id == meter_id).values(name=name))


def delete(connection: Connection, meter_id: int) -> None:
    connection.execute(replaced_readings.delete().where(replaced_readings.c.meter_id == meter_id))
    connection.execute(meters.delete().where(meters.c.id == meter_id))
