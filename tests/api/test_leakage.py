import io
import zipfile

import numpy as np
import pandas as pd
import pytest

from app import clock
from app.core.time import DAY, HOUR
from app.service.catalog import keys
from app.service.forecasting import hourly_round
from app.service.leakage import figures, losses
from app.store.catalog import zones as stored_zones
from app.store.leakage import figures as stored_figures
from tests.leakage.zones import END, readings
from tests.support import ZONE, as_csv, bearer, iso, ok, post

WEEK_BEFORE = {"date": "2026-06-01"}


def make(api, name, leak=0, days=120, **settings):
    """A zone of 100 m3/h, or L/s, with a leak in its last three weeks."""
    ok(api.put(f"/v1/zones/{name}", json=ZONE | settings))
    times, flow = readings(days)
    flow += leak * (times >= END - 21 * DAY)
    post(api, name, times, flow)
    return times, flow


def league(api, **query):
    return ok(api.get("/v1/leakage", params=query))["zones"]


def volumes(api, **query):
    return ok(api.get("/v1/volumes", params=query))["rows"]


def everything(api, name):
    """All that rests on the zone's daily figures, less its name."""
    days = volumes(api, zone=name, start="2025-01-01", end="2026-07-01")
    weeks = ok(api.get(f"/v1/zones/{name}/leakage"))["weeks"]
    return [row | {"zone": None} for row in (*league(api, zone=name), *days, *weeks)]


def test_a_groups_table_in_json_and_in_spreadsheets(api, name, monkeypatch):
    monkeypatch.setattr(losses, "AT_A_TIME", 2)
    facts = {"unit": "L/s", "night_use": 10, "connections": 1000, "groups": [name]}
    make(api, f"={name}", 10, **facts)
    make(api, f"{name}b", 20, groups=[name])
    ok(api.put(f"/v1/zones/{name}c", json=ZONE | {"groups": [name]}))
    reply = ok(api.get("/v1/leakage", params={"group": name}))
    litres, cubic, empty = reply["zones"]
    assert reply["date"] == "2026-06-01"
    assert [zone["rank"] for zone in reply["zones"]] == [1, 2, None]
    assert (litres["zone"], litres["unit"], cubic["unit"]) == (f"={name}", "L/s", "m3/h")
    assert cubic["excess"] == pytest.approx(litres["excess"] + 10, abs=1e-4)
    assert litres["excess_m3_per_day"] == pytest.approx(litres["excess"] * 86.4, rel=1e-4)
    assert litres["loss_litres_per_connection_day"] == pytest.approx(
        (litres["night_flow"] - 10) * 86.4, rel=1e-4
    )
    assert (cubic["leakage"], empty["night_flow"], empty["trend"]) == (None, None, [None] * 13)
    assert league(api, group=name, date="2026-05-11")[0]["excess"] < 5

    query = {"group": name, "unit": "m3/h"}
    table = pd.read_csv(io.StringIO(api.get("/v1/leakage", params=query | {"format": "csv"}).text))
    assert table.zone[0] == f"'={name}"
    assert table.night_flow[0] == pytest.approx(3.6 * litres["night_flow"], rel=1e-4)
    book = io.BytesIO(api.get("/v1/leakage", params=query | {"format": "xlsx"}).content)
    assert list(pd.read_excel(book, engine="calamine").iloc[1, -13:]) == cubic["trend"]
    assert zipfile.ZipFile(book).read("xl/worksheets/sheet1.xml").count(b"<x14:sparkline>") == 3


def test_a_zones_weeks_begin_on_mondays_and_keep_their_best_from_before_the_period(api, name):
    make(api, name, 20, unit="L/s", night_use=10)
    path = f"/v1/zones/{name}/leakage"
    all_weeks = ok(api.get(path))["weeks"]
    weeks = ok(api.get(path, params={"start": "2026-05-20", "end": "2026-06-01"}))["weeks"]
    assert (len(all_weeks), weeks) == (17, all_weeks[-2:])
    assert [week["start"] for week in weeks] == ["2026-05-18", "2026-05-25"]
    assert weeks[1]["excess"] == pytest.approx(weeks[1]["night_flow"] - weeks[1]["best"])
    assert weeks[1]["best"] == min(week["best"] for week in all_weeks) < all_weeks[-4]["night_flow"]
    assert weeks[1]["leakage"] == pytest.approx(weeks[1]["night_flow"] - 10)
    assert ok(api.get(path, params={"start": "2030-01-01"}))["weeks"] == []
    assert api.get(path, params={"start": "1900-01-01"}).status_code == 422


