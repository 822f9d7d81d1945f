import io
from functools import partial

import numpy as np
import pandas as pd
import pytest

from app.core.time import DAY, HOUR, MINUTE, SLOT
from app.service.catalog import keys
from tests.supply.sites import MODES, START, TARIFF, ask, gauges, planned, reservoir, settings
from tests.support import ZONE, as_csv, at, bearer, iso, ok, post, trained_zone


def refusal(reply, status):
    assert reply.status_code == status, reply.text
    return reply.json()["detail"]


def test_a_plan_draws_on_the_forecast_and_waits_for_the_night(town, name):
    reservoir(town, name, level=4.4)
    plan, points = planned(town, name)
    assert list(map(at, points.time)) == list(range(START, START + 2 * DAY, 15 * MINUTE))
    series = ok(town.get("/v1/zones/town/forecast/series", params={"start": iso(START)}))
    forecast = pd.DataFrame(series["points"]).flow[:576].to_numpy().reshape(-1, 3).mean(1)
    assert np.allclose(points.demand, forecast, atol=0.01)
    cut_off = (points.flow - forecast).shift() / 4 - points.level.diff() * 270
    assert np.allclose(cut_off[points.level < 4.5].dropna(), 0, atol=0.1)
    assert cut_off.sum() < 0.001 * points.flow.sum() / 4
    assert set(points.flow) == {0, 120, 210} and points.level[0] == plan["level"] == 4.4
    assert points.low.min() > 1.49 and (points.low < points.level)[1:].all()
    first = points[points.flow > 0].iloc[0]
    assert (
        first.price == 0.1 and plan["next_change"]["text"] == f"Start pump 1 at {first.time[11:16]}"
    )
    lasts = np.interp(2.9 * 270, forecast.cumsum() / 4, np.arange(1, 193) / 4)
    hours = pytest.approx(lasts, abs=0.01)
    assert plan["hours_left"] == {"stopped": hours, "present": hours, "full": None}
    power = points.flow.map({0: 0, 120: 48, 210: 96})
    assert plan["cost"] == pytest.approx(power @ points.price / 4, abs=0.01)
    assert plan["saving"] > 0 and plan["shortfall"] is None


def test_later_readings_do_not_change_a_plan_and_a_poll_keeps_to_the_quarter(town, name):
    reservoir(town, name)
    before = ok(ask(town, name))
    gauges(town, name, 2.0, 210, START + 35 * MINUTE)
    assert ok(ask(town, name)) == before
    plan, points = planned(town, name, START + 40 * MINUTE)
    assert (at(points.time[0]), plan["inflow"]) == (START + 30 * MINUTE, 210)
    assert points.level[0] == pytest.approx(2 - (210 - points.demand[0]) / 12 / 270, abs=1e-3)
    stored = 0.5 * 270 + (210 - points.demand[0]) / 12
    assert plan["hours_left"]["stopped"] == pytest.approx(
        stored / points.demand[:5].mean(), abs=0.03
    )


def test_units_change_the_figures_and_not_the_plan(town, name):
    reservoir(town, name, inflow=120)
    other = f"{name}-litres"
    ok(town.put(f"/v1/meters/{other}-level", json={"unit": "cm", "kind": "level"}))
    modes = [mode | {"flow": mode["flow"] / 3.6} for mode in reversed(MODES)]
    reservoir(town, other, level=400, inflow=120 / 3.6, unit="l/s", modes=modes)
    columns = ["flow", "level", "demand"]
    same = planned(town, other, unit="m3/h")[1][columns]
    assert np.allclose(same, planned(town, name)[1][columns], atol=1e-3)


def test_without_an_inflow_meter_the_rise_of_the_level_tells_what_runs(town, name):
    ok(town.put(f"/v1/reservoirs/{name}", json=settings(name, inflow_meter=None)))
    post(town, f"{name}-level", [START], [3.0])
    plan, points = planned(town, name)
    assert plan["inflow"] is plan["hours_left"]["present"] is None
    post(town, f"{name}-level", [START - 15 * MINUTE], [3 - (210 - points.demand[0]) / 4 / 270])
    assert planned(town, name)[0]["inflow"] == pytest.approx(210, abs=0.01)


