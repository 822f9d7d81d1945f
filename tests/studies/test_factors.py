import numpy as np
import pytest

from app.studies.factors import gra, grade, lasso, selected
from tests.studies.simulated import table, town


def test_gra_agrees_with_a_case_worked_by_hand():
    # Over their means: the target is 0.5 1 1.5, a is 0.75 1 1.25, b is 1.5 0.75 0.75.
    # Distances: a 0.25 0 0.25, b 1 0.25 0.75. So a row's coefficient is 0.5 / (d + 0.5).
    grades = gra(np.array([[3, 20], [4, 10], [5, 10]]), np.array([1, 2, 3]))
    assert grades == pytest.approx([(2 / 3 + 1 + 2 / 3) / 3, (1 / 3 + 2 / 3 + 2 / 5) / 3])


def test_gra_counts_from_the_least_distance():
    # Distances: a 0.25 0.25, b 1 1. Coefficients: 0.75 / 0.75 and 0.75 / 1.5.
    assert gra(np.array([[3, 3], [5, 1]]), np.array([1, 3])) == pytest.approx([1, 0.5])


def test_a_factor_in_proportion_has_the_top_grade():
    assert gra(np.array([[2.0], [4.0], [8.0]]), np.array([1, 2, 4])) == [1]


@pytest.mark.parametrize("rows", [6, 9, 40])
def test_lasso_finds_the_factor_that_matters_with_folds_that_fit(rows):
    x = np.random.default_rng(0).normal(size=(rows, 3))
    assert lasso(x * [1, 1e6, 1], 3 * x[:, 1]) == pytest.approx([0, 1, 0], abs=0.01)


def test_gra_drops_the_rain_and_a_given_list_keeps_it():
    grades = grade(table(town()).rows)
    assert selected(grades, "gra") == ["population"]
    assert selected(grades, "given") == ["population", "rain"]
