"""All zones at once: what is not being checked and why, what nobody has seen, and the list."""

import io
from functools import partial

import pandas as pd
import pytest

from app import clock
from app.core.time import DAY, HOUR, MINUTE, SLOT
from app.service.alerting import live_round
from app.service.catalog import keys
from app.service.forecasting import training
from tests.alerts.simulation import SETTINGS, START, Simulation, through_scheduler
from tests.support import bearer, eventually, iso, ok, post, running, simulated


def metrics(zone):
    lines = zone.api.get("/metrics").text.splitlines()
    own = (line.rsplit(" ", 1) for line in lines if f'zone="{zone.name}"' in line)
    return {name.replace(f'zone="{zone.name}"', ""): float(value) for name, value in own}


def why_unchecked(zone):
    """As the overview and the metrics both say."""
    unchecked, figures = zone.summary()["unchecked"], metrics(zone)
    reason = unchecked and unchecked["reason"]
    assert figures["diurnal_zone_checked{}"] == (reason is None)
    reasons = [name.split('"')[1] for name in figures if "unchecked" in name]
    assert reasons == ([reason] if reason else [])
    return reason


def test_a_zone_says_when_its_meter_or_the_scheduler_has_stopped(zone):
    assert why_unchecked(zone) is None
    zone.now += 10 * MINUTE
    assert why_unchecked(zone) == "no_scheduler"
    zone.wait(2 * HOUR)
    assert why_unchecked(zone) == "meter_silent"
    zone.run(SLOT)
    assert why_unchecked(zone) is None
    zone.run(3 * HOUR, value=100)
    assert why_unchecked(zone) == "meter_stuck"
    zone.run(HOUR)
    assert why_unchecked(zone) is None


def test_a_new_zone_says_what_it_lacks(api, name, monkeypatch):
    zone = Simulation(api, name, days=2)
    monkeypatch.setattr(clock, "now", lambda: zone.now)
    ok(api.put(zone.path, json=SETTINGS))
    assert why_unchecked(zone) == "no_scheduler"
    zone.detect()
    assert why_unchecked(zone) == "no_readings"
    zone.run(0)
    assert why_unchecked(zone) == "no_model"
    training.train_zone(api.runtime.database, name)
    zone.run(SLOT)
    assert why_unchecked(zone) == "too_little_history"
    zone.run(2 * DAY)
    assert why_unchecked(zone) is None
    ok(api.delete(zone.path))


@through_scheduler
def test_an_alert_that_ends_unseen_stays_until_it_is_acknowledged(zone):
    for _ in range(3):
        zone.run(90 * MINUTE, extra=40)
        newest, *older = zone.run(2 * HOUR)
    summary = zone.summary()
    assert summary["alerts"] == []
    assert [a["id"] for a in summary["unseen"]] == [a["id"] for a in (newest, *older)]
    ok(zone.act(newest, "acknowledge"))
    assert len(zone.summary()["unseen"]) == 2
    assert ok(zone.api.post(f"{zone.path}/alerts/acknowledge")) == {"count": 2}
    assert zone.summary()["unseen"] == []


def test_the_alerts_of_all_zones_are_listed_and_exported(zone):
    def listed(headers=None, **params):
        return ok(zone.api.get("/v1/alerts", params=params, headers=headers))["alerts"]

    other = Simulation(zone.api, f"{zone.name}-other")
    other.begin(groups=[zone.name])
    [burst], [silence] = zone.run(2 * HOUR, extra=40), other.wait(2 * HOUR)
    burst = ok(zone.act(burst, "acknowledge", note="=1+1"))
    rows = [
        silence | {"zone": other.name, "unit": "L/s"},
        burst | {"zone": zone.name, "unit": "L/s"},
    ]
    assert listed() == rows
    assert listed(group=zone.name) == listed(kind="meter_silent") == listed(limit=1) == rows[:1]
    assert listed(end=iso(START - HOUR)) == []
    limited = bearer(keys.create(zone.api.runtime.database, zone.name, "read", [zone.name]))
    assert listed(limited) == rows[1:]
    assert zone.api.get("/v1/alerts", params={"zone": other.name}, headers=limited).is_client_error

    for format, read in {
        "csv": pd.read_csv,
        "xlsx": partial(pd.read_excel, engine="openpyxl"),
    }.items():
        reply = zone.api.get("/v1/alerts", params={"format": format, "unit": "m3/h"})
        table = read(io.BytesIO(reply.content))
        assert list(table["zone"]) == [other.name, zone.name]
        assert table["size"][1] == pytest.approx(3.6 * burst["size"], rel=1e-3)
        assert table["notes"][1].endswith("DIURNAL_ADMIN_KEY: =1+1")
    ok(zone.api.delete(other.path))


