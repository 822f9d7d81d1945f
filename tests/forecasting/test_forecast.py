"""On a simulated zone."""

from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from app.core.errors import NotReady
from app.core.time import DAY, HOUR, MINUTE, SLOT, WEEK, midnight
from app.forecasting.forecast import CONTEXT, expect, forecast
from app.forecasting.smoothing import refine
from app.forecasting.training import train
from app.metering import zone
from app.metering.zone_data import MeterSeries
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


def week_of(known, start=MONDAY):
    return forecast(train(known, start).model, known, start)


def assert_adds_up(week):
    assert week.flow.shape == (7, 288)
    assert_allclose(week.correction, week.weights @ week.errors, atol=1e-9)
    assert_allclose(week.flow, np.maximum(week.base + week.correction, 0), atol=1e-9)
    assert ((week.p10 >= 0) & (week.p10 <= week.flow) & (week.flow <= week.p90)).all()


def test_an_ordinary_week_is_near_the_noise_and_inside_its_band(trained, history):
    week = forecast(trained.model, history, MONDAY)
    assert_adds_up(week)
    assert error(week) < 3.2
    assert 65 < coverage(week) < 92
    assert_allclose(week.series[1], week.flow.ravel())
    assert_allclose(week.volume, 24 * week.flow.mean(axis=1))


