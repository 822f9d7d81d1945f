"""Forecasts that need no network and no drivers."""

from dataclasses import dataclass

import numpy as np

from app.studies.rows import Rows
from app.studies.scaling import level


@dataclass(frozen=True)
class Line:
    """Repeats the rows of `cycle`, and adds `slope` at each step."""

    cycle: np.ndarray
    slope: np.ndarray | float = 0.0

    def predict(self, drivers: np.ndarray) -> np.ndarray:
        steps = np.arange(drivers.shape[1])
        values = self.cycle[steps % len(self.cycle)] + (steps[:, None] + 1) * self.slope
        return np.broadcast_to(values, (1, len(drivers), *values.shape))


def baselines(rows: Rows) -> dict[str, Line]:
    y = rows.targets.to_numpy()
    decade = y[-121 if rows.monthly else -11 :]
    lines = {"last value": Line(y[-1:]), "drift": _drift(decade)}
    if len(y) > len(decade):
        lines["long drift"] = _drift(y)
    if rows.monthly and len(y) >= 12:
        lines["same month last year"] = Line(y[-12:])
    return lines


def _drift(y: np.ndarray) -> Line:
    return Line(y[-1:], (y[-1] - y[0]) / (len(y) - 1))


def steady(rows: Rows) -> Line:
    """The smoothed level; of each calendar month, once a monthly table has two years."""
    y = rows.targets.to_numpy()
    cycle = 12 if rows.monthly and len(y) >= 24 else 1
    return Line(np.array([level(y[(len(y) + step) % cycle :: cycle]) for step in range(cycle)]))
