"""What each instant held before an import wrote it, packed by meter and batch.

Rows are `bulk.READING` arrays, sorted by meter and time. Whoever writes a meter's entries holds
that meter's lock, so their ids are in the order of the writes.
"""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import orjson
import sqlalchemy as sa

from app.core.time import Instant
from app.store.bulk import READING, among, insert, undo_log_spans
from app.store.engine.database import Connection
from app.store.tables import meters, undo_log

ABSENT = -1  # in place of a verdict: the instant held no reading
_COLUMNS = "import_id, meter_id, written, first, last, count, replaced, before"


class Entry(NamedTuple):
    id: int
    import_id: int
    meter_id: int
    written: Instant
    before: np.ndarray  # without the instants that a gateway has sent since


class Heading(NamedTuple):
    id: int
    meter: str
    readings: int


def add(
    connection: Connection, import_id: int, before: np.ndarray, replaced: np.ndarray, now: Instant
) -> None:
    """Log a batch. `replaced` marks the rows of `before` that got another value."""
    parts, times, replacements = _by_meter(before), before["time"].tolist(), replaced.tolist()
    rows = []
    for (meter_id, part), packed in zip(parts.items(), _pack(before, parts.values()), strict=True):
        its = times[part]
        counts = len(its), sum(replacements[part])
        rows.append((import_id, meter_id, now, its[0], its[-1], *counts, packed))
    insert(connection, f"undo_log ({_COLUMNS})", rows)


def newest(connection: Connection, import_id: int, limit: int) -> list[Heading]:
    query = sa.select(undo_log.c.id, meters.c.name, undo_log.c["count"]).join_from(undo_log, meters)
    query = query.where(undo_log.c.import_id == import_id).order_by(undo_log.c.id.desc())
    return [Heading(*row) for row in connection.execute(query.limit(limit))]


def entries(connection: Connection, ids: Sequence[int]) -> Iterator[Entry]:
    """Those that are still there, oldest first."""
    query = sa.select(*undo_log.c[Entry._fields]).order_by(undo_log.c.id)
    for row in connection.execute(query.where(among(connection, undo_log.c.id, ids))).all():
        yield Entry(
            row.id, row.import_id, row.meter_id, row.written, _unpack(row.before, row.meter_id)
        )


def sharing(
    connection: Connection, rows: np.ndarray
) -> Iterator[tuple[Entry, np.ndarray, np.ndarray]]:
    """Entries that have instants of `rows`, oldest first, with their places in each of the two."""
    if not len(rows) or not (spans := undo_log_spans(connection, rows)):
        return
    times, parts = rows["time"], _by_meter(rows)
    ids = [
        id
        for id, meter_id, first, last in spans
        if first <= times[parts[meter_id].stop - 1] and last >= times[parts[meter_id].start]
    ]
    for entry in entries(connection, ids):
        part = parts[entry.meter_id]
        _, in_entry, in_part = np.intersect1d(
            entry.before["time"], times[part], assume_unique=True, return_indices=True
        )
        if len(in_entry):
            yield entry, in_entry, part.start + in_part


def forget(connection: Connection, rows: np.ndarray) -> None:
    """Put these instants out of the reach of every undo."""
    for entry, places, _ in sharing(connection, rows):
        rewrite(connection, entry.id, np.delete(entry.before, places))


def rewrite(connection: Connection, entry_id: int, before: np.ndarray) -> None:
    update = undo_log.update().where(undo_log.c.id == entry_id)
    [packed] = _pack(before, [slice(0, len(before))])
    connection.execute(update.values(before=packed))


def delete(connection: Connection, ids: Sequence[int]) -> None:
    connection.execute(undo_log.delete().where(among(connection, undo_log.c.id, ids)))


def _by_meter(rows: np.ndarray) -> dict[int, slice]:
    ids = rows["meter_id"]
    starts = np.flatnonzero(np.diff(ids, prepend=-1)).tolist()
    parts = map(slice, starts, [*starts[1:], len(rows)])
    return dict(zip(ids[starts].tolist(), parts, strict=True))


def _pack(rows: np.ndarray, parts: Iterable[slice]) -> Iterator[bytes]:
    """Each part as compressed JSON. Times go as their differences, which shrink to nothing."""
    steps, verdicts = np.diff(rows["time"], prepend=0), rows["verdict"].copy()
    held = verdicts != ABSENT
    held_before = [0, *held.cumsum().tolist()]
    values, qualities = (rows[name][held].tolist() for name in ("value", "quality"))
    for part in parts:
        steps[part][:1] = rows["time"][part][:1]
        its = slice(held_before[part.start], held_before[part.stop])
        columns = {
            "steps": steps[part],
            "verdict": verdicts[part],
            "value": values[its],
            "quality": qualities[its],
        }
        yield zlib.compress(orjson.dumps(columns, option=orjson.OPT_SERIALIZE_NUMPY), level=1)


def _unpack(packed: bytes, meter_id: int) -> np.ndarray:
    columns = orjson.loads(zlib.decompress(packed))
    rows = np.zeros(len(columns["steps"]), READING)
    rows["meter_id"], rows["time"] = meter_id, np.cumsum(columns["steps"])
    rows["verdict"] = columns["verdict"]
    held = rows["verdict"] != ABSENT
    for name in ("value", "quality"):
        rows[name][held] = np.array(columns[name], object)
    return rows
