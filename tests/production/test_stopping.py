"""Workers that die, calls that hang, and SIGTERM in the middle of them."""

import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from app.core.time import HOUR
from app.store.engine.database import Database
from tests.production.hasty import HASTY
from tests.production.processes import await_end, events, family, trainings_held, workers
from tests.support import (
    ADMIN_KEY,
    ZONE,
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
TRAIN = "/v1/zones/north/train?wait=true"


def test_a_training_process_dies_and_then_the_service_is_stopped_mid_training(database_url, log):
    env = environment(database_url, SCHEDULER="false", TRAINING_PROCESSES="1")
    with spawned(env, log) as api, closing(Database(database_url)) as database:
        with ThreadPoolExecutor() as pool:
            ok(api.put("/v1/zones/north", json={"timezone": "UTC", "unit": "L/s"}))
            with trainings_held(database):
                training = pool.submit(api.post, TRAIN)
                eventually(lambda: workers(api.process))[0].kill()
            reply = training.result()
        assert (reply.status_code, reply.headers["retry-after"]) == (503, "5")
        assert "lost" in ok(api.get("/v1/zones/north"))["state"]["training_problem"]
        assert 'diurnal_job_failures_total{job="training"} 1.0' in api.get("/metrics").text

        trained_zone(api, "north", END, 7, step=HOUR)
        assert ok(api.get("/v1/zones/north"))["state"]["training_problem"] is None

        processes = family(api.process)
        (worker,) = workers(api.process)
        worker.suspend()
        ok(api.post("/v1/zones/north/train"))
        job = ok(api.post("/v1/zones/north/backtest"))
        with trainings_held(database):
            worker.resume()
            api.process.send_signal(signal.SIGTERM)
            await_end([worker])
        assert api.process.wait(60) == 0
        await_end(processes)
        with database.read() as connection:
            assert connection.exec_driver_sql("SELECT count(*) FROM models").scalar() == 1
            assert connection.exec_driver_sql("SELECT training_problem FROM zones").scalar() is None
            jobs = connection.exec_driver_sql("SELECT id, state FROM jobs").all()
        assert jobs == [(job["id"], "failed")]
    assert len(events(log)) == len(log.read_text().splitlines()) - 2  # all JSON but the greeting


def test_a_weather_service_that_hangs_holds_up_neither_work_nor_a_stop(database_url, stand_in, log):
    stand_in.answering.clear()
    env = environment(database_url, WEATHER_URL=stand_in.url, WEATHER_KEY="weather-secret")
    with spawned(env, log, command=HASTY) as api:
        ok(api.put("/v1/zones/placed", json=ZONE | {"latitude": 45.65, "longitude": 13.78}))
        assert eventually(lambda: stand_in.calls)[0][1]["apikey"] == "weather-secret"
        post(api, "north", *simulated(END, 3, step=HOUR))
        ok(api.put("/v1/zones/north", json=ZONE))
        eventually(lambda: api.get("/v1/zones/north/forecast?start=latest").is_success)
    assert api.process.returncode == 0

    stand_in.answering.set()
    with running(database_url, scheduler=True, weather_url=stand_in.url):
        eventually(lambda: len(stand_in.calls) > 1)
    assert not any(secret in log.read_text() for secret in ("weather-secret", ADMIN_KEY))


def test_sigterm_lets_an_upload_finish(database_url, log):
    body = b"time,inlet\n2026-01-01T00:00Z,7\n"
    with (
        spawned(environment(database_url, SCHEDULER="false"), log) as api,
        socket.create_connection(("127.0.0.1", api.base_url.port)) as gateway,
    ):
        gateway.sendall(
            f"POST /v1/readings HTTP/1.1\r\nHost: diurnal\r\nAuthorization: Bearer {ADMIN_KEY}\r\n"
            f"Expect: 100-continue\r\nContent-Length: {len(body)}\r\n\r\n".encode()
        )
        assert gateway.recv(1000).startswith(b"HTTP/1.1 100")
        api.process.send_signal(signal.SIGTERM)
        eventually(lambda: events(log, "Shutting down"))
        gateway.sendall(body)
        assert gateway.recv(1000).startswith(b"HTTP/1.1 200")
        assert api.process.wait(60) == 0
    with running(database_url) as api:
        assert ok(api.get("/v1/readings?meter=inlet"))["readings"][0]["value"] == 7
