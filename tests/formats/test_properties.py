import csv
import io
import json
from contextlib import suppress

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from app.core.errors import BadInput
from app.core.names import normal_name
from app.core.time import HOUR, moment_of
from app.formats.batch import ReadOptions
from app.formats.gateways.line_protocol import read_lines
from app.formats.limits import EARLIEST, MAX_AHEAD, MAX_VALUE
from app.formats.tables.study_table import read_table
from app.formats.weather import read_weather
from tests.formats.reading import NOW, at, flatten, read, stream, workbook

FORMATS = ["%Y-%m-%dT%H:%M:%S%z", "%d.%m.%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d-%b-%y %H:%M:%S"]
names = st.text('ab ,;"é水/[]=', max_size=8).map(lambda text: f"x{text}x").map(normal_name)


@given(
    meters=st.lists(names, min_size=1, max_size=3, unique=True),
    values=st.lists(st.floats(-1e9, 1e9), min_size=8, max_size=30),
    start=st.sampled_from(["2024-10-26 20:00", "2024-03-30 20:00", "1999-12-31 12:00"]),
    spelling=st.sampled_from(FORMATS),
    separator=st.sampled_from(",;\t|"),
    mark=st.sampled_from(".,"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    long=st.booleans(),
)
def test_a_written_table_is_read_back(
    meters, values, start, spelling, separator, mark, quoting, long
):
    file, expected = io.StringIO(), []
    writer = csv.writer(file, delimiter=separator, quoting=quoting)
    writer.writerow(["tag", "time", "value"] if long else ["time", *meters])
    for row, value in enumerate([0.5, *values]):
        instant = at(start) + row * HOUR
        time, cell = (
            moment_of(instant, "Europe/Rome").strftime(spelling),
            repr(value).replace(".", mark),
        )
        writer.writerows(
            [[m, time, cell] for m in meters] if long else [[time] + [cell] * len(meters)]
        )
        expected += [(meter, instant, value) for meter in meters]
    assert read(file.getvalue(), timezone="Europe/Rome", units_given=[None]).readings == expected


def try_every_reader(body):
    options = ReadOptions(NOW, timezone="Europe/Rome")
    for reader in (
        lambda: read(body, timezone="Europe/Rome"),
        lambda: read(body, timezone=None, meter="m"),
        lambda: flatten([read_lines(stream(body).read(), "s", options)]),
    ):
        with suppress(BadInput):
            result = reader()
            assert all(EARLIEST <= time <= NOW + MAX_AHEAD for time in result.times)
            assert all(abs(value or 0) <= MAX_VALUE for value in result.values)
            kept = [name for name, _, _ in result.readings] + [q or "" for q, _ in result.qualities]
            assert b"\0" not in "".join(kept + [reason for _, reason in result.rejected]).encode()
    with suppress(BadInput):
        assert not np.isinf(read_weather(stream(body), options)[0].to_numpy()).any()
    with suppress(BadInput):
        read_table(stream(body))


WORDS = (
    "time|Time (UTC+99)|meter|value|quality|rain|Time_ms|id|a|a quality|||1|0|1.234|1,5|nan|1e999|"
    "45000.5|1710000000|2024-10-27 02:30|2024-03-31 02:30|01/02/24|13/02/2024|31-okt-16|10:00|Z|"
    '+01:00|0001-01-01|9999-12-31 24:00|Bad Input|Good|$RT_OFF$|L/s|"|\0|m f=1|m,t=" f="|²|٣'
)
cells = st.sampled_from(WORDS.split("|")) | st.text(max_size=3)
grids = st.lists(st.lists(cells, max_size=5), max_size=7)
scalars = cells | st.none() | st.booleans() | st.floats() | st.integers() | st.just("\ud800")
keys = st.sampled_from(["meter", "time", "value", "quality", "rain", "id", "v", "q", "t", "Name"])
objects = st.dictionaries(
    keys, scalars | st.lists(scalars, max_size=1) | st.dictionaries(keys, scalars, max_size=1)
)
metrics = st.fixed_dictionaries(
    dict.fromkeys(["name", "tags", "fields", "timestamp"], scalars | objects)
)


@settings(max_examples=200)
@given(grids, st.sampled_from(",;\t"))
def test_no_text_crashes_a_reader(grid, separator):
    try_every_reader("\n".join(separator.join(row) for row in grid))


@given(
    st.lists(objects | metrics | scalars, max_size=4),
    st.sampled_from(["readings", "values", "metrics"]),
)
def test_no_json_crashes_a_reader(rows, key):
    try_every_reader(json.dumps({key: rows}))
    try_every_reader(json.dumps(rows))


@given(grids, st.integers(0, 5000), st.binary(max_size=4))
def test_no_workbook_or_damage_to_one_crashes_a_reader(grid, place, damage):
    body = workbook(grid)
    try_every_reader(body)
    try_every_reader(body[:place] + damage + body[place + len(damage) :])
