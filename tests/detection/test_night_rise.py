"""The rule runs on hourly readings, a night at a time. It needs no model."""

import numpy as np
import pytest

from app.core.time import DAY, HOUR, SLOT
from app.detection.measured import MeasuredFlow
from app.detection.night_flow import Nights, minimum_night_flows
from app.detection.night_rise import LoadNights, detect_night_rise
from app.metering.throughput import flow_in_supply
from app.metering.zone import metered
from tests.detection.zones import NOON, TODAY, added, replayed, zone
from tests.leakage.zones import END, TIMEZONE, readings, zone_data

TIMES, FLOW = readings(600)
STEADY = np.resize(FLOW[-14 * 24 :][::-1], len(FLOW))[::-1]  # with no seasons
DAYS_AGO = (END - TIMES) / DAY
SLOW_LEAK = np.interp(DAYS_AGO, [0, 120], [20, 0])
SUMMER = np.interp(DAYS_AGO % 364, [0, 10, 60, 310, 364], [1, 1, 0, 0, 1])  # it rose in April


def nights_of(flow):
    found = metered(zone_data(TIMES, flow), TIMES[0], END)
    return Nights.of(TIMES[0], flow_in_supply(found), TIMEZONE)


def alerts_of(flow, *, days=120, until=END, alerts=None, neighbours=(), **fields):
    data, alerts = zone_data(TIMES, flow, **fields), [] if alerts is None else alerts
    nights, theirs = nights_of(flow), list(map(nights_of, neighbours))
    load = LoadNights(lambda: nights, lambda: theirs)
    measured = MeasuredFlow.of(data, TIMES[0], END)
    detect_night_rise(alerts, measured, load, until - days * DAY, until, 1)
    return alerts


def test_a_year_of_seasons_and_clock_changes_raises_nothing():
    assert alerts_of(FLOW, days=365) == []


def test_a_leak_that_takes_months_is_one_alert_with_its_size_and_volume():
    [alert] = alerts_of(STEADY + SLOW_LEAK)
    assert alert.stands
    assert alert.doubt is None
    assert END - 120 * DAY < alert.began < alert.raised < END - 45 * DAY
    assert alert.size == pytest.approx(20, rel=0.15)
    assert alert.volume == pytest.approx(SLOW_LEAK.sum(), rel=0.15)


def test_a_repair_ends_it_and_a_second_leak_is_raised_again():
    leaks = SLOW_LEAK * (DAYS_AGO > 30) + 25 * (DAYS_AGO < 15)
    first, second = alerts_of(STEADY + leaks)
    assert END - 30 * DAY < first.ended < END - 24 * DAY
    assert second.stands
    assert second.began == END - 14 * DAY


def test_an_accepted_level_stays_accepted():
    flow = FLOW + np.interp(DAYS_AGO, [60, 120], [20, 0])
    [alert] = alerts = alerts_of(flow, days=70, until=END - 50 * DAY)
    alert.accept(END - 50 * DAY)
    assert alerts_of(flow, days=50, alerts=alerts) == [alert]


def test_visitors_are_no_leak_even_in_their_first_summer():
    assert alerts_of(np.where(DAYS_AGO < 200, FLOW * (1 + 2 * SUMMER), np.nan)) == []


def test_a_flat_rise_is_a_season_only_if_it_came_and_went_last_year():
    flow = FLOW + 50 * SUMMER
    assert alerts_of(flow) == []
    assert [alert.stands for alert in alerts_of(np.where(DAYS_AGO < 200, flow, FLOW))] == [True]


def test_a_record_that_begins_within_last_years_season_still_shows_it():
    assert alerts_of(np.where(DAYS_AGO < 380, STEADY + 50 * SUMMER, np.nan), days=5) == []


def first_year(flow):
    return np.where(DAYS_AGO < 200, flow, np.nan)


