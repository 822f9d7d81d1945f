"""Loading a meter's readings, from its cache as far as that still holds.

The meter's bookmark tells from when its readings have changed since the cache was made. So a
backfill, an undo or a new unit gives the same series as if there were no cache.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from app.core.time import DAY, HOUR, SLOT, Instant, Period, slot_of
from app.metering.condensing import condensed, continued
from app.metering.zone_data import MeterSeries, SlotFlows
from app.service.catalog.zones import ZoneMeter
from app.store.engine.database import Connection, Database
from app.store.ingestion import cached_readings, readings
from app.store.ingestion.cached_readings import CachedReadings

CHUNK = 100_000  # readings
CACHED = 30 * DAY  # what a day's reference forecast rests on
# How far a cache may fall behind. Readings that are seconds apart pile up faster.
LONGEST_LAG, LONGEST_DENSE_LAG = 12 * HOUR, HOUR // 2


def load(connection: Connection, meter: ZoneMeter, start: Instant, end: Instant) -> MeterSeries:
    """The period's readings, condensed."""

    def chunks_from(since: Instant) -> Iterator[MeterSeries]:
        """Years of readings seconds apart would not fit in memory."""
        while True:
            yield (chunk := read(connection, meter, (since, end), CHUNK))
            if len(chunk.times) < CHUNK:
                return
            since = int(chunk.times[-1]) + 1

    if cached := cached_readings.covering(connection, meter.id, start):
        earlier = _from_cache(meter, cached).between(start, min(end, _valid_until(meter, cached)))
        if series := continued(earlier, chunks_from):
            return series
    # The slot before bears on the first one's flow, as it did in a cache.
    return condensed(chunks_from(slot_of(start) - SLOT)).between(start, end)


def read(
    connection: Connection, meter: ZoneMeter, period: Period, limit: int, *, last: bool = False
) -> MeterSeries:
    """Up to `limit` of the period's readings, uncondensed: the first, or the `last` usable."""
    ua = meter.settings.quality == "ua"
    return _series(meter, *readings.samples(connection, meter.id, period, limit, ua=ua, last=last))


def update_caches(database: Database, meters: Iterable[ZoneMeter], now: Instant) -> None:
    """Cache the weeks up to each meter's newest reading, unless little has come since."""
    for meter in meters:
        end = min(meter.stored.watermark, now) + 1
        with database.read() as connection:
            cached = cached_readings.covering(connection, meter.id, end - CACHED)
            if cached:
                lag = LONGEST_DENSE_LAG if len(cached.slots) else LONGEST_LAG
                if end - _valid_until(meter, cached) < lag:
                    continue
            series = load(connection, meter, end - CACHED, end)
        pairs = (series.times, series.values), series.condensed
        samples = [np.rec.fromarrays(pair, readings.SAMPLE) for pair in pairs]
        fresh = CachedReadings(meter.id, meter.stored.bookmark, end - CACHED, end, *samples)
        with database.write() as connection:
            cached_readings.save(connection, fresh)


def _valid_until(meter: ZoneMeter, cached: CachedReadings) -> Instant:
    changed = meter.stored.changed_since(cached.bookmark)
    return cached.end if changed is None else min(cached.end, changed)


def _from_cache(meter: ZoneMeter, cached: CachedReadings) -> MeterSeries:
    series = _series(meter, cached.readings["time"], cached.readings["value"])
    return replace(series, condensed=SlotFlows(cached.slots["time"], cached.slots["value"]))


def _series(meter: ZoneMeter, times: np.ndarray, values: np.ndarray) -> MeterSeries:
    described = meter.settings.meter(meter.name)
    return MeterSeries(described, times, values, meter.coefficient, meter.period)
