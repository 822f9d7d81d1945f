"""The forecast of several zones together, as for a treatment plant."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from app.core.arrays import ratio
from app.core.time import SLOT, WEEK, Duration
from app.forecasting.sums import Estimate

LEAST_PAIRS = 7  # of intervals that two zones both know, to tell a correlation


def total(zones: Sequence[Estimate], recent: np.ndarray, step: Duration) -> Estimate:
    """Sum the zones' mean flows over the same intervals of that step, in m3/h.

    `recent` holds the zones' flows of some whole days, with shape (zones, past slots).

    Zones do not all miss in the same direction at once, so their margins add as correlated
    errors do. How their means over such intervals changed together from week to week tells the
    correlation; a pair with too little in common to tell is taken to move as one.
    """
    lag = WEEK // SLOT
    changes = pd.DataFrame((recent[:, lag:] - recent[:, :-lag]).T)
    changes = changes.groupby(changes.index // (step // SLOT)).mean()
    correlation = changes.corr(min_periods=LEAST_PAIRS).fillna(1).to_numpy()

    def joint(margins: np.ndarray) -> np.ndarray:
        return np.sqrt(np.maximum((margins * (correlation @ margins)).sum(axis=0), 0))

    flow, p10, p50, p90 = np.stack(zones, axis=1)
    summed, width = flow.sum(axis=0), p90 - p10
    low, high = np.maximum(summed - joint(flow - p10), p10.sum(axis=0)), summed + joint(p90 - flow)
    # The more the errors cancel, the nearer the median of their sum is to its mean.
    skew = (flow - p50).sum(axis=0) * ratio(joint(width), width.sum(axis=0)) ** 2
    return Estimate(summed, low, np.clip(summed - skew, low, high), high)
