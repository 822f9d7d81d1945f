"""On a simulated zone."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from app.core.errors import NotReady
from app.core.time import DAY, HOUR, WEEK
from app.forecasting import fitting
from app.forecasting.classic import HIDDEN_SIZES
from app.forecasting.forecast import forecast
from app.forecasting.model import Model
from app.forecasting.training import train
from app.neural.network import Network
from tests.forecasting.simulated import MONDAY, data, error, hour_of, ordinary, slots


def test_a_model_is_judged_on_its_latest_fortnight(trained):
    holdout = trained.report["holdout"]
    assert trained.sound
    assert holdout["days"] == 14
    assert 1 < holdout["error"] < holdout["baseline_error"] < 6
    assert (trained.report["days"], trained.report["step_minutes"]) == (70, 5)


def test_a_model_far_worse_than_a_four_week_mean_is_unsound():
    def rota(times):  # each weekday has its own hour of use, which the classic inputs cannot tell
        weekday = (times - MONDAY) // DAY % 7
        return ordinary(times) + 150 * (abs(hour_of(times) - 3 * weekday - 2) < 2)

    result = train(data(slots(56), rota, HOUR), MONDAY, method="classic")
    assert not result.sound
    assert "which is far better" in result.report["reason"]


def test_the_seed_decides_the_model_and_later_readings_do_not(trained):
    longer = data(slots(77, MONDAY + WEEK))
    assert train(longer, MONDAY).model.to_json() == trained.model.to_json()
    assert not np.allclose(train(longer, MONDAY, seed=1).model.weights, trained.model.weights)


@pytest.mark.parametrize("method", ["trained", "classic"])
def test_a_stored_model_is_small_and_forecasts_the_same(request, history, method):
    model = request.getfixturevalue(method).model
    stored = json.dumps(model.to_json(), allow_nan=False)
    again = Model.from_json(json.loads(stored))
    assert len(stored) < 80_000
    assert again.to_json() == model.to_json()
    assert_allclose(*(forecast(each, history, MONDAY).series for each in (again, model)), 0.002)


def test_a_model_of_another_format_is_not_read(trained):
    assert Model.from_json(trained.model.to_json() | {"format": 0}) is None


def test_classic_searches_its_hidden_size_and_learns_the_day(classic, history):
    assert_array_equal(HIDDEN_SIZES, 2 + np.arange(1, 11))
    # A day with three peaks takes more units than the smallest candidates have.
    assert classic.report["hidden"] in HIDDEN_SIZES[2:]
    assert classic.model.method == "classic"
    assert error(forecast(classic.model, history, MONDAY)) < 6


@pytest.mark.parametrize(("days", "hours"), [(1.5, 36), (0, 0)])
def test_too_few_readings_are_refused_with_their_count(days, hours):
    with pytest.raises(NotReady, match=f"two days of usable readings, and there are {hours} hours"):
        train(data(slots(1.5)), MONDAY - round((1.5 - days) * DAY))


def test_a_meter_that_is_fitted_backwards_is_refused_and_not_forecast_as_zeros():
    with pytest.raises(NotReady, match="negative most of the time"):
        train(data(slots(14), lambda times: -ordinary(times), HOUR), MONDAY)


def test_nights_that_run_backwards_do_not_make_a_model_unsound():
    assert train(data(slots(35), lambda times: ordinary(times) - 70, HOUR), MONDAY).sound


def test_the_joint_gradient_is_that_of_the_rounded_pinball_loss():
    rng, rows = np.random.default_rng(0), fitting.BATCH
    inputs, cues, terms = rng.normal(size=(3, rows, 2))
    table = fitting.Table(rng.random(rows), 1 + rng.random(rows), inputs, cues, terms)
    actual, size = rng.normal(size=rows), Network(2, fitting.HIDDEN, 4).size
    both = rng.normal(0, 0.1, (1, size + 2))

    def loss(both):
        y = Network(2, fitting.HIDDEN, 4).predict(both[0, :size], inputs)
        median = np.vecdot(y[:, 2:], cues) + terms @ abs(both[0, size:])
        below, above = fitting.BAND * np.exp(y[:, :2].T)
        miss = (actual - table.usual) / table.spread - [median, median - below, median + above]
        soft = fitting.SOFTNESS / 2
        pinball = fitting.LEVELS[:, None] * miss + soft * np.logaddexp(0, -miss / soft)
        return np.average(pinball.sum(0), weights=table.spread)

    numerical = [
        (loss(both + nudge) - loss(both - nudge)) / 2e-6 for nudge in 1e-6 * np.eye(size + 2)
    ]
    assert_allclose(fitting.gradient(table, actual, rng)(both)[0], numerical, atol=1e-5)
