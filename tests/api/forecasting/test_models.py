from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from app import clock
from app.core.time import DAY, HOUR
from app.service.catalog import zones
from app.service.forecasting import accuracy, training
from app.service.runtime import jobs
from app.store.forecasting import models
from tests.support import ZONE, at, eventually, iso, ok, post, simulated, trained_zone

END = at("2026-05-04T00:00+02:00")


def train(api, zone):
    return ok(api.post(f"/v1/zones/{zone}/train", params={"wait": True}))


def profile(api, zone):
    return ok(api.get(f"/v1/zones/{zone}/forecast", params={"start": "latest"}))


def backtest(api, zone):
    """Where its result is, once it has one."""
    begun = api.post(f"/v1/zones/{zone}/backtest", params={"origins": 1})
    where = begun.url.join(begun.headers["location"])
    eventually(lambda: ok(api.get(where))["state"] != "running")
    return where


def test_the_report_gives_what_each_filter_removed(api, name):
    ok(api.put(f"/v1/zones/{name}", json=ZONE | {"method": "classic"}))
    times, values = simulated(END, 14)
    values[1000] = 50_000
    values[2000:2200] = 41.3
    post(api, name, times, values)
    report = train(api, name)
    assert report["method"] == "classic"
    assert 0 < report["removed"]["spike"] < report["removed"]["flat"]


def test_trainings_at_once_give_one_and_the_same_forecast(api, name):
    trained_zone(api, name, END, step=HOUR)
    first = profile(api, name)
    with ThreadPoolExecutor() as pool:
        reports = list(pool.map(train, [api] * 3, [name] * 3))
    assert len({report["model"] for report in reports}) == 3
    assert profile(api, name)["days"] == first["days"]


def test_training_in_the_background_uses_history_that_came_late(api, name):
    assert trained_zone(api, name, END, 3, step=HOUR)["days"] <= 3
    post(api, name, *simulated(END - 3 * DAY, 20, step=HOUR))
    assert api.post(f"/v1/zones/{name}/train").status_code == 202
    eventually(lambda: ok(api.get(f"/v1/zones/{name}/models"))["models"][0]["days"] > 20)


def test_a_model_that_failed_validation_is_used_only_if_the_settings_changed(
    api, name, monkeypatch
):
    passed = trained_zone(api, name, END, step=HOUR)["model"]
    real = training.train
    monkeypatch.setattr(
        training, "train", lambda *a, **k: replace(real(*a, **k), passed_validation=False)
    )

    assert not training.train_zone(api.runtime.database, name).accepted
    assert profile(api, name)["model"] == passed
    ok(api.put(f"/v1/zones/{name}", json=ZONE | {"country": "FR"}))
    assert training.train_zone(api.runtime.database, name).id == profile(api, name)["model"]


def test_a_pinned_model_forecasts_and_outlives_pruning(api, name, monkeypatch):
    pinned = trained_zone(api, name, END, 4, step=HOUR)["model"]
    assert api.put(f"/v1/zones/{name}/pin", json={"model": 999_999}).status_code == 404
    ok(api.put(f"/v1/zones/{name}/pin", json={"model": pinned}))
    monkeypatch.setattr(training, "MODELS_KEPT", 1)
    newest = [training.train_zone(api.runtime.database, name).id for _ in range(2)][-1]

    listed = ok(api.get(f"/v1/zones/{name}/models"))
    assert [report["model"] for report in listed["models"]] == [newest, pinned]
    assert listed["in_use"] == profile(api, name)["model"] == pinned
    ok(api.delete(f"/v1/zones/{name}/pin"))
    assert profile(api, name)["model"] == newest


def pinned_in_an_older_format(api, name):
    """The forecast that the zone's model gave while it could still be read."""
    model = trained_zone(api, name, END, step=HOUR)["model"]
    ok(api.put(f"/v1/zones/{name}/pin", json={"model": model}))
    before = profile(api, name)
    with api.runtime.database.write() as connection:
        models.rewrite(connection, model, {"format": 1})
    ok(api.put(f"/v1/zones/{name}/pin", json={"model": model}))  # drops the cached reply
    return before


def refusal(api, name):
    reply = api.get(f"/v1/zones/{name}/forecast", params={"start": "latest"})
    assert reply.status_code == 409
    return reply.text


def is_due(api, name):
    return name in training.due(api.runtime.database, clock.now(), 10_000)


def test_a_model_of_an_older_format_is_fitted_again_by_the_scheduler_not_by_a_get(api, name):
    before = pinned_in_an_older_format(api, name)
    assert not is_due(api, name)
    for _ in range(2):
        assert "fitting it again" in refusal(api, name)
    assert is_due(api, name)

    training.train_zone(api.runtime.database, name)
    after = profile(api, name)
    assert (after["model"], after["days"]) == (before["model"], before["days"])
    assert not is_due(api, name)


