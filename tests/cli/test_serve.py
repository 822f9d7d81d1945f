import json
import re
import shlex
import socket

import httpx
import pytest

from tests.support import ADMIN_KEY, DIURNAL, bearer, diurnal, environment, eventually, ok, spawned


def test_the_first_start_shows_a_key_once_and_the_command_manages_more(database_url, tmp_path):
    env, log = environment(database_url, ADMIN_KEY="", SCHEDULER="false"), tmp_path / "log"
    with spawned(env, log):
        pass
    with spawned(env, log) as api:
        (first,) = re.findall(r"dk_\w+", log.read_text())
        assert ok(api.get("/v1/key", headers=bearer(first)))["role"] == "admin"
        made = diurnal("key", "create", "[wall]", "--role", "read", "--zone", "north", env=env)
        key = bearer(made.stdout.strip())
        assert ok(api.get("/v1/key", headers=key)) == {
            "name": "[wall]",
            "role": "read",
            "zones": ["north"],
        }
        assert "Database: " in made.stderr
        assert "[wall]" in diurnal("key", "list", env=env).stdout
        diurnal("key", "revoke", "[wall]", env=env)
        assert api.get(f"/v1/key?key={first}", headers=key).status_code == 401
    assert api.process.returncode == 0
    events = [json.loads(line) for line in log.read_text().splitlines() if line.startswith("{")]
    assert any(event.get("status") == 401 for event in events)
    assert "dk_" not in str(events)


def test_a_weak_key_or_a_wrong_url_is_refused_without_being_shown(tmp_path):
    weak = diurnal("serve", env=environment(f"sqlite:///{tmp_path}/a.db", ADMIN_KEY="hunter2"))
    wrong = diurnal("serve", env=environment("mysql://me:hunter2@localhost/db"))
    assert (weak.returncode, wrong.returncode) == (1, 1)
    assert "16" in weak.stderr
    assert "DIURNAL_DATABASE_URL" in wrong.stderr
    assert "hunter2" not in weak.stderr + wrong.stderr


def test_a_wrong_setting_is_named_by_its_variable(tmp_path):
    run = diurnal("serve", env=environment(f"sqlite:///{tmp_path}/a.db", SCHEDULER="maybe"))
    assert run.stderr.startswith("Error: DIURNAL_SCHEDULER: ")


@pytest.mark.parametrize("command", ["serve", "demo"])
def test_a_port_in_use_does_not_spend_the_first_key(command, tmp_path):
    env = environment(f"sqlite:///{tmp_path}/a.db", ADMIN_KEY="")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run = diurnal(command, "--port", taken.getsockname()[1], env=env)
    assert (run.returncode, run.stdout, list(tmp_path.iterdir())) == (1, "", [])
    assert "--port" in run.stderr


def test_the_demo_prints_a_call_that_works_and_leaves_a_real_database_alone(tmp_path):
    log, env = tmp_path / "log", environment(f"sqlite:///{tmp_path}/real.db")
    with spawned(env | {"TMPDIR": str(tmp_path)}, log, command=(DIURNAL, "demo")) as api:
        _, _, header, url = shlex.split(
            eventually(lambda: re.search("curl .*", log.read_text()))[0]
        )
        profile = ok(httpx.get(url, headers=dict([header.split(": ")]), trust_env=False))
        assert (len(profile["days"]), profile["stale"]) == (7, False)
        assert "simulated" in profile["zone"]
        plan = api.get("/v1/reservoirs/simulated-tower/plan", headers=dict([header.split(": ")]))
        assert ok(plan)["shortfall"] is None
        found = ok(api.get("/v1/alerts?kind=night_flow", headers=dict([header.split(": ")])))
        leaks = {alert["zone"]: bool(alert["ended"]) for alert in found["alerts"]}
        assert leaks == {"simulated-meadows": False, "simulated-mill": True}
        assert api.get("/v1/zones", headers=bearer(ADMIN_KEY)).status_code == 401
    assert list(tmp_path.iterdir()) == [log]
