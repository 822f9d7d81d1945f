"""Previewing files, and undoing imports and deletions."""

import csv
import io
import uuid
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app import clock
from app.core.errors import BadInput
from app.core.time import DAY, HOUR, SLOT
from app.formats.batch import ReadOptions
from app.formats.readings import read_readings
from app.service.alerting import live_round
from app.service.catalog import keys, meters
from app.service.ingestion import importing, readings, undo
from app.service.ingestion.importing import ImportOptions
from tests.store.contents import contents
from tests.support import ZONE, as_csv, at, bearer, iso, ok, post, trained_zone

NOON = at("2026-03-02T12:00")
TIMES = NOON + SLOT * np.arange(4)


def stored(api, meter, **query):
    reply = api.get("/v1/readings", params={"meter": meter} | query)
    rows = [] if reply.status_code == 404 else ok(reply)["readings"]
    return {at(row["time"]): row["value"] for row in rows}


def send(api, meter, values):
    rows = [{"meter": meter, "time": int(time), "value": value} for time, value in values.items()]
    return ok(api.post("/v1/readings", json={"readings": rows}))


def delete(api, meter, start, end):
    period = {"meter": meter, "start": iso(start), "end": iso(end)}
    return ok(api.delete("/v1/readings", params=period))


def undone(api, receipt):
    return ok(api.delete(f"/v1/imports/{receipt['import']}"))


def batches(*bodies):
    for body in bodies:
        yield from read_readings(io.BytesIO(body.encode()), ReadOptions(clock.now()))


def test_a_dry_run_gives_the_same_receipt_and_stores_nothing(api, name):
    ok(api.put(f"/v1/zones/{name}", json=ZONE))
    post(api, name, TIMES[:2], [1, 2])
    body = f"time,{name},{name}b\n" + "".join(f"{iso(time)},2,7\n" for time in TIMES[:3])
    before = contents(api.runtime.database)
    preview = ok(api.post("/v1/readings?dry_run=true", content=body))
    assert contents(api.runtime.database) == before
    assert preview["meters"][0] == {
        "meter": name,
        "count": 3,
        "usable": 3,
        "first": "2026-03-02T12:00:00Z",
        "last": "2026-03-02T12:10:00Z",
        "mean": 2,
        "unit": "m3/h",
        "kind": "flow",
        "stated_unit": None,
        "replaced": 1,
        "zones": [name],
    }
    assert api.post("/v1/readings?replace=false", content=body).status_code == 409
    assert api.get(f"/v1/meters/{name}b").status_code == 404
    assert stored(api, name) == {TIMES[0]: 1, TIMES[1]: 2}
    receipt = ok(api.post("/v1/readings", content=body))
    assert (receipt | {"import": None}, type(receipt["import"])) == (preview, int)


def test_a_chart_keeps_the_extremes_of_a_long_file(api, name):
    values = np.arange(5000.0) % 7
    values[1234] = 99
    body = as_csv(name, NOON + SLOT * np.arange(5000), values)
    [meter] = ok(api.post("/v1/readings?dry_run=true&chart=true", content=body))["meters"]
    assert len(meter["chart"]) <= 200
    assert meter["chart"] == sorted(meter["chart"])
    assert [NOON + 1234 * SLOT, 99] in meter["chart"]


def test_an_undo_removes_restores_and_keeps(api, name):
    send(api, name, {TIMES[0]: 1})
    wrong = ok(api.post("/v1/readings?file=e.csv", content=as_csv(name, TIMES, [5, 6, 7, 8])))
    send(api, name, {TIMES[2]: 7, TIMES[3]: 9})
    [listed] = ok(api.get("/v1/imports", params={"meter": name}))["imports"]
    assert (listed["id"], listed["file"], listed["key"]) == (
        wrong["import"],
        "e.csv",
        "DIURNAL_ADMIN_KEY",
    )
    assert [(one["meter"], one["count"], one["replaced"]) for one in listed["meters"]] == [
        (name, 4, 1)
    ]

    seen = meters.get(api.runtime.database, name)
    assert undone(api, wrong) == {"removed": 1, "restored": 1, "kept": 2}
    assert stored(api, name) == {TIMES[0]: 1, TIMES[2]: 7, TIMES[3]: 9}
    assert stored(api, name, replaced=True) == {TIMES[3]: 8}
    assert meters.get(api.runtime.database, name).changed_since(seen.bookmark) == TIMES[0]
    assert ok(api.get("/v1/imports", params={"meter": name}))["imports"] == []
    assert api.delete(f"/v1/imports/{wrong['import']}").status_code == 404


VALUES = st.dictionaries(st.sampled_from(TIMES.tolist()), st.sampled_from([1.0, 2.5]), min_size=1)


