"""How often a meter reports, judged from the times of its readings."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from app.core.time import HOUR, SLOT

REACH = 14  # how many intervals on each side bear on a step
LONGEST_STEP = HOUR
MISSED = 1.5  # steps: in a longer interval, a reading is missing


def steps_between(times: np.ndarray) -> np.ndarray:
    """The meter's step at each interval between two readings."""
    intervals = np.diff(times)
    if not len(intervals) or intervals.min() == intervals.max():
        return intervals
    padded, half = np.pad(intervals, REACH, "reflect"), REACH // 2
    nearby = np.sort(sliding_window_view(padded, REACH + 1))
    # A median keeps a change of step sharp.
    median = nearby[half:-half, half]
    # Where every other reading is lost, it is a multiple of the step that the rest still keep.
    lower_quartile = nearby[:, half // 2]
    before, after = lower_quartile[:-REACH], lower_quartile[REACH:]
    beat = np.maximum(np.maximum(before, after), 1)
    beats = median / beat
    whole = np.abs(beats - beats.round()) < 0.05
    return np.where((beats > MISSED) & whole, beat, median)


def last_step(times: np.ndarray) -> int:
    """The step at the newest reading. It follows a meter that speeds up within two readings."""
    if len(times) < 2:
        return SLOT
    return int(min(steps_between(times[-2 * REACH :])[-1], np.diff(times[-3:]).max()))
