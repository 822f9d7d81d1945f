"""A simulated zone that sends most of its day's water back each afternoon."""

import numpy as np
import pandas as pd
import pytest

from app import clock
from app.core.time import DAY, HOUR, WEEK, local_time
from app.service.alerting import live_round
from app.service.forecasting import hourly_round
from tests.supply.sites import START, planned, reservoir
from tests.support import ZONE, iso, ok, post, simulated

PATH, QUERY = "/v1/zones/hill", {"start": iso(START)}
TIMES, FORWARD = simulated(START + WEEK, 35)
HOURS = local_time(TIMES, ZONE["timezone"]) % DAY / HOUR
NET = FORWARD - 550 * ((HOURS >= 13) & (HOURS < 16))
AHEAD = NET[TIMES >= START]
TOMORROW = AHEAD[6 * 12 :][:288].sum() / 12  # m3
DRIFT = 0.04 * 24 * FORWARD.mean()  # m3 a day. A forecast held at zero is 14 times as far off


@pytest.fixture(scope="module")
def hill(api):
    ok(api.put(PATH, json=ZONE))
    post(api, "hill", TIMES[TIMES < START], NET[TIMES < START])
    assert ok(api.post(f"{PATH}/train", params={"wait": True}))["sound"]
    return api


def test_a_days_volume_is_its_forward_flow_less_its_reverse_flow(hill):
    day = ok(hill.get(f"{PATH}/forecast", params=QUERY))["days"][1]
    flow, reverse, p10, p90, base, correction = (
        np.array(day[name]) for name in ("flow", "reverse_flow", "p10", "p90", "base", "correction")
    )
    assert day["volume"] == pytest.approx(TOMORROW, abs=DRIFT)
    assert day["volume_p10"] < day["volume"] < day["volume_p90"]
    assert day["volume"] == pytest.approx((flow - reverse).sum() / 12, rel=1e-4)
    assert flow == pytest.approx(np.maximum(0, base + correction), abs=1e-3)
    assert reverse == pytest.approx(np.maximum(0, -base - correction), abs=1e-3)
    assert ((p10 >= 0) & (p10 <= flow) & (flow <= p90)).all()


def test_an_export_has_the_net_flow_of_the_series(hill):
    points = pd.DataFrame(ok(hill.get(f"{PATH}/forecast/series", params=QUERY))["points"])
    query = QUERY | {"format": "json", "step": "60"}
    rows = pd.DataFrame(ok(hill.get(f"{PATH}/forecast/export", params=query)))
    net = (points["flow"] - points["reverse_flow"]).to_numpy()
    assert rows["flow"].to_numpy() == pytest.approx(net.reshape(-1, 12).mean(1), abs=1e-3)
    assert rows["volume_m3"].sum() == pytest.approx(AHEAD.sum() / 12, abs=7 * DRIFT)
    assert (rows["p90"] < 0).sum() == 7 * 3


def test_the_overview_has_tomorrows_net_volume(hill, monkeypatch):
    monkeypatch.setattr(clock, "now", lambda: START)
    live_round.detect_zone(hill.runtime.database, "hill", START)
    hourly_round.update_zones(hill.runtime.database, ["hill"], START)
    [summary] = ok(hill.get("/v1/overview", params={"zone": "hill"}))["zones"]
    assert (summary["state"], summary["problem"]) == ("normal", None)
    assert summary["tomorrow"] == pytest.approx(TOMORROW, abs=DRIFT)


def test_a_plan_counts_on_the_water_that_comes_back(hill):
    reservoir(hill, "tower", level=3.0, zones=["hill"], area=1000, tariff=None)
    _, points = planned(hill, "tower")
    net_inflow = points["flow"] - AHEAD[: 3 * len(points)].reshape(-1, 3).mean(1)
    levels = 3.0 + net_inflow.cumsum() / 4 / 1000
    assert levels.between(1.5, 4.5).all()
    assert points["level"].iloc[-1] == pytest.approx(levels.iloc[-1], abs=0.15)


@pytest.mark.parametrize(
    "station", [{}, {"modes": None, "range": {"min_flow": 0, "max_flow": 250}}]
)
def test_a_reservoir_too_small_for_that_water_still_gets_a_plan(hill, name, station):
    reservoir(hill, name, level=3.0, zones=["hill"], area=270, tariff=None, **station)
    _, points = planned(hill, name)
    assert points["level"].between(1.5, 4.5).all()
    assert points["level"].max() == pytest.approx(4.5)