def test_a_moved_boundary_is_no_excess(api, name):
    make(api, name, meters={name: 1, f"{name}-new": {"from": "2026-04-15"}})
    post(api, f"{name}-new", *readings(47, seed=1))
    reply = ok(api.get(f"/v1/zones/{name}/leakage"))
    assert reply["boundary_changes"] == ["2026-04-15"]
    assert reply["weeks"][-1]["night_flow"] > 1.8 * reply["weeks"][0]["night_flow"]
    assert max(week["excess"] or 0 for week in reply["weeks"]) < 6
    assert league(api, zone=name)[0]["excess"] < 6


def test_a_repair_shows_what_it_saved(api, name):
    make(api, name, -15, water_cost=2)
    path = f"/v1/zones/{name}/repairs"
    assert ok(api.get(path))["repairs"] == []
    made = ok(api.post(path, json={"date": "2026-05-10", "note": "Via Roma"}))
    [repair] = ok(api.get(path))["repairs"]
    assert made.items() < repair.items()
    assert repair["saved"] == pytest.approx(15, abs=1.5)
    assert repair["saved_cost_per_day"] == pytest.approx(48 * repair["saved"], rel=1e-4)
    assert "Via Roma" in api.get(path, params={"format": "csv"}).text
    assert "to today" in api.post(path, json={"date": "2199-01-01"}).json()["detail"]

    ok(api.put(f"/v1/zones/{name}b", json=ZONE))
    assert api.delete(f"/v1/zones/{name}b/repairs/{made['id']}").status_code == 404
    ok(api.delete(f"{path}/{made['id']}"))
    assert ok(api.get(path))["repairs"] == []


def test_volumes_by_zone_and_summed(api, name):
    times, flow = make(api, name, groups=[name])
    make(api, f"{name}b", groups=[name], unit="L/s")
    gap = {"start": "2026-05-10", "end": "2026-05-15"}
    ok(api.delete("/v1/readings", params={"meter": name} | gap))
    may = {"group": name, "step": "month", "start": "2026-05-01", "end": "2026-06-01"}
    gappy, whole = volumes(api, **may)
    expected = flow[times >= END - 31 * DAY].sum()
    assert (gappy["zone"], gappy["time"]) == (name, "2026-05-01T00:00:00+02:00")
    assert (gappy["coverage"], whole["coverage"]) == (pytest.approx(26 / 31, abs=1e-5), 1)
    assert gappy["total_m3"] == pytest.approx(expected, rel=0.01)
    assert (whole["measured_m3"], whole["estimated_m3"]) == (pytest.approx(3.6 * expected), 0)
    [total] = volumes(api, **may, total=True, unit="ML")
    assert total["estimated_m3"] == gappy["estimated_m3"]
    assert total["total_ML"] == pytest.approx((gappy["total_m3"] + whole["total_m3"]) / 1000)
    assert len(volumes(api, zone=name)) == 31
    assert api.get("/v1/volumes", params=may | {"format": "xlsx"}).content[:2] == b"PK"


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("leakage?zone=nowhere", 404, "no zone 'nowhere'"),
        ("leakage?date=monday", 422, "not a time"),
        ("leakage?unit=m3", 422, "not a unit of a flow"),
        ("volumes?unit=L/s", 422, "not a unit of a volume"),
        ("volumes?start=2026-02-01&end=2026-01-01", 422, "before `start`"),
    ],
)
def test_a_slip_is_named(api, path, status, words):
    reply = api.get(f"/v1/{path}")
    assert (reply.status_code, words in reply.json()["detail"]) == (status, True)


def test_a_limited_key_gets_only_its_zones(api, name):
    for zone in name, f"{name}b":
        make(api, zone, days=30, groups=[name])
    headers = bearer(keys.create(api.runtime.database, name, "read", [name]))
    for path, rows in ("/v1/leakage", "zones"), ("/v1/volumes", "rows"):
        assert {row["zone"] for row in ok(api.get(path, headers=headers))[rows]} == {name}
        for query in {"zone": f"{name}b"}, {"group": name}:
            assert api.get(path, params=query, headers=headers).status_code == 403


