"""What a simulated zone's forecast makes of meters that are dead, terse or talkative."""

import numpy as np
import pytest

from app.core.time import DAY, HOUR, MINUTE, SECOND, SLOT, local_time
from app.service.alerting import live_round
from app.service.catalog import zones
from app.service.ingestion import meter_series, zone_data
from tests.support import ZONE, at, iso, ok, post, simulated

END = at("2026-05-18T00:00+02:00")


def forecast(api, zone, times, values):
    ok(api.put(f"/v1/zones/{zone}", json=ZONE))
    post(api, zone, times, values)
    ok(api.post(f"/v1/zones/{zone}/train?wait=true"))
    return ok(api.get(f"/v1/zones/{zone}/forecast?start=latest"))


def demand(api, zone, start, end):
    period = {"start": iso(start), "end": iso(end)}
    return ok(api.get(f"/v1/zones/{zone}/demand", params=period))["points"]


@pytest.mark.parametrize("noise", [0, 0.02])
def test_a_meter_dead_at_zero_leaves_the_usual_forecast_marked_stale(api, name, noise):
    times, values = simulated(END, 21)
    dead = times >= END - 3 * DAY
    values[dead] = np.random.default_rng(0).uniform(-noise, noise, dead.sum())
    profile = forecast(api, name, times, values)
    assert (profile["stale"], at(profile["newest_reading"])) == (True, END - 3 * DAY - SLOT)
    week = simulated(END + 7 * DAY, 7)[1].sum() / 12
    assert sum(day["volume"] for day in profile["days"]) == pytest.approx(week, rel=0.1)
    assert {slot["flag"] for slot in demand(api, name, END - 3 * DAY, END)} == {"zero"}


@pytest.mark.parametrize(("hours_off", "flag", "status"), [(0, "zero", 409), (6, None, 200)])
def test_months_at_zero_are_judged_by_the_weeks_before_them(api, name, hours_off, flag, status):
    times, values = simulated(END, 100, step=HOUR)
    off = (times >= END - 70 * DAY) | (times % DAY < hours_off * HOUR)
    ok(api.put(f"/v1/zones/{name}", json=ZONE))
    post(api, name, times, np.where(off, 0, values))
    assert {slot["flag"] for slot in demand(api, name, END - DAY, END)} == {flag}
    ok(api.post(f"/v1/zones/{name}/train?wait=true"))
    assert api.get(f"/v1/zones/{name}/forecast?start=latest").status_code == status


def test_six_hours_of_supply_from_a_meter_that_is_silent_while_off(api, name):
    times = simulated(END, 21)[0]
    supplied = local_time(times, ZONE["timezone"]) % DAY // (6 * HOUR) == 1
    values = supplied * np.random.default_rng(0).normal(111, 2, len(times))
    changed = np.diff(values, prepend=-1) != 0
    profile = forecast(api, name, times[changed], values[changed])
    assert [day["volume"] for day in profile["days"]] == pytest.approx([666] * 7, rel=0.03)


@pytest.mark.parametrize("hours", [40, 40.5, 41.5])
def test_the_fewest_readings_give_a_model_or_a_reason(api, name, hours):
    ok(api.put(f"/v1/zones/{name}", json=ZONE))
    post(api, name, *simulated(END + int((15 + hours) * HOUR), hours / 24))
    assert api.post(f"/v1/zones/{name}/train?wait=true").status_code in (200, 409)


def test_a_meter_that_reports_often_is_judged_as_any_other(api, name, monkeypatch):
    monkeypatch.setattr(meter_series, "CHUNK", 5000)
    now, database = END + 2 * MINUTE, api.runtime.database
    times, values = simulated(now, 4, step=10 * SECOND)
    values[times > now - 3 * HOUR] = 41.3
    assert at(forecast(api, name, times, values)["start"]) == END + SLOT
    with database.read() as connection:
        loaded = zone_data.load(connection, zones.find(connection, name), now - 4 * DAY, now)
    assert 4 * 288 < len(loaded.meter_series[0].times) < len(times) / 6

    for moment in (now - 2 * HOUR, now):
        live_round.detect_zone(database, name, moment)
    status = zones.get(database, name).state.status
    assert (status["flow"], status["newest_reading"]) == (pytest.approx(41.3), times[-1])
    assert "meter_stuck" in api.get(f"/v1/zones/{name}/alerts").text


def test_a_tank_that_fills_steadily_is_not_flat_however_often_it_is_read(api, name, monkeypatch):
    monkeypatch.setattr(meter_series, "CHUNK", 5000)
    ok(api.put(f"/v1/meters/{name}-tank", json={"kind": "level", "unit": "m"}))
    ok(api.put(f"/v1/zones/{name}", json=ZONE | {"meters": {name: 1, f"{name}-tank": -200}}))
    times, values = simulated(END, 2, step=10 * SECOND)
    rises = np.where(times < END - 5 * HOUR, np.sin(times / HOUR), 1) / 3600
    post(api, name, times, values)
    post(api, f"{name}-tank", times, 3 + rises.cumsum())
    assert {slot["flag"] for slot in demand(api, name, END - 5 * HOUR, END)} == {None}
