"""Zones' daily figures, in blocks of days, and what they were worked out from."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

import sqlalchemy as sa

from app.core.time import Instant
from app.store.engine.database import Connection, upsert
from app.store.records import all_of
from app.store.tables import daily_figures, figure_sources, zones

_FEW = 500  # zones. For more, it is quicker to read those of all


class Source(NamedTuple):
    zone_id: int
    settings_hash: str
    bookmarks: dict[str, list[int]]  # of the zone's meters, by name
    cutoff: Instant  # the midnight that began the day on which they were worked out
    until: Instant  # where they end: at the cutoff, or earlier with the readings. 0 without any


def sources(connection: Connection, zone_ids: Collection[int]) -> dict[int, Source]:
    query = figure_sources.select().where(_among(figure_sources, zone_ids))
    return {source.zone_id: source for source in all_of(Source, connection.execute(query))}


def blocks(
    connection: Connection, zone_ids: Collection[int], first_day: int, end_day: int
) -> defaultdict[int, dict[int, bytes]]:
    """Those that begin in that time, by zone and first day."""
    query = daily_figures.select().where(
        _among(daily_figures, zone_ids), daily_figures.c.first_day.between(first_day, end_day - 1)
    )
    found: defaultdict[int, dict[int, bytes]] = defaultdict(dict)
    for zone_id, day, numbers in connection.execute(query):
        found[zone_id][day] = numbers
    return found


def replace(
    connection: Connection,
    source: Source,
    first_day: int,
    fresh: Mapping[int, bytes],
    old: Source | None = None,
) -> None:
    """Put these in the place of the zone's blocks from `first_day` on, unless the zone is gone.

    Blocks that continue those of `old` are not joined to ones that were made under other settings.
    """
    lock = sa.select(zones.c.id).filter_by(id=source.zone_id).with_for_update(key_share=True)
    if connection.scalar(lock) is None:
        return
    if old and sources(connection, [old.zone_id])[old.zone_id].settings_hash != old.settings_hash:
        return
    values = source._asdict()
    insert = upsert(connection, figure_sources).values(values)
    connection.execute(insert.on_conflict_do_update(index_elements=["zone_id"], set_=values))
    outdated = daily_figures.c.zone_id == source.zone_id, daily_figures.c.first_day >= first_day
    connection.execute(daily_figures.delete().where(*outdated))
    if rows := [{"first_day": day, "numbers": numbers} for day, numbers in fresh.items()]:
        connection.execute(daily_figures.insert().values(zone_id=source.zone_id), rows)


def _among(table: sa.Table, zone_ids: Collection[int]) -> sa.ColumnElement:
    return table.c.zone_id.in_(zone_ids) if len(zone_ids) <= _FEW else sa.true()
