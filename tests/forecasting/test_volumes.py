"""The forecast adds up to the right volume, and sums have true bands."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from app.core.errors import NotReady
from app.core.time import DAY, HOUR, MINUTE, SLOT, WEEK
from app.forecasting import expected_flow
from app.forecasting.forecast import forecast
from app.forecasting.training import train
from app.metering.zone_data import Meter, MeterSeries, ZoneData
from bench.cases import CASES
from tests.forecasting.simulated import MONDAY, ROME, hour_of, metered_zone, ordinary, slots


def week_of(known, start=MONDAY):
    trained = train(known, start)
    assert trained.passed_validation, trained.report["reason"]
    return forecast(trained.model, known, start)


def counter(times, register, calendar=ROME):
    return ZoneData((MeterSeries(Meter("m", "m3", "totalizer"), times, register),), calendar)


def four_hours_a_day(earliest, latest):
    begins = np.random.default_rng(0).uniform(earliest, latest, 100)

    def running(times):
        return (hour_of(times) - begins[(MONDAY - times - 1) // DAY]) % 24 < 4

    return running


@pytest.mark.parametrize("click", [1, 10])
def test_a_coarse_counter_is_forecast_by_its_volume_and_not_by_its_usual_zero(click):
    times = slots(42)
    volumes = ordinary(times) / 30 / 12
    week = week_of(counter(times, np.cumsum(volumes) // click * click))
    assert week.volume.sum() == pytest.approx(volumes[-2016:].sum(), rel=0.1)
    assert week.p50.mean() < 0.5 * week.flow.mean()
    assert ((week.volume_p10 < week.volume) & (week.volume < week.volume_p90)).all()


@pytest.mark.parametrize(("column", "click"), [("flow_8", 1), ("flow_5", 10)])
def test_a_measured_estate_on_a_coarse_counter_adds_up(measured, column, click):
    case = CASES["shenzhen"]
    flows = case.plausible(measured)[column][:"2022-03-14"].interpolate()
    times = flows.index.as_unit("ms").asi8
    register = (flows / 12).cumsum().to_numpy() // click * click
    week = week_of(counter(times, register, case.calendar), int(times[-2016]))
    assert week.volume.sum() == pytest.approx(register[-1] - register[-2017], rel=0.1)


@pytest.mark.parametrize(("base", "earliest", "latest"), [(1, 0, 24), (0, 4, 18)])
def test_a_tank_or_a_supply_that_runs_at_no_set_hour_adds_up(base, earliest, latest):
    running = four_hours_a_day(earliest, latest)

    def flow(times):
        return base * ordinary(times) / 4 + running(times) * (100 + ordinary(times) / 10)

    week = week_of(metered_zone(slots(56), flow))
    assert week.volume.sum() == pytest.approx(168 * flow(slots(56)).mean(), rel=0.1)


def test_a_register_that_is_polled_more_often_than_it_is_refreshed_adds_up():
    times = slots(42)
    register = np.cumsum(ordinary(times) / 12)
    refreshed = np.interp(times - times % (17 * MINUTE), times, register)
    week = week_of(counter(times, refreshed))
    assert week.volume.sum() == pytest.approx(register[-1] - register[-2017], rel=0.1)


def test_a_measured_reservoir_with_skewed_outflow_adds_up_over_a_year(measured):
    case = CASES["korea"]
    index = list(case.flows(measured)).index("Q")
    known, origins = case.zones(measured)[index], case.origins.tolist()
    actual = case.actual(measured, case.origins)[index]
    models = [train(known, origin).model for origin in origins[::12]]
    weeks = [forecast(models[at // 12], known, origin) for at, origin in enumerate(origins)]
    flows = np.array([week.series[1, ::2] for week in weeks])
    assert abs(np.nanmean(flows - actual)) < 0.03 * np.nanmean(actual)


def test_a_measured_zone_with_reverse_flow_adds_up_to_its_net_volume(measured):
    case = replace(CASES["portugal"], without=[])
    flows, origins = case.flows(measured)["za2"], case.origins.tolist()
    known = case.zones(measured)[list(case.flows(measured)).index("za2")]
    first = np.searchsorted(flows.index.as_unit("ms").asi8, origins)
    actual = flows.to_numpy()[first[:, None] + np.arange(WEEK // case.step)]
    models = [train(known, origin).model for origin in origins[::6]]
    weeks = [forecast(models[at // 6], known, origin) for at, origin in enumerate(origins)]
    errors = np.array([week.sums.slots.flow.reshape(-1, 3).mean(1) for week in weeks]) - actual
    assert abs(np.nanmean(errors)) < 0.02 * np.nanmean(np.abs(actual))
    assert np.nanmean(np.abs(errors)) < 0.25 * np.nanmean(np.abs(actual))


@pytest.mark.parametrize(
    ("drawn", "method"), [(-550, "default"), (550, "default"), (550, "classic")]
)
def test_a_silent_week_neither_hides_reverse_flow_nor_invents_it(drawn, method):
    def flow(times):
        return (drawn < 0) * ordinary(times) + drawn * (hour_of(times) // 3 == 4)

    def with_gap(times):
        silent = (times >= MONDAY - 9 * DAY) & (times < MONDAY)
        return np.where(silent, np.nan, flow(times) + ordinary(times) / 100)

    start = MONDAY + 6 * HOUR
    known = metered_zone(slots(42, start), with_gap, HOUR)
    week = forecast(train(known, start, method=method).model, known, start)
    assert (week.series.min() < 0) == (drawn < 0)
    assert week.series[1].mean() == pytest.approx(flow(week.times).mean(), abs=7)


def test_a_noisy_meter_that_dips_below_zero_has_no_reverse_flow():
    def flow(times):
        noise = np.random.default_rng(0).normal(0, 3, len(times))
        return noise + 100 * ((hour_of(times) >= 6) & (hour_of(times) < 20))

    assert week_of(metered_zone(slots(28), flow)).series.min() == 0


def test_a_model_whose_volume_is_far_off_fails_validation(monkeypatch):
    monkeypatch.setattr(expected_flow, "fit_skew", lambda *_: 0 * expected_flow.PRIOR)
    times = slots(21)
    result = train(counter(times, np.cumsum(ordinary(times) / 360) // 1), MONDAY)
    holdout = result.report["holdout"]
    assert holdout["error"] < holdout["baseline_error"]
    assert holdout["bias"] < -50
    assert not result.passed_validation
    assert result.report["reason"].endswith("which is far better.")


def test_supply_that_is_reported_on_change_adds_up_and_unknown_hours_are_refused():
    def reported(times):
        flow = np.random.default_rng(0).normal(111, 3, len(times)) * (hour_of(times) < 12)
        return np.where((hour_of(times) >= 6) & (hour_of(times) <= 12), flow, np.nan)

    def without_the_zero(times):
        return np.where(reported(times) > 0, reported(times), np.nan)

    assert_allclose(week_of(metered_zone(slots(14), reported)).volume, 666, rtol=0.03)
    with pytest.raises(NotReady, match=r"from 12:\d\d to 06:00.*`on_change`"):
        train(metered_zone(slots(14), without_the_zero), MONDAY)


@pytest.mark.parametrize("step", [SLOT, HOUR])
def test_hours_that_are_missing_every_night_follow_those_around_them(step):
    def logged(times):
        return np.where((hour_of(times) >= 1) & (hour_of(times) < 4), np.nan, ordinary(times))

    week = week_of(metered_zone(slots(28), logged, step))
    actual = ordinary(week.times).reshape(7, 288)
    assert week.flow[:, 12:48].mean() == pytest.approx(actual[:, 12:48].mean(), rel=0.2)
    assert week.volume.sum() == pytest.approx(actual.sum() / 12, rel=0.03)


@pytest.mark.parametrize(("noise", "drift"), [(12, 0), (2, 6)])
def test_sums_fall_inside_their_bands_whether_errors_cancel_or_go_together(noise, drift):
    times, rng = slots(520, MONDAY + 260 * DAY), np.random.default_rng(0)
    daily = np.interp(times, times[::288], np.convolve(rng.normal(0, drift, 520), [1, 0.7], "same"))
    hourly = rng.normal(0, noise, 520 * 24).repeat(12)
    flows = 50 + 30 * np.sin(hour_of(times) * np.pi / 12) ** 2 + daily + hourly
    known = metered_zone(times, lambda _: flows, HOUR)
    model, days, leads = train(known, MONDAY).model, [], []
    ends = 1 + np.arange(WEEK // SLOT)
    for day in range(260, 510, 4):
        week = forecast(model, known, int(times[288 * day]))
        volumes = flows[288 * day :][: WEEK // SLOT] / 12
        by_day, so_far = volumes.reshape(7, -1).sum(1), volumes.cumsum()
        p10, expected, p90 = week.sums.volumes(0 * ends, ends)
        days.append((week.volume_p10 <= by_day) & (by_day <= week.volume_p90))
        leads.append(((p10 <= so_far) & (so_far <= p90))[[11, 35, 143, 287, 575]])
    assert_allclose(expected, week.series[1].cumsum() / 12)
    assert 0.72 < np.mean(days) < 0.88
    assert 0.72 < np.mean(leads) < 0.88
