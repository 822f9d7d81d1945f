"""Other people's exports, unedited, against a plain reading of each by pandas."""

import pandas as pd
import pytest

from app.core.time import SLOT
from app.formats.batch import ReadOptions, Verdict
from app.formats.tables.study_table import read_table
from app.formats.weather import read_weather
from tests.formats.reading import NOW, at, read, stream


def instants(times, **options):
    return pd.DatetimeIndex(pd.to_datetime(times, utc=True, **options)).as_unit("ms").asi8.tolist()


def check(path, expected, **options):
    result = read(path.read_bytes(), **options)
    assert not result.rejected
    assert sorted(result.readings) == sorted(expected)
    assert {verdict for _, verdict in result.qualities} == {Verdict.GOOD}


def wide(table):
    times = instants(table.index)
    rows = (zip(times, table[meter].tolist(), strict=True) for meter in table)
    return [(m, t, v) for m, row in zip(table, rows, strict=True) for t, v in row if v == v]


@pytest.mark.parametrize(
    ("name", "start", "count"),
    [
        *(
            (f"vitens/{town}.csv", "2014-09-30 22:00", 166_464)
            for town in ("burgum", "franeker", "grou")
        ),
        ("exports/pi-dutch-months.csv", "2016-08-30 22:00", 300),
    ],
)
def test_dutch_exports_are_five_minutes_apart(measured, name, start, count):
    values = pd.read_csv(measured / name, sep="\t", decimal=",", header=None)[1].tolist()
    expected = [("m", at(start) + row * SLOT, values[row]) for row in range(count)]
    check(measured / name, expected, timezone="Europe/Amsterdam", meter="m")


@pytest.mark.parametrize(
    "name", ["shenzhen/volumes.csv", "bwdf/inflow.csv", "ltown/flows.csv", "ltown/levels.csv"]
)
def test_wide_tables(measured, name):
    dialect = {"sep": ";", "decimal": ","} if "ltown" in name else {}
    check(measured / name, wide(pd.read_csv(measured / name, index_col=0, **dialect)))


def test_title_rows_and_markers(measured):
    path = measured / "exports/scada-title-rows-latin1.csv"
    table = pd.read_csv(
        path,
        sep="\t",
        decimal=",",
        skiprows=6,
        header=None,
        index_col=0,
        encoding="latin-1",
    )
    table = table[[2, 4]].set_axis(["1328_9001_05", "1328_9001_04"], axis=1)
    check(path, wide(table), encoding="latin-1")


def test_wincc_decides_its_date_order_by_its_serial_times(measured):
    path = measured / "exports/wincc-long.csv"
    table = pd.read_csv(path, sep=";")
    times = instants(table.TimeString, dayfirst=True)
    check(path, zip(table.VarName, times, table.VarValue, strict=True))


def test_weather(measured):
    path = measured / "bwdf/weather.csv"
    table, rejected = read_weather(stream(path.read_bytes()), ReadOptions(NOW))
    expected = pd.read_csv(path)
    pd.testing.assert_frame_equal(table, expected.assign(time=instants(expected.time)))
    assert not rejected


@pytest.mark.parametrize(
    "name",
    [
        "yearly/water-use.csv",
        "yearly/chongqing-waste.csv",
        "yearly/danube-quality.csv",
        "bwdf/entries.csv",
    ],
)
def test_tables(measured, name):
    table = read_table(stream((measured / name).read_bytes()))
    pd.testing.assert_frame_equal(table, pd.read_csv(measured / name), check_dtype=False)
