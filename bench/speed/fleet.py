"""Many zones and a tenth as many, under the real scheduler: on its own processes, and on Dask."""

import time
from collections.abc import Iterable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import psutil
import sqlalchemy as sa

from app import clock
from app.core.time import SECOND, SLOT, Instant
from app.service.catalog import zones
from app.store import tables
from app.store.catalog.zones import STATES
from bench.speed.copies import copy_zone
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
from tests.support import eventually

ROUNDS, DASK_ROUNDS, PROBES, PROBE_PAUSE = 3, 2, 800, 0.02
MOST_MEMORY = 2000  # MB
CALLS = {
    "a page of the overview": "/v1/overview?limit=100",
    "the overview's counts": "/v1/overview/counts",
    "the alerts": "/v1/alerts",
    "the metrics": "/metrics",
}
PAGES = {
    "all zones": ("", "tbody tr"),
    "one zone": ("zone=zone0", ".xtick"),
    "leakage": ("page=leakage", ".league tbody tr"),
    "meters": ("page=meters", "tbody tr"),
}


class Gateway:
    """It sends every zone's next reading, and waits until all have been checked."""

    def __init__(self, count: int, times: np.ndarray, values: np.ndarray) -> None:
        self.count, self._readings = count, zip(times.tolist(), values.tolist(), strict=True)

    def live_round(self, rig: Rig, processes: Iterable[psutil.Process]) -> list[float]:
        """Seconds from the sending to the last check, and the processor time of each process."""
        (instant, value), processes = next(self._readings), list(processes)
        body = as_json([(f"zone{zone}", instant, value) for zone in range(self.count)])
        write, used = Wire(rig.api, rig.key("write")), np.array(processor_time(processes))
        began = clock.now()
        write("/v1/readings", body)
        behind = tables.zones.c.status["newest_reading"].as_float() != instant
        _await_none(rig, tables.zones.select().where(behind))
        return [(clock.now() - began) / SECOND, *processor_time(processes) - used]


