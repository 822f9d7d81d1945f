"""A zone's stored reference forecasts. Most rounds need only today's, so each is read on demand."""

from collections.abc import Iterator, MutableMapping

from app.core.time import ALWAYS, Instant
from app.detection.flow.reference import FORMAT_VERSION, ReferenceForecast
from app.store.alerting import detectors
from app.store.engine.database import Connection, Database


class StoredReferences(MutableMapping[Instant, ReferenceForecast]):
    """By day. `stored` has every day, with None for those whose bytes have not been read."""

    def __init__(
        self, database: Database, zone_id: int, stored: dict[Instant, bytes | None]
    ) -> None:
        self._database, self._zone_id, self._stored = database, zone_id, stored
        self._held: dict[Instant, ReferenceForecast | None] = dict.fromkeys(sorted(stored))
        self._made: set[Instant] = set()

    def __getitem__(self, day: Instant) -> ReferenceForecast:
        reference = self._held[day] or ReferenceForecast.from_bytes(day, self._bytes_of(day))
        self._held[day] = reference
        return reference

    def __setitem__(self, day: Instant, reference: ReferenceForecast) -> None:
        self._held[day] = reference
        self._made.add(day)

    def __delitem__(self, day: Instant) -> None:
        del self._held[day]

    def __iter__(self) -> Iterator[Instant]:
        return iter(self._held)

    def __len__(self) -> int:
        return len(self._held)

    def save(self, connection: Connection) -> None:
        """Store those that were made, and delete those that were dropped."""
        made = {day: self[day].to_bytes() for day in self._made & self._held.keys()}
        if made or self._held.keys() != self._stored.keys():
            detectors.keep_references(connection, self._zone_id, FORMAT_VERSION, made, set(self))

    def _bytes_of(self, day: Instant) -> bytes:
        if self._stored[day] is None:
            with self._database.read() as connection:
                found = detectors.references(connection, [self._zone_id], FORMAT_VERSION, ALWAYS[0])
            self._stored |= found[self._zone_id]
        if (stored := self._stored[day]) is None:  # the zone was deleted meanwhile
            raise KeyError(day)
        return stored
