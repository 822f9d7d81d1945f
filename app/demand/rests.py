"""The parts of the zero-variance filter: where a meter rests, and whether that is its way."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from app.demand.time import HOUR, SLOT, WEEK


def rest_lengths(values: np.ndarray, *, within: float) -> np.ndarray:
    """Cut the values into runs, each hour of which stays within that range, and lone slots."""
    links = HOUR // SLOT - 1
    if len(values) <= links:
        return np.ones(len(values), int)
    still = np.ptp(sliding_window_view(values, len(values) - links), axis=0) <= within
    joined = np.any(sliding_window_view(np.pad(still, links - 1), len(values) - 1), axis=0)
    return np.diff(np.flatnonzero(np.r_[True, ~joined, True]))


def unusual(lengths: np.ndarray, levels: np.ndarray, suspect: np.ndarray) -> np.ndarray:
    """The suspect runs that are over three times as long as the weekly rest at their level.

    A coarse meter rests on its night flow, and a pump on its duty point, week after week.
    """
    suspect, weeks = suspect.copy(), max(lengths.sum() * SLOT // WEEK, 3)
    bands = np.round(np.log(levels + 1e-9) / np.log(1.03))
    for band in np.unique(bands[suspect]):
        rests = np.sort(lengths[np.abs(bands - band) <= 1])
        if len(rests) >= weeks:
            suspect[(bands == band) & (lengths <= 3 * rests[-weeks])] = False
    return suspect
