"""A unit, a time zone or a fault is not passed over because of its spelling."""

import json

import pytest

from app.core.time import HOUR
from app.formats.batch import Question, Verdict
from tests.formats.reading import at, batches_of, read

A = "2026-06-01 12:00"


def flows(title, below="", **options):
    body = f'time,"{title}"\n{below}{A},36'
    return read(body, **{"meter": "a", "units_of": lambda _: {"a": "L/s"}} | options).values


@pytest.mark.parametrize(
    "title",
    [
        *("flow_m3ph", "Q [cum/hr]", "flow_m3_per_h", "FlowM3h", "Flow m3/h North", "Flow <m3/h>"),
        *("Flow (in m3/h)", "Q.m3h", "流量（立方米/小时）", "Durchfluss in m³/h", "Flow (m³·h⁻¹)"),
        *("Flow: kL per hour", "m3h"),
    ],
)
def test_a_unit_in_a_title_is_converted(title):
    assert flows(title) == pytest.approx([10])


@pytest.mark.parametrize(
    "title",
    [
        "Q (avg)",
        "Flow meter",
        "Total in",
        "Well/H",
        "all/flow",
        "flow_in",
        "Tank L",
        "<b>x</b>",
        "A [2]",
    ],
)
def test_not_every_title_has_a_unit(title):
    assert flows(title) == [36]


@pytest.mark.parametrize(
    "title",
    ["Q [Tm3/d]", "Q Tm3/d", "Q (1000 m3/d)", "Q x1000 (m3/d)", "Q 1000 m3/d", "Q (m3/15min)"],
)
def test_a_flows_unit_that_is_not_known_needs_an_answer_for_its_own_meter(title):
    with pytest.raises(Question, match="is not known"):
        flows(title, units_given=[None])
    assert flows(title, units_given=["a"]) == [36]


@pytest.mark.parametrize(("title", "below"), [("Q (TCMD)", ""), ("Q", ",TCMD\n")])
def test_other_text_where_a_unit_would_stand_is_a_question(title, below):
    with pytest.raises(Question, match="'TCMD' over the column"):
        flows(title, below)
    assert flows(title, below, units_given=[None]) == [36]


def test_brackets_in_the_name_of_a_meter_that_is_there_are_no_question():
    name = "Inlet (North)"
    assert flows(name, meter=None, units_of=lambda _: {name: "L/s"}) == [36]


def test_a_unit_that_is_not_known_rejects_its_row_though_the_meter_has_none():
    result = read(json.dumps([{"meter": "a", "time": A, "value": 1, "unit": "Tm3/d"}]))
    assert (result.readings, result.rejected_rows) == ([], [1])


@pytest.mark.parametrize(
    ("title", "named", "hours_ahead"),
    [
        ("Time (Lisbon)", "Europe/Rome", 1),
        ("New York time", "Europe/Rome", -4),
        ("time_z", "Europe/Rome", 0),
        ("time (cet)", "Europe/Rome", 2),
        ("Time (W. Europe Standard Time)", "Europe/Rome", 2),
        ("Time (GMT Standard Time)", "Europe/London", 1),
        ("Time NPT", "Asia/Kathmandu", 5.75),
        ("Hora (Brasília)", "America/Sao_Paulo", -3),
    ],
)
def test_a_clock_in_a_title_is_honoured(title, named, hours_ahead):
    assert read(f"{title},a\n{A},1", timezone=named).times == [at(A) - hours_ahead * HOUR]


@pytest.mark.parametrize(
    "title", ["Time (eastern)", "time_local_EST", "time (est)", "Time NPT", "GMT Standard Time"]
)
def test_a_clock_in_a_title_that_is_not_the_users_is_a_question(title):
    with pytest.raises(Question, match="Which time zone"):
        read(f"{title},a\n{A},1", timezone="Europe/Rome")


@pytest.mark.parametrize("title", ["North Time", "time_west", "Wet well time", "London Road time"])
def test_a_meters_name_over_its_own_times_is_no_clock(title):
    assert read(f"{title},a\n{A},1").times == [at(A)]


def test_other_text_over_local_times_is_a_question_unless_a_time_zone_is_named():
    own = {"timezone": None, "timezones_of": lambda _: {"a": "UTC"}}
    with pytest.raises(Question, match="'Brasília' over the times"):
        read(f"Hora (Brasília),a\n{A},1", **own)
    for title, time in ("Hora (Brasília)", f"{A}Z"), ("Time (dd/mm/yyyy, local)", A):
        assert read(f'"{title}",a\n{time},1', **own).times == [at(A)]


@pytest.mark.parametrize(
    "body",
    [
        f"# unit=m3/h\ntime,a\n{A},36",
        f"time,a\n{A},36\nAll flows in m3/h",
        f"site,parameter,time,value\nN,Flow (m3/h),{A},36",
        json.dumps({"name": "a", "tags": {"eu": "m3/h"}, "fields": {"f": 36}, "timestamp": A}),
    ],
)
def test_other_places_for_a_unit(body):
    values = read(body, units_of=lambda names: dict.fromkeys(names, "L/s")).values
    assert values == pytest.approx([10])