def test_the_figures_depend_on_the_readings_and_not_on_how_they_came(api, name):
    times, flow = make(api, f"{name}-at-once", days=400)
    ok(api.put(f"/v1/zones/{name}", json=ZONE))
    seen = [everything(api, name)]

    def changes(*_):
        seen.append(everything(api, name))
        return seen[-1] != seen[-2]

    day = (times - times[0]) // DAY
    # A start, more after a long silence, an older backfill, and the gap itself.
    for first, end in (50, 150), (290, 400), (0, 50), (150, 290):
        part = (day >= first) & (day < end)
        assert changes(post(api, name, times[part], flow[part]))
    assert seen[-1] == everything(api, f"{name}-at-once")

    wrong = np.append(times[day % 100 == 20], END + 20 * DAY)
    upload = as_csv(name, wrong, 60 + wrong // HOUR % 7)
    assert changes(receipt := ok(api.post("/v1/readings", content=upload)))
    assert changes(ok(api.delete(f"/v1/imports/{receipt['import']}")))
    assert seen[-1] == seen[-3]

    assert changes(ok(api.put(f"/v1/meters/{name}", json={"unit": "L/s"})))
    assert changes(ok(api.put(f"/v1/zones/{name}", json=ZONE | {"timezone": "Asia/Tokyo"})))


def test_a_live_zone_gains_a_day_at_midnight_and_takes_late_readings(api, name, monkeypatch):
    times, flow = readings(30)
    ok(api.put(f"/v1/zones/{name}", json=ZONE))

    def last_day(now):
        monkeypatch.setattr(clock, "now", lambda: now)
        row = volumes(api, zone=name)[-1]
        return row["time"][:10], round(24 * row["coverage"])

    late = times == END - 3 * HOUR
    post(api, name, times[~late], flow[~late])
    assert last_day(END - 1) == ("2026-05-30", 24)
    assert last_day(END + HOUR) == ("2026-05-31", 23)
    post(api, name, times[late], flow[late])
    assert last_day(END + HOUR) == ("2026-05-31", 24)


def test_the_scheduler_does_the_work_and_todays_readings_make_none(api, name, monkeypatch):
    make(api, name, days=30)
    now = clock.now()
    post(api, name, [now], [50])
    hourly_round.update_due(api.runtime, lambda: True)
    monkeypatch.setattr(stored_figures, "replace", lambda *_: pytest.fail("it was worked out anew"))
    monkeypatch.setattr(clock, "now", lambda: now)
    post(api, name, [now + 1], [51])
    ok(api.post(f"/v1/zones/{name}/exclusions", json={"start": iso(END - DAY), "end": iso(END)}))
    assert league(api, zone=name, **WEEK_BEFORE)[0]["nights"] == 7


def test_excluded_water_stays_in_night_flows_volumes_and_exports(api, name):
    make(api, name, 30, days=60)
    period = {"start": "2026-05-11", "end": "2026-06-01"}

    def reported():
        export = ok(api.get(f"/v1/zones/{name}/demand/export", params=period | {"format": "json"}))
        nights = ok(api.get(f"/v1/zones/{name}/night-flow", params=period))["nights"]
        assert len(nights) == 21
        return [row["flow"] for row in export], nights, everything(api, name)

    before = reported()
    ok(api.post(f"/v1/zones/{name}/exclusions", json=period))
    assert reported() == before
    post(api, name, [END - HOUR], [1e7])
    export = ok(api.get(f"/v1/zones/{name}/demand/export", params={"format": "json", "step": 60}))
    assert [(row["flow"] is None, row["measured"] == 1e7, row["flag"]) for row in export[-2:]] == [
        (False, False, "excluded"),
        (True, True, "excluded"),
    ]


def test_an_operator_says_what_weeks_at_zero_were_and_the_figures_follow(api, name):
    make(api, name, days=90)
    period = {"start": "2026-05-04", "end": "2026-05-25"}

    def reported():
        weeks = volumes(api, zone=name, step="week", **period)
        return [sum(week[key] or 0 for week in weeks) for key in ("total_m3", "coverage")]

    true_total, _ = reported()
    times = np.arange(END - 28 * DAY, END - 7 * DAY, HOUR)
    post(api, name, times, 0.0 * times)
    assert reported() == [0, 0]
    slots = ok(api.get(f"/v1/zones/{name}/demand", params=period))["points"]
    assert {slot["flag"] for slot in slots} == {"zero"}
    path = f"/v1/zones/{name}/exclusions"
    for cause, expected in ("no_water", [0, 3]), ("meter_fault", [true_total, 0]):
        exclusion = ok(api.post(path, json=period | {"cause": cause}))
        assert exclusion["cause"] == cause
        assert reported() == pytest.approx(expected, rel=0.02)
        assert ok(api.get(f"/v1/zones/{name}/night-flow", params=period))["nights"] == []
        ok(api.delete(f"{path}/{exclusion['id']}"))
        assert reported() == [0, 0]
    assert api.post(path, json=period | {"cause": "leak"}).status_code == 422


def test_an_inlet_that_is_dead_for_many_months_never_passes_for_measured(api, name):
    times, flow = readings(400)
    ok(api.put(f"/v1/zones/{name}", json=ZONE | {"meters": {f"{name}-a": 1, f"{name}-b": 1}}))
    post(api, f"{name}-a", times, 0.6 * flow * (times < END - 300 * DAY))
    post(api, f"{name}-b", times, 0.4 * flow)
    months = volumes(api, zone=name, step="month", start="2025-09-01")
    assert {month["coverage"] for month in months} == {0}


def test_a_week_with_a_clock_change_is_covered_and_a_young_zone_has_no_change_of_use(api, name):
    make(api, name, days=72)
    [row] = league(api, zone=name, date="2026-03-30")
    assert (row["coverage"], row["best"], row["daytime_use_change"]) == (1, None, None)


def test_a_total_never_counts_the_same_water_twice(api, name):
    make(api, name, days=30, groups=[name])
    joined = {"groups": [name], "meters": {f"{name}-own": 1, name: {"from": "2026-05-20"}}}
    ok(api.put(f"/v1/zones/{name}b", json=ZONE | joined))
    query = {"group": name, "start": "2026-05-10", "total": True}
    assert len(volumes(api, **query, end="2026-05-20")) == 10
    refused = api.get("/v1/volumes", params=query)
    assert (refused.status_code, "twice" in refused.json()["detail"]) == (422, True)


@pytest.mark.parametrize("path", ["leakage?", "volumes?", "volumes?total=true&", "alerts?"])
def test_a_key_without_any_zone_gets_empty_tables(api, name, path):
    headers = bearer(keys.create(api.runtime.database, name, "read", ["not-yet-made"]))
    assert [] in ok(api.get(f"/v1/{path}format=json", headers=headers)).values()
    for format in "csv", "xlsx":
        assert api.get(f"/v1/{path}format={format}", headers=headers).status_code == 200


def test_a_zone_that_was_stored_without_its_subdivision_is_listed(api, name):
    make(api, name, days=30, country="GB-SCT")
    with api.runtime.database.write() as connection:
        zone, _ = stored_zones.named(connection, name)
        stored_zones.note(connection, zone.id, settings=zone.settings | {"subdivision": None})
    assert league(api, zone=name)[0]["nights"] == 7
    assert ok(api.get("/v1/alerts", params={"zone": name}))["alerts"] == []


def test_figures_of_other_settings_are_not_mixed_in(api, name, monkeypatch):
    times, flow = make(api, name, days=400)
    before = volumes(api, zone=name, step="month", start="2025-05-01")
    post(api, name, times[-48:], flow[-48:] + 1)
    daily_blocks, database = figures.daily.daily_blocks, api.runtime.database

    def while_the_settings_change_and_change_back(*arguments):
        monkeypatch.undo()
        ok(api.put(f"/v1/zones/{name}", json=ZONE | {"meters": {name: 2}}))
        figures._update_zone(database, name)
        ok(api.put(f"/v1/zones/{name}", json=ZONE))
        return daily_blocks(*arguments)

    monkeypatch.setattr(figures.daily, "daily_blocks", while_the_settings_change_and_change_back)
    figures._update_zone(database, name)
    assert volumes(api, zone=name, step="month", start="2025-05-01")[0] == before[0]
