"""What a reader may ask the database about earlier bodies."""

from weakref import WeakKeyDictionary

import numpy as np

from app.formats.batch import History
from app.formats.validation import why_unstorable
from app.store import bulk, meters, series
from app.store.engine.database import Database

_MOST_CACHED = 200_000
# A series never changes its meter, so that a gateway's usual batch needs no query.
_caches: WeakKeyDictionary[Database, dict[str, str]] = WeakKeyDictionary()


class StoredHistory(History):
    """It remembers series for the meters in `only`, or for any if that is None."""

    def __init__(self, database: Database, only: set[str] | None) -> None:
        self._database, self._only = database, only

    def values_at(self, meter: str, times: np.ndarray) -> np.ndarray:
        values, sent = np.full(len(times), np.nan), np.zeros(len(times), bulk.READING)
        with self._database.read() as connection:
            for stored in meters.named(connection, _storable([meter]) if len(times) else []):
                sent["meter_id"], sent["time"] = stored.id, times
                places, found = bulk.find_readings(connection, sent)
                values[places] = found["value"].astype(float)
        return values

    def meters_of(self, keys: list[str]) -> list[str | None]:
        cache = _caches.setdefault(self._database, {})
        if None in (found := list(map(cache.get, keys))):
            with self._database.read() as connection:
                stored = series.meters_of(connection, _storable(keys))
            if len(cache) > _MOST_CACHED:
                cache.clear()
            cache |= stored
            return list(map(stored.get, keys))
        return found

    def fed_by_series(self, names: list[str]) -> set[str]:
        with self._database.read() as connection:
            return series.fed(connection, _storable(names))

    def remember(self, meters_by_key: dict[str, str]) -> None:
        new = {
            key: meter
            for key, meter in meters_by_key.items()
            if not (why_unstorable(key) or why_unstorable(meter))
            and (self._only is None or meter in self._only)
        }
        if new:
            with self._database.write() as connection:
                series.add(connection, new)


def _storable(texts: list[str]) -> list[str]:
    return [text for text in texts if not why_unstorable(text)]