def test_an_older_model_without_its_readings_waits_for_them(api, name):
    model = pinned_in_an_older_format(api, name)["model"]
    period = {"start": iso(END - 400 * DAY), "end": iso(END), "reason": "Wrong meter"}
    exclusion = ok(api.post(f"/v1/zones/{name}/exclusions", json=period))
    post(api, name, *simulated(END + 4 * DAY, 4, step=HOUR))
    refusal(api, name)
    training.train_zone(api.runtime.database, name)
    assert "Unpin it" in refusal(api, name)
    assert not is_due(api, name)

    ok(api.delete(f"/v1/zones/{name}/exclusions/{exclusion['id']}"))
    assert "fitting it again" in refusal(api, name)
    training.train_zone(api.runtime.database, name)
    assert profile(api, name)["model"] == model


def test_an_excluded_period_is_flagged_and_not_learned(api, name):
    trained_zone(api, name, END, step=HOUR)
    period = {"start": iso(END - DAY), "end": iso(END)}
    exclusion = ok(api.post(f"/v1/zones/{name}/exclusions", json=period | {"reason": "Flushing"}))
    assert ok(api.get(f"/v1/zones/{name}/exclusions"))["exclusions"] == [exclusion]
    slots = ok(api.get(f"/v1/zones/{name}/demand", params=period))["points"]
    assert {slot["flag"] for slot in slots} == {"excluded"}

    before = profile(api, name)["days"][0]["volume"]
    times, values = simulated(END, 1, step=HOUR)
    post(api, name, times, 1.2 * values)
    assert profile(api, name)["days"][0]["volume"] == pytest.approx(before, rel=0.002)
    ok(api.delete(f"/v1/zones/{name}/exclusions/{exclusion['id']}"))
    assert profile(api, name)["days"][0]["volume"] > 1.03 * before


def test_kept_forecasts_are_compared_with_what_happened(api, name):
    trained_zone(api, name, END, unit="L/s")
    period = {"start": "2026-05-01", "end": "2026-05-10"}
    assert ok(api.get(f"/v1/zones/{name}/accuracy", params=period))["mae"] is None

    accuracy.keep_forecast(api.runtime.database, zones.get(api.runtime.database, name), END)
    forecast, base = (profile(api, name)["days"][0][curve] for curve in ("flow", "base"))
    post(api, name, simulated(END + DAY, 1)[0], [flow / 1.05 for flow in forecast])
    metrics = ok(api.get(f"/v1/zones/{name}/accuracy", params=period))
    assert (metrics["forecasts"], metrics["slots"], metrics["within_8_percent"]) == (1, 288, 100)
    assert metrics["mape"] == pytest.approx(5, abs=0.01)
    assert metrics["bias"] == pytest.approx(sum(forecast) / 288 * (1 - 1 / 1.05), rel=1e-3)
    assert [row["from"] for row in metrics["frequencies"] if row["slots"]] == [4]
    assert [day["date"] for day in metrics["by_date"]] == ["2026-05-04"]
    assert [lead["slots"] for lead in metrics["by_lead"]] == [288, 0, 0, 0, 0, 0, 0]
    miss = sum(abs(max(0, one) - flow / 1.05) for one, flow in zip(base, forecast, strict=True))
    without = pytest.approx(100 * miss / (sum(forecast) / 1.05), abs=0.01)
    effect = {"forecasts": 1, "error_with": metrics["error"], "error_without": without}
    assert metrics["correction"] == effect


@pytest.mark.parametrize(("days", "state"), [(40, "done"), (3, "failed")])
def test_a_stored_zone_is_backtested_in_the_background(api, name, days, state):
    trained_zone(api, name, END, days, step=HOUR)
    job = ok(api.get(backtest(api, name)))
    assert job["state"] == state
    assert len(job["result"]["methods"]) == 5 if state == "done" else "nine days" in job["problem"]


def test_a_zone_keeps_its_newest_backtests_until_it_is_deleted(api, name, monkeypatch):
    monkeypatch.setattr(jobs, "KEPT", 2)
    for zone in (name, "other"):
        ok(api.put(f"/v1/zones/{zone}", json=ZONE))
    results = [backtest(api, zone) for zone in ("other", name, name, name)]
    assert [api.get(where).status_code for where in results] == [200, 404, 200, 200]
    ok(api.delete(f"/v1/zones/{name}"))
    ok(api.put(f"/v1/zones/{name}", json=ZONE))
    assert [api.get(where).status_code for where in results] == [200, 404, 404, 404]
