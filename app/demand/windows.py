"""The parts of the normal window: what is usual at a time of day, and what is far from it."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from app.demand.time import MINUTE, SLOT, Duration

FAR = 6  # standard deviations
NEIGHBOURS = 6


def like_days(table: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """For each day and slot, the median over the nearest other days of its kind, if it has one."""
    usual = np.full(table.shape, np.nan)
    measured = ~np.isnan(table).all(axis=1)
    for kind in np.unique(kinds[kinds >= 0]):
        days = np.flatnonzero((kinds == kind) & measured)
        width = min(NEIGHBOURS, len(days) - 1)
        if width < 3:
            continue
        own = np.arange(len(days))[:, None]
        near = np.clip(own - NEIGHBOURS // 2, 0, len(days) - 1 - width) + np.arange(width)
        others = table[days[near + (near >= own)]]
        count = (~np.isnan(others)).sum(axis=1, keepdims=True)
        others.sort(axis=1)
        middle = sum(np.take_along_axis(others, at // 2, 1) for at in (count - 1, count)) / 2
        usual[days] = np.where(count >= 3, middle, np.nan)[:, 0]
    return usual


def far_from_normal(sizes: np.ndarray, windows: np.ndarray, *, beyond: float) -> np.ndarray:
    """Fit a normal to each window's errors, drop those far out, and fit again until none is."""
    total, count = np.bincount(windows, sizes), np.bincount(windows)
    far, suspects = np.zeros(len(sizes), bool), np.flatnonzero(sizes > beyond)
    while True:
        # From the mean size, since one wild error would inflate a mean square and hide in it.
        deviation = np.sqrt(np.pi / 2) * total / np.maximum(count, 1)
        out = sizes[suspects] > FAR * deviation[windows[suspects]]
        if not out.any():
            return far
        dropped, suspects = suspects[out], suspects[~out]
        far[dropped] = True
        total -= np.bincount(windows[dropped], sizes[dropped], len(total))
        count -= np.bincount(windows[dropped], minlength=len(total))


def surroundings(sizes: np.ndarray, slots: np.ndarray, *, reach: Duration) -> np.ndarray:
    """The error that two fifths of the time around those slots exceed: large, if it lasts."""
    half = reach // SLOT
    # What has gone on for the last ten minutes may be the start of a change: suppose it lasts.
    ahead = np.full(half, sizes[-10 * MINUTE // SLOT :].min())
    padded = np.concatenate([np.pad(sizes, (half, 0), "reflect"), ahead])
    return np.sort(sliding_window_view(padded, 2 * half + 1)[slots])[:, 2 * half * 3 // 5]
