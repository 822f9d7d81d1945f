"""Analog forecasting: what followed the past days whose hours ran most like the latest ones.

It finds what no calendar knows, such as irrigation on every second day, or which of the last weeks'
days belong to the present regime.
"""

import numpy as np

from app.core.arrays import medians, ratio
from app.core.calendar import DAY_CLASSES
from app.forecasting.config import ForecastConfig
from app.forecasting.days import LAG_DAYS, ewma_weights
from app.forecasting.features.residuals import ResidualHistory, SampleContext
from app.forecasting.smoothing import smooth

SHIFTS = np.arange(1, LAG_DAYS)  # days from an analog to the present


def analog_residuals(
    context: SampleContext, config: ForecastConfig
) -> tuple[np.ndarray, np.ndarray]:
    """Kernel-weighted means of the analogs' residuals in m3/h, each with shape (samples,).

    The first is at the target's time. The second is at the last step before the origin's time, and
    so tells how much of the latest residual the analogs had too.
    """
    history, days = context.history, context.history.days
    limit = config.residual_clip * history.scale[:, None]  # today's events cannot be told yet
    residuals = np.hstack([history.residuals[:, :1].clip(-limit, limit), history.ordinary])
    residuals = _in_time_order(smooth(residuals, config.weekly_smoothing))
    # Places in those flat series, by sample and shift.
    midnight = days.steps * ((1 + LAG_DAYS) * context.row + LAG_DAYS)  # of the origin day
    origin = midnight + context.origin_step
    target = midnight + (context.day - history.origin_days[context.row]) * days.steps + context.step
    analog = target[:, None] - days.steps * SHIFTS
    last = origin - config.weekly_smoothing // 2 // days.step  # smoothing looks that far ahead
    known = (analog < last[:, None]) & _in_time_order(history.known).take(analog, mode="clip")

    weights = _similarity(history, config)[context.row, context.origin_hour] * known
    weights *= _prior_weights(DAY_CLASSES[days.day_types], config)[context.day]
    weights /= weights.sum(1, keepdims=True) + np.float32(1e-9)
    before_origin = (origin - 1)[:, None] - days.steps * SHIFTS
    return (
        np.vecdot(weights, residuals.take(analog, mode="clip")),
        np.vecdot(weights, residuals.take(before_origin)),
    )


def _similarity(history: ResidualHistory, config: ForecastConfig) -> np.ndarray:
    """Of the hours before each whole hour of an origin day to the same hours of earlier days.

    Returns an inverse power of their mean absolute difference, shape (origin days, 24, shifts).
    """
    hours, two_days = history.hours(), np.arange(-48, 0)
    differences = np.abs(hours[:, None, two_days] - hours[:, two_days - 24 * SHIFTS[:, None]])
    age = np.arange(24, 48) - np.arange(48)[:, None]  # of each hour, at each origin hour
    window = ((age > 0) * 0.5 ** (age / config.analog_window_half_life)).astype(np.float32)
    distance = ratio(np.nan_to_num(differences) @ window, ~np.isnan(differences) @ window, np.nan)
    typical = medians(distance)
    closeness = ratio(typical, distance + config.analog_least_distance * typical, 1 / 2)
    return closeness.mT**config.analog_power


def _prior_weights(classes: np.ndarray, config: ForecastConfig) -> np.ndarray:
    """Recent days, like days and the same weekday count for more. Shape (days, shifts)."""
    other_class, same_weekday = config.analog_day_weights
    alike = classes[np.maximum(np.arange(len(classes))[:, None] - SHIFTS, 0)] == classes[:, None]
    weights = np.where(alike, 1, other_class) * np.where(SHIFTS % 7 == 0, same_weekday, 1)
    return (weights * ewma_weights(config.scale_half_life)[SHIFTS]).astype(np.float32)


def _in_time_order(values: np.ndarray) -> np.ndarray:
    """Flatten shape (origin days, lags, steps), with each origin day's oldest step first."""
    return values[:, ::-1].ravel()
