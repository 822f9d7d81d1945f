"""A hundred zones and a thousand, each with a year of readings, under the real scheduler."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
import sqlalchemy as sa

from app import clock
from app.core.time import SECOND, SLOT, Instant
from app.service.catalog import zones
from app.service.catalog.schemas import ZoneSettings
from app.store import tables
from bench.features import dashboard
from bench.rig import Figure, Rig, Wire, as_json, seconds, serving, storage
from tests.support import ZONE, eventually

ROUNDS, PROBES, PROBE_PAUSE = 3, 800, 0.02


class Load(NamedTuple):
    round: float
    processor: float  # seconds a zone, in all of the service's processes
    idle_p99: float
    busy_p99: float
    memory: float  # MB
    stored: float  # bytes a reading
    pages: tuple[float, float] | None


def fleet(kind: str, seed: int, most: int, days: int) -> Iterator[Figure]:
    few, many = (_load(kind, seed, count, days) for count in (most // 10, most))
    what = f"{most:,} zones"
    yield Figure(f"{what}: a round", many.round, "its five minutes", SLOT / SECOND, 5)
    fewer = f"{most // 10:,} zones"
    yield Figure(f"{what}: processor time a zone", many.processor, fewer, few.processor, 1 / 1.3)
    yield Figure(
        f"{what}: p99 of ingestion in training", many.busy_p99, "idle", many.idle_p99, 1 / 3
    )
    yield Figure(f"{what}: peak memory", many.memory, "the budget", 1500, 1, "MB")
    yield Figure("a stored reading", many.stored, "a time and a value", 16, None, "B")
    for page, *took in zip(
        ("all zones", "one zone"), many.pages or (), few.pages or (), strict=False
    ):
        yield Figure(f"{what}: the dashboard of {page}", took[0], fewer, took[1])


def _load(kind: str, seed: int, count: int, days: int) -> Load:
    with storage(kind) as (url, folder):
        with serving(url, folder, seed) as rig:
            times, values = rig.zone("zone0", days, ago=(ROUNDS + 1) * SLOT)
            _copy_zone(rig, count)
            stored = _bytes_stored(rig) / (count * len(times))
        with serving(url, folder, seed, scheduler=True) as rig:
            _await_watched(rig, 1)
            service, write = psutil.Process(rig.api.process.pid), Wire(rig.api, rig.key("write"))

            def live_round(number: int) -> tuple[float, float]:
                instant, value = int(times[-1]) + number * SLOT, float(values[number - 289])
                body = as_json([(f"zone{zone}", instant, value) for zone in range(count)])
                used, began = _processor_time(service), clock.now()
                write("/v1/readings", body)
                _await_watched(rig, began)
                return (clock.now() - began) / SECOND, (_processor_time(service) - used) / count

            local, processor = np.median([live_round(n + 1) for n in range(ROUNDS)], axis=0)
            idle = _p99(write, "idle", int(times[-1]))
            pages = dashboard(rig)
            _begin_night(rig)
            busy = _p99(write, "busy", int(times[-1]))
            return Load(local, processor, idle, busy, _peak_memory(service), stored, pages)


def _copy_zone(rig: Rig, count: int) -> None:
    """Inside the database: posting and training each would take an hour, and time nothing."""
    for number in range(1, count):
        zones.put(rig.database, f"zone{number}", ZoneSettings(**ZONE))
    with rig.database.write() as connection:
        run = connection.exec_driver_sql
        if not rig.database.file:
            run("ALTER TABLE readings DROP CONSTRAINT readings_pkey")
        run("CREATE TEMPORARY TABLE first AS SELECT * FROM readings ORDER BY time")
        for meter in run("SELECT id FROM meters WHERE name <> 'zone0' ORDER BY id").scalars().all():
            run(f"INSERT INTO readings SELECT {meter}, time, value, quality, verdict FROM first")
        if not rig.database.file:
            run("ALTER TABLE readings ADD PRIMARY KEY (meter_id, time)")
        run("UPDATE meters SET watermark = (SELECT max(watermark) FROM meters)")
        model = connection.execute(tables.models.select()).one()._asdict()
        del model["id"]
    for zone in zones.every(rig.database):
        trained = {"trained_at": clock.now(), "trained_history": zone.history}
        with rig.database.write() as connection:
            connection.execute(tables.models.insert(), model | {"zone_id": zone.id})
            connection.execute(tables.zones.update().filter_by(id=zone.id), trained)
    if not rig.database.file:  # what autovacuum would long have done
        with rig.database.read() as connection:
            connection.exec_driver_sql("VACUUM ANALYZE")
            connection.exec_driver_sql("CHECKPOINT")


def _bytes_stored(rig: Rig) -> int:
    if rig.database.file:
        return Path(rig.database.file).stat().st_size
    with rig.database.read() as connection:
        return connection.scalar(sa.text("SELECT pg_database_size(current_database())"))


def _await_watched(rig: Rig, since: Instant) -> None:
    behind = sa.select(sa.func.count()).where(
        (tables.zones.c.detected_at < since) | (tables.zones.c.issued_for == 0)
    )
    with rig.database.read() as connection:
        while connection.scalar(behind):
            time.sleep(0.1)


def _begin_night(rig: Rig) -> None:
    with rig.database.write() as connection:
        connection.execute(tables.zones.update().values(trained_at=1))
    eventually(lambda: any(zone.trained_at > 1 for zone in zones.every(rig.database)))


def _p99(write: Wire, name: str, end: Instant) -> float:
    """Of batches of 100 readings."""
    took = []
    for probe in range(PROBES):
        body = as_json([(f"{name}{n}", end + probe * SECOND, probe / 8) for n in range(100)])
        took.append(seconds(write, "/v1/readings", body))
        time.sleep(PROBE_PAUSE)
    return float(np.quantile(took, 0.99))


def _processor_time(service: psutil.Process) -> float:
    return sum(sum(one.cpu_times()[:2]) for one in (service, *service.children(recursive=True)))


def _peak_memory(service: psutil.Process) -> float:
    """The sum of each process's own peak, as Linux records it."""
    family = (service, *service.children(recursive=True))
    reports = (Path(f"/proc/{one.pid}/status").read_text() for one in family)
    return sum(int(report.split("VmHWM:")[1].split()[0]) for report in reports) * 1024 / 1e6
