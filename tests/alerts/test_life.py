"""An alert's life, as an operator sees it."""

import pytest

from app.core.time import DAY, HOUR, MINUTE, SECOND, SLOT
from app.service.alerting import detector_state, live_round
from app.service.catalog import zones
from app.store.tables import reference_forecasts
from tests.alerts.simulation import SETTINGS, START
from tests.support import at, iso, ok, post, running, simulated


def summary(zone):
    return next(row for row in ok(zone.api.get("/v1/overview"))["zones"] if row["id"] == zone.name)


def test_a_burst_from_start_to_end_across_a_restart(zone):
    [alert] = zone.run(HOUR, extra=40)
    assert (alert["kind"], alert["ended"]) == ("high_flow", None)
    assert alert["began"] == "2026-05-12T10:00:00+02:00"
    assert alert["raised"] == "2026-05-12T10:05:00+02:00"
    assert alert["size"] == pytest.approx(40, rel=0.15)
    assert alert["volume"] == pytest.approx(alert["size"] * 3.6, rel=0.01)
    row = summary(zone)
    assert [standing["id"] for standing in row["alerts"]] == [alert["id"]]
    assert row["flow"] - row["expected"] == pytest.approx(40, rel=0.3)
    assert row["tomorrow"] == pytest.approx(100 * 86.4, rel=0.25)
    ok(zone.act(alert, "acknowledge", note="<b>Crew sent</b>"))

    first = zone.api
    with running(first.runtime.settings.database_url.get_secret_value()) as zone.api:
        zone.run(2 * HOUR, extra=40)
        [ended] = zone.run(HOUR)
    zone.api = first
    assert (ended["id"], ended["note"]) == (alert["id"], "<b>Crew sent</b>")
    assert at(ended["acknowledged"]) == START + HOUR - SLOT
    assert at(ended["ended"]) == START + 3 * HOUR + 2 * SLOT
    assert ended["volume"] == pytest.approx(3 * 40 * 3.6, rel=0.15)
    assert summary(zone)["alerts"] == []
    assert zone.alerts(start=START + 2 * HOUR) == [ended]
    assert zone.alerts(end=START) == zone.alerts(start=START + 4 * HOUR) == []


def test_a_level_shift_stands_until_it_is_accepted_and_the_forecast_follows(zone):
    before = summary(zone)["tomorrow"]
    [burst] = zone.run(HOUR, extra=30)
    assert zone.act(burst, "accept").status_code == 409
    shift, burst = zone.run(DAY, extra=30)
    assert (shift["kind"], shift["began"]) == ("level_shift", burst["began"])
    assert at(shift["raised"]) == at(burst["ended"]) == START + DAY - SLOT

    assert zone.run(6 * DAY, extra=30)[-2:] == [shift, burst]
    assert summary(zone)["tomorrow"] - before == pytest.approx(30 * 86.4, rel=0.35)
    assert at(ok(zone.act(shift, "accept"))["ended"]) == zone.now
    assert all(alert["ended"] for alert in zone.run(DAY, extra=30))


def test_a_burst_that_is_marked_is_left_out_for_as_long_as_it_lasts(zone):
    def left_out():
        period = {"start": iso(START - HOUR), "end": iso(zone.now)}
        points = ok(zone.api.get(f"{zone.path}/demand", params=period))["points"]
        return [at(point["time"]) for point in points if point["flag"] == "excluded"]

    [alert] = zone.run(HOUR, extra=40)
    assert ok(zone.act(alert, "acknowledge", burst=True))["burst"]
    zone.run(2 * HOUR, extra=40)
    [alert] = zone.run(2 * HOUR)
    assert left_out() == list(range(START, at(alert["ended"]), SLOT))
    assert alert["volume"] == pytest.approx(3 * 40 * 3.6, rel=0.15)
    assert not ok(zone.act(alert, "acknowledge", burst=False))["burst"]
    assert left_out() == []


def test_an_alert_that_turns_out_not_to_be_over_is_sent_again(zone, receiver):
    ok(zone.api.put("/v1/channels/hook", json=receiver.channel | {"endings": True}))
    zone.run(HOUR, extra=40)
    [alert] = zone.run(HOUR)
    with zone.api.runtime.database.write() as connection:
        found = zones.find(connection, zone.name)
        stored, amended = detector_state.load(connection, found, zone.now)
        amended.alerts[0].ended = None  # as late readings can
        detector_state.save(connection, found, stored, amended, zone.now, muted_until=0)
    for _ in range(3):
        zone.deliver()
    sent = sorted((message["event"], message["alert"]["id"]) for message in receiver.messages)
    assert sent == [(event, alert["id"]) for event in ("ended", "raised", "raised")]


