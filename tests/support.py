"""Real servers and simulated readings for the tests."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import uvicorn

from app.cli.serve import SERVER
from app.core.time import DAY, SLOT
from app.main import create_app
from app.metering.simulation import simulated_flow
from app.settings import Settings

ADMIN_KEY = "an-admin-key-for-tests"
DIURNAL = str(Path(sys.executable).with_name("diurnal"))
ZONE = {"timezone": "Europe/Rome", "unit": "m3/h", "country": "IT"}


def at(text):
    """The instant of an ISO time, which is in UTC unless it says otherwise."""
    return pd.Timestamp(text).value // 1_000_000


def iso(instant):
    return pd.Timestamp(instant, unit="ms", tz="UTC").isoformat()


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def connect(url, key=ADMIN_KEY):
    return httpx.Client(base_url=url, headers=bearer(key), timeout=120, trust_env=False)


def ok(reply):
    assert reply.is_success, f"{reply.status_code} {reply.text}"
    return reply.json() if reply.content else None


def eventually(check, seconds=90):
    """Wait until `check` returns something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return found


def simulated(end, days, *, step=SLOT, seed=0):
    times = np.arange(end - int(days * DAY), end, step)
    return times, simulated_flow(times, timezone=ZONE["timezone"], seed=seed)


def as_csv(meter, times, values):
    stamps = np.datetime_as_string(np.asarray(times).astype("datetime64[ms]"), timezone="UTC")
    return pd.DataFrame({"time": stamps, meter: values}).to_csv(index=False)


def post(api, meter, times, values):
    return ok(api.post("/v1/readings", content=as_csv(meter, times, values)))


def trained_zone(api, name, end, days=21, *, step=SLOT, seed=0, **settings):
    """A zone with simulated readings up to `end`. Returns its model's report."""
    ok(api.put(f"/v1/zones/{name}", json=ZONE | settings))
    post(api, name, *simulated(end, days, step=step, seed=seed))
    return ok(api.post(f"/v1/zones/{name}/train", params={"wait": True}))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(database_url, **settings):
    """The service on a real socket, in this process. The client's `runtime` is its inside."""
    settings = {"scheduler": False, "admin_key": ADMIN_KEY} | settings
    app = create_app(Settings(database_url=database_url, **settings))
    server = uvicorn.Server(uvicorn.Config(app, port=0, **SERVER))
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        eventually(lambda: server.started or not thread.is_alive())
        with connect("http://{}:{}".format(*server.servers[0].sockets[0].getsockname())) as api:
            api.runtime, api.app = app.state.runtime, app
            yield api
    finally:
        server.should_exit = True
        thread.join()


def environment(database_url, **variables):
    ours = {"DATABASE_URL": database_url, "ADMIN_KEY": ADMIN_KEY} | variables
    return os.environ | {f"DIURNAL_{name}": value for name, value in ours.items()}


def diurnal(*arguments, env=None):
    command = [DIURNAL, *map(str, arguments)]
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=300)


def answers(api, path="/healthz"):
    try:
        return api.get(path).is_success
    except httpx.TransportError:
        return False


@contextmanager
def spawned(env, log, *arguments, command=(DIURNAL, "serve"), **options):
    """The service as a process of its own, writing to the file `log`. The client has `process`."""
    port = free_port()
    with log.open("ab") as output, connect(f"http://127.0.0.1:{port}") as api:
        line = [*command, "--port", str(port), *arguments]
        api.process = subprocess.Popen(line, env=env, stdout=output, stderr=output, **options)
        try:
            eventually(lambda: api.process.poll() is not None or answers(api))
            assert api.process.poll() is None, log.read_text()
            yield api
        finally:
            api.process.send_signal(signal.SIGTERM)
            api.process.wait(60)
