"""Mistakes that users make, which must be put right or named, and never pass in silence."""

import pytest

from app.core.time import DAY
from app.service.catalog import zones
from tests.support import (
    ADMIN_KEY,
    ZONE,
    as_csv,
    at,
    iso,
    ok,
    post,
    running,
    simulated,
    trained_zone,
)

END = at("2026-05-04T00:00+02:00")
WRONG = {"timezone": "UTC", "unit": "L/s"}


def described(api, meter):
    found = ok(api.get(f"/v1/meters/{meter}"))
    return found["timezone"], found["unit"]


def test_a_zone_corrected_before_any_reading_corrects_its_meter(api, name):
    for settings in (WRONG, ZONE):
        ok(api.put(f"/v1/zones/{name}", json=settings))
    assert described(api, name) == ("Europe/Rome", "m3/h")


@pytest.mark.parametrize("reason", ["declared", "has a reading", "feeds another zone"])
def test_but_not_a_meter_that_is_settled(api, name, reason):
    ok(api.put(f"/v1/zones/{name}", json=WRONG))
    if reason == "declared":
        ok(api.put(f"/v1/meters/{name}", json={"unit": "L/s"}))
    elif reason == "has a reading":
        post(api, name, [END], [1])
    else:
        ok(api.put(f"/v1/zones/{name}-b", json=ZONE | {"meters": {name: 1}}))
    ok(api.put(f"/v1/zones/{name}", json=ZONE))
    assert described(api, name) == ("UTC", "L/s")


def test_codes_of_regions_take_either_case(api, name):
    zone = ok(api.put(f"/v1/zones/{name}", json=ZONE | {"country": "it", "subdivision": "ts"}))
    assert (zone["country"], zone["subdivision"]) == ("IT", "TS")


@pytest.mark.parametrize("days", [0.1, 200])
def test_a_file_whose_lines_curl_joined_is_refused(api, name, days):
    reply = api.post("/v1/readings", content=as_csv(name, *simulated(END, days)).replace("\n", ""))
    assert reply.is_client_error
    assert "--data-binary" in reply.json()["detail"]


def test_an_unknown_option_is_named_and_nothing_stored(api, name):
    reply = api.post("/v1/readings?dryrun=true", content=as_csv(name, [END], [1]))
    assert reply.status_code == 422
    assert "'dryrun'. It takes timezone" in reply.json()["detail"]
    assert api.get(f"/v1/meters/{name}").status_code == 404
    ok(api.get("/v1/zones?_=1"))


@pytest.mark.parametrize(("key", "code"), [("Quality", "Bad"), ("status", "Bad"), ("q", False)])
def test_bad_quality_counts_under_another_name(api, name, key, code):
    row = {"meter": name, "time": iso(END), "value": 1, key: code}
    ok(api.post("/v1/readings", json={"readings": [row]}))
    assert not ok(api.get("/v1/readings", params={"meter": name}))["readings"][0]["usable"]


def test_a_deletion_does_not_guess_the_time_zone(api, name):
    post(api, name, [END], [1])
    reply = api.delete(f"/v1/readings?meter={name}&start=2026-05-03&end=2026-05-04")
    assert (reply.status_code, "offset" in reply.text) == (422, True)


def test_weather_sent_again_replaces_nothing_and_asks_for_no_training(api, name):
    ok(api.put(f"/v1/zones/{name}", json=ZONE))

    def send(temperature):
        rows = [{"time": iso(END), "temperature": temperature}]
        replaced = ok(api.post(f"/v1/zones/{name}/weather", json=rows))["replaced"]
        return replaced, zones.get(api.runtime.database, name).state.history

    first, again, other = map(send, (7.5, 7.5, 8))
    assert first == again == (0, first[1])
    assert (other[0], other[1] > first[1]) == (1, True)


def test_an_export_says_when_it_is_stale(api, name):
    trained_zone(api, name, END, 3)
    for start, stale in (END, False), (END + 2 * DAY, True):
        path, query = f"/v1/zones/{name}/forecast/export", {"start": iso(start), "step": "day"}
        assert ok(api.get(path, params=query | {"format": "json"}))[0]["stale"] is stale
        assert ("\n;Stale" in api.get(path, params=query | {"format": "epanet"}).text) is stale


def test_one_new_reading_does_not_revive_an_old_export(api, name):
    trained_zone(api, name, END - 900 * DAY, 3)
    post(api, name, [END], [41.3])
    reply = api.get(f"/v1/zones/{name}/forecast?start=latest")
    assert (reply.status_code, "12 hours" in reply.text) == (409, True)


def test_an_admin_key_read_with_its_line_end_works(new_database):
    with new_database("sqlite") as url, running(url, admin_key=f"{ADMIN_KEY}\r\n") as api:
        assert ok(api.get("/v1/key"))["role"] == "admin"


@pytest.mark.parametrize(
    ("method", "path", "cause"),
    [
        ("PUT", "/v1/zones/north/east", "slash"),
        ("PUT", "/v1/channels/on%2Fcall", "slash"),
        ("POST", "/v1/zones/north", "method"),
    ],
)
def test_a_call_that_does_not_exist_is_told_why(api, method, path, cause):
    assert cause in api.request(method, path, json=ZONE).json()["detail"]


def test_broken_json_is_located(api, name):
    headers = {"Content-Type": "application/json"}
    reply = api.put(f"/v1/zones/{name}", content='{"unit": "L/s",}', headers=headers)
    assert "character 15" in reply.json()["detail"]
