import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from app.core.time import DAY, HOUR
from tests.support import as_csv, at, diurnal, environment, simulated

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
    assert list(week) == ["time", "flow", "p10", "p90", "p50"]
    assert (len(week), week["time"][0]) == (2016, "2026-05-04T00:00:00+02:00")
    assert np.abs(week["flow"] / simulated(END + 7 * DAY, 7)[1] - 1).mean() < 0.15
    assert list(tmp_path.iterdir()) == [export]


@pytest.mark.parametrize(("days", "said"), [(3, "stale"), (35, "too long to forecast from")])
def test_a_file_whose_meter_has_died_at_zero_is_not_forecast_as_zeros(export, days, said):
    times, flow = simulated(END, 90, step=HOUR)
    export.write_text(as_csv("inlet", times, flow * (times < END - days * DAY)))
    run = diurnal("forecast", export, *ZONE)
    assert said in run.stderr
    assert run.returncode == 1 or pd.read_csv(io.StringIO(run.stdout))["flow"].min() > 20


def test_a_backtest_compares_the_methods(export):
    assert "four-week mean" in diurnal("backtest", export, *ZONE, "--origins", 1).stdout
    result = json.loads(diurnal("backtest", export, *ZONE, "--origins", 1, "--json").stdout)
    assert all(0 < row["week"] < 30 for row in result["methods"])


@pytest.mark.parametrize(
    ("text", "options", "named"),
    [
        ("time,a,b\n2026-03-02T10:00Z,1,2\n", ZONE, "--meter: a, b"),
        ("time,a,b\n2026-03-02T10:00Z,1,\n", (*ZONE, "--meter", "b"), "no reading of 'b'"),
        ("time,a,quality\n2026-03-02T10:00Z,1,0\n", ZONE, "OPC UA"),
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


def test_a_level_alone_is_no_demand(export):
    run = diurnal("forecast", export, "--timezone", "UTC", "--unit", "m", "--kind", "level")
    assert (run.returncode, run.stdout) == (2, "")
    assert "totalizer" in run.stderr


def test_rejected_rows_are_told_beside_the_result(export, tmp_path):
    export.write_text(export.read_text() + "\n2026-04-20T00:30:00Z,broken\n")
    (weather := tmp_path / "weather.csv").write_text("time,temperature\n2026-04-20T00:00Z,99\n")
    run = diurnal("backtest", export, *ZONE, "--origins", 1, "--weather", weather, "--json")
    assert json.loads(run.stdout)["methods"]
    assert f"{export}: 1 rejected" in run.stderr
    assert f"{weather}: 1 rejected\n  row 2: the temperature" in run.stderr


def test_a_backtest_takes_dates_and_writes_its_forecasts(export, tmp_path):
    dates = ("--start", "2026-04-20", "--end", "2026-04-23")
    run = diurnal("backtest", export, *ZONE, *dates, "--forecasts", tmp_path / "out.csv", "--json")
    result, rows = json.loads(run.stdout), pd.read_csv(tmp_path / "out.csv")
    assert result["origins"] == list(set(rows["origin"])) == ["2026-04-20T00:00:00+02:00"]
    assert (len(rows), rows["measured"].count(), rows["unit"][0]) == (2016, 3 * 288, "L/s")
