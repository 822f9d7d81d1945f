import os
import socket
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from app import clock
from app.api.common import middleware
from app.core.errors import TooMany
from app.core.time import MINUTE
from app.service.runtime.workers import Workers
from tests.support import ADMIN_KEY, DIURNAL, at, environment, eventually, ok, post


def test_requests_past_the_limit_are_refused_until_others_end(api, monkeypatch):
    monkeypatch.setattr(middleware, "MOST_AT_ONCE", 1)
    with socket.create_connection((api.base_url.host, api.base_url.port)) as slow:
        head = f"Host: x\r\nAuthorization: Bearer {ADMIN_KEY}\r\nContent-Length: 9"
        slow.sendall(f"POST /v1/readings HTTP/1.1\r\n{head}\r\n\r\n".encode())
        refused = eventually(lambda: (reply := api.get("/v1/zones")).is_error and reply)
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "5")
        ok(api.get("/healthz"))
    eventually(lambda: api.get("/v1/zones").is_success)


def test_tasks_past_their_limit_are_refused_until_others_end(tmp_path):
    os.mkfifo(gate := tmp_path / "gate")
    with closing(Workers(1, niceness=0)) as workers:
        held = workers.submit_within(1, "readers", Path.read_text, gate)
        with pytest.raises(TooMany, match="readers are under way"):
            workers.submit_within(1, "readers", abs, -1)
        other = workers.submit_within(1, "others", abs, -2)
        gate.write_text("open")
        assert (held.result(), other.result()) == ("open", 2)
        assert workers.submit_within(1, "readers", abs, -3).result() == 3


def test_ten_million_readings_import_in_bounded_memory_beside_live_ones(api, require, tmp_path):
    require(os.environ.get("DIURNAL_TEST_ALL"), "slow: set DIURNAL_TEST_ALL")
    meters, rows = 20, 500_000 if api.runtime.database.file else 50_000
    stamps = np.datetime_as_string((at("2024-01-01") + MINUTE * np.arange(rows)).astype("M8[ms]"))
    cells = "".join(f",{meter}.25" for meter in range(meters))
    with (file := tmp_path / "large.csv").open("w") as text:
        text.write("time" + "".join(f",large{meter}" for meter in range(meters)) + "\n")
        text.writelines(f"{stamp}Z{cells}\n" for stamp in stamps.tolist())

    env = environment(api.runtime.settings.database_url.get_secret_value())
    peak_kb, live = 0, 0
    with subprocess.Popen([DIURNAL, "import", file], env=env, stdout=subprocess.PIPE) as loading:
        while loading.poll() is None:
            status = Path(f"/proc/{loading.pid}/status").read_text()
            peak_kb = max(peak_kb, int((status + "VmHWM: 0").split("VmHWM:")[1].split()[0]))
            assert post(api, "live", [clock.now()], [1])["accepted"] == 1
            first, last = (
                api.get("/v1/readings", params={"meter": "large0", "start": start, "limit": 1})
                for start in (stamps[0], stamps[-1])
            )
            live += first.is_success and not ok(last)["readings"]
        assert f"{meters * rows:,} readings" in loading.stdout.read().decode()
    assert live > 3
    assert 0 < peak_kb < 400_000


def test_a_body_may_name_more_meters_than_a_statement_takes_values(api):
    rows = "".join(f"tag{number},2026-03-02 06:00,1\n" for number in range(70_000))
    reply = ok(api.post("/v1/readings", content=f"meter,time,value\n{rows}"))
    assert reply["rejected_count"] == 70_000
    assert "has no time zone" in reply["rejected"][0]["reason"]
