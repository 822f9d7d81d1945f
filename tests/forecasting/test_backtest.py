"""On a simulated zone."""

from datetime import datetime

import numpy as np
import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from app.core.calendar import Calendar
from app.core.errors import BadInput, NotReady
from app.core.time import DAY, HOUR, instant_of
from app.forecasting.evaluation import backtest as backtests
from app.forecasting.evaluation.backtest import backtest
from app.forecasting.evaluation.metrics import error_metrics
from app.metering.zone_data import Weather
from tests.forecasting.simulated import MONDAY, metered_zone, ordinary, slots

TIMES = slots(49)


def run(flow, **options):
    """The report, and the forecasts that it evaluated."""
    made, real = [], backtests.forecasts_at

    def recorded(*given):
        made.append(real(*given))
        return made[-1]

    hours = TIMES[::12]
    weather = Weather(hours, 10.0 + (hours - MONDAY) // DAY % 3, 0.0 * hours)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(backtests, "forecasts_at", recorded)
        return backtest(
            metered_zone(TIMES, flow, HOUR, weather=weather), origins=2, **options
        ), made


def warming(times):
    return ordinary(times) * (1 + 0.04 * ((times - MONDAY) // DAY % 3))


@pytest.fixture(scope="module")
def first():
    calls = []
    return *run(warming, progress=lambda *call: calls.append(call)), calls


def test_a_backtest_compares_five_methods(first):
    report, _, calls = first
    rows = {row["method"]: row for row in report["methods"]}
    assert list(rows) == [
        "default",
        "default without correction",
        "classic",
        "classic without correction",
        "four-week mean",
    ]
    assert rows["default"]["week"] < rows["four-week mean"]["week"] < 8
    assert rows["four-week mean"]["coverage"] is None
    assert report["correlations"]["temperature"] > 0.6
    assert any("Stored weather stands in" in note for note in report["notes"])
    assert calls == [(1, 2), (2, 2)]


def test_readings_after_an_origin_change_nothing_that_was_forecast_at_it(first):
    report, made, _ = first
    origin = instant_of(datetime.fromisoformat(report["origins"][0]))
    changed, remade = run(lambda times: warming(times) * np.where(times < origin, 1, 1.5))
    assert changed["origins"] == report["origins"]
    for method, series in made[0].items():
        assert_array_equal(remade[0][method], series)
        assert remade[1][method][1].mean() > 1.01 * made[1][method][1].mean()


def test_no_hourly_reading_straddles_an_origin_where_the_clock_is_half_an_hour_off():
    india = metered_zone(slots(14) + HOUR // 2, step=HOUR, calendar=Calendar("Asia/Kolkata"))
    [origin] = backtest(india, origins=1)["origins"]
    assert instant_of(datetime.fromisoformat(origin)) in india.meter_series[0].times


def test_a_backtest_says_what_it_needs():
    with pytest.raises(NotReady, match="nine days"):
        backtest(metered_zone(slots(8)))
    with pytest.raises(BadInput, match="from 1 to 104"):
        backtest(metered_zone(slots(8)), origins=0)


def test_metrics_by_hand():
    flow = np.array([105.0, 180, 50, 7])
    found = error_metrics(np.array([100, 200, 50, nan]), np.stack([flow - 10, flow, flow + 10]))
    expected = {"slots": 3, "mae": 25 / 3, "bias": -5, "error": 2500 / 350, "mape": 5}
    expected |= {"coverage": 200 / 3, "within_8_percent": 200 / 3}
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert {row["from"]: row["slots"] for row in found["frequencies"] if row["slots"]} == {
        0: 1,
        4: 1,
        10: 1,
    }


def test_an_hourly_meter_is_compared_with_the_forecasts_hourly_means():
    actual, ramp = np.repeat([5.5, 17.5], 12), np.tile(np.arange(24.0), (3, 1))
    assert error_metrics(actual, ramp)["mae"] == 3
    assert error_metrics(actual, ramp, np.full(24, HOUR))["mae"] == 0


def test_metrics_that_nothing_defines_are_none():
    assert error_metrics(np.full(2, nan), np.ones((3, 2)))["mae"] is None
    assert error_metrics(np.zeros(2), np.ones((3, 2)))["mape"] is None