@settings(max_examples=30)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["file", "file", "gateway", "deletion"]), VALUES, st.integers(0, 9)
        ),
        min_size=2,
        max_size=6,
    ),
    st.randoms(),
)
def test_undone_in_any_order_it_is_as_if_they_had_never_been(api, steps, random):
    meter, history = uuid.uuid4().hex, []  # of ids and what each wrote, with None for a deletion
    ok(api.put(f"/v1/meters/{meter}", json={"unit": "L/s"}))

    def undo_one():
        step = random.choice([step for step in history if step[0]])
        undone(api, {"import": step[0]})
        history.remove(step)
        replayed = {time: value for _, values in history for time, value in values.items()}
        assert stored(api, meter) == {time: value for time, value in replayed.items() if value}

    for kind, values, chance in steps:
        if kind == "file":
            history.append(
                (post(api, meter, list(values), list(values.values()))["import"], values)
            )
        elif kind == "gateway":
            history.append((send(api, meter, values).get("import"), values))
        else:
            gone = dict.fromkeys(time for time in stored(api, meter) if time >= min(values))
            history.append((delete(api, meter, min(values), NOON + DAY)["import"], gone))
        if chance > 7 and any(id for id, _ in history):
            undo_one()
    while any(id for id, _ in history):
        undo_one()


def test_a_long_deletion_comes_back_with_its_quality_codes(api, name, monkeypatch):
    monkeypatch.setattr(readings, "AT_A_TIME", 2)
    cells = [(0.1 + 0.2, "Good"), (None, None), (-5e-324, "Bad"), (4, 0), (5, None)]
    rows = [
        {"meter": name, "time": NOON + n, "value": value, "quality": quality}
        for n, (value, quality) in enumerate(cells)
    ]
    ok(api.post("/v1/readings", json={"readings": rows}))
    before = ok(api.get("/v1/readings", params={"meter": name}))
    deletion = delete(api, name, NOON, NOON + DAY)
    assert (deletion["deleted"], stored(api, name)) == (5, {})
    assert undone(api, deletion)["restored"] == 5
    assert ok(api.get("/v1/readings", params={"meter": name})) == before


def test_a_gateway_leaves_no_row_but_its_readings(api, name):
    send(api, name, {NOON: 1})
    ok(api.post("/api/v2/write?precision=ms", content=f"{name} value=1 {NOON}"))  # a new series
    before = contents(api.runtime.database)
    for time in (*TIMES[::-1], *TIMES):
        send(api, name, {time: 1})
    ok(api.post("/api/v2/write?precision=ms", content=f"{name} value=1 {NOON + DAY}"))
    after = contents(api.runtime.database)
    grown = {
        table for table, column in after if len(after[table, column]) > len(before[table, column])
    }
    assert grown == {"readings"}


def test_a_gateways_csv_is_no_import_while_it_continues_its_meter(api, name):
    gateway = bearer(keys.create(api.runtime.database, name, "write"))

    def is_import(time, **more):
        receipt = ok(api.post("/v1/readings", content=as_csv(name, [time], [1]), **more))
        return receipt.get("import") is not None

    times = [NOON, NOON + SLOT, NOON + HOUR, NOON + 2 * SLOT, NOON + DAY]
    assert [is_import(time, headers=gateway) for time in times] == [True, False, False, True, True]
    assert is_import(NOON + DAY + SLOT)
    assert is_import(NOON + DAY + HOUR, headers=gateway, params={"file": "a.csv"})
    assert len(stored(api, name)) == 7
    assert len(ok(api.get("/v1/imports", params={"meter": name}))["imports"]) == 5


def test_an_undo_takes_back_the_meters_that_the_file_made_and_a_wrong_time_zone(api, name):
    ok(api.put(f"/v1/zones/{name}", json=ZONE | {"timezone": "Asia/Tokyo"}))
    body = f"time,{name},{name}b\n2026-03-02 12:00,1,2\n"
    receipt = ok(api.post("/v1/readings?timezone=Asia/Tokyo", content=body))
    ok(api.put(f"/v1/zones/{name}", json=ZONE))
    assert ok(api.get(f"/v1/meters/{name}"))["state"] == {
        "first": "2026-03-02T03:00:00Z",
        "last": "2026-03-02T03:00:00Z",
        "zones": [name],
    }
    undone(api, receipt)
    meter = ok(api.get(f"/v1/meters/{name}"))
    assert (meter["timezone"], meter["state"]["last"]) == ("Europe/Rome", None)
    assert api.get(f"/v1/meters/{name}b").status_code == 404


