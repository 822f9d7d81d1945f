"""When the overview's volumes and error are worked out again, and that none is lost."""

import pytest

from app import clock
from app.core.time import DAY, HOUR, MINUTE, SLOT
from app.service.alerting import live_round
from app.service.catalog import zones
from app.service.forecasting import accuracy, hourly_round, training
from app.store.catalog import due
from tests.support import ZONE, at, ok, post, simulated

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
