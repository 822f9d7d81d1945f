"""`temperature_offset`, on a simulated zone that draws 2% more for each degree."""

import numpy as np
import pytest

from app.core.time import DAY, HOUR
from tests.support import ZONE, at, iso, ok, post, simulated, trained_zone

END = at("2026-07-20T00:00+02:00")
TIMES = np.arange(END - 90 * DAY, END + 9 * DAY, HOUR)
TEMPERATURES = np.random.default_rng(0).uniform(18, 32, 99).repeat(24)


def post_weather(api, zone, hours):
    pairs = zip(TIMES[hours], TEMPERATURES[hours], strict=True)
    rows = [{"time": iso(time), "temperature": degrees} for time, degrees in pairs]
    ok(api.post(f"/v1/zones/{zone}/weather", json=rows))


@pytest.fixture(scope="module")
def north(api):
    ok(api.put("/v1/zones/north", json=ZONE))
    times, values = simulated(END, 90, step=HOUR)
    post(api, "north", times, values * (1 + 0.02 * (TEMPERATURES[: len(times)] - 25)))
    post_weather(api, "north", slice(None))
    ok(api.post("/v1/zones/north/train?wait=true"))


@pytest.mark.parametrize(
    ("route", "rows"),
    [
        ("zones/north/forecast?", "days"),
        ("zones/north/forecast/series?", "points"),
        ("zones/north/forecast/export?format=json&", None),
        ("forecast/total?zone=north&", None),
    ],
)
def test_five_degrees_move_the_forecast_and_nothing_is_stored(api, north, route, rows):
    def mean(query=""):
        reply = ok(api.get(f"/v1/{route}start=latest{query}"))
        return np.mean([row["flow"] for row in (reply[rows] if rows else reply)])

    usual = mean()
    assert mean("&temperature_offset=5") / usual == pytest.approx(1.1, abs=0.05)
    assert mean("&temperature_offset=-5") / usual == pytest.approx(0.9, abs=0.05)
    assert mean() == usual


@pytest.mark.parametrize(
    ("hours", "lacking"), [(TIMES < END, "week to be forecast"), (TIMES >= END, "weeks before")]
)
def test_a_zone_without_weather_says_so(api, name, hours, lacking):
    trained_zone(api, name, END, 5, step=HOUR)
    post_weather(api, name, hours)
    reply = api.get(f"/v1/zones/{name}/forecast?start=latest&temperature_offset=5")
    assert reply.status_code == 409
    assert lacking in reply.json()["detail"]


@pytest.mark.parametrize("offset", ["nan", "50", "warm"])
def test_an_offset_is_a_plausible_number(api, north, offset):
    assert api.get(f"/v1/zones/north/forecast?temperature_offset={offset}").status_code == 422
