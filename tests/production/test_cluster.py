import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from app.core.errors import Unavailable
from app.core.time import HOUR
from app.service.runtime import cluster
from app.service.runtime.workers import Workers, outcome
from app.store import tables
from tests.production.cluster import own_dask
from tests.production.processes import trainings_held
from tests.support import at, eventually, ok, running, trained_zone

END = at("2026-05-04T00:00+02:00")
ZONES = ("north", "south")


@pytest.fixture
def dask(tmp_path):
    with own_dask(tmp_path) as started:
        yield started


def train(api, zone="north"):
    return api.post(f"/v1/zones/{zone}/train?wait=true")


def parameters(api, report):
    with api.runtime.database.read() as connection:
        query = tables.models.select().where(tables.models.c.id == report["model"])
        return connection.execute(query).one().parameters


def training_workers(client):
    return [worker for worker, stack in client.call_stack().items() if "train_zone" in str(stack)]


def backtest(api):
    job = ok(api.post("/v1/zones/north/backtest?origins=1"))["id"]
    path = f"/v1/zones/north/backtest/{job}"
    eventually(lambda: ok(api.get(path))["state"] != "running")
    ended = ok(api.get(path))
    assert ended["state"] == "done", ended
    return ended["result"]


def test_dask_makes_the_same_models_also_when_a_worker_is_killed(database_url, dask):
    with running(database_url) as api:
        local = [
            parameters(api, trained_zone(api, zone, END, 21, step=HOUR, seed=seed))
            for seed, zone in enumerate(ZONES)
        ]
        metrics = backtest(api)

    workers = dask.start(workers=2)
    with running(database_url, dask_address=dask.address) as api, ThreadPoolExecutor() as pool:
        assert [parameters(api, ok(reply)) for reply in pool.map(train, [api] * 2, ZONES)] == local
        assert backtest(api) == metrics

        with dask.client() as client, trainings_held(api.runtime.database):
            eventually(lambda: not any(client.has_what().values()), 10)  # nothing to run twice
            replies = pool.map(train, [api] * 2, ZONES)
            workers[eventually(lambda: training_workers(client))[0]].kill()
        assert [parameters(api, ok(reply)) for reply in replies] == local
        assert len(ok(api.get("/v1/zones/north/models"))["models"]) == 3


def test_a_cluster_that_is_absent_empty_or_lost_gives_503_until_it_returns(
    new_database, dask, monkeypatch
):
    def check_refused(cause):
        def refused_so():
            reply = train(api)
            assert (reply.status_code, reply.headers["retry-after"]) == (503, "5")
            return cause in reply.json()["detail"]

        eventually(refused_so)

    monkeypatch.setattr(cluster, "TIMEOUT_SECONDS", 2)
    with new_database("sqlite") as url, running(url, dask_address=dask.address) as api:
        ok(api.put("/v1/zones/north", json={"timezone": "UTC", "unit": "L/s"}))
        check_refused("cannot be reached")
        dask.start(workers=0)
        check_refused("has no workers")
        dask.kill()
        check_refused("cannot be reached")
        monkeypatch.undo()
        dask.start(workers=1)
        eventually(lambda: train(api).status_code == 409)  # a worker found too few readings


@pytest.mark.parametrize("victim", ["scheduler", "worker"])
def test_a_task_under_way_is_lost_with_the_scheduler_or_the_last_worker(dask, monkeypatch, victim):
    dask.start(workers=1)
    monkeypatch.setattr(cluster, "TIMEOUT_SECONDS", 3)
    with closing(Workers(1, 0, cluster.Cluster(dask.address))) as workers:
        task = eventually(lambda: workers._executor.size and workers.submit(time.sleep, 600))
        dask.processes[["scheduler", "worker"].index(victim)].kill()
        eventually(task.done)
        with pytest.raises(Unavailable, match="lost"):
            outcome(task)
