"""Backtests of chosen dates, on a simulated zone."""

import io

import pandas as pd
import pytest

from app.core.time import DAY, HOUR
from tests.support import ZONE, at, eventually, ok, post, simulated

END = at("2026-01-20T00:00+01:00")


@pytest.fixture(scope="module")
def north(api):
    ok(api.put("/v1/zones/north", json=ZONE))
    post(api, "north", *simulated(END, 50, step=HOUR))


def backtest(api, **options):
    begun = api.post("/v1/zones/north/backtest", params=options)
    where = begun.url.join(begun.headers["location"])
    eventually(lambda: ok(api.get(where))["state"] != "running")
    return where, ok(api.get(where))


def test_the_forecasts_of_last_christmas_give_the_error_that_is_reported(api, north):
    where, job = backtest(api, start="2025-12-22", end="2026-01-05", origins=2, forecasts=True)
    assert "forecasts" not in job["result"]
    rows = pd.read_csv(io.StringIO(api.get(f"{where}/forecasts", params={"unit": "L/s"}).text))
    assert list(rows) == ["origin", "time", "flow", "p10", "p90", "measured", "unit"]
    mondays = ["2025-12-22T00:00:00+01:00", "2025-12-29T00:00:00+01:00"]
    assert job["result"]["origins"] == list(rows["origin"].unique()) == mondays

    hourly = rows[["flow", "measured"]].groupby(rows.index // 12).mean()
    sent = simulated(END - 15 * DAY, 14, step=HOUR)[1]
    assert list(hourly["measured"]) == pytest.approx(sent / 3.6, rel=1e-5)
    error = 100 * (hourly["flow"] - hourly["measured"]).abs().sum() / hourly["measured"].sum()
    assert job["result"]["methods"][0]["week"] == pytest.approx(error, abs=0.01)


def test_an_end_alone_gives_the_weeks_before_it(api, north):
    where, job = backtest(api, end="2025-12-29", origins=1)
    assert job["result"]["origins"] == ["2025-12-22T00:00:00+01:00"]
    assert "forecasts=true" in api.get(f"{where}/forecasts").json()["detail"]


@pytest.mark.parametrize("start", ["2025-12-02", "2026-03-01"])
def test_dates_outside_the_readings_are_refused_with_those_that_there_are(api, north, start):
    where, job = backtest(api, start=start)
    assert "run from 2025-12-01 to 2026-01-19" in job["problem"]
    assert api.get(f"{where}/forecasts").status_code == 409


def test_an_end_before_the_start_is_refused_at_once(api, north):
    assert api.post("/v1/zones/north/backtest?start=2026-01-02&end=2026-01-01").status_code == 422
