import pytest

from app import clock
from app.core.time import DAY, HOUR, MINUTE, SECOND, midnight, moment_of
from app.service.catalog import zones
from app.service.forecasting import hourly_round, training
from app.service.ingestion import readings
from app.store.forecasting import issued
from tests.support import ZONE, at, eventually, ok, post, running, simulated, trained_zone

END = at("2026-05-04T00:00+02:00")


@pytest.fixture
def api(database_url):
    with running(database_url) as client:
        yield client


def due(api, after):
    return training.due(api.runtime.database, clock.now() + after, 10)


def test_an_old_export_gets_a_forecast_unasked_beside_a_zone_that_cannot(database_url, monkeypatch):
    monkeypatch.setattr(training, "PAUSE", 0)
    with running(database_url, scheduler=True) as api:
        for zone, days in {"short": 0.5, "sound": 10}.items():
            ok(api.put(f"/v1/zones/{zone}", json=ZONE))
            post(api, zone, *simulated(END, days, step=HOUR))
        eventually(lambda: api.get("/v1/zones/sound/forecast?start=latest").is_success)
        eventually(lambda: ok(api.get("/v1/zones/short"))["state"]["training_problem"])


def test_what_makes_a_zone_due(api):
    now = clock.now()
    trained_zone(api, "north", now - HOUR, 3, step=HOUR)

    def retrained_after(change):
        change()
        assert due(api, 0) == []  # more may follow
        names = due(api, 11 * SECOND)
        for name in names:
            training.train_zone(api.runtime.database, name)
        return names == ["north"]

    def backfill():
        post(api, "north", *simulated(now - 10 * DAY, 2, step=HOUR))

    assert not retrained_after(lambda: post(api, "north", [now - MINUTE], [80]))
    assert retrained_after(backfill)
    assert not retrained_after(backfill)
    assert not retrained_after(lambda: ok(api.put("/v1/zones/north", json=ZONE)))
    assert retrained_after(lambda: ok(api.put("/v1/zones/north", json=ZONE | {"country": "FR"})))
    assert retrained_after(lambda: ok(api.put("/v1/meters/north", json={"unit": "L/s"})))
    assert due(api, DAY + HOUR) == ["north"]


def test_a_young_zone_is_tried_again_as_its_readings_arrive(api):
    ok(api.put("/v1/zones/young", json=ZONE))
    assert api.post("/v1/zones/young/train?wait=true").status_code == 409
    assert due(api, 31 * SECOND) == []
    post(api, "young", [clock.now()], [80])
    assert due(api, 31 * SECOND) == ["young"]


def test_a_zone_whose_training_breaks_shows_it_and_stops_no_other(api, monkeypatch):
    monkeypatch.setattr(training, "PAUSE", 0)
    for zone in ("broken", "sound"):
        ok(api.put(f"/v1/zones/{zone}", json=ZONE))
        post(api, zone, *simulated(END, 3, step=HOUR))
    with api.runtime.database.write() as connection:
        connection.exec_driver_sql(
            """UPDATE meters SET settings = '{"unit": 7}' WHERE name = 'broken'"""
        )
    training.train_due(api.runtime, lambda: True)

    assert "failed" in ok(api.get("/v1/zones"))["zones"][0]["state"]["training_problem"]
    assert ok(api.get("/v1/zones/sound/models"))["in_use"]
    assert due(api, 31 * SECOND) == ["broken"]


def test_the_forecast_of_each_local_midnight_is_kept_once(api):
    database, timezone = api.runtime.database, ZONE["timezone"]
    today = midnight(moment_of(clock.now(), timezone).date(), timezone)
    trained_zone(api, "north", today, 7, step=HOUR)
    for _ in range(2):
        hourly_round.update_due(api.runtime, lambda: True)
    with database.read() as connection:
        kept = issued.between(connection, zones.get(database, "north").id, 0, today + DAY)
    points = ok(api.get("/v1/zones/north/forecast/series?start=latest"))["points"]
    assert list(kept) == [today]
    assert kept[today].series[1] == pytest.approx([point["flow"] for point in points], rel=5e-3)


@pytest.mark.parametrize(("days", "left"), [(None, [1, 2]), (60, [2])])
def test_readings_are_kept_unless_a_retention_is_set(database_url, days, left):
    with running(database_url, retention_days=days) as api:
        post(api, "north", [clock.now() - 62 * DAY, clock.now() - 59 * DAY], [1, 2])
        readings.forget_old(api.runtime, lambda: True)
        assert [row["value"] for row in ok(api.get("/v1/readings?meter=north"))["readings"]] == left


def test_training_recovers_from_a_clock_that_was_a_year_ahead(api, monkeypatch):
    now, database = clock.now(), api.runtime.database
    trained_zone(api, "north", now - HOUR, 3, step=HOUR)
    with monkeypatch.context() as patch:
        patch.setattr(clock, "now", lambda: now + 365 * DAY)
        training.train_zone(database, "north")
    assert due(api, 0) == ["north"]
    newest = training.train_zone(database, "north")
    assert ok(api.get("/v1/zones/north/models"))["in_use"] == newest.id
    assert (due(api, 0), due(api, DAY + HOUR)) == ([], ["north"])
