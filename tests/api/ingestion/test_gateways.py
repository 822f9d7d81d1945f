import shutil
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app import clock
from app.core.time import DAY, HOUR, MINUTE, moment_of
from app.service.catalog import keys
from tests.support import ADMIN_KEY, ok

SECONDS = 1772452800  # 2026-03-02T12:00:00Z

JAVA = """
import java.net.URI;
import java.net.http.*;

class Post {
    public static void main(String[] given) throws Exception {
        var request = HttpRequest.newBuilder(URI.create(given[0]))
            .header("Authorization", "Bearer " + given[1])
            .POST(HttpRequest.BodyPublishers.ofString(given[2])).build();
        var reply = HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString());
        System.out.print(reply.statusCode());
    }
}
"""


def stored(api, meter):
    readings = ok(api.get("/v1/readings", params={"meter": meter}))["readings"]
    return [(row["time"][11:19], row["value"], row["usable"]) for row in readings]


def test_the_real_influxdb_client_writes_with_gzip(api, name, require):
    require(find_spec("influxdb_client"), "needs influxdb-client: uv sync --group ci")
    from influxdb_client import InfluxDBClient, Point
    from influxdb_client.client.write_api import SYNCHRONOUS

    key = keys.create(api.runtime.database, name, "write")
    point = Point(name).tag("site", "north, upper").tag("host", "gateway").field("flow", 41.3)
    with InfluxDBClient(str(api.base_url), key, org="any", enable_gzip=True) as client:
        client.write_api(SYNCHRONOUS).write("any", record=[point.time(SECONDS * 10**9), "no line"])
        client.write_api(SYNCHRONOUS).write("any", record=point.time(SECONDS + 300, "s"))
    assert stored(api, f"{name}.north, upper.flow") == [
        ("12:00:00", 41.3, True),
        ("12:05:00", 41.3, True),
    ]


def test_telegraf_posts_json_as_plain_text(api, name):
    fields = {"flow": 41.3, "Quality": "The operation failed. StatusBad (0x80000000)"}
    metric = {"name": "opcua", "tags": {"meter": name}, "fields": fields, "timestamp": SECONDS}
    ok(api.post("/v1/readings", json={"metrics": [metric]}, headers={"Content-Type": "text/plain"}))
    assert stored(api, f"{name}.flow") == [("12:00:00", 41.3, False)]


def test_a_kepware_meter_that_reports_on_change_holds_its_value(api, name):
    ok(api.put(f"/v1/meters/{name}", json={"unit": "L/s", "on_change": True}))
    ok(api.put(f"/v1/zones/{name}", json={"unit": "L/s", "timezone": "UTC"}))
    changes = [(0, 4), (10, 5), (20, 6), (3600, 7)]
    values = [{"id": name, "v": v, "q": True, "t": (SECONDS + s) * 1000} for s, v in changes]
    ok(api.post("/v1/readings", json={"timestamp": 1, "values": values}, auth=("kep", ADMIN_KEY)))
    period = {"start": "2026-03-02T12:05", "end": "2026-03-02T13:00"}
    slots = ok(api.get(f"/v1/zones/{name}/demand", params=period))["points"]
    assert [slot["flow"] for slot in slots] == [6] * 11


def test_a_java_clients_body_survives_its_offer_of_http2(api, name, require, tmp_path):
    require(shutil.which("javac"), "needs a JDK")
    (tmp_path / "Post.java").write_text(JAVA)
    body = f'{{"readings": [{{"meter": "{name}", "time": "2026-03-02T12:00Z", "value": 41.3}}]}}'
    command = [
        "java",
        tmp_path / "Post.java",
        str(api.base_url.join("/v1/readings")),
        ADMIN_KEY,
        body,
    ]
    assert subprocess.check_output(command, text=True) == "200"
    assert stored(api, name) == [("12:00:00", 41.3, True)]


def write_series(api, name, *readings):
    for host, minute, value in readings:
        line = f"{name},host={host} value={value} {SECONDS + 60 * minute}"
        assert api.post("/api/v2/write?precision=s", content=line).status_code == 204


