"""The one path by which every sender's readings are stored."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import structlog

from app import clock
from app.core.errors import NotReady
from app.core.time import DAY, HOUR, Instant
from app.formats.batch import Account, Batch, Rejection
from app.service.catalog import meters
from app.service.runtime import metrics
from app.store import bulk
from app.store.catalog import meters as stored_meters
from app.store.engine.database import Connection, Database
from app.store.ingestion import imports, undo_log

log = structlog.get_logger()

NAMED_REJECTIONS = 1000
_LONGEST_FEED_STEP = 2 * HOUR


class WouldReplace(NotReady):
    """A file holds other values than those stored, and was not allowed to replace them."""


@dataclass
class Receipt:
    accepted: int = 0
    replaced: int = 0  # of the accepted, those that changed a stored reading
    rejected_count: int = 0
    rejected: list[Rejection] = field(default_factory=list)
    account: Account = field(default_factory=Account)

    def count(self, batch: Batch) -> None:
        self.accepted += len(batch.time)
        self.rejected_count += len(batch.rejected)
        self.rejected += batch.rejected[: NAMED_REJECTIONS - len(self.rejected)]
        self.account = batch.account


class _Comparison(NamedTuple):
    """A batch beside what is stored. Its rows are sorted by meter and time."""

    sent: np.ndarray  # of bulk.READING
    place: np.ndarray  # of each row's meter in the batch's list
    stands: np.ndarray  # of one instant sent twice, the later row does
    late: np.ndarray  # it stands, and is not past its meter's watermark
    known: np.ndarray  # it stands, and its instant is stored
    changed: np.ndarray  # it is known, and differs from what is stored
    stored: np.ndarray  # a row for each known one

    @property
    def new(self) -> np.ndarray:
        return self.stands & ~self.known

    def overruled(self) -> np.ndarray:
        """The places of rows that a later, different row replaced. A resent batch has none."""
        if not len(earlier := np.flatnonzero(~self.stands)):
            return earlier
        standing = np.flatnonzero(self.stands)
        winner = standing[np.searchsorted(standing, earlier)]
        written = (self.new | self.changed)[winner]
        return earlier[written & (self.sent[earlier] != self.sent[earlier + 1])]

    def replaced_by_meter(self) -> np.ndarray:
        places = np.append(self.place[self.changed], self.place[self.overruled()])
        return np.bincount(places, minlength=self.place[-1] + 1)


def ingest(database: Database, batches: Iterable[Batch], only: set[str] | None = None) -> Receipt:
    """Store a gateway's readings. `only` are the meters that its key is limited to."""
    receipt = Receipt()
    for whole in batches:
        batch = limited(whole, only)
        receipt.replaced += int(store(database, batch).sum())
        receipt.count(batch)
        if stated := batch.account.stated_units:
            meters.take_units(database, {n: stated[n] for n in batch.meters if n in stated})
    for meter, shared in receipt.account.separated.items():
        log.warning("a series has been given a meter of its own", meter=meter, instead_of=shared)
    return receipt


def continues_feed(database: Database, batch: Batch) -> bool:
    """Whether all of it comes soon after its meters' last reading, as a gateway's batch does."""
    if not len(batch.time):
        return False
    with database.read() as connection:
        last = bulk.latest_watermark(connection, batch.meters)
    return bool(last < batch.time.min() and batch.time.max() <= last + _LONGEST_FEED_STEP)


def limited(batch: Batch, only: set[str] | None) -> Batch:
    if only is None:
        return batch
    keep = np.array([name in only for name in batch.meters], bool)[batch.meter]
    refused = [
        Rejection(row, f"This key is limited to zones that {batch.meters[meter]!r} does not feed.")
        for row, meter in zip(batch.row[~keep].tolist(), batch.meter[~keep], strict=True)
    ]
    return batch.take(keep, sorted(batch.rejected + refused))


def store(
    database: Database, batch: Batch, import_id: int | None = None, *, replace: bool = True
) -> np.ndarray:
    """Store the batch, and count the values that it replaced in each of its meters.

    Each batch has a transaction of its own, so that live readings get their turn during an import.
    """
    replaced = np.zeros(0, int)
    if len(batch.time):
        with meters.locked(database, batch.meters) as (connection, locked):
            now = clock.now()
            compared = _compare(connection, batch, locked["id"], locked["watermark"])
            if import_id is None:
                # It is acknowledged, so no undo may take it away, even if a file had it too.
                undo_log.forget(connection, compared.sent[compared.late])
            else:
                _log(connection, import_id, compared, now, replace=replace)
            _write(connection, compared, locked, now)
        replaced = compared.replaced_by_meter()
    metrics.ACCEPTED.inc(len(batch.time))
    metrics.REJECTED.inc(len(batch.rejected))
    return replaced


