import numpy as np
import pandas as pd
import pytest

from app import clock
from app.core.time import DAY, HOUR, SLOT, slot_of
from tests.support import ZONE, at, iso, ok, post, simulated, trained_zone

END = at("2026-03-26T00:00+01:00")  # the clocks go forward on the 29th


@pytest.fixture(scope="module")
def north(api):
    trained_zone(api, "north", END)
    return "/v1/zones/north"


def flows(api, zone, start="latest"):
    series = ok(api.get(f"/v1/zones/{zone}/forecast/series", params={"start": start}))
    return np.array([point["flow"] for point in series["points"]])


def test_a_client_can_check_the_correction_from_the_profile(api, north):
    profile = ok(api.get(f"{north}/forecast", params={"start": "latest"}))
    errors = np.array(profile["errors"])
    assert errors.shape == (7, 288)
    assert [day["date"] for day in profile["days"][:2]] == ["2026-03-26", "2026-03-27"]
    assert (profile["days"][0]["weekday"], profile["stale"]) == ("thursday", False)
    for day in profile["days"]:
        flow, p10, p90, base, correction = (
            np.array(day[name]) for name in ("flow", "p10", "p90", "base", "correction")
        )
        assert correction.any()
        assert correction == pytest.approx(day["weights"] @ errors, abs=1e-3)
        assert flow == pytest.approx(np.maximum(0, base + correction), abs=1e-3)
        assert ((p10 >= 0) & (p10 <= flow) & (flow <= p90)).all()


def test_a_day_has_a_median_a_band_for_its_volume_and_a_peak(api, north):
    profile = ok(api.get(f"{north}/forecast", params={"start": "latest"}))
    points = ok(api.get(f"{north}/forecast/series", params={"start": "latest"}))["points"]
    assert profile["sound"]
    assert all(point["p10"] < point["p50"] < point["p90"] for point in points)
    assert [point["p50"] for point in points[:288]] == profile["days"][0]["p50"]
    for day in profile["days"][:6]:  # one of them has 23 hours
        assert 0.9 * day["volume"] < day["volume_p10"] < day["volume"] < day["volume_p90"]
        its_points = [point for point in points if point["time"].startswith(day["date"])]
        highest = max(its_points, key=lambda point: point["flow"])
        assert day["peak"] == {"time": highest["time"], "flow": highest["flow"]}


