"""Workers that die, calls that hang, and SIGTERM in the middle of them."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from app.demand.time import HOUR
from app.store.database import Database
from tests.production.processes import await_end, events, family, trainings_held, workers
from tests.support import at, environment, eventually, ok, spawned, trained_zone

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
        with trainings_held(database):
            ok(api.post("/v1/zones/north/train"))
            job = ok(api.post("/v1/zones/north/backtest"))
            busy = workers(api.process)
            api.process.send_signal(signal.SIGTERM)
            await_end(busy)
        assert api.process.wait(60) == 0
        await_end(processes)
        with database.read() as connection:
            assert connection.exec_driver_sql("SELECT count(*) FROM models").scalar() == 1
            jobs = connection.exec_driver_sql("SELECT id, state FROM jobs").all()
        assert jobs == [(job["id"], "failed")]
    assert len(events(log)) == len(log.read_text().splitlines()) - 2  # all JSON but the greeting
