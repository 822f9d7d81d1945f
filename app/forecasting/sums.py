"""The band of demand summed over an interval: an hour, a day, or from now to any lead.

Errors of neighbouring steps partly go together and partly cancel, so the steps' own bands cannot
be added. Quantile regression learns, from the errors of summed demand, what share of their summed
widths is left: by the interval's length, and by the lead at which it begins.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.core.arrays import ratio
from app.core.time import HOUR, SLOT, WEEK, Duration
from app.forecasting.config import ForecastConfig
from app.neural.adam import adam

QUANTILES = np.array([0.1, 0.5, 0.9])
KNOTS = 5  # lengths from one step to a week, evenly spaced on a logarithmic scale
CANCELLING = 0.18  # in most zones, about steps ** -CANCELLING of the width is left
PRIOR = np.tile([-1.0, 0.0, 1.0], (2 * KNOTS, 1))


class Estimate(NamedTuple):
    """An expected value and its quantiles, in arrays of one shape."""

    flow: np.ndarray
    p10: np.ndarray
    p50: np.ndarray
    p90: np.ndarray

    @property
    def width(self) -> np.ndarray:
        """Half the band, plus the skew: where draws are rare, that is all that shows of them."""
        return (self.p90 - self.p10) / 2 + np.abs(self.flow - self.p50)

    def ordered(self) -> "Estimate":
        """With the band widened to hold both the median and the expected value."""
        middle = np.stack([self.flow, self.p50])
        low, high = np.minimum(self.p10, middle.min(0)), np.maximum(self.p90, middle.max(0))
        return self._replace(p10=low, p90=high)


@dataclass(frozen=True)
class Sums:
    """A forecast of consecutive slots, which can be summed over any interval of them.

    Attributes:
        slots: In m3/h.
        lead: From the last known flow to the first slot.
        step: The model's.
        coefficients: From `fit`.
    """

    slots: Estimate
    lead: Duration
    step: Duration
    coefficients: np.ndarray

    def means(self, first: np.ndarray, end: np.ndarray) -> Estimate:
        """The mean flow in m3/h, from each slot of `first` up to the one of `end` beside it."""
        count = end - first
        flow, *own, width = _sums(np.stack([*self.slots, self.slots.width]), first, end) / count
        terms = _terms(count * SLOT, self.lead + first * SLOT, self.step)
        floor = min(0, self.slots.p10.min())  # below zero only with reverse flow
        summed = np.sort(flow + width * (terms @ self.coefficients).T, axis=0).clip(min=floor)
        return Estimate(flow, *np.where(count * SLOT <= self.step, own, summed)).ordered()

    def volumes(self, first: np.ndarray, end: np.ndarray) -> np.ndarray:
        """The same intervals' p10, expected volume and p90 in m3, shape (3, intervals)."""
        means = self.means(first, end)
        return np.stack([means.p10, means.flow, means.p90]) * (end - first) * SLOT / HOUR


def fit(
    errors: np.ndarray,
    width: np.ndarray,
    days: float,
    config: ForecastConfig,
    rng: np.random.Generator,
) -> np.ndarray:
    """Minimise the pinball loss over random intervals of past forecasts, from so many days.

    `errors` (actual less expected, NaN where unknown) and `width` are in m3/h, with shape
    (origins, a week's steps). Returns the coefficients, shape (terms, quantiles).
    """
    (origins, steps), size = errors.shape, config.interval_count
    count = np.round(steps ** rng.random(size)).astype(int)
    lead = rng.integers(steps - count + 1) * (rng.random(size) < config.interval_later_share)
    first = rng.integers(origins, size=size) * steps + lead
    known = ~np.isnan(errors)
    columns = np.where(known, [errors, width, known], 0).reshape(3, -1)
    error, summed_width, seen = _sums(columns, first, first + count)
    kept, step = seen >= config.interval_least_known * count, WEEK // steps
    terms = _terms(count[kept] * step, lead[kept] * step, step)
    share = ratio(error[kept], summed_width[kept])[:, None]

    def gradient(coefficients: np.ndarray) -> np.ndarray:
        by_quantile = (share < terms @ coefficients) - QUANTILES
        return terms.T @ by_quantile / size + config.interval_decay / days * (coefficients - PRIOR)

    return adam(PRIOR, gradient, steps=config.interval_adam_steps, rate=config.interval_rate)


def _terms(length: np.ndarray, lead: np.ndarray, step: Duration) -> np.ndarray:
    """Bilinear interpolation between the knots of length, at no lead and at a week's."""
    steps = np.maximum(length / step, 1)[:, None]
    place = (KNOTS - 1) * np.log(steps) / np.log(WEEK / step)
    by_length = np.maximum(1 - np.abs(place - np.arange(KNOTS)), 0) * steps**-CANCELLING
    far = np.sqrt(np.clip(lead / WEEK, 0, 1))[:, None]
    return np.hstack([by_length * (1 - far), by_length * far])


def _sums(rows: np.ndarray, first: np.ndarray, end: np.ndarray) -> np.ndarray:
    running = np.cumsum(np.insert(rows, 0, 0, axis=1), axis=1, dtype=float)
    return running[:, end] - running[:, first]
