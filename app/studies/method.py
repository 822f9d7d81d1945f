"""A study's method: one recipe, or the default blend, which a backtest weights."""

from collections.abc import Iterable
from functools import cached_property
from typing import Protocol

import numpy as np

from app.studies.baselines import Proportion, baselines, steady
from app.studies.model import Model
from app.studies.recipes import Recipe
from app.studies.scaling import inverse_error_weights
from app.studies.table import Rows

ORIGINS = 10  # of the backtest, at most
# Rows between origins, and rows predicted from each. Five months apart, they fall in every season.
YEARLY_BACKTEST, MONTHLY_BACKTEST = (1, 5), (5, 24)
MIN_ROWS = 4  # to fit on, beyond those that lags use up
SHARPNESS = 4  # within a group, a member with 19% more error gets half the weight
# Shares of each group, were all errors equal. The networks are trends too: see `Recipe.prior`.
TREND_PRIORS = {"in step with drivers": 3.0, "drift": 0.1, "long drift": 0.1}
LEVEL_PRIORS = {"steady level": 10.0, "last value": 1.0, "same month last year": 1.0}
# Trends end, so they get half the blend only if their error is this share of the levels' error.
TREND_HURDLE, GROUP_SHARPNESS = 0.7, 16


class Predictor(Protocol):
    def predict(self, drivers: np.ndarray) -> np.ndarray:
        """Continue the fitted rows: (paths, steps, factors) to (seeds, paths, steps, targets)."""


def predict_rows(predictor: Predictor, later: Rows) -> np.ndarray:
    """(seeds, steps, targets) for rows whose drivers are known. Their targets are not looked at."""
    return predictor.predict(later.factors.to_numpy()[None])[:, 0]


class Method:
    """Fitted to `rows` alone. Several recipes make a forecast combination, with the baselines."""

    def __init__(self, recipes: dict[str, Recipe], rows: Rows, seeds: range) -> None:
        self.recipes, self.rows, self.seeds = recipes, rows, seeds
        apart, self.leads = MONTHLY_BACKTEST if rows.monthly else YEARLY_BACKTEST
        fewest = MIN_ROWS + max(recipe.lags for recipe in recipes.values())
        self.origins = range(len(rows) - 1, fewest - 1, -apart)[:ORIGINS]
        self.members = self._fit(rows, seeds)

    def _fit(self, rows: Rows, seeds: range) -> dict[str, Predictor]:
        members: dict[str, Predictor] = {
            name: Model(recipe, rows, seeds) for name, recipe in self.recipes.items()
        }
        if len(members) > 1:
            members["steady level"] = steady(rows)
            if not rows.monthly:  # seasons hide a ratio
                members["in step with drivers"] = Proportion(rows)
            # A baseline that needs more rows than the earliest origin has cannot be backtested.
            testable = baselines(self.rows[: self.origins[-1]])
            members |= {name: line for name, line in baselines(rows).items() if name in testable}
        return members

    @cached_property
    def backtest(self) -> tuple[np.ndarray, np.ndarray]:
        """Rolling-origin evaluation: refit at earlier origins, and predict on from each.

        Returns the predictions, (members, origins, leads, targets), and the actual values,
        (origins, leads, targets). Leads past the last row are NaN.
        """
        actual = np.full((len(self.origins), self.leads, self.rows.targets.shape[1]), np.nan)
        predicted = np.full((len(self.members), *actual.shape), np.nan)
        for index, origin in enumerate(self.origins):
            later = self.rows[origin : origin + self.leads]
            members = self._fit(self.rows[:origin], self.seeds[:1]).values()
            actual[index, : len(later)] = later.targets
            predicted[:, index, : len(later)] = [predict_rows(m, later)[0] for m in members]
        return predicted, actual

    @property
    def member_errors(self) -> np.ndarray:
        """Mean absolute backtest errors in the targets' units, shape (members, targets)."""
        return self._errors(self.backtest[0])

    def _errors(self, predicted: np.ndarray) -> np.ndarray:
        return np.nanmean(abs(predicted - self.backtest[1]), axis=(1, 2))

    @cached_property
    def weights(self) -> np.ndarray:
        """Shares of the blend, (members, targets). So few rows cannot name one winner safely.

        The members that follow a trend are combined, and so are those that stay level. The errors
        of these two combinations then divide the blend between them.
        """
        if len(self.members) == 1:
            return np.ones((1, self.rows.targets.shape[1]))
        networks = {name: recipe.prior for name, recipe in self.recipes.items()}
        groups = np.array([self._combine(networks | TREND_PRIORS), self._combine(LEVEL_PRIORS)])
        trend, level = self._errors(np.einsum("gmt,molt->golt", groups, self.backtest[0]))
        shares = inverse_error_weights(np.array([trend, TREND_HURDLE * level]), GROUP_SHARPNESS)
        return np.sum(groups * shares[:, None], axis=0) / shares.sum(0)

    def _combine(self, priors: dict[str, float]) -> np.ndarray:
        """Weights, (members, targets), that add up to one over the members named in `priors`."""
        prior = np.array([[priors.get(name, 0.0)] for name in self.members])
        errors = np.where(prior > 0, self.member_errors, np.inf)
        weights = prior * inverse_error_weights(errors, SHARPNESS)
        return weights / weights.sum(0)

    def blend(self, by_member: Iterable[np.ndarray]) -> np.ndarray:
        return np.asarray(sum(map(np.multiply, self.weights, by_member)))

    def predict(self, drivers: np.ndarray) -> np.ndarray:
        return self.blend(member.predict(drivers) for member in self.members.values())
