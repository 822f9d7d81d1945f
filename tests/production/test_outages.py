"""The database stops, freezes or fills its disk, and the service recovers unaided."""

import errno
import os
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from app.core.time import HOUR
from app.store.engine import database
from tests.production.gateway import Gateway
from tests.production.postgres import own_postgres
from tests.production.processes import events
from tests.support import answers, at, environment, eventually, ok, running, spawned, trained_zone

END = at("2026-05-04T00:00+02:00")
TRAIN, FORECAST = "/v1/zones/north/train?wait=true", "/v1/zones/north/forecast?start=latest"


def check_refused(reply):
    assert (reply.status_code, reply.headers.get("retry-after")) == (503, "5"), reply.text
    assert reply.headers["content-type"] == "application/problem+json"


def check_recovers(api, gateway):
    for call in (lambda: gateway.send(api), lambda: api.post(TRAIN), lambda: api.get(FORECAST)):
        eventually(lambda call=call: (reply := call()).is_success or check_refused(reply))
    assert answers(api, "/readyz")
    gateway.check(api)


def test_the_database_stops_and_returns(postgres, log):
    gateway = Gateway("inlet")
    with spawned(environment(postgres.url), log) as api:
        trained_zone(api, "north", END, 7, step=HOUR)
        ok(gateway.send(api))
        postgres.stop()
        for reply in (gateway.send(api), api.get(FORECAST), api.post(TRAIN), api.get("/readyz")):
            check_refused(reply)
        assert answers(api, "/healthz")
        assert "diurnal_readings_accepted_total" in api.get("/metrics").text
        postgres.start()
        check_recovers(api, gateway)
        eventually(lambda: len(events(log, "leading")) > 1)


def test_the_database_freezes_and_thaws(postgres, monkeypatch):
    gateway = Gateway("inlet")
    with running(f"{postgres.url}?connect_timeout=2") as api:
        trained_zone(api, "north", END, 7, step=HOUR)
        monkeypatch.setattr(database, "TIMEOUT_SECONDS", 2)
        api.runtime.database.close()  # only new connections take the new timeout
        eventually(lambda: gateway.send(api).is_success)
        ok(api.get(FORECAST))
        with postgres.frozen():
            check_refused(gateway.send(api))  # on a connection that was open
            for path in ("/readyz", FORECAST, FORECAST):
                check_refused(api.get(path))
            assert answers(api, "/healthz")
        monkeypatch.undo()
        check_recovers(api, gateway)


@pytest.fixture
def small_disk(require):
    require(os.environ.get("DIURNAL_TEST_ALL"), "mounts a file system: set DIURNAL_TEST_ALL")
    sudo = ["sudo", "-n"] if os.geteuid() else []
    with TemporaryDirectory() as folder:
        subprocess.run([*sudo, "mount", "-t", "tmpfs", "-o", "size=80m", "x", folder], check=True)
        yield Path(folder)
        subprocess.run([*sudo, "umount", "--lazy", folder], check=True)


@contextmanager
def filled(disk):
    with pytest.raises(OSError) as full, (disk / "filler").open("wb", buffering=0) as filler:
        while True:
            filler.write(bytes(2**16))
    assert full.value.errno == errno.ENOSPC
    yield
    (disk / "filler").unlink()


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_the_disk_fills_and_is_cleared(small_disk, kind, request, log):
    gateway, url = Gateway("inlet", size=2000), f"sqlite:///{small_disk}/diurnal.db"
    with ExitStack() as stack:
        if kind == "postgresql":
            request.getfixturevalue("needs_postgres")
            url = stack.enter_context(own_postgres(inside=small_disk)).url
        env = environment(url, SCHEDULER="false") | {"TMPDIR": str(small_disk)}
        api = stack.enter_context(spawned(env, log, "--workers", "2"))
        eventually(lambda: len(events(log, "Application startup complete.")) == 2)
        trained_zone(api, "north", END, 7, step=HOUR)
        ok(gateway.send(api))
        spooled = bytes(5 * 2**20)
        api.post("/v1/readings", content=spooled)  # or Python would pass over a full TMPDIR
        with filled(small_disk):
            eventually(lambda: not gateway.send(api).is_success)
            for _ in range(3):
                check_refused(gateway.send(api))
            check_refused(api.post("/v1/readings", content=spooled))
            ok(api.get(FORECAST))
        check_recovers(api, gateway)
