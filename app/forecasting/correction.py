"""The weekday correction: a weighted sum of the last seven days' residual curves.

A curve's weight is linear in seven factors, whose coefficients are fitted with the network.
"""

import numpy as np

from app.core.arrays import ratio
from app.core.calendar import DAY_CLASSES
from app.forecasting.config import ForecastConfig
from app.forecasting.days import Days
from app.forecasting.features.residuals import ResidualHistory, SampleContext
from app.forecasting.smoothing import smooth

LAGS = np.arange(1, 8)


def residual_curves(history: ResidualHistory, config: ForecastConfig) -> np.ndarray:
    """The last seven days' residuals in m3/h, smoothed, since noise does not come back.

    Returns shape (origin days, 7, steps), yesterday first.
    """
    residuals = history.persistent[:, : len(LAGS)]
    daily = ratio(residuals.sum(-1), history.known[:, LAGS].sum(-1, dtype=np.float32))[..., None]
    smoothed = sum(share * smooth(residuals, width) for width, share in config.curve_smoothing)
    return smoothed + config.curve_daily_share * daily


def weight_factors(
    days: Days, origin_day: np.ndarray, target_day: np.ndarray, config: ForecastConfig
) -> np.ndarray:
    """What each curve's weight is linear in, for pairs of days. Shape (pairs, 7 lags, factors).

    They say whether the curve's day and the target's are of one class or one weekday, how near
    the target is, and how fresh the curve.
    """
    curve_day, classes = origin_day[:, None] - LAGS, DAY_CLASSES[days.day_types]
    alike = (classes[np.maximum(curve_day, 0)] == classes[target_day][:, None]).astype(np.float32)
    lead = np.maximum(target_day - origin_day, 0)
    near = (0.5 ** (lead / config.correction_lead_half_life)).astype(np.float32)[:, None]
    fresh = (0.5 ** (LAGS - 1.0)).astype(np.float32)
    same_weekday = ((target_day[:, None] - curve_day) % 7 == 0).astype(np.float32)
    even = np.full_like(alike, 1 / 4)  # small, as it counts all seven curves
    factors = [even, even * alike, even * near]
    factors += [fresh * even * 2, fresh * near, fresh * near * alike, same_weekday]
    return np.stack(factors, axis=-1)


def correction_terms(context: SampleContext, config: ForecastConfig) -> np.ndarray:
    """What the coefficients multiply to give the correction: m3/h, shape (samples, factors)."""
    history = context.history
    curves = residual_curves(history, config)[context.row, :, context.step]
    days = len(history.days.day_types)
    pairs, pair = np.unique(context.row * days + context.day, return_inverse=True)
    factors = weight_factors(history.days, history.origin_days[pairs // days], pairs % days, config)
    return (curves[:, None] @ factors[pair])[:, 0]
