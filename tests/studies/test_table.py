import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.core.errors import BadInput, TooLarge
from app.studies.columns import periods
from tests.studies.simulated import table, town


def with_cell(name, value, row=5):
    frame = town().astype({name: object})
    frame.loc[row, name] = value
    return frame


@given(
    st.integers(1970, 2050),
    st.sampled_from(
        [
            "%Y-%m",
            "%Y/%m",
            "%m.%Y",
            "%Y%m",
            "%Y年%m月",
            "%YM%m",
            "%b %Y",
            "%b-%y",
            "%B %Y",
            "%d/%m/%Y",
            "%m/%d/%Y",
            "%Y-%m-%d %H:%M:%S",
        ]
    ),
    st.sampled_from(["start", "end"]),
)
def test_months_are_read_however_they_are_written(year, form, day):
    months = pd.period_range(f"{year}-03", periods=14, freq="M")
    assert periods(pd.Series(months.to_timestamp(how=day).strftime(form))).equals(months)


@pytest.mark.parametrize("form", ["{}", "{}年", "{}-12-31", "01/07/{}"])
def test_so_are_years(form):
    cells = pd.Series([form.format(year) for year in range(2001, 2009)])
    assert periods(cells).equals(pd.period_range("2001", "2008", freq="Y"))


def test_where_picks_rows_in_any_order():
    frame = pd.concat([town(seed=1).assign(zone=1.0), town(seed=2).assign(zone=2.0)[::-1]])
    picked = table(frame, where=["zone=2"], test_from="2020")
    assert picked.rows.targets["use"].tolist() == town(seed=2)["use"].tolist()
    assert list(picked.rows.factors) == ["population", "rain"]
    assert (picked.time, picked.split, picked.notes) == ("year", 20, [])


def test_where_finds_a_code_that_was_read_as_a_number():
    frame = pd.concat([town(seed=1).assign(Zone="7"), town(seed=2).assign(Zone="west")])
    assert table(frame, where=["zone=007"]).rows.targets.equals(table(town(seed=1)).rows.targets)


def test_order_and_spelling_change_nothing():
    plain = town().round(2).rename(columns={"use": "water_use"})
    typed = plain.iloc[:, ::-1].rename(columns={"water_use": "Water Use"})
    ours, expected = (table(frame, target=["water_use"]).rows for frame in (typed, plain))
    assert ours.targets.equals(expected.targets)
    assert ours.factors.equals(expected.factors)


def test_columns_that_cannot_be_factors_are_named():
    prepared = table(town().assign(dams=[3.0] * 22 + [4.0] * 2, remark="dry"))
    assert list(prepared.rows.factors) == ["population", "rain"]
    assert "'dams' is constant" in prepared.notes[0]
    assert "'remark' holds no numbers" in prepared.notes[1]


def test_rows_without_a_target_give_the_drivers_future():
    frame = town(12).assign(population=np.arange(12.0))
    frame.loc[9:, ["use", "rain"]] = frame.loc[9:10, "population"] = np.nan
    future = table(frame).futures["base"]
    assert future["population"].tolist() == [9, 10, 11]
    assert future["rain"].isna().all()


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (town(6), {}, "Too few rows: column 'use' has 6"),
        (town(12), {"lags": 6}, "needs 12 to train on"),
        (town().assign(use=np.nan), {}, "'use' has a gap in 2000 and 23 more"),
        (town().assign(use=1.0), {}, "'use' is constant"),
        (with_cell("use", None), {}, "'use' has a gap in 2005"),
        (with_cell("rain", None, 23), {}, "'rain' has a gap in 2023"),
        (with_cell("rain", "about 300"), {}, "'rain' holds 'about 300' in 2005"),
        (with_cell("rain", "inf"), {}, "'rain' holds 'inf'"),
        (with_cell("year", "later"), {}, "'year' holds 'later'"),
        (with_cell("year", 2004.0), {}, "'year' holds 2004 more than once"),
        (town().drop(index=5), {}, "'year' has a gap: there is no row for 2005"),
        (town().assign(year=2012.1), {"time": "year"}, "'year' holds '2012.1'"),
        (town().drop(columns="year"), {}, "--time"),
        (town(), {"factors": ["people"]}, "no column 'people'. The columns are: year, use"),
        (town(), {"factors": ["use"]}, "'use' is a target"),
        (town(), {"factors": ["USE"]}, "'use' and 'USE' are one column"),
        (town(), {"where": ["year"]}, "COLUMN=VALUE"),
        (town(), {"where": ["year=1"]}, "No row has '1' in column 'year'"),
        (town(), {"test_from": "2024"}, "Choose 2006 to 2023"),
        (town(), {"test_from": "soon"}, "'soon' is not a period"),
    ],
)
def test_a_fault_is_named(frame, options, message):
    with pytest.raises(BadInput, match=message):
        table(frame, **options)


def test_limits():
    with pytest.raises(TooLarge, match="1,200"):
        table(pd.concat([town()] * 51))
    with pytest.raises(TooLarge, match="40 factors"):
        table(town().assign(**{f"x{n}": 1.0 for n in range(39)}))
