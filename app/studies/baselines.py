"""Forecasts that need no network: the baselines, and the simple members of the default blend."""

from dataclasses import dataclass

import numpy as np

from app.studies.scaling import TINY, Logs, inverse_error_weights, smoothed_level
from app.studies.table import MONTHS, Rows

DRIFT_YEARS = 10
ELASTICITIES = (0.25, 0.5, 1.0)  # per cent of the target for one per cent of the driver
RATIO_SPANS, RATIO_HALF_LIFE = (1, 3, 5), 10  # years: over which a ratio should hold; of evidence
RATIO_SHARPNESS = 10  # see `inverse_error_weights`
NO_DRIVER_PRIOR = 40  # among so many candidates, one will fit by chance


@dataclass(frozen=True)
class Line:
    """Repeats the rows of `cycle`, (rows, targets), and adds `slope` at each step."""

    cycle: np.ndarray
    slope: np.ndarray | float = 0.0

    def predict(self, drivers: np.ndarray) -> np.ndarray:
        steps = np.arange(drivers.shape[1])
        values = self.cycle[steps % len(self.cycle)] + (steps[:, None] + 1) * self.slope
        return np.broadcast_to(values, (1, len(drivers), *values.shape))


def baselines(rows: Rows) -> dict[str, Line]:
    """The naive, drift and seasonal naive methods, by the names that a result gives them."""
    y = rows.targets.to_numpy()
    recent = y[-1 - DRIFT_YEARS * (MONTHS if rows.monthly else 1) :]
    lines = {"last value": Line(y[-1:]), "drift": _drift(recent)}
    if len(y) > len(recent):
        lines["long drift"] = _drift(y)
    if rows.monthly and len(y) >= MONTHS:
        lines["same month last year"] = Line(y[-MONTHS:])
    return lines


def _drift(y: np.ndarray) -> Line:
    return Line(y[-1:], (y[-1] - y[0]) / (len(y) - 1))


def steady(rows: Rows) -> Line:
    """The smoothed level; of each calendar month, once a monthly table has two years."""
    y = rows.targets.to_numpy()
    cycle = MONTHS if rows.monthly and len(y) >= 2 * MONTHS else 1
    series = [y[(len(y) + step) % cycle :: cycle] for step in range(cycle)]
    return Line(np.array([smoothed_level(values) for values in series]))


class Proportion:
    """The planner's unit-use method: a target moves in step with a driver, as use does with people.

    Averages the powers of drivers to which each target has lately kept the steadiest ratio.
    """

    def __init__(self, rows: Rows) -> None:
        factors, targets = rows.factors.to_numpy(), rows.targets.to_numpy()
        self.factor_logs, self.target_logs = Logs(factors), Logs(targets)
        x, y = self._candidates(factors), self.target_logs(targets)
        ratios = y[:, None, :] - x[:, :, None]
        recency = rows.recency(RATIO_HALF_LIFE)
        errors = [np.tensordot(recency[n:], abs(ratios[n:] - ratios[:-n]), 1) for n in RATIO_SPANS]
        weights = inverse_error_weights(TINY + np.sum(errors, axis=0), RATIO_SHARPNESS)
        # A target that is not always positive has no ratio, and stays level.
        weights[1:] *= self.target_logs.positive
        weights[0] *= NO_DRIVER_PRIOR
        self.weights = weights / weights.sum(0)
        self.ratio = smoothed_level(y - x @ self.weights)

    def _candidates(self, factors: np.ndarray) -> np.ndarray:
        """In logarithms: no driver at all, then each power of each positive driver."""
        logs = self.factor_logs(factors)[..., self.factor_logs.positive]
        none = np.zeros((*logs.shape[:-1], 1))
        return np.concatenate([none, *(power * logs for power in ELASTICITIES)], axis=-1)

    def predict(self, drivers: np.ndarray) -> np.ndarray:
        return self.target_logs.undo(self.ratio + self._candidates(drivers) @ self.weights)[None]
