from urllib.parse import quote

import pytest

from app.service.catalog import meters, zones
from app.service.notifications import channels
from tests.support import ZONE, at, ok, post


def test_a_zone_is_made_read_listed_changed_and_deleted(api, name):
    assert api.put(f"/v1/zones/{name}", json=ZONE).status_code == 201
    assert ok(api.get(f"/v1/zones/{name}"))["meters"] == {name: 1}
    assert name in [zone["id"] for zone in ok(api.get("/v1/zones"))["zones"]]

    changed = api.put(f"/v1/zones/{name}", json=ZONE | {"unit": "l/s", "meters": {"a/b": -1}})
    assert changed.status_code == 200
    assert (changed.json()["unit"], changed.json()["meters"]) == ("L/s", {"a/b": -1})

    assert api.delete(f"/v1/zones/{name}").status_code == 204
    assert api.get(f"/v1/zones/{name}").status_code == 404


def test_a_zone_as_read_can_be_put_back(api, name):
    read = ok(api.put(f"/v1/zones/{name}", json=ZONE | {"days_off": {"2026-08-14": "Shutdown"}}))
    assert ok(api.put(f"/v1/zones/{name}", json=read)) == read
    meter = ok(api.put(f"/v1/meters/{name}", json={"unit": "L/s", "max_gap": "PT2H"}))
    assert meter["max_gap"] == 7200
    assert ok(api.put(f"/v1/meters/{name}", json=meter)) == meter


def test_deleting_a_zone_keeps_its_readings(api, name):
    ok(api.put(f"/v1/zones/{name}", json=ZONE))
    post(api, name, [at("2026-03-02")], [1.5])
    assert api.delete(f"/v1/meters/{name}").status_code == 409
    ok(api.delete(f"/v1/zones/{name}"))
    assert len(ok(api.get("/v1/readings", params={"meter": name}))["readings"]) == 1

    ok(api.delete(f"/v1/meters/{name}"))
    assert api.get("/v1/readings", params={"meter": name}).status_code == 404


def test_an_undeclared_meter_keeps_what_its_first_zone_gave_it(api, name):
    post(api, name, [at("2026-03-02T10:00"), at("2026-03-02T10:05")], [36, 36.5])
    assert ok(api.get(f"/v1/meters/{name}"))["unit"] is None
    ok(api.put(f"/v1/zones/{name}", json=ZONE))
    ok(api.put(f"/v1/zones/{name}", json={"timezone": "Asia/Tokyo", "unit": "L/s"}))

    meter = ok(api.get(f"/v1/meters/{name}"))
    assert (meter["unit"], meter["timezone"]) == ("m3/h", "Europe/Rome")
    slots = ok(api.get(f"/v1/zones/{name}/demand", params={"start": "2026-03-02T10:00Z"}))
    assert slots["points"][0] == {"time": "2026-03-02T19:00:00+09:00", "flow": 10, "flag": None}


def test_a_meter_can_have_any_tag_name(api):
    tag = "Канал 1/PLC.[DB1] 100% ?#'\"; 流量"
    ok(api.put(f"/v1/meters/{quote(tag)}", json={"unit": "m³", "kind": "volume", "stamp": "end"}))
    assert ok(api.get(f"/v1/meters/{quote(tag)}"))["unit"] == "m3"
    assert tag in [meter["id"] for meter in ok(api.get("/v1/meters"))["meters"]]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"timezone": "Mars/Olympus"}, "Mars/Olympus"),
        ({"timezone": "../../etc/passwd"}, "time zone"),
        ({"unit": "buckets"}, "L/s"),
        ({"country": "XX"}, "XX"),
        ({"latitude": 45}, "longitude"),
        ({"contry": "IT"}, "contry"),
        ({"meters": {}}, "meters"),
        ({"meters": {"inlet": 1, "export": 0}}, "meters.export: A coefficient cannot be 0"),
        ({"days_off": {"2026-08-14": "Shutdown"}, "working_days": ["2026-08-14"]}, "2026-08-14"),
    ],
)
def test_a_wrong_setting_is_named(api, name, change, named):
    reply = api.put(f"/v1/zones/{name}", json=ZONE | change)
    assert (reply.status_code, reply.headers["content-type"]) == (422, "application/problem+json")
    assert named in reply.json()["detail"]
    assert api.get(f"/v1/zones/{name}").status_code == 404


@pytest.mark.parametrize(
    "body",
    [
        '{"timezone": "UTC", "unit": "L/s", "latitude": NaN, "longitude": 1e999}',
        '{"timezone": "UTC", "unit": "L/s", "meters": {"\\ud800": 1, "\\u0000": 1}}',
        '{"timezone": "UTC", "unit": "L/s", "\\ud800": 1}',
        "[" * 100_000,
    ],
    ids=["not finite", "not storable", "not unicode", "deep"],
)
def test_json_that_cannot_be_echoed_is_refused(api, name, body):
    reply = api.put(f"/v1/zones/{name}", content=body, headers={"Content-Type": "application/json"})
    assert reply.status_code in (400, 422)
    assert reply.json()["detail"]


def test_oversized_settings_are_refused(api, name):
    assert api.put(f"/v1/zones/{name}", json=ZONE | {"x": "y" * 2**20}).status_code == 413


@pytest.mark.parametrize(
    ("path", "settings"),
    [
        ("/v1/zones/brief", ZONE),
        ("/v1/meters/brief-too", {"unit": "L/s"}),
        ("/v1/channels/brief", {"kind": "webhook", "url": "http://127.0.0.1/", "secret": "s" * 16}),
    ],
)
def test_a_put_succeeds_even_if_a_delete_follows_at_once(api, monkeypatch, path, settings):
    service = {"zones": zones, "meters": meters, "channels": channels}[path.split("/")[2]]
    put = service.put

    def put_then_delete(*arguments):
        result = put(*arguments)
        assert api.delete(path).status_code == 204
        return result

    monkeypatch.setattr(service, "put", put_then_delete)
    assert api.put(path, json=settings).status_code == 201
