"""The forecast of several zones together, as for a treatment plant."""

import numpy as np
import pandas as pd

from app.core.time import SLOT, SLOTS_A_DAY, WEEK


def total(series: np.ndarray, recent: np.ndarray) -> np.ndarray:
    """Sum forecasts of shape (zones, 3, slots) into the total's p10, flow and p90, in m3/h.

    `recent` holds the zones' past flows, with shape (zones, past slots).

    Zones do not all miss in the same direction at once, so their margins add as correlated
    errors do. How they changed together from week to week tells the correlation; a pair
    with too little in common to tell is taken to move as one.
    """
    lag = WEEK // SLOT
    changes = pd.DataFrame((recent[:, lag:] - recent[:, :-lag]).T)
    correlation = changes.corr(min_periods=SLOTS_A_DAY).fillna(1).to_numpy()

    def joint(margins: np.ndarray) -> np.ndarray:
        return np.sqrt(np.maximum((margins * (correlation @ margins)).sum(axis=0), 0))

    p10, flow, p90 = series.transpose(1, 0, 2)
    summed = flow.sum(axis=0)
    return np.stack([np.maximum(summed - joint(flow - p10), 0), summed, summed + joint(p90 - flow)])