def would_replace(database: Database, batch: Batch) -> np.ndarray:
    """The counts that `store` would give."""
    if not len(batch.time):
        return np.zeros(0, int)
    with database.read() as connection:
        found = {meter.name: meter for meter in stored_meters.named(connection, batch.meters)}
        # A meter that does not exist has no readings, but its rows still need an id of their own.
        known = [
            (found[name].id, found[name].watermark) if name in found else (-place, 0)
            for place, name in enumerate(batch.meters)
        ]
        return _compare(connection, batch, *np.array(known).T).replaced_by_meter()


def _compare(
    connection: Connection, batch: Batch, ids: np.ndarray, watermarks: np.ndarray
) -> _Comparison:
    order = np.lexsort((batch.time, batch.meter))
    place = batch.meter[order]
    sent = np.zeros(len(order), bulk.READING)  # `empty` is slower, with objects
    sent["meter_id"], sent["time"] = ids[place], batch.time[order]
    sent["value"], sent["quality"] = batch.value[order], batch.quality[order]
    sent["value"][np.isnan(batch.value[order])] = None
    sent["verdict"] = batch.verdict[order]
    stands = np.append((np.diff(place) != 0) | (np.diff(sent["time"]) != 0), True)
    late = stands & (sent["time"] <= watermarks[place])
    known, changed, stored = np.zeros_like(late), np.zeros_like(late), sent[:0]
    if late.any():
        known[late], stored = bulk.find_readings(connection, sent[late])
        changed[known] = stored != sent[known]
    return _Comparison(sent, place, stands, late, known, changed, stored)


def _log(
    connection: Connection, import_id: int, compared: _Comparison, now: Instant, *, replace: bool
) -> None:
    if not imports.lock(connection, import_id):
        raise NotReady("This import was undone before it had ended.")
    if not replace:
        changed = compared.sent[compared.changed]
        shared = undo_log.sharing(connection, changed)
        own = [places for entry, _, places in shared if entry.import_id == import_id]
        if len(changed) > len(set().union(*own)):
            raise WouldReplace("The file holds other values than those stored for the same times.")
    before = compared.sent[compared.stands]
    before["verdict"] = undo_log.ABSENT
    before[compared.known[compared.stands]] = compared.stored
    undo_log.add(connection, import_id, before, compared.changed[compared.stands], now)


def _write(connection: Connection, compared: _Comparison, locked: np.ndarray, now: Instant) -> None:
    sent, changed = compared.sent, compared.changed
    written = compared.new | changed
    if not written.any():
        return
    bulk.insert_readings(connection, sent[compared.new])
    if changed.any():
        bulk.overwrite_readings(connection, sent[changed])
    old = compared.stored[changed[compared.known]].tolist() + sent[compared.overruled()].tolist()
    bulk.insert(connection, "replaced_readings", [(*row, now) for row in old])

    # Rows are sorted by meter and time, so each meter's first and last bound what it was sent.
    places, first, count = np.unique(compared.place[written], return_index=True, return_counts=True)
    ids, watermarks, times = (
        locked["id"][places],
        locked["watermark"][places],
        sent["time"][written],
    )
    earliest, latest = times[first], times[first + count - 1]
    backfill = _is_backfill(earliest, latest, watermarks, now)
    bulk.note_writes(connection, ids, np.maximum(watermarks, latest), backfill * now)
    if (late := earliest <= watermarks).any():
        changes = zip(ids[late].tolist(), earliest[late].tolist(), strict=True)
        stored_meters.note_changes(connection, dict(changes))


def _is_backfill(
    earliest: np.ndarray, latest: np.ndarray, watermark: np.ndarray, now: Instant
) -> np.ndarray:
    """A backfill asks for retraining. A feed that is merely days late asks only once a day."""
    return (earliest < now - DAY) & ((earliest <= watermark) | (latest // DAY > watermark // DAY))