def fleet(kind: str, seed: int, most: int, days: int) -> Iterator[Figure]:
    """What has no baseline of its own is set beside the smaller fleet's."""
    held = {}
    for figure in _measure(kind, seed, most, days, whole=True):
        named = figure._replace(path=f"{most:,} zones: {figure.path}")
        if figure.baseline:
            yield named
        else:
            held[figure.path] = named
    for fewer in _measure(kind, seed, most // 10, days):
        if figure := held.get(fewer.path):
            yield figure._replace(baseline=f"{most // 10:,} zones", theirs=fewer.ours)


def _measure(kind: str, seed: int, count: int, days: int, whole: bool = False) -> Iterator[Figure]:
    with storage(kind) as (url, folder):
        with serving(url, folder, seed) as rig:
            rounds = DASK_ROUNDS + 1 + ROUNDS + 1  # one starts the workers, and one is in training
            times, values = rig.history(days, ago=0)
            copy_zone(rig, count, times[:-rounds], values[:-rounds])
            stored = _bytes_stored(rig) / (count * len(times))
            yield Figure("all that is stored, for a reading", stored, "16 bytes", 16, None, "B")
        gateway = Gateway(count, times[-rounds:], values[-rounds:])
        if whole and find_spec("distributed"):
            yield from _on_dask(partial(serving, url, folder, seed), folder, gateway)
        with serving(url, folder, seed, scheduler=True) as rig:
            yield from _on_processes(rig, gateway)
            if whole:
                yield from _in_training(rig, gateway)


def _on_processes(rig: Rig, gateway: Gateway) -> Iterator[Figure]:
    service, count, five_minutes = rig.api.process, gateway.count, SLOT / SECOND
    laps = []
    for _ in range(1 + ROUNDS):
        _await_hourly(rig)
        took, *used = gateway.live_round(rig, family(service))
        laps.append((took, sum(used) / count))
    took, used = np.median(laps[1:], axis=0)
    yield Figure("a live round", took, "its five minutes", five_minutes, 3)
    yield Figure("its processor time a zone", used, "", 0, 1 / 1.3)

    _update_zones(rig, forecast_version=None)
    took = seconds(_await_hourly, rig)
    yield Figure("an hourly round", took, "its hour", 12 * five_minutes)

    for name, path in CALLS.items():
        read = Wire(rig.api, rig.key("read"))
        yield Figure(name, *race(3, lambda _, read=read, path=path: read(path)), "", 0)
    for name, load in zip(PAGES, page_loads(rig, dict(PAGES.values())), strict=False):
        yield Figure(f"the dashboard's page of {name}", load.seconds, "", 0)


def _in_training(rig: Rig, gateway: Gateway) -> Iterator[Figure]:
    idle = _p99(rig, "idle")
    _update_zones(rig, trained_at=1)
    eventually(lambda: zones.get(rig.database, "zone0").state.trained_at > 1)
    yield Figure("p99 of ingestion in training", _p99(rig, "busy"), "idle", idle, 1 / 3)
    took = gateway.live_round(rig, ())[0]
    yield Figure("a live round in training", took, "its five minutes", SLOT / SECOND, 3)
    memory = _peak_memory(family(rig.api.process)) + _database_memory(rig)
    yield Figure("peak memory, with the database's", memory, "the budget", MOST_MEMORY, 1, "MB")


def _on_dask(serve: partial, folder: Path, gateway: Gateway) -> Iterator[Figure]:
    from tests.production.cluster import own_dask

    with own_dask(folder) as dask:
        workers = [psutil.Process(worker.pid) for worker in dask.start(workers=2).values()]
        with serve(scheduler=True, DASK_ADDRESS=dask.address) as rig:
            for _ in range(DASK_ROUNDS):
                _await_hourly(rig)
                took, *used = gateway.live_round(rig, workers)
    yield Figure("a live round on two Dask workers", took, "its five minutes", SLOT / SECOND, 3)
    yield Figure("the busier worker's processor time", max(used), "the other's", min(used), 0.8)


def _await_hourly(rig: Rig) -> None:
    zone = STATES.selected_columns
    _await_none(rig, STATES.having(zone.hour_version.is_distinct_from(zone.forecast_version)))


def _await_none(rig: Rig, behind: sa.Select) -> None:
    """It asks seldom while many are behind, to leave the processor to them."""
    with rig.database.read() as connection:
        while count := connection.scalar(sa.select(sa.func.count()).select_from(behind.subquery())):
            time.sleep(min(0.1 + count / 1000, 3))


def _update_zones(rig: Rig, **values: Instant | None) -> None:
    with rig.database.write() as connection:
        connection.execute(tables.zones.update().values(values))


def _bytes_stored(rig: Rig) -> int:
    if rig.database.file:
        return Path(rig.database.file).stat().st_size
    with rig.database.read() as connection:
        return connection.scalar(sa.text("SELECT pg_database_size(current_database())"))


def _p99(rig: Rig, name: str) -> float:
    """Of batches of 100 readings."""
    took, write, start = [], Wire(rig.api, rig.key("write")), clock.now() - PROBES * SECOND
    for probe in range(PROBES):
        body = as_json([(f"{name}{n}", start + probe * SECOND, probe / 8) for n in range(100)])
        took.append(seconds(write, "/v1/readings", body))
        time.sleep(PROBE_PAUSE)
    return float(np.quantile(took, 0.99))


def _peak_memory(processes: Iterable[psutil.Process]) -> float:
    """The sum of each process's own peak in MB, as Linux records it."""
    reports = (Path(f"/proc/{one.pid}/status").read_text() for one in processes)
    return sum(int(report.split("VmHWM:")[1].split()[0]) for report in reports) * 1024 / 1e6


def _database_memory(rig: Rig) -> float:
    """PostgreSQL's present MB, with what its processes share counted once."""
    if rig.database.file:
        return 0
    with rig.database.read() as connection:
        server = psutil.Process(connection.scalar(sa.text("SELECT pg_backend_pid()"))).parent()
        return sum(process.memory_full_info().pss for process in family(server)) / 1e6
