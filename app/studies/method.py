"""A study's method: one recipe, or the default blend, which a backtest weights."""

from collections.abc import Iterable
from functools import cached_property
from typing import Protocol

import numpy as np

from app.studies.baselines import Proportion, steady
from app.studies.model import Model
from app.studies.recipes import Recipe
from app.studies.scaling import inverse_error_weights
from app.studies.table import Rows

ORIGINS = 10  # of the backtest, at most
# Rows between origins, and rows predicted from each. Five months apart, they fall in every season.
YEARLY_BACKTEST, MONTHLY_BACKTEST = (1, 5), (5, 24)
MIN_ROWS = 4  # to fit on, beyond those that lags use up
SHARPNESS = 8  # a member with 9% more error gets half the weight
# Shares of the blend, were all errors equal. Trends end, so one has to earn its place.
PRIORS = {"steady level": 10.0, "in step with drivers": 3.0}


class Predictor(Protocol):
    def predict(self, drivers: np.ndarray) -> np.ndarray:
        """Continue the fitted rows: (paths, steps, factors) to (seeds, paths, steps, targets)."""


def predict_rows(predictor: Predictor, later: Rows) -> np.ndarray:
    """(seeds, steps, targets) for rows whose drivers are known. Their targets are not looked at."""
    return predictor.predict(later.factors.to_numpy()[None])[:, 0]


class Method:
    """Fitted to `rows` alone. Several recipes make a forecast combination, with simple rules."""

    def __init__(self, recipes: dict[str, Recipe], rows: Rows, seeds: range) -> None:
        self.recipes, self.rows, self.seeds = recipes, rows, seeds
        self.members = self._fit(rows, seeds)

    def _fit(self, rows: Rows, seeds: range) -> dict[str, Predictor]:
        members: dict[str, Predictor] = {
            name: Model(recipe, rows, seeds) for name, recipe in self.recipes.items()
        }
        if len(members) > 1:
            members["steady level"] = steady(rows)
            if not rows.monthly:  # seasons hide a ratio
                members["in step with drivers"] = Proportion(rows)
        return members

    @cached_property
    def backtest(self) -> tuple[np.ndarray, np.ndarray]:
        """Rolling-origin evaluation: refit at earlier origins, and predict on from each.

        Returns the predictions, (members, origins, leads, targets), and the actual values,
        (origins, leads, targets). Leads past the last row are NaN.
        """
        apart, leads = MONTHLY_BACKTEST if self.rows.monthly else YEARLY_BACKTEST
        fewest = MIN_ROWS + max(recipe.lags for recipe in self.recipes.values())
        origins = range(len(self.rows) - 1, fewest - 1, -apart)[:ORIGINS]
        actual = np.full((len(origins), leads, self.rows.targets.shape[1]), np.nan)
        predicted = np.full((len(self.members), *actual.shape), np.nan)
        for index, origin in enumerate(origins):
            later = self.rows[origin : origin + leads]
            members = self._fit(self.rows[:origin], self.seeds[:1]).values()
            actual[index, : len(later)] = later.targets
            predicted[:, index, : len(later)] = [predict_rows(m, later)[0] for m in members]
        return predicted, actual

    @property
    def member_errors(self) -> np.ndarray:
        """Mean absolute backtest errors in the targets' units, shape (members, targets)."""
        predicted, actual = self.backtest
        return np.nanmean(abs(predicted - actual), axis=(1, 2))

    @cached_property
    def weights(self) -> np.ndarray:
        """Shares of the blend, (members, targets). So few rows cannot name one winner safely."""
        if len(self.members) == 1:
            return np.ones((1, self.rows.targets.shape[1]))
        errors = self.member_errors + np.finfo(float).tiny
        priors = PRIORS | {name: recipe.prior for name, recipe in self.recipes.items()}
        weights = inverse_error_weights(errors, SHARPNESS) * [[priors[n]] for n in self.members]
        return weights / weights.sum(0)

    def blend(self, by_member: Iterable[np.ndarray]) -> np.ndarray:
        return np.asarray(sum(map(np.multiply, self.weights, by_member)))

    def predict(self, drivers: np.ndarray) -> np.ndarray:
        return self.blend(member.predict(drivers) for member in self.members.values())
