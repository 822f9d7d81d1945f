"""Listing and undoing imports. A deletion of readings is undone in the same way."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from app import clock
from app.core.errors import NotFound, NotReady
from app.core.time import ALWAYS, DAY
from app.formats.limits import BATCH
from app.service.catalog import meters
from app.service.runtime.resources import Runtime
from app.store import bulk
from app.store.catalog import meters as stored_meters
from app.store.engine.database import Connection, Database
from app.store.ingestion import imports, readings, undo_log
from app.store.ingestion.imports import Import, ImportedMeter
from app.store.ingestion.undo_log import ABSENT, Entry, Heading

KEPT_DAYS = 30
_ENTRIES_AT_A_TIME = 2000


@dataclass
class Undone:
    """Counts of readings."""

    removed: int = 0
    restored: int = 0
    kept: int = 0  # written again or deleted since


def listed(
    database: Database, limit: int, meter: str | None = None
) -> list[tuple[Import, list[ImportedMeter]]]:
    """What can be undone, newest first."""
    meter_id = None if meter is None else meters.get(database, meter).id
    with database.snapshot() as connection:
        return imports.newest(connection, limit, meter_id)


def undo(database: Database, import_id: int, names: Collection[str] = ()) -> Undone:
    """What the import added goes, what it replaced comes back, and what was written since stays.

    It works in short transactions, and a second call finishes one that was cut short. `names` are
    meters that the import may have made without writing to them.
    """
    undone, touched = Undone(), set(names)
    _restore_meter(database, import_id)
    while True:
        with database.write() as connection:
            if not (found := imports.lock(connection, import_id)):
                raise NotFound(
                    f"There is no import {import_id}. It has been undone, or is over "
                    f"{KEPT_DAYS} days old."
                )
            if not (headings := _next_entries(connection, import_id)):
                imports.delete(connection, import_id)
                break
        some = [heading.meter for heading in headings]
        touched.update(some)
        with meters.locked_if_there(database, some) as (connection, _):
            _undo_entries(connection, headings, undone)
    meters.release(database, sorted(touched), found.declared)
    return undone


def roll_back(database: Database, import_id: int, names: Collection[str]) -> None:
    """Undo an import that was refused part of the way through."""
    with suppress(NotFound):
        undo(database, import_id, names)


def forget_expired(runtime: Runtime, leading: Callable[[], bool]) -> None:
    with runtime.database.read() as connection:
        expired = imports.older_than(connection, clock.now() - KEPT_DAYS * DAY)
    for import_id in expired:
        if leading():
            with runtime.database.write() as connection:
                for meter in stored_meters.hidden_by(connection, import_id):
                    readings.delete(connection, meter.id, ALWAYS, BATCH)  # any that came late
                    stored_meters.delete(connection, meter.id)
                imports.delete(connection, import_id)


def _restore_meter(database: Database, import_id: int) -> None:
    """The one that went with these readings, if any did."""
    with database.write() as connection:
        for meter in stored_meters.hidden_by(connection, import_id):
            if stored_meters.named(connection, [name := stored_meters.own_name(meter.name)]):
                raise NotReady(f"There is a new meter {name!r}. Delete it, and then undo this.")
            stored_meters.rename(connection, meter.id, name)


def _next_entries(connection: Connection, import_id: int) -> list[Heading]:
    """The import's newest: about a batch of readings, and no meter twice."""
    chosen: dict[str, Heading] = {}
    total = 0
    for heading in undo_log.newest(connection, import_id, _ENTRIES_AT_A_TIME):
        if heading.meter in chosen or total >= BATCH:
            break
        chosen[heading.meter] = heading
        total += heading.readings
    return list(chosen.values())


def _undo_entries(connection: Connection, headings: list[Heading], undone: Undone) -> None:
    counts = {heading.id: heading.readings for heading in headings}
    entries = {entry.meter_id: entry for entry in undo_log.entries(connection, list(counts))}
    if not entries:
        return  # another call came first
    before = np.concatenate([entry.before for entry in entries.values()])
    before = before[_pass_on(connection, entries, before)]
    undone.kept += sum(counts[entry.id] for entry in entries.values()) - len(before)

    is_stored, stored = bulk.find_readings(connection, before)
    differs = before["verdict"] != ABSENT
    differs[is_stored] = stored != before[is_stored]
    changed = before[differs]
    restored = changed[changed["verdict"] != ABSENT]
    bulk.remove_readings(connection, changed)
    bulk.insert_readings(connection, restored)
    written = np.array([entries[id].written for id in restored["meter_id"].tolist()], np.int64)
    bulk.remove_replaced(connection, restored, written)
    undone.removed += len(changed) - len(restored)
    undone.restored += len(restored)

    undo_log.delete(connection, list(counts))
    watermarks = readings.watermarks(connection, list(entries))
    ids, first = np.unique(changed["meter_id"], return_index=True)
    earliest = dict(zip(ids.tolist(), changed["time"][first].tolist(), strict=True))
    stored_meters.set_watermarks(connection, watermarks, earliest)


def _pass_on(connection: Connection, entries: dict[int, Entry], before: np.ndarray) -> np.ndarray:
    """Mark the instants that no later import has written.

    Of each other one, the next import inherits what it held before, as if this one had never been.
    """
    untouched = np.ones(len(before), bool)
    for later, in_later, in_before in undo_log.sharing(connection, before):
        inherits = untouched[in_before]
        if later.id > entries[later.meter_id].id and inherits.any():
            later.before[in_later[inherits]] = before[in_before[inherits]]
            undo_log.rewrite(connection, later.id, later.before)
            untouched[in_before] = False
    return untouched
