"""How often a meter reports, judged from the times of its readings."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from app.demand.time import SLOT

REACH = 14  # how many intervals on each side bear on a step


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
    short = nearby[:, half // 2]
    beat = np.maximum(np.maximum(short[:-REACH], short[REACH:]), 1)
    beats = median / beat
    return np.where((beats > 1.5) & (np.abs(beats - beats.round()) < 0.05), beat, median)


def last_step(times: np.ndarray) -> int:
    """The step at the newest reading. It follows a meter that speeds up within two readings."""
    if len(times) < 2:
        return SLOT
    return int(min(steps_between(times[-2 * REACH :])[-1], np.diff(times[-3:]).max()))