def test_what_is_stale_or_wrong_is_named_and_gets_no_plan(town, name):
    reservoir(town, name)
    assert f"level of {name!r} is stale" in refusal(ask(town, name, START + 3 * HOUR), 409)
    gauges(town, name, 3, 0, START + 2 * DAY)
    assert "forecast of zone 'town' is stale" in refusal(ask(town, name, START + 2 * DAY), 409)
    gauges(town, name, 327, 0, START + HOUR)
    assert "reads 327 m" in refusal(ask(town, name, START + HOUR), 409)
    ok(town.put(f"/v1/zones/{name}", json=ZONE))
    reservoir(town, name, zones=["town", name])
    assert f"Zone {name!r} has no forecast" in refusal(ask(town, name), 409)
    ok(town.delete(f"/v1/zones/{name}"))
    assert f"Zone {name!r} was deleted" in refusal(ask(town, name), 409)


def test_a_frozen_level_gets_no_plan_but_a_full_or_moving_one_does(town, name):
    reservoir(town, name)
    times = START - SLOT * np.arange(30)[::-1]
    post(town, f"{name}-in", times, np.zeros(30))
    post(town, f"{name}-level", times, np.full(30, 3.0))
    assert "has read 3 m for 2 hours" in refusal(ask(town, name), 409)
    for levels in np.linspace(3.9, 3, 30), np.full(30, 4.5):
        post(town, f"{name}-level", times, levels)
        assert ok(ask(town, name))["level"] == levels[-1]


def test_modes_keep_out_of_their_outages_and_a_shortfall_is_told(town, name):
    outage = {"start": "2026-03-03T18:00", "end": "2026-03-04T11:05"}
    nights = {"days": ["Wednesday"], "from": "22:00", "to": "06:00"}
    modes = [MODES[0] | {"unavailable": [outage]}, MODES[1] | {"unavailable": [outage, nights]}]
    reservoir(town, name, modes=modes)
    plan, points = planned(town, name)
    assert not points.flow[:69].any() and points.flow[69] == 210
    assert points.flow[112:144].max() == 120
    assert plan["next_change"]["text"] == "Start pump 1 and pump 2 tomorrow at 11:15"
    short = plan["shortfall"]
    assert at(short["time"]) == pytest.approx(
        START + plan["hours_left"]["full"] * HOUR, abs=2 * MINUTE
    )
    assert short["worst"] == "2026-03-04T11:15:00+01:00"
    assert short["volume"] == pytest.approx(points.demand[:69].sum() / 4 - 2.5 * 270, abs=0.1)


def test_the_days_starts_are_counted_from_the_inflow_meter(town, name):
    reservoir(town, name, level=4.4, max_starts=2)
    assert planned(town, name)[1].flow[:24].any()
    times = START - 6 * HOUR + SLOT * np.arange(12)
    post(town, f"{name}-in", times, np.tile([0, 120, 120, 0, 0, 0], 2))
    assert planned(town, name)[0]["next_change"]["text"].endswith("tomorrow at 00:00")


def test_a_source_plans_for_what_is_drawn_from_it_and_a_circle_is_refused(town, name):
    works = {"modes": None, "range": {"min_flow": 20, "max_flow": 300}, "tariff": None}
    works |= {"zones": [], "timezone": "Europe/Rome", "area": 2000}
    reservoir(town, name, **works)
    reservoir(town, f"{name}-hill", source=name)
    plan, points = planned(town, name)
    assert list(points.demand) == list(planned(town, f"{name}-hill")[1].flow)
    assert plan["cost"] is None and plan["next_change"]["text"].startswith("Set the flow to")
    for source in name, f"{name}-hill":
        circle = town.put(f"/v1/reservoirs/{name}", json=settings(name, **works, source=source))
        assert "circle" in refusal(circle, 422)
    assert f"feeds {name}" in refusal(town.delete(f"/v1/meters/{name}-level"), 409)
    assert f"source of {name}-hill" in refusal(town.delete(f"/v1/reservoirs/{name}"), 409)


def test_two_zones_add_up_and_their_errors_partly_cancel(town, name):
    trained_zone(town, name, START, seed=1)
    widths, demands = [], []
    for zones in ["town"], [name], ["town", name]:
        reservoir(town, name, zones=zones, area=5000, level=3)
        points = planned(town, name)[1]
        widths.append((points.high - points.low)[96])
        demands.append(points.demand)
    assert np.allclose(demands[0] + demands[1], demands[2], atol=0.01)
    assert max(widths[:2]) < widths[2] < sum(widths[:2])


