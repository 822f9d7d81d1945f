"""On a simulated zone."""

import json
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from app.core.errors import NotReady
from app.core.time import DAY, HOUR, WEEK
from app.forecasting import network
from app.forecasting.classic import HIDDEN_SIZES
from app.forecasting.config import DEFAULTS
from app.forecasting.days import tabulate
from app.forecasting.features.design_matrix import DesignMatrix
from app.forecasting.forecast import forecast
from app.forecasting.model import FORECASTERS, load_model
from app.forecasting.samples import TrainingSet
from app.forecasting.training import train, training_demand
from app.neural.network import Network
from tests.forecasting.simulated import MONDAY, error, hour_of, metered_zone, ordinary, slots


def test_a_model_is_validated_on_its_latest_fortnight(trained):
    holdout = trained.report["holdout"]
    assert trained.passed_validation
    assert holdout["days"] == 14
    assert 1 < holdout["error"] < holdout["baseline_error"] < 6
    assert (trained.report["days"], trained.report["step_minutes"]) == (70, 5)


def test_a_model_far_worse_than_a_four_week_mean_fails_validation():
    def rota(times):  # each weekday has its own hour of use, which the classic inputs cannot tell
        weekday = (times - MONDAY) // DAY % 7
        return ordinary(times) + 150 * (abs(hour_of(times) - 3 * weekday - 2) < 2)

    result = train(metered_zone(slots(56), rota, HOUR), MONDAY, method="classic")
    assert not result.passed_validation
    assert "which is far better" in result.report["reason"]


def test_the_seed_decides_the_model_and_later_readings_do_not(trained):
    longer = metered_zone(slots(77, MONDAY + WEEK))
    assert train(longer, MONDAY).model.to_json() == trained.model.to_json()
    other = train(longer, MONDAY, seed=1).model
    assert not np.allclose(other.parameters.weights, trained.model.parameters.weights)


@pytest.mark.parametrize("method", ["trained", "classic"])
def test_a_stored_model_is_small_and_forecasts_the_same(request, history, method):
    model = request.getfixturevalue(method).model
    stored = json.dumps(model.to_json(), allow_nan=False)
    again = load_model(json.loads(stored))
    assert len(stored) < 80_000
    assert again.to_json() == model.to_json()
    assert_allclose(*(forecast(each, history, MONDAY).series for each in (again, model)), 0.002)


@pytest.mark.parametrize("method", FORECASTERS)
def test_every_method_fits_predicts_and_is_stored_alike(method):
    known, rng = metered_zone(slots(42, MONDAY + WEEK), step=HOUR), np.random.default_rng(0)
    earlier = known.between(0, MONDAY)
    training = TrainingSet.draw(
        tabulate(earlier, training_demand(earlier, MONDAY), HOUR), DEFAULTS, rng
    )
    fitted, holdout = FORECASTERS[method].fit(training, rng)
    assert np.abs(holdout.flow / training.actual[training.held_out] - 1).mean() < 0.1
    again = FORECASTERS[method].from_json(json.loads(json.dumps(fitted.to_json())))
    week = again.predict(known, MONDAY)
    assert error(week) < 8
    assert_array_equal(week.series, again.predict(earlier, MONDAY).series)


def test_a_regressor_can_be_switched_off_and_stays_off_in_the_stored_model():
    def response_to_a_rise(config):
        start = MONDAY + 12 * HOUR
        calm, risen = (
            metered_zone(slots(35, start), lambda t, by=by: ordinary(t) + by * (t >= start - HOUR))
            for by in (0, 6)
        )
        stored = json.dumps(train(calm, MONDAY, config=config).model.to_json())
        model = load_model(json.loads(stored))
        assert model.config == config
        return (forecast(model, risen, start).series - forecast(model, calm, start).series)[1, 0]

    latest = ("last step", "last change", *DEFAULTS.lead_decay_hours)
    assert response_to_a_rise(DEFAULTS) > 2
    # The gating inputs still see the rise, and weigh the other regressors a little otherwise.
    assert abs(response_to_a_rise(replace(DEFAULTS, disabled_regressors=latest))) < 0.05


def test_a_misspelt_regressor_is_refused(history):
    with pytest.raises(ValueError, match=r"Unknown regressors \['heat'\].*temperature"):
        train(history, MONDAY, config=replace(DEFAULTS, disabled_regressors=("heat",)))


