import json

import pytest

from app.core.errors import BadInput
from app.formats.batch import ReadOptions
from app.formats.weather import read_weather
from tests.formats.reading import NOW, at, stream, workbook

HEADER = ["time", "temperature", "rain"]
ROWS = [["2026-12-09 13:00", 4.5, None], ["2026-12-09 12:00", -999, 0.2], ["never", 1, 1]]
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def read(body):
    return read_weather(stream(body), ReadOptions(NOW, timezone="Europe/Rome"))


@pytest.mark.parametrize(
    "body",
    [
        "Station;Zeit;Temperatur (°C);Niederschlag\nx;2026-12-09 13:00;4,5;\n"
        "x;2026-12-09 12:00;-999;0,2\nx;never;1;1",
        workbook([HEADER, *ROWS]),
        json.dumps(OBJECTS),
        json.dumps({"weather": OBJECTS}),
    ],
    ids=["csv", "xlsx", "list", "object"],
)
def test_forecast_rows_in_each_format(body):
    table, rejected = read(body)
    assert list(table) == [*HEADER, "humidity", "wind"]
    assert table.time.tolist() == [at("2026-12-09 11:00"), at("2026-12-09 12:00")]
    assert table.fillna(-1).to_numpy()[:, 1:].tolist() == [[-1, 0.2, -1, -1], [4.5, -1, -1, -1]]
    assert [reason for _, reason in rejected] == [
        "the temperature is not between -90 and 60",
        "'never' is not a time",
    ]


@pytest.mark.parametrize("titles", ["Temperature °C,rain", "temp_c,rain_mm", "temp,Precip. [mm]"])
def test_a_title_may_give_its_unit(titles):
    table, _ = read(f"time,{titles}\n2026-01-01,4.5,0.2")
    assert (table.temperature[0], table.rain[0]) == (4.5, 0.2)


@pytest.mark.parametrize("body", ["[]", "time,rain\n", '[{"time": "2026-01-01T00:00Z"}]'])
def test_no_weather_is_an_empty_table(body):
    table, rejected = read(body)
    assert (table.shape, rejected) == ((0, 5), [])


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("time,flow\n2026-01-01,1", "at least one of"),
        ('[{"time": "2026-01-01", "flow": 1}]', "at least one of"),
        ("time,temperature (°F)\n2026-01-01,50", "°C"),
        ("time,Temperature (F)\n2026-01-01,50", "°C"),
        ("time,temperature\n,°F\n2026-01-01,50", "°C"),
        ("time,temperature,Rain [in]\n2026-01-01,10,0.2", "mm"),
        ('[{"time": "2026-01-01", "temp_f": 50, "rain": 0}]', "°C"),
    ],
)
def test_what_is_no_weather_is_refused(body, cause):
    with pytest.raises(BadInput, match=cause):
        read(body)


@pytest.mark.parametrize(
    "body",
    [
        "time,temperature,quality,tz,snow\n2026-01-01 00:00,4.5,Good,UTC,1\n2026-01-02,9,Bad,UTC,1",
        '{"timezone": "UTC", "weather": [{"time": "2026-01-01", "temp": 4.5, "snow": 1},'
        '{"time": "2026-01-02", "temp": 9, "valid": false}]}',
    ],
)
def test_weather_follows_the_rules_of_readings(body):
    table, _ = read(body)
    assert (table.time.tolist(), table.temperature.tolist()) == ([at("2026-01-01 00:00")], [4.5])
    assert table.attrs["account"].ignored == ["snow"]


def test_the_weather_of_two_stations_is_not_mixed():
    rows = (f"{s},2026-01-0{day},{t}\n" for day in (1, 2) for s, t in ("a1", "b2"))
    with pytest.raises(BadInput, match="'station' tells them apart"):
        read("station,time,temperature\n" + "".join(rows))
