"""An alert's life, as an operator sees it."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from app.core.time import DAY, HOUR, MINUTE, SECOND, SLOT
from app.service.alerting import detector_state, live_round
from app.service.catalog import keys, zones
from app.service.forecasting import hourly_round
from app.store import tables
from app.store.tables import reference_forecasts
from tests.alerts.simulation import SETTINGS, START, Simulation, through_scheduler
from tests.support import at, bearer, iso, ok, post, running, simulated


def test_a_burst_from_start_to_end_across_a_restart(zone):
    [alert] = zone.run(HOUR, extra=40)
    assert (alert["kind"], alert["ended"]) == ("high_flow", None)
    assert alert["began"] == "2026-05-12T10:00:00+02:00"
    assert alert["raised"] == "2026-05-12T10:05:00+02:00"
    assert alert["size"] == pytest.approx(40, rel=0.15)
    assert alert["volume"] == pytest.approx(alert["size"] * 3.6, rel=0.01)
    row = zone.summary()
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
    assert at(ended["ended"]) == START + 3 * HOUR + 3 * SLOT
    assert ended["volume"] == pytest.approx(3 * 40 * 3.6, rel=0.15)
    assert zone.summary()["alerts"] == []
    assert zone.alerts(start=START + 2 * HOUR) == [ended]
    assert zone.alerts(end=START) == zone.alerts(start=START + 4 * HOUR) == []


@through_scheduler
def test_a_burst_of_days_is_one_alert_with_its_notes_and_volume_until_its_repair(zone, told):
    [burst] = zone.run(HOUR, extra=30)
    assert zone.act(burst, "accept").status_code == 409
    burst = ok(zone.act(burst, "acknowledge", note="Crew sent"))
    zone.run(DAY, extra=30)
    [shift] = zone.run(DAY, extra=30)
    assert (shift["kind"], at(shift["shifted"])) == ("level_shift", START + DAY - SLOT)
    for kept in ("id", "began", "raised", "ended", "acknowledged", "note", "notes"):
        assert shift[kept] == burst[kept]
    assert shift["volume"] == pytest.approx(49 * 30 * 3.6, rel=0.15)
    assert told() == [("raised", "new"), ("raised", "level_shift")]

    [ended] = zone.run(3 * HOUR)
    assert (ended["id"], ended["accepted"], ended["present_size"]) == (burst["id"], False, None)
    assert ended["volume"] == pytest.approx(shift["volume"], rel=0.02)
    assert told()[2:] == [("ended", "over")]


def test_a_level_shift_can_be_accepted_and_the_forecast_follows(zone, told):
    before = zone.summary()["tomorrow"]
    [shift] = zone.run(6 * DAY, extra=30)
    assert zone.summary()["tomorrow"] - before == pytest.approx(30 * 86.4, rel=0.35)
    accepted = ok(zone.act(shift, "accept"))
    assert (at(accepted["ended"]), accepted["accepted"]) == (zone.now, True)
    post(zone.api, zone.name, [zone.now - 2 * DAY], [130])  # a correction does not revive it
    assert zone.run(DAY, extra=30) == [accepted]
    assert told() == [("raised", "new"), ("ended", "accepted")]


@through_scheduler
def test_a_burst_that_grows_is_announced_again_with_its_present_size(zone, told, receiver):
    [alert] = zone.run(6 * HOUR, extra=20)
    ok(zone.act(alert, "acknowledge", note="It can wait"))
    zone.run(HOUR, extra=120)
    [grown] = zone.run(HOUR, extra=120)
    assert (grown["id"], grown["note"], grown["acknowledged"]) == (alert["id"], "It can wait", None)
    assert (grown["present_size"], grown["size"]) == pytest.approx((120, 45), rel=0.15)
    assert alert["grown_from"] is None
    assert 0 < grown["grown_from"] < 25
    assert told() == [("raised", "new"), ("raised", "growth")]
    assert receiver.messages[-1]["alert"]["present_size"] == pytest.approx(120, rel=0.15)


def test_two_operators_notes_are_both_kept(zone):
    def acknowledge(name):
        key = bearer(keys.create(zone.api.runtime.database, name, "operate"))
        path = f"{zone.path}/alerts/{alert['id']}/acknowledge"
        ok(zone.api.post(path, json={"note": f"From {name}"}, headers=key))

    [alert], names = zone.run(HOUR, extra=40), [f"{zone.name}-ann", f"{zone.name}-bo"]
    with ThreadPoolExecutor() as pool:
        list(pool.map(acknowledge, names))
    [alert] = zone.alerts()
    notes = sorted((note["key"], note["text"], at(note["time"])) for note in alert["notes"])
    assert notes == [(name, f"From {name}", zone.now) for name in names]
    assert alert["note"] == alert["notes"][-1]["text"]


@through_scheduler
def test_a_leak_stands_when_its_meters_settings_are_edited(zone, told):
    [alert] = zone.run(5 * HOUR, extra=30)
    path = f"/v1/meters/{zone.name}"
    ok(zone.api.put(path, json={"unit": "L/s", "max_gap": "PT30M"}))
    [same] = zone.run(HOUR, extra=30)
    assert (same["id"], same["ended"]) == (alert["id"], None)
    assert same["volume"] == pytest.approx(6 * 30 * 3.6, rel=0.15)
    assert told() == [("raised", "new")]


@through_scheduler
def test_a_burst_that_is_marked_is_left_out_for_as_long_as_it_lasts(zone):
    def left_out():
        period = {"start": iso(START - HOUR), "end": iso(zone.now)}
        points = ok(zone.api.get(f"{zone.path}/demand", params=period))["points"]
        return [at(point["time"]) for point in points if point["flag"] == "excluded"]

    [alert] = zone.run(HOUR, extra=40)
    assert ok(zone.act(alert, "acknowledge", burst=True))["burst"]
    zone.run(DAY + 2 * HOUR, extra=40)
    zone.run(DAY, extra=40)
    [alert] = zone.run(2 * HOUR)
    assert left_out() == list(range(START, at(alert["ended"]), SLOT))
    assert alert["volume"] == pytest.approx(51 * 40 * 3.6, rel=0.15)
    assert not ok(zone.act(alert, "acknowledge", burst=False))["burst"]
    assert left_out() == []


def test_an_alert_that_turns_out_not_to_be_over_is_sent_again(zone, receiver):
    ok(zone.api.put("/v1/channels/hook", json=receiver.channel | {"endings": True}))
    zone.run(HOUR, extra=40)
    [alert] = zone.run(HOUR)
    with zone.api.runtime.database.write() as connection:
        found = zones.find(connection, zone.name)
        [loaded] = detector_state.load(zone.api.runtime.database, connection, [found], zone.now)
        loaded.state.alerts[0].ended = None  # as late readings can
        detector_state.save(connection, [loaded], zone.now, muted_until={found.id: 0})
    for _ in range(3):
        zone.deliver()
    sent = sorted((message["event"], message["alert"]["id"]) for message in receiver.messages)
    assert sent == [(event, alert["id"]) for event in ("ended", "raised", "raised")]


def test_reference_forecasts_of_an_unknown_format_are_made_again(zone):
    database = zone.api.runtime.database
    own = reference_forecasts.c.zone_id == zones.get(database, zone.name).id

    forecasts = reference_forecasts.select()

    def stored():
        with database.read() as connection:
            return {row.day: row.version for row in connection.execute(forecasts.where(own))}

    [alert], before = zone.run(HOUR, extra=40), stored()
    with database.write() as connection:
        connection.execute(reference_forecasts.update().where(own).values(version=99, numbers=b"?"))
    [same] = zone.run(HOUR, extra=40)
    assert (same["id"], same["began"], same["ended"]) == (alert["id"], alert["began"], None)
    assert stored() == before != {}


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
    for extra in (3, 6, 9, 11, 13, 13):
        alerts = zone.run(DAY, extra=extra)
    [alert] = [alert for alert in alerts if alert["kind"] == "night_flow"]
    assert alert["size"] == pytest.approx(11, rel=0.3)
    assert (before["date"], last_night()["date"]) == ("2026-05-12", "2026-05-18")
    assert last_night()["flow"] - before["flow"] == pytest.approx(13, rel=0.3)
    ok(zone.act(alert, "accept"))
    assert [a["id"] for a in zone.run(DAY, extra=13) if a["kind"] == "night_flow"] == [alert["id"]]


def test_older_history_raises_nothing_and_a_flow_that_has_lost_its_meter_can_be_accepted(zone):
    times, flow = simulated(START - 12 * DAY, 10)
    post(zone.api, zone.name, times, flow + 80 * (times % DAY < HOUR * (times // DAY % 3)))
    [alert] = zone.run(HOUR, extra=40)
    ok(zone.api.put(zone.path, json=SETTINGS | {"meters": {f"{zone.name}-new": 1}}))
    assert [(a["id"], a["ended"]) for a in zone.wait(DAY)] == [(alert["id"], None)]
    assert ok(zone.act(alert, "accept"))["ended"]


def test_a_zone_is_due_once_a_slot_however_often_its_meter_reports(zone):
    def is_due():
        return zone.name in live_round.due_zones(zone.api.runtime, zone.now)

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


def test_a_quiet_meter_that_reports_on_change_delays_no_round(zone):
    valve = f"{zone.name}-valve"
    ok(zone.api.put(f"/v1/meters/{valve}", json={"unit": "L/s", "on_change": True}))
    post(zone.api, valve, [zone.now - HOUR], [0])
    ok(zone.api.put(zone.path, json=SETTINGS | {"meters": {zone.name: 1, valve: 1}}))
    zone.detect()
    zone.now += SLOT
    assert zone.name not in live_round.due_zones(zone.api.runtime, zone.now)
    zone.send()
    assert zone.name in live_round.due_zones(zone.api.runtime, zone.now)


def test_a_zone_that_fails_says_so_and_holds_up_no_other(api, zone):
    def describe(settings):
        with database.write() as connection:
            connection.execute(
                tables.meters.update().filter_by(name=zone.name), {"settings": settings}
            )

    database, other = api.runtime.database, Simulation(api, f"{zone.name}-other")
    other.begin()
    sound = zones.get(database, zone.name).meters[0].stored.settings
    describe({"unit": 7})
    zone.now += 10 * MINUTE
    assert live_round._detect_batch(database, {zone.name: [], other.name: []}) == 1
    assert hourly_round._update_batch(database, [zone.name, other.name]) == 1
    describe(sound)

    assert "failed" in zone.summary()["problem"]
    assert zone.summary()["unchecked"]["reason"] == "failed"
    assert zones.get(database, other.name).state.detected_at == zone.now
    assert "failed" not in str(other.summary())
    assert zone.name not in live_round.due_zones(api.runtime, zone.now)
    ok(api.delete(other.path))


@pytest.mark.parametrize("query", ["start=2024-01-01&end=2026-01-01", "sensitivity=9"])
def test_a_replay_has_limits(api, name, query):
    ok(api.put(f"/v1/zones/{name}", json=SETTINGS))
    assert api.get(f"/v1/zones/{name}/alerts/replay?{query}").status_code == 422
