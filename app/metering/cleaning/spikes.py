"""The boxplot: flows far outside what a meter ever measures."""

import numpy as np

from app.core.time import MINUTE, SLOT
from app.metering.cleaning.extent import box, habit

WHISKER = 2  # box lengths
ABSURD = 10  # peaks: a spike, however long it lasts
LEAST_SPACING = 15 * MINUTE  # of the flows that show whether it lasts


def spikes(flow: np.ndarray, step: np.ndarray, *, peak: float) -> np.ndarray:
    """Mark flows beyond the fences, unless they last or recur. `peak` is the zone's."""
    low, high = box(flow)
    whisker = max(WHISKER * (high - low), peak) or np.inf
    marked = (flow < low - whisker) | (flow > high + whisker)
    if not marked.any():
        return marked
    beyond = flow[marked]
    brief = np.abs(beyond - _median_around(marked, flow, step)) > whisker / 2
    rare = (beyond > habit(flow, step)) | (-beyond > habit(-flow, step))
    marked[np.flatnonzero(marked)] = (brief & rare) | (np.abs(beyond) > ABSURD * peak)
    return marked


def _median_around(marked: np.ndarray, flow: np.ndarray, step: np.ndarray) -> np.ndarray:
    """Of each marked flow and two known ones on either side of it."""
    known = ~np.isnan(flow)
    values, spacing = flow[known], np.maximum(step[marked], LEAST_SPACING) // SLOT
    around = np.abs(np.flatnonzero(marked[known]) + spacing * np.arange(-2, 3)[:, None])
    around = np.minimum(around, 2 * (len(values) - 1) - around).clip(0)  # mirrored at both ends
    return np.median(values[around], axis=0)
