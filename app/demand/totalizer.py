"""What passed a counter that may roll over, be reset, or be replaced."""

import numpy as np


def counted(totals: np.ndarray, intervals: np.ndarray) -> np.ndarray:
    """The volume between each two readings: NaN where the counter moved for another reason."""
    volume = np.diff(totals)
    rate = np.pad(np.where(volume >= 0, volume / intervals, np.nan), 1, constant_values=np.nan)
    expected = np.fmax(rate[:-2], rate[2:]) * intervals

    # A new counter that starts higher, or an old one that returns from a false zero.
    running = rate[rate > 0]
    if len(running):
        brisk = np.quantile(running, 0.9, method="lower") * intervals
        volume[volume > np.fmax(5 * brisk, 3 * expected)] = np.nan

    fell = np.flatnonzero(volume < 0)
    volume[fell] = _past_a_fall(totals[fell], totals[fell + 1], expected[fell])
    return volume


def _past_a_fall(before: np.ndarray, after: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Take the explanation that gives a volume like its neighbours', if one does."""
    size = np.maximum(before, 1)
    decimal = 10 ** (np.floor(np.log10(size)) + 1)
    binary = 2 ** np.maximum(np.floor(np.log2(size)) + 1, 15)
    rolled = np.minimum(decimal, binary) - before + after
    reset = np.where(np.abs(after - expected) <= expected / 4, after, np.nan)
    return np.where((after >= 0) & (rolled <= 2 * expected), rolled, reset)
