"""Three rules hold for every reader.

1. Every column, key and tag is used, or named as ignored.
2. Rows of one body do not overwrite each other in silence.
3. A time zone, unit or quality that the sender states is honoured or refused.
"""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.core.errors import BadInput
from app.core.time import HOUR, moment_of
from app.formats.batch import Question, ReadOptions, Verdict
from app.formats.gateways.line_protocol import read_lines
from tests.formats.reading import NOW, at, batches_of, flatten, read

A, B = "2026-06-01 01:00", "2026-06-01 02:00"
TIMES = [at(A) + hour * HOUR for hour in range(6)]
HEADERS = "Ora End Start day Hour Note Unit No Index Marker Status Valid Site Field Egna x"
WORDS = HEADERS.split()
words = st.sampled_from(WORDS)


def text(time, timezone="UTC"):
    return f"{moment_of(time, timezone):%Y-%m-%d %H:%M}"


def as_table(rows):
    lines = [rows[0], *(row.values() for row in rows)]
    return "".join(",".join(map(str, cells)) + "\n" for cells in lines)


def in_litres(meters):
    return dict.fromkeys(meters, "L/s")


def account_of(body, **options):
    return list(batches_of(body, **options))[-1].account


bodies = st.sampled_from([as_table, json.dumps])


@given(st.lists(words, min_size=1, max_size=5, unique=True))
def test_a_column_of_numbers_is_a_meter_whatever_its_header(titles):
    rows = [{"time": text(t)} | dict.fromkeys(titles, n + 0.5) for n, t in enumerate(TIMES)]
    expected = [(title, t, n + 0.5) for n, t in enumerate(TIMES) for title in titles]
    assert read(as_table(rows)).readings == expected


@given(bodies, st.dictionaries(words, st.sampled_from([7.5, 3, "abc", "Good", "L/s", B])))
def test_whatever_is_not_named_as_ignored_is_used(write, more):
    rows = [{"meter": "a", "time": text(time), "value": 1.5} for time in TIMES]
    body = write([row | more for row in rows])
    account = account_of(body)
    assert sorted(name for name, _ in account.columns) == sorted(rows[0] | more)
    kept = {key: cell for key, cell in more.items() if key not in account.ignored}
    assert read(write([row | kept for row in rows])) == read(body)


@given(st.dictionaries(st.sampled_from([*WORDS, "host", "meter"]), st.sampled_from("ab")))
def test_every_tag_is_accounted_for(tags):
    line = ",".join(["flow", *(f"{key}={value}" for key, value in tags.items())])
    batch = read_lines(f'{line} f=1,DataType="x"'.encode(), "s", ReadOptions(NOW))
    assert sorted(name for name, _ in batch.account.columns) == sorted([*tags, "f", "DataType"])
    assert ("host" in batch.account.ignored) == ("host" in tags)


@given(
    write=bodies,
    title=st.sampled_from(["parameter", "kind", "Größe", "note", "depth", "site", "id"]),
    marks=st.sampled_from([("flow", "pressure"), (1, 2)]),
    order=st.permutations(range(4)),
    by_time=st.booleans(),
)
def test_rows_that_a_column_tells_apart_are_kept_apart_or_refused(
    write, title, marks, order, by_time
):
    rows = [
        {"meter": "a", "time": text(time), title: mark, "value": 10.5 * number + place}
        for place, mark in enumerate(marks)
        for number, time in enumerate(TIMES)
    ]
    rows = sorted(rows, key=lambda row: row["time"]) if by_time else rows
    rows = [dict(list(row.items())[place] for place in order) for row in rows]
    try:
        kept_apart = len({(meter, time) for meter, time, _ in read(write(rows)).readings})
        refusal = ""
    except BadInput as error:
        kept_apart, refusal = 0, str(error)
    assert kept_apart == len(rows) or f"'{title}' tells them apart" in refusal


def test_rows_that_overwrite_others_are_found_however_far_apart():
    rows = (f"a,{k},{1710000000 + n},{v}\n" for k, v in ("x1", "y2") for n in range(30_000))
    with pytest.raises(Question, match="'kind' tells them apart") as refusal:
        next(batches_of("meter,kind,time,value\n" + "".join(rows)))
    assert (refusal.value.option, refusal.value.choices) == ("name_columns", ["meter", "kind"])


@pytest.mark.parametrize("write", [as_table, json.dumps])
def test_a_stray_duplicate_fails_nothing(write):
    rows = [{"meter": "a", "time": t, "value": n, "seq": n} for n, t in enumerate([*TIMES, at(A)])]
    assert len(read(write(rows)).readings) == len(rows)


