"""The boxplot: flows far outside what a meter ever measures."""

import numpy as np

from app.core.time import MINUTE, SLOT
from app.metering.cleaning.extent import IMPOSSIBLE, recurring_high, usual_range

WHISKER = 2  # box lengths
ABSURD = 10  # peaks: a spike, however long it lasts
LEAST_SPACING = 15 * MINUTE  # of the flows that show whether it lasts


def spikes(flow: np.ndarray, step: np.ndarray, *, peak: float) -> np.ndarray:
    """Flag the flows beyond Tukey's fences, unless they last or recur.

    `flow` (m3/h), `step` (ms) and the result have shape (slots,). `peak` is the zone's usual one.
    """
    low, high = usual_range(flow)
    whisker = max(WHISKER * (high - low), peak) or IMPOSSIBLE
    flagged = (flow < low - whisker) | (flow > high + whisker)
    if not flagged.any():
        return flagged
    beyond = flow[flagged]
    brief = np.abs(beyond - _median_around(flagged, flow, step)) > whisker / 2
    rare = (beyond > recurring_high(flow, step)) | (-beyond > recurring_high(-flow, step))
    flagged[np.flatnonzero(flagged)] = (brief & rare) | (np.abs(beyond) > ABSURD * peak)
    return flagged


def _median_around(flagged: np.ndarray, flow: np.ndarray, step: np.ndarray) -> np.ndarray:
    """Of each flagged flow and two known ones on either side of it."""
    known = ~np.isnan(flow)
    values, spacing = flow[known], np.maximum(step[flagged], LEAST_SPACING) // SLOT
    around = np.abs(np.flatnonzero(flagged[known]) + spacing * np.arange(-2, 3)[:, None])
    around = np.minimum(around, 2 * (len(values) - 1) - around).clip(0)  # mirrored at both ends
    return np.median(values[around], axis=0)
