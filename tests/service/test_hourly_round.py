"""When the overview's volumes and error are worked out again, and that none is lost."""

import pytest

from app import clock
from app.core.time import DAY, HOUR, MINUTE, SLOT
from app.service.alerting import live_round
from app.service.catalog import zones
from app.service.forecasting import accuracy, hourly_round, training
from app.store.catalog import due
from tests.support import ZONE, at, iso, ok, post, simulated

MIDNIGHT = at("2026-05-04T00:00+02:00")


@pytest.fixture
def set_clock(monkeypatch):
    return lambda now: monkeypatch.setattr(clock, "now", lambda: now)


def is_due(api, name):
    with api.runtime.database.read() as connection:
        return name in due.for_forecast(connection, clock.now(), lambda _: MIDNIGHT)


def test_a_quiet_meter_does_not_hold_up_its_zones_volumes(api, name, set_clock):
    set_clock(now := MIDNIGHT + 8 * HOUR)
    ok(api.put(f"/v1/meters/{name} valve", json={"unit": "m3/h", "on_change": True}))
    ok(api.put(f"/v1/zones/{name}", json=ZONE | {"meters": {name: 1, f"{name} valve": -1}}))
    post(api, f"{name} valve", [MIDNIGHT], [0])
    post(api, name, [now], [80])
    hourly_round.update_zones(api.runtime.database, [name], now)
    for later, wanted in (SLOT, False), (HOUR, True):
        set_clock(now + later)
        post(api, name, [now + later], [80])
        assert is_due(api, name) == wanted


def test_a_zone_without_a_model_is_not_due_after_every_live_round(api, name, set_clock):
    set_clock(now := MIDNIGHT + 8 * HOUR)
    ok(api.put(f"/v1/zones/{name}", json=ZONE))
    post(api, name, *simulated(now + SLOT, 1))
    live_round.detect_zone(api.runtime.database, name, now)
    hourly_round.update_zones(api.runtime.database, [name], now)
    live_round.detect_zone(api.runtime.database, name, now + MINUTE)
    assert not is_due(api, name)


def correct(api, name, times):
    post(api, name, times[-2:], [150, 150])


def delete(api, name, times):
    period = {"start": iso(times[-3]), "end": iso(times[-1] + 1)}
    ok(api.delete("/v1/readings", params={"meter": name} | period))


def exclude(api, name, times):
    period = {"start": iso(times[-12]), "end": iso(times[-1])}
    ok(api.post(f"/v1/zones/{name}/exclusions", json=period))


@pytest.mark.parametrize("change", [correct, delete, exclude])
def test_the_volumes_are_those_of_the_forecast_that_the_overview_names(
    api, name, set_clock, change
):
    def tomorrow_after_the_rounds(now):
        set_clock(now)
        live_round.detect_zone(api.runtime.database, name, now)
        if is_due(api, name):
            hourly_round.update_zones(api.runtime.database, [name], now)
        [summary] = ok(api.get("/v1/overview", params={"zone": name}))["zones"]
        start = {"start": summary["forecast_start"]}
        days = ok(api.get(f"/v1/zones/{name}/forecast", params=start))["days"]
        assert summary["tomorrow"] == pytest.approx(days[1]["volume"], abs=0.01)
        return summary["tomorrow"]

    set_clock(now := MIDNIGHT + 8 * HOUR + 2 * SLOT)
    times, flow = simulated(now + SLOT, 8)
    ok(api.put(f"/v1/zones/{name}", json=ZONE | {"sensitivity": 0.25}))
    post(api, name, times[:-1], flow[:-1])
    training.train_zone(api.runtime.database, name)
    before = tomorrow_after_the_rounds(now)

    post(api, name, times[-1:], flow[-1:])
    assert tomorrow_after_the_rounds(now + MINUTE) == before
    change(api, name, times[:-1])
    assert tomorrow_after_the_rounds(now + 2 * MINUTE) != before


def test_a_zone_whose_model_failed_validation_is_not_listed_as_normal(api, name, set_clock):
    set_clock(MIDNIGHT)
    times, flow = simulated(MIDNIGHT, 56, step=HOUR)
    rota = 150 * (times // HOUR % 24 // 3 == times // DAY % 7)  # which `classic` cannot tell
    ok(api.put(f"/v1/zones/{name}", json=ZONE | {"method": "classic"}))
    post(api, name, times, flow + rota)
    training.train_zone(api.runtime.database, name)
    live_round.detect_zone(api.runtime.database, name, MIDNIGHT)
    hourly_round.update_zones(api.runtime.database, [name], MIDNIGHT)
    [summary] = ok(api.get("/v1/overview", params={"zone": name}))["zones"]
    assert summary["state"] == "fault"
    assert "failed validation" in summary["problem"]


def test_the_days_error_outlasts_a_batch_that_is_cut_short(api, name, set_clock, monkeypatch):
    database = api.runtime.database
    times, flow = simulated(MIDNIGHT, 5, step=HOUR)
    old = times < MIDNIGHT - DAY
    set_clock(MIDNIGHT - DAY)
    ok(api.put(f"/v1/zones/{name}", json=ZONE))
    post(api, name, times[old], flow[old])
    training.train_zone(database, name)
    accuracy.keep_forecast(database, zones.get(database, name), MIDNIGHT - DAY)
    set_clock(MIDNIGHT)
    post(api, name, times[~old], flow[~old])

    with monkeypatch.context() as patch:
        patch.setattr(hourly_round.figures, "update", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            hourly_round.update_zones(database, [name], MIDNIGHT)
    hourly_round.update_zones(database, [name], MIDNIGHT)
    [summary] = ok(api.get("/v1/overview", params={"zone": name}))["zones"]
    assert summary["error"] == ok(api.get(f"/v1/zones/{name}/accuracy"))["error"] > 0