@given(
    place=st.sampled_from(["header", "title", "column", "cell", "key", "envelope"]),
    stated=st.sampled_from(
        [
            ("UTC", "UTC"),
            ("UTC+2", "Etc/GMT-2"),
            ("America/New_York", "America/New_York"),
            ("EST", "Etc/GMT+5"),
            ("CST", "Etc/GMT-8"),
        ]
    ),
)
def test_a_stated_time_zone_is_honoured_or_refused(place, stated):
    label, timezone = stated
    rows = [{"meter": "a", "time": text(time, timezone), "value": 1} for time in TIMES]
    body = {
        "header": as_table(rows).replace("time", f"Time ({label})"),
        "title": f"Time zone: {label}\n{as_table(rows)}",
        "column": as_table([row | {"tz": label} for row in rows]),
        "cell": as_table([row | {"time": f"{row['time']}[{label}]"} for row in rows]),
        "key": json.dumps([row | {"timezone": label} for row in rows]),
        "envelope": json.dumps({"timezone": label, "readings": rows}),
    }[place]
    times = []
    with suppress(Question):
        times = read(body, timezone="Europe/Rome").times
    assert times == TIMES or (not times and label in ("EST", "CST", "UTC+2" * (place == "cell")))


@given(
    place=st.sampled_from(
        ["header", "row", "marked", "column", "cell", "key", "envelope", "tag", "field"]
    ),
    stated=st.sampled_from([("m3/h", 10), ("m³/h", 10), ("l/s", 36), ("bar", None), ("m3", None)]),
)
def test_a_stated_unit_is_converted_or_rejected(place, stated):
    unit, value = stated
    row = {"meter": "a", "time": A, "value": 36}
    body = {
        "header": f"time,a [{unit}]\n{A},36",
        "row": f"time,a\n,{unit}\n{A},36",
        "marked": f"Unit:,{unit},\ntime,Marker,a\n{A},,36",
        "column": as_table([row | {"unit": unit}]),
        "cell": f"time,a\n{A},36 {unit}",
        "key": json.dumps([row | {"unit": unit}]),
        "envelope": json.dumps({"unit": unit, "readings": [row]}),
        "tag": f"flow,meter=a,unit={unit} f=36",
        "field": f'flow f=36,unit="{unit}"',
    }[place]
    if body.startswith("flow"):
        result = flatten([read_lines(body.encode(), "s", ReadOptions(NOW, units_of=in_litres))])
    else:
        result = read(body, units_of=in_litres)
    assert result.values == pytest.approx([value] if value else [])
    assert ["cannot be converted" in why for _, why in result.rejected] == [True] * (not value)


@given(
    write=bodies,
    stated=st.sampled_from(
        [
            *(("quality", word) for word in ("Sensor Failure", "Device Failure", "Offline", 24)),
            ("Status Code", "Bad"),
            ("valid", False),
            ("Validity", "I"),
            ("Questionable", True),
        ]
    ),
    other=st.sampled_from([{}, {"flag": "Good"}, {"good": True}]),
)
def test_a_stated_fault_is_never_passed_over(write, stated, other):
    row = {"meter": "a", "time": A, "value": 1, stated[0]: stated[1]} | other
    assert read(write([row])).qualities[0][1] == Verdict.BAD


@pytest.mark.parametrize("write", [as_table, json.dumps])
def test_a_quality_that_is_not_known_is_reported(write):
    rows = [{"meter": m, "time": A, "value": 1, "quality": m} for m in ("Good", "Wobbly")]
    assert account_of(write(rows)).unknown_qualities == {"Wobbly"}


def test_a_meter_with_no_declared_unit_gets_the_first_that_is_stated():
    body = f"meter,time,value,unit\na,{A},10,l/s\na,{B},36,m3/h\n"
    assert read(body).values == pytest.approx([10, 10])
    assert account_of(body).stated_units == {"a": "L/s"}


@pytest.mark.parametrize("write", [as_table, json.dumps])
def test_a_flag_of_0_does_not_spoil_a_good_quality(write):
    row = {"meter": "a", "time": A, "value": 1, "flag": 0, "quality": "Good", "status": 0}
    assert read(write([row])).qualities == [("Good", Verdict.GOOD)]


def test_json_whose_hours_have_a_key_of_their_own_is_refused():
    rows = [{"meter": "a", "time": "2026-06-01", "hour": h, "value": h / 2} for h in range(24)]
    with pytest.raises(BadInput, match="'hour' tells them apart"):
        read(json.dumps(rows))


