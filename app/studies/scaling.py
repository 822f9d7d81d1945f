"""Columns to the network's units and back. A scale is made from training rows alone."""

import numpy as np

TINY = 1e-12
CLIP = 2.5  # robust standard deviations: a larger change is more often a new census than news
SMOOTHING = np.array([0.05, 0.2, 0.35, 0.5, 0.65, 0.8, 1.0])


class Levels:
    """The published way: each column's range becomes -1 to 1."""

    def __init__(self, values: np.ndarray) -> None:
        self.middle = (values.max(0) + values.min(0)) / 2
        self.reach = np.ptp(values, axis=0) / 2

    def encode(self, values: np.ndarray) -> np.ndarray:
        # A column that never moved taught nothing, and so stays silent.
        return (values - self.middle) / np.where(self.reach > 0, self.reach, np.inf)

    def decode(self, outputs: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        return outputs * self.reach + self.middle


class Logs:
    """Logarithms of the columns that are positive; the others as they are."""

    def __init__(self, values: np.ndarray) -> None:
        self.positive = (values > 0).all(0)
        self.floor = np.maximum(values.min(0) / 100, np.finfo(float).tiny)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return np.where(self.positive, np.log(np.maximum(values, self.floor)), values)

    def undo(self, logs: np.ndarray) -> np.ndarray:
        return np.where(self.positive, np.exp(np.minimum(logs, 300)), logs)


class Changes:
    """Growth from row to row, which stays in a familiar range while the level leaves it."""

    def __init__(self, values: np.ndarray, recency: np.ndarray, *, centred: bool) -> None:
        self.logs = Logs(values)
        self.history = self.logs(values)
        changes = np.diff(self.history, axis=0)
        median = np.median(changes, axis=0)
        spread = 1.4826 * np.median(abs(changes - median), axis=0)
        spread = np.where(spread > 0, spread, changes.std(0))
        self.low, self.high = median - CLIP * spread, median + CLIP * spread
        changes = changes.clip(self.low, self.high)
        self.centre = centred * (recency[1:] @ changes) / recency[1:].sum()
        self.size = np.sqrt(np.mean((changes - self.centre) ** 2, axis=0))

    def encode(self, values: np.ndarray) -> np.ndarray:
        """Gives one row fewer."""
        changes = np.diff(self.logs(values), axis=-2).clip(self.low, self.high)
        return (changes - self.centre) / np.where(self.size > TINY, self.size, np.inf)

    def decode(self, outputs: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        """Add up the changes that follow those `fitted` to the last training rows."""
        past, ahead = (np.cumsum(z * self.size + self.centre, axis=-2) for z in (fitted, outputs))
        start = past[..., -1, :] + level(self.history[-past.shape[-2] :] - past)
        return self.logs.undo(start[..., None, :] + ahead)


def level(series: np.ndarray) -> np.ndarray:
    """Where each column now stands, so that one odd last row does not shift a whole forecast.

    Exponential smoothing, averaged over the rates that have lately predicted the next row best.
    """
    first, *later = np.moveaxis(series, -2, 0)
    rates = SMOOTHING.reshape(-1, *[1] * first.ndim)
    levels = first + 0 * rates
    misses = np.full_like(levels, TINY)
    for row in later:
        misses = 0.95 * misses + abs(row - levels) + TINY
        levels = levels + rates * (row - levels)
    return np.average(levels, axis=0, weights=(misses.min(0) / misses) ** 20)
