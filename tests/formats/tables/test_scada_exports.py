"""Files as other programs export them, and the options that answer a reader's questions."""

import pytest

from app.core.errors import BadInput
from app.formats.batch import Question, Verdict
from tests.formats.reading import at, batches_of, read

A, B, C = "2026-06-01 01:00", "2026-06-01 02:00", "2026-06-01 03:00"
NORTH = [("north", at(A), 1.5), ("north", at(B), 2.5)]
GOOD, BAD = Verdict.GOOD, Verdict.BAD


def table(header, row):
    return f"{header}\n{row.format(t=A, v=1.5)}\n{row.format(t=B, v=2.5)}\n"


@pytest.mark.parametrize("rows", [1, 2])
def test_an_influxdb_export_is_read_at_its_own_times(rows):
    header = ",result,table,_start,_stop,_time,_value,_field,_measurement"
    body = table(header, ",_result,0,2026-05-31 00:00Z,2026-06-02 00:00Z,{t}Z,{v},flow,north")
    [batch] = batches_of("\n".join(body.split("\n")[: rows + 1]))
    assert (batch.meters, batch.time.tolist()) == (["north.flow"], [at(A), at(B)][:rows])
    assert batch.account.ignored == ["result", "table", "_start", "_stop"]


def test_an_hour_in_a_column_of_its_own_is_asked_about():
    body = "site;date;hour;flow\n" + "".join(f"n;2026-06-01;{h};{h},5\n" for h in (1, 2, 3))
    with pytest.raises(Question, match="'hour' may hold times") as refusal:
        read(body)
    answer = {refusal.value.option: refusal.value.choices}
    assert read(body, **answer).readings == [
        ("n", at(A), 1.5),
        ("n", at(B), 2.5),
        ("n", at(C), 3.5),
    ]


@pytest.mark.parametrize("title", ["site", "meter"])
def test_a_parameter_ends_the_name(title):
    body = f"{title},parameter,time,value\nnorth,flow,{A},100\nnorth,pressure,{A},3\n"
    assert read(body).readings == [("north.flow", at(A), 100), ("north.pressure", at(A), 3)]


@pytest.mark.parametrize("site", ["CET", "Z", "Wet"])
def test_a_site_is_no_time_zone(site):
    assert read(f"time,site,flow\n{A},{site},1\n").readings == [(site, at(A), 1)]


def test_an_abbreviation_under_an_unknown_header_is_asked_about():
    body = f"time,area,flow\n{A},CET,1\n"
    with pytest.raises(Question, match="time zones or names"):
        read(body)
    assert read(body, name_columns=["area"]).readings == [("CET", at(A), 1)]
    assert read(body, time_columns=["time", "area"]).readings == [("flow", at(f"{A}+01:00"), 1)]


def test_a_row_of_totals_is_no_reading():
    result = read(table("time,north", "{t},{v}") + "Total 2026-06-01,3050.5\n")
    assert (result.readings, result.rejected_rows) == (NORTH, [4])


@pytest.mark.parametrize(
    "body",
    [
        *(
            table(f"{t},north", "{t},{v}")
            for t in ("TimestampUTC", "time_utc", "Date (gmt)", "utctime")
        ),
        table("time,north,", "{t},{v},UTC"),
        table("time,north\nUTC,L/s", "{t},{v}"),
        table("time,north,offset", "{t},{v},+00:00"),
    ],
)
def test_utc_is_not_read_on_the_zones_clock(body):
    assert read(body, timezone="Europe/Rome").readings == NORTH


def test_an_abbreviation_in_a_header_needs_a_zone_of_that_name():
    body = table("Time (EST),north", "{t},{v}")
    with pytest.raises(Question, match="--timezone"):
        read(body, timezone="Europe/Rome")
    assert read(body, timezone="America/New_York").times[0] == at(f"{A}-04:00")
    assert read(body, timezone="Etc/GMT+5").times[0] == at(f"{A}-05:00")


