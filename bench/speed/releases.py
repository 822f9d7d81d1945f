"""This tree beside a checkout of another commit. Both serve at once, under the same conditions."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import sqlalchemy as sa

from app import clock
from app.core.time import DAY, HOUR, SECOND, SLOT, Duration, slot_of
from app.metering.simulation import simulated_flow, with_faults
from bench.speed.ingestion import BATCH, LAPS, WRITERS
from bench.speed.pages import page_loads
from bench.speed.rig import (
    Figure,
    Rig,
    Wire,
    as_json,
    processor_time,
    race,
    seconds,
    serving,
    storage,
)
from tests.production.processes import family
from tests.support import ADMIN_KEY, ZONE, eventually, iso, ok, post

OTHER = "the other commit"
HISTORY, ROUNDS = 30 * DAY, HOUR // SLOT
# What its meters report, how often, and how many zones there are.
FLEETS = (("five minutes", SLOT, 25), ("hour", HOUR, 25), ("second", SECOND, 1))
POSTED_AT_ONCE = 500_000


def beside(checkout: Path, kind: str, seed: int) -> Iterator[Figure]:
    with _both(checkout, kind, seed) as rigs:
        yield from _calls(rigs)
        yield from (_batches(rigs, sender) for sender in WRITERS)
    for name, step, count in FLEETS:
        with _both(checkout, kind, seed, scheduler=True) as rigs, ThreadPoolExecutor() as pool:
            ours, theirs = pool.map(partial(_round, step=step, count=count), rigs)
        path = f"processor time of a zone's round, with a reading every {name}"
        yield Figure(path, ours, OTHER, theirs, 4)


@contextmanager
def _both(checkout: Path, kind: str, seed: int, scheduler: bool = False) -> Iterator[list[Rig]]:
    with ExitStack() as stack:
        places = [(stack.enter_context(storage(kind)), tree) for tree in (None, checkout)]
        yield [
            stack.enter_context(serving(*place, seed, scheduler=scheduler, checkout=tree))
            for place, tree in places
        ]


def _calls(rigs: Sequence[Rig]) -> Iterator[Figure]:
    times, values = rigs[0].history(365)
    for rig in rigs:
        ok(rig.api.put("/v1/zones/zone0", json=ZONE))
        post(rig.api, "zone0", times, values)
        rig.train("zone0")

    def renewed(rig: Rig, lap: int) -> float:
        wire, reading = Wire(rig.api, ADMIN_KEY), ("zone0", int(times[-1]) + lap * SLOT, values[-1])
        wire("/v1/readings", as_json([reading]))
        return seconds(wire, "/v1/zones/zone0/forecast?start=latest")

    ours, theirs = np.median([[renewed(rig, lap) for rig in rigs] for lap in range(1, 61)], axis=0)
    yield Figure("a forecast after a new reading", ours, OTHER, theirs, 19 / 10)

    year = f"start={iso(times[0])[:10]}&end={iso(times[-1])[:10]}"
    for name, path, goal in (
        ("a year of demand as xlsx", f"/v1/zones/zone0/demand/export?format=xlsx&{year}", 2),
        ("a year's replay of alerts", f"/v1/zones/zone0/alerts/replay?{year}", 11 / 3),
    ):
        ours, theirs = _race(rigs, 2, lambda rig, _, path=path: Wire(rig.api, ADMIN_KEY)(path))
        yield Figure(name, ours, OTHER, theirs, goal)
    ours, theirs = _race(rigs, 3, lambda rig, _: rig.train("zone0"))
    yield Figure("training on a year", ours, OTHER, theirs, 0.5)

    if all(loads := [page_loads(rig, {"zone=zone0": ".xtick"}, laps=3) for rig in rigs]):
        [ours], [theirs] = loads
        yield Figure("a zone's page", ours.seconds, OTHER, theirs.seconds, 1.7 / 0.7)
        yield Figure("its JSON", ours.json / 1000, OTHER, theirs.json / 1000, 4, "kB")


def _batches(rigs: Sequence[Rig], sender: str, meters: int = 100) -> Figure:
    start = slot_of(clock.now() - 20 * DAY)
    path, status = ("/api/v2/write", 204) if sender == "lines" else ("/v1/readings", 200)
    rows = [
        (f"{sender}.{meter}", start + slot * SLOT, meter + slot / 8)
        for slot in range(LAPS * BATCH // meters)
        for meter in range(meters)
    ]
    bodies = [WRITERS[sender](rows[at : at + BATCH]) for at in range(0, len(rows), BATCH)]
    ours, theirs = _race(
        rigs, LAPS, lambda rig, lap: Wire(rig.api, ADMIN_KEY)(path, bodies[lap], expect=status)
    )
    return Figure(f"{BATCH:,} readings of {meters} meters, {sender}", ours, OTHER, theirs, 0.9)


def _race(rigs: Sequence[Rig], laps: int, call: Callable[[Rig, int], object]) -> list[float]:
    return race(laps, *(lambda lap, rig=rig: call(rig, lap) for rig in rigs))


def _round(rig: Rig, step: Duration, count: int) -> float:
    """The mean of an hour's rounds, with what is done hourly, and less what idling takes."""
    names, first = [f"zone{number}" for number in range(count)], slot_of(clock.now() - HOUR)
    times = np.arange(first - HISTORY, first + HOUR, step) // step * step
    flow = simulated_flow(times, timezone=ZONE["timezone"], seed=rig.seed).round(2)
    old, past = times < first - DAY, times <= first
    history = np.hstack(
        [with_faults(times[old], flow[old], rig.seed), [times[past & ~old], flow[past & ~old]]]
    )
    for name in names:
        ok(rig.api.put(f"/v1/zones/{name}", json=ZONE))
        for at in range(0, history.shape[1], POSTED_AT_ONCE):
            part = history[:, at : at + POSTED_AT_ONCE]
            post(rig.api, name, part[0].astype(int), part[1])
        rig.train(name)
    _await_round(rig, clock.now(), force=True)
    _await_rest(rig)

    idling = _used(rig, lambda: time.sleep(6)) / 6
    began = time.monotonic()

    def rounds() -> None:
        for end in range(first + SLOT, first + HOUR + 1, SLOT):
            new, now = np.flatnonzero((end - SLOT < times) & (times <= end)), clock.now()
            if len(new):
                rows = [(name, int(times[row]), float(flow[row])) for name in names for row in new]
                Wire(rig.api, ADMIN_KEY)("/v1/readings", as_json(rows))
            _await_round(rig, now, force=not len(new))
        _await_rest(rig)

    return (_used(rig, rounds) - idling * (time.monotonic() - began)) / (ROUNDS * count)


def _await_round(rig: Rig, since: int, *, force: bool) -> None:
    """Without a reading a zone is due after some minutes, which `force` skips."""
    with rig.database.write() as connection:
        zones = sa.Table("zones", sa.MetaData(), autoload_with=connection)
        checked = zones.c.get("detected_at", zones.c.get("watched_at"))
        if force:
            connection.execute(zones.update().values({checked: 1}))
    with rig.database.read() as connection:
        eventually(lambda: connection.scalar(sa.func.min(checked)) >= since, 600)


def _await_rest(rig: Rig) -> None:
    """Until the scheduler's workers have had nothing to do for longer than its polls take."""
    while _used(rig, lambda: time.sleep(3.5), workers_only=True):
        pass


def _used(rig: Rig, work: Callable[[], None], *, workers_only: bool = False) -> float:
    def so_far() -> float:
        return sum(processor_time(family(rig.api.process)[workers_only:]))

    before = so_far()
    work()
    return so_far() - before
