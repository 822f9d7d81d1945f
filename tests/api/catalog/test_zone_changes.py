"""A utility changes: meters are replaced, boundaries move, and zones form groups."""

import numpy as np
import pytest

from app import clock
from app.core.time import DAY, HOUR, SLOT, midnight, moment_of
from app.service.catalog import keys, zones
from app.store.catalog import zones as stored_zones
from tests.support import ZONE, bearer, iso, ok, post, simulated

END = clock.now() // HOUR * HOUR
DATE = moment_of(END - 10 * DAY, ZONE["timezone"]).date()
CHANGE = midnight(DATE, ZONE["timezone"])
TIMES, FLOW = simulated(END, 40, step=HOUR)
LATER = TIMES >= CHANGE


def put(api, name, params=None, **settings):
    return ok(api.put(f"/v1/zones/{name}", json=ZONE | settings, params=params))


def trained_days(api, name):
    return ok(api.post(f"/v1/zones/{name}/train", params={"wait": True}))["days"]


def state(api, name):
    return zones.get(api.runtime.database, name).state


def test_a_replaced_meter_loses_no_history_and_a_dry_run_warns_if_it_would(api, name):
    old, new = f"{name}-old", f"{name}-new"
    put(api, name, meters={old: 1})
    post(api, old, TIMES[~LATER], FLOW[~LATER])
    post(api, new, TIMES[LATER], FLOW[LATER])

    careless = put(api, name, {"dry_run": True}, meters={new: 1})
    [warning] = careless["warnings"]
    assert careless["days_before"] + careless["days_after"] == 40
    assert f"{new!r} begin on {DATE}" in warning
    assert careless["changes"] == [
        {"field": f"meters.{old}", "old": 1, "new": None},
        {"field": f"meters.{new}", "old": None, "new": 1},
    ]
    assert ok(api.get(f"/v1/zones/{name}"))["meters"] == {old: 1}

    dated = {old: {"until": str(DATE)}, new: {"coefficient": 1, "from": str(DATE), "until": None}}
    preview = put(api, name, {"dry_run": True}, meters=dated)
    assert (preview["days_after"], preview["warnings"]) == (40, [])
    stored = put(api, name, meters=dated)
    assert stored["meters"][new] == dated[new]
    assert ok(api.put(f"/v1/zones/{name}", json=stored)) == stored
    assert trained_days(api, name) > 39
    assert state(api, name).watermark == TIMES[-1]
    assert not ok(api.get(f"/v1/zones/{name}/forecast"))["stale"]


def test_the_forecast_takes_a_moved_boundary_as_a_known_step(api, name):
    yesterday = moment_of(END - DAY, ZONE["timezone"]).date()
    moved = midnight(yesterday, ZONE["timezone"]) <= TIMES
    put(api, name, meters={name: 1, f"{name}-out": {"coefficient": -1, "from": str(yesterday)}})
    post(api, name, TIMES, FLOW)
    post(api, f"{name}-out", TIMES[moved], 0.4 * FLOW[moved])
    assert trained_days(api, name) > 39
    points = ok(api.get(f"/v1/zones/{name}/forecast/export", params={"format": "json"}))
    assert np.mean([one["flow"] for one in points]) == pytest.approx(0.6 * FLOW.mean(), rel=0.08)


def test_a_dry_run_makes_nothing(api, name):
    assert put(api, name, {"dry_run": True})["action"] == "create"
    assert api.get(f"/v1/zones/{name}").status_code == 404
    assert api.get(f"/v1/meters/{name}").status_code == 404


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"meters": {"a": {"from": "2026-03-15", "until": "2026-03-15"}}}, "must be after"),
        ({"meters": {"a": {"from": "15/03/2026"}}}, "meters.a.from"),
        ({"meters": {"a": {"since": "2026-03-15"}}}, "meters.a.since"),
        ({"meters": {"inlet": 1, "inlet\u00a0": -1}}, "the same meter"),
        ({"groups": ["coast, hills"]}, "comma"),
        ({"country": "GB"}, "ENG, NIR, SCT or WLS"),
    ],
)
def test_a_wrong_setting_is_named(api, name, settings, named):
    reply = api.put(f"/v1/zones/{name}", json=ZONE | settings)
    assert (reply.status_code, named in reply.json()["detail"]) == (422, True)


def test_names_and_regions_are_stored_in_one_spelling(api, name):
    stored = put(api, name, meters={f" {name}\u00a0in ": 1}, groups=["a ", "a"], country="US-CA")
    assert (stored["meters"], stored["groups"]) == ({f"{name} in": 1}, ["a"])
    assert (stored["country"], stored["subdivision"]) == ("US", "CA")


def restore_older(api, name, **changes):
    """As a release without groups stored it."""
    zone = state(api, name)
    older = {
        key: value for key, value in zone.settings.items() if key not in ("groups", "mains_km")
    }
    with api.runtime.database.write() as connection:
        stored_zones.note(connection, zone.id, settings=older | changes)


