"""Readings as gateways and people really send them, found by the running scheduler."""

import numpy as np
import pytest

from app.core.time import DAY, HOUR, MINUTE, SLOT
from app.metering.simulation import simulated_flow
from tests.alerts.simulation import SETTINGS, START, through_scheduler
from tests.support import ZONE, at, iso, ok, post

pytestmark = through_scheduler


def events(alerts):
    """Oldest first, each with its kind and whether it stands."""
    return [(alert["kind"], not alert["ended"]) for alert in reversed(alerts)]


def replayed(zone):
    period = {"start": iso(START), "end": iso(zone.now + SLOT)}
    return ok(zone.api.get(f"{zone.path}/alerts/replay", params=period))["alerts"]


@pytest.mark.parametrize(
    ("event", "sequel", "kind"),
    [({"extra": 40}, {"value": 0}, "low_flow"), ({"value": 0}, {"extra": 40}, "high_flow")],
)
def test_a_shift_ends_when_the_flow_is_back_and_the_next_night_is_checked(
    zone, event, sequel, kind
):
    assert events(zone.run(28 * HOUR, **event)) == [("level_shift", True)]
    assert events(zone.run(13 * HOUR)) == [("level_shift", False)]
    assert events(zone.run(HOUR, **sequel)) == [("level_shift", False), (kind, True)]


def test_a_burst_that_pegs_its_meter_stands_beside_it(zone, told):
    zone.run(HOUR, value=250)
    assert events(zone.run(4 * HOUR, value=250)) == [("high_flow", True), ("meter_stuck", True)]
    assert told() == [("raised", "new")] * 2


def test_a_meter_that_sticks_at_an_ordinary_value_has_its_flow_alert_withdrawn(zone, told):
    zone.run(HOUR, value=60)
    stuck, flow = zone.run(2 * HOUR, value=60)
    assert (stuck["kind"], stuck["ended"], flow["withdrawn"]) == ("meter_stuck", None, True)
    assert told() == [("raised", "new"), ("ended", "withdrawn"), ("raised", "new")]


def test_a_leak_in_daily_batches_is_raised_as_the_replay_raises_it(zone):
    for extra in (0, 25, 25):
        zone.wait(DAY - SLOT)
        alerts = zone.run(SLOT, extra=extra)
    [leak], [replay] = [alert for alert in alerts if not alert["meter"]], replayed(zone)
    assert leak["kind"] == "level_shift"
    assert (leak["began"], leak["raised"]) == (replay["began"], replay["raised"])


@pytest.mark.parametrize(("value", "kind"), [(0, "low_flow"), (300, "high_flow")])
def test_one_change_that_stays_is_raised_within_minutes(zone, value, kind):
    ok(zone.api.put(f"/v1/meters/{zone.name}", json={"unit": "L/s", "on_change": True}))
    zone.run(SLOT, value=value)
    assert events(zone.wait(12 * MINUTE)) == [(kind, True)]
    assert zone.summary()["flow"] == value


def test_changes_that_come_in_batches_raise_nothing(zone):
    ok(zone.api.put(f"/v1/meters/{zone.name}", json={"unit": "L/s", "on_change": True}))
    for _ in range(4):
        assert zone.wait(3 * HOUR) == zone.run(HOUR) == []


def test_a_rise_that_a_late_pump_could_explain_waits_for_it_and_the_zone_says_so(zone):
    pump = f"{zone.name}-pump"
    ok(zone.api.put(f"/v1/meters/{pump}", json={"unit": "L/s", "on_change": True}))
    times = np.arange(START - 11 * DAY, START + 1, 12 * HOUR)
    post(zone.api, pump, times - HOUR, np.zeros(len(times)))
    post(zone.api, pump, times - 2 * HOUR, np.full(len(times), 40))
    ok(zone.api.put(zone.path, json=SETTINGS | {"meters": {zone.name: 1, pump: -1}}))
    zone.detect()
    assert zone.run(HOUR, extra=40) == []
    assert zone.summary()["unchecked"]["reason"] == "meter_late"
    post(zone.api, pump, [zone.now], [0])  # it had not started
    assert events(zone.run(SLOT, extra=40)) == [("high_flow", True)]
    assert zone.summary()["unchecked"] is None


def test_a_meter_that_slows_its_step_is_checked_on(zone):
    times = np.arange(START, START + 5 * HOUR, 3 * SLOT)
    flow = simulated_flow(times + SLOT, timezone=ZONE["timezone"])
    zone.now = int(times[-1])
    post(zone.api, zone.name, times, flow + 40 * (times >= START + 4 * HOUR))
    assert events(zone.wait(0)) == [("high_flow", True)]


def test_an_error_code_is_no_burst(zone):
    zone.run(SLOT, value=6553.5)
    assert zone.run(SLOT, value=6553.5) == zone.run(HOUR) == []


@pytest.mark.parametrize("hours", [0, 2])  # it stands, or has ended
def test_the_alert_of_an_import_that_is_undone_is_withdrawn(zone, receiver, hours):
    ok(zone.api.put("/v1/channels/hook", json=receiver.channel))  # it takes no endings
    zone.run(HOUR + hours * HOUR)
    wrong = post(zone.api, zone.name, np.arange(START, START + HOUR, SLOT), 300 + np.arange(12))
    [alert] = zone.run(SLOT)
    assert bool(alert["ended"]) == bool(hours)
    ok(zone.api.delete(f"/v1/imports/{wrong['import']}"))
    [same] = zone.wait(0)
    assert (same["id"], same["withdrawn"], same["volume"]) == (alert["id"], True, None)
    assert at(same["ended"]) <= zone.now
    assert zone.summary()["alerts"] == zone.summary()["unseen"] == replayed(zone) == []
    zone.deliver()
    assert [message["reason"] for message in receiver.messages] == ["new", "withdrawn"]
    assert receiver.messages[1]["title"] == f"High flow in {zone.name} is withdrawn"


def test_the_overview_says_within_a_minute_that_the_scheduler_has_stopped(zone):
    zone.wait(3 * MINUTE)  # the zone is not due, and yet is being watched
    assert zone.summary()["unchecked"] is None
    zone.now += MINUTE  # the scheduler does nothing until the test waits for it
    assert zone.summary()["unchecked"]["reason"] == "no_scheduler"
    zone.wait(0)
    assert zone.summary()["unchecked"] is None
