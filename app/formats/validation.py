"""Drafts to batches: the checks and the local-time rules that every format shares."""

from collections.abc import Iterable, Iterator

import numpy as np

from app.core.errors import TooLarge
from app.core.time import DAY, Duration, moment_of
from app.formats.batch import Batch, ReadOptions, shown
from app.formats.limits import BATCH, EARLIEST, MAX_AHEAD, MAX_METERS, MAX_NAME, MAX_VALUE
from app.formats.unvalidated import Draft, fault_of
from app.formats.values.local_time import Offsets, near_repeat, offsets, settle

_LATEST = 230 * 365 * DAY  # no time zone is asked about anything later
_FUTURE = "the time is too far in the future: check the sender's clock and the time zone"


def check_meter_count(count: int) -> None:
    if count > MAX_METERS:
        raise TooLarge(f"The body names more than {MAX_METERS:,} meters. Send it in parts.")


def finish(draft: Draft, options: ReadOptions, ahead: Duration = MAX_AHEAD) -> Batch:
    """Check a draft that holds a whole body."""
    _check_cells(draft)
    return _placed(draft, _timezones(draft, options), options, ahead)


def batches(
    drafts: Iterable[Draft], options: ReadOptions, ahead: Duration = MAX_AHEAD
) -> Iterator[Batch]:
    """Check the drafts of a long body.

    Rows near a repeated hour wait for the last batch, when all that can settle them is known.
    """
    held: list[Draft] = []
    pending: list[Draft] = []
    for draft in drafts:
        if pending and sum(len(d.row) + len(d.rejected) for d in (*pending, draft)) > BATCH:
            ready, pending = Draft.join(pending), []
            _check_cells(ready)
            timezones = _timezones(ready, options)
            waits = np.zeros(len(ready.row), bool)
            for timezone, places in timezones.items():
                waits[places] = near_repeat(ready.time[places], timezone)
            if waits.any():
                held.append(ready.take(waits))
                ready.present &= ~waits
            yield from _in_parts(_placed(ready, timezones, options, ahead))
        pending.append(draft)
    if pending:
        yield from _in_parts(finish(Draft.join(held + pending), options, ahead))


def _in_parts(batch: Batch) -> Iterator[Batch]:
    if len(batch.time) <= BATCH:
        yield batch
        return
    for start in range(0, len(batch.time), BATCH):
        yield batch.take(slice(start, start + BATCH), [] if start else batch.rejected)


def _check_cells(draft: Draft) -> None:
    names = draft.meters
    if not (
        all(names) and max(map(len, names), default=0) <= MAX_NAME and "".join(names).isprintable()
    ):
        faults = [fault_of(name) for name in names]
        wrong = np.array([fault is not None for fault in faults])[draft.meter]
        draft.reject(wrong, lambda place: f"the meter's name {faults[draft.meter[place]]}")
    draft.reject(
        np.abs(draft.value) > MAX_VALUE,
        lambda place: (
            f"{draft.not_a_number(place, float(draft.value[place]))} within ±{MAX_VALUE:g}"
        ),
    )
    draft.reject(draft.time < EARLIEST, "the time is before 1991: check the sender's clock")
    draft.reject(draft.time > _LATEST, _FUTURE)
    draft.local &= (draft.time >= EARLIEST) & (draft.time <= _LATEST)


def _timezones(draft: Draft, options: ReadOptions) -> dict[str, np.ndarray]:
    """The places of the local times, by time zone. Those that have no zone are rejected."""
    if not draft.local.any():
        return {}
    if options.timezone:
        return {options.timezone: np.flatnonzero(draft.local)}
    asked = [draft.meters[meter] for meter in np.unique(draft.meter[draft.local]).tolist()]
    known = options.timezones_of([name for name in asked if not fault_of(name)])
    zones = {zone: place for place, zone in enumerate(set(known.values()))}
    zone = np.array([zones.get(known.get(name, ""), -1) for name in draft.meters])[draft.meter]
    draft.reject(
        draft.local & (zone < 0),
        lambda place: (
            f"the time has no UTC offset and {shown(draft.meters[draft.meter[place]])} has no "
            "time zone: name one with --timezone (timezone= in a request)"
        ),
    )
    return {name: np.flatnonzero(draft.local & (zone == place)) for name, place in zones.items()}


def _placed(
    draft: Draft, timezones: dict[str, np.ndarray], options: ReadOptions, ahead: Duration
) -> Batch:
    for timezone, places in timezones.items():
        _to_utc(draft, places, timezone, options)
    draft.reject(draft.time > options.arrived + ahead, _FUTURE)
    rejected = sorted(set(draft.rejected))  # a wide row's bad time is one fault, not one a column
    columns = (draft.row, draft.meter, draft.time, draft.value, draft.quality, draft.verdict)
    return Batch(draft.meters, *columns, []).take(draft.present, rejected)


def _to_utc(draft: Draft, places: np.ndarray, timezone: str, options: ReadOptions) -> None:
    wall = draft.time[places]
    first, second = offsets(wall, timezone)
    draft.time[places] = wall - first

    def drop(rows: np.ndarray, reason: str) -> None:
        for row in rows.tolist():
            draft.drop(places[row], f"{moment_of(wall[row]):%Y-%m-%d %H:%M} {reason}")

    drop(np.flatnonzero(first < second), f"does not exist in {timezone}: the clocks skipped it")
    repeated = first > second
    if not (repeated & draft.present[places]).any():
        return
    near = np.flatnonzero(near_repeat(wall, timezone))
    near = near[np.argsort(wall[near], kind="stable")]
    change = np.r_[0, np.cumsum(np.diff(wall[near]) > DAY)]
    group = change * len(draft.meters) + draft.meter[places[near]]
    order = np.lexsort((near, group))
    for rows in np.split(near[order], np.flatnonzero(np.diff(group[order])) + 1):
        if not len(inside := rows[repeated[rows]]):
            continue
        later = settle(wall[rows], Offsets(first[rows], second[rows]), options.arrived)
        if later is None:
            drop(
                inside,
                f"came twice in {timezone}, and the order of the rows does not tell which is "
                "meant: send it with its UTC offset",
            )
        else:
            draft.time[places[inside[later]]] = (wall[inside] - second[inside])[later]