def named(name):
    """A reading of 36 under that name, in each place where a sender may put one."""
    metric = {"name": "m", "fields": {"value": 36}, "timestamp": A}
    documents = [
        {"meter": name, "time": A, "value": 36},
        {"id": name, "t": A, "v": 36},
        metric | {"name": name},
        metric | {"tags": {"topic": name}},
        metric | {"fields": {name: 36}},
    ]
    return [f"tag,time,value\n{name},{A},36", *map(json.dumps, documents)]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *((name, 10) for name in ("flow_m3h", "flow_m3h_mean", "Plant.Flow_M3H.PV", "a/b/q_m3ph")),
        *((name, 36) for name in ("plant.m3", "plant/m3/flow", "LPS.Flow", "flow_in")),
        *((name, 36) for name in ("FLOW_SP_CMD", "pumpCmd", "inlet_150_mm", "Tank 500 m3")),
    ],
)
def test_a_unit_in_a_name_is_read_as_in_a_title(name, value):
    for body in named(name):
        result = read(body, units_of=lambda names: dict.fromkeys(names, "L/s"))
        assert result.values == pytest.approx([value]), body


@pytest.mark.parametrize("name", ["WTP_50_MLD", "Works 50 MLD"])
def test_what_may_be_a_works_capacity_converts_nothing(name):
    def in_unit(unit):
        return {"units_of": lambda names: dict.fromkeys(names, unit) if unit else {}}

    wide = f"time,{name}\n{A},36"
    for body in wide, *named(name):
        assert read(body, **in_unit("ML/d")).values == read(body, **in_unit(None)).values == [36]
        refused = read(body, **in_unit("L/s"))
        assert not refused.values and "unit or a capacity" in refused.rejected[0][1], body
    assert read(wide, units_given={None}, **in_unit("L/s")).values == [36]


def test_a_clock_in_digits_beside_dates_is_no_meter_though_each_day_has_one_row():
    body = "Date,Time,Flow\n2024-03-13,130,41\n2024-03-14,145,42\n"
    with pytest.raises(Question, match="'Time' may hold times"):
        read(body)
    answered = read(body, time_columns=("Date", "Time"), time_format="%Y-%m-%d %H%M")
    assert answered.times == [at("2024-03-13 01:30"), at("2024-03-14 01:45")]


def test_beside_epochs_a_meter_called_ora_is_no_clock():
    assert read("time,Egna,Ora\n1710324000,41,12\n1710324300,42,13\n").values == [41, 12, 42, 13]


def test_numbers_for_times_have_lost_their_leading_zeros():
    body = "Date,Time,Flow\n" + "".join(f"1032024,{clock},1\n" for clock in (5, 130, 1300))
    columns = {"time_columns": ("Date", "Time")}
    with pytest.raises(Question, match="format"):
        read(body, **columns)
    wanted = [at(f"2024-03-01 {clock}") for clock in ("00:05", "01:30", "13:00")]
    assert read(body, **columns, time_format="%d%m%Y %H%M").times == wanted


def test_a_rows_own_unit_goes_before_that_in_its_name():
    row = {"meter": "flow_m3h", "time": A, "value": 36, "unit": "L/s"}
    assert read(json.dumps(row), units_of=lambda _: {"flow_m3h": "L/s"}).values == [36]


@pytest.mark.parametrize("key", ["scale", "Multiplier", "scale_factor"])
def test_a_row_with_a_scale_is_rejected(key):
    scales = {"a": 1, "b": 0.1, "c": "x10"}
    rows = [{"meter": m, "time": A, "value": 36, key: scale} for m, scale in scales.items()]
    metrics = [
        {"name": m, "tags": {key: scale}, "fields": {"f": 36}, "timestamp": A}
        for m, scale in scales.items()
    ]
    table = f"meter,time,value,{key}\n" + "".join(f"{m},{A},36,{s}\n" for m, s in scales.items())
    for body in json.dumps(rows), json.dumps(metrics), table:
        result = read(body)
        assert (result.values, len(result.rejected)) == ([36], 2)
        assert "scaled by '0.1'" in result.rejected[0].reason


def test_a_scale_in_a_title_or_as_a_power_of_ten_is_rejected_too():
    assert read(f"Multiplier,0.1\ntime,a\n{A},36").rejected_rows == [3]
    rows = [{"meter": "a", "time": A, "value": 36, "exponent": power} for power in (0, 1)]
    assert read(json.dumps(rows)).rejected_rows == [2]


@pytest.mark.parametrize(
    ("title", "unit"),
    [("Well 1 Gallons", "gal"), ("Volume ML", "ML"), ("depth in metres", "m"), ("level_m", "m")],
)
def test_a_volumes_or_a_levels_unit_needs_no_brackets(title, unit):
    [batch] = batches_of(f"time,{title}\n{A},36")
    assert batch.account.stated_units == {title: unit}


def test_a_unit_in_a_merged_title_serves_all_its_columns():
    body = f",Flow (m3/h),,Flow (L/s)\ntime,a,b,c\n{A},36,72,5"
    values = read(body, units_of=lambda names: dict.fromkeys(names, "L/s")).values
    assert values == pytest.approx([10, 20, 5])