def test_a_file_that_is_refused_at_its_end_stores_nothing(api, name):
    def refused_late():
        yield from batches(as_csv(name, TIMES, [5, 6, 7, 8]), as_csv(f"{name}b", TIMES, [1] * 4))
        raise BadInput("The last line is broken.")

    post(api, name, TIMES[:1], [1])
    listed = ok(api.get("/v1/imports"))
    with pytest.raises(BadInput):
        importing.load(api.runtime.database, refused_late(), ImportOptions())
    assert (stored(api, name), stored(api, name, replaced=True)) == ({TIMES[0]: 1}, {})
    assert api.get(f"/v1/meters/{name}b").status_code == 404
    assert ok(api.get("/v1/imports")) == listed


def test_a_row_that_a_long_file_repeats_needs_no_leave_to_replace(api, name):
    parts = batches(as_csv(name, TIMES, [1, 2, 3, 4]), as_csv(name, TIMES[:1], [9]))
    summary = importing.load(api.runtime.database, parts, ImportOptions(replace=False))
    assert stored(api, name)[NOON] == 9
    undone(api, {"import": summary.import_id})
    assert stored(api, name) == {}


def test_an_import_can_be_undone_for_thirty_days(api, name, monkeypatch):
    receipt, now = post(api, name, TIMES, [1, 2, 3, 4]), clock.now()
    for days, left in (29.99, [receipt["import"]]), (30.01, []):
        monkeypatch.setattr(clock, "now", lambda days=days: now + int(days * DAY))
        undo.forget_expired(api.runtime, lambda: True)
        assert [one["id"] for one in ok(api.get(f"/v1/imports?meter={name}"))["imports"]] == left
    assert len(stored(api, name)) == 4


def test_a_limited_key_learns_nothing_of_other_zones_and_their_files(api, name):
    for zone in (name, f"{name}-other"):
        ok(api.put(f"/v1/zones/{zone}", json=ZONE | {"meters": {name: 1}}))
    ok(api.post("/v1/readings", content=f"time,{name},{name}-other\n{iso(NOON)},1,2\n"))
    reader, writer = (
        bearer(keys.create(api.runtime.database, name + role, role, [name]))
        for role in ("read", "write")
    )
    for reply in (
        api.get("/v1/imports", headers=reader),
        api.get("/v1/meters", headers=reader),
        api.post("/v1/readings?dry_run=true", content=as_csv(name, [NOON], [3]), headers=writer),
    ):
        assert (name in reply.text, "-other" in reply.text) == (True, False)
    assert api.get(f"/v1/imports?meter={name}-other", headers=reader).status_code == 403


def test_a_deleted_meter_does_not_come_back_with_a_deletion_of_its_readings(api, name):
    post(api, name, TIMES, [1, 2, 3, 4])
    meter = meters.get(api.runtime.database, name)
    ok(api.delete(f"/v1/meters/{name}"))
    assert readings.delete(api.runtime.database, meter, (NOON, NOON + DAY), "admin") == (0, None)
    readings.delete_meter(api.runtime.database, meter, "admin")
    assert api.get(f"/v1/meters/{name}").status_code == 404


def test_a_deleted_meter_comes_back_with_its_settings_until_it_expires(api, name, monkeypatch):
    def delete_meter():
        ok(api.delete(f"/v1/meters/{name}"))
        assert name not in api.get("/v1/meters").text
        newest = ok(api.get("/v1/imports"))["imports"][0]
        assert (newest["kind"], newest["meters"][0]["meter"]) == ("deletion", name)
        return {"import": newest["id"]}

    ok(api.put(f"/v1/meters/{name}", json={"unit": "gpm"}))
    post(api, name, TIMES, [1, 2, 3, 4])
    before = ok(api.get(f"/v1/meters/{name}")), stored(api, name)
    first = delete_meter()
    send(api, name, {NOON: 9})
    assert stored(api, name) == {NOON: 9}
    assert api.delete(f"/v1/imports/{first['import']}").status_code == 409
    delete_meter()
    assert undone(api, first)["restored"] == 4
    assert (ok(api.get(f"/v1/meters/{name}")), stored(api, name)) == before

    later = clock.now() + 31 * DAY
    monkeypatch.setattr(clock, "now", lambda: later)
    undo.forget_expired(api.runtime, lambda: True)
    assert [one for one in contents(api.runtime.database)["meters", "name"] if name in one] == [
        name
    ]


def test_undos_beside_a_gateway_lose_none_of_its_readings(api, name):
    times = NOON + SLOT * np.arange(40)
    files = [post(api, name, times, np.full(40, turn)) for turn in range(4)]
    with ThreadPoolExecutor(8) as pool:
        calls = [pool.submit(send, api, name, {time: 3}) for time in times[::4]]
        calls += [pool.submit(api.delete, f"/v1/imports/{one['import']}") for one in files * 2]
    assert {call.result().status_code for call in calls[10:]} <= {200, 404}
    assert stored(api, name) == dict.fromkeys(times[::4].tolist(), 3)


