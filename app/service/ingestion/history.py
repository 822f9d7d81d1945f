"""What a reader may ask the database about earlier bodies."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from app.core.time import Instant
from app.formats.batch import History, Move, Turn
from app.formats.text import why_unstorable
from app.service.ingestion.readings import AT_A_TIME
from app.store import bulk
from app.store.catalog import meters
from app.store.engine.database import Connection, Database
from app.store.ingestion import readings, series

_MOST_CACHED = 200_000
# As of a revision: the meter of each series whose turn it is, and since when.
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

    def times_before(self, meter: str, end: Instant, count: int) -> list[Instant]:
        if why_unstorable(meter):
            return []
        with self._database.read() as connection:
            return readings.times_before(connection, meter, end, count)

    def present_meters(self, keys: list[str], since: Instant) -> list[str] | None:
        with self._database.read() as connection:
            revision = series.revision(connection)
            cached_at, cache = _caches.get(self._database, (None, {}))
            if cached_at != revision or len(cache) > _MOST_CACHED:
                _caches[self._database] = revision, (cache := {})
            if None in (found := list(map(cache.get, keys))):
                cache |= _present_turns(series.turns(connection, _storable(keys), [], []))
                found = list(map(cache.get, keys))
        present = [turn[0] for turn in found if turn and turn[1] <= since]
        return present if len(present) == len(keys) else None

    def turns(self, keys: list[str], sources: list[str], ids: list[str]) -> tuple[int, list[Turn]]:
        with self._database.snapshot() as connection:
            found = series.turns(connection, *map(_storable, (keys, sources, ids)))
            return series.revision(connection), found

    def save(self, revision: int, turns: dict[str, list[Turn]], moves: list[Move]) -> bool:
        moves = [move for move in moves if self._may_write(move.old) and _storable([move.new])]
        moved_to = {move.new for move in moves}
        turns = {
            meter: its
            for meter, its in turns.items()
            if (meter in moved_to or self._may_write(meter))
            and not any(map(why_unstorable, (meter, *(turn.key for turn in its))))
        }
        if turns:
            with self._database.write() as connection:
                series.lock(connection)
                if series.revision(connection) != revision:
                    return False
                series.replace(connection, turns, revision + 1)
                _move_readings(connection, moves)
        return True

    def _may_write(self, meter: str) -> bool:
        return self._only is None or meter in self._only


def _present_turns(turns: list[Turn]) -> dict[str, tuple[str, Instant]]:
    """By key, each meter's last turn. A meter's first turn has all of its past."""
    last: dict[str, Turn] = {}
    for turn in turns:
        last[turn.meter] = turn if turn.meter in last else turn._replace(since=0)
    return {turn.key: (meter, turn.since) for meter, turn in last.items()}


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
