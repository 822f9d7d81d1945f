"""What a reader may ask the database about earlier bodies."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from app.core.time import Instant
from app.formats.history import Assignment, History, Move
from app.formats.text import why_unstorable
from app.service.ingestion.readings import AT_A_TIME
from app.store import bulk
from app.store.catalog import meters
from app.store.engine.database import Connection, Database
from app.store.ingestion import readings, series

_MOST_CACHED = 200_000
# As of a revision: the meter of each series that feeds one now, and since when.
_caches: WeakKeyDictionary[Database, tuple[int, dict[str, tuple[str, Instant]]]]
_caches = WeakKeyDictionary()


class StoredHistory(History):
    """It remembers series for the meters in `only`, or for any if that is None."""

    def __init__(self, database: Database, only: set[str] | None) -> None:
        self._database, self._only = database, only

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

    def last_time(self, meter: str, end: Instant) -> Instant:
        if why_unstorable(meter):
            return 0
        with self._database.read() as connection:
            return readings.last_time(connection, meter, end)

    def present_meters(self, keys: list[str], since: Instant) -> list[str] | None:
        with self._database.read() as connection:
            revision = series.revision(connection)
            cached_at, cache = _caches.get(self._database, (None, {}))
            if cached_at != revision or len(cache) > _MOST_CACHED:
                _caches[self._database] = revision, (cache := {})
            if None in (found := list(map(cache.get, keys))):
                cache |= _present(series.assignments(connection, _storable(keys), [], []))
                found = list(map(cache.get, keys))
        present = [one[0] for one in found if one and one[1] <= since]
        return present if len(present) == len(keys) else None

    def assignments(
        self, keys: list[str], sources: list[str], ids: list[str]
    ) -> tuple[int, list[Assignment]]:
        with self._database.snapshot() as connection:
            found = series.assignments(connection, *map(_storable, (keys, sources, ids)))
            return series.revision(connection), found

    def save(self, revision: int, by_meter: dict[str, list[Assignment]], moves: list[Move]) -> bool:
        moves = [move for move in moves if self._may_write(move.old) and _storable([move.new])]
        moved_to = {move.new for move in moves}
        by_meter = {
            meter: its
            for meter, its in by_meter.items()
            if (meter in moved_to or self._may_write(meter))
            and not any(map(why_unstorable, (meter, *(one.key for one in its))))
        }
        if by_meter:
            with self._database.write() as connection:
                series.lock(connection)
                if series.revision(connection) != revision:
                    return False
                series.replace(connection, by_meter, revision + 1)
                _move_readings(connection, moves)
        return True

    def _may_write(self, meter: str) -> bool:
        return self._only is None or meter in self._only


def _present(assignments: list[Assignment]) -> dict[str, tuple[str, Instant]]:
    """By key, each meter's last assignment. A meter's first has all of its past."""
    last: dict[str, Assignment] = {}
    for one in assignments:
        last[one.meter] = one if one.meter in last else one._replace(since=0)
    return {one.key: (meter, one.since) for meter, one in last.items()}


def _move_readings(connection: Connection, moves: list[Move]) -> None:
    """A reading that the new meter already has stands."""
    if not (names := sorted({name for move in moves for name in (move.old, move.new)})):
        return
    meters.create_missing(connection, names)
    locked = {meter["name"]: meter for meter in bulk.lock_meters(connection, names)}
    for move in moves:
        old, new = int(locked[move.old]["id"]), int(locked[move.new]["id"])
        while len(rows := readings.oldest(connection, old, move.period, AT_A_TIME)):
            readings.delete(connection, old, move.period, AT_A_TIME)
            rows["meter_id"] = new
            bulk.insert_readings(connection, rows[~bulk.find_readings(connection, rows)[0]])
        watermarks = readings.watermarks(connection, [new])
        meters.set_watermarks(connection, watermarks, {new: move.period[0]})
        meters.revise(connection, old, move.period[0])


def _storable(texts: Sequence[str]) -> list[str]:
    return [text for text in texts if not why_unstorable(text)]