def test_two_series_keep_their_own_meters_from_batch_to_batch(api, name):
    write_series(api, name, ("north", 0, 41), ("south", 0, 3), ("south", 1, 4), ("north", 1, 42))
    write_series(api, name, ("moved", 2, 43), ("north", 0, 40))  # the last is a correction
    assert [value for _, value, _ in stored(api, f"{name}.value")] == [40, 42, 43]
    assert [value for _, value, _ in stored(api, f"{name}.south.value")] == [3, 4]


@pytest.mark.parametrize(
    "minutes",
    [(0, 1, 1, 2, 2), (0, 1, 2, 3, 4), (10, 5, 11, 6, 12)],
    ids=["same instants", "in turn", "second is late"],
)
def test_two_gateways_that_run_side_by_side_share_no_meter(api, name, minutes):
    hosts = ["north", "south", "north", "south", "north"]
    write_series(api, name, *zip(hosts, minutes, [41, 3, 42, 4, 43], strict=True))
    assert [value for _, value, _ in stored(api, f"{name}.value")] == [41, 42, 43]
    assert [value for _, value, _ in stored(api, f"{name}.south.value")] == [3, 4]


def test_a_gateway_that_moves_keeps_its_meter(api, name):
    backlog = ("old", 1, 2)
    write_series(api, name, ("old", 0, 1), ("new", 2, 3), backlog, ("newer", 3, 4))
    assert [value for _, value, _ in stored(api, f"{name}.value")] == [1, 2, 3, 4]


def write_lines(api, *lines):
    """Each in a batch of its own. Return how many series the replies say were separated."""
    bodies = (
        f"{series} value={value} {SECONDS + int(60 * minute)}" for series, minute, value in lines
    )
    replies = [api.post("/api/v2/write?precision=s", content=body) for body in bodies]
    assert {reply.status_code for reply in replies} == {204}
    return sum(int(reply.headers.get("Diurnal-Separated", 0)) for reply in replies)


def values_by_meter(api, name):
    ids = [meter["id"] for meter in ok(api.get("/v1/meters"))["meters"]]
    return {id: [row[1] for row in stored(api, id)] for id in ids if id.startswith(name)}


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.sampled_from([1, 2, 3]), st.integers(0, 6)), max_size=7, unique=True),
    st.sampled_from([1, 24 * 60]),
)
def test_series_that_differ_in_a_tag_share_no_meter_however_they_arrive(api, arrivals, step):
    name = uuid.uuid4().hex
    sent = [*arrivals, *((line, slot) for slot in (7, 8) for line in (1, 2, 3))]
    lines = [(f"m,meter={name},line={n}", slot * step + n / 4, n) for n, slot in sent]
    assert write_lines(api, *lines) == 2
    found = values_by_meter(api, name)
    assert sorted(found.values()) == [[n] * sum(line == n for line, _ in sent) for n in (1, 2, 3)]
    assert found[f"{name}.value"][0] == sent[0][0]


def test_two_hosts_that_each_send_once_a_day_share_no_meter(api, name):
    north = [("north", day * 24 * 60, 41) for day in range(3)]
    write_series(api, name, *north[:2], ("south", 30 * 60, 3), north[2])
    assert values_by_meter(api, name) == {f"{name}.value": [41] * 3, f"{name}.south.value": [3]}


def test_two_hosts_that_alternate_with_long_silences_share_no_meter(api, name):
    for hour, (host, value) in enumerate([("north", 41), ("south", 3)] * 2):
        write_series(api, name, *((host, hour * 600 + minute, value) for minute in range(2)))
    expected = {f"{name}.value": [41] * 4, f"{name}.south.value": [3] * 4}
    assert values_by_meter(api, name) == expected


def test_series_that_first_arrive_together_share_no_meter(api, name):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda host: write_series(api, name, (host, 0, host)), range(4)))
    assert sorted(values_by_meter(api, name).values()) == [[0], [1], [2], [3]]


