import pytest

from app import clock
from app.core.time import DAY, HOUR, MINUTE
from app.service.catalog import keys
from app.service.notifications import delivery
from app.service.supply import alerts, reservoirs
from tests.stand_ins import webhook_receiver
from tests.supply.sites import MODES, START, ask, gauges, planned, reservoir
from tests.support import ZONE, at, bearer, eventually, ok


@pytest.fixture
def checked(town, name, monkeypatch):
    """A function that checks the reservoir so many minutes in, and gives the kinds that stand."""
    database = town.runtime.database

    def check(minutes, level, inflow):
        now = START + minutes * MINUTE
        monkeypatch.setattr(clock, "now", lambda: now)
        gauges(town, name, level, inflow, now)
        alerts.check(database, reservoirs.get(database, name), now)
        return standing(town, name)

    yield check
    town.delete(f"/v1/reservoirs/{name}")
    alerts.end_orphans(database)


def standing(api, name):
    [zone] = ok(api.get("/v1/overview"))["zones"]
    return sorted(alert["kind"] for alert in zone["alerts"] if alert["reservoir"] == name)


def test_a_falling_level_is_sent_once_and_ends_when_it_is_safe(town, name, checked):
    reservoir(town, name)
    with webhook_receiver() as receiver:
        ok(town.put("/v1/channels/hook", json=receiver.channel | {"endings": True}))
        assert checked(0, 4, 0) == []
        assert checked(5, 2.2, 0) == checked(10, 2.15, 0) == ["reservoir_low"]
        hours = planned(town, name, START + 10 * MINUTE)[0]["hours_left"]["present"]
        [alert] = ok(town.get("/v1/alerts", params={"kind": "reservoir_low"}))["alerts"]
        assert at(alert["due"]) == pytest.approx(START + 10 * MINUTE + hours * HOUR, abs=MINUTE)
        assert checked(15, 1.55, 210) == ["reservoir_low"]
        assert checked(20, 1.7, 210) == []
        eventually(lambda: delivery.deliver_due(town.runtime, lambda: True) or receiver.calls[1:])
        ok(town.delete("/v1/channels/hook"))
    raised, ended = receiver.messages
    assert raised["title"] == f"Falling level in {name}" and ended["event"] == "ended"
    assert "Under the minimum level from 2026-03-03 19:" in raised["text"]


def test_the_channels_of_every_zone_that_it_serves_are_told_once(town, name, checked):
    for other in ("village", "elsewhere"):
        ok(town.put(f"/v1/zones/{other}", json=ZONE | {"meters": {"town": 0.01}}))
    ok(town.post("/v1/zones/village/train?wait=true"))
    reservoir(town, name, 2.2, zones=["town", "village"])
    told = {"both": ["town", "village"], "second": ["village"], "neither": ["elsewhere"]}
    with webhook_receiver() as receiver:
        for channel, zones in told.items():
            ok(town.put(f"/v1/channels/{channel}", json=receiver.channel | {"zones": zones}))
        database = town.runtime.database
        alerts.check(database, reservoirs.get(database, name), START)
        waiting = {one["id"]: one["waiting"] for one in ok(town.get("/v1/channels"))["channels"]}
    added = f"reservoirs/{name}", "zones/village", "zones/elsewhere"
    for path in *(f"channels/{channel}" for channel in told), *added:
        ok(town.delete(f"/v1/{path}"))
    assert waiting == {"both": 1, "second": 1, "neither": 0}


def test_a_shortfall_is_raised_a_day_ahead_and_ends_with_its_reservoir(town, name, checked):
    outage = [{"start": "2026-03-04T12:00", "end": "2026-03-05T12:00"}]
    reservoir(town, name, modes=[mode | {"unavailable": outage} for mode in MODES])
    assert checked(0, 4, 120) == ["reservoir_short"]
    short = planned(town, name)[0]["shortfall"]
    [alert] = ok(town.get("/v1/alerts", params={"kind": "reservoir_short"}))["alerts"]
    assert alert["volume"] == -short["volume"] and alert["due"][:16] == short["time"][:16]
    ok(town.delete(f"/v1/reservoirs/{name}"))
    alerts.end_orphans(town.runtime.database)
    assert standing(town, name) == []


def test_pumps_that_follow_the_plan_raise_nothing_until_a_start_is_missed(town, name, checked):
    reservoir(town, name, follows_plan=True)
    assert checked(210, 1.9, 0) == []
    assert planned(town, name, clock.now())[0]["hours_left"]["present"] < 2
    assert checked(270, 1.6, 0) == ["reservoir_low"]


def test_a_gauge_that_falls_silent_or_reads_nonsense_is_raised_until_there_is_a_plan(
    town, name, checked
):
    def after_silence():
        database = town.runtime.database
        alerts.check(database, reservoirs.get(database, name), START)
        return standing(town, name)

    reservoir(town, name, until=START - 30 * DAY)
    assert after_silence() == []
    gauges(town, name, 4, 0, START - 3 * HOUR)
    assert after_silence() == ["reservoir_gauge"]
    [alert] = ok(town.get("/v1/alerts", params={"kind": "reservoir_gauge"}))["alerts"]
    assert alert["meter"] == f"{name}-level"
    assert checked(5, 2.2, 0) == ["reservoir_low"]
    assert checked(10, 65, 0) == ["reservoir_gauge", "reservoir_low"]
    assert ask(town, name, clock.now()).status_code == 409


def test_the_round_checks_a_new_reservoir_in_a_worker(town, name, checked, monkeypatch):
    reservoir(town, name, level=1.7)
    monkeypatch.setattr(clock, "now", lambda: START)
    alerts.check_due(town.runtime, lambda: True)
    assert standing(town, name) == ["reservoir_low"]


def test_a_key_sees_an_alert_only_if_it_sees_the_reservoir(town, name, checked):
    def seen():
        [zone] = ok(town.get("/v1/overview", headers=headers))["zones"]
        lists = (town.get(path, headers=headers) for path in ("/v1/alerts", f"{own}/alerts"))
        found = zone["alerts"] + [alert for reply in lists for alert in ok(reply)["alerts"]]
        return [alert["id"] for alert in found if alert["reservoir"] == name]

    own = "/v1/zones/town"
    headers = bearer(keys.create(town.runtime.database, name, "operate", ["town"]))
    reservoir(town, name)
    checked(0, 1.7, 0)
    [alert, _, _] = seen()
    ok(town.put(f"/v1/zones/{name}", json=ZONE))
    reservoir(town, name, zones=["town", name])
    assert seen() == []
    for action in "acknowledge", "accept":
        assert town.post(f"{own}/alerts/{alert}/{action}", headers=headers).status_code == 404
    ok(town.post(f"{own}/alerts/{alert}/acknowledge"))
    ok(town.delete(f"/v1/zones/{name}"))
