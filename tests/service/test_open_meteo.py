"""Against a local stand-in, which answers as Open-Meteo's documentation says."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from app import clock
from app.demand.time import DAY, HOUR, MINUTE
from app.service import open_meteo, zones
from app.store import weather
from tests.support import ZONE, at, iso, ok, running, trained_zone

PLACE = {"latitude": 45.65, "longitude": 13.78}


class StandIn(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        query, today = dict(parse_qsl(url.query)), clock.now() // DAY * DAY
        self.server.calls.append((url.path, query))
        if self.server.trouble == "hangs":
            self.server.done.wait()
            return
        if url.path == "/v1/archive":
            span = at(query["start_date"]), at(query["end_date"]) + DAY
        else:
            span = today - int(query["past_days"]) * DAY, today + int(query["forecast_days"]) * DAY
        times = [time // 1000 for time in range(*span, HOUR)]
        hourly = {
            "time": times,
            "temperature_2m": [None] + [12.5] * (len(times) - 1),
            "precipitation": [0] * len(times),
        }
        self.send_response(429 if self.server.trouble == "refuses" else 200)
        self.end_headers()
        self.wfile.write(
            b"<html>" if self.server.trouble else json.dumps({"hourly": hourly}).encode()
        )

    def log_message(self, *_):
        pass


@pytest.fixture
def stand_in():
    with ThreadingHTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.calls, server.trouble, server.done = [], None, threading.Event()
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.done.set()
        server.shutdown()


@pytest.fixture
def api(database_url, stand_in):
    url = f"http://127.0.0.1:{stand_in.server_port}"
    with running(database_url, weather_url=url, weather_key="paid-secret") as client:
        yield client


def fetch(api):
    open_meteo.fetch_due(api.runtime, lambda: True)
    return zones.get(api.runtime.database, "north").state


def test_only_a_zone_with_coordinates_gets_past_and_coming_weather(api, stand_in):
    now = clock.now() // HOUR * HOUR
    trained_zone(api, "north", now, 30, step=HOUR)
    fetch(api)
    assert stand_in.calls == []

    ok(api.put("/v1/zones/north", json=ZONE | PLACE))
    ok(api.post("/v1/zones/north/weather", json=[{"time": iso(now), "temperature": 30}]))
    zone = fetch(api)
    fetch(api)
    assert [path for path, _ in stand_in.calls] == ["/v1/forecast", "/v1/archive"]
    assert stand_in.calls[1][1]["start_date"] == iso(now - 30 * DAY)[:10]
    assert stand_in.calls[0][1].items() >= {"apikey": "paid-secret", "latitude": "45.65"}.items()
    assert ok(api.get("/v1/zones/north/forecast"))["weather"] == "full"
    with api.runtime.database.read() as connection:
        assert list(weather.between(connection, zone.id, now, now + 1).temperature) == [30]


@pytest.mark.parametrize("trouble", ["refuses", "hangs", "babbles"])
def test_an_outage_is_backed_off_from_and_stops_no_forecast(api, stand_in, monkeypatch, trouble):
    monkeypatch.setattr(open_meteo, "TIMEOUT_SECONDS", 0.5)
    trained_zone(api, "north", clock.now(), 3, step=HOUR, **PLACE)
    stand_in.trouble, waits = trouble, []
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

    stand_in.trouble = None
    monkeypatch.setattr(open_meteo, "TIMEOUT_SECONDS", 20)
    assert fetch(api).weather_problem is None
    assert ok(api.get("/v1/zones/north/forecast"))["weather"] == "full"
