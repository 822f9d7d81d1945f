import numpy as np
import pandas as pd
import pytest

from app.core.errors import BadInput
from app.studies.forecast import ARIMA_ROWS, Projection
from app.studies.options import bounds
from tests.studies.simulated import column, study, table, town

DRAWS = np.random.default_rng(0).standard_normal((1000, 9, ARIMA_ROWS))


def projected(values, limits=(-np.inf, np.inf), given=(), freq="Y"):
    periods = pd.period_range("1900", periods=len(values) + 9, freq=freq)
    projection = Projection(pd.Series(values, periods[:-9]), periods[-9:], limits)
    return projection, projection.paths(DRAWS, np.array(given))


def test_a_random_walk_spreads_with_the_root_of_time():
    # One walk may look like another model by chance, so take the median of several.
    walks = np.random.default_rng(1).normal(1, 2, (5, 150)).cumsum(1) - 50
    projections, paths = zip(*map(projected, walks), strict=True)
    assert np.median([projection.white_noise_p for projection in projections]) > 0.05
    assert np.median(np.std(paths, axis=1), axis=0)[[0, 8]] == pytest.approx([2, 6], rel=0.15)
    assert np.median(np.mean(paths, axis=1)[:, 8] - walks[:, -1]) == pytest.approx(9, abs=2)


def test_a_pattern_left_in_the_residuals_fails_the_white_noise_test():
    values = np.tile([0, 0, 0, 0, 0, 0, 9], 12) + np.random.default_rng(0).normal(0, 0.3, 84)
    assert projected(values)[0].white_noise_p < 0.05


def test_a_monthly_driver_keeps_its_seasons():
    wave = 8 * np.sin(np.arange(69) * np.pi / 6)
    _, paths = projected(wave[:60] + np.random.default_rng(0).normal(0, 0.3, 60), freq="M")
    assert paths.mean(0) == pytest.approx(wave[60:], abs=0.5)


@pytest.mark.parametrize("rows", [7, 30])
def test_steady_growth_goes_on_from_the_last_given_value(rows):
    _, paths = projected(1.02 ** np.arange(rows), given=[5.0, 10.0])
    assert np.median(paths, axis=0) == pytest.approx([5, *10 * 1.02 ** np.arange(8)], rel=0.01)


def test_a_share_stays_within_the_whole():
    share = np.linspace(60, 98, 15) + np.random.default_rng(0).normal(0, 0.5, 15)
    frame = pd.DataFrame({"urban (%)": share, "urban_share": share / 100, "gdp": share})
    limits = bounds(frame, ["gdp=50:"])
    assert list(limits.values()) == [(0, 100), (0, 1), (50, np.inf)]
    assert projected(share, limits["urban (%)"])[1].max() == 100


def test_scenarios_move_the_forecast_and_a_known_driver_narrows_it():
    frame, options = town(35), {"horizon": 5, "factors": ["population"]}
    result = study(frame, scenario=["low:population=1%", "high:population=5%"], **options)
    last = {point["scenario"]: point for point in result["forecast"] if point["time"] == 2039}
    for name, growth in [("low", 1.01), ("high", 1.05)]:
        assert last[name]["value"] == pytest.approx(frame["use"].iloc[-1] * growth**5, rel=0.03)
    width = {name: point["p90"] - point["p10"] for name, point in last.items()}
    assert width["base"] > 2 * width["high"] > 0
    assert column(result["drivers"], "factor") == ["population"]


def test_given_values_are_taken_as_they_are():
    futures = table(town(), horizon=2, scenario=["plan:population=1;2.5"]).futures
    assert futures["plan"]["population"].tolist() == [1, 2.5]
    assert futures["base"].isna().all(axis=None)


def test_a_scenario_keeps_what_it_does_not_set_from_the_users_base():
    words = ["fast:Population=4%", "base:rain=300;400"]
    futures = table(town(12), horizon=2, scenario=words).futures
    assert futures["fast"]["rain"].tolist() == futures["base"]["rain"].tolist() == [300, 400]
    values = column(study(town(12), horizon=2, scenario=words)["forecast"], "value")
    assert values == pytest.approx([town(12)["use"].iloc[-1]] * 4, rel=0.15)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("population=2%", "NAME:COLUMN"),
        ("a:people=2%", "no factor 'people'"),
        ("a:population=1;2", "needs 3 values"),
        ("a:population=fast%", "'fast' in"),
        ("a:population=900%", "to 50%"),
    ],
)
def test_a_bad_scenario_is_explained(words, message):
    with pytest.raises(BadInput, match=message):
        table(town(), horizon=3, scenario=[words])
