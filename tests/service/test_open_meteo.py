"""Against a local stand-in, which answers as Open-Meteo's documentation says."""

import numpy as np
import pytest

from app import clock
from app.core.time import DAY, HOUR, MINUTE
from app.service.catalog import zones
from app.service.ingestion import open_meteo
from app.settings import Settings
from app.store.ingestion import weather
from tests.support import ZONE, iso, ok, running, trained_zone

PLACE = {"latitude": 45.65, "longitude": 13.78}


@pytest.fixture
def api(database_url, stand_in):
    with running(database_url, weather_url=stand_in.url, weather_key="paid-secret") as client:
        yield client


def fetch(api):
    open_meteo.fetch_due(api.runtime, lambda: True)
    return zones.get(api.runtime.database, "north").state


def test_only_a_zone_with_coordinates_gets_past_and_coming_weather(api, stand_in):
    now = clock.now() // HOUR * HOUR
    trained_zone(api, "north", now, 100, step=HOUR)
    fetch(api)
    assert stand_in.calls == []

    ok(api.put("/v1/zones/north", json=ZONE | PLACE))
    ok(api.post("/v1/zones/north/weather", json=[{"time": iso(now), "temperature": 30}]))
    zone = fetch(api)
    fetch(api)
    assert [path for path, _ in stand_in.calls] == ["/v1/forecast", "/v1/archive"]
    assert stand_in.calls[1][1]["start_date"] == iso(now - 100 * DAY)[:10]
    assert stand_in.calls[1][1]["end_date"] == iso(now - 93 * DAY)[:10]
    assert stand_in.calls[0][1].items() >= {"apikey": "paid-secret", "latitude": "45.65"}.items()
    assert ok(api.get("/v1/zones/north/forecast"))["weather"] == "full"
    with api.runtime.database.read() as connection:
        assert list(weather.between(connection, zone.id, now, now + 1).temperature) == [30]


def test_a_zones_own_rain_gauge_leaves_it_the_fetched_temperature(api):
    now = clock.now() // HOUR * HOUR
    trained_zone(api, "north", now, 20, step=HOUR, **PLACE)
    gauge = [{"time": iso(time), "rain": 2} for time in range(now - 21 * DAY, now, HOUR)]
    ok(api.post("/v1/zones/north/weather", json=gauge))
    zone = fetch(api)
    with api.runtime.database.read() as connection:
        stored = weather.between(connection, zone.id, now - 19 * DAY, now - 7 * DAY)
    assert (set(stored.rain), set(stored.temperature)) == ({2}, {12.5})


@pytest.mark.parametrize("step", [DAY, 3 * HOUR, HOUR, 10 * MINUTE])
def test_rain_is_never_counted_twice(api, stand_in, step):
    today = clock.now() // DAY * DAY
    trained_zone(api, "north", today, 20, step=HOUR, **PLACE)
    times = range(today - 15 * DAY + 5 * MINUTE, today - 10 * DAY, step)
    gauge = [{"time": iso(time), "rain": 7 * step / DAY} for time in times]
    ok(api.post("/v1/zones/north/weather", json=gauge))
    zone = fetch(api)
    with api.runtime.database.read() as connection:
        stored = weather.between(connection, zone.id, today - 20 * DAY, today)
    daily = np.bincount(stored.times // DAY - (today // DAY - 20), np.nan_to_num(stored.rain))
    assert daily[[3, 6, 7, 8, 12]] == pytest.approx([12, 7, 7, 7, 12])
    open_meteo.fetch(api.runtime.database, api.runtime.settings, "north")
    assert [query["past_days"] for _, query in stand_in.calls] == ["20", "6"]


def test_a_newer_weather_forecast_counts_beside_a_measure_of_ones_own(api):
    soon = clock.now() + DAY
    ok(api.put("/v1/zones/north", json=ZONE))
    ok(api.post("/v1/zones/north/weather", json=[{"time": soon, "rain": 2}]))
    zone = zones.get(api.runtime.database, "north")
    with api.runtime.database.write() as connection:
        for degrees in (10, 20):
            row = {"time": soon, "temperature": degrees, "rain": 9}
            weather.save(connection, zone.id, [row], fetched=True)
        stored = weather.between(connection, zone.id, soon, soon + 1)
    assert (list(stored.temperature), list(stored.rain)) == ([20], [2])


@pytest.mark.parametrize("trouble", ["refuses", "hangs", "babbles"])
def test_an_outage_is_backed_off_from_and_stops_no_forecast(api, stand_in, monkeypatch, trouble):
    monkeypatch.setattr(open_meteo, "TIMEOUT_SECONDS", 0.5)
    trained_zone(api, "north", clock.now(), 3, step=HOUR, **PLACE)
    stand_in.status, stand_in.babbles = 429 if trouble == "refuses" else 200, trouble == "babbles"
    if trouble == "hangs":
        stand_in.answering.clear()
    waits = []
    for _ in range(3):
        now, zone = clock.now(), fetch(api)
        waits.append(round((zone.weather_due - now) / MINUTE))
        fetch(api)
        monkeypatch.setattr(clock, "now", lambda due=zone.weather_due: due)
    assert (waits, len(stand_in.calls)) == ([1, 2, 4], 3)
    problem = ok(api.get("/v1/zones/north"))["state"]["weather_problem"]
    assert "weather service" in problem
    assert "secret" not in problem
    assert ok(api.get("/v1/zones/north/forecast"))["weather"] == "none"

    stand_in.status, stand_in.babbles = 200, False
    stand_in.answering.set()
    monkeypatch.setattr(open_meteo, "TIMEOUT_SECONDS", 20)
    assert fetch(api).weather_problem is None
    assert ok(api.get("/v1/zones/north/forecast"))["weather"] == "full"


def test_a_plan_without_the_archive_gets_its_92_days_and_the_reason(api, stand_in):
    now = clock.now() // HOUR * HOUR
    trained_zone(api, "north", now, 100, step=HOUR, **PLACE)
    stand_in.refusals["/v1/archive"] = 403
    zone = fetch(api)
    assert "403 (Not in the plan of the key)" in zone.weather_problem
    assert zone.weather_due - now >= open_meteo.REFRESH
    rows = ok(api.get("/v1/zones/north/weather", params={"start": iso(now - 200 * DAY)}))["weather"]
    assert len(rows) == (92 + 9) * 24
    open_meteo.fetch(api.runtime.database, api.runtime.settings, "north")
    assert [query.get("past_days") for _, query in stand_in.calls] == ["92", None, "6", None]


def test_first_fetches_are_paced(api, stand_in):
    trained_zone(api, "north", clock.now(), 400, step=HOUR, **PLACE)
    for name in "east", "south":
        ok(api.put(f"/v1/zones/{name}", json=ZONE | PLACE | {"meters": {"north": 1}}))
    fetch(api)
    assert len(stand_in.calls) == 4  # each zone's two count as six
    fetch(api)
    assert len(stand_in.calls) == 6


@pytest.mark.parametrize(("key", "prefix"), [(None, ""), ("paid", "customer-")])
def test_a_key_alone_picks_the_customers_hosts(key, prefix):
    assert open_meteo.urls(Settings(weather_key=key)) == (
        f"https://{prefix}api.open-meteo.com/v1/forecast",
        f"https://{prefix}archive-api.open-meteo.com/v1/archive",
    )
