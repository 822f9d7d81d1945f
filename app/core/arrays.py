"""Arithmetic on arrays in which NaN means unknown."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def ratio(above: np.ndarray, below: np.ndarray, otherwise: float | np.ndarray = 0.0) -> np.ndarray:
    """`otherwise`, where `below` is not positive."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(below > 0, above / below, otherwise)


def means(values: np.ndarray, axis: int = -1) -> np.ndarray:
    """`np.nanmean`, without its warning where no value is known."""
    return ratio(np.nansum(values, axis), (~np.isnan(values)).sum(axis), np.nan)


def means_by(group: np.ndarray, values: np.ndarray, groups: int) -> np.ndarray:
    """The mean of each group's known values; NaN if it has none."""
    kept = ~np.isnan(values)
    total = np.bincount(group[kept], values[kept], groups)
    return ratio(total, np.bincount(group[kept], minlength=groups), np.nan)


def known(values: np.ndarray) -> np.ndarray:
    return values[~np.isnan(values)]


def median(values: np.ndarray) -> float:
    """Of the known values; NaN if there is none."""
    return float(np.median(found)) if len(found := known(values)) else np.nan


def medians(values: np.ndarray) -> np.ndarray:
    """`np.nanmedian(values, axis=1, keepdims=True)`, but quick, and without its warnings."""
    count, ordered = (~np.isnan(values)).sum(1, keepdims=True), np.sort(values, 1)
    low, high = (np.take_along_axis(ordered, at // 2, 1) for at in (count - 1, count))
    return (low + high) / 2


def moving_medians(values: np.ndarray, count: int, step: int = 1) -> np.ndarray:
    """The median of the `count` values up to every `step`th one, along the last axis.

    It is NaN unless half of them are known.
    """
    before = np.full((*values.shape[:-1], count), np.nan, values.dtype)
    padded = np.concatenate([before, values], -1)
    windows = sliding_window_view(padded, count, -1)[..., step::step, :]
    found = medians(windows.reshape(-1, count)).reshape(windows.shape[:-1])
    return np.where(2 * np.isnan(windows).sum(-1) <= count, found, np.nan)


def take(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The values at those places, and NaN for a place beyond either end."""
    inside = (places >= 0) & (places < len(values))
    return np.append(values, np.nan)[np.where(inside, places, -1)]