def test_a_flat_rise_in_a_first_year_is_a_season_if_the_neighbours_share_it():
    summer = first_year(STEADY + 50 * SUMMER)
    assert alerts_of(summer, neighbours=[2 * summer, summer / 3]) == []
    for neighbours in [], [summer], [summer, STEADY, STEADY]:
        [alert] = alerts_of(summer, neighbours=neighbours)
        assert (alert.stands, alert.doubt) == (True, "first_year")


def test_a_first_summer_that_follows_the_weather_from_day_to_day_is_no_leak():
    weather = np.random.default_rng(0).uniform(0.3, 1.7, 601)[(DAYS_AGO - 0.5).astype(int)]
    assert alerts_of(first_year(STEADY + 50 * SUMMER * weather)) == []


def noisy(size, seed):
    """Another flow on each day, from noon to noon."""
    return np.random.default_rng(seed).normal(0, size, 601)[(DAYS_AGO + 0.5).astype(int)]


@pytest.mark.parametrize("seed", range(3))
def test_a_first_summer_is_no_leak_though_no_sign_alone_would_explain_it(seed):
    summer = SUMMER * (0.25 * STEADY + 20) + noisy(9, seed)
    assert alerts_of(first_year(STEADY + summer)) == []


def test_uneven_nights_hide_no_leak_where_last_year_had_no_season():
    [alert] = alerts_of(STEADY + noisy(9, 0) + 1.5 * SLOW_LEAK)
    assert alert.stands


def test_size_and_volume_agree_though_the_flow_was_higher_before_it_was_raised():
    [alert] = alerts_of(STEADY + np.interp(DAYS_AGO, [0, 80, 81], [15, 30, 0]), days=1)
    assert (alert.size, alert.present_size) == pytest.approx((30, 15), rel=0.15)
    assert alert.volume == pytest.approx(22.5 * 80 * 24, rel=0.1)


def test_a_leak_stands_through_the_summer_that_follows_and_says_so():
    visitors = np.interp(DAYS_AGO, [10, 30], [2, 1])
    [alert] = alerts_of(first_year(STEADY * visitors + SLOW_LEAK))
    assert (alert.stands, alert.doubt) == (True, "daytime_use")


def test_sprinklers_on_most_nights_are_no_leak():
    watering = (DAYS_AGO < 60) & (DAYS_AGO % 1 > 0.7) & (DAYS_AGO // 1 % 3 > 0)
    assert alerts_of(FLOW + 40 * watering) == []


def test_a_meter_that_was_dead_for_weeks_sets_no_level():
    assert alerts_of(np.where((DAYS_AGO > 50) & (DAYS_AGO < 90), 0, FLOW)) == []


def test_a_moved_boundary_is_no_leak():
    flow, moved = FLOW + 30 * (DAYS_AGO <= 50), END - 50 * DAY
    assert len(alerts_of(flow)) == 1
    assert alerts_of(flow, boundary_changes=(moved,)) == []


def test_a_leak_that_takes_days_is_raised_in_days_beside_the_other_checks():
    data = zone(days=18)
    leak = np.clip((data.meter_series[0].times - TODAY) / DAY * 2, 0, 12)
    alerts = replayed(added(data, TODAY, NOON + 12 * DAY, leak), 18)
    [alert] = [alert for alert in alerts if alert.kind == "night_flow"]
    assert alert is alerts[0]
    assert TODAY < alert.began < alert.raised < TODAY + 8 * DAY
    assert alert.size == pytest.approx(12, rel=0.2)
    assert alert.ended == TODAY + 16 * DAY + 4 * HOUR - SLOT  # six in Rome, the fourth low night


def test_the_lowest_hour_ignores_a_dropout_and_needs_most_of_the_night():
    flow = np.full(2 * DAY // SLOT, 50.0)
    flow[24:36], flow[50], flow[288:310] = 30, 0, np.nan
    assert minimum_night_flows(0, flow, [0, DAY]) == pytest.approx([30, np.nan], nan_ok=True)