def test_the_scheduler_raises_a_leak_in_a_backfill_despite_a_reading_from_the_future(
    database_url, monkeypatch
):
    """On the real clock, since the scheduler's worker is another process."""
    monkeypatch.setattr(training, "PAUSE", 0)
    monkeypatch.setattr(live_round.overview, "IDLE", DAY)  # only readings make it due
    now = clock.now() // SLOT * SLOT
    times, flow = simulated(now, 20)
    flow += 40 * (times >= now - 3 * DAY)
    old, last = times < now - 6 * DAY, times >= now - 30 * MINUTE
    with running(database_url, scheduler=True) as api:
        zone = Simulation(api, "north")
        ok(api.put(zone.path, json=SETTINGS))
        post(api, "north", times[old], flow[old])
        eventually(lambda: ok(api.get(f"{zone.path}/models"))["in_use"])
        post(api, "north", times[~old & ~last], flow[~old & ~last])
        post(api, "north", [now + 20 * HOUR], [100])
        [alert] = eventually(lambda: zone.summary()["alerts"])
        assert alert["kind"] == "level_shift"
        assert why_unchecked(zone) is None

        post(api, "north", times[last], flow[last] + 300)
        eventually(lambda: len(zone.summary()["alerts"]) == 2)
        assert 0 < metrics(zone)["diurnal_zone_reading_age_seconds{}"] < 1800


def test_a_rise_that_a_group_shares_is_raised_neither_live_nor_in_a_replay(zone):
    def due():
        return [
            name for name in live_round.due_zones(zone.api.runtime, zone.now) if name == zone.name
        ]

    other = Simulation(zone.api, f"{zone.name}-other")
    other.begin(groups=[zone.name])
    ok(zone.api.put(zone.path, json=SETTINGS | {"groups": [zone.name]}))
    zone.now = other.now = START + DAY
    other.send()
    zone.run(0)

    zone.now = other.now = zone.now + HOUR
    zone.send(extra=40)
    assert due() == []  # its neighbour's readings may be on their way
    other.send(extra=40)
    assert due() == [zone.name]
    assert zone.wait(0) == []
    period = {"start": iso(START), "end": iso(zone.now)}
    assert ok(zone.api.get(f"{zone.path}/alerts/replay", params=period))["alerts"] == []
    ok(zone.api.delete(other.path))
    assert ok(zone.api.get(f"{zone.path}/alerts/replay", params=period))["alerts"] != []


def test_a_meter_that_is_dead_at_zero_for_weeks_is_not_forecast_as_no_demand(zone):
    zone.run(30 * DAY, value=0)
    refusal, summary = zone.api.get(f"{zone.path}/forecast").json()["detail"], zone.summary()
    assert (summary["tomorrow"], summary["problem"]) == (None, refusal)


def test_the_age_of_the_newest_reading_follows_a_deletion(zone):
    zone.run(HOUR)
    ok(
        zone.api.delete(
            "/v1/readings",
            params={"meter": zone.name, "start": iso(START), "end": iso(START + DAY)},
        )
    )
    zone.wait(10 * MINUTE)
    assert metrics(zone)["diurnal_zone_reading_age_seconds{}"] == 70 * 60