def test_a_model_that_failed_validation_is_not_served_as_sound(api, name):
    ok(api.put(f"/v1/zones/{name}", json=ZONE | {"method": "classic"}))
    times, values = simulated(END, 56, step=HOUR)
    rota = 150 * (times // HOUR % 24 // 3 == times // DAY % 7)  # which `classic` cannot tell
    post(api, name, times, values + rota)
    assert not ok(api.post(f"/v1/zones/{name}/train", params={"wait": True}))["sound"]
    path, query = f"/v1/zones/{name}/forecast", {"start": "latest", "format": "json"}
    assert ok(api.get(path, params={"start": "latest"}))["sound"] is False
    assert ok(api.get(f"{path}/export", params=query))[0]["sound"] is False
    pattern = api.get(f"{path}/export", params=query | {"format": "epanet"})
    assert "\n;Failed validation" in pattern.text


def test_the_series_follows_real_time_through_a_clock_change(api, north):
    query = {"start": "2026-03-26"}
    points = pd.DataFrame(ok(api.get(f"{north}/forecast/series", params=query))["points"])
    times = pd.to_datetime(points["time"], utc=True)
    assert list(times) == list(pd.date_range(iso(END), periods=2016, freq="5min"))

    sunday = ok(api.get(f"{north}/forecast", params=query))["days"][3]
    short_day = points[points["time"].str.startswith("2026-03-29")]["flow"]
    assert list(short_day) == sunday["flow"][:24] + sunday["flow"][36:]
    assert sunday["volume"] == pytest.approx(short_day.sum() / 12, rel=1e-5)


def test_the_forecast_is_close_to_what_then_happens(api, north):
    actual = simulated(END + 7 * DAY, 7)[1]
    assert np.abs(flows(api, "north") - actual).mean() < 0.1 * actual.mean()


def test_a_new_reading_moves_the_forecast_and_its_etag(api, name):
    model = trained_zone(api, name, END)["model"]
    path, query = f"/v1/zones/{name}/forecast/series", {"start": iso(END + HOUR)}
    before = api.get(path, params=query)
    known = {"If-None-Match": before.headers["etag"]}
    assert api.get(path, params=query, headers=known).status_code == 304

    times, values = simulated(END + HOUR, 1 / 24)
    post(api, name, times, 1.3 * values)
    after = ok(api.get(path, params=query, headers=known))
    assert after["model"] == model
    assert after["points"][0]["flow"] > 1.05 * before.json()["points"][0]["flow"]


def test_readings_from_the_start_on_are_not_used(api, name):
    trained_zone(api, name, END)
    before = flows(api, name, iso(END))
    times, values = simulated(END + DAY, 1)
    post(api, name, times, 2 * values)
    assert (flows(api, name, iso(END)) == before).all()


def test_a_forecast_that_cannot_be_made_says_what_is_needed(api, north, name):
    def refusal(path, **query):
        reply = api.get(f"{path}/forecast", params=query)
        assert reply.status_code == 409
        return reply.json()["detail"]

    assert "start=latest" in refusal(north)
    assert "backtest" in refusal(north, start="2026-03-20")
    assert ok(api.get(f"{north}/forecast", params={"start": iso(END + 27 * HOUR)}))["stale"]

    ok(api.put(f"/v1/zones/{name}", json=ZONE))
    assert "/v1/readings" in refusal(f"/v1/zones/{name}")
    post(api, name, *simulated(END, 0.5))
    assert api.post(f"/v1/zones/{name}/train", params={"wait": True}).status_code == 409
    assert "two days" in refusal(f"/v1/zones/{name}", start="latest")
    assert ok(api.get(f"/v1/zones/{name}"))["state"]["training_problem"]


def test_a_model_trained_this_minute_serves_a_forecast_from_now(api, name):
    now = clock.now()
    ok(api.put(f"/v1/zones/{name}", json=ZONE))
    post(api, name, *simulated(now + 1, 3, step=60_000))
    post(api, name, [now + 12 * HOUR, now + 400 * DAY], [100, 100])
    report = ok(api.post(f"/v1/zones/{name}/train", params={"wait": True}))
    assert at(report["newest_reading"]) < slot_of(clock.now())
    assert ok(api.get(f"/v1/zones/{name}/forecast"))["model"] == report["model"]


def test_a_zones_unit_converts_and_a_meters_unit_reinterprets(api, name):
    trained_zone(api, name, END, step=HOUR)
    before = flows(api, name)
    ok(api.put(f"/v1/zones/{name}", json=ZONE | {"unit": "L/s"}))
    assert flows(api, name) == pytest.approx(before / 3.6, rel=1e-4)
    ok(api.put(f"/v1/meters/{name}", json={"unit": "L/s"}))
    ok(api.post(f"/v1/zones/{name}/train", params={"wait": True}))
    assert flows(api, name) == pytest.approx(before, rel=0.03)


def test_uploaded_weather_is_used_and_its_lack_is_said(api, name):
    trained_zone(api, name, END, step=HOUR)

    def weather_after(start, end):
        rows = [
            {"time": iso(time), "temperature": 12, "rain": 0} for time in range(start, end, HOUR)
        ]
        assert ok(api.post(f"/v1/zones/{name}/weather", json=rows))["accepted"] == len(rows)
        return ok(api.get(f"/v1/zones/{name}/forecast", params={"start": "latest"}))["weather"]

    assert weather_after(END - 21 * DAY, END) == "none"
    assert weather_after(END, END + 2 * DAY) == "partial"
    assert weather_after(END, END + 8 * DAY) == "full"


def test_readings_seconds_apart_are_loaded_in_parts(api, name, monkeypatch):
    ok(api.put(f"/v1/zones/{name}", json=ZONE))
    post(api, name, *simulated(END, 1, step=20_000))
    period = {"start": iso(END - DAY + SLOT), "end": iso(END)}

    def demand():
        return [
            slot["flow"]
            for slot in ok(api.get(f"/v1/zones/{name}/demand", params=period))["points"]
        ]

    whole = demand()
    monkeypatch.setattr("app.service.ingestion.meter_series.CHUNK", 1080)
    assert demand() == pytest.approx(whole)
