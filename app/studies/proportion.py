"""The planner's rule of thumb: a target moves in step with a driver, as use does with people."""

import numpy as np

from app.studies.rows import Rows
from app.studies.scaling import TINY, Logs, level

POWERS = (0.25, 0.5, 1.0)  # per cent of the target for one per cent of the driver
SPANS = (1, 3, 5)  # years over which a ratio should hold
HALF_LIFE = 10  # years
SHARPNESS = 10
NO_DRIVER_TRUST = 40  # among so many candidates, one will fit by chance


class Proportion:
    """Averages the powers of drivers to which each target has lately kept the steadiest ratio."""

    def __init__(self, rows: Rows) -> None:
        factors, targets = rows.factors.to_numpy(), rows.targets.to_numpy()
        self.factor_logs, self.target_logs = Logs(factors), Logs(targets)
        x, y = self._candidates(factors), self.target_logs(targets)
        ratios = y[:, None, :] - x[:, :, None]
        recency = rows.recency(HALF_LIFE)
        wander = TINY + sum(
            np.tensordot(recency[span:], abs(ratios[span:] - ratios[:-span]), 1) for span in SPANS
        )
        merit = (np.min(wander, axis=0) / wander) ** SHARPNESS
        # A target that is not always positive has no ratio, and stays level.
        merit[1:] *= self.target_logs.positive
        merit[0] *= NO_DRIVER_TRUST
        self.weights = merit / merit.sum(0)
        self.ratio = level(y - x @ self.weights)

    def _candidates(self, factors: np.ndarray) -> np.ndarray:
        """In logarithms: no driver at all, then each power of each positive driver."""
        logs = self.factor_logs(factors)[..., self.factor_logs.positive]
        none = np.zeros((*logs.shape[:-1], 1))
        return np.concatenate([none, *(power * logs for power in POWERS)], axis=-1)

    def predict(self, drivers: np.ndarray) -> np.ndarray:
        return self.target_logs.undo(self.ratio + self._candidates(drivers) @ self.weights)[None]
