"""Studies of other people's measured tables."""

import numpy as np
import pytest

from app.formats.tables.study_table import read_table
from app.studies.baselines import baselines
from app.studies.method import Method, predict_rows
from app.studies.recipes import DEFAULT, RECIPES
from app.studies.study import metrics
from tests.studies.simulated import column, study, table

WATER = ["urban_water_use", "total_water_use"]
QUALITY = ["dissolved_oxygen", "cod", "nh4_n", "conductivity"]


def read(measured, name):
    with (measured / f"yearly/{name}.csv").open("rb") as source:
        return read_table(source)


# These errors guard against decay. The years from 2009 are kept for the figures in the docs.
@pytest.mark.parametrize(("target", "most"), [("urban_water_use", 0.8), ("total_water_use", 1.05)])
def test_the_default_beside_the_best_baseline_on_ten_cities(measured, target, most):
    frame = read(measured, "water-use").query("year <= 2008")
    factors = list(frame.columns.difference(["city", "year", *WATER]))
    errors = []
    for city in frame["city"].unique()[::3]:
        rows = table(frame, target=[target], factors=factors, where=[f"city={city}"]).rows
        training, later = rows[:-5], rows[-5:]
        methods = [Method(DEFAULT, training, range(1)), *baselines(training).values()]
        actual = later.targets[target].to_numpy()
        errors.append([metrics(predict_rows(m, later)[..., 0], actual)["mape"] for m in methods])
    default, *others = np.mean(errors, axis=0)
    assert default < most * min(others)


def test_the_default_beats_last_year_on_four_measures_of_a_river(measured):
    result = study(read(measured, "danube-quality"), target=QUALITY)
    default, last_year = (
        column(result["errors"], "mape", method=method)
        for method in ("default", "same month last year")
    )
    assert np.less(default, last_year).tolist() == [True] * 4


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("water-use", {"target": ["urban_water_use"], "where": ["city=C27"]}),
        ("danube-quality", {"target": ["cod"]}),
        ("danube-quality", {"target": QUALITY}),
        ("chongqing-waste", {"target": ["生活垃圾清运量（万吨）"]}),
    ],
)
def test_each_recipe_runs(measured, recipe, name, options):
    result = study(read(measured, name), recipe=recipe, **options)
    # Recipes overfit so few rows: lm-bp errs by 42% on this city. Predicting zero would score 100.
    assert 0 < column(result["errors"], "mape", method=recipe)[0] < 100
    (network,) = result["networks"]
    assert network["training"][-1]["loss"] < network["training"][0]["loss"]
    assert bool(network["search"]) == (recipe != "lm-bp")