def test_validity_letters():
    rows = (f"A1,13/06/2026,0{hour}:00,4.1,{code}\n" for hour, code in enumerate("VIM"))
    result = read("DMA,Date,Time,Flow,Flow Validity Code\n" + "".join(rows))
    assert result.qualities == [("V", GOOD), ("I", BAD), ("M", BAD)]
    assert result.readings[0] == ("A1", at("2026-06-13 00:00"), 4.1)


def test_an_unavailable_sensor_has_a_reading_with_no_value():
    result = read(f"entity_id,state,last_changed\ns,50.5,{A}\ns,unavailable,{B}\ns,21.5,{C}\n")
    assert (result.values, result.qualities[1]) == ([50.5, None, 21.5], ("unavailable", BAD))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (f"meter,{A},{B}\n1001,4.1,4.2\n1002,7.1,7.2\n", "times run across the columns"),
        ("date,00:00,01:00\n2026-06-01,4.1,4.2\n", "times run across the columns"),
        ("1780000000 4.1\n1780000600 4.2\n", "not spaces"),
        (f"time\ta\n{A}\t987\n{B}\t1.013\n{C}\t1.120\n", "--decimal"),
        ("time,a\n1 past 1,4\n2 past 1,5\n", "--time-format"),
        ("date,a\n" + "".join(f"2026-06-01,{n}\n" for n in range(5)), "own time of day"),
        (f"time,a,b\n{A},1,2\ntime,b,a\n{B},2,1\n", "Line 3 is another header"),
        *((f"Time ({z}),a\n{A},1", "--timezone") for z in ("SGT", "Pacific Standard Time", "ET")),
        (f"time,a b,a\u00a0b\n{A},1,2\n", "Two columns"),
    ],
)
def test_a_refusal_gives_the_true_reason(body, cause):
    with pytest.raises(BadInput, match=cause):
        read(body, meter="m")


@pytest.mark.parametrize("name", ["Né 1", " Né\u00a01 ", "Ne\u0301 1\u200b"])
def test_a_name_has_one_spelling(name):
    bodies = [f"time,{name}\n{A},1", f"meter,time,value\n{name},{A},1"]
    bodies.append(f'{{"meter": "{name}", "time": "{A}", "value": 1}}')
    assert {read(body).readings[0][0] for body in bodies} == {"Né 1"}


@pytest.mark.parametrize(
    ("body", "options"),
    [
        (table("made,seen,north", C + ",{t},{v}"), {"time_columns": ["seen"]}),
        (table("made,seen,north", C + ",{t},{v}"), {"time_columns": ["2"]}),
        ("t,north\n152/2026 1h,1.5\n152/2026 2h,2.5", {"time_format": "%j/%Y %Hh"}),
        (
            "Y,M,D,H,north\n2026,6,1,1,1.5\n2026,6,1,2,2.5",
            {"time_columns": list("YMDH"), "time_format": "%Y %m %d %H"},
        ),
        (table("time,south,status,north,status", "{t},9,Bad,{v},Good"), {"columns": ["north"]}),
        (f"made,sum\n{C},9\n" + table("time,north", "{t},{v}"), {"skip_rows": 2}),
        (table("time,th", "{t},{v}"), {"prefix": "nor"}),
        (table("", "{t},{v}"), {"prefix": "nor", "meter": "th"}),
    ],
)
def test_options_say_what_a_file_does_not(body, options):
    result = read(body, **options)
    assert (result.readings, result.rejected) == (NORTH, [])
    assert {verdict for _, verdict in result.qualities} == {GOOD}


@pytest.mark.parametrize(
    "options",
    [{"columns": ["x"]}, {"name_columns": ["9"]}, {"time_columns": ["x"]}, {"time_format": "%Y%"}],
)
def test_an_answer_that_does_not_fit_is_asked_again(options):
    with pytest.raises(Question) as refusal:
        read(table("time,north", "{t},{v}"), **options)
    assert refusal.value.option in options
