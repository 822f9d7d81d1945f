from itertools import product

import numpy as np
import pandas as pd
import pytest

from app.core.errors import BadInput, TooLarge
from app.studies.baselines import Proportion
from app.studies.method import Method, predict_rows
from app.studies.model import Model
from app.studies.recipes import DEFAULT, RECIPES, Recipe
from tests.studies.simulated import column, study, table, town


def test_the_default_follows_a_driver_beyond_the_range_it_trained_on():
    result = study(town(35), test_from="2030")
    errors = {row["method"]: row["mape"] for row in result["errors"]}
    assert errors["default"] < 1.5 < errors["plain BP"]
    assert "beats every baseline" in result["verdicts"][0]
    assert sum(column(result["blend"], "weight")) == pytest.approx(1)
    assert column(result["blend"], "weight", member="steady level")[0] < 0.01
    assert column(result["test"], "time") == list(range(2030, 2035))
    assert column(result["selections"], "select") == ["gra", "lasso", "given"]


@pytest.mark.parametrize("options", [{"lags": 1}, {"recipe": "lasso-ga-bp", "lags": 2}])
def test_held_out_values_reach_no_choice_and_no_earlier_prediction(options):
    frame = town(12)
    before = study(frame, test_from="2009", **options)
    frame.loc[9:, "use"] *= 5
    frame.loc[11, ["population", "rain"]] *= 50
    after = study(frame, test_from="2009", **options)
    assert column(after["test"], "predicted")[:2] == column(before["test"], "predicted")[:2]
    for part in ("factors", "blend", "networks"):
        assert after[part] == before[part]


def test_baselines_are_right_and_a_loss_is_said_plainly():
    line = town(12).assign(use=10.0 + np.arange(12))
    result = study(line, recipe="lm-bp", test_from="2010")
    last = next(row for row in result["errors"] if row["method"] == "last value")
    assert last["mape"] == pytest.approx((1 / 20 + 2 / 21) / 2 * 100)
    assert (last["mae"], last["rmse"], last["r"]) == (1.5, pytest.approx(2.5**0.5), None)
    assert result["errors"][0]["mape_sd"] > 0
    assert "loses to drift (0.0%)" in result["verdicts"][0]


def test_the_default_follows_a_baseline_that_has_been_exact():
    rows = table(town(16).assign(use=10.0 + 3 * np.arange(16))).rows
    predicted = predict_rows(Method(DEFAULT, rows[:12], range(1)), rows[12:])[0]
    assert predicted == pytest.approx(rows[12:].targets.values)


def test_the_default_stays_with_the_last_value_on_random_walks():
    strays = []
    for seed in range(5):
        walk = 100 + np.random.default_rng(seed).normal(0, 1, 30).cumsum()
        rows = table(town(30).assign(use=walk)).rows
        predicted = predict_rows(Method(DEFAULT, rows[:25], range(1)), rows[25:])
        strays.append(abs(predicted[0, -1, 0] - walk[24]))
    assert np.median(strays) < 0.25  # of one year's step, after five years


def test_a_target_through_zero_is_scored_without_percentages():
    frame = town(12).assign(use=np.arange(12.0) - 11)[["year", "use"]]
    result = study(frame, horizon=2)
    assert result["errors"][0]["mape"] is None
    assert column(result["forecast"], "value") == pytest.approx([1, 2], abs=0.01)


def test_the_default_learns_the_seasons_from_a_target_alone():
    months = pd.period_range("2015-01", periods=72, freq="M")
    use = 10 + 3 * np.cos(months.month * np.pi / 6) + np.random.default_rng(0).normal(0, 0.1, 72)
    result = study(pd.DataFrame({"month": months.astype(str), "use": use}), horizon=12)
    assert result["errors"][0]["mape"] < 2
    assert column(result["forecast"], "value", time="2021-06") == [pytest.approx(7, abs=0.3)]


@pytest.mark.parametrize(
    "parts", list(product(["random", "ga", "mea"], ["gradient", "lm"], ["levels", "changes"]))
)
def test_parts_combine_freely_on_two_targets(parts):
    frame = town(40).assign(population=np.random.default_rng(3).uniform(90, 110, 40))
    frame = frame.assign(use=frame["population"] / 2, waste=frame["rain"] * 3)
    rows = table(frame, target=["use", "waste"]).rows
    model = Model(Recipe("given", *parts, hidden=3, lags=1, epochs=300), rows[:36], range(2))
    assert predict_rows(model, rows[36:]).mean(0) == pytest.approx(
        rows[36:].targets.values, rel=0.1
    )


def test_a_target_keeps_in_step_with_the_right_power_of_the_right_driver():
    frame = town(30)
    frame = frame.assign(root=frame["population"] ** 0.5, balance=-1.0 - np.arange(30) % 2 / 100)
    rows = table(frame, target=["use", "root", "balance"]).rows
    predicted = predict_rows(Proportion(rows[:20]), rows[20:])[0]
    assert predicted == pytest.approx(rows[20:].targets.values, rel=0.01)


def test_past_values_carry_a_cycle_on():
    frame = town(40).assign(use=5 + np.sin(np.arange(40)))[["year", "use"]]
    rows = table(frame).rows
    model = Model(Recipe(train="lm", hidden=2, lags=2), rows[:34], range(1))
    assert predict_rows(model, rows[34:])[0] == pytest.approx(rows[34:].targets.values, abs=0.02)


def test_the_ga_picks_hidden_sizes_that_training_keeps():
    ensemble = Model(RECIPES["ga-bp"], table(town()).rows, range(6)).ensemble
    assert len(set(ensemble.hidden_sizes)) > 1
    assert set(ensemble.hidden_sizes) <= set(range(3, 13))


def test_what_cannot_be_trained_is_refused():
    with pytest.raises(BadInput, match="--hidden"):
        study(town(), recipe="ga-bp", start="mea")
    noise = {f"x{n}": np.random.default_rng(n).normal(size=200) for n in range(38)}
    rows = table(town(200).assign(**noise), target=["use", "rain", "population"]).rows
    with pytest.raises(TooLarge, match="--train gradient"):
        Model(Recipe(train="lm", hidden=30), rows, range(1))