def test_dated_prices_move_the_pumps_and_can_be_corrected(town, name):
    ok(town.put(f"/v1/tariffs/{name}", json=TARIFF))
    reservoir(town, name, level=3, tariff=name)
    path, hours = f"/v1/tariffs/{name}/prices", START + HOUR * np.arange(4)
    ok(town.post(path, content=as_csv("EUR/MWh", hours, [300, 900, -50, 300])))
    receipt = ok(town.post(path, json={"prices": [{"time": "2026-03-03 19:00", "price": -0.04}]}))
    assert (receipt["accepted"], receipt["replaced"]) == (1, 1)
    points = planned(town, name)[1]
    assert list(points.price[:20:4]) == [0.3, -0.04, -0.05, 0.3, 0.1]
    assert list(points.flow[:16:4]) == [0, 210, 210, 0]
    ok(town.delete(path, params={"start": iso(START), "end": iso(START + 3 * HOUR)}))
    [left] = ok(town.get(path, params={"start": "2026-03-03", "end": "2026-03-04"}))["prices"]
    assert left == {"time": "2026-03-03T21:00:00+01:00", "price": 0.3, "minutes": 60}
    assert name in refusal(town.delete(f"/v1/tariffs/{name}"), 409)
    ok(town.delete(f"/v1/reservoirs/{name}"))
    ok(town.delete(f"/v1/tariffs/{name}"))


def test_a_plan_downloads_as_csv_and_xlsx(town, name):
    reservoir(town, name)
    points = planned(town, name)[1]
    for format, read in ("csv", pd.read_csv), ("xlsx", partial(pd.read_excel, engine="openpyxl")):
        table = read(io.BytesIO(ask(town, name, format=format).content))
        assert np.allclose(table[["flow", "low", "price"]], points[["flow", "low", "price"]])
        assert set(table.unit) == {"m3/h"}


def test_what_a_get_gave_can_be_put_back(town, name):
    periods = [
        {"start": "2026-03-03T18:00Z", "end": "2026-03-04T11:05Z"},
        TARIFF["periods"][0].copy(),
    ]
    del periods[1]["price"]
    reservoir(town, name, modes=[MODES[0] | {"unavailable": periods, "pumps": ["P1"]}])
    for path in f"/v1/reservoirs/{name}", "/v1/tariffs/grid":
        described = ok(town.get(path))
        assert ok(town.put(path, json=described)) == described


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"zones": ["nowhere"]}, "no zone 'nowhere'"),
        ({"zones": ["town", "town"]}, "twice"),
        ({"tariff": "free"}, "no tariff 'free'"),
        ({"source": "lake"}, "no reservoir 'lake'"),
        ({"level_meter": "town"}, "measures a flow"),
        ({"min_level": 5}, "above `min_level`"),
        ({"modes": None}, "either `modes`"),
        ({"modes": [MODES[0], MODES[0]]}, "same flow"),
        ({"max_starts": 3, "inflow_meter": None}, "`inflow_meter`"),
        ({"modes": [MODES[0] | {"unavailable": [{"start": "2026-03-03"}]}]}, "end: Field required"),
    ],
)
def test_a_description_that_cannot_work_is_refused(town, name, changes, cause):
    reply = town.put(f"/v1/reservoirs/{name}", json=settings(name, **changes))
    assert cause in refusal(reply, 422)
    assert town.get(f"/v1/reservoirs/{name}").status_code == 404
    assert town.get(f"/v1/meters/{name}-in").status_code == 404


def test_a_limited_key_needs_every_zone_that_a_reservoir_serves(town, name):
    own, shared, source = (f"{name}-{kind}" for kind in ("own", "shared", "source"))
    ok(town.put(f"/v1/zones/{name}", json=ZONE))
    ok(town.put(f"/v1/tariffs/{name}", json=TARIFF))
    reservoir(town, own, zones=[name], tariff=name)
    reservoir(town, source, zones=[name])
    reservoir(town, shared, zones=[name, "town"], source=source)
    reader, writer = (
        bearer(keys.create(town.runtime.database, name + role, role, [name]))
        for role in ("read", "write")
    )
    for kind, seen in ("reservoirs", own), ("tariffs", name):
        assert [one["id"] for one in ok(town.get(f"/v1/{kind}", headers=reader))[kind]] == [seen]
    for hidden in shared, source, "missing":
        for rest in "", "/plan", "/setpoint":
            assert town.get(f"/v1/reservoirs/{hidden}{rest}", headers=reader).status_code == 403
    assert town.get("/v1/tariffs/grid/prices", headers=reader).status_code == 403

    def sent(path, column):
        return town.post(path, content=as_csv(column, [START], [1.0]), headers=writer)

    assert ok(sent(f"/v1/tariffs/{name}/prices", "price"))["accepted"] == 1
    assert sent("/v1/tariffs/grid/prices", "price").status_code == 403
    assert ok(sent("/v1/readings", f"{own}-level"))["accepted"] == 1
    assert not sent("/v1/readings", f"{shared}-level").json().get("accepted")
