import numpy as np
import pytest

from app.leakage.league import league_days, league_table
from app.leakage.losses import ZoneFacts, savings, weeks_table
from tests.leakage.zones import CONFIG, END_DAY, of_nights

FIRST_DAY, _ = league_days(END_DAY, CONFIG)
GROWING = np.append(np.full(300, 20.0), 20 + 0.1 * np.arange(1, 101))
UNSTATED = ZoneFacts()


def league(**zones):
    described = {
        name: (of_nights(nights, FIRST_DAY), facts) for name, (nights, facts) in zones.items()
    }
    return league_table([described], CONFIG).set_index("zone")


def test_a_row_compares_prices_and_shares_out_the_night_flow():
    facts = ZoneFacts(
        night_use=4.7, hour_day_factor=20, connections=2000, mains_km=25, water_cost=2
    )
    row = league(z=(GROWING, facts)).loc["z"]
    assert row.drop(["trend", "daytime_use_change"]).to_dict() == pytest.approx(
        {
            "rank": 1,
            "night_flow": 29.7,
            "last_week": 29,
            "last_year": 20,
            "best": 20,
            "excess": 9.7,
            "excess_m3_per_day": 194,
            "excess_cost_per_day": 388,
            "leakage": 25,
            "loss_m3_per_day": 500,
            "loss_litres_per_connection_day": 250,
            "loss_m3_per_km_day": 20,
            "monthly_rise_m3_per_day": 60,
            "nights": 7,
            "coverage": 1,
        }
    )
    assert row.trend == pytest.approx(29.7 - 0.7 * np.arange(12, -1, -1))
    assert row.daytime_use_change == pytest.approx(0)


def test_no_loss_is_guessed_without_the_night_use():
    row = league(z=(GROWING, ZoneFacts(connections=2000, mains_km=25))).loc["z"]
    assert row.filter(regex="leakage|loss|cost").isna().sum() == 5
    assert row.excess_m3_per_day == pytest.approx(24 * 9.7)


def test_the_largest_excess_comes_first_and_an_unmeasured_week_has_no_rank():
    silent = np.append(3 * GROWING, [np.nan] * 4)
    nights = {"silent": silent, "large": np.full(99, 900.0), "slow": GROWING, "fast": 2 * GROWING}
    table = league(**{name: (flows, UNSTATED) for name, flows in nights.items()})
    assert list(table.index) == ["fast", "slow", "large", "silent"]
    assert list(table["rank"].fillna(0)) == [1, 2, 3, 0]
    assert (table.nights["silent"], table.coverage["silent"]) == (3, pytest.approx(3 / 7))


def test_ten_days_of_a_shut_valve_are_no_level_that_was_held():
    nights = GROWING.copy()
    nights[100:110] = 2
    assert league(z=(nights, UNSTATED)).best["z"] == 20


def test_nothing_is_compared_across_a_change_of_boundary():
    nights, facts = np.repeat([20.0, 50], [400, 38]), ZoneFacts((END_DAY - 38, END_DAY + 9))
    row = league(z=(nights, facts)).loc["z"]
    assert (row.best, row.excess, row.monthly_rise_m3_per_day) == (50, 0, 0)
    assert np.isnan(row.last_year)
    weeks = weeks_table(of_nights(nights, FIRST_DAY), facts, CONFIG)
    assert set(weeks.excess.dropna()) == {0}
    assert list(weeks.best[-7:]) == [20] + [50] * 6


def test_a_zones_weeks_agree_with_its_rows_in_the_table():
    nights = GROWING + np.random.default_rng(0).normal(0, 1, len(GROWING))
    week = weeks_table(of_nights(nights, FIRST_DAY), UNSTATED, CONFIG).iloc[-1]
    row, shared = league(z=(nights, UNSTATED)).loc["z"], ["night_flow", "best", "excess", "nights"]
    assert list(week[shared]) == list(row[shared])


def test_repairs_close_together_each_show_their_own_saving():
    figures = of_nights(np.repeat([30.0, 24, 20], [30, 5, 12]), FIRST_DAY)
    days = [END_DAY - 18, END_DAY - 13, END_DAY - 3]
    first, second, fresh = savings(figures, days, ZoneFacts(water_cost=0.5), CONFIG)
    assert (first, second) == ((30, 24, 6, 144, 72), (24, 20, 4, 96, 48))
    assert fresh.before == 20
    assert np.isnan(fresh.saved)