def test_older_settings_get_the_defaults_and_count_as_unchanged(api, name):
    stored = put(api, name)
    restore_older(api, name)
    before = state(api, name)
    assert ok(api.get(f"/v1/zones/{name}")) == put(api, name) == stored
    assert state(api, name) == before


def test_a_zone_that_was_stored_with_gb_alone_opens(api, name):
    put(api, name)
    restore_older(api, name, country="GB")
    assert ok(api.get(f"/v1/zones/{name}"))["country"] == "GB"
    assert put(api, name, country="GB-SCT")["subdivision"] == "SCT"


def test_groups_and_leakage_facts_do_not_retrain_a_zone(api, name, monkeypatch):
    put(api, name)
    before, later = zones.get(api.runtime.database, name), clock.now() + SLOT
    monkeypatch.setattr(clock, "now", lambda: later)
    put(api, name, groups=[name], connections=900, night_use=1.5, water_cost=0.4)
    after = zones.get(api.runtime.database, name)
    assert (after.state.history, after.settings_hash) == (
        before.state.history,
        before.settings_hash,
    )
    put(api, name, country="FR")
    assert state(api, name).history != before.state.history


@pytest.fixture
def group(api, name):
    """The group `name/g` of zones a and b. Zone c is outside it."""
    for letter in "abc":
        put(api, name + letter, groups=[f"{name}/g"] * (letter != "c"))
    return f"{name}/g"


def limited(api, name, role, letters):
    zone_names = [name + letter for letter in letters]
    return bearer(keys.create(api.runtime.database, f"{name}{role}{letters}", role, zone_names))


def test_a_group_chooses_its_zones_if_the_key_sees_them_all(api, name, group):
    def listed(**params):
        return [zone["id"] for zone in ok(api.get("/v1/zones", params=params))["zones"]]

    assert listed(group=group) == [f"{name}a", f"{name}b"]
    assert listed(group=group, zone=f"{name}c") == [f"{name}a", f"{name}b", f"{name}c"]
    assert api.get("/v1/zones", params={"group": "nowhere"}).status_code == 404
    partial = limited(api, name, "read", "a")
    assert api.get("/v1/zones", params={"group": group}, headers=partial).status_code == 403


def test_one_upload_of_weather_serves_a_group_and_can_be_listed_and_deleted(api, name, group):
    def temperatures(letter):
        reply = api.get(f"/v1/zones/{name}{letter}/weather", params={"start": "2026-03-01"})
        return [(row["time"], row["temperature"], row["rain"]) for row in ok(reply)["weather"]]

    path, body = (
        f"/v1/groups/{group}/weather",
        "time,temperature\n2026-03-02 14:00,9\n2026-03-03 14:00,11\n",
    )
    assert api.post(path, content=body, headers=limited(api, name, "write", "a")).status_code == 403
    receipt = ok(api.post(path, content=body, headers=limited(api, name, "write", "ab")))
    both = [("2026-03-02T14:00:00+01:00", 9, None), ("2026-03-03T14:00:00+01:00", 11, None)]
    assert (receipt["accepted"], *map(temperatures, "abc")) == (2, both, both, [])
    query = {"end": iso(END), "format": "csv"}
    assert api.get(f"/v1/zones/{name}a/weather", params=query).text.splitlines()[:2] == [
        "time,temperature,rain,humidity,wind,source",
        "2026-03-02T14:00:00+01:00,9,,,,uploaded",
    ]

    assert api.delete(path).status_code == 422
    first_day = {"start": "2026-03-02", "end": "2026-03-03"}
    assert ok(api.delete(f"/v1/zones/{name}a/weather", params=first_day)) == {"deleted": 1}
    assert (temperatures("a"), temperatures("b")) == (both[1:], both)
    assert ok(api.delete(path, params=first_day | {"end": "2026-04-01"})) == {"deleted": 3}


def test_a_name_that_leaves_no_default_meter_is_refused(api):
    assert api.put("/v1/zones/%20", json=ZONE).status_code == 422


def test_a_meter_without_readings_beside_a_fed_one_is_a_warning(api, name):
    post(api, f"{name}-fed", TIMES, FLOW)
    [warning] = put(api, name, {"dry_run": True}, meters={name: 1, f"{name}-fed": 1})["warnings"]
    assert f"{name!r} has no readings" in warning


def test_a_weather_receipt_names_the_columns_that_it_ignored(api, name):
    put(api, name)
    body = "time,temperature,ozone\n2026-03-02 14:00,9,31\n"
    assert ok(api.post(f"/v1/zones/{name}/weather", content=body))["ignored"] == ["ozone"]


@pytest.mark.parametrize("format", ["json", "csv", "xlsx"])
def test_a_zone_without_weather_lists_none(api, name, format):
    put(api, name)
    reply = api.get(f"/v1/zones/{name}/weather", params={"format": format})
    assert reply.status_code == 200
    assert format != "json" or reply.json() == {"weather": []}
