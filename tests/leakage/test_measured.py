"""On other people's data: BWDF's zones are measured, and L-Town is simulated with known leaks."""

from datetime import date
from itertools import product

import numpy as np
import pandas as pd
import pytest

from app.core.calendar import Calendar
from app.core.time import day_number
from app.leakage.league import league_days, league_table
from app.leakage.losses import ZoneFacts, weeks_table
from tests.leakage.zones import CONFIG, figures_of, zone_data


def data_of(flow, calendar):
    return zone_data(flow.index.as_unit("ms").asi8, flow.to_numpy(float), calendar)


@pytest.fixture(scope="module")
def bwdf(measured):
    table = pd.read_csv(measured / "bwdf/inflow.csv", index_col="time")
    return 3.6 * table.set_axis(pd.to_datetime(table.index, utc=True))


def test_l_towns_weekly_excess_follows_its_leaks(measured):
    flows = pd.read_csv(measured / "ltown/flows.csv", sep=";", decimal=",", index_col=0)
    flow = (flows.p227 + flows.p235 - flows.PUMP_1).set_axis(pd.to_datetime(flows.index))
    leaks = pd.read_csv(measured / "ltown/leaks.csv", index_col=0, parse_dates=True)
    lost = leaks.drop(columns=["p257", "p277", "p280"]).sum(axis=1)
    first = day_number(date(2019, 1, 7))
    figures = figures_of(data_of(flow, Calendar("UTC")), first, first + 51 * 7)
    excess = weeks_table(figures, ZoneFacts(), CONFIG).excess
    errors = excess - lost["2019-01-07":"2019-12-29"].to_numpy().reshape(-1, 7).mean(1)
    assert np.abs(errors - errors.mean()).mean(skipna=False) < 4


def test_the_zone_that_gained_most_at_night_in_2022_shows_it(bwdf):
    days = league_days(day_number(date(2022, 11, 28)), CONFIG)
    calendar = Calendar("Europe/Rome", "IT")
    zones = {z: (figures_of(data_of(bwdf[z], calendar), *days), ZoneFacts()) for z in "BCGJ"}
    worst = league_table([zones], CONFIG).iloc[0]
    assert worst.zone == "G"
    assert 24 * (worst.night_flow - worst.last_year) == pytest.approx(460, rel=0.15)


def test_nine_months_in_ten_with_five_days_removed_are_within_one_per_cent(bwdf):
    calendar, errors = Calendar("Europe/Rome", "IT"), []
    for zone, month in product(bwdf, pd.period_range("2022-01", "2022-12", freq="M")):
        flow = bwdf[zone][str(month - 1) : str(month + 1)]
        days = [day_number(one.start_time.date()) for one in (month, month + 1)]
        whole, cut = (
            figures_of(data_of(part, calendar), *days)
            for part in (flow, flow.drop(flow[f"{month}-13" : f"{month}-17"].index))
        )
        totals = [(one.measured_m3 + one.estimated_m3).sum() for one in (whole, cut)]
        errors.append(abs(totals[1] / totals[0] - 1))
    assert np.quantile(errors, 0.9) < 0.01
