"""Filters for daily curves. They work along the last axis, which holds one day's steps."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from app.core.arrays import ratio
from app.core.time import DAY, Duration


def smooth(days: np.ndarray, width: Duration) -> np.ndarray:
    """A centred moving mean within each day."""
    size = width * days.shape[-1] // DAY // 2 * 2 + 1
    return uniform_filter1d(days, size, axis=-1, mode="nearest") if size > 1 else days


def trailing_mean(days: np.ndarray, width: Duration) -> np.ndarray:
    """A moving mean that ends at each step, and so knows nothing of later ones."""
    size = width * days.shape[-1] // DAY
    return uniform_filter1d(days, size, axis=-1, mode="constant", origin=(size - 1) // 2)


def fill_gaps(days: np.ndarray, otherwise: float) -> np.ndarray:
    """Interpolate linearly over NaNs, round the clock. A day with no value gets `otherwise`."""
    filled, steps = np.nan_to_num(days, nan=otherwise), np.arange(days.shape[-1])
    gaps = np.isnan(days)
    for day in map(tuple, np.argwhere(gaps.any(-1) & ~gaps.all(-1))):
        known = ~gaps[day]
        filled[day] = np.interp(steps, steps[known], days[day][known], period=len(steps))
    return filled


def hourly_means(days: np.ndarray) -> np.ndarray:
    """Each hour's mean, in which an event stands out from a meter's noise."""
    parts = days.shape[-1] // 24
    return days.reshape(*days.shape[:-1], 24, parts) @ np.full(parts, 1 / parts, np.float32)


def median_of_three(one: np.ndarray, other: np.ndarray, third: np.ndarray | float) -> np.ndarray:
    """The median of three. With a third of 0, it is what the other two agree on."""
    return np.clip(third, np.minimum(one, other), np.maximum(one, other))


def garrote(values: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Non-negative garrote thresholding: 0 within the noise, and nearly the value far beyond."""
    return values * np.maximum(1 - ratio(noise**2, values**2), 0)


def refine(means: np.ndarray, parts: int) -> np.ndarray:
    """Split each interval into parts that lie on a smooth curve and keep its mean.

    It differences a cubic spline through the cumulative volume. A spline overshoots beside a
    step, so each interval's swing is scaled down to its bounds (Zhang and Shu's limiter, 2010).
    Shape (..., n) becomes (..., n * parts).
    """
    if parts == 1:
        return means
    from scipy.interpolate import CubicSpline  # slow to import, and only slow meters need it

    count = means.shape[-1]
    volume = np.cumsum(np.insert(means, 0, 0, axis=-1), axis=-1)
    spline = CubicSpline(np.arange(count + 1), volume, axis=-1, bc_type="natural")
    curve = parts * np.diff(spline(np.arange(count * parts + 1) / parts))
    means, low, high = (values[..., None] for values in (means, *_bounds(means)))
    swing = curve.reshape(*means.shape[:-1], parts) - means
    room = np.where(swing > 0, high - means, means - low)
    share = ratio(room, np.abs(swing), 1.0).min(-1, keepdims=True, initial=1)
    return (means + share * swing).clip(low, high).reshape(curve.shape)


def _bounds(means: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The range of each mean and its neighbours, widened at a rounded peak or trough.

    It reaches below zero only beside a mean that does.
    """
    before, after = np.roll(means, 1, -1), np.roll(means, -1, -1)
    curvature = before - 2 * means + after
    # At a step the curvature changes its sign, so that this median is zero.
    curvature = median_of_three(np.roll(curvature, 1, -1), curvature, np.roll(curvature, -1, -1))
    lowest, highest = np.min([before, means, after], 0), np.max([before, means, after], 0)
    low, high = lowest - curvature.clip(min=0) / 2, highest - curvature.clip(max=0) / 2
    return np.where(lowest < 0, low, low.clip(min=0)), high
