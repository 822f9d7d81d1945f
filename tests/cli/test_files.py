import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from app.demand.time import DAY, HOUR
from tests.support import as_csv, at, diurnal, environment, ok, running, simulated

END = at("2026-05-04T00:00+02:00")
ZONE = ("--timezone", "Europe/Rome", "--unit", "l/s")


@pytest.fixture
def export(tmp_path):
    path = tmp_path / "export.csv"
    path.write_text(as_csv("inlet", *simulated(END, 30, step=HOUR)))
    return path


def test_help_does_not_load_the_maths():
    script = "import sys, app.cli.main; print({'numpy', 'pandas', 'sqlalchemy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
    assert "forecast" in diurnal("--help").stdout


def test_a_file_gives_the_next_week_and_nothing_is_stored(export, tmp_path):
    run = diurnal("forecast", export, *ZONE, env=environment(f"sqlite:///{tmp_path}/never.db"))
    week = pd.read_csv(io.StringIO(run.stdout))
    assert list(week) == ["time", "flow", "p10", "p90"]
    assert (len(week), week["time"][0]) == (2016, "2026-05-04T00:00:00+02:00")
    assert np.abs(week["flow"] / simulated(END + 7 * DAY, 7)[1] - 1).mean() < 0.15
    assert list(tmp_path.iterdir()) == [export]


def test_a_backtest_compares_the_methods(export):
    assert "four-week mean" in diurnal("backtest", export, *ZONE, "--origins", 1).stdout
    result = json.loads(diurnal("backtest", export, *ZONE, "--origins", 1, "--json").stdout)
    assert all(0 < row["week"] < 30 for row in result["methods"])


@pytest.mark.parametrize(
    ("text", "options", "named"),
    [
        ("time,a,b\n2026-03-02T10:00Z,1,2\n", ZONE, "--meter: a, b"),
        ("time,a\n2026-03-02T10:00Z,1\n", ZONE, "two days"),
        ("time,a\n2026-03-02T10:00Z,1\n", ("--timezone", "Rome", "--unit", "L/s"), "IANA"),
        ("time,a\n2026-03-02T10:00Z,1\n", ("--timezone", "UTC", "--unit", "pints"), "m3/h"),
    ],
)
def test_what_is_wrong_is_said_without_a_traceback(export, text, options, named):
    export.write_text(text)
    run = diurnal("forecast", export, *options)
    assert (run.returncode, run.stdout) == (1, "")
    assert named in run.stderr
    assert "Traceback" not in run.stderr


def test_an_import_reaches_a_running_service_and_a_dry_run_does_not(export, database_url):
    env = environment(database_url)
    with running(database_url) as api:
        assert "720 readings" in diurnal("import", export, "--dry-run", *ZONE, env=env).stdout
        assert ok(api.get("/v1/meters"))["meters"] == []

        assert diurnal("import", export, *ZONE, env=env).returncode == 0
        assert len(ok(api.get("/v1/readings?meter=inlet"))["readings"]) == 720
        for options in ((), ("--dry-run",)):
            clash = diurnal("import", export, "--unit", "m3/h", *options, env=env)
            assert (clash.returncode, "unit L/s" in clash.stderr) == (1, True)
        again = diurnal("import", export, "--dry-run", env=env).stdout
        assert "720 in L/s from 2026-04-04 00:00 to 2026-05-03 23:00 (Europe/Rome)" in again
        assert ok(api.get("/v1/meters/inlet"))["unit"] == "L/s"
