import json

import pytest

from app.core.errors import BadInput, TooLarge
from app.formats.batch import Verdict
from app.formats.limits import MAX_JSON_ITEMS
from app.formats.values.quality import verdict_of
from tests.formats.reading import at, read

T = at("2024-03-13 10:00")
GOOD = '{"meter": "a", "time": "2024-03-13T12:00+02:00", "value": 1.5}'


@pytest.mark.parametrize("body", [f'{{"readings": [{GOOD}]}}', f"[{GOOD}]", f"\ufeff\n{GOOD}"])
def test_our_json(body):
    assert read(body) == ([("a", T, 1.5)], [(None, Verdict.GOOD)], [])


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        *((f'"value": {v}', "finite") for v in ("NaN", "-Infinity", "1e999", '"NaN"', "9" * 5000)),
        *((f'"value": {v}', "finite") for v in ("true", "[1]", "{}", '"abc"', '"1,234"', "1e16")),
        *((f'"time": {t}', "not a time") for t in ('"soon"', "true", "[]", "-1", "NaN", "1e999")),
        ('"time": "01/02/2024"', "not a time"),
        ('"time": null', "time is missing"),
        ('"time": 0', "before 1991"),
        ('"time": "2099-01-01T00:00Z"', "future"),
        *((f'"meter": {name}', "name is missing") for name in ("null", '" "', "[]")),
        ('"meter": "a\\u0000"', "NUL"),
        ('"meter": "a\\ud800"', "broken character"),
        ('"quality": "\\udc00"', "broken character"),
        (f'"quality": "{"x" * 201}"', "longer"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_row_is_named_and_the_rest_kept(change, reason):
    result = read(f'{{"readings": [{GOOD}, {GOOD[:-1]}, {change}}}, 7, {GOOD}]}}')
    assert (result.readings, result.rejected_rows) == ([("a", T, 1.5)] * 2, [2, 3])
    assert reason in result.rejected[0].reason
    assert result.rejected[0].reason.isprintable()


@pytest.mark.parametrize("row", [{"tag": "a", "timestamp": T, "value": 1}, {"time": T, "val": 1}])
def test_rows_with_other_keys_are_told_ours(row):
    result = read(json.dumps([row, row]))
    assert (result.readings, result.rejected_rows) == ([], [1, 2])
    assert "keys are meter, time and value" in result.rejected[0].reason


def test_values_as_text_nulls_and_states():
    values = ["2.5", "2,5", None, "Bad Input", {"Name": "Shutdown", "Value": 254}]
    result = read(json.dumps([{"meter": "a", "time": T, "value": value} for value in values]))
    assert result.values == [2.5, 2.5, None, None, None]
    assert result.qualities[2:] == [(None, 0), ("Bad Input", 0), ("Shutdown", 0)]
    assert "missing" in read(f'[{{"meter": "a", "time": {T}}}]').rejected[0].reason


def test_kepware():
    values = [
        {"id": "C.D.Flow", "v": 2.5, "q": False, "t": T},
        {"id": "On", "v": True, "q": True, "t": T},
    ]
    assert read(json.dumps({"timestamp": T + 9, "values": values})) == (
        [("C.D.Flow", T, 2.5), ("On", T, 1)],
        [("false", Verdict.BAD), ("true", Verdict.GOOD)],
        [],
    )


@pytest.mark.parametrize("timestamp", [T // 1000, T, T * 10**6, "2024-03-13T10:00:00Z"])
def test_telegraf(timestamp):
    bad = "The operation failed. StatusBad (0x80000000)"
    metrics = [
        {"tags": {"z": "1", "host": "h", "id": "ns=3"}, "fields": {"f": 1, "g": 2, "Quality": bad}},
        {"tags": {"meter": "north", "id": "x"}, "fields": {"flow": 3, "Quality": "OK (0x0)"}},
    ]
    metrics = [metric | {"name": "opcua", "timestamp": timestamp} for metric in metrics]
    result = read(json.dumps({"metrics": [*metrics, {"name": "x"}]}))
    assert result.readings == [
        ("opcua.ns=3.1.f", T, 1),
        ("opcua.ns=3.1.g", T, 2),
        ("north.flow", T, 3),
    ]
    assert result.qualities == [(bad, Verdict.BAD)] * 2 + [("OK (0x0)", Verdict.GOOD)]
    assert result.rejected_rows == [3]
    assert read(json.dumps(metrics[1])).readings == result.readings[2:]
    assert read("\n".join(map(json.dumps, metrics))).readings == result.readings


@pytest.mark.parametrize(
    ("verdict", "codes"),
    [
        (Verdict.GOOD, ["192", "219", "0xC0", "0x0", "1", "Good", "GoodClamped", "3145728"]),
        (
            Verdict.BAD,
            ["24", "64", "2147483648", "-2147483648", "0x40000000", "Bad_Stale", "false"],
        ),
        (Verdict.BAD, ["Uncertain", "I/O Timeout", "Questionable", "Not Connected", "Offline"]),
        (Verdict.BAD, ["Sensor Failure", "Device Failure", "COMM_LOST", "SensorFault"]),
        (Verdict.GOOD, ["No Error", "no fault", "Normal"]),
        (None, ["Estimated", "Default"]),
        (Verdict.GOOD_IF_UA, ["0", "0.0"]),
    ],
)
def test_quality_codes(verdict, codes):
    assert {code: verdict_of(code) for code in codes} == dict.fromkeys(codes, verdict)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('{"readings": [', "not valid JSON"),
        ('{"readings": 3}', "no batch"),
        ("[1, 2]", "no batch"),
        ("[" * 9999, "nested"),
    ],
    ids=range(4),
)
def test_what_is_no_batch_is_refused(body, cause):
    with pytest.raises(BadInput, match=cause):
        read(body)


def test_too_many_items_are_refused_unparsed():
    with pytest.raises(TooLarge):
        read("[" + "{}," * MAX_JSON_ITEMS)
