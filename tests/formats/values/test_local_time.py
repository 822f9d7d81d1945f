import json

import pandas as pd
import pytest

from app.formats import validation
from app.formats.values.local_time import to_utc
from tests.formats.reading import at, read

ROME = "Europe/Rome"


def local_times(start, periods, step, timezone=ROME):
    instants = pd.date_range(start, periods=periods, freq=step, tz="UTC")
    texts = instants.tz_convert(timezone).strftime("%Y-%m-%d %H:%M")
    return list(zip(texts, instants.as_unit("ms").asi8.tolist(), strict=True))


def check(rows, timezone=ROME):
    """Each row's value is its true instant."""
    body = "meter,time,value\n" + "".join(f"{meter},{text},{true}\n" for meter, text, true in rows)
    result = read(body, timezone=timezone)
    assert (result.times, len(result.times)) == (result.values, len(rows))


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize("step", ["5min", "1h"])
@pytest.mark.parametrize(
    ("timezone", "start"),
    [
        (ROME, "2024-10-26 12:00"),
        (ROME, "2024-03-30 12:00"),
        ("America/Santiago", "2024-04-06 12:00"),
        ("America/Havana", "2024-11-02 12:00"),
    ],
)
def test_no_reading_is_lost_at_a_clock_change(timezone, start, step, way):
    times = local_times(start, 400, step, timezone)[::way]
    check([(meter, *time) for time in times for meter in "ab"], timezone)
    check([(meter, *time) for meter in "ab" for time in times], timezone)


@pytest.mark.parametrize("way", [1, -1])
def test_the_repeated_hour_may_span_batches(monkeypatch, way):
    monkeypatch.setattr(validation, "BATCH", 5000)
    times = local_times("2024-10-26 21:00", 96, "5min")[::way]
    check([(f"meter {number}", *time) for time in times for number in range(400)])


@pytest.mark.parametrize(("first", "last"), [(0, 18), (0, 30), (18, 48), (30, 48), (12, 36)])
def test_a_file_may_begin_or_end_in_the_repeated_hour(first, last):
    check([("a", *time) for time in local_times("2024-10-26 23:00", 48, "5min")[first:last]])


def test_rows_sorted_by_their_local_time():
    check([("a", *time) for time in sorted(local_times("2024-10-26 23:00", 48, "5min"))])


def test_an_empty_cell_still_shows_the_order():
    body = "time,a\n" + "".join(
        f"2024-10-27 {r}\n" for r in ("01:00,1", "02:00,", "02:00,2", "03:00,3")
    )
    assert read(body, timezone=ROME).times[1] == at("2024-10-27 01:00")


def test_an_hour_that_is_there_once_or_never_was_is_rejected():
    rows = ("10-27 01:00", "10-27 02:00", "10-27 03:00", "03-31 02:30")
    result = read("time,a\n" + "".join(f"2024-{row},1\n" for row in rows), timezone=ROME)
    assert result.rejected_rows == [3, 5]
    assert "came twice" in result.rejected[0].reason
    assert "skipped" in result.rejected[1].reason


@pytest.mark.parametrize(
    ("clock", "arrived", "meant"),
    [
        ("02:30", "00:31", ["00:30"]),
        ("02:30", "01:31", ["01:30"]),
        ("02:30", "01:29", ["01:30"]),
        ("02:58", "01:01", ["00:58"]),
        ("02:30", "09:00", []),
    ],
)
def test_a_live_reading_is_settled_by_its_arrival(clock, arrived, meant):
    body = json.dumps([{"meter": "a", "time": f"2024-10-27T{clock}", "value": 1}])
    result = read(body, timezone=ROME, arrived=at(f"2024-10-27 {arrived}"))
    assert result.times == [at(f"2024-10-27 {time}") for time in meant]


def test_the_zone_is_the_requests_else_the_meters_else_the_row_is_rejected():
    body = "time,a,b,c\n2024-07-01 12:00,1,2,3\n2024-07-01 12:00Z,,,4\n"
    known = {"timezones_of": lambda meters: {"a": ROME, "b": "Asia/Tokyo"}}
    assert set(read(body, **known).times) == {at("2024-07-01 12:00")}
    result = read(body, timezone=None, **known)
    assert result.times == [at(f"2024-07-01 {hour}:00") for hour in ("10", "03", "12")]
    assert result.rejected_rows == [2]
    assert "no time zone" in result.rejected[0].reason


def test_the_night_of_the_repeated_hour_is_never_in_memory_all_at_once(monkeypatch):
    sizes = []

    def measured(local, *others):
        sizes.append(len(local))
        return to_utc(local, *others)

    monkeypatch.setattr(validation, "BATCH", 5000)
    monkeypatch.setattr(validation, "to_utc", measured)
    times = local_times("2024-10-26 23:00", 240, "1min")
    check([(f"meter {number}", *time) for time in times for number in range(150)])
    assert max(sizes) < sum(sizes) / 5
