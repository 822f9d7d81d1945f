"""What a reader may ask the database about earlier bodies."""

import numpy as np

from app.formats.batch import History
from app.formats.validation import why_unstorable
from app.store import bulk, meters
from app.store.engine.database import Database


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


def _storable(texts: list[str]) -> list[str]:
    return [text for text in texts if not why_unstorable(text)]
