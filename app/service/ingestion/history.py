"""What a reader may ask the database about earlier bodies."""

from collections import defaultdict
from weakref import WeakKeyDictionary

import numpy as np

from app import clock
from app.core.time import ALWAYS, DAY, Instant
from app.formats.batch import Assignment, History, Suppliers
from app.formats.validation import why_unstorable
from app.service.catalog.meters import locked
from app.service.ingestion.readings import AT_A_TIME
from app.store import bulk
from app.store.catalog import meters
from app.store.engine.database import Connection, Database
from app.store.ingestion import readings, series

_MOST_CACHED = 200_000
# The meter of each series, so that a gateway's usual batch need not look them up.
_caches: WeakKeyDictionary[Database, dict[str, str]] = WeakKeyDictionary()


class StoredHistory(History):
    """It remembers series for the meters in `only`, or for any if that is None."""

    def __init__(self, database: Database, only: set[str] | None) -> None:
        self._database, self._only = database, only
        self._cache = _caches.setdefault(database, {})

    def values_at(self, meter: str, times: np.ndarray) -> np.ndarray:
        values, sent = np.full(len(times), np.nan), np.zeros(len(times), bulk.READING)
        if not len(times):
            return values
        with self._database.read() as connection:
            for stored in meters.named(connection, _storable([meter])):
                sent["meter_id"], sent["time"] = stored.id, times
                places, found = bulk.find_readings(connection, sent)
                values[places] = found["value"].astype(float)
        return values

    def meters_of(self, keys: list[str]) -> list[str | None]:
        if None not in (found := list(map(self._cache.get, keys))):
            return found
        with self._database.read() as connection:
            stored = series.with_keys(connection, _storable(keys))
        if len(self._cache) > _MOST_CACHED:
            self._cache.clear()
        # Another process may yet separate a recent successor.
        settled = clock.now() - DAY
        self._cache |= {one.key: one.meter for one in stored if one.since < settled}
        return list(map({one.key: one.meter for one in stored}.get, keys))

    def suppliers(self, names: list[str]) -> dict[str, Suppliers]:
        sources = defaultdict(set)
        with self._database.read() as connection:
            for one in series.feeding(connection, _storable(names)):
                sources[one.meter].add(one.source)
            ids = {meter.id: meter.name for meter in meters.named(connection, list(sources))}
            periods = readings.periods(connection, list(ids))
        latest = {ids[meter]: last for meter, (_, last) in periods.items()}
        return {name: Suppliers(sources[name], latest.get(name, 0)) for name in sources}

    def successors(self, since: Instant) -> list[Assignment]:
        with self._database.read() as connection:
            return [Assignment(*one) for one in series.successors(connection, since)]

    def remember(self, assignments: list[Assignment]) -> None:
        new = [
            series.StoredSeries(*one)
            for one in assignments
            if self._may_write(one.meter) and not any(map(why_unstorable, (one.key, one.meter)))
        ]
        if new:
            with self._database.write() as connection:
                series.add(connection, new)

    def separate(self, successor: Assignment) -> None:
        names = [successor.meter, successor.own_meter]
        if self._may_write(successor.meter) and successor.meter != successor.own_meter:
            with locked(self._database, names) as (connection, (shared, own)):
                if series.separate(connection, successor.key):
                    _move_readings(connection, shared, own, successor.since)
            self._cache.pop(successor.key, None)

    def _may_write(self, meter: str) -> bool:
        return self._only is None or meter in self._only


def _move_readings(connection: Connection, old: np.void, new: np.void, since: Instant) -> None:
    """Between two locked meters. A reading that the new one already has stands."""
    period = (since, ALWAYS[1])
    while len(rows := readings.oldest(connection, int(old["id"]), period, AT_A_TIME)):
        readings.delete(connection, int(old["id"]), period, AT_A_TIME)
        rows["meter_id"] = new["id"]
        bulk.insert_readings(connection, np.delete(rows, bulk.find_readings(connection, rows)[0]))
        watermark = np.maximum(rows["time"][-1:], new["watermark"])
        bulk.note_writes(connection, rows["meter_id"][:1], watermark, np.zeros(1, int))
    meters.revise(connection, int(old["id"]), since)


def _storable(texts: list[str]) -> list[str]:
    return [text for text in texts if not why_unstorable(text)]
