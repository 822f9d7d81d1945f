"""Keeping zones' daily figures in step with their readings.

The hourly round does it ahead of time. Whoever reads them checks too, so they are never outdated.
"""

import hashlib
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

import orjson

from app import clock
from app.core.errors import NotFound, NotReady
from app.core.time import ALWAYS, Instant, Period, day_at, last_midnight
from app.leakage import daily
from app.leakage.config import LeakageConfig
from app.leakage.daily import DailyFigures
from app.service.catalog import zones
from app.service.catalog.zones import Zone
from app.service.ingestion import zone_data
from app.store.catalog import exclusions, meters
from app.store.catalog.meters import StoredMeter
from app.store.catalog.zones import ZoneState
from app.store.engine.database import Connection, Database
from app.store.leakage import figures
from app.store.leakage.figures import Source

# The zone's settings that bear on its figures. Its meters' own are in their bookmarks.
SETTINGS = ("timezone", "meters", "country", "subdivision", "days_off", "working_days")

_updating = threading.Lock()  # so that requests which come together share the work


def load(
    database: Database, chosen: Sequence[ZoneState], first_day: int, end_day: int
) -> list[DailyFigures]:
    """Each zone's figures for those days, as they were stored by the last `update`."""
    with database.read() as connection:
        ids = [zone.id for zone in chosen]
        blocks = figures.blocks(connection, ids, daily.block_of(first_day), end_day)
    return [DailyFigures.of_blocks(blocks[zone.id], first_day, end_day) for zone in chosen]


def update(database: Database, chosen: Sequence[ZoneState]) -> int:
    """Bring the zones' figures up to date. Returns the day after the newest, or else today."""
    for name in _outdated(database, chosen):
        with _updating:
            _update_zone(database, name)
    with database.read() as connection:
        sources = figures.sources(connection, [zone.id for zone in chosen])
    ends = (
        day_at(source.until - 1, zone.settings["timezone"]) + 1
        for zone in chosen
        if (source := sources.get(zone.id)) and source.until
    )
    timezone = chosen[0].settings["timezone"] if chosen else "UTC"
    return max(ends, default=day_at(clock.now(), timezone))


def _outdated(database: Database, chosen: Sequence[ZoneState]) -> list[str]:
    with database.read() as connection:
        sources = figures.sources(connection, [zone.id for zone in chosen])
        by_name, hashes = _meters(connection, chosen), _settings_hashes(connection, chosen)
    return [
        zone.name
        for zone in chosen
        if _changed_since(zone, hashes[zone.id], by_name, sources.get(zone.id)) < _cutoff(zone)
    ]


def _update_zone(database: Database, name: str) -> None:
    """It holds no lock in the database while it computes."""
    with suppress(NotFound):
        with database.read() as connection:
            # The bookmarks come first, so that whatever changes meanwhile counts as new.
            by_name = _meters(connection, [zones.find(connection, name).state])
            zone = zones.find(connection, name)
            old = figures.sources(connection, [zone.id]).get(zone.id)
            settings_hash = _settings_hashes(connection, [zone.state])[zone.id]
            since = _changed_since(zone.state, settings_hash, by_name, old)
            cutoff = _cutoff(zone.state)
            if since >= cutoff:
                return
            record = _record(connection, zone, cutoff)
            # Where the record's end has moved, a gap may have gained or lost its far side.
            since = min(since, record[1], old.until if old else 0)
            load_period = partial(zone_data.load_with_past, connection, zone, each_meter=True)
            timezone = zone.settings.timezone
            fresh = dict(daily.daily_blocks(load_period, record, timezone, LeakageConfig(), since))
        bookmarks = {name: meter.bookmark for name, meter in by_name.items()}
        source = Source(zone.id, settings_hash, bookmarks, cutoff, record[1])
        with database.write() as connection:
            figures.replace(connection, source, daily.first_changed_block(since), fresh, old)


def _changed_since(
    zone: ZoneState, settings_hash: str, by_name: Mapping[str, StoredMeter], source: Source | None
) -> Instant:
    """The time of the earliest reading that the stored figures have not taken in."""
    its_meters = [by_name.get(name) for name in zone.settings["meters"]]
    if not source or source.settings_hash != settings_hash or not all(its_meters):
        return 0
    times = []
    for meter in filter(None, its_meters):
        times.append(meter.changed_since(source.bookmarks.get(meter.name)))
        if meter.watermark >= source.cutoff:  # that day was not over yet
            times.append(source.cutoff)
    return min((time for time in times if time is not None), default=ALWAYS[1])


def _record(connection: Connection, zone: Zone, cutoff: Instant) -> Period:
    """From the zone's first reading to its last, or to the cutoff."""
    try:
        start, end = zone_data.oldest(connection, zone, 0), zone_data.latest(connection, zone)
    except NotReady:
        return 0, 0
    return (start, min(end, cutoff)) if start < cutoff else (0, 0)


def _meters(connection: Connection, chosen: Sequence[ZoneState]) -> dict[str, StoredMeter]:
    names = {name for zone in chosen for name in zone.settings["meters"]}
    return {meter.name: meter for meter in meters.named(connection, names)}


def _cutoff(zone: ZoneState) -> Instant:
    """A day has its figures once it is over. So a live zone's are updated daily, and not hourly."""
    return last_midnight(clock.now(), zone.settings["timezone"])


def _settings_hashes(connection: Connection, chosen: Sequence[ZoneState]) -> dict[int, str]:
    """By zone, of all that operators have said of it that bears on its figures."""
    excluded, hashes = exclusions.with_cause(connection, [zone.id for zone in chosen]), {}
    for zone in chosen:
        described = [daily.FORMAT_VERSION, *(zone.settings.get(name) for name in SETTINGS)]
        described += [(one.start, one.end, one.cause) for one in excluded[zone.id]]
        text = orjson.dumps(described, option=orjson.OPT_SORT_KEYS)
        hashes[zone.id] = hashlib.sha256(text).hexdigest()
    return hashes