def test_reference_forecasts_of_an_unknown_format_are_made_again(zone):
    database = zone.api.runtime.database
    own = reference_forecasts.c.zone_id == zones.get(database, zone.name).id

    def stored():
        with database.read() as connection:
            return set(connection.execute(reference_forecasts.select().where(own)))

    [alert], before = zone.run(HOUR, extra=40), stored()
    with database.write() as connection:
        connection.execute(reference_forecasts.update().where(own).values(version=2, numbers=b"?"))
    [same] = zone.run(HOUR, extra=40)
    assert (same["id"], same["began"], same["ended"]) == (alert["id"], alert["began"], None)
    assert stored() == before != set()


def test_silent_and_stuck_meters_and_the_replay_of_them(zone):
    [silent] = zone.wait(2 * HOUR)
    assert (silent["kind"], silent["meter"], silent["ended"]) == ("meter_silent", zone.name, None)
    assert zone.act(silent, "acknowledge", burst=True).status_code == 422
    assert zone.act({"id": 2**30}, "acknowledge").status_code == 404
    zone.run(SLOT)  # the gateway sends what it had kept
    zone.run(4 * HOUR, value=50)
    live = zone.run(HOUR)
    assert [alert["kind"] for alert in live] == ["meter_stuck", "low_flow", "meter_silent"]
    assert all(alert["ended"] for alert in live)

    def times(alerts):
        return [[a[name] for name in ("kind", "began", "raised", "ended")] for a in alerts]

    period = {"start": iso(START), "end": iso(zone.now)}
    replayed = ok(zone.api.get(f"{zone.path}/alerts/replay", params=period))["alerts"]
    assert times(replayed) == times(live[:2])  # no trace is left of readings having been late
    assert zone.alerts() == live


def test_a_rising_night_flow(zone):
    def last_night():
        return ok(zone.api.get(f"{zone.path}/night-flow"))["nights"][-1]

    before = last_night()
    for extra in (3, 6, 9, 11, 13):
        alerts = zone.run(DAY, extra=extra)
    [alert] = [alert for alert in alerts if alert["kind"] == "night_flow"]
    assert alert["size"] == pytest.approx(11, rel=0.3)
    assert (before["date"], last_night()["date"]) == ("2026-05-12", "2026-05-17")
    assert last_night()["flow"] - before["flow"] == pytest.approx(13, rel=0.3)
    ok(zone.act(alert, "accept"))
    assert [a["id"] for a in zone.run(DAY, extra=13) if a["kind"] == "night_flow"] == [alert["id"]]


def test_older_history_raises_nothing_and_other_meters_end_what_stood(zone):
    times, flow = simulated(START - 12 * DAY, 10)
    post(zone.api, zone.name, times, flow + 80 * (times % DAY < HOUR * (times // DAY % 3)))
    [alert] = zone.run(HOUR, extra=40)
    ok(zone.api.put(zone.path, json=SETTINGS | {"meters": {f"{zone.name}-new": 1}}))
    assert [(a["id"], at(a["ended"])) for a in zone.wait(SLOT)] == [(alert["id"], zone.now)]


def test_a_zone_is_due_once_a_slot_however_often_its_meter_reports(zone):
    def is_due():
        return live_round._is_due(zones.get(zone.api.runtime.database, zone.name).state, zone.now)

    due = []
    for _ in range(20):
        zone.now += 30 * SECOND
        post(zone.api, zone.name, [zone.now], [100])
        if is_due():
            due.append(zone.now)
            zone.detect()
    assert due == [START, START + SLOT]
    zone.now += 6 * MINUTE
    assert is_due()


def test_a_zone_that_fails_says_so_and_holds_up_no_other(zone):
    def fail(database, name, now):
        seen.append(name)
        raise ValueError

    seen, before = [], summary(zone)
    assert live_round._each(fail, zone.api.runtime.database, [zone.name, "next"]) == 2
    assert seen == [zone.name, "next"]
    assert summary(zone) == before | {"problem": summary(zone)["problem"]} != before


@pytest.mark.parametrize("query", ["start=2024-01-01&end=2026-01-01", "sensitivity=9"])
def test_a_replay_has_limits(api, name, query):
    ok(api.put(f"/v1/zones/{name}", json=SETTINGS))
    assert api.get(f"/v1/zones/{name}/alerts/replay?{query}").status_code == 422
