"""What an earlier release stored opens whole. `schema_0003/README.md` says what that is."""

import json
import lzma
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pytest

from app import clock
from app.core.errors import NotReady
from app.core.time import DAY
from app.forecasting.model import FORMAT
from app.service.alerting import live_round
from app.service.catalog import zones
from app.service.forecasting import training
from app.service.notifications import delivery
from app.service.runtime import backup
from app.store.engine.database import Database
from app.store.forecasting import models
from app.store.forecasting.issued import IssuedForecast
from tests.stand_ins import webhook_receiver
from tests.store.contents import check_kept, contents
from tests.support import at, bearer, eventually, iso, ok, post, running

FOLDER = Path(__file__).with_name("schema_0003")
RELEASED = json.loads(lzma.decompress((FOLDER / "replies.json.xz").read_bytes()))


def unpacked(file):
    file.write_bytes(lzma.decompress((FOLDER / "database.sqlite.xz").read_bytes()))
    return f"sqlite:///{file}"


@pytest.fixture(params=["database-sqlite", "backup-sqlite", "backup-postgresql"])
def api(request, new_database, tmp_path, monkeypatch):
    """The service on the released data, at the moment when that was saved."""
    monkeypatch.setattr(clock, "now", lambda: RELEASED["now"])
    source, kind = request.param.split("-")
    with new_database(kind) as url:
        if source == "database":
            url = unpacked(tmp_path / "opened.db")
        else:
            with closing(Database(url)) as database, (FOLDER / "backup.gz").open("rb") as file:
                backup.restore(database, file)
        with running(url) as client:
            yield client


def released_fields(reply, released):
    """The reply without the fields that later releases added."""
    if isinstance(released, dict):
        return {name: released_fields(reply[name], value) for name, value in released.items()}
    if isinstance(released, list):
        return [released_fields(*pair) for pair in zip(reply, released, strict=True)]
    return reply


def to_three_digits(metrics):
    """A slot that lay on the edge of a band or a bin may have crossed it."""
    if isinstance(metrics, list):
        return [to_three_digits(part) for part in metrics]
    if isinstance(metrics, float):
        return pytest.approx(metrics, rel=2e-3, abs=1e-4)
    if not isinstance(metrics, dict):
        return metrics
    found = {name: to_three_digits(value) for name, value in metrics.items()}
    if "share" in found:
        found["slots"] = pytest.approx(metrics["slots"], abs=1)
        found["share"] = pytest.approx(metrics["share"], abs=0.5)
    if metrics.get("coverage"):
        found["coverage"] = pytest.approx(metrics["coverage"], abs=101 / metrics["slots"])
    return found


def test_every_stored_value_is_kept_and_served_again(api, tmp_path):
    with closing(Database(unpacked(tmp_path / "untouched.db"))) as untouched:
        stored = contents(untouched)
    assert all(stored.values()), "every table holds something"
    opened, forecasts = contents(api.runtime.database), ("issued_forecasts", "series")
    for plain, packed in zip(stored.pop(forecasts), opened[forecasts], strict=True):
        curves = np.frombuffer(plain, "<f4").reshape(3, -1)
        assert len(packed) < len(plain) / 4
        assert np.abs(IssuedForecast.from_bytes(packed).series - curves).max() < 1e-3 * curves.max()
    check_kept(stored, opened)

    for path, released in RELEASED["replies"].items():
        reply = released_fields(ok(api.get(path)), released)
        assert reply == (to_three_digits(released) if "accuracy" in path else released), path

    valid, revoked = (bearer(RELEASED["keys"][name]) for name in ("valid", "revoked"))
    key = ok(api.get("/v1/key", headers=valid))
    assert released_fields(key, RELEASED["key"]) == RELEASED["key"]
    assert api.get("/v1/zones/hills", headers=valid).status_code == 403
    assert api.get("/v1/key", headers=revoked).status_code == 401


def test_every_zone_is_forecast_much_as_it_was(api):
    for zone, released in RELEASED["forecasts"].items():
        points = ok(api.get(f"/v1/zones/{zone}/forecast/series"))["points"]
        difference = np.subtract([point["flow"] for point in points], released)
        # Not to the digit: a later release may forecast better, or fit the model again.
        assert np.abs(difference).mean() < 0.05 * np.mean(released), zone


@pytest.mark.parametrize("gone", [False, True])
def test_a_model_of_format_2_serves_until_it_is_fitted_again_or_for_good(api, gone):
    def served():
        reply = ok(api.get("/v1/zones/harbour/forecast"))
        with api.runtime.database.read() as connection:
            zone = zones.find(connection, "harbour")
            stored = models.in_use(connection, zone.id, clock.now(), zone.state.pinned_model)
        assert all(day["volume_p10"] < day["volume"] < day["volume_p90"] for day in reply["days"])
        return stored, reply["days"][1]["volume"]

    before, volume = served()
    assert before.parameters["format"] == 2
    assert "harbour" in training.due(api.runtime.database, clock.now(), 10)
    if gone:
        period = {"start": iso(0), "end": iso(before.newest_reading - DAY), "reason": "Lost"}
        ok(api.post("/v1/zones/harbour/exclusions", json=period))
    with suppress(NotReady):
        training.train_zone(api.runtime.database, "harbour")
    after, new_volume = served()
    assert (after.id, after.parameters["format"]) == (before.id, 2 if gone else FORMAT)
    assert (after.parameters["weights"] == before.parameters["weights"]) == gone
    assert new_volume == pytest.approx(volume, rel=0.1)


def test_the_standing_alert_goes_on_to_its_end_and_its_messages_arrive(api, monkeypatch):
    for hour in RELEASED["next_hours"]:  # the burst lasts for one more, and is mended
        now, released = hour["times"][-1], hour["alert"]
        monkeypatch.setattr(clock, "now", lambda now=now: now)
        post(api, "centre", hour["times"], hour["flow"])
        live_round.detect_zone(api.runtime.database, "centre", now)

        [alert] = ok(api.get("/v1/zones/centre/alerts"))["alerts"]
        for name in ("id", "kind", "began", "raised", "acknowledged", "note", "burst"):
            assert alert[name] == released[name]
        assert alert["volume"] == pytest.approx(released["volume"], rel=0.1)
        assert bool(alert["ended"]) == bool(released["ended"])
    exclusion = ok(api.get("/v1/zones/centre/exclusions"))["exclusions"][-1]
    assert at(exclusion["end"]) == at(alert["ended"])

    with webhook_receiver() as receiver:
        ok(api.put("/v1/channels/on-call", json=receiver.channel))
        delivery.deliver_due(api.runtime, lambda: True)
        eventually(lambda: not ok(api.get("/v1/channels/on-call"))["waiting"])
    told = [(message["event"], message["alert"]["id"]) for message in receiver.messages]
    assert told == [("raised", alert["id"]), ("ended", alert["id"])]