def test_a_gateways_rows_that_nothing_tells_apart_are_named_when_many_are_overwritten():
    rows = [{"meter": "a", "time": NOW, "value": value} for value in range(20)]
    lines = "".join(f"a f={value}\n" for value in range(20)).encode()
    for result in read(json.dumps(rows)), flatten([read_lines(lines, "s", ReadOptions(NOW))]):
        assert (result.values, result.rejected_rows) == ([19], list(range(1, 20)))


def test_a_rejected_field_is_named_by_its_meter():
    [(_, reason)] = read_lines(b'flow f="x"', "s", ReadOptions(NOW)).rejected
    assert "'flow.f'" in reason


@pytest.mark.parametrize(
    "body",
    [
        "Date,Time,a\n2026-06-01,00:00,1\n2026-06-01,01:00,2\n2026-06-01,,3\n",
        "Time,a\n2026-06-01 00:00,1\n2026-06-01 01:00,2\n2026-06-01,3\n",
    ],
)
def test_a_total_under_a_bare_date_does_not_replace_midnight(body):
    assert (read(body).values, read(body).rejected_rows) == ([1, 2], [4])


@pytest.mark.parametrize("between", [",", " "])
def test_the_end_of_a_period_is_no_offset(between):
    rows = "".join(f"2026-06-01{between}0{hour}:00-0{hour + 1}:00,1.5\n" for hour in range(3))
    with pytest.raises(BadInput, match="The times are periods"):
        read(rows)


@pytest.mark.parametrize(
    ("body", "hours_ahead"),
    [
        (f"Time (Zulu),a\n{A},1", 0),
        (f"Heure TU,a\n{A},1", 0),
        (f"Time (UTC\u22125),a\n{A},1", -5),
        (f"Time (+0100),a\n{A},1", 1),
        (f"# tz=UTC\ntime,a\n{A},1", 0),
        (f"time,a\n{A},1\nAll times are UTC", 0),
        (json.dumps([{"meter": "a", "time": A, "value": 1, "offset": "+03:00"}]), 3),
        (json.dumps([{"meter": "a", "time": A, "value": 1, "zoneId": "Europe/London"}]), 1),
    ],
)
def test_other_ways_to_state_a_time_zone(body, hours_ahead):
    assert read(body, timezone="Europe/Rome").times == [at(A) - hours_ahead * HOUR]


@pytest.mark.parametrize(
    "title", ["Time [SGT]", "Time HKT", "Zeit (Winterzeit)", "Time (standard time)"]
)
def test_a_header_whose_clock_is_in_doubt_is_a_question(title):
    with pytest.raises(Question, match="Which time zone"):
        read(f"{title},a\n{A},1", timezone="Europe/Rome")


def test_decimal_hours_of_offset_are_not_cut_short():
    assert not read(f"Time (UTC+5.5),a\n{A},1").readings


@pytest.mark.parametrize("title", ["Flows in m3/h", "Unit: m3/h", "Einheit;m3/h"])
def test_a_title_may_state_the_unit_of_every_column(title):
    body = f"{title}\ntime;a;b;c (L/s)\n{A};36;72;5\n"
    assert read(body, units_of=in_litres).values == pytest.approx([10, 20, 5])


@pytest.mark.parametrize("write", [as_table, json.dumps])
def test_a_unit_or_a_quality_is_known_by_its_words_under_any_name(write):
    body = write([{"meter": "a", "time": A, "value": 36, "EU": "m3/h", "state": "Bad"}])
    result = read(body, units_of=in_litres)
    assert (result.values, result.qualities) == (pytest.approx([10]), [("Bad", Verdict.BAD)])


@pytest.mark.parametrize("write", [as_table, json.dumps])
@pytest.mark.parametrize("town", ["Baden", "Bad Homburg"])
def test_a_towns_name_is_no_quality(write, town):
    body = write([{"meter": "a", "time": A, "value": 1, "town": town}])
    assert read(body).qualities == [(None, Verdict.GOOD)]


def test_a_column_of_hours_is_offered_as_a_part_of_the_time():
    with pytest.raises(Question) as refusal:
        read("Datum;Stunde;Nord\n" + "".join(f"13.06.2026;{h};{h},5\n" for h in range(1, 5)))
    assert (refusal.value.option, refusal.value.choices) == ("time_columns", ["Datum", "Stunde"])


@pytest.mark.parametrize("key", ["utc", "isUtc", "is_utc"])
@pytest.mark.parametrize(("flag", "hour"), [(True, "12"), (False, "11")])
def test_a_flag_for_utc_is_honoured(key, flag, hour):
    row = {"meter": "a", "time": "2026-01-05 12:00", "value": 1}
    for body in [row | {key: flag}], {key: flag, "readings": [row]}:
        assert read(json.dumps(body), timezone="Europe/Rome").times == [at(f"2026-01-05 {hour}:00")]
