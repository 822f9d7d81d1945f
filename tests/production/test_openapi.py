"""Schemathesis sends valid and invalid requests to the operations of the OpenAPI document."""

import os
import re
import subprocess
import sys
from itertools import combinations_with_replacement
from pathlib import Path

import pytest

from app import clock
from app.core.time import HOUR
from tests.support import ADMIN_KEY, at, environment, ok, spawned, trained_zone

# Generated input must not make the service call out, so the scheduler is off too.
CALLS_OUT = "POST /v1/channels/{channel}/test"

# A zone that exists and has a model lets a request past the 404.
CONFIG = f"""
parameters = {{ "path.zone" = "trained", "query.meter" = "trained" }}

[[operations]]
include-name = ["PUT /v1/zones/{{zone}}", "DELETE /v1/zones/{{zone}}", "DELETE /v1/readings"]
parameters = {{ "path.zone" = "other", "query.meter" = "other" }}

[[operations]]
include-name = "DELETE /v1/imports/{{id}}"
parameters = {{ "path.id" = 2 }}  # the first is the trained zone's

[[operations]]
include-name = "{CALLS_OUT}"
enabled = false
"""


@pytest.mark.timeout(900)
def test_no_request_gets_a_5xx(require, database_url, log, tmp_path):
    require(os.environ.get("DIURNAL_TEST_ALL"), "is slow: set DIURNAL_TEST_ALL")
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    with spawned(environment(database_url, SCHEDULER="false"), log) as api:
        trained_zone(api, "trained", clock.now(), 7, step=HOUR)
        operations = sum(map(len, ok(api.get("/openapi.json"))["paths"].values()))
        line = [Path(sys.executable).with_name("schemathesis"), "run"]
        line += [f"{api.base_url}/openapi.json", "--header", f"Authorization: Bearer {ADMIN_KEY}"]
        line += ["--exclude-name", CALLS_OUT, "--max-redirects", "0", "--request-timeout", "200"]
        line += ["--checks", "not_a_server_error", "--phases", "examples,coverage,fuzzing"]
        line += ["--seed", "1", "--max-examples", "10", "--no-shrink"]
        line += ["--suppress-health-check", "all"]
        run = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)
        assert run.returncode == 0, run.stdout + run.stderr
        assert f"Tested: {operations - 1}\n" in run.stdout
        ok(api.get("/v1/zones/trained/forecast"))


def test_times_at_the_ends_of_their_range_get_no_5xx(api):
    """Generated text is hardly ever a time, so Schemathesis does not get this far."""
    times = ("1900-01-01T00:00+23:59", "2026-03-29T02:30", "2199-12-31T23:59:59.999-23:59")
    periods = [{name: time} for name in ("start", "end") for time in times]
    periods += [{"start": a, "end": b} for a, b in combinations_with_replacement(times, 2)]
    trained_zone(api, "north", at("2026-04-02"), 7, step=HOUR)
    paths = {}
    for path, methods in ok(api.get("/openapi.json"))["paths"].items():
        given = methods.get("get", {}).get("parameters", ())
        if "start" in (names := {one["name"] for one in given if one["in"] == "query"}):
            paths[re.sub(r"{\w+}", "north", path)] = names
    assert len(paths) > 8
    replies = [api.post("/v1/zones/north/exclusions", json=periods[-3])]
    replies += [api.put("/v1/zones/north/mute", json={"until": time}) for time in times]
    for path, names in paths.items():
        # A parameter that the call does not have would be refused before any time is read.
        queries = [period | {"meter": "north", "zone": "north"} for period in periods]
        queries = [{name: query[name] for name in query.keys() & names} for query in queries]
        replies += [api.get(path, params=query) for query in queries]
    assert [str(reply.url) for reply in replies if reply.is_server_error] == []
