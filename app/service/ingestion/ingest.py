"""The one path by which every sender's readings are stored."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from app import clock
from app.core.time import DAY, Instant
from app.formats.batch import Batch, Rejection
from app.service.catalog import meters
from app.service.runtime import metrics
from app.store import bulk
from app.store import meters as stored_meters
from app.store.engine.database import Connection, Database

NAMED_REJECTIONS = 1000


@dataclass
class Receipt:
    accepted: int = 0
    replaced: int = 0  # of the accepted, those that changed a stored reading
    rejected_count: int = 0
    rejected: list[Rejection] = field(default_factory=list)

    def count(self, batch: Batch) -> None:
        self.accepted += len(batch.time)
        self.rejected_count += len(batch.rejected)
        self.rejected += batch.rejected[: NAMED_REJECTIONS - len(self.rejected)]


def ingest(database: Database, batches: Iterable[Batch], only: set[str] | None = None) -> Receipt:
    """Store each batch in a transaction of its own, so that live readings get their turn."""
    receipt = Receipt()
    for whole in batches:
        batch = whole if only is None else _limited(whole, only)
        if len(batch.time):
            receipt.replaced += _store(database, batch)
        receipt.count(batch)
        metrics.ACCEPTED.inc(len(batch.time))
        metrics.REJECTED.inc(len(batch.rejected))
    return receipt


def _limited(batch: Batch, only: set[str]) -> Batch:
    keep = np.array([name in only for name in batch.meters], bool)[batch.meter]
    refused = [
        Rejection(row, f"This key is limited to zones that {batch.meters[meter]!r} does not feed.")
        for row, meter in zip(batch.row[~keep].tolist(), batch.meter[~keep], strict=True)
    ]
    return batch.take(keep, sorted(batch.rejected + refused))


def _store(database: Database, batch: Batch) -> int:
    order = np.lexsort((batch.time, batch.meter))
    place = batch.meter[order]
    sent = np.zeros(len(order), bulk.READING)  # `empty` is slower, with objects
    sent["time"], sent["quality"] = batch.time[order], batch.quality[order]
    sent["value"], sent["verdict"] = batch.value[order], batch.verdict[order]
    sent["value"][np.isnan(batch.value[order])] = None
    # Of one instant sent twice, the later row stands.
    stands = np.append((np.diff(place) != 0) | (np.diff(sent["time"]) != 0), True)

    places, place = np.unique(place, return_inverse=True)
    names = [batch.meters[index] for index in places.tolist()]
    with meters.locked(database, names) as (connection, locked):
        ids, watermarks = locked["id"], locked["watermark"]
        sent["meter_id"] = ids[place]
        new, changed, old = _compare(connection, sent, stands, watermarks[place])
        written = new | changed
        if not written.any():
            return 0
        bulk.insert_readings(connection, sent[new])
        if len(old):
            bulk.overwrite_readings(connection, sent[changed])
        now = clock.now()
        replaced = old.tolist() + _overruled(sent, stands, written).tolist()
        bulk.insert(connection, "replaced_readings", [(*row, now) for row in replaced])
        # Rows are sorted by meter and time, so each meter's first and last bound what it was sent.
        touched, first, count = np.unique(place[written], return_index=True, return_counts=True)
        times = sent["time"][written]
        earliest, latest = times[first], times[first + count - 1]
        backfill = _is_backfill(earliest, latest, watermarks[touched], now)
        raised = np.maximum(watermarks[touched], latest)
        bulk.note_writes(connection, ids[touched], raised, backfill * now)
        late = earliest <= watermarks[touched]
        if late.any():
            changes = zip(ids[touched][late].tolist(), earliest[late].tolist(), strict=True)
            stored_meters.note_changes(connection, dict(changes))
    return len(replaced)


def _compare(
    connection: Connection, sent: np.ndarray, stands: np.ndarray, watermarks: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Mark the new rows and the changed ones, and return what the changed ones replace."""
    new, changed = stands.copy(), np.zeros_like(stands)
    maybe_stored = np.flatnonzero(stands & (sent["time"] <= watermarks))
    if not len(maybe_stored):
        return new, changed, sent[:0]
    places, stored = bulk.find_readings(connection, sent[maybe_stored])
    known = maybe_stored[places]
    new[known], changed[known] = False, stored != sent[known]
    return new, changed, stored[changed[known]]


def _overruled(sent: np.ndarray, stands: np.ndarray, written: np.ndarray) -> np.ndarray:
    """Rows that a later, different row of the batch replaced. A resent batch has none."""
    earlier = np.flatnonzero(~stands)
    standing = np.flatnonzero(stands)
    winner = standing[np.searchsorted(standing, earlier)]
    return sent[earlier[written[winner] & (sent[earlier] != sent[earlier + 1])]]


def _is_backfill(
    earliest: np.ndarray, latest: np.ndarray, watermark: np.ndarray, now: Instant
) -> np.ndarray:
    """A backfill asks for retraining. A feed that is merely days late asks only once a day."""
    return (earliest < now - DAY) & ((earliest <= watermark) | (latest // DAY > watermark // DAY))
