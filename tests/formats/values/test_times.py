import pytest

from app.core.errors import BadInput
from tests.formats.reading import at, read


def times(*cells, **options):
    result = read("time;a\n" + "".join(f"{cell};1\n" for cell in cells), **options)
    assert not result.rejected
    return result.times


@pytest.mark.parametrize(
    "cell",
    [
        "2024-03-13T14:05:00",
        "2024/3/13 14:05",
        "2024年3月13日 14:05",
        "20240313140500",
        "202403131405",
        "20240313T130500Z",
        "13.03.2024, 14.05",
        "13-3-2024 14:05:00,000",
        "3/13/2024 2:05 PM",
        "13-mrt-24 14:05:00",
        "13. März 2024 14:05",
        "13 de marzo de 2024 14:05",
        "13 марта 2024 14:05",
        "13MAR2024:14:05:00",
        "March 13th, 2024 2:05 p.m.",
        "Wed, 13 Mar 2024 13:05:00 GMT",
        "2024-03-13 14:05 CET",
        "2024-03-13T18:35:00+0530",
        "2024-03-13 08:05:00.0000000 -05:00",
        "2024-03-13T14:05+01:00[Europe/Rome]",
        "２０２４-03-13\u00a014:05",
        "1710335100",
        "1710335100000",
        "1710335100000000000",
        "45364,58680556",
    ],
)
def test_one_instant_in_many_spellings(cell):
    assert times(cell, timezone="Europe/Rome") == [at("2024-03-13 13:05")]


def test_the_ends_of_the_day_and_milliseconds():
    assert (
        times("2024-03-12 24:00", "2024-03-13", "2024-03-13 12:00 AM")
        == [at("2024-03-13 00:00")] * 3
    )
    assert times("2024-03-13 12:00:00.25 PM") == [at("2024-03-13 12:00") + 250]


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["01/02/2024", "13/02/2024"], "2024-02-01"),
        (["01/02/2024", "01/13/2024"], "2024-01-02"),
        (["31-aug-16"], "2016-08-31"),
        (["16-aug-31", "16-sep-01"], "2016-08-31"),
        (["02/02/2024"], "2024-02-02"),
        (["12/02/24", "13/02/24", "14/02/24"], "2024-02-12"),
        (["24/02/12", "24/02/13", "24/02/14"], "2024-02-12"),
        (["01/02/2024 0:00"] * 30_000 + ["01/13/2024"], "2024-01-02"),
    ],
)
def test_the_whole_file_decides_the_order(cells, first):
    assert times(*cells)[0] == at(f"{first} 00:00")


@pytest.mark.parametrize(
    "cells",
    [
        ["01/02/2024", "02/02/2024"],
        ["13/02/24"],
        ["01/01/23", "01/06/23", "01/01/24"],
        ["13/02/2024", "02/14/2024"],
    ],
)
def test_an_undecidable_order_is_refused_naming_the_option(cells):
    with pytest.raises(BadInput, match="--date-order"):
        times(*cells)


def test_the_named_order_decides_unless_the_file_contradicts_it():
    for order, day in {"dmy": "2003-02-01", "mdy": "2003-01-02", "ymd": "2001-02-03"}.items():
        assert times("01/02/03", date_order=order) == [at(f"{day} 00:00")]
    with pytest.raises(BadInput, match="no date in the order mdy"):
        times("01/02/2024", "13/02/2024", date_order="mdy")
    with pytest.raises(BadInput, match="no date in the order ymd"):
        times("01/02/2024", date_order="ymd")


def test_a_day_that_does_not_exist_decides_nothing():
    result = read("time,a\n13/01/24,1\n31/02/24,2\n14/01/24,3\n")
    assert (result.times[0], result.rejected_rows) == (at("2024-01-13 00:00"), [3])


def test_dates_that_a_spreadsheet_half_converted_are_refused():
    with pytest.raises(BadInput, match="swapped"):
        times("2024-11-03", "2024-12-03", "13/03/2024", "14/03/2024")
