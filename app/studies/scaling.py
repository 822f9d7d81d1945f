"""Columns to the network's units and back. A scale is made from training rows alone.

Values have shape (..., rows, columns), in the table's own units.
"""

import numpy as np

TINY = 1e-12
CLIP = 2.5  # robust standard deviations: a larger change is more often a new census than news
MAD_TO_SD = 1.4826  # a normal distribution's standard deviation, in median absolute deviations
LOG_FLOOR, MAX_LOG = 100, 300  # a value may fall to 1/100 of its least; exp(300) is still finite
SMOOTHING_RATES = np.array([0.05, 0.2, 0.35, 0.5, 0.65, 0.8, 1.0])
ERROR_DISCOUNT, RATE_SHARPNESS = 0.95, 20  # per row; and see `inverse_error_weights`


class Levels:
    """Min-max scaling, as published: each column's range becomes -1 to 1."""

    def __init__(self, values: np.ndarray) -> None:
        self.middle = (values.max(0) + values.min(0)) / 2
        self.half_range = np.ptp(values, axis=0) / 2

    def encode(self, values: np.ndarray) -> np.ndarray:
        # A column that never moved taught nothing, and so stays silent.
        return (values - self.middle) / np.where(self.half_range > 0, self.half_range, np.inf)

    def decode(self, outputs: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        return outputs * self.half_range + self.middle


class Logs:
    """Logarithms of the columns that are positive; the others as they are."""

    def __init__(self, values: np.ndarray) -> None:
        self.positive = (values > 0).all(0)
        self.floor = np.maximum(values.min(0) / LOG_FLOOR, np.finfo(float).tiny)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return np.where(self.positive, np.log(np.maximum(values, self.floor)), values)

    def undo(self, logs: np.ndarray) -> np.ndarray:
        return np.where(self.positive, np.exp(np.minimum(logs, MAX_LOG)), logs)


class Changes:
    """Log differences, winsorised and standardised: they stay in range while the level leaves it.

    If `centred`, their mean is taken out, weighted by each row's `recency`.
    """

    def __init__(self, values: np.ndarray, recency: np.ndarray, *, centred: bool) -> None:
        self.logs = Logs(values)
        self.history = self.logs(values)
        changes = np.diff(self.history, axis=0)
        median = np.median(changes, axis=0)
        spread = MAD_TO_SD * np.median(abs(changes - median), axis=0)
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
        start = past[..., -1, :] + smoothed_level(self.history[-past.shape[-2] :] - past)
        return self.logs.undo(start[..., None, :] + ahead)


def smoothed_level(series: np.ndarray) -> np.ndarray:
    """Where each column now stands, so that one odd last row does not shift a whole forecast.

    Simple exponential smoothing, averaged over the rates that have lately predicted the next row
    best. Takes (..., rows, columns) and returns (..., columns).
    """
    first, *later = np.moveaxis(series, -2, 0)
    rates = SMOOTHING_RATES.reshape(-1, *[1] * first.ndim)
    levels = first + 0 * rates
    errors = np.full_like(levels, TINY)
    for row in later:
        errors = ERROR_DISCOUNT * errors + abs(row - levels) + TINY
        levels = levels + rates * (row - levels)
    return np.average(levels, axis=0, weights=inverse_error_weights(errors, RATE_SHARPNESS))


def inverse_error_weights(errors: np.ndarray, sharpness: float) -> np.ndarray:
    """Weights for the candidates along the first axis, as in Bates and Granger's combination.

    The best gets 1, and the others their error relative to it, to the power of -`sharpness`.
    """
    errors = errors + np.finfo(float).tiny  # a candidate may be exact
    return (errors.min(0) / errors) ** sharpness