@pytest.mark.parametrize(
    "tags",
    [
        ["quality=good", "quality=bad", "quality=good", "status=3"],
        ["line=1", "line=1", "line=2", "line=2"],
        ["host=a", "host=b,line=2", "host=c,line=2", "host=d"],
    ],
)
def test_a_tag_that_changes_renames_nothing(api, name, tags):
    lines = [(f"m,meter={name},{tag}", minute, minute) for minute, tag in enumerate(tags)]
    assert write_lines(api, *lines) == 0
    assert values_by_meter(api, name) == {f"{name}.value": [0, 1, 2, 3]}


def test_separated_series_keep_their_meters_when_their_gateway_moves(api, name):
    sent = [("a", 1, 0), ("a", 2, 0), ("b", 2, 5), ("b", 1, 5), ("b", 2, 3)]
    write_lines(api, *((f"m,meter={name},host={h},line={n}", minute, n) for h, n, minute in sent))
    assert values_by_meter(api, name) == {f"{name}.value": [1, 1], f"{name}.m.a.2.value": [2] * 3}


def test_a_gateway_that_was_retired_long_ago_takes_nothing_from_its_successor(
    api, name, monkeypatch
):
    write_series(api, name, ("old", 0, 1), ("new", 1, 2))
    later = clock.now() + 31 * DAY
    monkeypatch.setattr(clock, "now", lambda: later)
    write_series(api, name, ("new", 0, 0), ("newer", 2, 3), ("old", 3, 9), ("newer", 4, 4))
    assert values_by_meter(api, name) == {f"{name}.value": [0, 2, 3, 4], f"{name}.old.value": [9]}


def test_a_unit_in_a_fields_name_is_converted_or_becomes_the_meters(api, name):
    ok(api.put(f"/v1/meters/{name}.flow_m3h", json={"unit": "L/s"}))
    line = f"scada,meter={name} flow_m3h=36,level_cm=250,rpm=900 {SECONDS}"
    assert api.post("/api/v2/write?precision=s", content=line).status_code == 204
    assert list(values_by_meter(api, name).values()) == [[pytest.approx(10)], [250], [900]]
    assert ok(api.get(f"/v1/meters/{name}.level_cm"))["unit"] == "cm"


def test_telegrafs_receipt_names_a_series_that_was_separated(api, name):
    metrics = [
        {"name": kind, "tags": {"meter": name}, "fields": {"value": 1}, "timestamp": SECONDS}
        for kind in ("flow", "pressure")
    ]
    receipt = ok(api.post("/v1/readings", json={"metrics": metrics}))
    assert receipt["separated"] == {f"{name}.pressure.value": f"{name}.value"}


def test_a_lone_reading_sent_again_in_the_repeated_hour_replaces_nothing(api, name, monkeypatch):
    first = 1761437400000  # 2025-10-26T00:10Z, the first 02:10 in Rome
    for arrived, value in (first, 1), (first + HOUR, 2), (first + HOUR + MINUTE, 1):
        monkeypatch.setattr(clock, "now", lambda arrived=arrived: arrived)
        row = {"meter": name, "time": "2025-10-26 02:10", "value": value}
        ok(api.post("/v1/readings?timezone=Europe/Rome", json=[row]))
    assert stored(api, name) == [("00:10:00", 1, True), ("01:10:00", 2, True)]


def test_hourly_batches_of_local_times_pass_the_autumn_change(api, name, monkeypatch):
    start = 1761429600000  # 2025-10-25T22:00Z, midnight in Rome

    def post(hour, hours_late):
        monkeypatch.setattr(clock, "now", lambda: start + (hour + 1 + hours_late) * HOUR + MINUTE)
        minutes = range(hour * 60, hour * 60 + 60, 5)
        times = {m: moment_of(start + m * MINUTE, "Europe/Rome") for m in minutes}
        rows = [
            {"meter": name, "time": f"{t:%Y-%m-%d %H:%M}", "value": m} for m, t in times.items()
        ]
        ok(api.post("/v1/readings?timezone=Europe/Rome", json=rows))

    for hour in range(6):
        post(hour, 0)
        post(max(hour - 1, 0), min(hour, 1))
    assert [row[:2] for row in stored(api, name)] == [
        (f"{moment_of(start + minute * MINUTE):%H:%M:%S}", minute) for minute in range(0, 360, 5)
    ]
