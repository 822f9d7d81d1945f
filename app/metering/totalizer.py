"""What passed a counter that may roll over, be reset, or be replaced."""

import numpy as np

# A rate is a jump if it is so many times the 90th percentile, and so many times its neighbours.
OVER_HIGH_RATE, OVER_NEIGHBOURS = 5, 3
FEWEST_BITS = 15  # of a binary counter


def counted(totals: np.ndarray, intervals: np.ndarray) -> np.ndarray:
    """The volume between each two readings: NaN where the counter moved for another reason.

    `totals` has shape (readings,). `intervals` (ms) and the result, in its unit, have one less.
    """
    volume = np.diff(totals)
    rate = volume / intervals

    # A new counter that starts higher, or an old one that returns from a false zero.
    if (rate > 0).any():
        high_rate = np.quantile(rate[rate > 0], 0.9, method="lower")
        jumped = rate > np.fmax(
            OVER_HIGH_RATE * high_rate, OVER_NEIGHBOURS * _neighbouring_rate(rate)
        )
        # If it stood still until it jumped, it was frozen: those zeros are not true.
        moves = np.flatnonzero(volume != 0)
        untrue = np.repeat(jumped[moves], np.diff(moves, prepend=-1))
        volume[np.flatnonzero(untrue)] = np.nan

    fell = np.flatnonzero(volume < 0)
    expected = _neighbouring_rate(volume / intervals) * intervals
    volume[fell] = _past_a_fall(totals[fell], totals[fell + 1], expected[fell])
    return volume


def _neighbouring_rate(rate: np.ndarray) -> np.ndarray:
    """The greater of the rates before and after."""
    padded = np.r_[np.nan, np.where(rate >= 0, rate, np.nan), np.nan]
    return np.fmax(padded[:-2], padded[2:])


def _past_a_fall(before: np.ndarray, after: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """A rollover or a reset: whichever gives a volume like its neighbours', if either does."""
    size = np.maximum(before, 1)
    decimal = 10 ** (np.floor(np.log10(size)) + 1)
    binary = 2 ** np.maximum(np.floor(np.log2(size)) + 1, FEWEST_BITS)
    rolled = np.minimum(decimal, binary) - before + after
    reset = np.where(np.abs(after - expected) <= expected / 4, after, np.nan)
    return np.where((after >= 0) & (rolled <= 2 * expected), rolled, reset)
