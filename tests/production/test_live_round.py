"""The live round, shared among real workers."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import psutil
import pytest

from app import clock
from app.core.errors import Unavailable
from app.core.time import HOUR, SLOT, slot_of
from app.service.alerting import live_round
from app.service.forecasting import hourly_round
from app.service.runtime import rounds
from app.service.runtime.workers import Workers
from tests.production.cluster import own_dask
from tests.support import ZONE, eventually, ok, post, running, simulated

ZONES = ["a", "b", "c", "d"]


@pytest.fixture
def dask(tmp_path):
    with own_dask(tmp_path) as started:
        yield started


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(rounds, "BATCH", 1)


@pytest.fixture
def bursts(database_url):
    """A database whose zones each have a burst that no round has seen."""
    now = slot_of(clock.now())
    times, flow = simulated(now, 8, step=3 * SLOT)
    old = times < now - 2 * HOUR
    with running(database_url) as api:
        for zone in ZONES:
            ok(api.put(f"/v1/zones/{zone}", json=ZONE | {"sensitivity": 0.5}))
            post(api, zone, times[old], flow[old])
            ok(api.post(f"/v1/zones/{zone}/train?wait=true"))
            live_round.detect_zone(api.runtime.database, zone, now - 2 * HOUR)
            post(api, zone, times[~old], flow[~old] + 200)
    return database_url


def run_round(api):
    live_round.detect_due(api.runtime, lambda: True)


def alerted(api):
    return sorted(alert["zone"] for alert in ok(api.get("/v1/alerts"))["alerts"])


def note_batches():
    """In a Dask worker: keep the zones that it is given."""
    real, live_round.batches = live_round.detect_zones, []

    def noting(database, beside, now):
        live_round.batches.extend(beside)
        real(database, beside, now)

    live_round.detect_zones = noting


def test_two_dask_workers_share_a_round_while_both_are_busy(bursts, dask):
    dask.start(workers=2)
    with running(bursts, dask_address=dask.address) as api, dask.client() as client:
        client.run(note_batches)
        eventually(lambda: api.runtime.trainers.size == 2)
        trainings = [api.runtime.trainers.submit(time.sleep, 600) for _ in range(2)]
        eventually(lambda: sum(map(len, client.processing().values())) == 2)
        run_round(api)

        assert alerted(api) == ZONES
        assert not any(training.done() for training in trainings)
        first, second = client.run(lambda: live_round.batches).values()
        assert first
        assert second
        assert sorted(first + second) == ZONES


@pytest.mark.parametrize("lost", ["a worker", "the cluster"])
def test_what_dask_loses_is_done_by_the_services_own_processes(bursts, dask, lost):
    def hang():
        live_round.detect_zones = lambda *_: setattr(live_round, "hangs", True) or time.sleep(600)

    workers = dask.start(workers=2)
    with running(bursts, dask_address=dask.address) as api, ThreadPoolExecutor() as pool:
        eventually(lambda: api.runtime.remote_detectors.size == 2)
        with dask.client() as client:
            client.run(hang, workers=[victim := min(workers)])
            under_way = pool.submit(run_round, api)
            eventually(lambda: client.run(lambda: hasattr(live_round, "hangs"))[victim])
        workers[victim].kill() if lost == "a worker" else dask.kill()
        under_way.result(100)
        assert alerted(api) == ZONES


def test_a_process_that_is_killed_in_a_round_loses_no_alert(bursts):
    with running(bursts, detection_processes=2) as api, ThreadPoolExecutor() as pool:
        others = set(psutil.Process().children())
        under_way = pool.submit(run_round, api)
        eventually(lambda: set(psutil.Process().children()) - others).pop().kill()
        under_way.result(100)
        assert alerted(api) == ZONES


def survive_unless_b(names, folder):
    if "b" in names:
        os._exit(1)
    for name in names:
        (folder / name).touch()
    return 0


def test_a_zone_that_kills_its_worker_holds_up_no_other(tmp_path, monkeypatch):
    def find_due():
        return [zone for zone in ZONES if not (tmp_path / zone).exists()]

    monkeypatch.setattr(rounds, "BATCH", 4)
    with closing(Workers(1, niceness=0)) as workers, pytest.raises(Unavailable, match="lost"):
        rounds.Round("watch", lambda: True, workers).run(
            find_due, lambda names: partial(survive_unless_b, names, tmp_path)
        )
    assert find_due() == ["b"]


def test_the_overviews_volumes_are_forecast_while_dask_is_away(bursts, dask):
    with running(bursts, dask_address=dask.address) as api:
        hourly_round.update_due(api.runtime, lambda: True)
        assert all(zone["today"] for zone in ok(api.get("/v1/overview"))["zones"])


def test_two_workers_that_are_given_one_zone_raise_its_alert_once(bursts):
    with running(bursts) as api, ThreadPoolExecutor() as pool:
        both = [(api.runtime.database, dict.fromkeys(ZONES, ()), clock.now() + n) for n in (0, 1)]
        list(pool.map(lambda task: live_round.detect_zones(*task), both))
        assert alerted(api) == ZONES