def test_influxdbs_clients_find_the_service_and_can_log_its_errors(api):
    nobody = {"Authorization": ""}
    assert [api.request(way, "/ping", headers=nobody).status_code for way in ("GET", "HEAD")] == [
        204
    ] * 2
    assert ok(api.get("/health", headers=nobody))["status"] == "pass"
    for headers, code in ({}, "unprocessable entity"), (nobody, "unauthorized"):
        error = api.post("/api/v2/write", content="nonsense", headers=headers).json()
        assert (error["code"], error["message"]) == (code, error["detail"])


def test_a_question_names_its_option_and_the_answers_reach_the_reader(api, name):
    body = "Pump report\nday,hour,site,flow,speed\n20260302,1,a,41.5,900\n20260302,2,a,42.5,900\n"
    question = api.post("/v1/readings?time_columns=when", content=body).json()
    assert (question["status"], question["option"]) == (422, "time_columns")
    assert "--" not in question["doubt"]
    answers = {
        "skip_rows": 1,
        "time_columns": ["day", "hour"],
        "time_format": "%Y%m%d %H",
        "name_columns": "site",
        "columns": "flow",
        "prefix": f"{name}/",
        "timezone": "UTC",
    }
    assert ok(api.post("/v1/readings", params=answers, content=body))["ignored"] == ["speed"]
    assert stored(api, f"{name}/a") == {at("2026-03-02T01:00"): 41.5, at("2026-03-02T02:00"): 42.5}


@pytest.mark.parametrize("as_file", [True, False])
def test_a_stated_unit_is_converted_or_becomes_the_meters(api, name, as_file):
    ok(api.put(f"/v1/meters/{name}", json={"unit": "L/s"}))
    rows = [{"meter": one, "time": NOON, "value": 36, "unit": "m3/h"} for one in (name, f"{name}b")]
    ok(
        api.post(
            "/v1/readings", params={"file": "a.json"} if as_file else {}, json={"readings": rows}
        )
    )
    ok(api.put(f"/v1/zones/{name}", json=ZONE | {"unit": "gpm", "meters": {f"{name}b": 1}}))
    assert (stored(api, name), stored(api, f"{name}b")) == ({NOON: pytest.approx(10)}, {NOON: 36})
    assert ok(api.get(f"/v1/meters/{name}b"))["unit"] == "m3/h"


def test_the_question_of_a_unit_is_answered_in_the_request(api, name):
    body = f"time,{name} (TCMD)\n{iso(NOON)},2\n"
    assert api.post("/v1/readings", content=body).json()["option"] == "unit"
    assert "not a unit" in api.post("/v1/readings?unit=TCMD", content=body).json()["detail"]
    assert "unit=" in api.post("/v1/readings?kind=volume", content=body).json()["detail"]
    [meter] = ok(api.post("/v1/readings?unit=ML/d", content=body))["meters"]
    assert (meter["unit"], meter["mean"]) == ("ML/d", 2)
    assert ok(api.post("/v1/readings", content=body))["accepted"] == 1


def test_a_zone_whose_only_file_is_undone_has_no_forecast_until_the_next(api, name):
    trained_zone(api, name, NOON, days=4, step=HOUR)
    [only] = ok(api.get("/v1/imports", params={"meter": name}))["imports"]
    undone(api, {"import": only["id"]})
    assert api.get(f"/v1/zones/{name}/forecast?start=latest").status_code == 409
    live_round.detect_zone(api.runtime.database, name, NOON)
    assert trained_zone(api, name, NOON, days=4, step=HOUR, seed=1)["accepted"]
    ok(api.get(f"/v1/zones/{name}/forecast?start=latest"))


def test_imports_download_as_a_row_for_each_meter(api, name):
    receipt = post(api, name, TIMES, [1, 2, 3, 4])
    reply = api.get("/v1/imports", params={"meter": name, "format": "csv"})
    [row] = csv.DictReader(reply.text.splitlines())
    assert (row["id"], row["meter"], row["count"]) == (str(receipt["import"]), name, "4")
    assert (at(row["first"]), at(row["last"])) == (TIMES[0], TIMES[-1])


def test_a_header_that_says_that_times_end_their_intervals_is_honoured_or_refused(api, name):
    def load(meter, title):
        body = f"Hour ending,{title}\n2026-03-02T01:00Z,41"
        return api.post("/v1/readings", params={"meter": meter}, content=body)

    assert load(name, "Volume").json()["option"] == "unit"
    for title in "Volume (m3)", "Volume":
        ok(load(name, title))
    assert ok(api.get(f"/v1/meters/{name}"))["stamp"] == "end"
    ok(api.put(f"/v1/meters/{name}.start", json={"unit": "L/s"}))
    assert "has the stamp start" in load(f"{name}.start", "Flow").json()["detail"]
