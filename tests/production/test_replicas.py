"""Several processes on one database."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

from prometheus_client.parser import text_string_to_metric_families

from app import clock
from app.core.time import HOUR, slot_of
from app.service.catalog import zones
from app.store.engine.database import Database
from tests.production.hasty import HASTY
from tests.production.processes import await_end, events, family, workers
from tests.support import (
    ZONE,
    answers,
    at,
    environment,
    eventually,
    ok,
    post,
    running,
    simulated,
    spawned,
    trained_zone,
)

END = at("2026-05-04T00:00+02:00")
FORECAST = "/v1/zones/north/forecast?start=latest"
PLACE = {"latitude": 45.65, "longitude": 13.78}


def test_replicas_start_together_do_each_job_once_and_outlive_their_leader(
    database_url, stand_in, log
):
    def add_zone(api, name):
        """The readings first, so that there is one change to train for."""
        post(api, name, *simulated(END, 3, step=HOUR))
        ok(api.put(f"/v1/zones/{name}", json=ZONE))
        eventually(lambda: any(event["zone"] == name for event in events(log, "trained")))

    env = environment(database_url, WEATHER_URL=stand_in.url, TRAINING_PROCESSES="1")
    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        replicas = [spawned(env, log, command=HASTY) for _ in range(3)]
        apis = list(pool.map(stack.enter_context, replicas))
        database = stack.enter_context(closing(Database(database_url)))
        ok(apis[0].put("/v1/zones/placed", json=ZONE | PLACE))
        add_zone(apis[1], "north")
        eventually(lambda: zones.get(database, "placed").state.weather_due)
        (leading,) = events(log, "leading")
        (leader,) = [api for api in apis if api.process.pid == leading["process"]]
        follower, other = (api for api in apis if api is not leader)

        processes = family(leader.process)
        leader.process.kill()
        await_end(processes)
        add_zone(follower, "south")
        _, successor = events(log, "leading")
        trained = [(event["zone"], event["process"]) for event in events(log, "trained")]
        assert trained == [("north", leading["process"]), ("south", successor["process"])]
        assert len(ok(other.get("/v1/zones/north/models"))["models"]) == 1
        assert len(stand_in.calls) == 1
        assert '"level": "error"' not in log.read_text()


def test_no_replica_serves_a_forecast_that_another_has_outdated(database_url, log):
    env = environment(database_url, SCHEDULER="false")
    with running(database_url) as writer, spawned(env, log) as reader:
        first = trained_zone(writer, "north", END, 7, step=HOUR)["model"]
        spell = {"start": "2026-05-02T00:00Z", "end": "2026-05-03T00:00Z", "reason": "flushing"}
        changes = (
            lambda: post(writer, "north", [END], [70]),
            lambda: post(writer, "north", [END], [75]),
            lambda: ok(writer.post("/v1/zones/north/exclusions", json=spell)),
            lambda: ok(writer.post("/v1/zones/north/train?wait=true")),
            lambda: ok(writer.put("/v1/zones/north/pin", json={"model": first})),
            lambda: ok(writer.put("/v1/zones/north", json=ZONE | {"unit": "L/s"})),
        )
        for change in changes:
            before = reader.get(FORECAST)
            change()
            after = ok(reader.get(FORECAST, headers={"If-None-Match": before.headers["etag"]}))
            assert ok(before)["days"] != after["days"] == ok(writer.get(FORECAST))["days"]
        ok(writer.delete("/v1/zones/north"))
        assert reader.get(FORECAST).status_code == 404


def figure(api, name, **labels):
    return sum(
        sample.value
        for metric in text_string_to_metric_families(api.get("/metrics").text)
        for sample in metric.samples
        if sample.name == f"diurnal_{name}" and labels.items() <= sample.labels.items()
    )


def test_metrics_count_for_all_workers(database_url, log):
    def send_to(worker):
        """A stopped worker accepts no connection."""
        others = [process for process in servers if process != worker]
        for process in others:
            process.suspend()
        try:
            body = "meter,time,value\ninlet,2026-01-01T00:00Z,1\ninlet,never,2\n"
            ok(api.post("/v1/readings", content=body))
        finally:
            for process in others:
                process.resume()

    env = environment(database_url, SCHEDULER="false")
    with spawned(env, log, "--workers", "2") as api:
        api.headers["Connection"] = "close"
        answers(api)  # it closes the connection that was open
        eventually(lambda: len(events(log, "Application startup complete.")) == 2)
        servers = workers(api.process)
        for worker in servers:
            send_to(worker)
        assert figure(api, "readings_accepted_total") == 2
        assert figure(api, "readings_rejected_total") == 2
        assert figure(api, "request_seconds_count", route="/v1/readings", status="200") == 2

        newest = slot_of(clock.now()) - 3 * HOUR
        trained_zone(api, "north", newest + HOUR, 3, step=HOUR)
        age = figure(api, "zone_reading_age_seconds", zone="north")
        assert 3 * 3600 <= age <= (clock.now() - newest) / 1000
        assert 0 < figure(api, "zone_model_age_seconds", zone="north") < age - 3 * 3600
        processes = family(api.process)
    assert api.process.returncode == 0
    await_end(processes)
