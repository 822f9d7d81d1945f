"""A study's method: one recipe, or the default blend, which a backtest weights."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from app.studies.baselines import steady
from app.studies.model import Model
from app.studies.proportion import Proportion
from app.studies.recipes import Recipe
from app.studies.rows import Predictor, Rows, predict_rows

ORIGINS = 10
FEWEST_ROWS = 4  # to fit on, beyond those that lags use up
SHARPNESS = 8  # a member with 9% more error gets half the weight
# Shares of the blend, were all errors equal. Trends end, so one has to earn its place.
TRUST = {"steady level": 10.0, "in step with drivers": 3.0}


class Method:
    """Fitted to `rows`, and knows no others. Several recipes are blended, with simple rules."""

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
        """Refit at earlier origins, and predict on from each.

        Returns the predictions, (members, origins, leads, targets), and the actual values,
        (origins, leads, targets). Leads past the last row are NaN.
        """
        # Five months apart, the origins fall in every season.
        apart, leads = (5, 24) if self.rows.monthly else (1, 5)
        fewest = FEWEST_ROWS + max(recipe.lags for recipe in self.recipes.values())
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
        """Mean absolute backtest errors, (members, targets)."""
        predicted, actual = self.backtest
        return np.nanmean(abs(predicted - actual), axis=(1, 2))

    @cached_property
    def weights(self) -> np.ndarray:
        """(members, targets). So few rows cannot name a winner safely, so all get a share."""
        if len(self.members) == 1:
            return np.ones((1, self.rows.targets.shape[1]))
        errors = self.member_errors + np.finfo(float).tiny
        trust = TRUST | {name: recipe.trust for name, recipe in self.recipes.items()}
        merit = (
            np.c_[[trust[name] for name in self.members]] * (errors.min(0) / errors) ** SHARPNESS
        )
        return merit / merit.sum(0)

    def blend(self, by_member: Iterable[np.ndarray]) -> np.ndarray:
        return np.asarray(sum(map(np.multiply, self.weights, by_member)))

    def predict(self, drivers: np.ndarray) -> np.ndarray:
        return self.blend(member.predict(drivers) for member in self.members.values())
