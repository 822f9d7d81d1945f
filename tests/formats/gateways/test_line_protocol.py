import importlib.util

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from app.core.names import normal_name
from app.formats.batch import ReadOptions, Verdict
from app.formats.gateways.line_protocol import read_lines
from tests.formats.reading import NOW, at, flatten

T = at("2024-03-13 10:00")


def read(text, precision="ms"):
    return flatten([read_lines(text.encode(), precision, ReadOptions(NOW))])


@pytest.mark.parametrize(
    ("precision", "stamp"),
    [("s", T // 1000), ("ms", T), ("us", T * 1000 + 999), ("ns", T * 10**6 + 999_999)],
)
def test_precision(precision, stamp):
    assert read(f"flow value=1 {stamp}", precision).times == [T]


def test_fields_tags_and_escapes():
    result = read(
        f"# comment\r\n\r\n  a\\ b,z=2,host=h,id=ns\\=3\\,x f=1.5,n\\ n=-2i,u=3u,on=t,e=1e3 {T}\n"
        'flow,meter=north,x=y value="2.5",Quality="Bad, \\"very\\" = (0x80000000)"\n'
        'flow value="I/O Timeout"\n'
    )
    fields = {"f": 1.5, "n n": -2, "u": 3, "on": 1, "e": 1000}
    assert result.readings[:5] == [(f"a b.ns=3,x.2.{key}", T, v) for key, v in fields.items()]
    assert result.readings[5:] == [("north.value", NOW, 2.5), ("flow.value", NOW, None)]
    assert result.qualities[5] == ('Bad, "very" = (0x80000000)', Verdict.BAD)


@pytest.mark.parametrize(
    "line",
    [
        "m",
        "m f",
        "m f=",
        "m =1",
        "m,t f=1",
        "m f=1,g",
        "m f=1 soon",
        "m f=1 1 2",
        'm f="open',
        "m f=NaN",
        "m f=1e999",
        "m f=1_0",
        "m f=1 5",
        f"m f=1 {T}000000",
        f"m\0 f=1 {T}",
        f"{'m' * 300} f=1",
    ],
    ids=lambda line: repr(line[:20]),
)
def test_a_bad_line_is_named_and_the_rest_kept(line):
    result = read(f'a f=1\n{line}\nb f=2,Quality="Good"')
    assert (result.values, result.rejected_rows) == ([1, 2], [2])


def test_a_quality_belongs_to_its_own_line():
    result = read(
        "a f=1,quality=f,g=2\nb f=3\nc quality=0i,f=\nd quality=true,f=4\ne f=5,quality=0i"
    )
    false, none, true = ("false", Verdict.BAD), (None, Verdict.GOOD), ("true", Verdict.GOOD)
    assert result.qualities == [false, false, none, true, ("0", Verdict.GOOD_IF_UA)]


names = (
    st.text('ab ,="é水;/[', min_size=1, max_size=8).map(lambda text: f"x{text}x").map(normal_name)
)


@pytest.fixture(scope="module")
def new_point(require):
    require(importlib.util.find_spec("influxdb_client"), "needs influxdb-client")
    return importlib.import_module("influxdb_client").Point


@example('x="x', 'x="x', 'x"x', 1.5)
@given(names, names, names, st.floats(-1e9, 1e9) | st.integers(-(10**9), 10**9))
def test_what_the_influxdb_client_writes_is_read_back(new_point, measurement, tag, field, value):
    point = new_point(measurement).tag("site", tag).field(field, value).time(T * 10**6)
    expected = (f"{measurement}.{tag}.{field}", T, value)
    assert read(point.to_line_protocol(), "ns").readings == [expected]


def test_a_string_may_hold_a_newline():
    result = read('a f=1,Quality="Good,\nreally"\nb f\nc f=2')
    assert (result.values, result.rejected_rows) == ([1, 2], [3])


@pytest.mark.parametrize(
    ("first", "second", "meters"),
    [
        ("flow,meter=a", "pressure,meter=a", ["a.value", "a.pressure.value"]),
        ("flow,host=north", "flow,host=south", ["flow.value", "flow.south.value"]),
        ("flow,meter=a,line=1", "flow,meter=a,line=2", ["a.value", "a.flow.2.value"]),
    ],
)
def test_two_series_do_not_share_a_meter(first, second, meters):
    result = read(f"{first} value=41 {T}\n{second} value=3.2 {T}")
    assert result.readings == [(meters[0], T, 41), (meters[1], T, 3.2)]
    result = read(f"{first} value=41 {T}\n{second} value=42 {T + 60_000}")
    assert result.readings == [(meters[0], T, 41), (meters[0], T + 60_000, 42)]


@given(
    st.lists(st.dictionaries(st.sampled_from(["meter", "host", "a", "b"]), st.sampled_from("xy")))
)
def test_there_are_as_many_meters_as_series_at_one_instant(tag_sets):
    series = {",".join(["m", *sorted(f"{k}={v}" for k, v in tags.items())]) for tags in tag_sets}
    result = read("\n".join(f"{one} f={value} {T}" for value, one in enumerate(sorted(series))))
    assert len({meter for meter, _, _ in result.readings}) == len(series)


@pytest.mark.parametrize(
    "line", ["m,meter=a,quality=bad f=1", "m f=1,valid=f", 'm f=1,status="Bad",quality="ok"']
)
def test_a_tag_or_a_field_may_state_the_quality(line):
    assert [verdict for _, verdict in read(line).qualities] == [Verdict.BAD]
