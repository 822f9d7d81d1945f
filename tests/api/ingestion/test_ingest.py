import gzip
import json
import uuid

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.core.time import SLOT
from tests.support import ZONE, as_csv, at, iso, ok, post

NOON = at("2026-03-02T12:00")


def send(api, meter, *rows, **query):
    readings = [
        dict(zip(("time", "value", "quality"), row, strict=False), meter=meter) for row in rows
    ]
    return ok(api.post("/v1/readings", content=json.dumps({"readings": readings}), params=query))


def stored(api, meter, **query):
    page = ok(api.get("/v1/readings", params={"meter": meter} | query))
    return [(reading["time"], reading["value"]) for reading in page["readings"]]


def test_readings_come_back_as_sent(api, name):
    send(api, name, ("2026-03-02T12:00:00.123+01:00", 0.1 + 0.2, 192))
    assert ok(api.get("/v1/readings", params={"meter": name}))["readings"] == [
        {
            "time": "2026-03-02T11:00:00.123000Z",
            "value": 0.1 + 0.2,
            "quality": "192",
            "usable": True,
        }
    ]


def test_odd_codes_and_extreme_values_are_kept_and_known_again(api, name):
    codes = [None, "null", "NULL", "\\N", 'a"b\\', "{x,y}", "%s", "007", "a\tb\n水"]
    values = [5e-324, None, -1e15, 1e-7]
    rows = [(NOON + n, values[n % 4], codes[n % 9]) for n in range(120)]
    assert [send(api, name, *rows)["replaced"] for _ in range(2)] == [0, 0]
    kept = ok(api.get("/v1/readings", params={"meter": name}))["readings"]
    assert [(row["value"], row["quality"]) for row in kept] == [row[1:] for row in rows]


def test_one_instant_in_two_spellings_is_one_reading(api, name):
    send(api, name, ("2026-03-02T12:00+02:00", 1))
    assert send(api, name, ("2026-03-02T10:00Z", 2))["replaced"] == 1
    assert stored(api, name) == [("2026-03-02T10:00:00Z", 2)]
    assert stored(api, name, replaced=True) == [("2026-03-02T10:00:00Z", 1)]


@settings(max_examples=20)
@given(
    st.lists(
        st.lists(
            st.tuples(st.integers(0, 5), st.sampled_from([1.0, 2.5, None])), min_size=1, max_size=8
        ),
        min_size=1,
        max_size=3,
    )
)
def test_the_last_value_stands_none_is_lost_and_a_resend_changes_nothing(api, batches):
    meter, expected, ever = uuid.uuid4().hex, {}, set()
    for batch in batches:
        rows = [(iso(NOON + slot * SLOT).replace("+00:00", "Z"), value) for slot, value in batch]
        before = dict(expected)
        expected |= dict(rows)
        ever |= {row for row in rows if before.get(row[0], "new") != expected[row[0]]}
        assert send(api, meter, *rows)["accepted"] == len(rows)
        kept = stored(api, meter, replaced=True)
        assert send(api, meter, *rows)["replaced"] == 0
        assert stored(api, meter, replaced=True) == kept
    assert stored(api, meter) == sorted(expected.items())
    assert set(kept) | set(expected.items()) == ever


@pytest.mark.parametrize("bad", ["NaN", "Infinity", "1e999", '"NaN"'])
def test_a_bad_row_is_named_and_the_rest_stored(api, name, bad):
    rows = [
        f'{{"meter": "{name}", "time": "2026-03-02T10:0{minute}Z", "value": {value}}}'
        for minute, value in enumerate([1, bad, 3])
    ]
    receipt = ok(api.post("/v1/readings", content=f'{{"readings": [{",".join(rows)}]}}'))
    assert (receipt["accepted"], [row["row"] for row in receipt["rejected"]]) == (2, [2])
    assert [value for _, value in stored(api, name)] == [1, 3]


def test_a_time_without_offset_is_never_read_on_the_servers_clock(api, name):
    refused = send(api, name, ("2026-03-02 12:00", 1))
    assert refused["accepted"] == 0
    assert "time zone" in refused["rejected"][0]["reason"].replace("timezone", "time zone")

    ok(api.put(f"/v1/zones/{name}", json=ZONE))
    send(api, name, ("2026-03-02 12:00", 1))
    send(api, name, ("2026-03-02 12:00", 2), timezone="Asia/Tokyo")
    assert stored(api, name) == [("2026-03-02T03:00:00Z", 2), ("2026-03-02T11:00:00Z", 1)]


