"""The forecast of several zones together, as for a treatment plant."""

import numpy as np
import pandas as pd

from app.core.time import SLOT, SLOTS_A_DAY, WEEK


def total(series: np.ndarray, recent: np.ndarray) -> np.ndarray:
    """Sum forecasts (zone, p10/flow/p90, slot), given the zones' recent flows (zone, slot).

    Zones do not all miss in the same direction at once, so their margins add as correlated
    errors do. How they changed together from week to week tells the correlation; a pair
    with too little in common to tell is taken to move as one.
    """
    lag = WEEK // SLOT
    changes = pd.DataFrame((recent[:, lag:] - recent[:, :-lag]).T)
    together = changes.corr(min_periods=SLOTS_A_DAY).fillna(1).to_numpy()

    def joint(margins: np.ndarray) -> np.ndarray:
        return np.sqrt(np.maximum((margins * (together @ margins)).sum(axis=0), 0))

    p10, flow, p90 = series.transpose(1, 0, 2)
    middle = flow.sum(axis=0)
    return np.stack([np.maximum(middle - joint(flow - p10), 0), middle, middle + joint(p90 - flow)])
