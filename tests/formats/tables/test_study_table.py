import pytest

from app.core.errors import BadInput
from app.formats.tables.study_table import read_table
from tests.formats.reading import stream, workbook

TABLE = {"市": ["A", "B"], "year": [2020, 2021], "use": [1234.5, 2.125]}


@pytest.mark.parametrize(
    "body",
    [
        "市,year,use\nA,2020,1234.5\nB,2021,2.125\n",
        ",市,year,use\n0,A,2020,1234.5\n1,B,2021,2.125\n",
        "Table 3\nYear;2022\n\n市;year;use\n;;m³\nA;2020;1.234,5\n"
        "B;2021;2,125\nTotal;;9\nSource: x\n",
        workbook([["Notes"]], [["Title"], [], list(TABLE), *zip(*TABLE.values(), strict=True)]),
    ],
    ids=["plain", "row numbers", "report", "xlsx"],
)
def test_the_same_table_saved_another_way(body):
    table = read_table(stream(body))
    assert table.to_dict("list") == TABLE
    assert table.year.dtype == table.use.dtype == float


def test_a_gap_is_nan_and_stray_text_makes_a_text_column():
    table = read_table(stream("month;a;b\n2020-01;1,5;1.000,50\n2020-02;;ca. 3\n2020-03;-;2\n"))
    assert table.month.tolist() == ["2020-01", "2020-02", "2020-03"]
    assert table.a.isna().tolist() == [False, True, True]
    assert table.b.tolist() == ["1000.5", "ca. 3", "2"]


@pytest.mark.parametrize("rows", ["2020-01;20.5%\n2020-02;3%", "2020-01;20,5 %\n2020-02;3 %"])
def test_a_column_of_percentages_holds_numbers(rows):
    assert read_table(stream(f"month;share\n{rows}\n")).share.tolist() == [20.5, 3]


def test_percentages_beside_bare_numbers_stay_text():
    assert read_table(stream("year,share\n2020,20%\n2021,0.2\n")).share.tolist() == ["20%", "0.2"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("", "empty"),
        ("a,b\n", "no numbers"),
        ("2020,1\n2021,2\n", "no header"),
        ("a,a\n1,2\n", "Two columns"),
        ("a,b\n1,2\n1,2\n1,2,5\n", "Line 4"),
        ("a;b\n2020;1.234\n", "1.234 or 1234"),
    ],
)
def test_refusals_name_the_cause(body, cause):
    with pytest.raises(BadInput, match=cause):
        read_table(stream(body))
