"""The days on which forecasters go wrong, in a simulated zone."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from app.core.calendar import Calendar
from app.core.time import DAY, HOUR, SLOT, WEEK, date_of, local_time, midnight
from app.forecasting.days import tabulate
from app.forecasting.forecast import forecast
from app.forecasting.training import train
from app.metering import zone
from app.metering.simulation import simulated_flow
from app.metering.zone_data import Weather
from tests.forecasting.simulated import (
    MONDAY,
    ROME,
    coverage,
    error,
    hour_of,
    metered_zone,
    ordinary,
    slots,
)


def test_a_zone_of_two_days_forecasts_with_a_wide_band_that_holds(trained, history):
    start = MONDAY + 3 * DAY
    known = metered_zone(slots(2, start))
    young = forecast(train(known, start).model, known, start)
    grown = forecast(trained.model, history, MONDAY)
    assert error(young, part=slice(2 * 288)) < 5
    assert coverage(young) > 72  # with a weekend, of which it has seen none
    assert (young.p90 - young.p10).mean() > (grown.p90 - grown.p10).mean()


def works(calendar, bridges=1.0):
    """A zone that takes 60 m3/h more, round the clock, on working days."""

    def flow(times):
        days, day = np.unique(local_time(times, calendar.timezone) // DAY, return_inverse=True)
        before, on, after = (
            np.array([calendar.is_working_day(date_of(each + shift)) for each in days])
            for shift in (-1, 0, 1)
        )
        load = 60 * on * np.where(before | after, 1, bridges)
        return load[day] + simulated_flow(times, timezone=calendar.timezone, mean=20)

    return flow


def weekly_loads(calendar, flow, day, days=120):
    start = midnight(day, calendar.timezone)
    known = metered_zone(slots(days, start), flow, HOUR, calendar)
    return forecast(train(known, start).model, known, start)


def test_a_regional_holiday_and_a_zones_own_date_are_days_off_from_midnight_to_midnight():
    calendar = Calendar("America/Los_Angeles", "US", "CA", ((date(2026, 4, 2), "Shutdown"),))
    flow, start = works(calendar), midnight(date(2026, 3, 30), calendar.timezone)
    known = metered_zone(slots(120, start), flow, calendar=calendar)
    week = forecast(train(known, start).model, known, start)
    assert [name is not None for name in week.holidays] == [0, 1, 0, 1, 0, 0, 0]
    assert week.flow[[1, 3]].max() < 50
    assert week.flow[[0, 2, 4]].min() > 55


def test_a_make_up_working_day_is_forecast_as_one():
    china = Calendar("Asia/Shanghai", "CN")
    week = weekly_loads(china, works(china), date(2022, 4, 18))
    assert_allclose(week.flow.mean(axis=1), [80, 80, 80, 80, 80, 20, 80], atol=5)


def test_bridge_days_are_learned():
    thursdays = [date(2026, 3, 5) - timedelta(weeks=weeks) for weeks in range(0, 40, 5)]
    calendar = replace(ROME, days_off=tuple((day, "Feast") for day in thursdays))
    week = weekly_loads(calendar, works(calendar, bridges=0.5), date(2026, 3, 2), days=280)
    assert_allclose(week.flow.mean(axis=1), [80, 80, 80, 20, 50, 20, 20], atol=8)


@pytest.mark.parametrize("factor", [1.2, 0.8])
@pytest.mark.parametrize("day", [0, 4])
def test_a_lasting_step_is_followed_within_three_days(trained, factor, day):
    def stepped(times):
        return ordinary(times) * np.where(times < MONDAY + day * DAY, 1, factor)

    start = MONDAY + (day + 3) * DAY
    calm, moved = (
        forecast(trained.model, metered_zone(slots(28, start), flow), start)
        for flow in (ordinary, stepped)
    )
    assert_allclose(moved.volume / calm.volume, factor, atol=0.04)


@pytest.mark.parametrize("hour", [1, 10, 17])
@pytest.mark.parametrize("size", [30, 100])
def test_a_burst_of_four_hours_does_not_come_back(trained, hour, size):
    def burst(times):
        return ordinary(times) + size * ((times - MONDAY - hour * HOUR) // (4 * HOUR) == 0)

    start = MONDAY + DAY
    calm, after = (
        forecast(trained.model, metered_zone(slots(28, start), flow), start)
        for flow in (ordinary, burst)
    )
    echo = (after.flow - calm.flow)[:, 12 * hour : 12 * (hour + 4)].mean(axis=1)
    assert abs(echo).max() < 5  # a twentieth of the mean flow, on any of the seven days


def test_a_weekly_draw_is_expected_again():
    def flushing(times):
        return ordinary(times) + 60 * ((times - MONDAY) % WEEK // HOUR == 50)

    known = metered_zone(slots(70), flushing, HOUR)
    week = forecast(train(known, MONDAY).model, known, MONDAY)
    extra = (week.series[1] - ordinary(week.times)).reshape(7, 24, 12).mean(axis=2)
    assert_allclose(extra[:, 2], [0, 0, 60, 0, 0, 0, 0], atol=6)


def test_an_excluded_period_teaches_nothing():
    period = (MONDAY - 6 * DAY, MONDAY - DAY)

    def week(factor):
        def flow(times):
            return ordinary(times) * np.where((period[0] <= times) & (times < period[1]), factor, 1)

        known = metered_zone(slots(42), flow, HOUR, excluded=(period,))
        return forecast(train(known, MONDAY).model, known, MONDAY)

    leaking = week(1.6)
    assert_array_equal(leaking.series, week(1).series)
    assert error(leaking) < 4


def test_a_burst_that_is_excluded_for_months_leaves_the_usual_forecast(trained):
    def burst(times):
        return ordinary(times) + 40 * (times >= MONDAY)

    start = MONDAY + 60 * DAY
    known = metered_zone(slots(70, start), burst, excluded=((MONDAY, start + DAY),))
    week = forecast(trained.model, known, start)
    assert error(week) < 8
    assert coverage(week) > 70


def test_weather_helps_and_its_absence_ahead_costs_no_more_than_never_having_it():
    first, starts = MONDAY - 140 * DAY, MONDAY + WEEK * np.arange(3)
    heat = 20 + np.convolve(np.random.default_rng(0).normal(0, 3, 200), [1, 0.7, 0.4])

    def watering(times):
        evening = np.exp(-((hour_of(times) - 19) ** 2) / 18)
        return ordinary(times) + 3 * evening * heat[(times - first) // DAY]

    def known(start, until):
        hours = np.arange(first, until, HOUR)
        weather = Weather(hours, heat[(hours - first) // DAY], 0.0 * hours)
        return metered_zone(slots(140, start), watering, HOUR, weather=weather)

    def evaluated(model, ahead):
        weeks = [forecast(model, known(start, start + ahead), int(start)) for start in starts]
        return weeks[0].weather, np.mean([error(week, watering) for week in weeks])

    model = train(known(MONDAY, MONDAY), MONDAY).model
    blind = evaluated(train(known(MONDAY, first), MONDAY).model, -200 * DAY)
    full, partial, none = (evaluated(model, days * DAY) for days in (8, 3, 0))
    assert (full[0], partial[0], none[0]) == ("full", "partial", "none")
    assert full[1] < 0.85 * blind[1]
    assert full[1] < partial[1] < none[1] < 1.03 * blind[1]


def test_a_days_rain_is_its_sum_even_where_temperatures_come_more_often():
    hours = slots(2)[::12]
    rain = np.where(hours == hours[12], 6.0, np.nan)
    known = metered_zone(slots(2), weather=Weather(hours, np.full(48, 10.0), rain))
    days = tabulate(known, zone.demand(known, int(hours[0]), MONDAY), SLOT)
    assert days.rain[:2] == pytest.approx([6, np.nan], nan_ok=True)


def test_hourly_temperatures_fill_a_day_even_after_more_frequent_ones():
    times = np.r_[slots(2), MONDAY + HOUR * np.arange(28)]
    known = metered_zone(slots(2), weather=Weather(times, np.full(len(times), 10.0), 0.0 * times))
    days = tabulate(known, zone.demand(known, int(times[0]), MONDAY), SLOT)
    assert days.max_temperature[:4] == pytest.approx([10, 10, 10, np.nan], nan_ok=True)


@pytest.mark.parametrize("hours", [0, 1, 30])
def test_a_silent_week_is_bridged_and_then_readings_count_again(trained, hours):
    def silent(times):
        return np.where((times - MONDAY) // WEEK == 0, np.nan, ordinary(times))

    start = MONDAY + WEEK + hours * HOUR
    known = metered_zone(slots(70, start), silent)
    for model in (trained.model, train(known, start).model) if hours == 1 else (trained.model,):
        week = forecast(model, known, start)
        assert error(week) < 4.5
        assert coverage(week) > 55


def test_a_burst_that_hides_in_a_meters_noise_does_not_come_back_tomorrow():
    def week(size):
        def flow(times):
            burst = (times - MONDAY + 14 * HOUR) // (4 * HOUR) == 0
            return (
                ordinary(times) + np.random.default_rng(0).normal(0, 12, len(times)) + size * burst
            )

        known = metered_zone(slots(56), flow)
        return forecast(train(known, MONDAY - DAY).model, known, MONDAY)

    assert abs((week(50).flow - week(0).flow)[0, 120:168].mean()) < 3


def test_irrigation_on_every_second_night_is_expected_on_the_right_one():
    def gardens(times):
        return ordinary(times) + 30 * (hour_of(times) < 5) * ((times - MONDAY) // DAY % 2)

    known = metered_zone(slots(72, MONDAY + 2 * DAY), gardens, HOUR)
    model = train(known, MONDAY).model
    for start in (MONDAY, MONDAY + DAY):  # the wrong night would cost over 30
        assert error(forecast(model, known, start), gardens, slice(48)) < 8
