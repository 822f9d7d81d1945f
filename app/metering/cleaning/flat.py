"""The zero-variance filter: where a meter rests, and whether that is its way."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from app.core.time import HOUR, SLOT, WEEK, Duration
from app.metering.cleaning.extent import box
from app.metering.zone_data import Meter

SHORTEST, FEWEST_READINGS = 2 * HOUR, 5  # of a flat run
ON_CHANGE_REST = 6 * HOUR  # unless the meter declares a `max_gap`
# A last digit is at most this part of the interquartile range, or of the flow if that is more.
DIGITS_IN_RANGE, DIGITS_IN_FLOW = 50, 1000
# How far a run may move, in last digits, and how many times as long it must then last.
# In a small zone a last digit is as large as a calm night's movement.
TOLERANCES = (1 / 8, 1), (1, 2.5)
SAME_LEVEL = 1.03  # a factor
OVER_WEEKLY, FEWEST_RESTS = 3, 3
LEAST_OFF = 0.02  # of a pump's time
MOSTLY = 0.9  # of a fixed draw's time


def flat_runs(meter: Meter, flow: np.ndarray, step: Duration | np.ndarray) -> np.ndarray:
    """Flag runs of one value, give or take a last digit, that are far longer than its usual rests.

    `flow` (m3/h) and the result have shape (slots,). Gaps do not end a run: a dead meter also
    drops out.
    """
    flat, known = np.zeros(len(flow), bool), np.flatnonzero(~np.isnan(flow))
    values = flow[known]
    # A level's steady rise is a tank that fills.
    if meter.kind == "level" or not values.any() or _is_on_or_off(values):
        return flat
    digit = _last_digit(values)
    allowed = np.broadcast_to(longest_rest(meter, step), flow.shape)[known]
    for digits, factor in TOLERANCES:
        lengths = _rest_lengths(values, within=digits * digit)
        firsts = np.cumsum(lengths) - lengths
        levels = np.abs(values[firsts])
        suspect = (lengths * SLOT > factor * allowed[firsts]) & (levels > digit)
        if suspect.any():
            flat[known] |= np.repeat(_unusual(lengths, levels, suspect), lengths)
    return flat


def is_fixed_draw(flow: np.ndarray, flat: np.ndarray, peak: float) -> bool:
    """A lesser meter that hardly ever moves, such as an export at a contracted rate."""
    always = flat.sum() > MOSTLY * np.count_nonzero(np.abs(flow) > 0)
    return bool(always and np.abs(flow[flat]).max() < peak)


def _is_on_or_off(values: np.ndarray) -> bool:
    """A fixed-speed pump: how long it runs says nothing of its meter."""
    running = values[values != 0]
    if len(running) > (1 - LEAST_OFF) * len(values):
        return False
    low, high = box(running, tails=1 / 10)
    return high - low < abs(high + low) / 10  # within a fifth of its flow


def _last_digit(values: np.ndarray) -> float:
    """Estimated from the changes alone, so that a stuck value does not set its own tolerance."""
    changed = np.append(True, values[1:] != values[:-1])
    low, high = box(values[changed], tails=1 / 4)
    return max((high - low) / DIGITS_IN_RANGE, abs(low + high) / 2 / DIGITS_IN_FLOW)


def longest_rest(meter: Meter, step: Duration | np.ndarray) -> Duration | np.ndarray:
    if meter.on_change:
        return max(meter.max_gap or ON_CHANGE_REST, SHORTEST) + SLOT
    return np.maximum(SHORTEST, FEWEST_READINGS * step)


def _rest_lengths(values: np.ndarray, *, within: float) -> np.ndarray:
    """Cut the values into runs, each hour of which stays within that range, and lone slots."""
    links = HOUR // SLOT - 1  # between the slots of an hour
    if len(values) <= links:
        return np.ones(len(values), int)
    # The windows are long and few, since numpy is far quicker that way round.
    still_hours = np.ptp(sliding_window_view(values, len(values) - links), axis=0) <= within
    joined = np.any(sliding_window_view(np.pad(still_hours, links - 1), len(values) - 1), axis=0)
    return np.diff(np.flatnonzero(np.r_[True, ~joined, True]))


def _unusual(lengths: np.ndarray, levels: np.ndarray, suspect: np.ndarray) -> np.ndarray:
    """The suspect runs that are far longer than the weekly rest at their level.

    A coarse meter rests on its night flow, and a pump on its duty point, week after week.
    """
    suspect, weeks = suspect.copy(), max(lengths.sum() * SLOT // WEEK, FEWEST_RESTS)
    bands = np.round(np.log(levels + 1e-9) / np.log(SAME_LEVEL))
    for band in np.unique(bands[suspect]):
        rests = np.sort(lengths[np.abs(bands - band) <= 1])
        if len(rests) >= weeks:
            suspect[(bands == band) & (lengths <= OVER_WEEKLY * rests[-weeks])] = False
    return suspect
