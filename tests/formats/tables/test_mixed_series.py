"""Series whose clocks differ overwrite nothing, and must still not end up in one meter."""

import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from app.core.errors import BadInput
from app.formats.batch import Question
from tests.formats.reading import read


def series(label, level, second, count=20):
    noise = np.random.default_rng(second).normal(size=count).round(2)
    start = datetime(2026, 1, 1, second=second, tzinfo=UTC)
    return [(start + timedelta(minutes=n), level + noise[n], label) for n in range(count)]


def table(title, rows):
    return f"meter,time,value,{title}\n" + "".join(f"a,{t},{v:.2f},{s}\n" for t, v, s in rows)


@pytest.mark.parametrize("count", [20, 30_000])
@pytest.mark.parametrize("arrange", [sorted, list], ids=["by time", "by series"])
def test_a_column_that_tells_two_series_apart_is_a_question(arrange, count):
    body = table("Type", arrange(series("flow", 40, 0, count) + series("level", 3, 7, count)))
    with pytest.raises(Question, match="'Type' tells apart") as question:
        read(body)
    named = read(body, name_columns=question.value.choices).readings
    assert {meter for meter, _, _ in named} == {"a.flow", "a.level"}
    assert len(read(body, columns=["value"]).readings) == 2 * count


def test_under_a_word_for_a_name_the_series_may_be_alike():
    rows = series("north", 40, 0) + series("south", 40, 7)
    assert len(read(table("Reason", rows)).readings) == 40
    document = [{"meter": "a", "time": str(t), "value": v, "site": site} for t, v, site in rows]
    nested = [{"tags": {"site": site}, "time": str(t), "value": v} for t, v, site in rows]
    for body in table("site", rows), json.dumps(document), json.dumps(nested):
        with pytest.raises(BadInput, match="site' tells"):
            read(body, meter="a")


@pytest.mark.parametrize("count", [200, 60_000])
def test_a_pumps_state_makes_no_series(count):
    rows = series("", 0, 0, count)
    rows = [(t, v + 50 * (n // 9 % 2), "ab"[n // 9 % 2]) for n, (t, v, _) in enumerate(rows)]
    assert len(read(table("Mode", rows)).readings) == count


def test_a_second_table_under_another_meters_name_is_refused():
    body = "Meter: North\ntime,flow\n2026-01-01 01:00,1\nMeter: {}\ntime,flow\n2026-01-01 02:00,2"
    assert read(body.format("North")).values == [1, 2]
    with pytest.raises(BadInput, match="Line 4 is another header"):
        read(body.format("South"))


def test_a_midnight_that_follows_its_days_last_row_does_not_begin_that_day():
    result = read("date,time,a\n" + "".join(f"2026-01-01,{h:02}:00,{h}\n" for h in (22, 23, 0)))
    assert (result.values, result.rejected_rows) == ([22, 23], [4])