def test_a_shorter_half_life_follows_a_new_pattern_sooner():
    def shifted(times):
        return ordinary(times) + 12 * (times > MONDAY - WEEK) * np.sin(hour_of(times) * np.pi / 12)

    def learned_amplitude(half_life):
        config = replace(DEFAULTS, profile_half_life=half_life)
        state = train(metered_zone(slots(56), shifted, HOUR), MONDAY, config=config).model.profile
        profile = state.flow.sum(0) / state.level.sum(0)
        return profile[4:8].mean() - profile[16:20].mean()

    assert learned_amplitude(3) > learned_amplitude(30) + 0.05


def test_a_model_stored_without_a_configuration_has_the_defaults(trained):
    stored = trained.model.to_json()
    del stored["config"]
    assert load_model(stored).config == DEFAULTS


def test_a_model_of_another_format_is_not_read(trained):
    assert load_model(trained.model.to_json() | {"format": 0}) is None


def test_classic_searches_its_hidden_size_and_learns_the_day(classic, history):
    assert_array_equal(HIDDEN_SIZES, 2 + np.arange(1, 11))
    # A day with three peaks takes more units than the smallest candidates have.
    assert classic.report["hidden"] in HIDDEN_SIZES[2:]
    assert classic.model.method == "classic"
    assert error(forecast(classic.model, history, MONDAY)) < 6


@pytest.mark.parametrize(("days", "hours"), [(1.5, 36), (0, 0)])
def test_too_few_readings_are_refused_with_their_count(days, hours):
    with pytest.raises(NotReady, match=f"two days of usable readings, and there are {hours} hours"):
        train(metered_zone(slots(1.5)), MONDAY - round((1.5 - days) * DAY))


def test_a_meter_that_is_fitted_backwards_is_refused_and_not_forecast_as_zeros():
    with pytest.raises(NotReady, match="negative most of the time"):
        train(metered_zone(slots(14), lambda times: -ordinary(times), HOUR), MONDAY)


@pytest.mark.parametrize("reset_after", [DAY, 100 * DAY])
def test_a_running_total_is_refused_and_not_forecast_as_a_flow(reset_after):
    with pytest.raises(NotReady, match="kind `totalizer`"):
        train(metered_zone(slots(14), lambda times: times % reset_after / HOUR, HOUR), MONDAY)


def test_a_flow_that_climbs_from_its_base_each_day_is_no_running_total():
    sawtooth = metered_zone(slots(14), lambda times: 40 + times % DAY / HOUR, HOUR)
    assert train(sawtooth, MONDAY).passed_validation


def test_the_joint_gradient_is_that_of_the_rounded_pinball_loss():
    rng, rows = np.random.default_rng(0), DEFAULTS.batch_size
    gating, regressors, terms = rng.normal(size=(3, rows, 2))
    matrix = DesignMatrix(
        rng.random(rows), 1 + rng.random(rows), gating, regressors, terms, *terms.T, np.zeros(rows)
    )
    actual, size = rng.normal(size=rows), Network(2, DEFAULTS.hidden_units, 4).size
    both = rng.normal(0, 0.1, (1, size + 2))

    def loss(both):
        y = Network(2, DEFAULTS.hidden_units, 4).predict(both[0, :size], gating)
        median = np.vecdot(y[:, 2:], regressors) + terms @ abs(both[0, size:])
        below, above = network.NORMAL_BAND * np.exp(y[:, :2].T)
        residual = (actual - matrix.usual) / matrix.scale - [median, median - below, median + above]
        soft = DEFAULTS.pinball_softness / 2
        pinball = network.QUANTILES[:, None] * residual + soft * np.logaddexp(0, -residual / soft)
        nearness = 1 + DEFAULTS.near_weight * matrix.near
        return np.average(pinball.sum(0) * nearness, weights=matrix.scale)

    numerical = [
        (loss(both + nudge) - loss(both - nudge)) / 2e-6 for nudge in 1e-6 * np.eye(size + 2)
    ]
    assert_allclose(
        network.pinball_gradient(matrix, actual, DEFAULTS, rng)(both)[0], numerical, atol=1e-5
    )