def test_wide_and_long_files_give_the_same_readings(api, name):
    wide = f"time,{name}a,{name}b\n2026-03-02T10:00Z,1,\n2026-03-02T10:05Z,2,3\n"
    long = f"meter,time,value\n{name}a,2026-03-02T10:00Z,1\n"
    long += f"{name}a,2026-03-02T10:05Z,2\n{name}b,2026-03-02T10:05Z,3\n"
    for body in (wide, long):
        receipt = ok(api.post("/v1/readings", content=body))
        assert (receipt["accepted"], receipt["replaced"]) == (3, 0)
    assert stored(api, f"{name}b") == [("2026-03-02T10:05:00Z", 3)]


def test_pages_follow_on_from_each_other(api, name):
    post(api, name, NOON + np.arange(25), np.arange(25) + 0.5)
    values, link = [], f"/v1/readings?meter={name}&limit=10"
    while link:
        page = ok(api.get(link))
        values, link = values + [row["value"] for row in page["readings"]], page["next"]
    assert values == list(np.arange(25) + 0.5)


def test_a_wrong_import_is_deleted_by_period_and_can_be_sent_again(api, name):
    times = NOON + SLOT * np.arange(4)
    post(api, name, times, [1, 2, 3, 4])
    period = {"meter": name, "start": iso(times[1]), "end": iso(times[3])}
    assert api.delete("/v1/readings", params={"meter": name}).status_code == 422
    assert ok(api.delete("/v1/readings", params=period))["deleted"] == 2
    assert [value for _, value in stored(api, name)] == [1, 4]
    assert post(api, name, times[1:2], [7])["replaced"] == 0
    assert [value for _, value in stored(api, name)] == [1, 7, 4]


def test_a_bare_zero_is_used_once_the_meter_says_that_it_speaks_ua(api, name):
    ok(api.put(f"/v1/zones/{name}", json=ZONE))
    rows = [(1.5, 192), (2.5, 0), (3.5, "Bad"), ("Bad Input", None), (5.5, None)]
    send(api, name, *[(iso(NOON + slot * SLOT), *row) for slot, row in enumerate(rows)])

    def flows():
        period = {"start": iso(NOON), "end": iso(NOON + 5 * SLOT)}
        page = ok(api.get(f"/v1/zones/{name}/demand", params=period))
        return [point["flow"] for point in page["points"]]

    assert [value for _, value in stored(api, name)] == [1.5, 2.5, 3.5, None, 5.5]
    assert flows() == [1.5, None, None, None, 5.5]
    ok(api.put(f"/v1/meters/{name}", json={"unit": "m3/h", "quality": "ua"}))
    assert flows() == [1.5, 2.5, None, None, 5.5]


def test_gzip_is_undone_and_a_broken_one_named(api, name):
    packed, headers = (
        gzip.compress(as_csv(name, [NOON], [1.5]).encode()),
        {"Content-Encoding": "gzip"},
    )
    assert "gzip" in api.post("/v1/readings", content=packed[:-9], headers=headers).json()["detail"]
    assert ok(api.post("/v1/readings", content=packed, headers=headers))["accepted"] == 1


def test_a_body_that_unpacks_past_the_limit_is_refused(api):
    bomb = gzip.compress(bytes(2**20)) * 100
    reply = api.post("/api/v2/write", content=bomb, headers={"Content-Encoding": "gzip"})
    assert (reply.status_code, reply.headers["content-type"]) == (413, "application/problem+json")


def test_the_charset_names_the_encoding(api, name):
    body = f"time;Nivå {name}\n2026-03-02T10:00Z;1,5\n".encode("latin-1")
    assert "encoding" in api.post("/v1/readings", content=body).json()["detail"]
    ok(
        api.post(
            "/v1/readings", content=body, headers={"Content-Type": "text/csv; charset=latin-1"}
        )
    )
    assert stored(api, f"Nivå {name}") == [("2026-03-02T10:00:00Z", 1.5)]


@pytest.mark.parametrize("path", ["/v1/readings/", "/api/v2/write/", "/readings"])
def test_a_mistyped_path_fails_where_a_gateway_can_see_it(api, path):
    reply = api.post(path, json={"readings": []})
    assert reply.status_code == 404
    assert "/docs lists them" in reply.json()["detail"]