@pytest.mark.parametrize(("method", "gain"), [("default", 0.97), ("classic", 0.8)])
def test_the_correction_follows_changes_of_habit(method, gain):
    spells = np.repeat(np.random.default_rng(0).uniform(0, 30, 20), 9)

    def gardens(times):
        evening = np.exp(-((hour_of(times) - 20) ** 2) / 8)
        return ordinary(times) + evening * spells[(times - MONDAY) // DAY + 120]

    known, errors = metered_zone(slots(180, MONDAY + 60 * DAY), gardens, HOUR), []
    model = train(known, MONDAY, method=method).model
    for start in range(MONDAY, MONDAY + 54 * DAY, 2 * DAY):
        week = forecast(model, known, start)
        assert_adds_up(week)
        without = replace(week, series=np.tile(week.uncorrected, (3, 1)))
        errors.append([error(each, gardens, slice(288)) for each in (week, without)])
    corrected, uncorrected = np.mean(errors, axis=0)
    assert corrected < gain * uncorrected


def test_error_curves_are_listed_by_weekday_monday_first(trained):
    def busy_thursday(times):
        return ordinary(times) * (1 + 0.06 * ((times - MONDAY) // DAY == 3))

    start = MONDAY + 5 * DAY + 9 * HOUR
    week = forecast(trained.model, metered_zone(slots(28, start), busy_thursday), start)
    assert week.errors.mean(axis=1).argmax() == 3


def test_a_new_reading_moves_the_next_hour_but_hardly_the_week(trained):
    start = MONDAY + 12 * HOUR
    calm, risen = (
        forecast(trained.model, metered_zone(slots(28, start), flow), start).series[1]
        for flow in (ordinary, lambda times: ordinary(times) + 6 * (times >= start - 30 * MINUTE))
    )
    assert 2 < (risen - calm)[:6].mean() < 7
    assert abs(risen - calm)[288:].max() < 0.5


def test_readings_from_the_start_on_change_nothing(trained, history):
    wild = metered_zone(
        slots(77, MONDAY + WEEK), lambda t: ordinary(t) * np.where(t < MONDAY, 1, 3)
    )
    assert_array_equal(*(forecast(trained.model, each, MONDAY).series for each in (wild, history)))


def test_many_origins_at_once_give_what_each_would_alone(trained):
    known = metered_zone(slots(32, MONDAY + 4 * DAY))
    origins = MONDAY + HOUR * np.array([0, 31, 77])
    times = origins[:, None] + np.arange(0, DAY, SLOT)
    demand = zone.demand(known, MONDAY - CONTEXT, MONDAY + 4 * DAY)
    together = expect(trained.model, known, demand, origins.repeat(288), times.ravel()).flow
    alone = [forecast(trained.model, known, int(origin)).series[1, :288] for origin in origins]
    assert_allclose(together, np.ravel(alone), rtol=1e-3)


@pytest.mark.parametrize(("sunday", "count"), [(date(2026, 3, 29), 276), (date(2026, 10, 25), 300)])
def test_the_pattern_keeps_to_local_time_when_it_changes(trained, sunday, count):
    change = midnight(sunday, ROME.timezone)
    for start in (change - 5 * MINUTE, change + 2 * DAY):
        week = forecast(trained.model, metered_zone(slots(28, start)), start)
        assert_adds_up(week)
        assert_array_equal(week.times, start + SLOT * np.arange(2016))
        assert error(week) < 5  # an hour's slip would cost over 15
    week = forecast(trained.model, metered_zone(slots(28, change)), change)
    assert week.volume[0] == pytest.approx(week.series[1, :count].sum() / 12)


@pytest.mark.parametrize("step", [15 * MINUTE, HOUR])
def test_a_slow_meter_gets_a_smooth_curve_that_keeps_each_mean(step):
    known = metered_zone(slots(42), step=step)
    model = train(known, MONDAY).model
    week = forecast(model, known, MONDAY)
    assert_adds_up(week)
    times = week.times[:: step // SLOT]
    demand = zone.demand(known, MONDAY - CONTEXT, MONDAY)
    means = expect(model, known, demand, np.full(len(times), MONDAY), times).flow
    assert model.step == step
    assert_allclose(week.series[1].reshape(len(times), -1).mean(axis=1), means, rtol=1e-4)
    assert abs(np.diff(week.series[1])).max() < abs(np.diff(means)).max() * 1.5 * SLOT / step
    assert error(week) < 3.6


@pytest.mark.parametrize("drawn", [100, -100])
def test_a_slow_meters_step_is_drawn_without_a_false_peak_beside_it(drawn):
    def flow(times):
        return 30 + ordinary(times) / 100 + drawn * (hour_of(times) // 4 == 3)

    known = metered_zone(slots(42), flow, HOUR)
    week = forecast(train(known, MONDAY).model, known, MONDAY)
    assert_allclose(week.peak_flow, flow(week.times).max(), rtol=0.05)
    assert week.series[1].min() == pytest.approx(flow(week.times).min(), rel=0.05)


@pytest.mark.parametrize("seed", range(20))
def test_refined_flows_keep_their_means_and_their_sign(seed):
    rng = np.random.default_rng(seed)
    means = rng.exponential(10, (3, 48)) * rng.integers(2, size=(3, 48))
    parts = rng.choice([2, 3, 6, 12])
    refined = refine(means, parts)
    assert_allclose(refined.reshape(3, 48, parts).mean(-1), means, atol=1e-9)
    assert refined.min() == 0


@pytest.mark.parametrize("days", [1, 10])
def test_hourly_history_may_be_followed_by_five_minute_readings(days):
    old = metered_zone(slots(42, MONDAY - days * DAY), step=HOUR).meter_series[0]
    new = metered_zone(slots(days)).meter_series[0]
    series = MeterSeries(
        old.meter, np.append(old.times, new.times), np.append(old.values, new.values)
    )
    known = replace(metered_zone(slots(1)), meter_series=(series,))
    model = train(known, MONDAY).model
    assert model.step == (HOUR if days == 1 else SLOT)
    assert error(forecast(model, known, MONDAY)) < 4


def test_nights_near_zero_stay_near_zero():
    def estate(times):
        return np.maximum(ordinary(times) - 50, 0).round()

    week = week_of(metered_zone(slots(35), estate))
    assert_adds_up(week)
    assert week.flow[:, 24:48].max() < 0.5
    assert error(week, estate) < 6


def test_a_pump_on_a_timer_keeps_its_edges():
    def pump(times):
        return 80.0 * ((hour_of(times) + 2) % 24 < 8)

    week = week_of(metered_zone(slots(35), pump))
    assert_adds_up(week)
    assert error(week, pump) < 1


@pytest.mark.parametrize("method", ["default", "classic"])
def test_no_flow_at_all_is_forecast_as_none(method):
    known = metered_zone(slots(14), lambda times: 0.0 * times, HOUR)
    result = train(known, MONDAY, method=method)
    assert result.passed_validation
    assert_allclose(forecast(result.model, known, MONDAY).series, 0, atol=1e-3)


def test_a_steady_flow_is_forecast_as_steady_but_a_frozen_meter_is_refused():
    week = week_of(
        metered_zone(slots(14), lambda t: np.random.default_rng(0).normal(40, 1, len(t)))
    )
    assert_allclose(week.flow, 40, atol=1)
    with pytest.raises(NotReady, match="stuck"):
        train(metered_zone(slots(14), lambda times: 40.0 + 0 * times), MONDAY)


def test_a_forecast_needs_readings_from_the_last_four_weeks(trained, history):
    assert error(forecast(trained.model, history, MONDAY + 27 * DAY)) < 10
    with pytest.raises(NotReady, match="start=latest"):
        forecast(trained.model, history, MONDAY + 29 * DAY)


@pytest.mark.parametrize("seed", range(8))
def test_any_scraps_of_readings_that_add_up_to_two_days_give_a_forecast(seed):
    rng = np.random.default_rng(seed)
    hours = int(rng.choice([1, 6, 48]))  # of each scrap
    times, size = slots(rng.integers(2, 25)), 10.0 ** rng.integers(-3, 6)
    scraps = rng.permutation(len(times) // 12 // hours)[: 48 // hours]

    def scrappy(times):
        sent = np.isin((times - times[0]) // (hours * HOUR), scraps)
        return np.where(sent, size * ordinary(times), np.nan)

    known = metered_zone(times, scrappy, int(rng.choice([SLOT, 15 * MINUTE])))
    result = train(known, MONDAY, method="classic" if seed == 7 else "default")
    week = forecast(result.model, known, MONDAY)
    assert_adds_up(week)
    assert error(week, lambda times: size * ordinary(times)) < 35