def test_a_loggers_row_of_units_is_not_its_header():
    body = f"TIMESTAMP,Flow_Avg\nTS,m3/h\n,Avg\n{A},36"
    result = read(body, units_of=lambda _: {"Flow_Avg": "L/s"})
    assert result.readings == [("Flow_Avg", at(A), pytest.approx(10))]


def test_a_flow_in_reverse_is_not_stored_as_one_forwards():
    ways = {"a": "Forward", "b": "Reverse"}
    rows = [{"meter": m, "time": A, "value": 36, "dir": way} for m, way in ways.items()]
    table = "meter,time,value,dir\n" + "".join(f"{m},{A},36,{way}\n" for m, way in ways.items())
    for result in read(json.dumps(rows)), read(table):
        assert (result.readings, len(result.rejected)) == ([("a", at(A), 36)], 1)


def test_a_scale_among_other_meters_is_one_of_them():
    assert read(f"time,flow,scale\n{A},36,68.5").values == [36, 68.5]


def test_a_note_that_is_labelled_as_the_unit_is_honoured_or_a_question():
    options = {"units_of": lambda _: {"a": "L/s"}}
    assert read(f"Unit:;m3\ntime;a\n{A};36", **options).rejected_rows == [3]
    with pytest.raises(Question, match="'TCMD'"):
        read(f"# Unit: TCMD\ntime;a\n{A};36", **options)


@pytest.mark.parametrize(
    ("body", "hours_ahead"),
    [
        (f"Time zone: (UTC+00:00) Dublin, Lisbon\ntime,a\n{A},1", 1),
        (f"Time zone: lisbon\ntime,a\n{A},1", 1),
        (f"time,a,wwTimeZone\n{A},1,Eastern Daylight Time", -4),
        (f"Local time,UTC time,a\n2026-06-01 08:00,{A},1", 0),
        (f"created_at,measured,a\n2026-06-02 08:00,{A},1", 2),
        (f"time,utc_offset_hours,a\n{A},5.5,1", 5.5),
        ("Date,Time,AM/PM,a\n2026-06-01,2:00,PM,1", 0),
        (json.dumps({"name": "a", "tags": {"tz": "UTC"}, "fields": {"f": 1}, "timestamp": A}), 0),
    ],
)
def test_other_places_for_a_clock(body, hours_ahead):
    assert read(body, timezone="Europe/Rome").times == [at(A) - hours_ahead * HOUR]


@pytest.mark.parametrize(
    ("header", "good", "bad"),
    [
        ("Value,vValue,Quality,OPCQuality", "1,0,192", "1,1,24"),
        ("Value,Q", "192", "24"),
        ("Value,dataintegrity", "192", "500"),
        ("Value,CommFail", "0", "1"),
        ("Flow,Fault", "False", "True"),
        ("Flow,Gültig", "ja", "nein"),
    ],
)
def test_other_columns_of_quality(header, good, bad):
    result = read(f"Tag,Time,{header}\na,{A},1,{good}\nb,{A},1,{bad}")
    assert [verdict for _, verdict in result.qualities] == [Verdict.GOOD, Verdict.BAD]


def test_an_offset_in_minutes_is_not_taken_for_hours():
    assert not read(json.dumps([{"meter": "a", "time": A, "value": 1, "utcOffset": 120}])).readings


@pytest.mark.parametrize(
    ("key", "bad", "good"),
    [
        ("error", True, False),
        ("error", "timeout", None),
        ("error", {"code": 5}, {"code": 0}),
        ("errors", ["no reply"], []),
        ("sensorFault", 1, 0),
        ("noError", False, True),
        ("comm_ok", False, True),
        ("quality", {"good": False}, {"good": True}),
        ("state", "fault", "ok"),
    ],
)
def test_json_may_state_a_fault_in_many_ways(key, bad, good):
    rows = [{"meter": m, "time": A, "value": 1, key: said} for m, said in (("a", bad), ("b", good))]
    assert [one for _, one in read(json.dumps(rows)).qualities] == [Verdict.BAD, Verdict.GOOD]


def test_an_object_may_give_each_meter_its_unit_and_a_batterys_is_not_the_readings():
    battery = {"battery": {"unit": "V", "status": 2}, "failover": True}
    rows = [{"meter": meter, "time": A, "value": 36} | battery for meter in "abc"]
    body = json.dumps({"units": {"b": "m3/h", "c": "L/min"}, "readings": rows})
    result = read(body, units_of=lambda names: dict.fromkeys(names, "L/s"))
    assert result.values == pytest.approx([36, 10, 0.6])
    assert set(result.qualities) == {(None, Verdict.GOOD)}


def test_an_object_inside_json_may_state_the_unit_and_the_clock():
    body = {"meta": {"unit": "m3/h", "tz": "UTC"}, "readings": [{"time": A, "value": 36}]}
    options = {"meter": "a", "timezone": "Europe/Rome", "units_of": lambda _: {"a": "L/s"}}
    assert read(json.dumps(body), **options).readings == [("a", at(A), pytest.approx(10))]
